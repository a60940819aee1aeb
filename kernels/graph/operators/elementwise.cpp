// Arithmetic on two tensors that broadcast as NumPy's do.

#include <algorithm>

#include "kernels/graph/operators/families.hpp"
#include "kernels/graph/operators/rules.hpp"
#include "kernels/graph/operators/tflite/expansions.hpp"

namespace mlasim::operators {
namespace {

/// Fraction bits that keep rounding errors in the operands far under a step of the result. Nine
/// bits of operand and one of carry fit above them.
constexpr int kSumFractionBits = 20;

Shape broadcast_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& a = quantized_input(graph, node);
  const GraphTensor& b = operand(graph, node, 1);
  require_like(a, "the second input", b);
  require_like(a, "the result", result);

  const bool a_is_longer = a.shape.size() > b.shape.size();
  Shape shape = a_is_longer ? a.shape : b.shape;
  const Shape& shorter = a_is_longer ? b.shape : a.shape;
  auto extent = shape.end() - std::ssize(shorter);
  for (const std::int64_t other : shorter) {
    require(*extent == other || *extent == 1 || other == 1, "shapes {} and {} do not broadcast",
            to_string(a.shape), to_string(b.shape));
    *extent = std::max(*extent, other);
    ++extent;
  }
  return shape;
}

/// Twice the coarser scale, so that neither operand's multiplier is over a half.
float common_scale(const Graph& graph, const Node& node) {
  return 2 * std::max(scale_of(operand(graph, node, 0)), scale_of(operand(graph, node, 1)));
}

Factors sum_factor(const Graph& graph, const Node& node, const ResultInfo& result) {
  constexpr float kUnit = 1.0F / (1 << kSumFractionBits);
  return std::vector{to_multiplier(
      scale_ratio(precision_of(node), common_scale(graph, node), kUnit, scale_of(result)))};
}

Factors product_factor(const Graph& graph, const Node& node, const ResultInfo& result) {
  const float a = scale_of(operand(graph, node, 0));
  const float b = scale_of(operand(graph, node, 1));
  return std::vector{to_multiplier(scale_ratio(precision_of(node), a, b, scale_of(result)))};
}

}  // namespace

std::vector<Operator> elementwise() {
  const std::vector attributes =
      joined({{activation_attribute(), scale_precision_attribute()}, requantization_attributes()});
  const std::vector of_sums = joined(
      {attributes,
       {optional_attribute("by_shifts", false, "scale int16 operands by powers of two alone")}});
  std::vector<Operator> rows = {
      {"tflite.add", "a + b, broadcast.", {"a", "b"}, of_sums, broadcast_shape, sum_factor},
      {"tflite.sub", "a - b, broadcast.", {"a", "b"}, of_sums, broadcast_shape, sum_factor},
      {"tflite.mul", "a x b, broadcast.", {"a", "b"}, attributes, broadcast_shape, product_factor},
  };
  for (Operator& row : rows) {
    row.expansion = lite::expand_arithmetic;
    row.is_primitive = lite::takes_bytes;
    row.types = lite::kNumber;
  }
  return rows;
}

}  // namespace mlasim::operators

namespace mlasim {

OperandScaling operand_scaling_of(const Graph& graph, const Node& node) {
  using namespace operators;
  const auto multiplier = [&](std::size_t position) {
    const float scale = scale_of(operand(graph, node, position));
    const double factor = scale_ratio(precision_of(node), scale, 1, common_scale(graph, node));
    return narrowed(node, to_multiplier(factor));
  };
  return {kSumFractionBits, {multiplier(0), multiplier(1)}};
}

}  // namespace mlasim
