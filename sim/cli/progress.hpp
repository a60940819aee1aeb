#pragma once

#include <chrono>
#include <cstddef>
#include <iosfwd>
#include <string_view>

namespace mlasim::cli {

/// A line on standard error that tells how far a run has come. It shows only on a terminal and
/// only once the run has proved long, and is wiped at the end.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  /// `done` is from 0 to 1.
  void update(double done, std::string_view task = "running");

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_;
  bool shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_update_;
};

/// A numbered line for each finished step of a long job, on a terminal or in a log.
class StepLog {
 public:
  StepLog(std::ostream& out, std::size_t steps) : out_(out), steps_(steps) {}

  /// Only the steps that `took_time` count towards the estimate of the time that is left.
  void step(std::string_view text, bool took_time = true);

 private:
  std::ostream& out_;
  std::size_t steps_;
  std::size_t done_ = 0;
  std::size_t timed_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace mlasim::cli
