#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

#include "kernels/core/rounding.hpp"

namespace mlasim::lowering {

/// Every buffer starts at a multiple of this.
constexpr std::int64_t kAlignment = 64;
constexpr std::int64_t aligned(std::int64_t bytes) { return round_up(bytes, kAlignment); }

/// A range of addresses.
struct Area {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
};

/// Hands out the lowest addresses that are free.
class Arena {
 public:
  explicit Arena(Area area) : area_(area), full_below_(area.begin) {}

  std::optional<std::int64_t> allocate(std::int64_t bytes) {
    std::int64_t address = full_below_;
    for (auto block = used_.lower_bound(address); block != used_.end(); ++block) {
      const auto [begin, end] = *block;
      if (address + bytes <= begin) break;
      if (begin == full_below_) full_below_ = end;
      address = end;
    }
    if (address + bytes > area_.end) return std::nullopt;
    used_.emplace(address, aligned(address + bytes));
    return address;
  }
  void release(std::int64_t address) {
    used_.erase(address);
    full_below_ = std::min(full_below_, address);
  }

  /// Everything from here up is free.
  std::int64_t top() const { return used_.empty() ? area_.begin : used_.rbegin()->second; }

 private:
  Area area_;
  std::int64_t full_below_;                    ///< A search for a gap starts here.
  std::map<std::int64_t, std::int64_t> used_;  ///< Ends, by beginning.
};

/// Hands out addresses round and round, whatever is still there.
class Ring {
 public:
  explicit Ring(Area area) : area_(area), next_(area.begin) {}

  Area allocate(std::int64_t bytes) {
    if (next_ + bytes > area_.end) next_ = area_.begin;
    next_ += bytes;
    return {next_ - bytes, next_};
  }

 private:
  Area area_;
  std::int64_t next_;
};

}  // namespace mlasim::lowering
