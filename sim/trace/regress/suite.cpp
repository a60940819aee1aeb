#include "sim/trace/regress/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <map>
#include <set>

#include "isa/machine/description.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/explore/processes.hpp"
#include "sim/report/text.hpp"
#include "sim/trace/numbers.hpp"
#include "sim/trace/section.hpp"

namespace mlasim::trace {
namespace {

namespace fs = std::filesystem;

constexpr std::array kKeys{
    "test",          "name",    "model",   "program",      "seeds",     "generate",  "machine",
    "set",           "input",   "options", "command",      "folder",    "expected",  "actual",
    "self_checking", "timeout", "map",     "expected_map", "tolerance", "mask",      "ignore",
    "bus",           "align",   "reads",   "tensor",       "memory",    "dump_base", "files"};
constexpr std::uint64_t kMaxTests = 100'000;
constexpr double kDefaultTimeout = 600;

/// Replaces each {key} once, so that what it stands for is never read as another.
class Placeholders {
 public:
  void define(const std::string& key, std::string value) { values_[key] = std::move(value); }
  bool was_used(const std::string& key) const { return used_.contains(key); }

  std::string fill(std::string_view text) {
    std::string result;
    for (std::size_t open = 0; (open = text.find('{')) != std::string_view::npos;) {
      const std::size_t close = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", open + 1);
      // Other braces, and a shell's ${name}, are the command's own.
      const bool is_ours = close != std::string_view::npos && close > open + 1 &&
                           text[close] == '}' && (open == 0 || text[open - 1] != '$');
      result += text.substr(0, is_ours ? open : open + 1);
      if (is_ours) result += value_of(std::string(text.substr(open + 1, close - open - 1)));
      text.remove_prefix((is_ours ? close : open) + 1);
    }
    return result.append(text);
  }

 private:
  const std::string& value_of(const std::string& key) {
    require(values_.contains(key), "{{{}}} stands for nothing here", key);
    used_.insert(key);
    return values_.at(key);
  }

  std::map<std::string, std::string> values_;
  std::set<std::string> used_;
};

/// A list, or one text that is split at blanks outside quotes.
std::vector<std::string> words_of(const Section& table, std::string_view key) {
  const Section::Entry* entry = table.find(key);
  if (entry == nullptr || entry->is_list) return table.texts(key);
  try {
    return boost::program_options::split_unix(entry->values.front());
  } catch (const std::runtime_error& error) {
    refuse("'{}': {}", key, error.what());
  }
}

bool is_on(const Section& table, std::string_view key) {
  const std::string value = lower_case(table.text(key).value_or("false"));
  require(value == "true" || value == "false", "'{}' is true or false", key);
  return value == "true";
}

double timeout_of(const Section& table) {
  const std::optional<std::string> text = table.text("timeout");
  if (!text) return kDefaultTimeout;
  const double seconds = to_number<double>(*text).value_or(0);
  require(seconds > 0 && seconds <= kLongestTimeout,
          "'timeout' is a number of seconds above 0, and at most {}", kLongestTimeout);
  return seconds;
}

/// Each is a number, or a range such as "1-100".
std::vector<std::uint64_t> seeds_of(const Section& table) {
  std::vector<std::uint64_t> seeds;
  for (std::string text : table.texts("seeds")) {
    std::erase(text, ' ');
    const std::optional<Interval> range = to_interval(text);
    if (!range) refuse("'{}' is not a seed, or a range as in 1-100", text);
    const auto [first, last] = *range;
    require(last - first < kMaxTests - seeds.size(), "a suite is limited to {} tests", kMaxTests);
    for (std::uint64_t i = 0; i <= last - first; ++i) seeds.push_back(first + i);
  }
  require(!seeds.empty() || table.find("seeds") == nullptr, "'seeds' is empty");
  return seeds;
}

class TestReader {
 public:
  TestReader(const Section& table, const fs::path& suite_folder, Test test)
      : table_(table), folder_(suite_folder), test_(std::move(test)) {
    words_.define("name", test_.name);
    words_.define("work", test_.work);
    words_.define("suite", suite_folder);
    words_.define("mlasim", own_program());
    words_.define("log", test_.log());
  }

  Test read(std::optional<std::uint64_t> seed) && {
    if (seed) words_.define("seed", std::to_string(*seed));
    read_program(seed);
    read_command();
    if (const auto stored = table_.text("expected")) test_.expected = path_of(*stored);
    if (const auto stored = table_.text("actual")) test_.actual = path_of(*stored);
    pass_on({"tolerance", "mask", "ignore", "bus", "map", "tensor", "memory"},
            test_.compare_options);
    if (const auto map = table_.text("expected_map")) {
      test_.compare_options.push_back("--expected-map=" + words_.fill(*map));
    }
    if (const auto base = table_.text("dump_base")) {
      test_.compare_options.push_back("--dump-base=" + *base);
    }
    for (const std::string key : {"align", "reads"}) {
      if (is_on(table_, key)) test_.compare_options.push_back("--" + key);
    }
    test_.timeout_seconds = timeout_of(table_);
    require_a_check();
    return std::move(test_);
  }

 private:
  std::string path_of(const std::string& text) { return folder_ / words_.fill(text); }

