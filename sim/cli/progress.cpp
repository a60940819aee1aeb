#include "sim/cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <string_view>

namespace mlasim::cli {
namespace {

constexpr std::chrono::milliseconds kQuietStart{500};
constexpr std::chrono::milliseconds kInterval{100};
constexpr std::string_view kWipeLine = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine()
    : on_terminal_(::isatty(STDERR_FILENO) != 0), next_update_(start_ + kQuietStart) {}

ProgressLine::~ProgressLine() {
  if (shown_) std::cerr << kWipeLine;
}

void ProgressLine::update(double done, std::string_view task) {
  const Clock::time_point now = Clock::now();
  if (!on_terminal_ || now < next_update_) return;
  next_update_ = now + kInterval;
  shown_ = true;
  const std::chrono::duration<double> elapsed = now - start_;
  std::cerr << fmt::format("{}{}: {:.0f}% after {:.0f} s", kWipeLine, task, 100 * done,
                           elapsed.count());
}

void StepLog::step(std::string_view text, bool took_time) {
  constexpr double kWorthTellingSeconds = 5;
  const std::string total = std::to_string(steps_);
  out_ << fmt::format("[{:>{}}/{}] {}", ++done_, total.size(), total, text);
  if (took_time) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    const double left =
        elapsed.count() / static_cast<double>(++timed_) * static_cast<double>(steps_ - done_);
    if (left >= kWorthTellingSeconds) out_ << fmt::format(" (about {:.0f} s left)", left);
  }
  out_ << '\n' << std::flush;
}

}  // namespace mlasim::cli
