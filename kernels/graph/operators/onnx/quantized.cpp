// Operators on quantized integers: ONNX's, ONNX Runtime's, and what QDQ patterns become.
//
// With the `float` method an integer sum is scaled in float32, as ONNX Runtime does it. With
// `fixed-point`, which needs constant scales, every step is in integers. Ties go to even.

#include <numeric>

#include "kernels/graph/compose/convolutions.hpp"
#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/onnx/geometry.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

Expr required(const Expansion& node, std::size_t position) {
  const std::optional<Expr> given = optional_operand(node, position);
  require(given.has_value(), "{} is missing", node.node().op->inputs[position]);
  return *given;
}

Expr stored_operand(const Expansion& node, std::size_t position) {
  Expr x = required(node, position);
  require(!is_float(x.type()) && bits_of(x.type()) <= 16 && x.type() != kBool,
          "{} is {}, which is no quantized type", node.node().op->inputs[position],
          name_of(x.type()));
  return x;
}

/// Scales or zero points as `type`, and as a scalar if they are one number.
Expr parameters(const Expansion& node, std::size_t position, ElementType type = kFloat32) {
  const std::optional<Expr> given = optional_operand(node, position);
  if (!given) return scalar(node.graph(), type, 0);
  return cast(given->size() == 1 ? reshape(*given, {}) : *given, type);
}

Expr parameter(const Expansion& node, std::size_t position, ElementType type = kFloat32) {
  Expr one = parameters(node, position, type);
  require(one.rank() == 0, "{} must be one number", node.node().op->inputs[position]);
  return one;
}

/// A zero point that instructions can hold: a constant that is the same everywhere.
std::optional<std::int32_t> plain_zero_point(const Expansion& node, std::size_t position) {
  const auto place = place_of(node.node(), position);
  if (!place) return 0;
  if (!node.info(*place).constant) return std::nullopt;
  const Shape values = node.integers(*place);
  if (std::ranges::count(values, values.front()) != std::ssize(values)) return std::nullopt;
  return static_cast<std::int32_t>(values.front());
}

std::int32_t zero_point(const Expansion& node, std::size_t position) {
  const std::optional<std::int32_t> plain = plain_zero_point(node, position);
  require(plain.has_value(), "{} must be one constant", node.node().op->inputs[position]);
  return *plain;
}

double one_scale(const Expansion& node, std::size_t position) {
  const std::vector<double> values = optional_reals(node, position);
  require(values.size() == 1, "{} must be one constant", node.node().op->inputs[position]);
  return values.front();
}

bool in_fixed_point(const Expansion& node) {
  return node.choice<Method>("method") == Method::kFixedPoint;
}

/// The result whose scale is input `scale`, and whose zero point is the next.
struct Target {
  const Expansion& node;
  std::size_t scale;

  ElementType type() const { return stored_operand(node, scale + 1).type(); }

  FixedScaling scaling(const std::vector<double>& factors) const {
    FixedScaling made{.multipliers = {},
                      .rounding = Rounding::kTiesToEven,
                      .output_zero_point = zero_point(node, scale + 1)};
    for (const double factor : factors) made.multipliers.push_back(to_multiplier(factor));
    const auto bound = [&](const char* name) {
      return to_integer(node.get<double>(name), Rounding::kTiesToEven, 0, {});
    };
    if (node.given("min")) made.range.min = bound("min");
    if (node.given("max")) made.range.max = bound("max");
    return made;
  }

  /// Of a float that has its zero point.
  Expr stored(const Expr& x) const { return bounded(node, cast(x, type())); }

  /// Of a float that counts steps.
  Expr rounded(const Expr& steps) const {
    return stored(round(steps, Rounding::kTiesToEven) + parameter(node, scale + 1));
  }
};

