#pragma once

// Float layers that several operator sets have. Each takes any float type, works in float32 or, for
// float64, in that, and rounds once to its input's type. kernels/golden/floats.hpp defines the
// same results on its own.

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::compose {

/// `x` in the type that these work in.
Expr widened(const Expr& x);

/// The axes stay, with an extent of 1.
Expr mean(const Expr& x, const Shape& axes);
Expr softmax(const Expr& x, std::int64_t axis);
/// (x - mean) / sqrt(variance + epsilon), and x / sqrt(mean of squares + epsilon).
Expr standardize(const Expr& x, const Shape& axes, double epsilon);
Expr rms_normalize(const Expr& x, const Shape& axes, double epsilon);
/// x / (bias + alpha x the sum of squares)^beta, over the channels from `before` before each to
/// `after` after it, along the last axis.
Expr local_response_norm(const Expr& x, std::int64_t before, std::int64_t after, double bias,
                         double alpha, double beta);

Expr leaky_relu(const Expr& x, const Arg& slope);
Expr elu(const Expr& x, double alpha = 1);
Expr gelu(const Expr& x, bool by_tanh = false);
Expr softplus(const Expr& x);
/// alpha x + beta, clamped to [0, 1].
Expr hard_sigmoid(const Expr& x, double alpha, double beta);
Expr hard_swish(const Expr& x);

}  // namespace mlasim::compose
