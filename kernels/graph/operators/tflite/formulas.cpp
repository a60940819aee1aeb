#include "kernels/graph/operators/tflite/formulas.hpp"

#include "kernels/core/fixed_point_math.hpp"

namespace mlasim::lite {
namespace {

/// Each part as int8 steps less their zero point, and the size of a step.
struct Steps {
  Expr values;
  Expr size;
};

Steps symmetric_steps(const Expr& x, const Shape& axes) {
  const Expr reach = reduce(Fold::kMax, abs(x), axes);
  const Expr range = select(equal(reach, 0), 127, reach);
  return {cast(clamp(round(x * (127 / range), Rounding::kTiesAway), -127, 127), kInt8),
          range / 127};
}

/// The zero point is worked out from whichever end of the range is the nearer to zero.
Steps asymmetric_steps(const Expr& x, const Shape& axes) {
  const Expr least = cast(minimum(reduce(Fold::kMin, x, axes), 0), kFloat64);
  const Expr greatest = cast(maximum(reduce(Fold::kMax, x, axes), 0), kFloat64);
  const Expr step = select(equal(least, greatest), 1, (greatest - least) / 255);
  const Expr below = least / step;
  const Expr above = greatest / step;
  const Expr exact = select(128 - below < 127 + above, -128 - below, 127 - above);
  const Expr zero_point = cast(clamp(round(exact, Rounding::kTiesAway), -128, 127), kFloat32);
  const Expr size = cast(step, kFloat32);
  const Expr stored = clamp(round(zero_point + x * (1 / size), Rounding::kTiesAway), -128, 127);
  return {cast(stored - zero_point, kInt16), size};
}

/// The shared table's value for |steps|, with `bits` of fraction, or `beyond` past its end.
Expr upper_half(const Expr& steps, int bits, std::int32_t beyond) {
  const auto& samples = logistic_samples();
  Integers bases;
  Integers slopes;
  for (std::size_t i = 0; i + 1 < samples.size(); ++i) {
    bases.push_back(samples[i] << bits);
    slopes.push_back(samples[i + 1] - samples[i]);
  }
  bases.push_back(beyond);
  slopes.push_back(0);
  const Expr magnitude = abs(steps);
  const Expr index = magnitude >> bits;
  return look_up(index, table_of(kInt32, bases)) +
         look_up(index, table_of(kInt32, slopes)) * (magnitude & ((1 << bits) - 1));
}

}  // namespace

Expr centered(const Expr& x, std::int32_t zero_point) {
  return zero_point == 0 ? cast(x, kInt32) : binary(Binary::kSub, x, zero_point, kInt32);
}

Expr activated(const Use& use, const Expr& x) {
  switch (use.choice_or("activation", Activation::kNone)) {
    case Activation::kRelu:
      return maximum(x, 0);
    case Activation::kReluN1To1:
      return clamp(x, -1, 1);
    case Activation::kRelu6:
      return clamp(x, 0, 6);
    case Activation::kNone:
      break;
  }
  return x;
}

Expr accumulated(const Use& use, const Expr& sum) {
  if (!use.node.attributes.contains("accumulator_bits")) return sum;
  const Accumulator accumulator = accumulator_of(use.node);
  if (accumulator == Accumulator{}) return sum;
  require(accumulator.overflow != Overflow::kSaturate,
          "an accumulator saturates at each step only for 8-bit values with constant weights");
  const int spare = bits_of(sum.type()) - accumulator.bits;
  if (spare <= 0) return sum;
  return accumulator.overflow == Overflow::kWrap ? (sum << spare) >> spare
                                                 : clamp(sum, accumulator.min(), accumulator.max());
}

Expr requantize(const Expr& x, const Requantization& to, ElementType type) {
  if (const auto* factors = std::get_if<std::vector<double>>(&to.factors)) {
    const Expr factor =
        constant(x.graph(), Tensor::of_reals(kFloat64, {std::ssize(*factors)}, *factors));
    const Expr steps = round(cast(x, kFloat64) * factor, to.rounding) + to.zero_point;
    return cast(cast(clamp(steps, to.range.min, to.range.max), kInt32), type);
  }
  const IntegerRange whole = range_of(type);
  const bool wraps = to.range.min < whole.min || to.range.max > whole.max;
  const FixedScaling scaling{.multipliers = std::get<std::vector<Multiplier>>(to.factors),
                             .rounding = to.rounding,
                             .output_zero_point = to.zero_point,
                             .range = to.range};
  return cast(rescale(x, scaling, wraps ? kInt32 : type), type);
}

Expr rescaled(const Expr& x, Multiplier by, Rounding rounding, ElementType type) {
  return rescale(x, {.multipliers = {by}, .rounding = rounding}, type);
}

Expr dequantized(const Expr& x, const Quantization& quantization) {
  if (is_float(x.type())) return cast(x, kFloat32);
  const auto& [scales, zero_points, axis] = quantization;
  require(!scales.empty(), "the input must be quantized");
  if (scales.size() == 1) return cast(centered(x, zero_points.front()), kFloat32) * scales.front();
  const auto spread = [&, along = axis](const std::vector<float>& values) {
    return along_axis(floats(x.graph(), values), along, x.rank());
  };
  return (cast(x, kFloat32) - spread({zero_points.begin(), zero_points.end()})) * spread(scales);
}

Expr hybrid_product(const Expr& x, const Shape& axes, bool asymmetric, const TensorInfo& weights,
                    const std::function<Expr(const Expr&)>& multiply) {
  require_type("the weights", weights.type, {kFloat32, kInt8, kInt4});
  require(!weights.quantization.scales.empty(), "the weights must be quantized");
  const auto [values, size] = asymmetric ? asymmetric_steps(x, axes) : symmetric_steps(x, axes);
  return cast(multiply(values), kFloat32) * (size * floats(x.graph(), weights.quantization.scales));
}

Expr mul_high(const Arg& a, const Arg& b) { return binary(Binary::kMulHigh, a, b); }

Expr round_right(const Expr& x, const Arg& count) {
  return binary(Binary::kRoundShiftRight, x, count);
}

Expr leading_zeros(const Expr& x) { return binary(Binary::kLeadingZeros, x, 0); }

Expr reciprocal_of_double(const Expr& half) {
  Expr r = mul_high(half, fixed(-32.0 / 17, 2)) + fixed(48.0 / 17, 2);
  for (int step = 0; step < 3; ++step) r = r + (mul_high(r, fixed(1, 2) - mul_high(half, r)) << 2);
  return rescaled(r, {2, 0}, Rounding::kSingle);
}

Scaled<Expr> inverse_root(const Expr& x) {
  const Expr pairs = ((leading_zeros(x) - 1) >> 1) - 1;
  const Expr half = round_right(select(pairs < 0, x >> 2, x << (pairs * 2)) >> 1, 1);
  Expr root = scalar(x.graph(), kInt32, fixed(1, 3));
  for (int step = 0; step < 5; ++step) {
    const Expr cube = mul_high(mul_high(root, root), root) << 6;
    root = (mul_high(root, fixed(1.5, 3)) - mul_high(half, cube)) << 3;
  }
  root = mul_high(root, fixed(kRootOfHalf)) << (pairs - 11);
  return {select(x <= 1, kOneQ0, root), minimum(pairs - 11, 0)};
}

// Each shift clamps a negative count to zero.
Expr scaled(const Expr& x, const Arg& multiplier, const Expr& exponent) {
  return round_right(mul_high(x << exponent, multiplier), -exponent);
}

Expr interpolate(const Samples& samples, const Expr& x) {
  Integers slopes;
  for (std::size_t i = 0; i + 1 < samples.size(); ++i) {
    slopes.push_back(wrap_to(kInt16, samples[i + 1] - samples[i]));
  }
  const Expr wide = cast(x, kInt32);
  const Expr index = (wide >> 7) + 256;
  const Expr base = look_up(index, table_of(kInt32, {samples.begin(), samples.end() - 1}));
  return cast(base + ((look_up(index, table_of(kInt32, slopes)) * (wide & 127) + 64) >> 7), kInt16);
}

Expr sampled_logistic(const Expr& x, Multiplier multiplier) {
  const Expr steps = rescaled(x, multiplier, Rounding::kSingle);
  const Expr upper = round_right(upper_half(steps, 9, 0x7FFF << 10), 10);
  return select(steps < 0, 32768 - upper, upper);
}

Expr sampled_tanh(const Expr& x, Multiplier multiplier) {
  const Expr steps = rescaled(x, multiplier, Rounding::kSingle);
  const Expr upper = round_right(upper_half(steps, 8, 0xFFFF << 8), 8) - 32768;
  return select(steps < 0, -upper, upper);
}

}  // namespace mlasim::lite
