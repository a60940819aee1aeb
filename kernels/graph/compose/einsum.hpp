#pragma once

// Einstein's summation, as NumPy writes it.

#include <map>
#include <string_view>

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::compose {

/// Each axis has a label: its letter or, within an ellipsis, -1 for the last, -2 before it, ...
struct EinsumEquation {
  std::vector<Shape> operands;
  Shape result;
  std::map<std::int64_t, std::int64_t> extents;  ///< By label. An operand may have 1 in its place.

  Shape shape_of(const Shape& labels) const;
};

/// Without "->", the result has the ellipsis and then the letters that occur once, in order.
/// Refuses subscripts that are malformed, or that do not suit the shapes.
EinsumEquation parse_einsum(std::string_view subscripts, const std::vector<Shape>& shapes);

/// The operands are of one type, and so is the result. They are multiplied from left to right, in
/// the type of accumulator_for(). A label is summed over as soon as nothing to come has it, and
/// several at once are taken in their ascending order, the last one innermost.
Expr einsum(std::string_view subscripts, const Exprs& operands);

}  // namespace mlasim::compose
