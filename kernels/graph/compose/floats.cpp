#include "kernels/graph/compose/floats.hpp"

#include <algorithm>
#include <numbers>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/shapes.hpp"

namespace mlasim::compose {
namespace {

Expr average(const Expr& wide, const Shape& axes) {
  if (axes.empty()) return wide + 0;
  const Expr sum = reduce(Fold::kSum, wide, axes);
  return sum / (wide.size() / sum.size());
}

Expr over_root_mean_square(const Expr& wide, const Shape& axes, double epsilon) {
  return wide / sqrt(average(wide * wide, axes) + epsilon);
}

}  // namespace

Expr widened(const Expr& x) {
  require(is_float(x.type()), "needs floats, not {}", name_of(x.type()));
  return cast(x, accumulator_for(x.type(), x.type()));
}

Expr mean(const Expr& x, const Shape& axes) { return cast(average(widened(x), axes), x.type()); }

Expr softmax(const Expr& x, std::int64_t axis) {
  const Expr wide = widened(x);
  // With the greatest along the axis taken off, no exponential overflows.
  const Expr powers = exp(wide - reduce(Fold::kMax, wide, {x.axis(axis)}));
  return cast(powers / reduce(Fold::kSum, powers, {x.axis(axis)}), x.type());
}

Expr standardize(const Expr& x, const Shape& axes, double epsilon) {
  const Expr wide = widened(x);
  return cast(over_root_mean_square(wide - average(wide, axes), axes, epsilon), x.type());
}

Expr rms_normalize(const Expr& x, const Shape& axes, double epsilon) {
  return cast(over_root_mean_square(widened(x), axes, epsilon), x.type());
}

Expr local_response_norm(const Expr& x, std::int64_t before, std::int64_t after, double bias,
                         double alpha, double beta) {
  require(before >= 0 && after >= 0, "a window cannot reach {} channels back and {} ahead", before,
          after);
  const Expr wide = widened(x);
  const std::int64_t channels = x.extent(-1);
  before = std::min(before, channels - 1);
  after = std::min(after, channels - 1);
  // A pool slides over pixels, so each pixel's channels become a row of them.
  const Expr sums = pool2d(Fold::kSum, reshape(wide * wide, {1, -1, channels, 1}),
                           {1, before + 1 + after}, {.before = {0, before}, .after = {0, after}});
  const Expr divisor = binary(Binary::kPower, reshape(sums, x.shape()) * alpha + bias, beta);
  return cast(wide / divisor, x.type());
}

Expr leaky_relu(const Expr& x, const Arg& slope) {
  const Expr wide = widened(x);
  const auto* slopes = std::get_if<Expr>(&slope.value);
  const Expr sloped = slopes != nullptr ? wide * cast(*slopes, wide.type()) : wide * slope;
  return cast(select(wide >= 0, wide, sloped), x.type());
}

Expr elu(const Expr& x, double alpha) {
  const Expr wide = widened(x);
  return cast(select(wide >= 0, wide, function(RealFunction::kExpm1, wide) * alpha), x.type());
}

Expr gelu(const Expr& x, bool by_tanh) {
  constexpr double kRootTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Expr wide = widened(x);
  const Expr gate = by_tanh ? tanh((wide * wide * wide * 0.044715 + wide) * kRootTwoOverPi)
                            : erf(wide * (std::numbers::sqrt2 / 2));
  return cast(wide * 0.5 * (gate + 1), x.type());
}

Expr softplus(const Expr& x) {
  const Expr wide = widened(x);
  return cast(maximum(wide, 0) + function(RealFunction::kLog1p, exp(-abs(wide))), x.type());
}

Expr hard_sigmoid(const Expr& x, double alpha, double beta) {
  return cast(clamp(widened(x) * alpha + beta, 0, 1), x.type());
}

Expr hard_swish(const Expr& x) {
  const Expr wide = widened(x);
  return cast(wide * (clamp(wide + 3, 0, 6) / 6), x.type());
}

}  // namespace mlasim::compose
