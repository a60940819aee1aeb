// Operators that sum the products of an input with weights.

#include <algorithm>
#include <cstdlib>

#include "kernels/graph/operators/families.hpp"
#include "kernels/graph/operators/rules.hpp"
#include "kernels/graph/operators/tflite/expansions.hpp"

namespace mlasim::operators {
namespace {

void check_bias(const GraphTensor& bias, std::int64_t channels) {
  require_type("the bias", bias.type, {ElementType::kInt32});
  require(element_count(bias.shape) == channels, "{} output channels, but the bias has {}",
          channels, element_count(bias.shape));
}

/// Checks all that this family has in common, and gives the weights' shape.
const Shape& checked_weights(const Graph& graph, const Node& node, const ResultInfo& result,
                             std::size_t rank, int channel_axis) {
  const GraphTensor& input = quantized_input(graph, node);
  require_like(input, "the result", result);

  const GraphTensor& weights = operand(graph, node, 1);
  require_type("the weights", weights.type, {input.type});
  require_rank("the weights", weights, rank);
  const auto& [scales, zero_points, axis] = weights.quantization;
  require(!scales.empty(), "the weights must be quantized");
  require(scales.size() == 1 || axis == channel_axis,
          "the weights' scales must lie along axis {}, not {}", channel_axis, axis);
  require(std::ranges::min(zero_points) == std::ranges::max(zero_points),
          "the weights' channels must share one zero point");

  if (node.inputs.size() > 2) check_bias(operand(graph, node, 2), weights.shape[channel_axis]);
  return weights.shape;
}

std::int64_t input_channels(const Graph& graph, const Node& node) {
  require_rank("the input", operand(graph, node, 0), 4);
  return operand(graph, node, 0).shape[3];
}

Shape conv_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const Shape& weights = checked_weights(graph, node, result, 4, 0);
  const std::int64_t channels = input_channels(graph, node);
  require(channels % weights[3] == 0, "{} input channels, but the weights have {}", channels,
          weights[3]);
  const std::int64_t groups = channels / weights[3];
  require(weights[0] % groups == 0, "{} output channels do not divide into {} groups", weights[0],
          groups);
  return windowed_shape(graph, node, weights[0]);
}

Shape depthwise_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const Shape& weights = checked_weights(graph, node, result, 4, 3);
  const std::int64_t channels = input_channels(graph, node);
  require(weights[0] == 1, "the weights must be [1,rows,columns,channels], not {}",
          to_string(weights));
  require(weights[3] % channels == 0, "{} input channels, but the weights' {} are no multiple",
          channels, weights[3]);
  return windowed_shape(graph, node, weights[3]);
}

Shape fully_connected_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const Shape& weights = checked_weights(graph, node, result, 2, 0);
  Shape shape = operand(graph, node, 0).shape;
  const bool keep_dims = node.get<bool>("keep_dims");
  const bool fits = keep_dims ? !shape.empty() && shape.back() == weights[1]
                              : element_count(shape) % weights[1] == 0;
  require(fits, "the input is {}, but the weights take rows of {}", to_string(shape), weights[1]);
  if (!keep_dims) return {element_count(shape) / weights[1], weights[0]};
  shape.back() = weights[0];
  return shape;
}

/// A sum is in units of input scale x weight scale.
std::vector<double> real_factors(const Graph& graph, const Node& node, const ResultInfo& result) {
  const float input_scale = scale_of(operand(graph, node, 0));
  const ScalePrecision precision = precision_of(node);
  std::vector<double> factors;
  for (const float weight_scale : operand(graph, node, 1).quantization.scales) {
    factors.push_back(scale_ratio(precision, input_scale, weight_scale, scale_of(result)));
  }
  return factors;
}

Factors multipliers(const Graph& graph, const Node& node, const ResultInfo& result) {
  const std::vector<double> reals = real_factors(graph, node, result);
  std::vector<Multiplier> factors(reals.size());
  std::ranges::transform(reals, factors.begin(), to_multiplier);
  return factors;
}

Factors fully_connected_factors(const Graph& graph, const Node& node, const ResultInfo& result) {
  // Both methods refuse the same scales.
  Factors fixed_point = multipliers(graph, node, result);
  const bool has_multiplier = node.choice<Method>("method") == Method::kFixedPoint ||
                              node.get<std::int64_t>("multiplier_bits") < kMultiplierBits;
  if (has_multiplier) return fixed_point;
  return real_factors(graph, node, result);
}

