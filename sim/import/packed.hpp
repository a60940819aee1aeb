#pragma once

// Elements as files pack them: with no spare bits between them, and the lowest bit first. A bool
// takes a whole byte.

#include <cstddef>

#include "kernels/core/tensor.hpp"

namespace mlasim {

/// In bytes. Refuses a shape that no tensor can have.
std::size_t packed_size(ElementType type, const Shape& shape);

/// From the first packed_size() of `bytes`, which the tensor shares if its elements fill theirs.
Tensor unpack_elements(ElementType type, const Shape& shape, const SharedBytes& bytes);

}  // namespace mlasim
