// Operators that scale each element by its row, along the last axis.

#include "kernels/core/fixed_point_math.hpp"
#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/tflite/formulas.hpp"

namespace mlasim::lite {
namespace {

Shape last_axis(const Expr& x) {
  require(x.rank() > 0, "the input must have a dimension");
  return {x.rank() - 1};
}

Expr row_sum(const Expr& x) { return reduce(Fold::kSum, x, last_axis(x)); }

/// Each element less the greatest of its row, as a float or an int32.
Expr below_maximum(const Expr& x) {
  return binary(Binary::kSub, x, reduce(Fold::kMax, x, last_axis(x)),
                is_float(x.type()) ? x.type() : kInt32);
}

/// The sum is brought to [1, 2), where the second table has its reciprocal.
Expr wide_softmax(const Use& use, const Expr& x) {
  const auto [exponentials, reciprocals] = softmax_samples(use);
  const Expr argument = rescale(below_maximum(x),
                                {.multipliers = {softmax_multiplier(use)},
                                 .rounding = Rounding::kDouble,
                                 .output_zero_point = 32767},
                                kInt16);
  const Expr terms = cast(interpolate(exponentials, argument), kInt32);
  const Expr sum = row_sum(terms);
  const Expr zeros = leading_zeros(sum);
  const Expr mantissa = round_right(sum << (zeros - 1), 14) - 3 * 32768;
  const Expr inverse = interpolate(reciprocals, cast(mantissa, kInt16, ResultOverflow::kSaturate));
  return cast(clamp(round_right(terms * cast(inverse, kInt32), 31 - zeros), 0, 32767), kInt16);
}

Expr saturating_left(const Expr& x, const Expr& count) {
  return cast(cast(x, kInt64) << cast(count, kInt64), kInt32, ResultOverflow::kSaturate);
}

/// The Q5 logarithm of a Q12 `x` of one or more. x is split into a multiple of half an octave and a
/// rest r near 2^-1/4, whose logarithm is a ratio of polynomials in q = 2 (r - 2^-1/4).
Expr logarithm(const Expr& x) {
  constexpr std::int32_t kCentre = fixed(1 / kFourthRootOfTwo);
  constexpr std::int32_t kQuarter = fixed(0.25, 6);
  const Expr zeros = leading_zeros(x);
  const Expr room = leading_zeros(mul_high(x, fixed(kRootOfHalf))) - 1;
  const Expr lowered = mul_high(x << (zeros - 1), fixed(kRootOfHalf));
  const Expr r = minimum(rescaled(lowered, {2, 0}, Rounding::kSingle), saturating_left(x, room));
  const Expr octaves = maximum(((12 - zeros) << 25) + kQuarter, ((12 - room) << 25) - kQuarter);

  const Expr q = (r - kCentre) * 2;
  const Expr q2 = mul_high(q, q);
  const Expr above =
      mul_high(q, r) + mul_high(mul_high(q, q2), fixed(11.0 / 240 * kFourthRootOfTwo));
  const Expr series = q + fixed(2 / kFourthRootOfTwo - kFourthRootOfTwo) +
                      mul_high(q2, fixed(kFourthRootOfTwo / 20));
  const Expr below =
      mul_high((r >> 1) + (kCentre + 1) / 2, series) + mul_high(q, fixed(kFourthRootOfTwo / 4));
  const Expr inverse = reciprocal_of_double((below >> 1) + fixed(0.5));
  return (mul_high(octaves, fixed(kLogOfTwo)) + mul_high(round_right(above, 6), inverse)) << 1;
}

Exprs logarithm_of_softmax(const Expansion& node) {
  const Expr x = node.operand(0);
  const auto [least, greatest] = range_of(x.type());
  const Use use = use_of(node, {{1.0F / 16}, {greatest}});
  const Expr difference = below_maximum(x);
  if (is_float(x.type())) return {difference - log(row_sum(exp(difference)))};

  require_result(use, 1.0F / 16, greatest);
  const SoftmaxScaling scaling = softmax_scaling(use.scale());
  Integers terms(256);
  for (std::int32_t distance = 0; distance <= std::min(scaling.radius, 255); ++distance) {
    const std::int32_t q5 = multiply_high(-distance << scaling.left_shift, scaling.multiplier);
    terms[distance] = round_shift(exp_of_negative(q5), 12, Rounding::kTiesAway);
  }
  const Expr sum =
      reduce(Fold::kSum, look_up(-difference, table_of(kInt32, terms)), last_axis(x), kInt64);
  const Expr log_of_sum = logarithm(cast(sum, kInt32, ResultOverflow::kSaturate));
  // From here down, a Q5 result would overflow.
  const Expr cutoff =
      maximum(rescaled(log_of_sum + least_of(kInt32), reversed(scaling), Rounding::kDouble),
              -scaling.radius - 1);
  const Expr q5 = mul_high(difference << scaling.left_shift, scaling.multiplier) - log_of_sum;
  const Expr steps = select(difference > cutoff, round_right(q5, 22) + greatest, least);
  return {cast(steps, x.type(), ResultOverflow::kSaturate)};
}

Exprs unit_length(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int32_t middle = x.type() == kUint8 ? 128 : 0;
  const Use use = use_of(node, {{1.0F / 128}, {middle}});
  if (is_float(x.type())) return {x / maximum(sqrt(row_sum(x * x)), 1e-6)};

  require_result(use, 1.0F / 128, middle);
  const Expr steps = centered(x, use.zero_point());
  const auto [multiplier, exponent] = inverse_root(row_sum(steps * steps));
  // The factor of 128 goes into a uint8's value, and into an int8's exponent.
  const Expr result = x.type() == kUint8 ? scaled(steps << 7, multiplier, exponent) + middle
                                         : scaled(steps, multiplier, exponent + 7);
  return {cast(result, x.type(), ResultOverflow::kSaturate)};
}

Exprs local_response(const Expansion& node) {
  use_of(node);
  require_rank("the input", node.info(0), 4);
  const std::int64_t radius = std::min(node.get<std::int64_t>("radius"), node.info(0).shape[3]);
  require(radius >= 0, "the radius is {}, but must not be negative", radius);
  return {local_response_norm(node.operand(0), radius, radius, node.get<double>("bias"),
                              node.get<double>("alpha"), node.get<double>("beta"))};
}

}  // namespace

Exprs expand_softmax(const Expansion& node) {
  constexpr float kStep = 0x1p-15F;
  const Use use = use_of(node, {{kStep}, {0}});
  require(node.get<Integers>("table").empty(), "a table is only for 8-bit inputs");
  const Expr x = node.operand(0);
  if (is_float(x.type())) {
    const double beta = node.get<double>("beta");
    const Expr terms = exp(beta == 1 ? below_maximum(x) : below_maximum(x) * beta);
    return {terms / row_sum(terms)};
  }
  require_result(use, kStep, 0);
  require(x.extent(last_axis(x)[0]) <= 65536, "an int16 row of over 65536 would overflow its sum");
  return {wide_softmax(use, x)};
}

void add_normalizations(Rows& rows) {
  constexpr std::string_view kNarrow = "int8, uint8, float32";
  add_row(rows, "tflite.log_softmax", "The logarithm of the softmax along the last axis.",
          {"input"}, kNarrow, logarithm_of_softmax);
  add_row(rows, "tflite.l2_normalization", "Each row over its Euclidean length.", {"input"},
          kNarrow, unit_length);
  add_row(rows, "tflite.local_response_normalization",
          "x / (bias + alpha x the sum of squares of nearby channels)^beta.", {"input"}, kFloat,
          local_response,
          {integer_attribute("radius", 5, "channels on each side"),
           {"bias", 1.0, "added to the scaled sum"},
           {"alpha", 1.0, "the factor on the sum"},
           {"beta", 0.5, "the exponent"}});
}

}  // namespace mlasim::lite
