#include "isa/program/region.hpp"

#include <algorithm>
#include <cstdlib>

namespace mlasim {
namespace {

std::int64_t floor_div(std::int64_t value, std::int64_t step) {
  return value / step - (value % step < 0 ? 1 : 0);
}

}  // namespace

Region Region::first_slice() const {
  Region slice = *this;
  Axis& outermost = slice.axes_[--slice.rank_];
  slice.span_ -= (outermost.count - 1) * outermost.stride;
  outermost = {};
  return slice;
}

// Cuts the region with the longer stride into slices, and tries those within the other's bounds.
// If both have that stride, slice i meets slice j exactly when slice i - j would meet slice 0, so
// the other is cut too, and only the differences are tried.
bool Region::runs_overlap(const Region& other) const {
  const auto outermost = [](const Region& region) {
    return region.rank_ == 0 ? Axis{} : region.axes_[region.rank_ - 1];
  };
  const auto [count, stride] = outermost(*this);
  if (stride < outermost(other).stride) return other.runs_overlap(*this);
  if (rank_ == 0) return true;

  const bool in_step = stride == outermost(other).stride;
  const Region target = in_step ? other.first_slice() : other;
  Region slice = first_slice();
  const std::int64_t first = std::max(in_step ? 1 - outermost(other).count : 0,
                                      floor_div(target.begin_ - slice.end(), stride) + 1);
  const std::int64_t last = std::min(count - 1, floor_div(target.end() - 1 - begin_, stride));
  for (std::int64_t i = first; i <= last; ++i) {
    slice.begin_ = begin_ + i * stride;
    if (slice.runs_overlap(target)) return true;
  }
  return false;
}

}  // namespace mlasim
