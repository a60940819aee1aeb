#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/core/fixed_point_math.hpp"
#include "kernels/core/real_math.hpp"
#include "kernels/golden/floats.hpp"
#include "kernels/golden/tflite/definitions.hpp"

namespace mlasim::golden::tflite {
namespace {

using enum ElementType;
using lite::fixed;
using Row = std::span<std::int64_t>;

/// The call's result, from `change` of each row of `values` in place.
template <class T>
Results by_rows(const Call& call, std::vector<T> values, const auto& change) {
  const std::int64_t length = call.result().shape.back();
  for (auto row = values.begin(); row != values.end(); row += length) {
    change(std::span(row, row + length));
  }
  return result_of(call, values);
}

void subtract_maximum(std::span<float> row) {
  double greatest = row.front();
  for (const float value : row) greatest = real_maximum(greatest, value);
  for (float& value : row) value -= static_cast<float>(greatest);
}

int zeros_of(std::int64_t value) { return std::countl_zero(static_cast<std::uint32_t>(value)); }

/// ln x in Q5, for a Q12 x of one or more. With x = r 2^(k/2 + 1/4) and q = 2 (r - 2^-1/4),
/// ln(r 2^1/4) is close to (q r + a q^3) / (1 + (r + 2^-1/4) / 2 (b + q + c q^2) + d q).
std::int32_t logarithm(std::int32_t x) {
  constexpr double kRoot = lite::kFourthRootOfTwo;
  constexpr std::int32_t kRootOfHalf = fixed(lite::kRootOfHalf);
  constexpr std::int32_t kCentre = fixed(1 / kRoot);
  const int whole = zeros_of(x);
  const int shifted = zeros_of(multiply_high(x, kRootOfHalf)) - 1;
  const std::int32_t r =
      std::min(saturate(std::int64_t{2} * multiply_high(x << (whole - 1), kRootOfHalf)),
               saturate(std::int64_t{x} << shifted));
  const std::int32_t power = fixed(std::max(12.25 - whole, 11.75 - shifted), 6);

  const std::int32_t q = 2 * (r - kCentre);
  const std::int32_t square = multiply_high(q, q);
  const std::int32_t numerator =
      multiply_high(q, r) + multiply_high(multiply_high(q, square), fixed(11.0 / 240 * kRoot));
  const std::int32_t bracket =
      fixed(2 / kRoot - kRoot) + q + multiply_high(fixed(kRoot / 20), square);
  const std::int32_t excess = multiply_high(halved(std::int64_t{r} + kCentre, 1), bracket) +
                              multiply_high(fixed(kRoot / 4), q);
  const std::int32_t inverse =
      reciprocal((std::uint32_t{1} << 31) + static_cast<std::uint32_t>(excess));
  return 2 * (multiply_high(power, fixed(lite::kLogOfTwo)) +
              multiply_high(halved(numerator, 6), inverse));
}

}  // namespace

Results softmax(const Call& call) {
  if (call.info(0).type == kFloat32) {
    const auto beta = static_cast<float>(call.node.get<double>("beta"));
    return by_rows(call, reals_of(call, 0), [&](std::span<float> row) {
      subtract_maximum(row);
      float sum = 0;
      for (float& value : row) {
        value = in_float32(RealFunction::kExp, value * beta);
        sum += value;
      }
      for (float& value : row) value /= sum;
    });
  }
  const auto tables = lite::softmax_samples(use_of(call));
  const Multiplier to_table = lite::softmax_multiplier(use_of(call));
  return by_rows(call, call.inputs[0].integers(), [&](Row row) {
    const std::int64_t greatest = std::ranges::max(row);
    std::int64_t sum = 0;
    for (std::int64_t& value : row) {
      const std::int64_t steps = scale(saturate(value - greatest), to_table, Rounding::kDouble);
      value = lite::interpolate(tables[0], saturate(steps + 32767, range_of(kInt16)));
      sum += value;
    }
    const int zeros = zeros_of(sum);
    const std::int32_t fraction = halved(sum << (zeros - 1), 14) - 65536;
    const std::int32_t inverse =
        lite::interpolate(tables[1], saturate(fraction - 32768, range_of(kInt16)));
    for (std::int64_t& value : row) {
      value = saturate(halved(value * inverse, 31 - zeros), {0, 32767});
    }
  });
}

Results log_softmax(const Call& call) {
  if (call.info(0).type == kFloat32) {
    return by_rows(call, reals_of(call, 0), [](std::span<float> row) {
      subtract_maximum(row);
      float sum = 0;
      for (const float value : row) sum += in_float32(RealFunction::kExp, value);
      for (float& value : row) value -= in_float32(RealFunction::kLog, sum);
    });
  }
  const SoftmaxScaling scaling = lite::softmax_scaling(use_of(call).scale());
  const IntegerRange range = range_of(call.result().type);
  const auto to_q5 = [&](std::int64_t steps) {
    return multiply_high(saturate(steps << scaling.left_shift), scaling.multiplier);
  };
  return by_rows(call, call.inputs[0].integers(), [&](Row row) {
    const std::int64_t greatest = std::ranges::max(row);
    std::int64_t sum = 0;
    for (std::int64_t& value : row) {
      value -= greatest;
      if (value >= -scaling.radius) sum += halved(exp_of_negative(to_q5(value)), 12);
    }
    const std::int32_t log_of_sum = logarithm(saturate(sum));
    const auto lowest = static_cast<std::int32_t>(log_of_sum + least_of(kInt32));
    const std::int64_t overflowing = scale(lowest, lite::reversed(scaling), Rounding::kDouble);
    for (std::int64_t& value : row) {
      const bool counts = value >= -scaling.radius && value > overflowing;
      value = counts
                  ? saturate(halved(std::int64_t{to_q5(value)} - log_of_sum, 22) + range.max, range)
                  : range.min;
    }
  });
}

Results l2_normalization(const Call& call) {
  const ElementType type = call.info(0).type;
  if (type == kFloat32) {
    return by_rows(call, reals_of(call, 0), [](std::span<float> row) {
      float sum = 0;
      for (const float value : row) sum += value * value;
      for (float& value : row) value /= std::max(std::sqrt(sum), 1e-6F);
    });
  }
  return by_rows(call, steps_of(call, 0), [&](Row row) {
    std::int64_t sum = 0;
    for (const std::int64_t value : row) sum += value * value;
    const auto by = lite::inverse_root(static_cast<std::int32_t>(sum));
    for (std::int64_t& value : row) {
      const std::int32_t steps =
          type == kUint8 ? lite::scaled(saturate(value * 128), by) + 128
                         : lite::scaled(saturate(value), {by.multiplier, by.exponent + 7});
      value = saturate(steps, range_of(type));
    }
  });
}

Results local_response_normalization(const Call& call) {
  const Node& node = call.node;
  const std::int64_t radius = std::min(node.get<std::int64_t>("radius"), call.info(0).shape[3]);
  return {local_response_norm(call.inputs[0], radius, radius, node.get<double>("bias"),
                              node.get<double>("alpha"), node.get<double>("beta"))};
}

}  // namespace mlasim::golden::tflite
