// TOSA's convolutions, pools and matrix product. Floats are summed in float32 whatever `acc_type`
// says, and rounded once to the result's type.

#include <algorithm>
#include <bit>

#include "kernels/graph/compose/convolutions.hpp"
#include "kernels/graph/operators/tosa/rules.hpp"

namespace mlasim::tosa {
namespace {

using enum ElementType;

constexpr std::string_view kTypes =
    "int8, int16, float8e4m3, float8e5m2, float16, bfloat16, float32";

/// Types that go together.
struct Mode {
  ElementType input;
  ElementType weights;
  ElementType accumulator;
  ElementType result;
};

constexpr std::array kConvolutionModes = {Mode{kInt8, kInt8, kInt32, kInt32},
                                          Mode{kInt8, kInt4, kInt32, kInt32},
                                          Mode{kInt16, kInt8, kInt48, kInt48},
                                          Mode{kFloat8E4M3, kFloat8E4M3, kFloat16, kFloat16},
                                          Mode{kFloat8E5M2, kFloat8E5M2, kFloat16, kFloat16},
                                          Mode{kFloat8E4M3, kFloat8E4M3, kFloat32, kFloat32},
                                          Mode{kFloat8E5M2, kFloat8E5M2, kFloat32, kFloat32},
                                          Mode{kFloat16, kFloat16, kFloat32, kFloat16},
                                          Mode{kFloat16, kFloat16, kFloat16, kFloat16},
                                          Mode{kBfloat16, kBfloat16, kFloat32, kBfloat16},
                                          Mode{kFloat32, kFloat32, kFloat32, kFloat32}};

bool is_float8(ElementType type) { return type == kFloat8E4M3 || type == kFloat8E5M2; }

/// As MLIR, the flatbuffers and this program spell each type.
constexpr std::array kAccumulatorNames = {"i32",   "i48",  "f16",  "f32",     "int32",
                                          "int48", "fp16", "fp32", "float16", "float32"};

ElementType asked_accumulator(const Expansion& node) {
  const auto& name = node.get<std::string>("acc_type");
  if (name.starts_with('i')) return name.ends_with("32") ? kInt32 : kInt48;
  return name.ends_with("32") ? kFloat32 : kFloat16;
}

AttributeDefinition accumulator_attribute() {
  AttributeDefinition definition =
      required_attribute("acc_type", std::string(), "the least that a sum must be held in");
  definition.choices = kAccumulatorNames;
  return definition;
}

/// Refuses a window whose last step does not end at the edge of the padded input.
Sliding checked_sliding(const Expansion& node, const Expr& x, const Shape& kernel) {
  const std::int64_t axes = std::ssize(kernel);
  require_list("'pad'", node.get<Integers>("pad"), 2 * axes, 0);
  Sliding sliding = sliding_of(node.node());
  if (!node.node().attributes.contains("dilation")) sliding.dilation.assign(axes, 1);
  require_list("'stride'", sliding.stride, axes, 1);
  require_list("'dilation'", sliding.dilation, axes, 1);
  for (std::int64_t i = 0; i < axes; ++i) {
    const std::int64_t padded = sliding.before[i] + x.extent(i + 1) + sliding.after[i];
    const std::int64_t reach = (kernel[i] - 1) * sliding.dilation[i] + 1;
    require(reach <= padded && (padded - reach) % sliding.stride[i] == 0,
            "along axis {}, a window that spans {} must cross the padded input of {} in whole "
            "strides of {}",
            i + 1, reach, padded, sliding.stride[i]);
  }
  return sliding;
}

/// Both factors of a sum of products, and how to sum them.
struct Terms {
  Expr input;
  Expr weights;
  Product product;
};

/// The array takes constant zero points off by itself. A computed one is taken off beforehand.
Terms terms_of(const Expansion& node, std::size_t zero_points, ElementType result) {
  const auto centered = [](const Expr& x, const ZeroPoint& zero) {
    return zero.computed ? binary(Binary::kSub, x, *zero.computed, kInt16) : x;
  };
  const ZeroPoint of_input = zero_point(node, zero_points, node.info(0).type);
  const ZeroPoint of_weights = zero_point(node, zero_points + 1, node.info(1).type);
  return {centered(node.operand(0), of_input),
          centered(node.operand(1), of_weights),
          {is_float(result) ? kFloat32 : result, of_input.fixed, of_weights.fixed}};
}

ElementType convolution_result(const Expansion& node, std::int64_t rank) {
  const ElementType input = first(node).type();
  const ElementType weights = node.info(1).type;
  const ElementType accumulator = asked_accumulator(node);
  const auto* mode = std::ranges::find_if(kConvolutionModes, [&](const Mode& each) {
    return each.input == input && each.weights == weights && each.accumulator == accumulator;
  });
  require(mode != kConvolutionModes.end(), "it takes no {} input with {} weights and sums in {}",
          name_of(input), name_of(weights), name_of(accumulator));
  require_rank(node, 0, rank);
  require_rank(node, 1, rank);
  operand_of(node, 2, {mode->result});
  require_rank(node, 2, 1);
  return mode->result;
}

/// With the weights as [outputs, taps..., channels of a group], and the bias.
Terms convolution_terms(const Expansion& node, ElementType result, bool depthwise) {
  Terms terms = terms_of(node, 3, result);
  Expr& weights = terms.weights;
  const std::int64_t channels = weights.extent(depthwise ? 2 : -1);
  require(terms.input.extent(-1) == channels, "{} input channels, but the weights {} have {}",
          terms.input.extent(-1), to_string(weights.shape()), channels);
  if (depthwise) {
    weights = move_axis(reshape(weights, {weights.extent(0), weights.extent(1), -1, 1}), 2, 0);
  }
  const Expr bias = node.operand(2);
  require(bias.size() == 1 || bias.size() == weights.extent(0),
          "'bias' must have 1 entry or {}, one for each output channel, but has {}",
          weights.extent(0), bias.size());
  terms.product.bias = broadcast_to(cast(bias, terms.product.accumulator), {weights.extent(0)});
  return terms;
}

template <int kRank, bool kDepthwise = false>
Exprs convolution(const Expansion& node) {
  const ElementType result = convolution_result(node, kRank);
  const auto [x, weights, product] = convolution_terms(node, result, kDepthwise);
  const Shape kernel(weights.shape().begin() + 1, weights.shape().end() - 1);
  return {cast(convolve(x, weights, checked_sliding(node, x, kernel), product), result)};
}

Exprs transposed_convolution(const Expansion& node) {
  const ElementType result = convolution_result(node, 4);
  const auto [x, weights, product] = convolution_terms(node, result, false);
  const auto& padding = node.get<Integers>("out_pad");
  require_list("'stride'", node.get<Integers>("stride"), 2, 1);
  require_list("'out_pad'", padding, 4, -kMaxElements);
  for (std::int64_t i = 0; i < 4; ++i) {
    require(padding[i] > -weights.extent(1 + i / 2),
            "'out_pad' {} must take off less than the kernel, which is {} by {}",
            to_string(padding), weights.extent(1), weights.extent(2));
  }
  return {cast(convolve_transposed(x, weights, sliding_of(node.node()), product), result)};
}

/// The declared type if there is a choice.
ElementType product_result(const Expansion& node) {
  const ElementType a = first(node).type();
  if (is_float8(a)) {
    operand_of(node, 1, {kFloat8E4M3, kFloat8E5M2});
  } else {
    operand_of(node, 1, {a});
  }
  if (!is_float(a)) return a == kInt8 ? kInt32 : kInt48;
  const bool narrow = (a == kFloat16 || is_float8(a)) && node.declared().type != kFloat32;
  return narrow ? kFloat16 : kFloat32;
}

Exprs matrix_product(const Expansion& node) {
  const ElementType result = product_result(node);
  require_rank(node, 0, 3);
  require_rank(node, 1, 3);
  const auto [a, b, product] = terms_of(node, 2, result);
  const bool paired = a.extent(0) == b.extent(0) || a.extent(0) == 1 || b.extent(0) == 1;
  require(paired && a.extent(2) == b.extent(1),
          "'a' and 'b' must be [N,H,C] and [N,C,W], but are {} and {}", to_string(a.shape()),
          to_string(b.shape()));
  return {cast(matmul(a, b, product), result)};
}

Sliding pool_sliding(const Expansion& node, const Expr& x) {
  const auto& kernel = node.get<Integers>("kernel");
  require_rank(node, 0, 4);
  require_list("'kernel'", kernel, 2, 1);
  const auto& padding = node.get<Integers>("pad");
  require_list("'pad'", padding, 4, 0);
  for (std::size_t i = 0; i < padding.size(); ++i) {
    require(padding[i] < kernel[i / 2], "'pad' {} must be less than the kernel {}",
            to_string(padding), to_string(kernel));
  }
  return checked_sliding(node, x, kernel);
}

Exprs max_pool(const Expansion& node) {
  const Expr x = first(node);
  const Fold op = is_float(x.type()) && ignores_nan(node.node()) ? Fold::kMaxNumber : Fold::kMax;
  return {pool2d(op, x, node.get<Integers>("kernel"), pool_sliding(node, x))};
}

/// Just over 1 / `count`, so that a tie rounds away from zero.
Multiplier reciprocal_of(std::int64_t count) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
  return {saturate((((std::int64_t{1} << 30) + 1) << bits) / count), 30 + bits};
}

Expr integer_mean(const Expr& sums, const Tensor& counts, const ZeroPoint& from,
                  const ZeroPoint& to, ElementType type) {
  Graph& graph = sums.graph();
  const Shape each = counts.integers();
  if (!from.computed && !to.computed && std::ranges::count(each, each.front()) == counts.size()) {
    return rescale(sums,
                   {.multipliers = {reciprocal_of(each.front())},
                    .input_zero_point = static_cast<std::int32_t>(each.front() * from.fixed),
                    .output_zero_point = to.fixed},
                   type);
  }
  Shape multipliers;
  Shape shifts;
  for (const std::int64_t count : each) {
    multipliers.push_back(reciprocal_of(count).value);
    shifts.push_back(reciprocal_of(count).shift);
  }
  const auto table = [&](const Shape& entries) {
    return constant(graph, Tensor::of_integers(kInt32, counts.shape(), entries));
  };
  const Expr mean = scale_elements(sums - table(each) * from.value(graph), table(multipliers),
                                   table(shifts), RoundingMode::kSingle);
  return cast(binary(Binary::kAdd, mean, to.value(graph), kInt64), type, ResultOverflow::kSaturate);
}

Exprs average_pool(const Expansion& node) {
  const Expr x = first(node);
  const ElementType type = x.type();
  const ElementType held = is_float(type) ? kFloat32 : kInt32;
  const ElementType asked = asked_accumulator(node);
  require(is_float8(type) ? asked == kFloat16
                          : asked == held || (type == kFloat16 && asked == kFloat16),
          "it takes no {} input with sums in {}", name_of(type), name_of(asked));
  const ZeroPoint from = zero_point(node, 1, type);
  const ZeroPoint to = zero_point(node, 2, type);
  const Sliding sliding = pool_sliding(node, x);
  const auto& kernel = node.get<Integers>("kernel");
  const Expr sums = pool2d(Fold::kSum, x, kernel, sliding, held);
  const Expr counts = taps_inside(x, kernel, sliding, held);
  if (is_float(type)) return {binary(Binary::kDivide, sums, counts, type)};
  const Tensor values = *node.graph().tensor(counts.id()).constant;
  return {integer_mean(sums, values, from, to, type)};
}

AttributeDefinition list_attribute(std::string_view name, std::string_view help) {
  return required_attribute(name, Integers{}, help);
}

AttributeDefinition pad_attribute() {
  return list_attribute("pad", "before and after each axis that the window slides along");
}

AttributeDefinition stride_attribute() {
  return list_attribute("stride", "steps between windows, along each of those axes");
}

Operator convolution_row(std::string_view name, std::string_view summary,
                         decltype(Operator::expansion) expansion, AttributeDefinitions geometry) {
  geometry.push_back(accumulator_attribute());
  geometry.push_back(local_bound_attribute());
  return row(name, summary, {"input", "weight", "bias", "input_zp", "weight_zp"}, kTypes, expansion,
             std::move(geometry));
}

}  // namespace

