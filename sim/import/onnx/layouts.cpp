// The machine wants images with their channels last, and ONNX has them second. So an operator on
// images is applied to them transposed, and one that does not mind the order of its axes is applied
// in the order that its operand is stored in. Both results are noted as transposed back.

#include <algorithm>

#include "sim/import/onnx/step.hpp"

namespace mlasim::onnx {
namespace {

constexpr auto kElementwise =
    "Abs Neg Sign Floor Ceil Round Sqrt Reciprocal Exp Expm1 Log Log1p Erf Sigmoid Sin Cos Tan "
    "Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh IsNaN IsInf Not BitwiseNot Cast BitCast Add "
    "Sub Mul Div Pow Mod And Or Xor BitwiseAnd BitwiseOr BitwiseXor BitShift Equal Less "
    "LessOrEqual Greater GreaterOrEqual Min Max Sum Mean Where Clip Relu LeakyRelu PRelu Elu Celu "
    "Selu Gelu Softplus Softsign HardSigmoid HardSwish Mish Swish Shrink ThresholdedRelu";
constexpr auto kOnImages =
    "Conv ConvTranspose ConvInteger QLinearConv QLinearConvTranspose MaxPool AveragePool LpPool "
    "QLinearAveragePool LRN DepthToSpace SpaceToDepth GridSample RoiAlign";
/// These work as well with the channels second.
constexpr auto kOnChannels =
    "BatchNormalization InstanceNormalization GroupNormalization GlobalAveragePool GlobalMaxPool "
    "GlobalLpPool";

Shape channels_last(std::int64_t rank) {
  Shape order = plain_order(rank);
  if (rank > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

/// Applies the row with the operands at `positions` in this order, and so each result of that rank.
Values in_order(Builder& builder, Step& step, const Shape& order, const Shape& positions = {0}) {
  if (!std::ranges::is_sorted(order)) {
    for (std::string& name : step.outputs) name = builder.spare(name);
    for (const std::int64_t position : positions) {
      const Value operand = builder.decoded(step.input(position));
      if (operand.size() == 1 && operand.rank() < std::ssize(order)) continue;
      Shape shape = operand.shape;
      if (shape.size() < order.size()) shape.insert(shape.begin(), order.size() - shape.size(), 1);
      step.set(position, builder.transposed(builder.reshaped(operand, shape), order));
    }
  }
  Values results = builder.apply("onnx." + step.op, step.inputs, step.attributes, step.outputs);
  for (Value& result : results) {
    if (result.rank() == std::ssize(order)) result = builder.transposed(result, inverse(order));
  }
  return results;
}

Values as_written(Builder& builder, Step& step) { return in_order(builder, step, {}, {}); }

Shape present(const Step& step) {
  Shape positions;
  for (std::int64_t i = 0; i < std::ssize(step.inputs); ++i) {
    if (step.has(i)) positions.push_back(i);
  }
  return positions;
}

/// That of the operand which would cost the most to move.
Shape leading_order(const Step& step, const Shape& positions) {
  require(!positions.empty(), "it has no inputs");
  const auto weight = [&](std::int64_t position) {
    const Value& value = step.input(position);
    return std::tuple(value.rank(), !value.constant, value.size(),
                      value.rank() > 3 && value.order == channels_last(value.rank()));
  };
  return step.input(std::ranges::max(positions, {}, weight)).order;
}

Values elementwise(Builder& builder, Step& step, const Shape& positions) {
  return in_order(builder, step, leading_order(step, positions), positions);
}

Values on_image(Builder& builder, Step& step) {
  step.attributes["channels_last"] = std::int64_t{1};
  return in_order(builder, step, channels_last(step.input(0).rank()));
}

/// Where the first operand has these of its axes stored.
Shape stored_axes(const Step& step, const Shape& axes) {
  const Value& x = step.input(0);
  const Shape place = inverse(x.order);
  Shape stored;
  for (const std::int64_t axis : axes) stored.push_back(place[x.axis(axis)]);
  return stored;
}

Values along_axis(Builder& builder, Step& step, std::int64_t usual) {
  step.attributes["axis"] = stored_axes(step, {step.integer("axis", usual)}).front();
  return in_order(builder, step, Shape(step.input(0).order));
}

/// The input at `position` lists axes, which without it are the first `count`.
Values along_axes(Builder& builder, Step& step, std::size_t position, std::int64_t count) {
  const Shape axes =
      step.has(position) ? builder.integers(step.input(position)) : plain_order(count);
  step.set(position, list_value(stored_axes(step, axes)));
  return in_order(builder, step, Shape(step.input(0).order));
}

/// Applies an operator that keeps `axes` with an extent of 1, and drops them unless `keeps`.
Values dropping(Builder& builder, Step& step, const Shape& axes, bool keeps) {
  const Value x = step.input(0);
  if (!keeps) step.outputs = {builder.spare(step.name())};
  const Value kept = in_order(builder, step, x.order).front();
  Shape shape = kept.shape;
  for (const std::int64_t axis : keeps ? Shape{} : axes) shape[x.axis(axis)] = 0;
  std::erase(shape, 0);
  return {builder.reshaped(kept, shape)};
}

Values reduction(Builder& builder, Step& step) {
  const bool keeps = step.take<std::int64_t>("keepdims").value_or(1) != 0;
  Shape axes = step.find<Shape>("axes").value_or(Shape{});
  if (step.op.starts_with("Arg")) {
    axes = {step.integer("axis", 0)};
    step.attributes["axis"] = stored_axes(step, axes).front();
  } else if (step.op == "QLinearReduceMean") {
    step.attributes["axes"] = stored_axes(step, axes);
  } else if (step.has(1)) {
    axes = builder.integers(step.input(1));
    step.set(1, list_value(stored_axes(step, axes)));
  }
  if (axes.empty() && step.integer("noop_with_empty_axes", 0) == 0) axes = step.input(0).order;
  return dropping(builder, step, axes, keeps);
}

Values gathering(Builder& builder, Step& step) {
  const Value indices = step.input(1);
  if (indices.rank() > 1) return as_written(builder, step);
  const Shape axes = {step.integer("axis", 0)};
  step.attributes["axis"] = stored_axes(step, axes).front();
  step.set(1, builder.reshaped(indices, {indices.size()}));
  return dropping(builder, step, axes, indices.rank() == 1);
}

Values joining(Builder& builder, Step& step) {
  const Shape order = leading_order(step, present(step));
  for (const auto& part : step.inputs) {
    require(part && part->rank() == std::ssize(order), "the inputs differ in rank");
  }
  require(step.attributes.contains("axis"), "it needs an axis");
  step.attributes["axis"] = inverse(order)[step.input(0).axis(step.integer("axis", 0))];
  return in_order(builder, step, order, present(step));
}

/// A right operand that is stored with the summed axis innermost is used so.
Values product(Builder& builder, Step& step, std::size_t position) {
  const Value b = step.input(position);
  const bool plain_parameters =
      std::all_of(step.inputs.begin() + position + 1, step.inputs.end(),
                  [](const std::optional<Value>& value) { return !value || value->rank() <= 1; });
  if (b.rank() >= 2 && b.order.back() == b.rank() - 2 && plain_parameters) {
    Shape swapped = plain_order(b.rank());
    std::swap(swapped[b.rank() - 2], swapped.back());
    step.set(position, builder.transposed(b, swapped));
    step.attributes["transB"] = 1 - step.integer("transB", 0);
  }
  return as_written(builder, step);
}

/// For an operand that is not stored in ONNX's order.
Values keeping_order(Builder& builder, Step& step) {
  const std::string& op = step.op;
  const Value x = step.input(0);
  if (among(op, kOnChannels) && x.order == channels_last(x.rank())) return on_image(builder, step);
  if (op.starts_with("Reduce") || among(op, "ArgMax ArgMin QLinearReduceMean")) {
    return reduction(builder, step);
  }
  if (among(op, "Softmax LogSoftmax Hardmax QLinearSoftmax TopK LpNormalization")) {
    return along_axis(builder, step, -1);
  }
  if (op == "Split") return along_axis(builder, step, 0);
  if (op == "Gather") return gathering(builder, step);
  if (op == "Slice") return along_axes(builder, step, 3, std::min(step.input(1).size(), x.rank()));
  if (op == "Pad") return along_axes(builder, step, 3, x.rank());
  if (among(op, "CumSum CumProd") && step.has(1)) return along_axes(builder, step, 1, 0);
  if (op == "Resize") {
    step.attributes["axes"] =
        stored_axes(step, step.find<Shape>("axes").value_or(plain_order(x.rank())));
    return in_order(builder, step, x.order);
  }
  if (among(op, "QuantizeLinear DequantizeLinear") && step.input(1).rank() <= 1) {
    return step.input(1).size() == 1 ? in_order(builder, step, x.order)
                                     : along_axis(builder, step, 1);
  }
  return op == "DynamicQuantizeLinear" ? in_order(builder, step, x.order)
                                       : as_written(builder, step);
}

}  // namespace

bool is_elementwise(std::string_view op) { return among(op, kElementwise); }

Values laid_out(Builder& builder, Step& step) {
  const std::string& op = step.op;
  if (step.integer("channels_last", 0) != 0) return as_written(builder, step);
  if (among(op, kOnImages)) return on_image(builder, step);
  if (is_elementwise(op)) return elementwise(builder, step, present(step));
  if (among(op, "QLinearAdd QLinearSub QLinearMul")) return elementwise(builder, step, {0, 3});
  if (op == "Concat") return joining(builder, step);
  if (among(op, "MatMul MatMulInteger")) return product(builder, step, 1);
  if (op == "QLinearMatMul") return product(builder, step, 3);
  if (std::ranges::is_sorted(step.input(0).order)) return as_written(builder, step);
  return keeping_order(builder, step);
}

}  // namespace mlasim::onnx
