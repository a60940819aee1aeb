#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sim/trace/regress/suite.hpp"

namespace mlasim::trace {

enum class Outcome : std::uint8_t {
  kPassed,
  kBlessed,
  kFailed,
  kError,  ///< The test could not be run or judged.
};
constexpr auto names(Outcome /*tag*/) { return std::array{"passed", "blessed", "failed", "error"}; }

struct TestResult {
  std::string name;
  Outcome outcome = Outcome::kPassed;
  /// A line that tests which fail in the same way have in common.
  std::string signature;
  std::string detail;
  std::string folder;  ///< Empty if it was not kept.
  double seconds = 0;
  std::vector<std::string> notes;  ///< What its comparison left out.

  bool succeeded() const { return outcome == Outcome::kPassed || outcome == Outcome::kBlessed; }
};

struct RegressOptions {
  int jobs = 1;
  bool bless = false;
  bool keep = false;  ///< The folders of the tests that pass, too.
  std::function<void(const TestResult&)> on_result;
};

/// The signature of a test that could not take its first step.
constexpr const char* kCannotStart = "the test cannot start";

/// Removes what an earlier run of the test left. Refuses a folder that no test made.
void remove_folder_of(const Test& test);

/// Each step of a test is a process of its own, so none can take the others down. The results are
/// in the suite's order.
std::vector<TestResult> run_suite(const Suite& suite, const RegressOptions& options);

}  // namespace mlasim::trace