  /// Each of these keys is an option of the same name.
  void pass_on(std::initializer_list<const char*> keys, std::vector<std::string>& options) {
    for (const char* key : keys) {
      for (const std::string& value : table_.texts(key)) {
        options.push_back(fmt::format("--{}={}", key, words_.fill(value)));
      }
    }
  }
  void append(std::string_view key, std::vector<std::string>& words) {
    for (const std::string& word : words_of(table_, key)) words.push_back(words_.fill(word));
  }

  /// Otherwise the first step of each test would take the blame. An absolute path may be one that
  /// only a cluster's workers have.
  void require_machine() {
    for (const std::string& text : table_.texts("machine")) {
      const std::string name = words_.fill(text);
      const std::vector<std::string_view> presets = preset_names();
      std::error_code ignored;
      require(std::ranges::count(presets, lower_case(name)) > 0 || name.starts_with('/') ||
                  fs::exists(folder_ / name, ignored),
              "unknown machine '{}': the suite's folder has no such file, and the presets are {}",
              name, fmt::join(presets, ", "));
    }
  }

  void read_program(std::optional<std::uint64_t> seed) {
    require(!table_.text("model") || !table_.text("program"),
            "give 'model' or 'program', not both");
    test_.program = words_.fill(table_.text("model").value_or(table_.text("program").value_or("")));
    std::error_code ignored;
    // A bare name may be a built-in workload's.
    if (!test_.program.empty() &&
        (fs::exists(folder_ / test_.program, ignored) || test_.program.starts_with('-'))) {
      test_.program = folder_ / test_.program;
    }
    pass_on({"machine", "set"}, test_.run_options);
    if (seed && test_.program.empty()) {
      test_.program = test_.work / "program.s";
      test_.generation = test_.run_options;
      test_.generation.push_back(fmt::format("--seed={}", *seed));
      append("generate", test_.generation);
    }
    if (seed) test_.run_options.push_back(fmt::format("--seed={}", *seed));
    pass_on({"input"}, test_.run_options);
    append("options", test_.run_options);
    if (is_on(table_, "reads")) test_.run_options.emplace_back("--trace-reads");
    if (test_.program.empty()) return;
    require_machine();
    words_.define("program", test_.program);
    words_.define("model", test_.program);
    words_.define("stimulus", test_.stimulus());
  }

  void read_command() {
    const std::string trace = test_.work / "actual.trace";
    words_.define("trace", trace);
    append("command", test_.command);
    test_.command_folder = path_of(table_.text("folder").value_or("."));
    for (const std::string& name : table_.texts("files")) {
      std::error_code ignored;
      require(fs::exists(test_.files.emplace_back(path_of(name)), ignored),
              "'files' names {}, which is missing", name);
    }
    test_.needs_stimulus = words_.was_used("stimulus");
    test_.is_self_checking = is_on(table_, "self_checking");
    if (words_.was_used("trace")) test_.actual = trace;
  }

  void require_a_check() const {
    if (test_.is_self_checking) {
      require(!test_.command.empty(), "'self_checking' needs a 'command'");
      require(!test_.expected && !test_.actual, "a self-checking test compares no traces");
      return;
    }
    require(test_.actual || test_.command.empty(),
            "the command must write {{trace}}, or the file that 'actual' names, or else be "
            "'self_checking'");
    require(test_.expected || test_.actual,
            "there is nothing to compare the model with; give 'command', 'actual' or 'expected'");
    require(!test_.program.empty() || (test_.expected && test_.actual),
            "'model', 'program' or 'seeds' is needed");
  }

  const Section& table_;
  const fs::path& folder_;
  Test test_;
  Placeholders words_;
};

std::string name_of(const Section& table, std::optional<std::uint64_t> seed) {
  std::string name = table.text("name").value_or("");
  for (const char* key : {"model", "program", "expected", "actual"}) {
    if (name.empty()) name = fs::path(table.text(key).value_or("")).stem();
  }
  if (name.empty() || name.starts_with('{')) name = seed ? "seed" : "test";
  return seed ? fmt::format("{}-{}", name, *seed) : name;
}

}  // namespace

Suite::Suite(const fs::path& file, const fs::path& out)
    : name(file.stem()), folder(fs::absolute(file).parent_path()) {
  const Section top = Section::load(file, kSuiteVersion);
  within(top.where, [&] { top.allow_only(kKeys); });
  std::set<std::string> names;
  std::set<std::string> stems;
  const auto add = [&](const Section& table, std::optional<std::uint64_t> seed) {
    Test test{name_of(table, seed)};
    require(names.insert(test.name).second, "there is already a test named '{}'", test.name);
    require(tests.size() < kMaxTests, "a suite is limited to {} tests", kMaxTests);
    std::string stem = file_stem(test.name);
    while (!stems.insert(stem).second) stem += fmt::format("-{}", tests.size());
    test.work = fs::absolute(out) / stem;
    tests.push_back(TestReader(table, folder, std::move(test)).read(seed));
  };
  for (const Section& own : within(top.where, [&] { return top.tables("test"); })) {
    within(own.where, [&] {
      const Section table = own.over(top);
      table.allow_only(std::span(kKeys).subspan(1));
      const std::vector<std::uint64_t> seeds = seeds_of(table);
      for (const std::uint64_t seed : seeds) add(table, seed);
      if (seeds.empty()) add(table, std::nullopt);
    });
  }
  require(!tests.empty(), "{}: has no [[test]]", top.where);
}

}  // namespace mlasim::trace
