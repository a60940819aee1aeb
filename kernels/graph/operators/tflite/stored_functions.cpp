// Quantized functions of one value, and their tables, worked out as the runtimes do.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/core/error.hpp"
#include "kernels/core/fixed_point_math.hpp"
#include "kernels/core/real_math.hpp"
#include "kernels/graph/operators/tflite/recipes.hpp"

namespace mlasim::lite {
namespace {

using enum ElementType;
using StoredFunction = std::function<std::int32_t(std::int32_t)>;

constexpr IntegerRange kInt16Range = range_of(kInt16);

float in_float32(RealFunction function, float x) {
  return static_cast<float>(real_function(function, x));
}

std::int32_t halved(std::int64_t value, int times) {
  return saturate(round_shift(value, std::min(times, kMaxShift), Rounding::kTiesAway));
}

float gelu_by_tanh(float x) {
  constexpr auto kRootOfTwoOverPi = static_cast<float>(2 * std::numbers::inv_sqrtpi * kRootOfHalf);
  return 0.5F * x *
         (1 + in_float32(RealFunction::kTanh, kRootOfTwoOverPi * (x + 0.044715F * x * x * x)));
}

float gelu(float x) {
  const double error = real_function(RealFunction::kErf, x * static_cast<float>(-kRootOfHalf));
  return 0.5F * x * static_cast<float>(1 - error);
}

/// The float32 function that a table is filled from. Outside its domain it gives a result's limit.
std::function<float(float)> real_function_of(const Use& use) {
  const std::string_view name = use.name();
  const IntegerRange range = range_of(use.result.type);
  const auto real = [&](std::int32_t stored) {
    return static_cast<float>(stored - use.result_zero_point()) * use.result_scale();
  };
  if (name == "gelu") return use.flag("approximate") ? gelu_by_tanh : gelu;
  if (name == "elu") return [](float x) { return x < 0 ? in_float32(RealFunction::kExpm1, x) : x; };
  if (name == "log") {
    return [least = real(range.min)](float x) {
      return x <= 0 ? least : in_float32(RealFunction::kLog, x);
    };
  }
  if (name == "rsqrt") {
    return [greatest = real(range.max)](float x) { return x <= 0 ? greatest : 1 / std::sqrt(x); };
  }
  const RealFunction function = name == "exp" ? RealFunction::kExp : RealFunction::kTanh;
  return [function](float x) { return in_float32(function, x); };
}

/// Each sample is moved by half of the error that interpolation makes midway to the next.
template <class Real>
Samples sample(Real input_step, std::int32_t zero_point, Real result_step, const auto& function) {
  constexpr int kIntervals = 512;
  const Real first = input_step * static_cast<Real>(kInt16Range.min - zero_point);
  const Real last = input_step * static_cast<Real>(kInt16Range.max - zero_point);
  const Real step = (last - first) / kIntervals;
  const Real to_stored = 65536 / (result_step * kInt16Range.max - result_step * kInt16Range.min);
  const auto stored = [&](Real x) { return function(x) * to_stored; };
  const auto entry = [](Real value) {
    // Infinities give NaN here, but only far above the range.
    const double number = std::isnan(value) ? kInt16Range.max : value;
    return static_cast<std::int16_t>(to_integer(number, Rounding::kTiesAway, 0, kInt16Range));
  };
  Samples samples{};
  for (int i = 0; i < kIntervals; ++i) {
    const Real x = first + static_cast<Real>(i) * step;
    const Real here = std::round(stored(x));
    const Real chord = std::round((stored(first + static_cast<Real>(i + 1) * step) + here) / 2);
    samples[i] = entry(here - std::round((chord - std::round(stored(x + step / 2))) / 2));
  }
  samples.back() = entry(stored(last));
  return samples;
}

template <class Real>
std::array<Samples, 2> softmax_samples_in() {
  constexpr Real kSteps = 65535;
  const auto exponential = [](Real x) {
    return static_cast<Real>(real_function(RealFunction::kExp, x));
  };
  return {
      sample<Real>(10 / kSteps, kInt16Range.max, 2 / kSteps, exponential),
      sample<Real>(1 / kSteps, kInt16Range.min, 2 / kSteps, [](Real x) { return 1 / (1 + x); })};
}

/// The table's value for |x|, with `bits` of fraction, or `beyond` past its end.
std::int32_t upper_half(std::int64_t x, int bits, std::int32_t beyond) {
  const auto& table = logistic_samples();
  const std::int64_t index = std::abs(x) >> bits;
  if (index + 1 >= std::ssize(table)) return beyond;
  const auto fraction = static_cast<std::int32_t>(std::abs(x) - (index << bits));
  return (table[index] << bits) + fraction * (table[index + 1] - table[index]);
}

/// (1 - e^-2|x|) / (1 + e^-2|x|) from Q4, which counts as flat from 15.
StoredFunction fixed_point_tanh(const Use& use) {
  constexpr int kFractionBits = 27;
  const Multiplier to_q4 =
      to_multiplier(std::min(std::ldexp(double{use.scale()}, kFractionBits), 0x1p30));
  const double radius = std::floor(std::ldexp(15, kFractionBits - (31 - to_q4.shift)));
  const IntegerRange range = range_of(use.result.type);
  return [=, zero_point = use.zero_point()](std::int32_t x) {
    x -= zero_point;
    if (x <= -radius) return range.min;
    if (x >= radius) return range.max;
    const auto q4 = static_cast<std::int32_t>(scale(x, to_q4, Rounding::kDouble));
    const auto exponential = static_cast<std::uint32_t>(exp_of_negative(-std::abs(q4)));
    const std::int64_t half_more = reciprocal((std::uint32_t{1} << 31) + exponential);
    const std::int32_t steps = halved(2 * half_more - (std::int64_t{1} << 31), 24);
    return saturate((q4 < 0 ? -steps : steps) + (range.min + range.max + 1) / 2, range);
  };
}

/// x and its gate, x / 3 clamped to [-1, 1], are worked out in 16 bits from x shifted left by 7.
StoredFunction hard_swish(const Use& use) {
  const float fine_step = use.scale() / 128;
  const Multiplier to_result =
      cut_to_16_bits(to_multiplier(use.ratio(fine_step, 1, use.result_scale())));
  const Multiplier to_gate = cut_to_16_bits(to_multiplier(use.ratio(fine_step, 1, 3.0F / 32768)));
  require(to_result.shift >= 31, "the result's scale must be over 1/128 of the input's");
  return [=, from = use.zero_point(), to = use.result_zero_point(),
          range = range_of(use.result.type)](std::int32_t x) {
    const std::int32_t fine = (x - from) * 128;
    const int exponent = 31 - to_gate.shift;
    std::int32_t gate = saturate(std::int64_t{fine} << std::max(exponent - 1, 0), kInt16Range);
    gate = multiply_high(gate, to_gate.value);
    gate = exponent > 0 ? saturate(std::int64_t{gate} * 2, kInt16Range) : halved(gate, -exponent);
    const std::int32_t product =
        ((gate + 32768) >> 1) * multiply_high(fine, to_result.value) / 32768;
    return saturate(halved(product, to_result.shift - 31) + to, range);
  };
}

StoredFunction leaky_relu(const Use& use) {
  const bool flips = use.node.get<double>("alpha") < 0;
  return [flips, by = rectifier_multipliers(use), from = use.zero_point(),
          to = use.result_zero_point(), range = range_of(use.result.type)](std::int32_t x) {
    const std::int64_t steps = scale(x - from, by[x < from ? 1 : 0], Rounding::kDouble);
    return saturate((x < from && flips ? -steps : steps) + to, range);
  };
}

StoredFunction fixed_point_rsqrt(const Use& use) {
  return [to = rsqrt_requantization(use), zero_point = use.zero_point()](std::int32_t x) {
    if (x <= zero_point) return to.range.max;
    const auto [multiplier, exponent] = inverse_root(x - zero_point);
    const std::int32_t root = scaled(1, {multiplier, exponent + kRsqrtFractionBits});
    const Multiplier factor = std::get<std::vector<Multiplier>>(to.factors).front();
    return saturate(scale(root, factor, to.rounding) + to.zero_point, to.range);
  };
}

}  // namespace

std::int32_t interpolate(const Samples& samples, std::int32_t x) {
  const std::size_t index = (x >> 7) + 256;
  const std::int64_t slope = wrap_to(kInt16, samples[index + 1] - samples[index]);
  return saturate(
      wrap_to(kInt16, samples[index] + round_shift(slope * (x & 127), 7, Rounding::kSingle)));
}

Samples function_samples(const Use& use) {
  return sample(use.scale(), use.zero_point(), use.result_scale(), real_function_of(use));
}

std::array<Samples, 2> softmax_samples(const Use& use) {
  return use.follows_litert() ? softmax_samples_in<double>() : softmax_samples_in<float>();
}

Multiplier softmax_multiplier(const Use& use) {
  const double factor = use.scale() * use.node.get<double>("beta") / (10.0 / 65535);
  // From 2^16 up one step passes the table's end, so every greater factor gives the same results.
  return to_multiplier(std::min(factor, 0x1p16));
}

// Each is moved by half of the error that interpolation makes midway to the next.
const std::array<std::int32_t, 256>& logistic_samples() {
  static const auto table = [] {
    const auto curve = [](double i) {
      return 65536 * real_function(RealFunction::kSigmoid, i / 24);
    };
    std::array<std::int32_t, 256> samples{};
    for (int i = 0; i < std::ssize(samples); ++i) {
      const double sag = curve(i + 0.5) - (curve(i) + curve(i + 1)) / 2;
      samples[i] = static_cast<std::int32_t>(std::lround(curve(i) + sag / 2));
    }
    samples.back() = 65535;
    return samples;
  }();
  return table;
}

Multiplier curve_multiplier(float scale, bool is_tanh) {
  const double exponent = real_function(RealFunction::kLog2, scale) + 12;
  if (std::abs(exponent) < 1e-3) return {3, 0};
  if (is_tanh && std::abs(exponent - 1) < 1e-3) return {6, 0};
  double factor = scale * 4096.0 * 3;
  require(factor < 0x1p16, "the input's scale is {}, but must be under 16/3", scale);
  int shift = 0;
  for (; factor <= 32767.0 / 2 && shift <= 30; ++shift) factor *= 2;
  return {static_cast<std::int32_t>(factor), shift};
}

std::int32_t sampled_logistic(std::int32_t x, Multiplier multiplier) {
  const std::int64_t steps = scale(x, multiplier, Rounding::kSingle);
  const std::int32_t upper = halved(upper_half(steps, 9, 0x7FFF << 10), 10);
  return steps < 0 ? 32768 - upper : upper;
}

std::int32_t sampled_tanh(std::int32_t x, Multiplier multiplier) {
  const std::int64_t steps = scale(x, multiplier, Rounding::kSingle);
  const std::int32_t upper = halved(upper_half(steps, 8, 0xFFFF << 8), 8) - 32768;
  return steps < 0 ? -upper : upper;
}

// x is brought to [1/4, 1) by an even shift. Each step is r = 3/2 r - x/2 r^3, from r = 1.
Scaled<std::int32_t> inverse_root(std::int32_t x) {
  if (x <= 1) return {kOneQ0, 0};
  const int pairs = (std::countl_zero(static_cast<std::uint32_t>(x)) - 1) / 2 - 1;
  const std::int32_t half = halved((pairs < 0 ? x >> 2 : x << (2 * pairs)) >> 1, 1);
  std::int32_t root = fixed(1, 3);
  for (int step = 0; step < 5; ++step) {
    const std::int32_t cube = multiply_high(multiply_high(root, root), root) << 6;
    root = (multiply_high(fixed(1.5, 3), root) - multiply_high(half, cube)) << 3;
  }
  root = multiply_high(root, fixed(kRootOfHalf));
  return {root << std::max(pairs - 11, 0), std::min(pairs - 11, 0)};
}

std::int32_t scaled(std::int32_t x, Scaled<std::int32_t> by) {
  return halved(multiply_high(x << std::clamp(by.exponent, 0, 31), by.multiplier),
                std::max(-by.exponent, 0));
}

Requantization rsqrt_requantization(const Use& use) {
  const double factor = 1 / (std::sqrt(double{use.scale()}) * use.result_scale());
  return requantization(use, {std::ldexp(factor, -kRsqrtFractionBits)});
}

StoredFunction stored_function(const Use& use) {
  const std::string_view name = use.name();
  const bool wide = use.input().type == kInt16;
  const float step = use.scale();
  const float result_step = use.result_scale();
  const std::int32_t from = use.zero_point();
  const std::int32_t to = use.result_zero_point();
  const IntegerRange range = range_of(use.result.type);

  if (name == "leaky_relu") return leaky_relu(use);
  if (name == "hard_swish") return hard_swish(use);
  if (name == "rsqrt" && !(wide && use.follows_litert())) return fixed_point_rsqrt(use);
  if (name == "sqrt") {
    return [=](std::int32_t x) {
      const float root = std::sqrt(step * static_cast<float>(x - from));
      return to_integer(root / result_step, Rounding::kTowardZero, to, range);
    };
  }
  if (wide && (name == "tanh" || name == "logistic")) {
    const auto curve = name == "tanh" ? sampled_tanh : sampled_logistic;
    return [curve, by = curve_multiplier(step, name == "tanh")](std::int32_t x) {
      return curve(x, by);
    };
  }
  if (wide) {
    return [samples = function_samples(use)](std::int32_t x) { return interpolate(samples, x); };
  }
  if (use.choice_or("method", Method::kFloat) == Method::kFixedPoint) return fixed_point_tanh(use);
  return [=, function = real_function_of(use)](std::int32_t x) {
    const float real = function(step * static_cast<float>(x - from));
    return to_integer(real * (1 / result_step), Rounding::kTiesAway, to, range);
  };
}

}  // namespace mlasim::lite
