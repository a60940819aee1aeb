// Convolutions, matrix products, sums and means, and the block-scaled operators.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/core/small_float.hpp"
#include "kernels/golden/convolving.hpp"
#include "kernels/golden/floats.hpp"
#include "kernels/golden/tosa/definitions.hpp"

namespace mlasim::golden::tosa {
namespace {

using enum ElementType;

/// The tensors that end with [rows, columns], with those two axes swapped.
Tensor swapped(const Tensor& x, std::int64_t rows, std::int64_t columns, Shape shape) {
  const std::int64_t size = size_of(x.type());
  std::vector<std::byte> bytes(x.bytes().size());
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const std::int64_t within = i % (rows * columns);
    const std::int64_t to = i - within + within % columns * rows + within / columns;
    std::copy_n(&x.bytes()[i * size], size, &bytes[to * size]);
  }
  return {x.type(), std::move(shape), SharedBytes(std::move(bytes))};
}

/// Sums take 64 bits only if `terms` products and the bias might overflow the result's type.
Summing summing_of(const Call& call, std::size_t zero_points, std::int64_t terms,
                   const std::optional<Tensor>& bias) {
  const ElementType type = call.result().type;
  Summing summing{is_float(type) ? kFloat32 : type,
                  zero_point(call, zero_points, call.info(0).type),
                  zero_point(call, zero_points + 1, call.info(1).type), bias};
  if (is_float(type)) return summing;
  std::int64_t room = greatest_of(type);
  for (const std::int64_t start : bias ? bias->integers() : Integers{}) {
    room = std::min(room, greatest_of(type) - std::abs(start));
  }
  if (terms > room >> (bits_of(call.info(0).type) + bits_of(call.info(1).type))) {
    summing.accumulator = kInt64;
  }
  return summing;
}

Results from_sums(const Call& call, const Tensor& sums) {
  if (sums.type() == call.result().type) return {sums.reshaped(call.result().shape)};
  if (is_float(sums.type())) return result_of(call, sums.reals());
  const Integers exact = sums.integers();
  report_overflow(call, exact, call.result().type);
  return result_of(call, exact);
}

Results convolve_with(const Call& call, const Tensor& weights, decltype(&convolve) kind) {
  const Summing summing = summing_of(call, 3, weights.size() / weights.shape()[0], call.inputs[2]);
  return from_sums(call, kind(call.inputs[0], weights, sliding_of(call.node), summing));
}

Results convolution(const Call& call) { return convolve_with(call, call.inputs[1], convolve); }

Results transposed_convolution(const Call& call) {
  return convolve_with(call, call.inputs[1], convolve_transposed);
}

Results depthwise_convolution(const Call& call) {
  const Shape& shape = call.info(1).shape;
  const std::int64_t filters = shape[2] * shape[3];
  return convolve_with(
      call, swapped(call.inputs[1], shape[0] * shape[1], filters, {filters, shape[0], shape[1], 1}),
      convolve);
}

/// Each pair of matrices is a convolution with one tap.
Results matrix_product(const Call& call) {
  const Shape& shape = call.info(1).shape;
  const Summing summing = summing_of(call, 2, shape[1], std::nullopt);
  const Tensor columns = swapped(call.inputs[1], shape[1], shape[2], shape);
  const auto part = [&](const Tensor& all, std::int64_t sample, Shape as) {
    const std::int64_t samples = all.shape()[0];
    const std::size_t size = all.bytes().size() / samples;
    return Tensor(all.type(), std::move(as), all.storage().slice(sample % samples * size, size));
  };
  std::vector<std::byte> bytes;
  for (std::int64_t sample = 0; sample < call.result().shape[0]; ++sample) {
    const Tensor sums = convolve(part(call.inputs[0], sample, {1, call.info(0).shape[1], shape[1]}),
                                 part(columns, sample, {shape[2], 1, shape[1]}), {}, summing);
    bytes.insert(bytes.end(), sums.bytes().begin(), sums.bytes().end());
  }
  return from_sums(call, {summing.accumulator, call.result().shape, SharedBytes(std::move(bytes))});
}

Results reduce_sum(const Call& call) {
  const ElementType type = call.result().type;
  if (is_float(type)) return call.expanded();
  const Groups groups(call.info(0).shape, {call.node.get<std::int64_t>("axis")});
  const Integers values = call.inputs[0].integers();
  Integers sums(groups.count);
  bool fits = true;
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::int64_t& sum = sums[groups.of[i]];
    const bool wrapped = __builtin_add_overflow(sum, values[i], &sum);
    fits = fits && !wrapped && wrap_to(type, sum) == sum;
  }
  if (!fits) call.unpredictable(fmt::format("a sum overflows {}", name_of(type)));
  return result_of(call, sums);
}

/// The positions in the input of the window of the result's element at `position`.
Integers window_of(const Call& call, const compose::Sliding& sliding, const Shape& kernel,
                   std::int64_t position) {
  const Shape& input = call.info(0).shape;
  const Shape at = unflatten(position, call.result().shape);
  const auto inside = [&](std::size_t axis) {
    const std::int64_t start = at[axis + 1] * sliding.stride[axis] - sliding.before[axis];
    return std::pair(std::max<std::int64_t>(start, 0),
                     std::min(start + kernel[axis], input[axis + 1]));
  };
  const auto [top, bottom] = inside(0);
  const auto [left, right] = inside(1);
  Integers sources;
  for (std::int64_t row = top; row < bottom; ++row) {
    for (std::int64_t column = left; column < right; ++column) {
      sources.push_back(((at[0] * input[1] + row) * input[2] + column) * input[3] + at[3]);
    }
  }
  return sources;
}

