#include "kernels/golden/floats.hpp"

#include <algorithm>
#include <limits>
#include <numbers>

#include "kernels/core/real_math.hpp"
#include "kernels/golden/indexing.hpp"

namespace mlasim::golden {
namespace {

using Reals = std::vector<double>;
using enum RealFunction;

/// `formula(value, position)` of each element, rounded as a step and then to the type of `x`.
template <class Formula>
Tensor each(const Tensor& x, Reals values, const Formula& formula) {
  const Working round(x.type());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = round(formula(values[i], i));
  return Tensor::of_reals(x.type(), x.shape(), values);
}

template <class Formula>
Tensor each(const Tensor& x, const Formula& formula) {
  return each(x, x.reals(), [&](double value, std::size_t /*position*/) { return formula(value); });
}

Tensor over_root_mean_square(const Tensor& x, const Reals& values, const Groups& groups,
                             double epsilon) {
  const Working round(x.type());
  Reals squares = values;
  for (double& value : squares) value = round(value * value);
  Reals roots = groups.means(squares, round);
  for (double& root : roots) root = round(real_function(kSqrt, round(root + round(epsilon))));
  return each(x, values, [&](double value, std::size_t i) { return value / roots[groups.of[i]]; });
}

double clamped(double value, double least, double greatest) {
  return real_minimum(real_maximum(value, least), greatest);
}

}  // namespace

Groups::Groups(const Shape& input, const Shape& axes) : shape(input) {
  for (const std::int64_t axis : axes) shape.at(axis < 0 ? axis + std::ssize(input) : axis) = 1;
  of = broadcast_sources(shape, input);
  count = element_count(shape);
  members = std::ssize(of) / count;
}

Reals Groups::sums(const Reals& values, Working round) const {
  Reals totals(count);
  for (std::size_t i = 0; i < values.size(); ++i) totals[of[i]] = round(totals[of[i]] + values[i]);
  return totals;
}

Reals Groups::means(const Reals& values, Working round) const {
  Reals totals = sums(values, round);
  for (double& total : totals) total = round(total / round(static_cast<double>(members)));
  return totals;
}

Reals Groups::below_peaks(Reals values, Working round) const {
  Reals peaks(count, -std::numeric_limits<double>::infinity());
  for (std::size_t i = 0; i < values.size(); ++i) {
    peaks[of[i]] = real_maximum(peaks[of[i]], values[i]);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = round(values[i] - peaks[of[i]]);
  }
  return values;
}

std::vector<std::int64_t> broadcast_sources(const Shape& from, const Shape& to) {
  std::vector<std::int64_t> sources;
  sources.reserve(element_count(to));
  for_each_offset(to, strides_of(from, to.size()), 0,
                  [&](std::int64_t offset) { sources.push_back(offset); });
  return sources;
}

Tensor mean(const Tensor& x, const Shape& axes) {
  const Groups groups(x.shape(), axes);
  return Tensor::of_reals(x.type(), groups.shape, groups.means(x.reals(), Working(x.type())));
}

Tensor softmax(const Tensor& x, std::int64_t axis) {
  const Working round(x.type());
  const Groups groups(x.shape(), {axis});
  Reals powers = groups.below_peaks(x.reals(), round);
  for (double& power : powers) power = round(real_function(kExp, power));
  const Reals sums = groups.sums(powers, round);
  return each(x, powers, [&](double power, std::size_t i) { return power / sums[groups.of[i]]; });
}

Tensor standardize(const Tensor& x, const Shape& axes, double epsilon) {
  const Working round(x.type());
  const Groups groups(x.shape(), axes);
  Reals values = x.reals();
  const Reals means = groups.means(values, round);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = round(values[i] - means[groups.of[i]]);
  }
  return over_root_mean_square(x, values, groups, epsilon);
}

Tensor rms_normalize(const Tensor& x, const Shape& axes, double epsilon) {
  return over_root_mean_square(x, x.reals(), Groups(x.shape(), axes), epsilon);
}

Tensor local_response_norm(const Tensor& x, std::int64_t before, std::int64_t after, double bias,
                           double alpha, double beta) {
  const Working round(x.type());
  const Reals values = x.reals();
  const std::int64_t channels = x.shape().back();
  return each(x, values, [&](double value, std::int64_t position) {
    const std::int64_t channel = position % channels;
    const std::int64_t last = position + std::min(after, channels - 1 - channel);
    double sum = 0;
    for (std::int64_t i = position - std::min(before, channel); i <= last; ++i) {
      sum = round(sum + round(values[i] * values[i]));
    }
    return value / round(real_power(round(round(round(alpha) * sum) + round(bias)), round(beta)));
  });
}

Tensor leaky_relu(const Tensor& x, const Tensor& slopes) {
  const Working round(x.type());
  const Reals factors = slopes.reals();
  const auto sources = broadcast_sources(slopes.shape(), x.shape());
  return each(x, x.reals(), [&](double value, std::size_t i) {
    return value < 0 ? value * round(factors[sources[i]]) : value;
  });
}

Tensor elu(const Tensor& x, double alpha) {
  const Working round(x.type());
  return each(x, [&](double value) {
    return value < 0 ? round(alpha) * round(real_function(kExpm1, value)) : value;
  });
}

Tensor gelu(const Tensor& x, bool by_tanh) {
  const Working round(x.type());
  const auto gate = [&](double value) {
    if (!by_tanh) return real_function(kErf, round(value * round(std::numbers::sqrt2 / 2)));
    const double cube = round(round(value * value) * value);
    const double cubic = round(value + round(round(0.044715) * cube));
    const double root_two_over_pi = round(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    return real_function(kTanh, round(root_two_over_pi * cubic));
  };
  return each(x, [&](double value) { return round(value / 2) * round(1 + round(gate(value))); });
}

Tensor softplus(const Tensor& x) {
  const Working round(x.type());
  return each(x, [&](double value) {
    const double tail = round(real_function(kExp, -real_function(kAbs, value)));
    return real_maximum(value, 0) + round(real_function(kLog1p, tail));
  });
}

Tensor hard_sigmoid(const Tensor& x, double alpha, double beta) {
  const Working round(x.type());
  return each(x, [&](double value) {
    return clamped(round(round(round(alpha) * value) + round(beta)), 0, 1);
  });
}

Tensor hard_swish(const Tensor& x) {
  const Working round(x.type());
  return each(x, [&](double value) { return value * round(clamped(round(value + 3), 0, 6) / 6); });
}

}  // namespace mlasim::golden