template <int kChannelAxis>
std::int64_t weights_per_channel(const Graph& graph, const Node& node) {
  const Shape& weights = operand(graph, node, 1).shape;
  return element_count(weights) / weights[kChannelAxis];
}

/// For the channel where that is greatest, |bias| + the sum of |weight| x the input's reach.
template <int kChannelAxis>
std::int64_t greatest_sum(const Graph& graph, const Node& node) {
  const GraphTensor& input = operand(graph, node, 0);
  const GraphTensor& weights = operand(graph, node, 1);
  const std::int64_t channels = weights.shape[kChannelAxis];
  std::vector<std::int64_t> sums(channels);
  if (node.inputs.size() > 2) sums = operand(graph, node, 2).constant.value().to<std::int64_t>();
  for (std::int64_t& sum : sums) sum = std::abs(sum);

  const std::int64_t reach = reach_of(input.type, zero_point_of(input));
  const std::int64_t run = kChannelAxis == 0 ? weights_per_channel<0>(graph, node) : 1;
  const std::int32_t zero_point = zero_point_of(weights);
  std::int64_t position = 0;
  for (const std::int16_t weight : weights.constant.value().to<std::int16_t>()) {
    sums[position++ / run % channels] += std::abs(weight - zero_point) * reach;
  }
  return std::ranges::max(sums);
}

/// Whether 8-bit values meet constant weights of a whole byte, and give 8-bit results.
bool has_fixed_bytes(const Graph& graph, const Node& node, const ResultInfo& result) {
  const auto is_constant = [&](TensorId id) { return graph.tensor(id).constant.has_value(); };
  return lite::takes_bytes(graph, node, result) && result.type != ElementType::kInt16 &&
         operand(graph, node, 1).type != ElementType::kInt4 &&
         std::all_of(node.inputs.begin() + 1, node.inputs.end(), is_constant);
}

}  // namespace

std::vector<Operator> convolutions() {
  const AttributeDefinitions common = joined({{activation_attribute(), scale_precision_attribute()},
                                              accumulator_attributes(),
                                              requantization_attributes()});
  const AttributeDefinitions window_attributes =
      joined({{stride_attribute(),
               {"dilation", Integers{1, 1}, "rows and columns from one tap to the next"},
               padding_attribute()},
              common});
  return {
      {.name = "tflite.conv_2d",
       .summary = "Convolves NHWC with OHWI weights, in input channels / I groups.",
       .inputs = {"input", "weights", "bias?"},
       .attributes = window_attributes,
       .shape_rule = conv_shape,
       .factor_rule = multipliers,
       .mac_rule = weights_per_channel<0>,
       .sum_rule = greatest_sum<0>,
       .expansion = lite::expand_convolution,
       .is_primitive = has_fixed_bytes,
       .types = lite::kReal},
      {.name = "tflite.depthwise_conv_2d",
       .summary = "Convolves each NHWC channel with its own filters, of [1,H,W,O] weights.",
       .inputs = {"input", "weights", "bias?"},
       .attributes = window_attributes,
       .shape_rule = depthwise_shape,
       .factor_rule = multipliers,
       .mac_rule = weights_per_channel<3>,
       .sum_rule = greatest_sum<3>,
       .expansion = lite::expand_convolution,
       .is_primitive = has_fixed_bytes,
       .types = lite::kReal},
      {.name = "tflite.fully_connected",
       .summary = "Multiplies each row of I inputs by [O,I] weights.",
       .inputs = {"input", "weights", "bias?"},
       .attributes =
           joined({{{"keep_dims", false, "keep the input's leading axes, not one axis of rows"},
                    choice_attribute("method", Method::kFixedPoint,
                                     "scale by a multiplier, or in float64"),
                    optional_attribute("asymmetric_inputs", false,
                                       "give a float input a zero point, to meet integer weights")},
                   common}),
       .shape_rule = fully_connected_shape,
       .factor_rule = fully_connected_factors,
       .mac_rule = weights_per_channel<0>,
       .sum_rule = greatest_sum<0>,
       .expansion = lite::expand_fully_connected,
       .is_primitive = has_fixed_bytes,
       .types = lite::kReal},
  };
}

}  // namespace mlasim::operators
