// Functions of one value, and conversions.

#include <cmath>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/tflite/formulas.hpp"

namespace mlasim::lite {
namespace {

/// Whether the use is a float's. Any other must be quantized.
bool on_floats(const Use& use) {
  if (is_float(use.input().type)) return true;
  require_type("the result", use.result.type, {use.input().type});
  use.scale();
  return false;
}

/// An 8-bit function is a table of all its results.
Expr tabulated(const Expansion& node, const Use& use) {
  const auto [least, greatest] = range_of(use.input().type);
  const auto stored = stored_function(use);
  Integers entries;
  for (std::int32_t x = least; x <= greatest; ++x) entries.push_back(stored(x));
  return look_up(node.operand(0), table_of(use.input().type, entries));
}

/// One that has `of_floats` for floats, and whose samples are interpolated for int16.
Exprs sampled(const Expansion& node, const std::function<Expr(const Expr&)>& of_floats) {
  const Use use = use_of(node);
  if (on_floats(use)) return {of_floats(node.operand(0))};
  if (use.input().type != kInt16) return {tabulated(node, use)};
  require(use.result_zero_point() == 0, "an int16 result's zero point must be 0");
  return {interpolate(function_samples(use), node.operand(0))};
}

Exprs clamped(const Expansion& node, float least, float greatest) {
  const Use use = use_of(node);
  const Expr x = node.operand(0);
  if (on_floats(use)) return {std::isinf(greatest) ? maximum(x, least) : clamp(x, least, greatest)};
  return {rescale(x,
                  {.multipliers = {to_multiplier(use.ratio(use.scale(), 1, use.result_scale()))},
                   .rounding = Rounding::kDouble,
                   .input_zero_point = use.zero_point(),
                   .output_zero_point = use.result_zero_point(),
                   .range = stored_range(use.result, least, greatest)},
                  x.type())};
}

Exprs leaky(const Expansion& node) {
  const Use use = use_of(node);
  const double alpha = node.get<double>("alpha");
  if (on_floats(use)) return {leaky_relu(node.operand(0), alpha)};
  if (use.input().type != kInt16) return {tabulated(node, use)};
  const auto [above, below] = rectifier_multipliers(use);
  const Expr x = centered(node.operand(0), use.zero_point());
  const Expr sloped = rescaled(x, below, Rounding::kDouble);
  const Expr steps =
      select(x >= 0, rescaled(x, above, Rounding::kDouble), alpha < 0 ? -sloped : sloped);
  return {requantize(steps, requantization(use, {1}), kInt16)};
}

Exprs magnitude(const Expansion& node) {
  const Use use = use_of(node);
  if (!use.quantized()) return {abs(node.operand(0))};
  return {requantize(abs(centered(node.operand(0), use.zero_point())),
                     requantization(use, {use.ratio(use.scale(), 1, use.result_scale())}),
                     use.input().type)};
}

Exprs square_root(const Expansion& node) {
  const Use use = use_of(node);
  if (on_floats(use)) return {sqrt(node.operand(0))};
  if (use.input().type != kInt16) return {tabulated(node, use)};
  const Expr root = sqrt(maximum(dequantized(node.operand(0), use.input().quantization), 0));
  const Expr steps = round(root / use.result_scale(), Rounding::kTowardZero);
  return {cast(steps + use.result_zero_point(), kInt16)};
}

Exprs inverse_square_root(const Expansion& node) {
  const Use use = use_of(node);
  if (use.input().type != kInt16 || use.follows_litert()) {
    return sampled(node, [](const Expr& x) { return 1 / sqrt(x); });
  }
  const Expr x = centered(node.operand(0), use.zero_point());
  const auto [multiplier, exponent] = inverse_root(x);
  const Expr root =
      scaled(scalar(node.graph(), kInt32, 1), multiplier, exponent + kRsqrtFractionBits);
  return {select(x <= 0, greatest_of(kInt16), requantize(root, rsqrt_requantization(use), kInt16))};
}

Exprs hyperbolic_tangent(const Expansion& node) {
  const ElementType type = node.info(0).type;
  const float step = std::ldexp(1.0F, 1 - bits_of(type));
  const std::int32_t middle = type == kUint8 ? 128 : 0;
  const Use use = use_of(node, {{step}, {middle}});
  if (on_floats(use)) return {tanh(node.operand(0))};
  if (type == kInt16 || node.choice<Method>("method") == Method::kFixedPoint) {
    require_result(use, step, middle);
  }
  if (type != kInt16) return {tabulated(node, use)};
  return {cast(sampled_tanh(node.operand(0), curve_multiplier(use.scale(), true)), kInt16)};
}

template <Expr (*kFormula)(const Expr&)>
Exprs by_formula(const Expansion& node) {
  use_of(node);
  return {kFormula(node.operand(0))};
}

template <RealFunction kFunction>
Expr real(const Expr& x) {
  return function(kFunction, x);
}

Expr negated(const Expr& x) { return -x; }
Expr flipped(const Expr& x) { return ~x; }
Expr squared(const Expr& x) { return x * x; }
Expr plain_elu(const Expr& x) { return elu(x); }

template <Expr (*kFormula)(const Expr&)>
Exprs by_samples(const Expansion& node) {
  return sampled(node, kFormula);
}

Exprs gaussian_unit(const Expansion& node) {
  return sampled(node, [&](const Expr& x) { return gelu(x, node.get<bool>("approximate")); });
}

Exprs convert(const Expansion& node) {
  const Expr x = node.operand(0);
  return {truncating_cast(x, node.result_type())};
}

Exprs reinterpret(const Expansion& node) { return {bitcast(node.operand(0), node.result_type())}; }

}  // namespace

Exprs expand_logistic(const Expansion& node) {
  constexpr float kStep = 0x1p-15F;
  const Use use = use_of(node, {{kStep}, {0}});
  require(node.get<Integers>("table").empty(), "a table is only for 8-bit inputs");
  if (on_floats(use)) return {sigmoid(node.operand(0))};
  require_result(use, kStep, 0);
  return {cast(sampled_logistic(node.operand(0), curve_multiplier(use.scale(), false)), kInt16)};
}

Exprs expand_quantize(const Expansion& node) {
  const Expr x = node.operand(0);
  require_type("an input to quantize per channel", x.type(), {kFloat32});
  require_type("the result", node.result_type(), {kInt8, kUint8, kInt16});
  const auto& [scales, zero_points, axis] = node.declared().quantization;
  require(std::ssize(scales) == x.extent(axis), "{} scales along axis {}, but the shape is {}",
          scales.size(), axis, to_string(x.shape()));
  const auto spread = [&, along = axis](const std::vector<float>& values) {
    return along_axis(floats(node.graph(), values), along, x.rank());
  };
  const Expr steps = round(x / spread(scales), one_step_rounding(node.node()));
  return {cast(steps + spread({zero_points.begin(), zero_points.end()}), node.result_type())};
}

Exprs expand_dequantize(const Expansion& node) {
  return {dequantized(node.operand(0), node.info(0).quantization)};
}

void add_functions(Rows& rows) {
  const auto row = [&](std::string_view name, std::string_view summary, std::string_view types,
                       Expand expansion, const AttributeDefinitions& attributes = {}) {
    add_row(rows, name, summary, {"input"}, types, expansion, attributes);
  };
  using enum RealFunction;
  using Of = const Expansion&;
  constexpr std::string_view kNarrow = "int8, uint8, float32";
  row("tflite.relu", "x from zero up.", kReal, [](Of node) { return clamped(node, 0, HUGE_VALF); });
  row("tflite.relu6", "x, clamped to [0, 6].", kReal, [](Of node) { return clamped(node, 0, 6); });
  row("tflite.relu_n1_to_1", "x, clamped to [-1, 1].", kReal,
      [](Of node) { return clamped(node, -1, 1); });
  row("tflite.relu_0_to_1", "x, clamped to [0, 1].", kReal,
      [](Of node) { return clamped(node, 0, 1); });
  row("tflite.leaky_relu", "x from zero up, and alpha x below.", kReal, leaky,
      {{"alpha", 0.2, "the slope below zero"}, operators::scale_precision_attribute()});
  row("tflite.tanh", "The hyperbolic tangent.", kReal, hyperbolic_tangent,
      {operators::choice_attribute("method", Method::kFixedPoint,
                                   "compute 8-bit results in 32-bit fixed point, or in float32")});
  row("tflite.hard_swish", "x times (x + 3) / 6, with that clamped to [0, 1].", kNarrow,
      by_samples<hard_swish>, {operators::scale_precision_attribute()});
  row("tflite.elu", "x from zero up, and e^x - 1 below.", kNarrow, by_samples<plain_elu>);
  row("tflite.gelu", "x times the normal distribution's share below x.", kReal, gaussian_unit,
      {flag_attribute("approximate", "use the formula with tanh")});
  row("tflite.exp", "e^x.", kReal, by_samples<real<kExp>>);
  row("tflite.log", "The natural logarithm.", kReal, by_samples<real<kLog>>);
  row("tflite.sqrt", "The square root. A quantized one is truncated.", kReal, square_root);
  row("tflite.rsqrt", "1 / sqrt(x).", kReal, inverse_square_root, {runtime_attribute()});
  row("tflite.abs", "The magnitude.", kNumber, magnitude);
  row("tflite.neg", "-x.", "int32, int64, float32", by_formula<negated>);
  row("tflite.sign", "-1, 0 or 1.", "int32, float32, float64", by_formula<sign>);
  row("tflite.square", "x^2.", kFloat, by_formula<squared>);
  row("tflite.sin", "The sine.", kFloat, by_formula<real<kSin>>);
  row("tflite.cos", "The cosine.", kFloat, by_formula<real<kCos>>);
  row("tflite.floor", "x, rounded down.", kFloat, by_formula<real<kFloor>>);
  row("tflite.ceil", "x, rounded up.", kFloat, by_formula<real<kCeil>>);
  row("tflite.round", "x, rounded with ties to even.", kFloat, by_formula<real<kRoundEven>>);
  row("tflite.logical_not", "Whether x is false.", "bool", by_formula<flipped>);
  row("tflite.cast", "Stored values as the result's type. Floats round toward zero.", kAny,
      convert);
  row("tflite.bitcast", "The same bits, as a type of the same size.", kAny, reinterpret);
}

}  // namespace mlasim::lite
