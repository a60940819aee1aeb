// The parameters that any operator may have. Those of one family are beside its rows.

#include "kernels/graph/parameters.hpp"

#include "kernels/graph/operators/rules.hpp"
#include "kernels/graph/operators/tflite/recipes.hpp"

namespace mlasim {

using operators::scale_of;

Factors factors_of(const Graph& graph, const Node& node, const ResultInfo& result) {
  Factors factors = node.op->factor_rule(graph, node, result);
  auto* const multipliers = std::get_if<std::vector<Multiplier>>(&factors);
  if (multipliers != nullptr &&
      node.get<std::int64_t>("multiplier_bits") != operators::kMultiplierBits) {
    for (Multiplier& multiplier : *multipliers) multiplier = operators::narrowed(node, multiplier);
  }
  return factors;
}

Rounding one_step_rounding(const Node& node) {
  const auto rounding = node.choice<Rounding>("rounding");
  return rounding == Rounding::kDouble ? Rounding::kTiesAway : rounding;
}

Accumulator accumulator_of(const Node& node) {
  return {static_cast<int>(node.get<std::int64_t>("accumulator_bits")),
          node.choice<Overflow>("overflow")};
}

Requantization requantization_of(const Graph& graph, const Node& node) {
  if (node.op->factor_rule == nullptr) {
    throw std::logic_error(fmt::format("{} does not requantize", node.op->name));
  }
  const GraphTensor& result = graph.tensor(node.outputs.front());
  Factors factors = factors_of(graph, node, {result.name, result.type, result.quantization});
  const Rounding rounding = std::holds_alternative<std::vector<double>>(factors)
                                ? one_step_rounding(node)
                                : node.choice<Rounding>("rounding");
  return {std::move(factors), rounding, zero_point_of(result), activation_range(graph, node)};
}

IntegerRange activation_range(const Graph& graph, const Node& node) {
  return lite::stored_range(node, graph.tensor(node.outputs.front()));
}

std::int32_t zero_point_of(const TensorInfo& tensor) {
  const auto& zero_points = tensor.quantization.zero_points;
  return zero_points.empty() ? 0 : zero_points.front();
}

std::optional<Rescaling> rescaling_of(const TensorInfo& input, const TensorInfo& result) {
  if (input.quantization == result.quantization) return std::nullopt;
  const float factor = scale_of(input) * (1 / scale_of(result));
  return Rescaling{factor, static_cast<float>(-zero_point_of(input)) * factor};
}

std::size_t axis_of(const Graph& graph, const Node& node) {
  return operators::resolve_axis(node.get<std::int64_t>("axis"),
                                 graph.tensor(node.inputs.front()).shape);
}

std::int64_t mac_count(const Graph& graph, const Node& node) {
  if (node.expansion) {
    std::int64_t macs = 0;
    for (const Node& step : node.expansion->nodes()) macs += mac_count(*node.expansion, step);
    return macs;
  }
  if (node.op->mac_rule == nullptr) return 0;
  return element_count(graph.tensor(node.outputs.front()).shape) * node.op->mac_rule(graph, node);
}

}  // namespace mlasim
