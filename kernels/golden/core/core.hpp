#pragma once

// The core operators' golden functions, by kind.

#include "kernels/golden/functions.hpp"
#include "kernels/graph/primitives.hpp"

namespace mlasim::golden {

std::vector<Definition> core_elementwise();
std::vector<Definition> core_combining();
std::vector<Definition> core_moving();

/// `x`, repeated to fill `shape`.
Tensor broadcast(const Tensor& x, const Shape& shape);

/// What core.binary makes of one pair, before that takes the result's type. `bits` is 32 or 64.
std::int64_t combine_integers(Binary op, std::int64_t a, std::int64_t b, int bits);
double combine_reals(Binary op, double a, double b);

}  // namespace mlasim::golden
