#pragma once

// What every resize is made of: along one axis, each output is a weighted sum of a few inputs.

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::compose {

/// The elements at these positions along `axis`, moved in the cheapest way that their pattern
/// allows.
Expr pick(const Expr& x, std::int64_t axis, const Shape& positions);

/// One term of each output's sum.
struct Tap {
  Shape positions;
  std::vector<double> weights;  ///< Whole numbers, for a sum of integers.
};

/// The sum of the taps in their order, with each product and sum in `type`.
Expr resample(const Expr& x, std::int64_t axis, const std::vector<Tap>& taps, ElementType type);

}  // namespace mlasim::compose