/// Where a product's inputs are in its row. The first is always the left operand.
struct Places {
  std::size_t input_zero_point;
  std::size_t weights;
  std::size_t weight_zero_point;
};
constexpr Places kOfInteger = {2, 1, 3};
constexpr Places kOfLinear = {2, 3, 5};
constexpr std::size_t kInputScale = 1;
constexpr std::size_t kWeightScale = 4;
constexpr std::size_t kResultScale = 6;
constexpr std::size_t kBias = 8;

/// The array's zero points are int16. A uint16 operand with a greater one moves down by this, with
/// its zero point, and so becomes int16 too.
std::int32_t signing_offset(const Expr& x, std::int32_t zero_point) {
  return x.type() == kUint16 && zero_point > greatest_of(kInt16) ? 1 << 15 : 0;
}

/// The product for operands that are centred.
Product integer_product(const Expansion& node, const Places& places) {
  const Expr input = stored_operand(node, 0);
  const Expr weights = stored_operand(node, places.weights);
  const auto left_of = [&](const Expr& x, std::size_t position) {
    const std::int32_t plain = plain_zero_point(node, position).value_or(0);
    return plain - signing_offset(x, plain);
  };
  return {.accumulator = size_of(input.type()) > 1 || size_of(weights.type()) > 1 ? kInt48 : kInt32,
          .input_zero_point = left_of(input, places.input_zero_point),
          .weight_zero_point = left_of(weights, places.weight_zero_point)};
}

/// `x` less what the array cannot take of its zero point. A list of them lies along `axis`.
Expr centred(const Expansion& node, const Expr& x, std::size_t position, std::int64_t axis) {
  if (const std::optional<std::int32_t> plain = plain_zero_point(node, position)) {
    const std::int32_t offset = signing_offset(x, *plain);
    return offset == 0 ? x : binary(Binary::kSub, x, scalar(node.graph(), kInt32, offset), kInt16);
  }
  const ElementType type = size_of(x.type()) == 1 ? kInt16 : kInt32;
  const Expr zero = parameters(node, position, type);
  Expr less = binary(Binary::kSub, x,
                     zero.rank() == 1 ? along_axis(zero, x.axis(axis), x.rank()) : zero, type);
  require(less.shape() == x.shape(), "zero points of {} do not fit {}", to_string(zero.shape()),
          to_string(x.shape()));
  return less;
}

Expr convolved(const Expansion& node, const Places& places, const Product& product) {
  const bool transposed = node.node().attributes.contains("output_padding");
  return convolution(
      node, centred(node, image_of(node, node.operand(0)), places.input_zero_point, -1),
      centred(node, required(node, places.weights), places.weight_zero_point, transposed ? 1 : 0),
      product);
}

Expr multiplied(const Expansion& node, const Places& places, Product product) {
  const Expr a = node.operand(0);
  const bool transposed = is_set(node, "transB");
  const Expr b =
      centred(node, required(node, places.weights), places.weight_zero_point, transposed ? -2 : -1);
  const Expr zero = parameters(node, places.input_zero_point, product.accumulator);
  if (plain_zero_point(node, places.input_zero_point) || zero.rank() > 0 || b.rank() != 2) {
    return matrix_product(centred(node, a, places.input_zero_point, -2), b, product, transposed);
  }
  // A zero point that is computed adds the same to each row, so the array keeps its 8 bits.
  const std::int64_t depth = transposed ? 1 : 0;
  const Expr columns = reshape(reduce(Fold::kSum, b, {depth}, product.accumulator), {-1}) -
                       b.extent(depth) * product.weight_zero_point;
  return matrix_product(a, b, product, transposed) - columns * zero;
}

Exprs conv_integer(const Expansion& node) {
  return {laid_out(node, convolved(node, kOfInteger, integer_product(node, kOfInteger)))};
}

Exprs mat_mul_integer(const Expansion& node) {
  return {multiplied(node, kOfInteger, integer_product(node, kOfInteger))};
}

