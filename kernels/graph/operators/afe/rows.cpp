#include "kernels/graph/operators/afe/rows.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/families.hpp"

namespace mlasim::afe::rows {
namespace {

enum class RunMode : std::uint8_t { kMla, kFast, kJax };
constexpr auto names(RunMode /*tag*/) { return std::array{"MLA_MODE", "FAST_MODE", "JAX"}; }

ElementType requantized_type(const Expansion& e) {
  return result_type(e, has(e.node(), "output_type") ? "output_type" : "out_dtype", e.info(0).type);
}

Step usual_step(const Expansion& e, ElementType type, const Reals& scales, Step usual) {
  if (states_requant(e.node())) {
    const Requant stated = requant_of(e.node(), {}, {});
    const int shift = stated.mode == RequantMode::kSima ? stated.factors.front().shift : 0;
    return {1, saturate(stated.corrections.front() >> shift, range_of(type))};
  }
  const ElementType operand = e.info(0).type;
  if (type == operand) return usual;
  if (type == kInt32) return {std::ranges::max(scales), 0};
  return covering(usual.scale * static_cast<double>(least_of(operand) - usual.zero_point),
                  usual.scale * static_cast<double>(greatest_of(operand) - usual.zero_point), type);
}

/// The zero point that stands for every channel's correction, if it can be added after rounding.
std::optional<std::int32_t> common_zero_point(const Requant& requant) {
  const bool sima = requant.mode == RequantMode::kSima;
  const auto shift = [&](std::size_t i) { return sima ? requant.factors[i].shift : 0; };
  const std::int64_t first = requant.corrections.front() >> shift(0);
  for (std::size_t i = 0; i < requant.factors.size(); ++i) {
    const std::int64_t whole = requant.corrections[i] >> shift(i);
    if (whole != first || whole << shift(i) != requant.corrections[i]) return std::nullopt;
  }
  const bool moves_freely = requant.rounding == Rounding::kSingle ||
                            requant.rounding == Rounding::kFloor ||
                            requant.rounding == Rounding::kCeiling;
  if (first != saturate(first) || (sima && first != 0 && !moves_freely)) return std::nullopt;
  return static_cast<std::int32_t>(first);
}

Expr apply_requant(const Expr& sums, const Requant& requant, IntegerRange range, ElementType type) {
  FixedScaling scaling{requant.factors, requant.rounding};
  if (const auto zero_point = common_zero_point(requant)) {
    scaling.output_zero_point = *zero_point;
    scaling.range = range;
    return rescale(sums, scaling, type);
  }
  const auto wide = [&](const Shape& values) {
    const Shape shape = values.size() == 1 ? Shape{} : Shape{std::ssize(values)};
    return constant(sums.graph(), Tensor::of_integers(kInt64, shape, values));
  };
  if (requant.mode == RequantMode::kTflite) {
    const Expr scaled = cast(rescale(sums, scaling, kInt32), kInt64);
    return rescale(scaled + wide(requant.corrections), {.range = range}, type);
  }
  Shape values;
  for (Multiplier& factor : scaling.multipliers) values.push_back(std::exchange(factor.value, 1));
  scaling.range = range;
  return rescale(cast(sums, kInt64) * wide(values) + wide(requant.corrections), scaling, type);
}

}  // namespace

Operator& Table::add(std::string_view name, std::string_view summary, Names inputs,
                     std::initializer_list<AttributeDefinition> attributes,
                     Exprs (*expansion)(const Expansion&)) {
  return rows.emplace_back(Operator{.name = name,
                                    .summary = summary,
                                    .inputs = inputs,
                                    .attributes = attributes,
                                    .expansion = expansion,
                                    .types = types,
                                    .home = home});
}

Table& Table::with(const AttributeDefinitions& attributes) {
  rows.back().attributes = joined({rows.back().attributes, attributes});
  return *this;
}

AttributeDefinition optional_integer(std::string_view name, std::string_view help,
                                     IntegerRange range) {
  return {name, std::int64_t{0}, help, {}, range, Presence::kOptional};
}

AttributeDefinition type_attribute(std::string_view name, std::string_view help) {
  return optional_choice<ElementType>(name, help);
}

AttributeDefinition mode_attribute(std::string_view name) {
  return choice_attribute(name, RunMode::kMla, "changes nothing; --mode says how a run computes");
}

AttributeDefinitions style_attributes() {
  return {choice_attribute("requant_mode", RequantMode::kSima,
                           "round((x sc + zp) / 2^shift), or round(x sc / 2^shift) + zp"),
          optional_choice<Rounding>("rounding", "of that; single for sima, double for tflite")};
}

AttributeDefinitions requant_attributes(std::string_view type_name) {
  return joined(
      {style_attributes(),
       {optional_attribute("sc_correction", Shape{}, "sc, in place of what the scales give"),
        optional_attribute("zp_correction", Shape{}, "zp, likewise"),
        optional_attribute("shift", Shape{}, "likewise; each may have an entry for each channel"),
        type_attribute(type_name, "the result's type, if not the first operand's")}});
}

AttributeDefinitions activation_attributes() {
  return {choice_attribute("activation", FusedActivation::kNone, "applied to the result"),
          optional_attribute("a_min", 0.0, "clip's least real value"),
          optional_attribute("a_max", 0.0, "clip's greatest real value")};
}

Expr number(const Expansion& e, std::size_t position) {
  const ElementType type = e.info(position).type;
  require(is_float(type) || is_quantized(type), "takes {}, not {}", kNumbers, name_of(type));
  return e.operand(position);
}

Step operand_step(const Expansion& e, std::size_t position) {
  return step_of(e.info(position).quantization);
}

void require_zero_point(std::int32_t zero_point, ElementType type) {
  require(saturate(zero_point, range_of(type)) == zero_point, "zero point {} does not fit in {}",
          zero_point, name_of(type));
}

ElementType result_type(const Expansion& e, std::string_view name, ElementType usual) {
  return has(e.node(), name) ? e.choice<ElementType>(name) : e.declared().type.value_or(usual);
}

Step result_step(const Expansion& e, Step usual) {
  Quantization& quantization = e.declared().quantization;
  if (quantization.scales.empty()) {
    quantization = {{static_cast<float>(usual.scale)}, {usual.zero_point}};
  }
  const Step step = step_of(quantization);
  require(std::isfinite(step.scale) && step.scale > 0, "the result cannot have the scale {}",
          step.scale);
  return step;
}

Expr like_operand(const Expansion& e, const Expr& result, std::size_t index) {
  const Quantization& operand = e.info(0).quantization;
  Quantization& declared = e.declared(index).quantization;
  if (operand.scales.size() != 1) return result;
  require(declared.scales.empty() || step_of(declared) == step_of(operand),
          "the result must have its operand's scale and zero point");
  declared = operand;
  return result;
}

Step covering(double least, double greatest, ElementType type) {
  least = std::min(least, 0.0);
  const double span = std::max(greatest, 0.0) - least;
  if (span < 0x1p-100) return {};
  const IntegerRange range = range_of(type);
  const double scale = span / (static_cast<double>(range.max) - range.min);
  return {scale, to_integer(-least / scale, Rounding::kTiesToEven, range.min, range)};
}

Expr converted(const Expr& x, ElementType type) {
  return compose::apply("topi.cast", {x}, {{"type", std::string(name_of(type))}}).front();
}

Expr list(const Expr& beside, ElementType type, const Reals& values) {
  const Shape shape = values.size() == 1 ? Shape{} : Shape{std::ssize(values)};
  return constant(beside.graph(), Tensor::of_reals(type, shape, values));
}

Expr centered(const Expr& x, std::int64_t zero_point, ElementType type) {
  return zero_point == 0 ? cast(x, type) : binary(Binary::kSub, x, zero_point, type);
}

Expr real_operand(const Expansion& e, std::size_t position) {
  return to_reals(e.operand(position), operand_step(e, position));
}

Expr to_reals(const Expr& x, Step step) {
  if (is_float(x.type())) return widened(x);
  return cast(centered(x, step.zero_point, is_wide_integer(x.type()) ? kInt64 : kInt32), kFloat32) *
         step.scale;
}

Expr from_reals(const Expansion& e, const Expr& reals, Step usual) {
  const ElementType type = e.info(0).type;
  if (is_float(type)) return cast(reals, type);
  const Step step = result_step(e, usual);
  return rescale(cast(reals / step.scale, kInt32), {.output_zero_point = step.zero_point}, type);
}

Expr finished(const Expansion& e, const Expr& sums) {
  require(!states_requant(e.node()), "floats are not requantized");
  const ElementType type = requantized_type(e);
  require(is_float(type), "the result of floats cannot be {}", name_of(type));
  const auto [least, greatest] = bounds_of(e.node());
  const Expr raised = std::isinf(least) ? sums : maximum(sums, least);
  return cast(std::isinf(greatest) ? raised : minimum(raised, greatest), type);
}

Expr requantized(const Expansion& e, const Expr& sums, const Reals& scales, Step usual) {
  const ElementType type = requantized_type(e);
  operators::require_type("the result", type, {kInt8, kUint8, kInt16, kInt32});
  const Step step = result_step(e, usual_step(e, type, scales, usual));
  const Requant requant = requant_of(e.node(), scales, step);
  const std::int64_t count = std::ssize(requant.factors);
  require(count == 1 || (sums.rank() > 0 && count == sums.extent(-1)),
          "a requantization of {} channels does not suit the shape {}", count,
          to_string(sums.shape()));
  return apply_requant(sums, requant, bounds_of(e.node(), step, type), type);
}

}  // namespace mlasim::afe::rows

namespace mlasim::operators {

std::vector<Operator> afe_rows() {
  using namespace afe::rows;
  std::vector<Operator> all;
  for (const auto add : {add_products, add_arithmetic, add_activations, add_reductions,
                         add_movements, add_images, add_layouts, add_transforms}) {
    Table table;
    add(table);
    std::ranges::move(table.rows, std::back_inserter(all));
  }
  return all;
}

}  // namespace mlasim::operators
