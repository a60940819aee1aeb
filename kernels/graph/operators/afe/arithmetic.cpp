// Elementwise operators of two operands, and those of one that need no table.

#include <algorithm>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/afe/rows.hpp"

namespace mlasim::afe::rows {
namespace {

/// Holds an operand times a factor of operand_fraction_bits(), or times another operand.
ElementType product_type(ElementType type) { return size_of(type) == 1 ? kInt32 : kInt64; }

Expr centered_operand(const Expansion& e, std::size_t position) {
  const Expr x = number(e, position);
  return centered(x, operand_step(e, position).zero_point, product_type(x.type()));
}

ElementType common_type(const Expansion& e) {
  operators::require_type("rhs", e.info(1).type, {e.info(0).type});
  return e.info(0).type;
}

/// Quantized operands go through their real values. Others are combined as they are.
Expr combined(const Expansion& e, Binary op, const Expr& rhs) {
  const ElementType type = common_type(e);
  const Step step = operand_step(e);
  if (!is_quantized(type)) {
    require(step == Step{} && operand_step(e, 1) == Step{}, "takes no quantized {}", name_of(type));
    return binary(op, e.operand(0), rhs);
  }
  const bool picks = op == Binary::kMin || op == Binary::kMax;
  if (picks && operand_step(e, 1) == step && result_step(e, step) == step) {
    return binary(op, e.operand(0), rhs);
  }
  return from_reals(e, binary(op, real_operand(e), to_reals(rhs, operand_step(e, 1))), step);
}

template <Binary kOp>
Expr plain(const Expansion& e) {
  return combined(e, kOp, e.operand(1));
}

/// A list, along `axis` of the first operand if the node has one.
Expr along_given_axis(const Expansion& e, const Expr& x) {
  if (!e.given("axis") || x.rank() != 1) return x;
  return along_axis(x, e.get<std::int64_t>("axis"), e.operand(0).rank());
}

Expr float_add(const Expansion& e) {
  return combined(e, Binary::kAdd, along_given_axis(e, e.operand(1)));
}

Expr add_sub(const Expansion& e) {
  const ElementType type = common_type(e);
  const Binary op = e.choice<AddOrSub>("op") == AddOrSub::kAdd ? Binary::kAdd : Binary::kSub;
  if (is_float(type)) return finished(e, binary(op, real_operand(e, 0), real_operand(e, 1)));
  const double unit = std::ldexp(std::max(operand_step(e, 0).scale, operand_step(e, 1).scale),
                                 -operand_fraction_bits(type));
  const auto term = [&](std::size_t side, std::string_view name) {
    require(!e.given(name) || states_requant(e.node()),
            "'{}' needs the requantization's integers too", name);
    const std::int64_t stated = e.given(name) ? e.get<std::int64_t>(name) : 1;
    const std::int64_t derived = std::llround(operand_step(e, side).scale / unit);
    return centered_operand(e, side) * (states_requant(e.node()) ? stated : derived);
  };
  return requantized(e, binary(op, term(0, "lhs_scale"), term(1, "rhs_scale")), {unit},
                     operand_step(e));
}

Expr multiply(const Expansion& e) {
  const ElementType type = common_type(e);
  if (is_float(type)) return finished(e, real_operand(e, 0) * real_operand(e, 1));
  const double scale = operand_step(e, 0).scale * operand_step(e, 1).scale;
  return requantized(e, centered_operand(e, 0) * centered_operand(e, 1), {scale},
                     {std::ldexp(scale, bits_of(type) - 1), 0});
}

Step step_with_zp(const Expansion& e) {
  const ElementType type = e.info(0).type;
  const Step step = step_of(e.info(0).quantization, e.node(), {}, "zp");
  require(saturate(step.zero_point, range_of(type)) == step.zero_point, "'zp' does not fit in {}",
          name_of(type));
  return step;
}

Expr relu(const Expansion& e) {
  return like_operand(e, maximum(e.operand(0), step_with_zp(e).zero_point));
}

Expr clip(const Expansion& e) {
  const Expr x = e.operand(0);
  if (is_float(x.type()) || is_wide_integer(x.type())) {
    require(operand_step(e) == Step{}, "takes no quantized {}", name_of(x.type()));
    const auto [least, greatest] = bounds_of(e.node());
    return clamp(x, least, greatest);
  }
  const IntegerRange range = bounds_of(e.node(), operand_step(e), x.type());
  return like_operand(e, clamp(x, range.min, range.max));
}

/// `slopes` are real.
Expr sloped(const Expansion& e, const Expr& slopes) {
  const Expr x = number(e);
  require(broadcast_shape(x.shape(), slopes.shape()) == x.shape(), "alpha {} does not suit {}",
          to_string(slopes.shape()), to_string(x.shape()));
  const Step step = step_with_zp(e);
  if (is_float(x.type())) {
    require(step.zero_point == 0, "floats have no 'zp'");
    return compose::leaky_relu(x, slopes);
  }
  const ElementType wide = product_type(x.type());
  const std::int64_t one = std::int64_t{1} << operand_fraction_bits(x.type());
  const Expr factors =
      cast(clamp(cast(slopes, kFloat32), -kSteepestSlope, kSteepestSlope) * one, wide);
  const Expr value = centered(x, step.zero_point, wide);
  return requantized(e, value * select(value < 0, factors, one),
                     {step.scale / static_cast<double>(one)}, step);
}

Expr prelu(const Expansion& e) { return sloped(e, along_given_axis(e, real_operand(e, 1))); }

Expr leaky(const Expansion& e) {
  return sloped(e, scalar(e.graph(), kFloat64, e.get<double>("alpha")));
}

}  // namespace

void add_arithmetic(Table& table) {
  constexpr IntegerRange kFactors = {0, 1 << 22};
  const auto zp = optional_integer("zp", "in place of the data's zero point");
  table.add<add_sub>("afe.ml_kernels_add_sub", "Adds or subtracts, at a scale common to both.",
                     {"lhs", "rhs"},
                     {choice_attribute("op", AddOrSub::kAdd, "which"),
                      optional_integer("lhs_scale", "lhs's factor, for stated integers", kFactors),
                      optional_integer("rhs_scale", "likewise; else 1", kFactors),
                      {"use_jax", false, "changes nothing; --mode says how a run computes"}});
  table.with(activation_attributes()).with(requant_attributes());
  table.add<multiply>("afe.ml_kernels_multiply", "Multiplies, and requantizes.", {"lhs", "rhs"},
                      {mode_attribute()});
  table.with(requant_attributes());
  table.add<prelu>(
      "afe.prelu", "x, or alpha x below 0.", {"data", "alpha"},
      {optional_integer("axis", "what a list of alphas lies along; else the last"), zp});
  table.with(style_attributes());
  table.add<leaky>("afe.leaky_relu", "x, or alpha x below 0.", {"data"},
                   {{"alpha", 0.01, "the slope below 0"}});
  table.with(style_attributes());

  table.types = "floats, integers";
  table.add<relu>("afe.relu", "x, or 0 below that.", {"data"}, {zp});
  table.add<clip>("afe.clip", "Clamps to a range.", {"data"},
                  {optional_attribute("a_min", 0.0, "the least real value"),
                   optional_attribute("a_max", 0.0, "the greatest real value")});
  table.add<float_add>("afe.float_add", "lhs + rhs.", {"lhs", "rhs"},
                       {optional_integer("axis", "what rhs lies along, if it is a list")});
  table.add<plain<Binary::kSub>>("afe.subtract_tensorflow", "lhs - rhs.", {"lhs", "rhs"});
  table.add<plain<Binary::kMul>>("afe.multiply_tensorflow", "lhs x rhs.", {"lhs", "rhs"});
  table.add<plain<Binary::kDivide>>("afe.divide", "lhs / rhs.", {"lhs", "rhs"});
  table.add<plain<Binary::kPower>>("afe.power", "lhs to the power of rhs.", {"lhs", "rhs"});
  table.add<plain<Binary::kMax>>("afe.maximum", "The greater of the two.", {"lhs", "rhs"});
  table.add<plain<Binary::kMin>>("afe.minimum", "The lesser of the two.", {"lhs", "rhs"});
}

}  // namespace mlasim::afe::rows
