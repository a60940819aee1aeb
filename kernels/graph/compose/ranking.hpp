#pragma once

// The greatest few of each row. Of equal keys the first wins.

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::compose {

/// `keys` with minus infinity in place of NaN.
Expr comparable(const Expr& keys);

/// Of [R,N] comparable `keys`, as int32 [R,1]: the position of the greatest that is one of the
/// bool `candidates`, or N if there is none.
Expr best_position(const Expr& keys, const Expr& candidates);

/// The int32 positions of the `count` greatest of each row of `keys`, from the greatest down:
/// [R,N] gives [R,count]. NaN counts as minus infinity. It has no loop, so its time is fixed.
Expr greatest_positions(const Expr& keys, std::int64_t count);

}  // namespace mlasim::compose
