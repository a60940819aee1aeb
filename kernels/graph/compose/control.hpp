#pragma once

// Branches and loops on values that the hardware computes. Each callback builds a graph of its own,
// so it may use only the values that it is given, and new constants of their graph.

#include <functional>

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::compose {

using Block = std::function<Exprs(const Exprs& values)>;

/// `condition` is one bool. Both blocks give the same types and shapes.
Exprs branch(const Expr& condition, const Exprs& values, const Block& then, const Block& otherwise);

/// Replaces `values` by what `body` makes of them, while the one bool of `condition` is true.
Exprs loop(const Exprs& values, const Block& condition, const Block& body);

}  // namespace mlasim::compose
