#pragma once

#include <vector>

#include "isa/lower/box.hpp"
#include "isa/program/instruction.hpp"

namespace mlasim::lowering {

/// A box of some array, stored densely in one memory.
struct Piece {
  Place memory;
  std::int64_t address = 0;
  ElementType type = ElementType::kInt8;
  Box box;

  Index strides() const;
  std::int64_t address_of(const Index& element) const;
  /// From the element `first` on, for the core whose memory this is.
  Operand operand(const Index& first, const std::array<bool, 4>& repeats = {}) const;
};

/// Moves the elements in `box`, which both pieces hold, in the longest runs that both allow.
Copy copy_between(const Piece& from, const Piece& to, const Box& box, Place core);
Fill fill_of(const Piece& to, const Box& box, std::uint32_t value, Place core);

/// The elements at index . strides from the start of `first`, for the core whose memory that is.
Operand strided_operand(const Piece& first, const Index& strides);

/// How a core brings in the elements at index . strides, for each index of a box: in the order that
/// they lie, so that the runs are long. The operand that reads them then does the rearranging.
struct StridedFetch {
  /// `first` has the address of the box's first element, and `buffer` is in the core's memory.
  StridedFetch(const Piece& first, const Index& strides, const Index& extents, std::int64_t buffer);

  std::vector<Copy> copies;
  Operand operand;
};

/// Short gaps between such elements are fetched too, so each takes this many places in the buffer.
std::int64_t spread_of(const Index& strides);
std::int64_t strided_runs(const Index& strides, const Index& extents);

}  // namespace mlasim::lowering
