#pragma once

// What the golden functions of TOPI's recipes share.

#include "kernels/golden/functions.hpp"

namespace mlasim::golden {

std::vector<Definition> topi_indexing();

/// The row-major position of `index`. An axis of extent 1 is broadcast, and so are missing leading
/// ones.
inline std::int64_t position_in(const Shape& shape, std::span<const std::int64_t> index) {
  index = index.last(shape.size());
  std::int64_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) position = position * shape[axis] + index[axis];
  }
  return position;
}

}  // namespace mlasim::golden
