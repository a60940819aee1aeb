// Operators that store the same real values in another type or scale.

#include "kernels/graph/operators/families.hpp"
#include "kernels/graph/operators/rules.hpp"
#include "kernels/graph/operators/tflite/expansions.hpp"

namespace mlasim::operators {
namespace {

using enum ElementType;

Shape quantize_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& input = operand(graph, node, 0);
  require_type("the input", input.type, {kFloat32, kInt8, kUint8, kInt16, kInt32});
  if (is_float(input.type)) {
    require_type("the result", result.type, {kInt8, kUint8, kInt16});
  } else {
    require_type("the result", result.type, {kInt8, kUint8, kInt16, kInt32});
    require_one_scale("the input", input.quantization);
  }
  require_one_scale("the result", result.quantization);
  return input.shape;
}

/// A float input has no factor: it is divided by the result's scale.
Factors quantize_factor(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& input = operand(graph, node, 0);
  if (is_float(input.type)) return {};
  return std::vector{to_multiplier(double{scale_of(input)} / scale_of(result))};
}

Shape dequantize_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& input = operand(graph, node, 0);
  require_type("the input", input.type, {kInt8, kUint8, kInt16});
  require_one_scale("the input", input.quantization);
  require_type("the result", result.type, {kFloat32});
  return input.shape;
}

bool has_one_scale(const Graph& /*graph*/, const Node& /*node*/, const ResultInfo& result) {
  return result.quantization.scales.size() <= 1;
}

bool is_plain_integer(const Graph& graph, const Node& node, const ResultInfo& /*result*/) {
  const GraphTensor& input = operand(graph, node, 0);
  return input.quantization.scales.size() <= 1 && input.type != kInt4 &&
         !is_small_float(input.type);
}

}  // namespace

std::vector<Operator> conversions() {
  return {
      {.name = "tflite.quantize",
       .summary = "Takes integers or float32 to the result's type and scale.",
       .inputs = {"input"},
       .attributes = requantization_attributes(),
       .shape_rule = quantize_shape,
       .factor_rule = quantize_factor,
       .expansion = lite::expand_quantize,
       .is_primitive = has_one_scale,
       .types = "int8, uint8, int16, int32, float32"},
      {.name = "tflite.dequantize",
       .summary = "The real values of integers or narrow floats, as float32.",
       .inputs = {"input"},
       .shape_rule = dequantize_shape,
       .expansion = lite::expand_dequantize,
       .is_primitive = is_plain_integer,
       .types = "int4, int8, uint8, int16, float16, bfloat16"},
  };
}

}  // namespace mlasim::operators