/// `sum` times a 31-bit reciprocal of `count` that is a little too great.
std::int64_t integer_mean(std::int64_t sum, std::int64_t count) {
  int shift = 30;
  while (std::int64_t{1} << (shift - 30) < count) ++shift;
  const std::int64_t one = std::int64_t{1} << shift;
  return (sum * ((one + (one >> 30)) / count) + one / 2) >> shift;
}

Results average_pool(const Call& call) {
  const ElementType type = call.result().type;
  const std::int64_t from = zero_point(call, 1, type);
  const std::int64_t to = zero_point(call, 2, type);
  const compose::Sliding sliding = sliding_of(call.node);
  const auto& kernel = call.node.get<Shape>("kernel");
  const Reals values = call.inputs[0].reals();
  Reals means(element_count(call.result().shape));
  Integers whole_sums;
  for (std::int64_t i = 0; i < std::ssize(means); ++i) {
    const Integers window = window_of(call, sliding, kernel, i);
    double sum = 0;
    for (const std::int64_t source : window) {
      sum = is_float(type) ? to_float32(sum + values[source]) : sum + values[source];
    }
    if (is_float(type)) {
      means[i] = sum / static_cast<double>(window.size());
      continue;
    }
    whole_sums.push_back(static_cast<std::int64_t>(sum) - from * std::ssize(window));
    means[i] = saturate(integer_mean(wrap_to(kInt32, whole_sums.back()), std::ssize(window)) + to);
  }
  report_overflow(call, whole_sums, kInt32);
  return result_of(call, means);
}

Results from_blocks(const Call& call) {
  const Reals scales = call.inputs[1].reals();
  Reals values = call.inputs[0].reals();
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = to_float32(values[i] * scales[i / kBlockSize]);
  }
  return result_of(call, values);
}

/// The least power of two, of those that a scale can be, over which `peak` rounds to a value of
/// `type`. That is tried at half the size, where the type's precision is the same.
double block_scale(double peak, ElementType type) {
  constexpr int kReach = 127;
  if (!std::isfinite(peak)) return std::numeric_limits<double>::quiet_NaN();
  const auto fits = [&](double value) {
    if (type == kMxInt8) return round_float(value * 64, Rounding::kTiesToEven) <= 127;
    return 2 * round_to(type, value / 2) <= greatest_finite(type);
  };
  int exponent = -kReach;
  if (peak > 0) exponent = std::max(exponent, std::ilogb(peak / greatest_finite(type)));
  while (exponent < kReach && !fits(std::ldexp(peak, -exponent))) ++exponent;
  return std::ldexp(1.0, exponent);
}

Results to_blocks(const Call& call) {
  Reals values = call.inputs[0].reals();
  Reals scales;
  for (std::size_t start = 0; start < values.size(); start += kBlockSize) {
    const std::span block(&values[start], kBlockSize);
    double peak = 0;
    for (const double value : block) peak = real_maximum(peak, std::abs(value));
    scales.push_back(block_scale(peak, call.result().type));
    for (double& value : block) value /= scales.back();
  }
  return {result_of(call, values).front(),
          Tensor::of_reals(kFloat8E8M0, call.graph.tensor(call.node.outputs[1]).shape, scales)};
}

Results multiply_blocks(const Call& call) {
  const Reals a = call.inputs[0].reals();
  const Reals a_scales = call.inputs[1].reals();
  const Reals b = call.inputs[2].reals();
  const Reals b_scales = call.inputs[3].reals();
  const Shape& shape = call.result().shape;
  const std::int64_t blocks = call.info(1).shape[2];
  Reals sums(element_count(shape));
  for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
    const std::int64_t sample = i / shape[2] / shape[1] % call.info(2).shape[0];
    for (std::int64_t block = 0; block < blocks; ++block) {
      const std::int64_t of_a = i / shape[2] * blocks + block;
      const std::int64_t of_b = (sample * shape[2] + i % shape[2]) * blocks + block;
      float sum = 0;
      for (std::int64_t k = 0; k < kBlockSize; ++k) {
        sum += static_cast<float>(a[of_a * kBlockSize + k] * b[of_b * kBlockSize + k]);
      }
      sums[i] = to_float32(sums[i] + to_float32(sum * to_float32(a_scales[of_a] * b_scales[of_b])));
    }
  }
  return result_of(call, sums);
}

}  // namespace

std::vector<Definition> sum_definitions() {
  return {{"tosa.conv2d", convolution},
          {"tosa.conv3d", convolution},
          {"tosa.depthwise_conv2d", depthwise_convolution},
          {"tosa.transpose_conv2d", transposed_convolution},
          {"tosa.matmul", matrix_product},
          {"tosa.reduce_sum", reduce_sum},
          {"tosa.avg_pool2d", average_pool},
          {"tosa.cast_from_block_scaled", from_blocks},
          {"tosa.cast_to_block_scaled", to_blocks},
          {"tosa.matmul_t_block_scaled", multiply_blocks}};
}

}  // namespace mlasim::golden::tosa
