// Operators that combine the elements of a window, or of whole axes.

#include <algorithm>

#include "kernels/graph/operators/families.hpp"
#include "kernels/graph/operators/rules.hpp"
#include "kernels/graph/operators/tflite/expansions.hpp"
#include "kernels/graph/operators/tflite/recipes.hpp"

namespace mlasim::operators {
namespace {

Shape pool_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& input = quantized_input(graph, node);
  require_rank("the input", input, 4);
  require_like(input, "the result", result);
  return windowed_shape(graph, node, input.shape[3]);
}

Shape mean_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& input = quantized_input(graph, node);
  require_like(input, "the result", result);
  const std::vector<bool> reduced = reduced_axes(graph, node);
  Shape shape;
  for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
    if (!reduced[axis]) {
      shape.push_back(input.shape[axis]);
    } else if (node.get<bool>("keep_dims")) {
      shape.push_back(1);
    }
  }
  return shape;
}

Factors mean_factor(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& input = operand(graph, node, 0);
  const std::int64_t count =
      element_count(input.shape) / element_count(mean_shape(graph, node, result));
  return std::vector{lite::mean_multiplier(double{scale_of(input)} / scale_of(result), count)};
}

std::int64_t greatest_mean_sum(const Graph& graph, const Node& node) {
  const GraphTensor& input = operand(graph, node, 0);
  return element_count(input.shape) / element_count(graph.tensor(node.outputs.front()).shape) *
         reach_of(input.type, zero_point_of(input));
}

std::int64_t greatest_pool_sum(const Graph& graph, const Node& node) {
  const auto [rows, columns] = window_of(graph, node);
  return rows.size * columns.size * reach_of(operand(graph, node, 0).type, 0);
}

}  // namespace

std::vector<Operator> reductions() {
  const std::vector<AttributeDefinition> pool_attributes = {
      {"window", Integers{1, 1}, "rows and columns in the window"},
      stride_attribute(),
      padding_attribute(),
      activation_attribute()};
  return {
      {.name = "tflite.average_pool_2d",
       .summary = "The mean of the stored values in each NHWC window, padding left out.",
       .inputs = {"input"},
       .attributes = joined({pool_attributes, accumulator_attributes(), {rounding_attribute()}}),
       .shape_rule = pool_shape,
       .sum_rule = greatest_pool_sum,
       .expansion = lite::expand_average_pool,
       .is_primitive = lite::takes_bytes,
       .types = lite::kReal},
      {.name = "tflite.max_pool_2d",
       .summary = "The greatest stored value in each NHWC window.",
       .inputs = {"input"},
       .attributes = pool_attributes,
       .shape_rule = pool_shape,
       .expansion = lite::expand_max_pool,
       .is_primitive = lite::takes_bytes,
       .types = lite::kReal},
      {.name = "tflite.mean",
       .summary = "The mean over some axes.",
       .inputs = {"input"},
       .attributes =
           joined({{{"axes", Integers{}, "the axes to average over; -1 is the last"},
                    {"keep_dims", false, "leave those axes in the result, with extent 1"}},
                   accumulator_attributes(),
                   requantization_attributes()}),
       .shape_rule = mean_shape,
       .factor_rule = mean_factor,
       .sum_rule = greatest_mean_sum,
       .expansion = lite::expand_mean,
       .is_primitive = lite::takes_bytes,
       .types = lite::kNumber},
  };
}

}  // namespace mlasim::operators

namespace mlasim {

std::vector<bool> reduced_axes(const Graph& graph, const Node& node) {
  using namespace operators;
  const Shape& shape = operand(graph, node, 0).shape;
  std::vector<bool> reduced(shape.size());
  for (const std::int64_t axis : node.get<Integers>("axes")) {
    reduced[resolve_axis(axis, shape)] = true;
  }
  return reduced;
}

}  // namespace mlasim