/// An integer bias is in the sums' units, and starts them.
Product with_bias(const Expansion& node) {
  Product product = integer_product(node, kOfLinear);
  const std::optional<Expr> bias = optional_operand(node, kBias);
  if (bias && !is_float(bias->type())) product.bias = cast(*bias, product.accumulator);
  return product;
}

/// The result of a product, from sums with their channels last.
Expr requantized(const Expansion& node, const Expr& sums) {
  const Target target{node, kResultScale};
  const std::optional<Expr> bias = optional_operand(node, kBias);
  const bool real_bias = bias && is_float(bias->type());
  const bool to_floats = !optional_operand(node, kResultScale);
  if (in_fixed_point(node) && !real_bias && !to_floats) {
    std::vector<double> factors = optional_reals(node, kWeightScale);
    for (double& factor : factors) {
      factor = one_scale(node, kInputScale) * factor / one_scale(node, kResultScale);
    }
    return rescale(sums, target.scaling(factors), target.type());
  }
  Expr of_input = parameters(node, kInputScale);
  if (of_input.rank() == 1) of_input = unsqueeze(of_input, {1});
  const Expr unit = of_input * parameters(node, kWeightScale);
  require(broadcast_shape(unit.shape(), sums.shape()) == sums.shape(),
          "scales of {} do not fit sums of {}", to_string(unit.shape()), to_string(sums.shape()));
  if (!real_bias && !to_floats) {
    return target.rounded(cast(sums, kFloat32) * (unit / parameter(node, kResultScale)));
  }
  Expr y = cast(sums, kFloat32) * unit;
  if (real_bias) y = y + cast(*bias, kFloat32);
  if (to_floats) return cast(bounded(node, y), node.operand(kInputScale).type());
  return target.rounded(y / parameter(node, kResultScale));
}

Exprs linear_conv(const Expansion& node) {
  return {laid_out(node, requantized(node, convolved(node, kOfLinear, with_bias(node))))};
}

Exprs linear_mat_mul(const Expansion& node) {
  return {requantized(node, multiplied(node, kOfLinear, with_bias(node)))};
}

/// a x b + c, rounded once. `a` has few bits, so float64 holds the product.
Expr fused(const Expr& a, const Expr& b, const Expr& c) {
  return binary(Binary::kAdd, binary(Binary::kMul, cast(a, kFloat32), b, kFloat64), c, kFloat32);
}

template <int kSign>
Exprs linear_sum(const Expansion& node) {
  const Target target{node, kResultScale};
  const Expr a = stored_operand(node, 0);
  const Expr b = stored_operand(node, 3);
  if (!in_fixed_point(node)) {
    const Expr of_a = parameter(node, 1) / parameter(node, kResultScale);
    const Expr of_b = parameter(node, 4) / parameter(node, kResultScale) * kSign;
    const Expr offset =
        parameter(node, kResultScale + 1) - (of_a * parameter(node, 2) + of_b * parameter(node, 5));
    return {target.stored(fused(a, of_a, fused(b, of_b, offset)))};
  }
  // Both are brought to a small fraction of the greater step, with room left for their sum.
  const int shift = 30 - std::max(bits_of(a.type()), bits_of(b.type()));
  const double unit = std::max(one_scale(node, 1), one_scale(node, 4));
  const auto term = [&](const Expr& x, std::size_t scale) {
    return rescale(x,
                   {.multipliers = {to_multiplier(one_scale(node, scale) / unit)},
                    .rounding = Rounding::kTiesToEven,
                    .input_zero_point = zero_point(node, scale + 1),
                    .left_shift = shift},
                   kInt32);
  };
  const Expr sum = binary(kSign > 0 ? Binary::kAdd : Binary::kSub, term(a, 1), term(b, 4));
  return {rescale(sum, target.scaling({unit / (1 << shift) / one_scale(node, kResultScale)}),
                  target.type())};
}

