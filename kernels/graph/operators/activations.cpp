// Operators that turn scores into probabilities.

#include <algorithm>
#include <cmath>

#include "kernels/graph/operators/families.hpp"
#include "kernels/graph/operators/rules.hpp"
#include "kernels/graph/operators/tflite/expansions.hpp"
#include "kernels/graph/operators/tflite/recipes.hpp"

namespace mlasim::operators {
namespace {

/// The fixed-point recipes spread [0, 1) over the whole of the result's type, whatever its
/// quantization says, so that must say the same.
void require_probability(const ResultInfo& result) {
  constexpr double kTolerance = 0.005;  // Admits 1/255, as some of the runtimes' kernels do.
  const IntegerRange range = range_of(result.type);
  const std::int32_t steps = range.max - range.min + 1;
  const std::int32_t zero_point = result.quantization.zero_points.front();
  require(std::abs(double{scale_of(result)} * steps - 1) <= kTolerance && zero_point == range.min,
          "the result must have scale 1/{} and zero point {}, not {} and {}", steps, range.min,
          scale_of(result), zero_point);
}

void check_table(const Node& node, IntegerRange range) {
  constexpr std::size_t kEntries = 256;
  const auto& table = node.get<Integers>("table");
  require(table.empty() || table.size() == kEntries, "the table has {} entries, but needs {}",
          table.size(), kEntries);
  for (std::size_t i = 0; i < table.size(); ++i) {
    require(saturate(table[i], range) == table[i],
            "entry {} of the table is {}, but must be from {} to {}", i, table[i], range.min,
            range.max);
  }
}

Shape softmax_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& input = quantized_input(graph, node);
  require(!input.shape.empty(), "the input must have a dimension");
  require_type("the result", result.type, {input.type, ElementType::kInt16});
  require_one_scale("the result", result.quantization);
  require_probability(result);
  softmax_scaling_of(graph, node);
  check_table(node, {.min = 0});
  return input.shape;
}

Shape logistic_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& input = quantized_input(graph, node);
  require_like(input, "the result", result);
  check_table(node, range_of(result.type));
  if (node.choice<Method>("method") == Method::kFixedPoint && node.get<Integers>("table").empty()) {
    require_probability(result);
  }
  return input.shape;
}

}  // namespace

std::vector<Operator> activations() {
  return {
      {.name = "tflite.softmax",
       .summary = "e^(beta x), over its sum along the last axis.",
       .inputs = {"input"},
       .attributes = {{"beta", 1.0, "a factor on the input"},
                      {"table", Integers{},
                       "the exponential x 2^31, for 0 to 255 steps below the row's maximum"},
                      optional_attribute("runtime", std::string(),
                                         "whose int16 tables: tflite-micro or litert")},
       .shape_rule = softmax_shape,
       .expansion = lite::expand_softmax,
       .is_primitive = lite::takes_bytes,
       .types = lite::kReal},
      {.name = "tflite.logistic",
       .summary = "1 / (1 + e^-x).",
       .inputs = {"input"},
       .attributes = {choice_attribute("method", Method::kFixedPoint,
                                       "compute in 32-bit fixed point, or in float32"),
                      {"table", Integers{},
                       "the stored result for each stored input, from the least"}},
       .shape_rule = logistic_shape,
       .expansion = lite::expand_logistic,
       .is_primitive = lite::takes_bytes,
       .types = lite::kReal},
  };
}

}  // namespace mlasim::operators

namespace mlasim {

SoftmaxScaling softmax_scaling_of(const Graph& graph, const Node& node) {
  return lite::softmax_scaling(node.get<double>("beta") *
                               operators::scale_of(graph.tensor(node.inputs[0])));
}

}  // namespace mlasim
