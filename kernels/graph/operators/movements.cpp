// Operators that move stored values of any type.

#include "kernels/graph/operators/families.hpp"
#include "kernels/graph/operators/rules.hpp"
#include "kernels/graph/operators/tflite/expansions.hpp"

namespace mlasim::operators {
namespace {

/// Scales for each channel would no longer line up with the channels once those have moved.
void require_movable(const TensorInfo& input, const ResultInfo& result) {
  require_type("the result", result.type, {input.type});
  require(input.quantization.scales.size() <= 1 && result.quantization.scales.size() <= 1,
          "the input and the result must not be quantized per channel");
}

Shape pad_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& input = operand(graph, node, 0);
  require_movable(input, result);
  const auto value = node.get<std::int64_t>("value");
  const IntegerRange range = is_float(input.type) ? IntegerRange{0, 0} : range_of(input.type);
  require(saturate(value, range) == value, "cannot pad {} with {}", name_of(input.type), value);

  return padded_shape(node, input.shape);
}

void require_rescalable(const TensorInfo& input, const ResultInfo& result) {
  require(input.type == ElementType::kUint8,
          "\"{}\" is not quantized as the result is, and only uint8 is rescaled", input.name);
  require_one_scale("a rescaled input", input.quantization);
  require_one_scale("the result", result.quantization);
  // Refuses a factor out of range, as every other rescaling does.
  to_multiplier(scale_of(input) * (1 / scale_of(result)));
}

Shape concatenation_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const Shape& first = operand(graph, node, 0).shape;
  const std::size_t axis = axis_of(graph, node);
  const auto cross_section = [axis](Shape shape) {
    if (axis < shape.size()) shape[axis] = 0;
    return shape;
  };
  Shape shape = cross_section(first);
  for (const TensorId id : node.inputs) {
    const GraphTensor& input = graph.tensor(id);
    require_movable(input, result);
    if (input.quantization != result.quantization) require_rescalable(input, result);
    require(cross_section(input.shape) == cross_section(first),
            "shapes {} and {} cannot be joined along axis {}", to_string(first),
            to_string(input.shape), axis);
    shape[axis] += input.shape[axis];
  }
  return shape;
}

Shape reshape_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& input = operand(graph, node, 0);
  require_movable(input, result);
  return reshaped(input.shape, node.get<Integers>("shape"));
}

bool moves_plain_numbers(const Graph& graph, const Node& node, const ResultInfo& /*result*/) {
  return operand(graph, node, 0).type <= ElementType::kFloat64;
}

}  // namespace

std::vector<Operator> movements() {
  return {
      {.name = "tflite.pad",
       .summary = "Surrounds the input with one value.",
       .inputs = {"input"},
       .attributes = {{"before", Integers{}, "elements to add at the start of each axis"},
                      {"after", Integers{}, "elements to add at the end of each axis"},
                      {"value", std::int64_t{0}, "the stored value to add; 0 for floats"}},
       .shape_rule = pad_shape,
       .expansion = lite::expand_pad,
       .is_primitive = moves_plain_numbers,
       .types = lite::kAny},
      {.name = "tflite.concatenation",
       .summary = "Joins tensors along an axis, and rescales uint8 ones to the result.",
       .inputs = {"inputs..."},
       .attributes = {{"axis", std::int64_t{0}, "the axis to join along; -1 is the last"}},
       .shape_rule = concatenation_shape,
       .expansion = lite::expand_concatenation,
       .is_primitive = moves_plain_numbers,
       .types = lite::kAny},
      {.name = "tflite.reshape",
       .summary = "The same elements in another shape.",
       .inputs = {"input"},
       .attributes = {{"shape", Integers{}, "the new extents; one may be -1, for what is left"}},
       .shape_rule = reshape_shape,
       .expansion = lite::expand_reshape,
       .is_primitive = moves_plain_numbers,
       .types = lite::kAny},
  };
}

}  // namespace mlasim::operators
