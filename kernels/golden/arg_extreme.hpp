#pragma once

#include "kernels/core/tensor.hpp"
#include "kernels/graph/primitives.hpp"

namespace mlasim::golden {

/// The int32 position along `axis` of the first or last least or greatest element, as `op` says.
/// The axis stays, and a negative one counts from the back. A NaN beats every number, but for the
/// two operations that skip it, where it loses to them. The two zeros tie.
Tensor arg_extreme(Fold op, const Tensor& x, std::int64_t axis, bool last = false);

}  // namespace mlasim::golden
