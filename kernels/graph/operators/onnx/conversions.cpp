// From one element type to another: casts, and quantization.

#include "kernels/core/small_float.hpp"
#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

/// A power of two is a float32's exponent, so rounding to one is a carry into it.
Expr to_power_of_two(const Expansion& node, const Expr& x) {
  constexpr int kFractionBits = 23;
  constexpr int kNotANumber = 255;
  int carry = says(node, "round_mode", "up") ? (1 << kFractionBits) - 1 : 0;
  if (says(node, "round_mode", "nearest")) carry = 1 << (kFractionBits - 1);
  const Expr real = abs(cast(x, kFloat32));
  Expr exponent = (bitcast(real, kInt32) + carry) >> kFractionBits;
  if (is_set(node, "saturate")) exponent = minimum(exponent, kNotANumber - 1);
  return bitcast(cast(select(is_nan(real), kNotANumber, exponent), kUint8), kFloat8E8M0);
}

Exprs casting(const Expansion& node) {
  const ElementType type = type_numbered(integer_of(node, "to"));
  const Expr x = node.operand(0);
  if (type == kFloat8E8M0 && x.type() != type) return {to_power_of_two(node, x)};
  return {converted(x, type, is_set(node, "saturate"))};
}

Exprs reinterpreting(const Expansion& node) {
  return {bitcast(node.operand(0), type_numbered(integer_of(node, "to")))};
}

/// A scale or zero point, which is for the tensor, an axis or blocks, to broadcast against `x`.
Expr spread(const Expansion& node, const Expr& values, const Expr& x) {
  if (values.size() == 1) return reshape(values, {});
  const std::int64_t axis = x.axis(integer_of(node, "axis"));
  const std::int64_t block = integer_of(node, "block_size");
  Shape wanted = {x.extent(axis)};
  if (block > 0) {
    wanted = x.shape();
    wanted[axis] = ceil_div(wanted[axis], block);
  }
  require(values.shape() == wanted, "scales and zero points of {} do not fit {} along axis {}",
          to_string(values.shape()), to_string(x.shape()), axis);
  if (block <= 0) return along_axis(values, axis, x.rank());
  return slice_axis(repeat(values, axis, std::min(block, x.extent(axis))), axis, 0, x.extent(axis));
}

ElementType type_or(const Expansion& node, std::string_view attribute, ElementType fallback) {
  return is_set(node, attribute) ? type_numbered(integer_of(node, attribute)) : fallback;
}

Exprs quantize(const Expansion& node) {
  const Expr x = node.operand(0);
  const ElementType type =
      type_or(node, "output_dtype", node.has(2) ? node.operand(2).type() : kUint8);
  const ElementType of_scale = node.operand(1).type();
  const ElementType precision =
      type_or(node, "precision", is_float(of_scale) && size_of(of_scale) > 1 ? of_scale : kFloat32);
  Expr steps = cast(x, precision) / spread(node, cast(node.operand(1), precision), x);
  // The zero point comes after the rounding, as ties to even would otherwise move with it.
  if (!is_float(type)) steps = round(steps, Rounding::kTiesToEven);
  steps = widened(steps);
  if (node.has(2)) steps = steps + spread(node, cast(node.operand(2), steps.type()), x);
  return {is_float(type) ? converted(steps, type, is_set(node, "saturate")) : cast(steps, type)};
}

Exprs dequantize(const Expansion& node) {
  const Expr x = node.operand(0);
  const Expr scale = float_operand(node, 1);
  Expr steps = cast(x, kFloat32);
  if (node.has(2)) steps = steps - spread(node, cast(node.operand(2), kFloat32), x);
  return {cast(steps * spread(node, cast(scale, kFloat32), x),
               type_or(node, "output_dtype", size_of(scale.type()) > 1 ? scale.type() : kFloat32))};
}

Exprs quantize_dynamically(const Expansion& node) {
  constexpr int kSteps = 255;
  const Expr x = cast(float_operand(node), kFloat32);
  const Expr rows = x.rank() == 0 ? reshape(x, {1, 1}) : reshape(x, {-1, x.extent(-1)});
  // Row by row first, which all the tiles can share.
  const auto extreme = [&](Fold op) { return reshape(reduce(op, reduce(op, rows, {1}), {0}), {}); };
  const Expr least = minimum(extreme(Fold::kMin), 0);
  const Expr span = maximum(extreme(Fold::kMax), 0) - least;
  const Expr scale = select(equal(span, 0), 1, span / kSteps);
  const Expr zero_point = cast(0 - least / scale, kUint8);
  return {cast(round(x / scale, Rounding::kTiesToEven) + cast(zero_point, kFloat32), kUint8), scale,
          zero_point};
}

}  // namespace

Expr converted(const Expr& x, ElementType type, bool saturates) {
  if (x.type() == type) return x;
  if (is_float(x.type()) && !is_float(type) && type != kBool) {
    // ONNX leaves a number outside the type open. Its reference gives 0 for a type of 4 bits, and
    // runtimes go through a wider integer, which wraps.
    Expr whole = round(widened(x), Rounding::kTowardZero);
    if (bits_of(type) < 8) {
      whole = select((whole >= least_of(type)) & (whole <= greatest_of(type)), whole, 0);
    }
    return cast(cast(whole, is_wide_integer(type) ? kInt64 : kInt32), type);
  }
  if (!saturates || (type != kFloat8E4M3 && type != kFloat8E5M2)) return cast(x, type);
  const Expr real = is_float(x.type()) ? widened(x) : cast(x, kFloat64);
  return cast(clamp(real, -greatest_finite(type), greatest_finite(type)), type);
}

Rows conversion_rows() {
  static constexpr std::array kRoundings = {"up", "down", "nearest"};
  const AttributeDefinition to =
      required_attribute("to", std::int64_t{}, "the result's TensorProto.DataType");
  const AttributeDefinition saturates =
      flag("saturate", true, "an 8-bit float stops at its greatest value");
  const AttributeDefinitions of_scales = {
      axis_attribute(1),
      integer_attribute("block_size", 0, "elements along the axis that share a scale"),
      integer_attribute("output_dtype", 0,
                        "the result's TensorProto.DataType, if it is not the usual one")};
  return {
      row("onnx.Cast", "converts to another type", "input", kAnyType, casting,
          {to, saturates, word("round_mode", kRoundings, "how float8e8m0 is rounded to")}),
      row("onnx.BitCast", "the same bits, as another type", "input", kAnyType, reinterpreting,
          {to}),
      on_ev(
          row("onnx.QuantizeLinear", "x / scale, rounded, plus a zero point",
              "x y_scale y_zero_point?", "floats, int32", quantize,
              joined({of_scales,
                      {saturates, integer_attribute("precision", 0,
                                                    "the quotient's type, if not the scale's")}}))),
      on_ev(row("onnx.DequantizeLinear", "(x - zero point) x scale", "x x_scale x_zero_point?",
                kNumbers, dequantize, of_scales)),
      row("onnx.DynamicQuantizeLinear",
          "uint8 over the input's own range, its scale and zero point", "x", kFloats,
          quantize_dynamically),
  };
}

}  // namespace mlasim::operators::onnx
