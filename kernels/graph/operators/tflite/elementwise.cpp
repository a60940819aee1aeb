// Operators on two tensors or more that broadcast as NumPy's do.

#include <numbers>

#include "kernels/graph/operators/tflite/formulas.hpp"

namespace mlasim::lite {
namespace {

Use use_of_pair(const Expansion& node) {
  Use use = use_of(node);
  require_type("the second input", node.info(1).type, {node.info(0).type});
  return use;
}

Expr at_common_scale(const Expansion& node, const PairScaling& scaling, std::size_t position) {
  const Expr x = node.operand(position);
  const bool scales = scaling.left_shift != 0 || scaling.multipliers[position] != Multiplier{};
  if (!scales) return centered(x, scaling.zero_points[position]);
  return rescale(x,
                 {.multipliers = {scaling.multipliers[position]},
                  .rounding = scaling.rounding,
                  .input_zero_point = scaling.zero_points[position],
                  .left_shift = scaling.left_shift},
                 kInt32);
}

Expr combine(std::string_view name, const Expr& a, const Expr& b) {
  if (name == "add") return a + b;
  if (name == "mul") return a * b;
  const Expr difference = a - b;
  return name == "sub" ? difference : difference * difference;
}

Expr quantized_arithmetic(const Expansion& node, const Use& use) {
  const PairScaling scaling = pair_scaling(use);
  const Expr a = at_common_scale(node, scaling, 0);
  const Expr b = at_common_scale(node, scaling, 1);
  return requantize(combine(use.name(), a, b), scaling.result, use.input().type);
}

Exprs onert_arithmetic(const Expansion& node) {
  constexpr std::size_t kMaxOnertRank = 6;
  const Use use = use_of_pair(node);
  for (const std::size_t i : {0, 1}) {
    require(use.input(i).shape.size() <= kMaxOnertRank, "shape {} has over {} dimensions",
            to_string(use.input(i).shape), kMaxOnertRank);
  }
  return {quantized_arithmetic(node, use)};
}

/// The dividend is shifted left as far as it goes, and multiplied by the divisor's reciprocal.
Exprs divide(const Expansion& node) {
  const Use use = use_of_pair(node);
  if (!use.quantized()) return {activated(use, node.operand(0) / node.operand(1))};
  const Expr a = centered(node.operand(0), use.zero_point(0));
  const Expr b = centered(node.operand(1), use.zero_point(1));
  const Expr dividend = select(b < 0, -a, a);
  const Expr divisor = maximum(abs(b), 1);
  const Expr zeros = leading_zeros(divisor);
  const Expr headroom = leading_zeros(dividend ^ (dividend >> 31)) - 1;
  const Expr quotient =
      mul_high(dividend << headroom, reciprocal_of_double(divisor << (zeros - 1)));
  const auto [multiplier, exponent] = quotient_factor(use);
  const Expr steps =
      round_right(mul_high(quotient, multiplier), headroom - zeros + (31 - exponent));
  return {requantize(steps, requantization(use, {1}), use.input().type)};
}

Exprs prelu(const Expansion& node) {
  const Use use = use_of(node);
  if (!use.quantized()) {
    require_type("an input with no scale", use.input().type, {kFloat32});
    return {select(node.operand(0) >= 0, node.operand(0), node.operand(0) * node.operand(1))};
  }
  require_type("the slopes", use.input(1).type, {kInt8, kUint8, kInt16});
  const auto [above, below] = rectifier_multipliers(use);
  const Expr x = centered(node.operand(0), use.zero_point(0));
  const Expr sloped = x * centered(node.operand(1), use.zero_point(1));
  const Expr steps = select(x >= 0, rescaled(x, above, Rounding::kDouble),
                            rescaled(sloped, below, Rounding::kDouble));
  return {requantize(steps, requantization(use, {1}), use.input().type)};
}

Exprs compare(const Expansion& node) {
  node.declared().type = node.declared().type.value_or(kBool);
  const Use use = use_of_pair(node);
  require_type("the result", use.result.type, {kBool});
  Expr a = node.operand(0);
  Expr b = node.operand(1);
  if (use.quantized()) {
    const PairScaling scaling = pair_scaling(use);
    a = at_common_scale(node, scaling, 0);
    b = at_common_scale(node, scaling, 1);
  }
  const std::string_view name = use.name();
  if (name.starts_with("greater")) std::swap(a, b);
  if (name == "equal") return {equal(a, b)};
  if (name == "not_equal") return {not_equal(a, b)};
  return {name.ends_with("_equal") ? a <= b : a < b};
}

template <Binary kOp>
Exprs on_stored_values(const Expansion& node) {
  use_of_pair(node);
  return {binary(kOp, node.operand(0), node.operand(1))};
}

template <Expr (*kFormula)(const Expr&, const Arg&)>
Exprs by_formula(const Expansion& node) {
  use_of_pair(node);
  return {kFormula(node.operand(0), node.operand(1))};
}

Expr angle(const Expr& y, const Arg& other) {
  const Expr rise = cast(y, kFloat64);
  const Expr run = cast(std::get<Expr>(other.value), kFloat64);
  const auto negative = [](const Expr& x) { return (x < 0) | (1 / x < 0); };
  const Expr slope = select(equal(rise, 0), rise, rise / run);
  const Expr half_turn =
      select(negative(rise), -std::numbers::pi, scalar(y.graph(), kFloat64, std::numbers::pi));
  const Expr acute = function(RealFunction::kAtan, slope);
  return cast(select(negative(run), acute + half_turn, acute), y.type());
}

/// The first version lets a list of conditions pick whole rows.
Exprs choose_between(const Expansion& node) {
  require_type("the condition", node.info(0).type, {kBool});
  Expr condition = node.operand(0);
  const Expr a = node.operand(1);
  if (node.node().op->name == "tflite.select" && condition.rank() == 1 && a.rank() > 1) {
    condition = along_axis(condition, 0, a.rank());
  }
  return moved(node, {select(condition, a, node.operand(2))}, 1);
}

/// Micro's int8 sum starts from the zero point's negation, so it takes that off once more.
Exprs add_all(const Expansion& node) {
  const Use use = use_of(node);
  const auto term = [&](std::size_t i) {
    require(use.input(i).shape == use.input().shape && use.input(i).type == use.input().type &&
                use.input(i).quantization == use.input().quantization,
            "\"{}\" differs from the first input in type, shape or scale", use.input(i).name);
    return use.quantized() ? centered(node.operand(i), use.zero_point()) : node.operand(i);
  };
  Expr sum = term(0);
  for (std::size_t i = 1; node.has(i); ++i) sum = sum + term(i);
  if (!use.quantized()) return {sum};
  const double factor = 0x1p-19 * use.scale() / use.result_scale();
  return {requantize((sum - use.zero_point()) << 19, requantization(use, {factor}), kInt8)};
}

AttributeDefinitions onert_attributes() {
  const auto field = [](std::string_view name, IntegerRange range, std::string_view help) {
    AttributeDefinition definition = operators::optional_attribute(name, std::int64_t{0}, help);
    definition.range = range;
    return definition;
  };
  constexpr IntegerRange kOffset{-32768, 32768};
  constexpr IntegerRange kMultiplier{.min = 0};
  return {operators::activation_attribute(),
          field("input1_offset", kOffset, "added to input1; its zero point's negation"),
          field("input2_offset", kOffset, "added to input2; its zero point's negation"),
          field("left_shift", {0, 31}, "fraction bits of a sum: 20, or 15 for int16"),
          field("input1_multiplier", kMultiplier, "input1's factor to the common scale, x 2^31"),
          field("input2_multiplier", kMultiplier, "input2's factor to the common scale, x 2^31"),
          field("input1_shift", {-31, 0}, "the power of two beside input1's multiplier"),
          field("input2_shift", {-31, 0}, "the power of two beside input2's multiplier"),
          field("output_multiplier", kMultiplier, "the factor to the result's scale, x 2^31"),
          field("output_shift", {-31, 31}, "the power of two beside that multiplier"),
          field("output_offset", kOffset, "added to the result; its zero point"),
          field("quantized_activation_max", {}, "the greatest stored result"),
          field("quantized_activation_min", {}, "the least stored result")};
}

}  // namespace

Exprs expand_arithmetic(const Expansion& node) {
  const Use use = use_of_pair(node);
  if (use.quantized()) return {quantized_arithmetic(node, use)};
  return {activated(use, combine(use.name(), node.operand(0), node.operand(1)))};
}

void add_elementwise(Rows& rows) {
  const auto pair = [&](std::string_view name, std::string_view summary, std::string_view types,
                        Expand expansion, const AttributeDefinitions& attributes = {}) {
    add_row(rows, name, summary, {"a", "b"}, types, expansion, attributes);
  };
  constexpr std::string_view kPlain = "int8, int16, int32, int64, float32";
  constexpr std::string_view kInteger = "int8, uint8, int16, uint16, int32, uint32";
  pair("tflite.div", "a / b, broadcast. Plain integers round toward zero.", kNumber, divide,
       {operators::activation_attribute()});
  pair("tflite.squared_difference", "(a - b)^2, broadcast.", kNumber, expand_arithmetic,
       operators::joined(
           {{operators::scale_precision_attribute()}, operators::requantization_attributes()}));
  pair("tflite.maximum", "The greater stored value.", kNumber, on_stored_values<Binary::kMax>);
  pair("tflite.minimum", "The lesser stored value.", kNumber, on_stored_values<Binary::kMin>);
  pair("tflite.pow", "a to the power b.", "int32, float32", on_stored_values<Binary::kPower>);
  pair("tflite.floor_div", "a / b, rounded down.", kPlain, by_formula<floor_divide>);
  pair("tflite.floor_mod", "What floor_div leaves, with b's sign.", kPlain, by_formula<floor_mod>);
  pair("tflite.atan2", "The angle of the point at height a over b.", kFloat, by_formula<angle>);
  pair("tflite.logical_and", "Whether both are true.", "bool", on_stored_values<Binary::kAnd>);
  pair("tflite.logical_or", "Whether either is true.", "bool", on_stored_values<Binary::kOr>);
  pair("tflite.bitwise_xor", "The bits that differ.", kInteger, on_stored_values<Binary::kXor>);
  pair("tflite.right_shift", "a shifted right by b.", kInteger,
       on_stored_values<Binary::kShiftRight>);
  pair("tflite.equal", "a = b, by real values.", kAny, compare);
  pair("tflite.not_equal", "Whether a and b differ in real value.", kAny, compare);
  pair("tflite.less", "a < b, by real values.", kNumber, compare);
  pair("tflite.less_equal", "a <= b, by real values.", kNumber, compare);
  pair("tflite.greater", "a > b, by real values.", kNumber, compare);
  pair("tflite.greater_equal", "a >= b, by real values.", kNumber, compare);

  add_row(rows, "tflite.prelu", "x from zero up, and alpha x below.", {"input", "alpha"}, kReal,
          prelu, {operators::scale_precision_attribute()});
  add_row(rows, "tflite.select", "a where the condition holds, else b. A list picks rows.",
          {"condition", "a", "b"}, "bool", choose_between);
  add_row(rows, "tflite.select_v2", "a where the condition holds, else b, broadcast.",
          {"condition", "a", "b"}, "bool", choose_between);
  add_row(rows, "tflite.add_n", "The sum of tensors of one shape.", {"inputs..."},
          "int8, int32, float32", add_all);

  const auto onert = [&](std::string_view name, std::string_view summary) {
    add_row(rows, name, summary, {"input1", "input2"}, "int8, int16", onert_arithmetic,
            onert_attributes());
  };
  onert("onert.add", "onert-micro's quantized sum. Fields not given come from the scales.");
  onert("onert.sub", "onert-micro's quantized difference. Fields not given come from the scales.");
  onert("onert.mul", "onert-micro's quantized product, which uses the offsets and output fields.");
}

}  // namespace mlasim::lite
