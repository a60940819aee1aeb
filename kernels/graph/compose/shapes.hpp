#pragma once

// Rearrangements that need no values. A negative axis counts from the back.

#include <initializer_list>

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::compose {

/// first, first + 1, ... end - 1.
Shape counting(std::int64_t first, std::int64_t end);
/// The lists, one after another.
Shape chained(std::initializer_list<Shape> parts);
/// Elements between neighbours along each axis of a row-major array.
Shape dense_strides(const Shape& shape);
/// Refuses shapes that NumPy would not broadcast.
Shape broadcast_shape(const Shape& a, const Shape& b);

/// Axis i of the result is axis order[i] of `x`.
Expr transpose(const Expr& x, const Shape& order);
Expr move_axis(const Expr& x, std::int64_t from, std::int64_t to);
/// `extents` elements from `first` on, `steps` apart. No steps mean ones; a step may be negative.
Expr slice(const Expr& x, const Shape& first, const Shape& extents, const Shape& steps = {});
Expr slice_axis(const Expr& x, std::int64_t axis, std::int64_t first, std::int64_t extent,
                std::int64_t step = 1);
/// Consecutive parts of these extents, which must add up.
Exprs split(const Expr& x, std::int64_t axis, const Shape& extents);
Expr reverse(const Expr& x, std::int64_t axis);
Expr broadcast_to(const Expr& x, const Shape& shape);
/// All of `x`, so many times along each axis.
Expr tile(const Expr& x, const Shape& counts);
/// Each element so many times in a row.
Expr repeat(const Expr& x, std::int64_t axis, std::int64_t count);
/// With axes of extent 1 at these positions of the result, or without those of `x`.
Expr unsqueeze(const Expr& x, const Shape& axes);
Expr squeeze(const Expr& x, const Shape& axes);
/// Along a new axis.
Expr stack(const Exprs& parts, std::int64_t axis);
/// A list as an array of `rank` axes that lies along `axis`, to broadcast.
Expr along_axis(const Expr& list, std::int64_t axis, std::int64_t rank);

Expr full(Graph& graph, ElementType type, const Shape& shape, const Arg& value);
/// 0, 1, ... count - 1.
Expr iota(Graph& graph, ElementType type, std::int64_t count);

}  // namespace mlasim::compose
