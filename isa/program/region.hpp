#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <cstdlib>

#include "isa/program/operands.hpp"

namespace mlasim {

/// A set of bytes of one memory: a run, repeated along up to four axes.
class Region {
 public:
  struct Axis {
    std::int64_t count = 1;
    std::int64_t stride = 0;

    auto operator<=>(const Axis&) const = default;
  };

  Region() = default;
  Region(std::int64_t begin, std::int64_t size) : begin_(begin), run_(size), span_(size) {}
  /// Axes may come in any order and have any stride; they are sorted, and merged where they can be.
  Region(std::int64_t first, std::int64_t run, const std::array<Axis, 4>& axes);

  /// The bounds, which may include bytes that are not in the set.
  std::int64_t begin() const { return begin_; }
  std::int64_t end() const { return begin_ + span_; }
  /// Bytes in all runs together.
  std::int64_t size() const {
    return run_ * axes_[0].count * axes_[1].count * axes_[2].count * axes_[3].count;
  }
  bool contiguous() const { return rank_ == 0; }

  Region moved_to(std::int64_t begin) const {
    Region moved = *this;
    moved.begin_ = begin;
    return moved;
  }
  /// Whether the two differ only in where they begin.
  bool is_shaped_like(const Region& other) const {
    return span_ == other.span_ && run_ == other.run_ && axes_ == other.axes_;
  }

  bool overlaps(const Region& other) const {
    return begin_ < other.end() && other.begin_ < end() && runs_overlap(other);
  }

  /// Calls `visit(begin, size)` for each run.
  template <class Visit>
  void for_each_run(Visit&& visit) const {
    const auto& [a, b, c, d] = axes_;
    for (std::int64_t l = 0; l < d.count; ++l) {
      for (std::int64_t k = 0; k < c.count; ++k) {
        for (std::int64_t j = 0; j < b.count; ++j) {
          const std::int64_t row = begin_ + l * d.stride + k * c.stride + j * b.stride;
          for (std::int64_t i = 0; i < a.count; ++i) visit(row + i * a.stride, run_);
        }
      }
    }
  }

  auto operator<=>(const Region&) const = default;

 private:
  bool runs_overlap(const Region& other) const;
  Region first_slice() const;

  std::int64_t begin_ = 0;
  std::int64_t run_ = 0;
  std::int64_t span_ = 0;
  int rank_ = 0;
  std::array<Axis, 4> axes_{};  ///< By ascending stride; those from rank_ on have a count of 1.
};

// Inline, as a run makes several for each instruction. Strides nearly always descend, so an
// insertion sort from the last axis has nothing to move.
inline Region::Region(std::int64_t first, std::int64_t run, const std::array<Axis, 4>& axes)
    : begin_(first), run_(run), span_(run) {
  std::array<Axis, 4> sorted;
  int used = 0;
#pragma GCC unroll 4
  for (int i = 3; i >= 0; --i) {
    const auto [count, stride] = axes[i];
    if (count == 1) continue;
    if (stride < 0) begin_ += (count - 1) * stride;
    span_ += (count - 1) * std::abs(stride);
    int at = used++;
    for (; at > 0 && sorted[at - 1].stride >= std::abs(stride); --at) sorted[at] = sorted[at - 1];
    sorted[at] = {count, std::abs(stride)};
  }
  for (int i = 0; i < used; ++i) {
    const auto [count, stride] = sorted[i];
    if (rank_ == 0 && stride <= run_) {
      run_ += (count - 1) * stride;
    } else if (rank_ > 0 && stride == axes_[rank_ - 1].count * axes_[rank_ - 1].stride) {
      axes_[rank_ - 1].count *= count;
    } else {
      axes_[rank_++] = {count, stride};
    }
  }
}

}  // namespace mlasim
