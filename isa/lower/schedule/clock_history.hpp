#pragma once

#include <algorithm>
#include <ranges>
#include <vector>

#include "isa/program/vector_clock.hpp"

namespace mlasim::lowering {

/// One unit's clock at each of its latest waits. It learns nothing in between.
class ClockHistory {
 public:
  ClockHistory(VectorClock first, std::size_t depth) : first_(std::move(first)), depth_(depth) {}

  void remember(const VectorClock& clock) {
    if (ring_.size() < depth_) return ring_.push_back(clock);
    ring_[oldest_] = clock;
    if (++oldest_ == depth_) oldest_ = 0;
    forgot_some_ = true;
  }

  /// If the event is too old to be remembered, gives a later one of its unit, which will do as
  /// well.
  VectorClock at(const Event& event) const {
    const auto has_passed = [&](std::size_t i) { return nth(i).event().serial <= event.serial; };
    // Most events are recent, so the search starts with strides back from the newest.
    std::size_t begin = ring_.size();
    std::size_t end = begin;
    for (std::size_t stride = 1; begin > 0 && !has_passed(begin - 1); stride *= 2) {
      end = begin - 1;
      begin -= std::min(stride, begin);
    }
    const auto places = std::views::iota(begin, end);
    const std::size_t passed =
        begin + (std::ranges::partition_point(places, has_passed) - places.begin());
    if (passed == 0 && forgot_some_) return nth(0);
    VectorClock clock = passed == 0 ? first_ : nth(passed - 1);
    clock.advance(event.serial, event.position);
    return clock;
  }

 private:
  /// From the oldest.
  const VectorClock& nth(std::size_t i) const {
    return ring_[oldest_ + i < depth_ ? oldest_ + i : oldest_ + i - depth_];
  }

  VectorClock first_;  ///< From before any wait.
  std::size_t depth_;
  std::vector<VectorClock> ring_;
  std::size_t oldest_ = 0;
  bool forgot_some_ = false;
};

}  // namespace mlasim::lowering
