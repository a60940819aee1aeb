#include <algorithm>
#include <iostream>

#include "kernels/core/error.hpp"
#include "sim/cli/cluster_option.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/destinations.hpp"
#include "sim/report/text.hpp"
#include "sim/trace/numbers.hpp"
#include "sim/trace/regress/remote.hpp"
#include "sim/trace/regress/summary.hpp"

namespace mlasim::cli {
namespace {

using namespace trace;

constexpr const char* kDefaultFolder = "regress-out";

Suite chosen_suite(const Arguments& arguments, const std::string& out) {
  Suite suite(arguments.operand(), out);
  const std::span<const std::string> patterns = arguments.texts("only");
  for (const std::string& pattern : patterns) {
    require(std::ranges::any_of(suite.tests,
                                [&](const Test& test) { return matches(pattern, test.name); }),
            "--only {} names none of the suite's tests", pattern);
  }
  std::erase_if(suite.tests, [&](const Test& test) {
    return !patterns.empty() && std::ranges::none_of(patterns, [&](const auto& each) {
      return matches(each, test.name);
    });
  });
  if (const auto seconds = arguments.numbers("timeout")) {
    require(seconds->size() == 1 && seconds->front() > 0 && seconds->front() <= kLongestTimeout,
            "--timeout takes a number of seconds above 0, and at most {}", kLongestTimeout);
    for (Test& test : suite.tests) test.timeout_seconds = seconds->front();
  }
  require(!arguments.has("bless") ||
              std::ranges::any_of(suite.tests,
                                  [](const Test& test) { return test.expected.has_value(); }),
          "--bless writes the file that a test's 'expected' names, and no test has one");
  return suite;
}

void show(const TestResult& result) {
  std::cout << fmt::format("{:<8}{:>8.1f} s  {}{}\n", name_of(result.outcome), result.seconds,
                           printable(result.name),
                           result.signature.empty() ? "" : ": " + printable(result.signature))
            << std::flush;
}

ExitStatus regress(const Arguments& arguments) {
  const Destinations files(arguments, {"junit", "json"});
  const std::string out = arguments.text("out").value_or(kDefaultFolder);
  const Suite suite = chosen_suite(arguments, out);
  RegressOptions options{.jobs = chosen_jobs(arguments),
                         .bless = arguments.has("bless"),
                         .keep = arguments.has("keep")};
  if (!files.take_standard_output()) options.on_result = show;

  const std::optional<Cluster> cluster = chosen_cluster(arguments);
  const std::vector<TestResult> results =
      cluster ? run_suite_on(*cluster, suite, options) : run_suite(suite, options);
  if (!files.take_standard_output()) std::cout << '\n' << summary_text(results) << std::flush;
  files.write("junit", [&](std::ostream& file) { file << junit_xml(suite.name, results); });
  files.write("json", [&](std::ostream& file) { file << summary_json(suite.name, results); });

  const auto count = [&](Outcome outcome) {
    return std::ranges::count(results, outcome, &TestResult::outcome);
  };
  if (count(Outcome::kFailed) > 0) {
    std::cerr << fmt::format("mismatch: {} of {} failed\n", count(Outcome::kFailed),
                             results.size());
    return ExitStatus::kMismatch;
  }
  require(count(Outcome::kError) == 0, "{} of {} could not be run", count(Outcome::kError),
          results.size());
  return ExitStatus::kSuccess;
}

}  // namespace

Command regress_command() {
  return {
      .name = "regress",
      .operand = "SUITE",
      .summary = "Runs a list of tests against stored traces or a simulator's command.",
      .options = {{"jobs,j", "N", "tests to run at once (default one for each core)"},
                  scheduler_option(),
                  {"only", "NAME...", "run just these tests; * is any text"},
                  {"timeout", "SECONDS", "for each step of a test, whatever the suite says"},
                  {"bless", "", "store each test's actual trace as its 'expected'"},
                  {"out", "DIR", fmt::format("for the tests' files (default {})", kDefaultFolder)},
                  {"keep", "", "keep the files of tests that pass, too"},
                  {"junit", "FILE", "write the results as JUnit XML"},
                  {"json", "FILE", "write them as JSON; - is standard output"}},
      .run = regress};
}

}  // namespace mlasim::cli
