#pragma once

// How a caller that outlives its work, as Python does, ends it early.

#include <exception>
#include <stop_token>

namespace mlasim {

class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

/// While this lasts, the work of its thread may be cancelled through `token`.
class CancellationScope {
 public:
  explicit CancellationScope(std::stop_token token);
  ~CancellationScope();
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;

 private:
  std::stop_token outer_;
};

/// This thread's, for the scope of another that takes over some of its work.
std::stop_token cancellation_token();

/// Throws Cancelled if this thread's work is. Any loop that can take long calls it.
void check_cancellation();

}  // namespace mlasim