Exprs linear_mul(const Expansion& node) {
  const Target target{node, kResultScale};
  const auto less_zero_point = [&](std::size_t position) {
    return binary(Binary::kSub, stored_operand(node, position),
                  parameter(node, position + 2, kInt32), kInt32);
  };
  const Expr products = binary(Binary::kMul, less_zero_point(0), less_zero_point(3),
                               size_of(node.operand(0).type()) > 1 ? kInt64 : kInt32);
  if (in_fixed_point(node)) {
    const double factor = one_scale(node, 1) * one_scale(node, 4) / one_scale(node, kResultScale);
    return {rescale(products, target.scaling({factor}), target.type())};
  }
  const Expr factor = parameter(node, 1) * parameter(node, 4) / parameter(node, kResultScale);
  return {target.stored(cast(products, kFloat32) * factor + parameter(node, kResultScale + 1))};
}

/// In the rows with one operand, the result's scale comes fourth.
constexpr std::size_t kUnaryScale = 3;

/// Each column of a window is added up, and then those sums.
Expr sums_by_column(const Expr& x, const Shape& size, const Sliding& sliding) {
  require(size.size() == 2, "only a window of two axes has columns");
  const auto along = [&](const Expr& image, std::size_t axis) {
    const auto only = [&](Shape values, std::int64_t other) {
      values[1 - axis] = other;
      return values;
    };
    return pool(Fold::kSum, image, only(size, 1),
                {only(sliding.stride, 1), only(sliding.dilation, 1), only(sliding.before, 0),
                 only(sliding.after, 0)});
  };
  return along(along(x, 0), 1);
}

Exprs linear_average_pool(const Expansion& node) {
  const Target target{node, kUnaryScale};
  const Expr image = image_of(node, stored_operand(node, 0));
  const Shape pixels(image.shape().begin() + 1, image.shape().end() - 1);
  Shape divisors = divisors_of(node.node(), pixels);
  const auto& size = node.get<Shape>("kernel_shape");
  const Sliding sliding = sliding_of(node.node(), pixels, size);
  const auto for_each_pixel = [&](const Expr& sums, const Shape& values) {
    Shape shape =
        values.size() == 1 ? Shape{} : Shape(sums.shape().begin() + 1, sums.shape().end() - 1);
    shape.push_back(1);
    return constant(node.graph(), Tensor::of_integers(sums.type(), shape, values));
  };
  if (!in_fixed_point(node)) {
    const Expr x = (cast(image, kFloat32) - parameter(node, 2)) * parameter(node, 1);
    const Expr sums = says(node, "order", "columns") ? sums_by_column(x, size, sliding)
                                                     : pool(Fold::kSum, x, size, sliding);
    const Expr steps = sums / for_each_pixel(sums, divisors) / parameter(node, kUnaryScale);
    if (!says(node, "order", "qoperator")) return {laid_out(node, target.rounded(steps))};
    return {laid_out(node, target.stored(steps + parameter(node, kUnaryScale + 1)))};
  }
  Expr sums = pool(Fold::kSum, image, size, sliding, kInt32);
  sums = sums - taps_inside(image, size, sliding, kInt32) * zero_point(node, 2);
  // Over a common denominator, one factor does for every pixel.
  std::int64_t common = 1;
  for (const std::int64_t divisor : divisors) {
    common = std::lcm(common, divisor);
    require(common <= kMaxElements, "its windows have too many different sizes");
  }
  if (divisors.size() > 1) {
    for (std::int64_t& divisor : divisors) divisor = common / divisor;
    sums = binary(Binary::kMul, sums, for_each_pixel(sums, divisors), kInt64);
  }
  const double factor = one_scale(node, 1) / one_scale(node, kUnaryScale) / common;
  return {laid_out(node, rescale(sums, target.scaling({factor}), target.type()))};
}

