#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

#include "isa/machine/units.hpp"

namespace mlasim {

/// DRAM's peak rate is that of its busiest stretch of this length, counted off from a run's start.
constexpr std::int64_t kDramWindowMicroseconds = 10;

/// Finds the most bytes that pass in any of a row of equal windows of time.
class TrafficMeter {
 public:
  using Time = std::int64_t;

  explicit TrafficMeter(Time window) : window_(window) {}

  /// Nothing more will pass before `now`, so the windows that have ended can be let go.
  void advance(Time now) {
    const std::int64_t current = now / window_;
    for (; first_ < current && !open_.empty(); ++first_) open_.pop_front();
    first_ = current;
  }

  /// `bytes` pass at an even rate from `begin` to `end`.
  void add(Time begin, Time end, std::int64_t bytes) {
    for (std::int64_t window = begin / window_; bytes > 0; ++window) {
      const Time stop = (window + 1) * window_;
      const std::int64_t part = end <= stop
                                    ? bytes
                                    : static_cast<std::int64_t>(static_cast<double>(bytes) *
                                                                static_cast<double>(stop - begin) /
                                                                static_cast<double>(end - begin));
      if (window - first_ >= std::ssize(open_)) open_.resize(window - first_ + 1);
      busiest_ = std::max(busiest_, open_[window - first_] += part);
      bytes -= part;
      begin = stop;
    }
  }

  Bytes busiest() const { return {busiest_}; }

 private:
  Time window_;
  std::int64_t first_ = 0;
  std::deque<std::int64_t> open_;  ///< The bytes of each window from that one on.
  std::int64_t busiest_ = 0;
};

}  // namespace mlasim
