#include "sim/trace/regress/runner.hpp"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <deque>
#include <map>
#include <ostream>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "sim/explore/processes.hpp"
#include "sim/report/json.hpp"
#include "sim/trace/files.hpp"
#include "sim/trace/notes.hpp"

namespace mlasim::trace {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Shows that a folder is one of ours, and so may be emptied.
constexpr const char* kMarker = ".mlasim-test";
constexpr int kLinesShown = 20;
constexpr std::size_t kBytesShown = 4000;

enum class Stage : std::uint8_t { kGenerate, kExport, kModel, kCommand, kCompare, kBless };
constexpr std::array kStageNames{"the generator", "the export",     "the model",
                                 "the command",   "the comparison", "blessing"};

struct Step {
  Stage stage;
  Words words;
};

std::string tail(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  std::size_t start = text.size();
  for (int lines = 0; start > 0 && text.size() - start < kBytesShown; --start) {
    if (text[start - 1] == '\n' && ++lines == kLinesShown) break;
  }
  return std::string(text.substr(start));
}

Words mlasim(Words words, const Words& options = {}) {
  words.insert(words.begin(), own_program());
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

std::deque<Step> plan(const Test& test, bool blesses) {
  std::deque<Step> steps;
  if (!test.generation.empty()) {
    steps.push_back({Stage::kGenerate, mlasim({"generate", "-o", test.program}, test.generation)});
  }
  const bool runs_model = !test.is_self_checking && !(test.expected && test.actual);
  const bool has_vectors = std::ranges::count(test.run_options, "--vectors") > 0;
  const fs::path folder = test.needs_stimulus || has_vectors ? test.stimulus() : test.work;
  const std::string model = has_vectors ? folder : folder / "expected.trace";
  if (test.needs_stimulus || (has_vectors && runs_model)) {
    steps.push_back({Stage::kExport,
                     mlasim({"export", test.program, "--out", test.stimulus()}, test.run_options)});
  } else if (runs_model) {
    steps.push_back(
        {Stage::kModel, mlasim({"run", test.program, "--trace", model}, test.run_options)});
  }
  if (!test.command.empty()) steps.push_back({Stage::kCommand, test.command});
  if (test.is_self_checking) return steps;

  const std::string expected = test.expected.value_or(model);
  const std::string actual = test.actual.value_or(model);
  // A trace that is cut, empty or has X on a control signal fails even against itself.
  steps.push_back(
      {Stage::kCompare, mlasim({"compare", blesses ? actual : expected, actual, "--json", "-"},
                               test.compare_options)});
  if (!blesses) return steps;
  Words map;
  std::ranges::copy_if(test.compare_options, std::back_inserter(map),
                       [](const std::string& option) { return option.starts_with("--map="); });
  steps.push_back({Stage::kBless, mlasim({"trace", "convert", actual, "-o", expected}, map)});
  return steps;
}

/// The kind of divergence, where, and what it looks like, but nothing that varies with the data.
std::string signature_of(const std::string& comparison) {
  const json::value document = json::parse(comparison);
  const json::object& at = document.at("divergence").as_object();
  const auto text = [](const json::value& value) {
    return value.is_string() ? std::string(value.get_string()) : "";
  };
  std::string signature = text(at.at("kind"));
  const std::string assembly = text(at.at("assembly"));
  std::string place = assembly.substr(0, assembly.find(' '));
  for (const char* key : {"unit", "memory"}) place = place.empty() ? text(at.at(key)) : place;
  if (!place.empty() && signature != "cut") signature += " in " + place;
  for (const json::value& diagnosis : at.at("diagnoses").as_array()) {
    signature += ", looks like " + text(diagnosis.at("kind"));
  }
  return signature;
}

/// One test under way.
class TestRun {
 public:
  TestRun(const Suite& suite, const Test& test, const RegressOptions& options)
      : suite_(suite), test_(test), options_(options), result_{test.name} {
    try {
      prepare();
    } catch (const InputError& error) {
      fail(Outcome::kError, kCannotStart, error.what());
    }
  }

  /// Nothing once it is over.
  std::optional<ProcessRequest> next_request() const {
    if (steps_.empty()) return std::nullopt;
    const Step& step = steps_.front();
    return ProcessRequest{step.words, Seconds(test_.timeout_seconds),
                          step.stage == Stage::kCommand ? test_.command_folder : suite_.folder};
  }

  void take(const ProcessResult& process) {
    const Stage stage = steps_.front().stage;
    steps_.pop_front();
    result_.seconds += process.elapsed.count();
    if (stage == Stage::kCommand) {
      write_file(test_.log(), [&](std::ostream& out) { out << process.out << process.err; });
    }
    if (!process.exited_with(0)) return blame(stage, process);
    if (stage == Stage::kCompare) weigh_pass(json::parse(process.out));
    if (stage == Stage::kBless) result_.outcome = Outcome::kBlessed;
    if (stage == Stage::kCommand && test_.actual && written_at() == written_before_) {
      fail(Outcome::kFailed, "the command wrote no trace",
           fmt::format("it did not write {}\n{}", *test_.actual, tail(process.out + process.err)));
    }
  }

  TestResult finish() && {
    std::error_code ignored;
    if (result_.succeeded() && !options_.keep) {
      fs::remove_all(test_.work, ignored);
      result_.folder.clear();
    }
    return std::move(result_);
  }

 private:
  void prepare() {
    const bool blesses = options_.bless && test_.expected;
    const bool is_mapped = std::ranges::any_of(
        test_.compare_options,
        [](const std::string& option) { return option.starts_with("--expected-map="); });
    require(!blesses || !(is_mapped || is_foreign(*test_.expected)),
            "only a trace can be blessed, not a waveform or a log");
    std::error_code error;
    require(blesses || !test_.expected || fs::exists(*test_.expected, error),
            "{} is missing; --bless writes it", test_.expected.value_or(""));
    remove_folder_of(test_);
    write_file(test_.work / kMarker, [](std::ostream& /*out*/) {});
    result_.folder = test_.work;
    written_before_ = written_at();
    steps_ = plan(test_, blesses);
  }

  /// Whether blessing would put a trace in place of something else.
  static bool is_foreign(const fs::path& path) {
    std::error_code ignored;
    if (!fs::exists(path, ignored)) return false;
    try {
      TraceFile{path}.open();
      return false;
    } catch (const InputError&) {
      return true;
    }
  }

  /// So that last night's file cannot pass for tonight's.
  fs::file_time_type written_at() const {
    std::error_code ignored;
    return fs::last_write_time(test_.actual.value_or(""), ignored);
  }

  /// Keeps what a comparison that passed left out, and fails the test if that is too much.
  void weigh_pass(const json::value& comparison) {
    Words& notes = result_.notes;
    for (const json::value& note : comparison.at("notes").as_array()) {
      notes.emplace_back(note.as_string());
    }
    const auto is_judged = [&](const char* name) {
      return comparison.at(name).at("verdict").as_string() == "pass";
    };
    for (const char* name : {"values", "order", "timing"}) {
      if (!is_judged(name)) notes.push_back(fmt::format("{}: not checked", name));
    }
    const bool blesses = !steps_.empty();
    if (!is_judged("values") && !is_judged("timing")) {
      fail(Outcome::kFailed, "neither values nor timing was judged",
           "a trace of timing mode has no values, so the test needs a 'tolerance'");
    } else if (blesses && std::ranges::count(notes, kUnknownBitsNote) > 0) {
      fail(Outcome::kFailed, "a trace with X or Z cannot be blessed",
           "those bits would match anything; mask them if they do not matter");
    } else if (blesses && std::ranges::count(notes, kExpectedStoppedNote) > 0) {
      fail(Outcome::kFailed, "a run that stopped early cannot be blessed",
           "its trace ends in status=stopped");
    }
  }

  void blame(Stage stage, const ProcessResult& process) {
    const char* const who = kStageNames.at(static_cast<std::size_t>(stage));
    const std::string said =
        tail(stage == Stage::kCommand ? process.out + process.err : process.err);
    if (process.ending == ProcessResult::Ending::kTimedOut) {
      return fail(Outcome::kFailed, fmt::format("{} timed out", who),
                  fmt::format("it {}\n{}", process.describe(), said));
    }
    if (stage == Stage::kCompare && !process.out.empty() &&
        process.ending == ProcessResult::Ending::kExited) {
      return fail(Outcome::kFailed, signature_of(process.out), process.err);
    }
    const bool is_verdict = stage == Stage::kCommand
                                ? process.ending != ProcessResult::Ending::kNotStarted
                                : process.exited_with(1) || process.exited_with(3);
    fail(is_verdict ? Outcome::kFailed : Outcome::kError,
         fmt::format("{} {}", who, process.describe()), said);
  }

  void fail(Outcome outcome, std::string signature, const std::string& detail) {
    steps_.clear();
    result_.outcome = outcome;
    result_.signature = std::move(signature);
    result_.detail = detail.substr(0, detail.find_last_not_of('\n') + 1);
  }

  const Suite& suite_;
  const Test& test_;
  const RegressOptions& options_;
  std::deque<Step> steps_;
  fs::file_time_type written_before_;
  TestResult result_;
};

}  // namespace

void remove_folder_of(const Test& test) {
  std::error_code error;
  require(!fs::exists(test.work, error) || fs::is_empty(test.work, error) ||
              fs::exists(test.work / kMarker, error),
          "{} is not a test's folder, so it is left alone; give another --out", test.work.string());
  fs::remove_all(test.work, error);
}

std::vector<TestResult> run_suite(const Suite& suite, const RegressOptions& options) {
  std::vector<TestResult> results(suite.tests.size());
  ProcessPool pool(options.jobs);
  // By process. No more tests are begun than can run, which bounds the disk that they take.
  std::map<std::size_t, std::pair<std::size_t, TestRun>> running;
  const auto go_on = [&](std::size_t index, TestRun run) {
    if (std::optional<ProcessRequest> request = run.next_request()) {
      running.try_emplace(pool.add(std::move(*request)), index, std::move(run));
      return;
    }
    results[index] = std::move(run).finish();
    if (options.on_result) options.on_result(results[index]);
  };
  for (std::size_t begun = 0;;) {
    for (; begun < suite.tests.size() && std::ssize(running) < options.jobs; ++begun) {
      go_on(begun, TestRun(suite, suite.tests[begun], options));
    }
    const std::optional<ProcessResult> process = pool.next();
    if (!process) return results;
    auto [index, run] = std::move(running.extract(process->id).mapped());
    run.take(*process);
    go_on(index, std::move(run));
  }
}

}  // namespace mlasim::trace
