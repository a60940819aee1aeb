#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "isa/program/region.hpp"

namespace mlasim {

/// Bytes of one memory, kept as the fewest intervals.
class ByteSet {
 public:
  void insert(const Region& region) {
    if (!is_known(region)) insert_runs(region);
  }
  /// A byte of `region` that is not in the set, if there is one.
  std::optional<std::int64_t> first_missing(const Region& region) const {
    return is_known(region) ? std::nullopt : first_missing_run(region);
  }

 private:
  struct Interval {
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };

  /// Whether one interval holds all within the region's bounds.
  bool is_known(const Region& region) const {
    const auto holds = [&](const Interval& interval) {
      return interval.begin <= region.begin() && region.end() <= interval.end;
    };
    return std::ranges::any_of(recent_, holds) || look_up(region);
  }
  bool look_up(const Region& region) const;
  void insert_runs(const Region& region);
  std::optional<std::int64_t> first_missing_run(const Region& region) const;
  /// The first byte from `begin` on that is not in the set.
  std::int64_t end_of_interval_at(std::int64_t begin) const;
  void insert_interval(std::int64_t begin, std::int64_t end);

  /// Those that were last looked up. The set only grows, so they stay within it.
  mutable std::array<Interval, 3> recent_;
  std::map<std::int64_t, std::int64_t> ends_;  ///< By beginning.
};

}  // namespace mlasim
