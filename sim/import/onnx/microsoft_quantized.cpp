// ONNX Runtime's quantized operators, of domain com.microsoft.

#include <cmath>

#include "sim/import/onnx/step.hpp"

namespace mlasim::onnx {
namespace {

using enum ElementType;

/// Zero points that are left out are 0, of the first operand's type.
Value zero_point(const Step& step, std::size_t position, std::size_t operand = 0) {
  return step.optional(position).value_or(scalar_value(step.input(operand).type, 0));
}

Values as_row(Builder& builder, Step& step) {
  const bool two = among(step.op, "QLinearAdd QLinearMul");
  for (const std::int64_t position : two ? Shape{2, 5, 7} : Shape{2, 4}) {
    step.set(position, zero_point(step, position));
  }
  return laid_out(builder, step);
}

Values global_average(Builder& builder, Step& step) {
  Shape axes = plain_order(step.input(0).rank());
  require(axes.size() >= 3, "{} is no image", to_string(step.input(0).shape));
  axes.erase(step.integer("channels_last", 0) != 0 ? axes.end() - 1 : axes.begin() + 1);
  step.op = "QLinearReduceMean";
  step.attributes = {{"axes", Shape(axes.begin() + 1, axes.end())}};
  return as_row(builder, step);
}

/// ONNX Runtime takes a window that is the whole image for a global pool, which rounds otherwise.
Values average(Builder& builder, Step& step) {
  Shape pixels = step.input(0).shape;
  require(pixels.size() >= 3, "{} is no image", to_string(pixels));
  pixels.erase(step.integer("channels_last", 0) != 0 ? pixels.end() - 1 : pixels.begin() + 1);
  pixels.erase(pixels.begin());
  const Shape pads = step.find<Shape>("pads").value_or(Shape{});
  const bool whole = step.find<Shape>("kernel_shape") == pixels &&
                     std::ranges::count(pads, 0) == std::ssize(pads) &&
                     !step.find<std::string>("auto_pad").value_or("").starts_with("SAME");
  return whole ? global_average(builder, step) : as_row(builder, step);
}

/// ONNX Runtime multiplies by the whole part of 1 / scale.
Values softmax(Builder& builder, Step& step) {
  const auto scale = static_cast<float>(builder.settled(step.input(3)).reals().front());
  step.set(3, scalar_value(kFloat32, 1 / std::floor(1 / scale)));
  const Value x = step.input(0);
  if (step.take<std::int64_t>("opset").value_or(kNewestOpset) >= 13) return as_row(builder, step);
  const std::int64_t axis = x.axis(step.take<std::int64_t>("axis").value_or(1));
  const std::int64_t rows = element_count({x.shape.begin(), x.shape.begin() + axis});
  const std::int64_t columns = element_count({x.shape.begin() + axis, x.shape.end()});
  step.set(0, builder.reshaped(x, {rows, columns}));
  step.outputs = {builder.spare(step.name())};
  return {builder.reshaped(as_row(builder, step).front(), x.shape)};
}

Values gemm(Builder& builder, Step& step) {
  Value a = step.input(0);
  if (step.take<std::int64_t>("transA").value_or(0) != 0) a = builder.transposed(a, {1, 0});
  const Value alpha = scalar_value(kFloat32, step.take<double>("alpha").value_or(1));
  std::optional<Value> bias = step.optional(6);
  if (bias) {
    const std::int64_t columns = step.input(3).extent(step.integer("transB", 0) != 0 ? 0 : 1);
    bias = call(builder, "Expand", {builder.reshaped(*bias, {bias->size()}), list_value({columns})},
                bias->name);
  }
  return {
      call(builder, "QLinearMatMul",
           {a, call(builder, "Mul", {alpha, step.input(1)}, step.name() + "/scale"), step.input(2),
            step.input(3), step.input(4), step.input(5), step.optional(7), step.optional(8), bias},
           step.name(), step.attributes)};
}

/// The floats of the input at `position`, which its scale and zero point follow.
Value real(Builder& builder, const Step& step, std::size_t position) {
  return call(builder, "DequantizeLinear",
              {step.input(position), step.input(position + 1), step.optional(position + 2)},
              step.name() + "/input");
}

/// The operator without "QLinear", as a QDQ model would write it.
Values as_qdq(Builder& builder, const Step& step, Operands inputs, std::size_t scale,
              std::size_t like) {
  Step quantize{"QuantizeLinear",
                {std::nullopt, step.input(scale), zero_point(step, scale + 1, like)},
                {},
                step.outputs};
  Step inner{step.op.substr(std::string_view("QLinear").size()),
             std::move(inputs),
             step.attributes,
             {step.name() + "/real"}};
  if (const auto encoding = encoding_of(quantize, kUint8);
      encoding && encoding->scale.size() == 1) {
    inner.target = Target{*encoding, step.name()};
  }
  quantize.set(0, translate(builder, inner).front());
  return translate(builder, quantize);
}

Values activation(Builder& builder, Step& step) {
  return as_qdq(builder, step, {real(builder, step, 0)}, 3, 0);
}

Values concatenation(Builder& builder, Step& step) {
  Operands parts;
  for (std::size_t i = 2; i < step.inputs.size(); i += 3) {
    parts.emplace_back(real(builder, step, i));
  }
  return as_qdq(builder, step, parts, 0, 2);
}

Values where(Builder& builder, Step& step) {
  return as_qdq(builder, step, {step.input(0), real(builder, step, 1), real(builder, step, 4)}, 7,
                1);
}

/// A, B, their scales, their zero points and a bias.
Values integer_product(Builder& builder, Step& step) {
  return {call(builder, "QLinearMatMul",
               {step.input(0), step.input(2), zero_point(step, 4), step.input(1), step.input(3),
                zero_point(step, 5, 1), std::nullopt, std::nullopt, step.optional(6)},
               step.name())};
}

Values dynamic_product(Builder& builder, Step& step) {
  const std::string& name = step.name();
  Step quantize{"DynamicQuantizeLinear",
                {step.input(0)},
                {},
                {name + "/quantized", name + "/scale", name + "/zero_point"}};
  const Values a = translate(builder, quantize);
  step.inputs = {
      a[0], step.input(1), a[1], step.input(2), a[2], step.optional(3), step.optional(4)};
  return integer_product(builder, step);
}

/// The fields of `bits` in each byte, low ones first, as [rows, fields].
Value fields_of(Builder& builder, const Value& packed, std::int64_t bits, std::int64_t rows) {
  require(packed.type == kUint8, "\"{}\" is {}, not uint8", packed.name, name_of(packed.type));
  Shape fields;
  for (const std::int64_t byte : builder.integers(packed)) {
    for (std::int64_t at = 0; at < 8; at += bits) fields.push_back((byte >> at) % (1 << bits));
  }
  return constant_value(Tensor::of_integers(kUint8, {rows, std::ssize(fields) / rows}, fields),
                        packed.name);
}

/// Weights of a few bits, with a scale for each block. They become floats at import.
Values block_product(Builder& builder, Step& step) {
  const std::int64_t bits = step.integer("bits", 4);
  const std::int64_t rows = step.integer("N", 0);
  require((bits == 2 || bits == 4 || bits == 8) && rows >= 1 && !step.has(4),
          "it takes weights of 2, 4 or 8 bits, without g_idx");
  const Value scales = builder.reshaped(step.input(2), {rows, step.input(2).size() / rows});
  const auto first_columns = [&](const Value& x, std::int64_t count) {
    return call(builder, "Slice", {x, list_value({0}), list_value({count}), list_value({1})},
                x.name);
  };
  const Value zero_points =
      step.has(3) ? first_columns(fields_of(builder, step.input(3), bits, rows), scales.extent(1))
                  : call(builder, "Expand",
                         {scalar_value(kUint8, 1 << (bits - 1)), list_value(scales.shape)}, "");
  const Value weights = call(builder, "DequantizeLinear",
                             {fields_of(builder, step.input(1), bits, rows), scales, zero_points},
                             step.input(1).name, {{"block_size", step.integer("block_size", 0)}});
  const Value y =
      call(builder, "MatMul", {step.input(0), first_columns(weights, step.integer("K", 0))},
           step.has(5) ? step.name() + "/product" : step.name(), {{"transB", std::int64_t{1}}});
  return {step.has(5) ? call(builder, "Add", {y, step.input(5)}, step.name()) : y};
}

}  // namespace

std::span<const Translation> microsoft_quantized_translations() {
  static constexpr Translation kAll[] = {
      {"QLinearAdd", as_row},
      {"QLinearMul", as_row},
      {"QLinearAveragePool", average},
      {"QLinearReduceMean", as_row},
      {"QLinearConv", laid_out},
      {"DynamicQuantizeLSTM", laid_out},
      {"QLinearGlobalAveragePool", global_average},
      {"QLinearSoftmax", softmax},
      {"QGemm", gemm},
      {"QLinearSigmoid", activation},
      {"QLinearLeakyRelu", activation},
      {"QLinearConcat", concatenation},
      {"QLinearWhere", where},
      {"MatMulIntegerToFloat", integer_product},
      {"DynamicQuantizeMatMul", dynamic_product},
      {"MatMulNBits", block_product},
  };
  return kAll;
}

}  // namespace mlasim::onnx
