// Operators that sum the products of an input with weights.

#include <algorithm>

#include "kernels/graph/compose/convolutions.hpp"
#include "kernels/graph/operators/tflite/formulas.hpp"

namespace mlasim::lite {
namespace {

constexpr std::int64_t kMaxStride = 65535;

using Multiply = std::function<Expr(const Expr& x, const Product& product)>;

/// How a layer meets its weights.
struct Layer {
  std::int64_t channel_axis = 0;  ///< Of the weights.
  /// For float inputs with integer weights, the axes that are quantized together, and how.
  Shape hybrid_axes;
  bool asymmetric = false;
};

std::optional<Expr> bias_of(const Expansion& node, std::int64_t channels) {
  if (!node.has(2)) return std::nullopt;
  const Expr bias = node.operand(2);
  require(bias.size() == channels, "{} output channels, but the bias has {}", channels,
          bias.size());
  return reshape(bias, {channels});
}

/// The runtimes add a float bias last.
Expr float_layer(const Use& use, const Expr& x, const std::optional<Expr>& bias, const Layer& layer,
                 const Multiply& multiply) {
  const auto of_steps = [&](const Expr& steps) { return multiply(steps, {}); };
  if (use.input(1).type != kFloat32) {
    require(!layer.hybrid_axes.empty(), "the weights must be float32, not {}",
            name_of(use.input(1).type));
  }
  const Expr sum =
      use.input(1).type == kFloat32
          ? multiply(x, {.accumulator = kFloat32})
          : hybrid_product(x, layer.hybrid_axes, layer.asymmetric, use.input(1), of_steps);
  if (bias) require_type("the bias", bias->type(), {kFloat32});
  return activated(use, bias ? sum + *bias : sum);
}

Expr weighted(const Expansion& node, const Use& use, const Expr& x, const Layer& layer,
              const Multiply& multiply) {
  const GraphTensor& weights = use.input(1);
  const auto& [scales, zero_points, axis] = weights.quantization;
  require(scales.size() <= 1 || axis == layer.channel_axis,
          "the weights' scales must lie along axis {}, not {}", layer.channel_axis, axis);
  std::optional<Expr> bias = bias_of(node, weights.shape[layer.channel_axis]);
  if (is_float(x.type())) return float_layer(use, x, bias, layer, multiply);

  if (weights.type != x.type() && weights.type != kInt4) {
    require_type("the weights", weights.type, {x.type() == kUint8 ? kUint8 : kInt8});
  }
  require(std::ranges::count(zero_points, use.zero_point(1)) == std::ssize(zero_points),
          "the weights' channels must share one zero point");
  const ElementType accumulator = accumulator_type(use);
  if (bias) {
    require_type("the bias", bias->type(), {kInt16, kInt32, accumulator});
    bias = cast(*bias, accumulator);
  }
  const Expr sum =
      accumulated(use, multiply(x, {accumulator, use.zero_point(), use.zero_point(1), bias}));
  require_type("the result", use.result.type, {x.type(), kInt8, kInt16, kInt32});
  if (use.result.type == kInt32 && use.name() == "batch_matmul") return cast(sum, kInt32);
  return requantize(sum, product_requantization(use, accumulator == kInt64), use.result.type);
}

Exprs transposed_convolution(const Expansion& node) {
  const Use use = use_of(node);
  require_rank("the input", use.input(), 4);
  require_rank("the weights", use.input(1), 4);
  const Shape& input = use.input().shape;
  const Shape& weights = use.input(1).shape;
  require(input[3] == weights[3], "{} input channels, but the weights have {}", input[3],
          weights[3]);
  const Integers size = pair_of(node, "size", kMaxElements);
  Sliding sliding{.stride = pair_of(node, "stride", kMaxStride)};
  sliding.before = transposed_padding(use);
  for (const std::size_t i : {0, 1}) {
    const std::int64_t whole = (input[i + 1] - 1) * sliding.stride[i] + weights[i + 1];
    sliding.after.push_back(whole - sliding.before[i] - size[i]);
  }
  const Layer layer{.hybrid_axes = {1, 2, 3}, .asymmetric = true};
  return {weighted(node, use, node.operand(0), layer, [&](const Expr& x, const Product& product) {
    return convolve_transposed(x, node.operand(1), sliding, product);
  })};
}

Exprs batch_product(const Expansion& node) {
  const Use use = use_of(node);
  const Expr a = node.operand(0);
  const Expr b = node.operand(1);
  require(a.rank() >= 2 && b.rank() >= 2, "shapes {} and {} are not both of matrices",
          to_string(a.shape()), to_string(b.shape()));
  const bool transposed = use.flag("adj_y");
  const Layer layer{b.rank() - (transposed ? 2 : 1), {a.rank() - 1}, use.flag("asymmetric_inputs")};
  return {weighted(
      node, use, use.flag("adj_x") ? move_axis(a, -1, -2) : a, layer,
      [&](const Expr& x, const Product& product) { return matmul(x, b, product, transposed); })};
}

/// A volume's strides and dilations, with no padding yet.
Sliding volume_sliding(const Expansion& node, const Use& use) {
  require_rank("the input", use.input(), 5);
  require_rank("the weights", use.input(1), 5);
  Sliding sliding{node.get<Integers>("stride"), node.get<Integers>("dilation")};
  const auto fits = [](std::int64_t value) { return value >= 1 && value <= kMaxStride; };
  for (const Shape& steps : {sliding.stride, sliding.dilation}) {
    require(steps.size() == 3 && std::ranges::all_of(steps, fits),
            "a stride or dilation is {}, but must be three numbers from 1 to {}", to_string(steps),
            kMaxStride);
  }
  return sliding;
}

Exprs volume_convolution(const Expansion& node) {
  const Use use = use_of(node);
  Sliding sliding = volume_sliding(node, use);
  for (std::size_t i = 0; i < 3 && node.choice<PaddingScheme>("padding") == PaddingScheme::kSame;
       ++i) {
    const std::int64_t span = (use.input(1).shape[i] - 1) * sliding.dilation[i] + 1;
    const std::int64_t last = (use.input().shape[i + 1] - 1) % sliding.stride[i] + 1;
    const std::int64_t total = std::max<std::int64_t>(span - last, 0);
    sliding.before.push_back(total / 2);
    sliding.after.push_back(total - total / 2);
  }
  return {weighted(node, use, node.operand(0), {.channel_axis = 4},
                   [&](const Expr& x, const Product& product) {
                     return convolve(x, move_axis(node.operand(1), 4, 0), sliding, product);
                   })};
}

Exprs transposed_volume_convolution(const Expansion& node) {
  const Use use = use_of(node);
  Sliding sliding = volume_sliding(node, use);
  const Shape& input = use.input().shape;
  const Shape& weights = use.input(1).shape;
  require(input[4] == weights[4], "{} input channels, but the weights have {}", input[4],
          weights[4]);
  const auto& size = node.get<Integers>("size");
  require(size.size() == 3, "'size' is {}, but must be three numbers", to_string(size));
  validate(size);
  const bool same = node.choice<PaddingScheme>("padding") == PaddingScheme::kSame;
  sliding.before = transposed_padding(use);
  for (std::size_t i = 0; i < 3; ++i) {
    const std::int64_t span = (weights[i] - 1) * sliding.dilation[i] + 1;
    const std::int64_t last_start = (input[i + 1] - 1) * sliding.stride[i];
    const std::int64_t least = last_start + (same ? 1 : span);
    require(size[i] >= least && size[i] < least + sliding.stride[i],
            "the result's axis {} has {} elements, but an input of {} gives from {} to {}", i + 1,
            size[i], input[i + 1], least, least + sliding.stride[i] - 1);
    sliding.after.push_back(last_start + span - sliding.before[i] - size[i]);
  }
  return {weighted(
      node, use, node.operand(0), {.channel_axis = 3}, [&](const Expr& x, const Product& product) {
        return convolve_transposed(x, move_axis(node.operand(1), 3, 0), sliding, product);
      })};
}

}  // namespace

Exprs expand_convolution(const Expansion& node) {
  const Use use = use_of(node);
  require_rank("the input", use.input(), 4);
  require_rank("the weights", use.input(1), 4);
  const bool depthwise = use.name() == "depthwise_conv_2d";
  Expr weights = node.operand(1);
  require(!depthwise || weights.extent(0) == 1,
          "the weights must be [1,rows,columns,channels], not {}", to_string(weights.shape()));
  if (depthwise) weights = transpose(weights, {3, 1, 2, 0});
  require(use.input().shape[3] % weights.extent(3) == 0,
          "{} input channels, but the weights have {}", use.input().shape[3], weights.extent(3));

  const auto [rows, columns] = window_of(node.outer(), node.node());
  const Sliding sliding{{rows.stride, columns.stride},
                        {rows.dilation, columns.dilation},
                        {rows.pad_before, columns.pad_before},
                        {rows.pad_after, columns.pad_after}};
  const std::vector<float>& scales = use.input(1).quantization.scales;
  const bool scales_differ =
      std::ranges::adjacent_find(scales, std::not_equal_to{}) != scales.end();
  const Layer layer{depthwise ? 3 : 0, {1, 2, 3}, depthwise || scales_differ};
  return {weighted(node, use, node.operand(0), layer, [&](const Expr& x, const Product& product) {
    return conv2d(x, weights, sliding, product);
  })};
}

Exprs expand_fully_connected(const Expansion& node) {
  const Use use = use_of(node);
  require_rank("the weights", use.input(1), 2);
  const Expr weights = node.operand(1);
  const std::int64_t length = weights.extent(1);
  Shape shape = use.input().shape;
  const bool keep_dims = node.get<bool>("keep_dims");
  const bool fits =
      keep_dims ? !shape.empty() && shape.back() == length : element_count(shape) % length == 0;
  require(fits, "the input is {}, but the weights take rows of {}", to_string(shape), length);

  const Expr result = weighted(
      node, use, reshape(node.operand(0), {-1, length}), {0, {1}, use.flag("asymmetric_inputs")},
      [&](const Expr& x, const Product& product) { return matmul(x, weights, product, true); });
  if (!keep_dims) return {result};
  shape.back() = weights.extent(0);
  return {reshape(result, shape)};
}

void add_products(Rows& rows) {
  using namespace operators;
  const AttributeDefinitions scaling =
      joined({{scale_precision_attribute()}, requantization_attributes()});
  add_row(rows, "tflite.transpose_conv", "Spreads each NHWC pixel over the result by OHWI weights.",
          {"input", "weights", "bias?"}, kReal, transposed_convolution,
          joined({{required_attribute("size", Shape{}, "the result's rows and columns"),
                   stride_attribute(), padding_attribute(), activation_attribute()},
                  scaling}));
  add_row(rows, "tflite.batch_matmul", "Multiplies matrices, whose leading axes broadcast.",
          {"a", "b"}, "int8, int16, float32", batch_product,
          joined({{flag_attribute("adj_x", "transpose a's matrices"),
                   flag_attribute("adj_y", "transpose b's matrices"),
                   flag_attribute("asymmetric_inputs",
                                  "give a float a zero point, to meet an integer b")},
                  scaling}));
  const AttributeDefinitions of_volumes = {
      {"stride", Shape{1, 1, 1}, "steps from one window to the next"},
      {"dilation", Shape{1, 1, 1}, "steps from one tap to the next"},
      padding_attribute(),
      activation_attribute()};
  add_row(rows, "tflite.conv_3d", "Convolves NDHWC with DHWIO weights.",
          {"input", "weights", "bias?"}, kFloat, volume_convolution, of_volumes);
  add_row(rows, "tflite.conv_3d_transpose",
          "Spreads each NDHWC voxel over the result by DHWOI weights.",
          {"input", "weights", "bias?"}, kFloat, transposed_volume_convolution,
          joined({{required_attribute("size", Shape{}, "the result's depths, rows and columns")},
                  of_volumes}));
}

}  // namespace mlasim::lite
