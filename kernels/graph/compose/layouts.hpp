#pragma once

// Layouts as TVM names them. A capital is an axis. A number and a small letter are a further axis
// that holds blocks of that capital's: in NCHW16c, channel k is at C = k / 16 and c = k % 16.

#include <string_view>

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::compose {

/// Both layouts have the same capitals. Zeros fill a last block that is not whole.
Expr transform_layout(const Expr& x, std::string_view from, std::string_view to);

/// An axis of an array, which is one digit of the position along the logical axis `name`.
struct Digit {
  std::string name;
  std::int64_t extent = 1;
  int significance = 0;  ///< Among the digits of its name, the greatest counts for most.
};

/// `x` has the axes `from`, and the result the axes `to`, with the same names. Where a logical axis
/// grows, zeros fill it. None may shrink.
Expr regroup(const Expr& x, const std::vector<Digit>& from, const std::vector<Digit>& to);

}  // namespace mlasim::compose