Exprs linear_mean(const Expansion& node) {
  const Target target{node, kUnaryScale};
  const Expr x = stored_operand(node, 0);
  Shape axes = resolved_axes(node.get<Shape>("axes"), x.rank());
  std::ranges::sort(axes);
  Expr sums = reduce(Fold::kSum, x, axes, size_of(x.type()) > 1 ? kInt64 : kInt32);
  const std::int64_t count = x.size() / sums.size();
  if (!is_set(node, "keepdims")) sums = squeeze(sums, axes);
  sums = sums - parameter(node, 2, sums.type()) * count;
  if (in_fixed_point(node)) {
    const double factor = one_scale(node, 1) / one_scale(node, kUnaryScale) / count;
    return {rescale(sums, target.scaling({factor}), target.type())};
  }
  return {target.rounded(cast(sums, kFloat32) *
                         (parameter(node, 1) / (parameter(node, kUnaryScale) * count)))};
}

Exprs linear_softmax(const Expansion& node) {
  const Expr x =
      (cast(stored_operand(node, 0), kFloat32) - parameter(node, 2)) * parameter(node, 1);
  return {Target{node, kUnaryScale}.rounded(softmax(x, integer_of(node, "axis")) /
                                            parameter(node, kUnaryScale))};
}

}  // namespace

Rows quantized_rows() {
  static constexpr std::array kOrders = {"qoperator", "rows", "columns"};
  constexpr auto kConv = "x x_scale x_zero_point w w_scale w_zero_point y_scale? y_zero_point? B?";
  constexpr auto kPair = "A A_scale A_zero_point B B_scale B_zero_point C_scale C_zero_point";
  constexpr auto kOne = "X x_scale x_zero_point y_scale y_zero_point";
  const AttributeDefinitions scaled = joined(
      {{choice_attribute("method", Method::kFloat, "how sums are scaled")}, bound_attributes()});
  const AttributeDefinition swapped = flag("transB", false, "B's last two axes are swapped");
  return {
      row("onnx.ConvInteger", "convolution of integers", "x w x_zero_point? w_zero_point?",
          kQuantized, conv_integer, convolution_attributes(false)),
      row("onnx.MatMulInteger", "matrix product of integers", "A B a_zero_point? b_zero_point?",
          kQuantized, mat_mul_integer, {swapped}),
      row("onnx.QLinearConv", "quantized convolution; without y_scale it gives floats", kConv,
          kQuantized, linear_conv, joined({convolution_attributes(false), scaled})),
      row("onnx.QLinearConvTranspose", "quantized transposed convolution", kConv, kQuantized,
          linear_conv, joined({convolution_attributes(true), scaled})),
      row("onnx.QLinearMatMul", "quantized matrix product; without y_scale it gives floats",
          "a a_scale a_zero_point b b_scale b_zero_point y_scale? y_zero_point? bias?", kQuantized,
          linear_mat_mul, joined({{swapped}, scaled})),
      row("onnx.QLinearAdd", "quantized A + B", kPair, kQuantized, linear_sum<1>, scaled),
      row("onnx.QLinearSub", "quantized A - B", kPair, kQuantized, linear_sum<-1>, scaled),
      row("onnx.QLinearMul", "quantized A x B", kPair, kQuantized, linear_mul, scaled),
      row("onnx.QLinearAveragePool", "each window's quantized mean", kOne, kQuantized,
          linear_average_pool,
          joined({average_pool_attributes(),
                  scaled,
                  {word("order", kOrders,
                        "the float method adds by rows or by columns and then rounds; qoperator "
                        "adds by rows, and the zero point too")}})),
      row("onnx.QLinearReduceMean", "quantized mean along axes", kOne, kQuantized, linear_mean,
          joined({{list("axes", "all by default"),
                   flag("keepdims", true, "the axes stay, with an extent of 1")},
                  scaled})),
      row("onnx.QLinearSoftmax", "quantized softmax", kOne, kQuantized, linear_softmax,
          joined({{axis_attribute(-1)}, bound_attributes()})),
  };
}

}  // namespace mlasim::operators::onnx
