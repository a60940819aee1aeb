#include "models/datapath/control/byte_set.hpp"

#include <algorithm>

namespace mlasim {

bool ByteSet::look_up(const Region& region) const {
  const auto after = ends_.upper_bound(region.begin());
  if (after == ends_.begin() || std::prev(after)->second < region.end()) return false;
  std::shift_right(recent_.begin(), recent_.end(), 1);
  recent_.front() = {std::prev(after)->first, std::prev(after)->second};
  return true;
}

void ByteSet::insert_runs(const Region& region) {
  region.for_each_run(
      [&](std::int64_t begin, std::int64_t size) { insert_interval(begin, begin + size); });
}

std::optional<std::int64_t> ByteSet::first_missing_run(const Region& region) const {
  std::optional<std::int64_t> missing;
  region.for_each_run([&](std::int64_t begin, std::int64_t size) {
    if (missing) return;
    if (const std::int64_t end = end_of_interval_at(begin); end < begin + size) missing = end;
  });
  return missing;
}

std::int64_t ByteSet::end_of_interval_at(std::int64_t begin) const {
  const auto after = ends_.upper_bound(begin);
  return after == ends_.begin() ? begin : std::max(begin, std::prev(after)->second);
}

void ByteSet::insert_interval(std::int64_t begin, std::int64_t end) {
  auto after = ends_.upper_bound(begin);
  while (after != ends_.end() && after->first <= end) {
    end = std::max(end, after->second);
    after = ends_.erase(after);
  }
  if (after != ends_.begin() && std::prev(after)->second >= begin) {
    std::prev(after)->second = std::max(std::prev(after)->second, end);
  } else {
    ends_.emplace_hint(after, begin, end);
  }
}

}  // namespace mlasim
