#include "sim/trace/regress/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "kernels/core/text.hpp"
#include "sim/report/json.hpp"
#include "sim/report/text.hpp"
#include "sim/trace/matching/findings.hpp"

namespace mlasim::trace {
namespace {

constexpr std::size_t kNamesShown = 8;

using Group = std::vector<const TestResult*>;

std::vector<Group> groups_of(std::span<const TestResult> results) {
  std::map<std::string, Group> by_signature;
  for (const TestResult& result : results) {
    if (!result.succeeded()) by_signature[result.signature].push_back(&result);
  }
  std::vector<Group> groups;
  for (auto& [signature, group] : by_signature) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater{}, &Group::size);
  return groups;
}

std::vector<std::string> names_in(const Group& group, std::size_t most) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(group.size(), most); ++i) names.push_back(group[i]->name);
  return names;
}

std::string names_text(const Group& group) {
  return printable(fmt::format("{}{}", fmt::join(names_in(group, kNamesShown), ", "),
                               group.size() > kNamesShown ? ", ..." : ""));
}

/// Each note once, with the tests that passed in spite of it.
std::string notes_text(std::span<const TestResult> results) {
  std::map<std::string, Group> by_note;
  for (const TestResult& result : results) {
    if (!result.succeeded()) continue;
    for (const std::string& note : result.notes) by_note[note].push_back(&result);
  }
  std::string text;
  for (const auto& [note, group] : by_note) {
    text += fmt::format("note on {}: {}\n  {}\n\n", counted(std::ssize(group), "test"),
                        printable(note), names_text(group));
  }
  return text;
}

std::int64_t count(std::span<const TestResult> results, Outcome outcome) {
  return std::ranges::count(results, outcome, &TestResult::outcome);
}

/// Each line made printable, after `indent`.
std::string lines_of(std::string_view text, std::string_view indent) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    result += fmt::format("{}{}\n", indent, printable(line));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return result;
}

/// For text that is already printable.
std::string xml(std::string_view text) {
  // XML has no way to write U+FFFE or U+FFFF.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kEscapes{
      {{"&", "&amp;"},
       {"<", "&lt;"},
       {">", "&gt;"},
       {"\"", "&quot;"},
       {"\xEF\xBF\xBE", "?"},
       {"\xEF\xBF\xBF", "?"}}};
  std::string result;
  while (!text.empty()) {
    const auto* const escape = std::ranges::find_if(
        kEscapes, [&](const auto& candidate) { return text.starts_with(candidate.first); });
    result += escape == kEscapes.end() ? text.substr(0, 1) : escape->second;
    text.remove_prefix(escape == kEscapes.end() ? 1 : escape->first.size());
  }
  return result;
}

}  // namespace

std::string summary_text(std::span<const TestResult> results) {
  std::string text;
  for (const Group& group : groups_of(results)) {
    const TestResult& example = *group.front();
    text += printable(fmt::format("{}: {}", counted(std::ssize(group), "test"), example.signature));
    text += "\n  " + names_text(group);
    text += '\n' + lines_of(example.detail, "    ");
    if (!example.folder.empty()) text += "    its files: " + printable(example.folder) + '\n';
    text += '\n';
  }
  text += notes_text(results);
  text += fmt::format("{}: {} passed, {} failed", counted(std::ssize(results), "test"),
                      count(results, Outcome::kPassed), count(results, Outcome::kFailed));
  if (const auto errors = count(results, Outcome::kError)) text += ", " + counted(errors, "error");
  if (const auto blessed = count(results, Outcome::kBlessed)) {
    text += fmt::format(", {} blessed", blessed);
  }
  return text + '\n';
}

std::string summary_json(std::string_view suite, std::span<const TestResult> results) {
  const auto unless_empty = [](const std::string& text) {
    return text.empty() ? json::value() : json::value(text);
  };
  json::array tests;
  for (const TestResult& result : results) {
    tests.push_back(json::object{{"name", result.name},
                                 {"outcome", name_of(result.outcome)},
                                 {"signature", unless_empty(result.signature)},
                                 {"detail", unless_empty(result.detail)},
                                 {"notes", array_of(result.notes)},
                                 {"folder", unless_empty(result.folder)},
                                 {"seconds", result.seconds}});
  }
  json::array groups;
  for (const Group& group : groups_of(results)) {
    groups.push_back(json::object{{"signature", group.front()->signature},
                                  {"tests", array_of(names_in(group, group.size()))}});
  }
  return json_document(
      {{"suite", suite}, {"tests", std::move(tests)}, {"groups", std::move(groups)}});
}

std::string junit_xml(std::string_view suite, std::span<const TestResult> results) {
  const std::string suite_name = xml(printable(suite));
  std::string cases;
  double seconds = 0;
  for (const TestResult& result : results) {
    seconds += result.seconds;
    cases += fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")", suite_name,
                         xml(printable(result.name)), result.seconds);
    if (result.succeeded()) {
      cases += "/>\n";
      continue;
    }
    cases += fmt::format(">\n      <{0} message=\"{1}\">{2}</{0}>\n    </testcase>\n",
                         result.outcome == Outcome::kFailed ? "failure" : "error",
                         xml(printable(result.signature)), xml(lines_of(result.detail, "")));
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{:.3f}\">\n"
      "{}  </testsuite>\n</testsuites>\n",
      suite_name, results.size(), count(results, Outcome::kFailed), count(results, Outcome::kError),
      seconds, cases);
}

}  // namespace mlasim::trace
