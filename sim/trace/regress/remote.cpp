#include "sim/trace/regress/remote.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/json/parse.hpp>

#include "kernels/core/error.hpp"
#include "kernels/core/overloaded.hpp"
#include "kernels/core/text.hpp"
#include "sim/explore/named_files.hpp"
#include "sim/report/json.hpp"
#include "sim/trace/regress/summary.hpp"

namespace mlasim::trace {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// All that a worker is told. It travels as words of KEY=VALUE, so that the paths in it can be
/// moved as those of any job are.
struct Assignment {
  fs::path suite_folder;
  Test test;
  bool bless = false;
  bool keep = false;

  void for_each_field(const auto& visit) {
    visit("suite", suite_folder);
    visit("name", test.name);
    visit("work", test.work);
    visit("program", test.program);
    visit("generation", test.generation);
    visit("run", test.run_options);
    visit("compare", test.compare_options);
    visit("command", test.command);
    visit("folder", test.command_folder);
    visit("stimulus", test.needs_stimulus);
    visit("self_checking", test.is_self_checking);
    visit("expected", test.expected);
    visit("actual", test.actual);
    visit("timeout", test.timeout_seconds);
    visit("bless", bless);
    visit("keep", keep);
  }
};

Words words_of(Assignment assignment) {
  Words words{std::string(kWorkerCommand)};
  const Overloaded values_of{
      [](const Words& list) { return list; },
      [](const std::optional<std::string>& text) { return text ? Words{*text} : Words{}; },
      [](const fs::path& path) { return Words{path}; },
      [](const auto& other) { return Words{fmt::to_string(other)}; }};
  assignment.for_each_field([&](std::string_view key, const auto& field) {
    for (const std::string& value : values_of(field)) {
      words.push_back(fmt::format("{}={}", key, value));
    }
  });
  return words;
}

Assignment assignment_in(std::span<const std::string> words) {
  const Overloaded set{[](Words& list, const std::string& value) { list.push_back(value); },
                       [](bool& on, const std::string& value) { on = value == "true"; },
                       [](double& number, const std::string& value) {
                         number = to_number<double>(value).value_or(0);
                       },
                       [](auto& text, const std::string& value) { text = value; }};
  Assignment assignment;
  assignment.for_each_field([&](const std::string& key, auto& field) {
    for (const std::string& word : words) {
      if (word.starts_with(key + '=')) set(field, word.substr(key.size() + 1));
    }
  });
  require(!assignment.test.work.empty(), "{} is only for 'regress --scheduler'", kWorkerCommand);
  return assignment;
}

/// The files that a command's words name, also within a script such as that of `sh -c`. An absolute
/// path outside the suite's folder is taken for a tool that each worker has.
Words command_files(const Suite& suite, const Test& test) {
  Words files;
  for (const std::string& word : test.command) {
    Words names;
    boost::split(names, word, boost::is_any_of(" \t\n=+,;&|<>()'\""));
    std::ranges::move(paths_in(word), std::back_inserter(names));
    for (const std::string& name : names) {
      const bool is_ours = !name.starts_with('/') || name.starts_with((suite.folder / "").string());
      const fs::path path = test.command_folder / name;
      if (std::error_code none; is_ours && fs::is_regular_file(path, none)) files.push_back(path);
    }
  }
  return files;
}

/// What the test may read. Most of these name nothing, and are passed over later.
Words sources_of(const Suite& suite, const Test& test) {
  Words sources = command_files(suite, test);
  sources.insert(sources.end(), test.files.begin(), test.files.end());
  if (test.expected) sources.push_back(*test.expected);
  if (test.actual && test.command.empty()) sources.push_back(*test.actual);
  if (!test.program.empty()) sources.push_back(model_file(suite.folder / test.program));
  for (const Words& options : {test.generation, test.run_options, test.compare_options}) {
    for (const std::string& option : options) {
      for (const std::string& name : paths_in(option)) {
        if (!name.empty()) sources.push_back(suite.folder / name);
      }
    }
  }
  return sources;
}

Job job_of(const Suite& suite, const Test& test, const RegressOptions& options, NamedFiles& named) {
  Job job{.words = words_of({suite.folder, test, options.bless, options.keep}),
          .files = named.of(sources_of(suite, test)),
          .places = test.files,
          .may_alter_files = !test.command.empty()};
  job.places.insert(job.places.end(), {suite.folder, test.work, test.command_folder});
  for (const std::string& path :
       {test.program, test.expected.value_or(""), test.actual.value_or("")}) {
    if (path.starts_with('/')) job.places.push_back(path);
  }
  return job;
}

TestResult result_of(const Test& test, const ProcessResult& process) {
  if (!process.exited_with(0)) {
    return {test.name, Outcome::kError, "the worker's mlasim " + process.describe(), process.err};
  }
  const json::value summary = json::parse(process.out);
  const json::value& said = summary.at("tests").at(0);
  const auto text = [&](const char* key) {
    return said.at(key).is_null() ? "" : std::string(said.at(key).as_string());
  };
  TestResult result{.name = test.name,
                    .outcome = from_name<Outcome>("outcome", text("outcome")),
                    .signature = text("signature"),
                    .detail = text("detail"),
                    .folder = text("folder"),
                    .seconds = said.at("seconds").to_number<double>()};
  for (const json::value& note : said.at("notes").as_array()) {
    result.notes.emplace_back(note.as_string());
  }
  return result;
}

}  // namespace

std::vector<TestResult> run_suite_on(const Cluster& cluster, const Suite& suite,
                                     const RegressOptions& options) {
  std::vector<TestResult> results(suite.tests.size());
  const auto settle = [&](std::size_t index, TestResult result) {
    results[index] = std::move(result);
    if (options.on_result) options.on_result(results[index]);
  };
  NamedFiles named;
  std::vector<Job> jobs;
  std::vector<std::size_t> test_of_job;
  for (std::size_t i = 0; i < suite.tests.size(); ++i) {
    const Test& test = suite.tests[i];
    try {
      remove_folder_of(test);
      jobs.push_back(job_of(suite, test, options, named));
      test_of_job.push_back(i);
    } catch (const InputError& error) {
      settle(i, {test.name, Outcome::kError, kCannotStart, error.what()});
    }
  }
  run_on_cluster(cluster, jobs, [&](const ProcessResult& process) {
    const std::size_t index = test_of_job[process.id];
    settle(index, result_of(suite.tests[index], process));
    return true;
  });
  return results;
}

std::string run_described_test(std::span<const std::string> words) {
  const Assignment assignment = assignment_in(words);
  Suite suite;
  suite.folder = assignment.suite_folder;
  suite.tests = {assignment.test};
  return summary_json("", run_suite(suite, {.bless = assignment.bless, .keep = assignment.keep}));
}

}  // namespace mlasim::trace
