// A QDQ model writes each quantized operator as floats between DequantizeLinear and QuantizeLinear.
// Here the floats are never made: an operator whose inputs are encoded works on their integers, and
// gives a result that is encoded as the QuantizeLinear after it asks.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/graph/operators/onnx/geometry.hpp"
#include "sim/import/onnx/step.hpp"

namespace mlasim::onnx {
namespace {

using enum ElementType;

bool is_narrow_integer(ElementType type) {
  return !is_float(type) && type != kBool && bits_of(type) <= 16;
}

/// Encoded with one scale, in a type that the array and the vector unit take.
bool is_simple(const std::optional<Value>& value) {
  return value && value->encoded && value->encoded->encoding.scale.size() == 1 &&
         is_narrow_integer(value->encoded->stored.type);
}

/// The same, or with a scale for each index of `axis`.
bool is_weights(const std::optional<Value>& value, std::int64_t axis) {
  if (!value || !value->encoded || !is_narrow_integer(value->encoded->stored.type)) return false;
  return is_simple(value) ||
         (value->rank() >= 2 && value->encoded->encoding.axis == value->axis(axis));
}

void append(Operands& operands, const Encoding& encoding) {
  operands.emplace_back(constant_value(encoding.scale));
  operands.emplace_back(constant_value(encoding.zero_point));
}

/// The integers, scale and zero point of each of the step's first `count` inputs, and the target's.
Operands integer_operands(const Step& step, std::size_t count) {
  Operands operands;
  for (std::size_t i = 0; i < count; ++i) {
    operands.emplace_back(step.input(i).encoded->stored);
    append(operands, step.input(i).encoded->encoding);
  }
  if (step.target) append(operands, step.target->encoding);
  return operands;
}

/// QuantizeLinear of floats.
Value quantized(Builder& builder, const Value& value, const Target& target) {
  Step step{"QuantizeLinear", {builder.decoded(value)}, {}, {target.name}};
  append(step.inputs, target.encoding);
  return laid_out(builder, step).front();
}

/// Applies the quantized row `op`, with the step's bounds, and encodes its result.
Values applied(Builder& builder, Step& step, std::string op, Operands operands,
               Attributes attributes) {
  const auto add_bound = [&](const char* key, double bound) {
    if (!std::isfinite(bound)) return;
    if (!step.target) {
      attributes[key] = bound;
      return;
    }
    const Value real = scalar_value(step.target->encoding.scale.type(), bound);
    attributes[key] = quantized(builder, real, *step.target).constant->reals().front();
  };
  if (step.bounds) {
    add_bound("min", step.bounds->min);
    add_bound("max", step.bounds->max);
    step.bounds.reset();
  }
  if (op != "QLinearSoftmax") attributes.try_emplace("method", std::string("fixed-point"));
  Step integer{std::move(op),
               std::move(operands),
               std::move(attributes),
               {step.target ? step.target->name : step.name()}};
  Value result = laid_out(builder, integer).front();
  return {step.target ? encoded_value(std::move(result), step.target->encoding) : result};
}

/// A product's bias for its `channels`: its integers, if they are in the sums' units, or else
/// floats.
Value bias_of(Builder& builder, const Step& step, std::int64_t channels) {
  const Value& bias = step.input(2);
  const auto whole = [&](const Value& value) {
    return call(builder, "Expand",
                {builder.reshaped(value, {value.size()}), list_value({channels})}, value.name);
  };
  if (!bias.encoded || bias.encoded->stored.type != kInt32) return whole(builder.decoded(bias));
  const Encoding& own = bias.encoded->encoding;
  const double of_input = step.input(0).encoded->encoding.scale.reals().front();
  const std::vector<double> of_weights = step.input(1).encoded->encoding.scale.reals();
  const std::vector<double> scales = own.scale.reals();
  bool fits = std::ranges::count(own.zero_point.integers(), 0) == own.zero_point.size();
  for (std::size_t i = 0; i < std::max(scales.size(), of_weights.size()); ++i) {
    constexpr double kRoundingError = 0x1p-22;
    const double unit = of_input * of_weights[i % of_weights.size()];
    fits = fits && std::abs(scales[i % scales.size()] - unit) <= kRoundingError * unit;
  }
  return whole(fits ? bias.encoded->stored : builder.decoded(bias));
}

Values product(Builder& builder, Step& step, std::string op, std::int64_t channels) {
  Operands operands = integer_operands(step, 2);
  operands.resize(8);
  if (step.has(2)) operands.emplace_back(bias_of(builder, step, channels));
  return applied(builder, step, std::move(op), std::move(operands), step.attributes);
}

std::optional<Values> convolution(Builder& builder, Step& step) {
  const bool transposed = step.op == "ConvTranspose";
  const std::int64_t groups = transposed ? step.integer("group", 1) : 1;
  if (!is_weights(step.optional(1), transposed ? 1 : 0)) return std::nullopt;
  if (groups != 1 && !is_simple(step.input(1))) return std::nullopt;
  require(groups >= 1 && groups <= kMaxElements, "group is {}", groups);
  return product(builder, step, "QLinear" + step.op,
                 step.input(1).extent(transposed ? 1 : 0) * groups);
}

std::optional<Values> matrix_product(Builder& builder, Step& step) {
  const std::int64_t outputs = step.integer("transB", 0) != 0 ? -2 : -1;
  const bool one_row =
      !step.has(2) || step.input(2).rank() == 0 || step.input(2).size() == step.input(2).extent(-1);
  if (!is_weights(step.optional(1), outputs) || !one_row || step.integer("transA", 0) != 0 ||
      step.find<double>("alpha").value_or(1) != 1 || step.find<double>("beta").value_or(1) != 1) {
    return std::nullopt;
  }
  for (const char* key : {"transA", "alpha", "beta"}) step.attributes.erase(key);
  return product(builder, step, "QLinearMatMul", step.input(1).extent(outputs));
}

/// An elementwise step of one 8-bit input, as a table of what the floats give for each value.
std::optional<Value> tabulated(Builder& builder, Step step) {
  std::optional<Value> index;
  for (std::optional<Value>& input : step.inputs) {
    if (!input) continue;
    if (input->size() == 1 && (input->encoded ? input->encoded->stored : *input).constant) {
      if (input->rank() > step.input(0).rank()) return std::nullopt;
      input = builder.reshaped(builder.decoded(*input), {});
      continue;
    }
    if (index || !is_simple(input) || bits_of(input->encoded->stored.type) != 8) {
      return std::nullopt;
    }
    index = input->encoded->stored;
    Shape all(256);
    std::iota(all.begin(), all.end(), least_of(index->type));
    Shape shape(std::max<std::int64_t>(index->rank(), 1), 1);
    shape.back() = std::ssize(all);
    input = builder.decoded(encoded_value(
        constant_value(Tensor::of_integers(index->type, shape, all)), input->encoded->encoding));
  }
  if (!index) return std::nullopt;
  const Target target = *step.target;
  const Value entries =
      builder.reshaped(quantized(builder, laid_out(builder, step).front(), target), {256});
  const bool plain = std::ranges::is_sorted(index->order);
  const Values found =
      builder.apply("core.table", {builder.transposed(*index, index->order), entries}, {},
                    {plain ? target.name : builder.spare(target.name)});
  return builder.transposed(found.front(), inverse(index->order));
}

/// The integers that QuantizeLinear makes of `value`.
Value stored_as(Builder& builder, const Value& value, const Target& target) {
  if (value.encoded && value.encoded->encoding == target.encoding) return value.encoded->stored;
  const auto looked_up = tabulated(builder, {"Sum", {value}, {}, {target.name}, {}, target});
  return looked_up ? *looked_up : quantized(builder, value, target);
}

std::optional<Values> concatenation(Builder& builder, const Step& step) {
  if (!std::ranges::all_of(step.inputs, is_simple)) return std::nullopt;
  const Encoding& first = step.input(0).encoded->encoding;
  const bool alike = std::ranges::all_of(
      step.inputs, [&](const auto& part) { return part->encoded->encoding == first; });
  if (!alike && !step.target) return std::nullopt;
  const Encoding& encoding = alike ? first : step.target->encoding;
  Operands parts;
  for (const auto& part : step.inputs) {
    parts.emplace_back(stored_as(builder, *part, {encoding, part->name + "/requantized"}));
  }
  return Values{encoded_value(
      call(builder, "Concat", parts, builder.spare(step.name()), step.attributes), encoding)};
}

/// For operators that only choose among their first input's elements.
std::optional<Values> movement(Builder& builder, Step step) {
  const auto [stored, encoding] = *step.input(0).encoded;
  if (step.op == "Pad") {
    const Value fill =
        builder.decoded(step.optional(2).value_or(scalar_value(encoding.scale.type(), 0)));
    if (!fill.constant) return std::nullopt;
    const Value code = quantized(builder, fill, {encoding});
    const bool exact = builder.decoded(encoded_value(code, encoding)).constant == fill.constant;
    if (!exact && (!step.target || step.target->encoding != encoding)) return std::nullopt;
    step.set(2, code);
  }
  step.set(0, stored);
  for (std::string& name : step.outputs) name = builder.spare(name);
  Values results = laid_out(builder, step);
  for (Value& result : results) {
    if (result.type == stored.type) result = encoded_value(std::move(result), encoding);
  }
  return results;
}

bool only_moves(const Step& step) {
  if (step.op == "Resize") {
    return step.find<std::string>("mode").value_or("nearest") == "nearest" &&
           step.find<std::string>("coordinate_transformation_mode") != "tf_crop_and_resize";
  }
  return among(
      step.op,
      "Slice Split Gather GatherElements GatherND Expand Tile Pad DepthToSpace SpaceToDepth "
      "MaxPool GlobalMaxPool ReduceMax ReduceMin TopK ArgMax ArgMin");
}

std::optional<Values> mean(Builder& builder, Step& step) {
  Shape axes = plain_order(step.input(0).rank());
  if (step.op == "GlobalAveragePool") {
    std::erase_if(axes, [](std::int64_t axis) { return axis < 2; });
  } else if (step.has(1)) {
    axes = builder.integers(step.input(1));
  } else if (step.integer("noop_with_empty_axes", 0) != 0) {
    return std::nullopt;
  }
  return applied(builder, step, "QLinearReduceMean", integer_operands(step, 1),
                 {{"axes", axes}, {"keepdims", step.integer("keepdims", 1)}});
}

/// With one scale for both, the mean of an even count often lies halfway between two steps. Which
/// way a runtime then goes is decided by the rounding errors of its floats, so those are followed.
Values average_pool(Builder& builder, Step& step) {
  constexpr std::int64_t kOpsetOfDilations = 19;
  const Shape size = step.find<Shape>("kernel_shape").value_or(Shape{});
  const Shape strides = step.find<Shape>("strides").value_or(Shape{});
  const auto is_even = [](std::int64_t extent) { return extent % 2 == 0; };
  const auto is_positive = [](std::int64_t extent) { return extent > 0; };
  const bool leaves_out =
      step.integer("count_include_pad", 0) == 0 &&
      (std::ranges::any_of(step.find<Shape>("pads").value_or(Shape{}), is_positive) ||
       step.find<std::string>("auto_pad").value_or("").starts_with("SAME"));
  if (step.input(0).encoded->encoding.scale == step.target->encoding.scale &&
      (leaves_out || std::ranges::any_of(size, is_even))) {
    const bool by_column = step.opset < kOpsetOfDilations && size.size() == 2 &&
                           (strides.empty() || strides.back() <= 2);
    step.attributes["method"] = std::string("float");
    step.attributes["order"] = std::string(by_column ? "columns" : "rows");
  }
  return applied(builder, step, "QLinearAveragePool", integer_operands(step, 1), step.attributes);
}

/// A sum in fixed point keeps 30 bits, from the greatest value of its coarser operand down. Those
/// must reach well below the result's step. A bias of zeros often has a scale of 1, and they do
/// not.
bool is_fine_enough_to_sum(const Step& step) {
  constexpr int kBitsAboveAStep = 30 - 6;
  double coarsest = 0;
  int bits = 0;
  for (const std::size_t i : {0, 1}) {
    const auto& [stored, encoding] = *step.input(i).encoded;
    coarsest = std::max(coarsest, encoding.scale.reals().front());
    bits = std::max(bits, bits_of(stored.type));
  }
  return coarsest <=
         std::ldexp(step.target->encoding.scale.reals().front(), kBitsAboveAStep - bits);
}

/// For operators that need to know their result's encoding.
std::optional<Values> toward_target(Builder& builder, Step& step) {
  if (is_elementwise(step.op) && step.op != "Cast") {
    if (auto found = tabulated(builder, step)) {
      return Values{encoded_value(std::move(*found), step.target->encoding)};
    }
  }
  if (!is_simple(step.input(0))) return std::nullopt;
  if (among(step.op, "Add Sub Mul") && is_simple(step.optional(1)) &&
      (step.op == "Mul" || is_fine_enough_to_sum(step))) {
    return applied(builder, step, "QLinear" + step.op, integer_operands(step, 2), step.attributes);
  }
  // Doubling an image gives many exact ties too, so its floats follow ONNX Runtime's steps.
  if (step.op == "Resize") step.attributes["by_corner"] = std::int64_t{1};
  if (step.op == "AveragePool") return average_pool(builder, step);
  if (step.op == "Softmax") {
    return applied(builder, step, "QLinearSoftmax", integer_operands(step, 1), step.attributes);
  }
  if (among(step.op, "GlobalAveragePool ReduceMean")) return mean(builder, step);
  return std::nullopt;
}

std::optional<Values> dequantization(const Step& step) {
  const Value& x = step.input(0);
  std::optional<Encoding> encoding = encoding_of(step, x.type);
  if (!encoding || encoding->zero_point.type() != x.type) return std::nullopt;
  if (encoding->scale.size() > 1) {
    encoding->axis = x.axis(encoding->axis);
    if (!x.constant || x.shape[encoding->axis] != encoding->scale.size()) return std::nullopt;
  }
  return Values{encoded_value(x, std::move(*encoding))};
}

}  // namespace

std::optional<Encoding> encoding_of(const Step& step, ElementType usual_type) {
  if (!step.has(1) || !step.input(1).constant || (step.has(2) && !step.input(2).constant) ||
      step.integer("block_size", 0) != 0 || step.integer("precision", 0) != 0) {
    return std::nullopt;
  }
  const Tensor& scale = *step.input(1).constant;
  if (const std::int64_t stated = step.integer("output_dtype", 0); stated != 0) {
    const ElementType type = operators::onnx::type_numbered(stated);
    if (step.op == "QuantizeLinear") usual_type = type;
    if (step.op != "QuantizeLinear" && type != scale.type()) return std::nullopt;
  }
  const Shape shape = scale.size() == 1 ? Shape{} : Shape{scale.size()};
  const Tensor zero_point = step.has(2)
                                ? *step.input(2).constant
                                : Tensor::of_integers(usual_type, shape, Shape(scale.size()));
  const auto is_usable = [](double value) { return std::isfinite(value) && value > 0; };
  if (!is_float(scale.type()) || size_of(scale.type()) == 1 || is_float(zero_point.type()) ||
      zero_point.size() != scale.size() || !std::ranges::all_of(scale.reals(), is_usable)) {
    return std::nullopt;
  }
  return Encoding{scale.reshaped(shape), zero_point.reshaped(shape),
                  scale.size() == 1 ? 0 : step.integer("axis", 1)};
}

std::optional<Values> on_integers(Builder& builder, Step& step) {
  if (step.op == "DequantizeLinear") return dequantization(step);
  if (step.op == "Concat") return concatenation(builder, step);
  if (is_simple(step.input(0))) {
    if (step.op == "QuantizeLinear") {
      const std::optional<Encoding> encoding = encoding_of(step, kUint8);
      if (!encoding || encoding->scale.size() > 1) return std::nullopt;
      return Values{stored_as(builder, step.input(0), {*encoding, step.name()})};
    }
    if (among(step.op, "Conv ConvTranspose")) return convolution(builder, step);
    if (among(step.op, "MatMul Gemm")) return matrix_product(builder, step);
    if (only_moves(step)) return movement(builder, step);
  }
  return step.target ? toward_target(builder, step) : std::nullopt;
}

}  // namespace mlasim::onnx