Rows window_rows() {
  const AttributeDefinitions sliding = {pad_attribute(), stride_attribute(),
                                        list_attribute("dilation", "steps between taps")};
  const AttributeDefinition kernel = list_attribute("kernel", "the window's rows and columns");
  return {
      convolution_row("tosa.conv2d", "Convolves [N,H,W,C] with [outputs,rows,columns,C].",
                      convolution<4>, sliding),
      convolution_row("tosa.conv3d", "Convolves [N,D,H,W,C] with [outputs,depths,rows,columns,C].",
                      convolution<5>, sliding),
      convolution_row(
          "tosa.depthwise_conv2d",
          "Convolves each channel of [N,H,W,C] with its M filters of [rows,columns,C,M].",
          convolution<4, true>, sliding),
      convolution_row("tosa.transpose_conv2d",
                      "Spreads each pixel of [N,H,W,C] through [outputs,rows,columns,C].",
                      transposed_convolution,
                      {list_attribute("out_pad", "added to the top, bottom, left and right"),
                       list_attribute("stride", "rows and columns between the inputs' places")}),
      row("tosa.matmul", "Multiplies [N,H,C] by [N,C,W]. Either N may be 1.",
          {"a", "b", "a_zp", "b_zp"}, kTypes, matrix_product),
      row("tosa.max_pool2d", "The greatest in each window of [N,H,W,C].", {"input"}, kTypes,
          max_pool, {kernel, stride_attribute(), pad_attribute(), nan_mode_attribute()}),
      row("tosa.avg_pool2d", "The mean of each window of [N,H,W,C], leaving out padding.",
          {"input", "input_zp", "output_zp"}, kTypes, average_pool,
          {kernel, stride_attribute(), pad_attribute(), accumulator_attribute()})};
}

}  // namespace mlasim::tosa
