// TOSA's casts, its fixed-point scaling, and its block-scaled operators.

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/core/small_float.hpp"
#include "kernels/graph/operators/tosa/rules.hpp"

namespace mlasim::tosa {
namespace {

using enum ElementType;

constexpr std::string_view kBlockTypes =
    "float8e4m3, float8e5m2, float6e2m3, float6e3m2, float4e2m1, mxint8";

bool among(ElementType type, std::initializer_list<ElementType> types) {
  return std::ranges::find(types, type) != types.end();
}

/// Whether a cast goes from `a` to `b`, and so back as well.
bool cast_joins(ElementType a, ElementType b) {
  if (among(a, {kInt8, kInt16, kInt32})) {
    return among(b, {kBool, kInt8, kInt16, kInt32, kFloat16, kBfloat16, kFloat32});
  }
  if (a == kInt64) return among(b, {kBool, kInt32});
  if (a == kFloat32) return among(b, {kBool, kFloat16, kBfloat16});
  return among(a, {kFloat8E4M3, kFloat8E5M2}) && among(b, {kFloat16, kBfloat16, kFloat32});
}

Exprs convert(const Expansion& node) {
  const Expr x = first(node);
  const ElementType type = node.result_type();
  require(type != x.type() && (cast_joins(x.type(), type) || cast_joins(type, x.type())),
          "there is no cast from {} to {}", name_of(x.type()), name_of(type));
  if (!node.get<bool>("input_unsigned")) return {cast(x, type)};
  require(!is_float(x.type()) && x.type() != kBool, "'input_unsigned' does not apply to {}",
          name_of(x.type()));
  return {cast(bitcast(x, unsigned_like(x.type())), type)};
}

/// What the stored values of one side of a rescale stand for.
ElementType meaning_of(const Expansion& node, std::string_view flag, ElementType stored) {
  if (!node.get<bool>(flag)) {
    require(!is_unsigned(stored), "{} needs '{}'", name_of(stored), flag);
    return stored;
  }
  require(size_of(stored) <= 2, "'{}' does not apply to {}", flag, name_of(stored));
  return unsigned_like(stored);
}

void check_rescale(const Expansion& node, const Expr& x, ElementType from, ElementType to) {
  const bool either_unsigned = is_unsigned(from) || is_unsigned(to);
  require(!either_unsigned ||
              (is_unsigned(from) != is_unsigned(to) && std::max(size_of(from), size_of(to)) <= 2),
          "an unsigned side needs int8 or int16 on the other, but this is from {} to {}",
          name_of(from), name_of(to));
  const bool scale32 = node.get<bool>("scale32");
  require(!scale32 || from != kInt48, "int48 takes a 16-bit multiplier, but 'scale32' is set");
  require(scale32 || node.choice<RoundingMode>("rounding_mode") != RoundingMode::kDouble,
          "DOUBLE_ROUND needs 'scale32'");
  const bool per_channel = node.get<bool>("per_channel");
  require(!per_channel || x.rank() > 0, "'per_channel' needs an input of rank 1 or more");
  operand_of(node, 1, {scale32 ? kInt32 : kInt16});
  operand_of(node, 2, {kInt8});
  for (const std::size_t position : {1, 2}) {
    require_shape(node, position, {per_channel ? x.extent(-1) : 1});
  }
}

std::vector<Multiplier> constant_multipliers(const Expansion& node) {
  const Shape values = node.integers(1);
  const Shape shifts = node.integers(2);
  std::vector<Multiplier> multipliers;
  for (std::size_t i = 0; i < values.size(); ++i) {
    multipliers.push_back({saturate(values[i], {.min = 0}), saturate(shifts[i], {0, kMaxShift})});
  }
  return multipliers;
}

Expr rescale_values(const Expansion& node, const Expr& x, ElementType type) {
  const ZeroPoint from = zero_point(node, 3, x.type());
  const ZeroPoint to = zero_point(node, 4, type);
  const auto mode = node.choice<RoundingMode>("rounding_mode");
  if (node.info(1).constant && node.info(2).constant && !from.computed && !to.computed &&
      mode != RoundingMode::kInexact) {
    return rescale(
        x,
        {.multipliers = constant_multipliers(node),
         .rounding = mode == RoundingMode::kDouble ? Rounding::kDouble : Rounding::kSingle,
         .input_zero_point = from.fixed,
         .output_zero_point = to.fixed},
        type);
  }
  const auto factor = [&](std::size_t position) {
    return x.rank() == 0 ? reshape(node.operand(position), {}) : node.operand(position);
  };
  const Expr centered =
      size_of(x.type()) > 2 ? x : binary(Binary::kSub, x, from.value(node.graph()), kInt32);
  const Expr scaled = scale_elements(centered, factor(1), factor(2), mode);
  return cast(binary(Binary::kAdd, scaled, to.value(node.graph()), kInt64), type,
              ResultOverflow::kSaturate);
}

Exprs rescale_tensor(const Expansion& node) {
  const Expr x = first(node);
  const ElementType stored = node.declared().type.value_or(node.info(4).type);
  operators::require_type("the result", stored, {kInt8, kUint8, kInt16, kUint16, kInt32});
  const ElementType from = meaning_of(node, "input_unsigned", x.type());
  const ElementType to = meaning_of(node, "output_unsigned", stored);
  check_rescale(node, x, from, to);
  return {bitcast(rescale_values(node, bitcast(x, from), to), stored)};
}

Exprs apply_scale(const Expansion& node) {
  const Expr x = first(node);
  // The product must fit 64 bits.
  const Expr multiplier = operand_of(node, 1, {kInt16, x.type() == kInt48 ? kInt16 : kInt32});
  const Expr shift = operand_of(node, 2, {kInt8});
  const Expr scaled =
      scale_elements(x, multiplier, shift, node.choice<RoundingMode>("rounding_mode"));
  return {cast(scaled, kInt32, ResultOverflow::kSaturate)};
}

/// The shape of the scales of the operand at `position`.
Shape scales_shape(const Expansion& node, std::size_t position) {
  require_axes(node, position);
  Shape shape = node.info(position).shape;
  require(shape.back() % kBlockSize == 0, "the last axis of {} must be a multiple of {}",
          to_string(shape), kBlockSize);
  shape.back() /= kBlockSize;
  return shape;
}

/// The scales that follow the operand at `position`.
Expr scales_of(const Expansion& node, std::size_t position) {
  require_shape(node, position + 1, scales_shape(node, position));
  return operand_of(node, position + 1, {kFloat8E8M0});
}

Exprs from_blocks(const Expansion& node) {
  const Expr x = first(node);
  const Expr scales = reshape(scales_of(node, 0), {-1, 1});
  const ElementType type = node.declared().type == kBfloat16 ? kBfloat16 : kFloat32;
  const Expr values = binary(Binary::kMul, reshape(x, {-1, kBlockSize}), scales, kFloat32);
  return {reshape(cast(values, type), x.shape())};
}

/// The least magnitude that rounds past the greatest value of `type`: half a step above that, or
/// for float8e4m3, whose greatest value is even, the next float64.
double overflow_of(ElementType type) {
  const double greatest = greatest_finite(type);
  const double below = decode_float(type, encode_float(type, greatest) - 1);
  const double halfway = greatest + (greatest - below) / 2;
  return type == kFloat8E4M3 ? std::nextafter(halfway, 2 * halfway) : halfway;
}

// A block's scale is the least power of two that keeps its elements from overflowing. The bits of
// positive floats are ordered as their values, so their difference counts the doublings between.
Exprs to_blocks(const Expansion& node) {
  constexpr int kFractionBits = 52;
  constexpr int kScaleBias = 127;
  constexpr int kNanScale = 255;
  const Expr x = first(node);
  const Shape shape = scales_shape(node, 0);
  const ElementType type = node.result_type();
  operators::require_type(
      "'output_data'", type,
      {kFloat8E4M3, kFloat8E5M2, kFloat6E2M3, kFloat6E3M2, kFloat4E2M1, kMxInt8});

  const Expr blocks = reshape(x, {-1, kBlockSize});
  const Expr peak = cast(reduce(Fold::kMax, abs(blocks), {1}), kFloat64);
  const Expr doublings =
      (bitcast(peak, kInt64) - std::bit_cast<std::int64_t>(overflow_of(type))) >> kFractionBits;
  const Expr code = select(peak <= greatest_finite(kFloat32),
                           clamp(doublings + (kScaleBias + 1), 0, kNanScale - 1), kNanScale);
  const Expr scales = bitcast(cast(code, kUint8), kFloat8E8M0);
  return {reshape(binary(Binary::kDivide, blocks, scales, type), x.shape()),
          reshape(scales, shape)};
}

// The array sums each block in the data's own type. Those sums are then scaled, and added up.
Exprs multiply_blocks(const Expansion& node) {
  const Expr a = first(node);
  const Expr b = first(node, 2);
  require_rank(node, 0, 3);
  require_rank(node, 2, 3);
  require(a.extent(2) == b.extent(2) && (b.extent(0) == a.extent(0) || b.extent(0) == 1),
          "'a_data' and 'b_data' must be [N,H,C] and [N or 1,W,C], but are {} and {}",
          to_string(a.shape()), to_string(b.shape()));
  const Expr scales = binary(Binary::kMul, unsqueeze(transpose(scales_of(node, 0), {0, 2, 1}), {3}),
                             unsqueeze(transpose(scales_of(node, 2), {0, 2, 1}), {2}), kFloat32);
  const auto by_block = [](const Expr& x) {
    return transpose(reshape(x, {x.extent(0), x.extent(1), -1, kBlockSize}), {0, 2, 1, 3});
  };
  const Expr sums = matmul(by_block(a), by_block(b), {.accumulator = kFloat32}, true);
  return {squeeze(reduce(Fold::kSum, sums * scales, {1}), {1})};
}

AttributeDefinition flag(std::string_view name, std::string_view help) {
  return required_attribute(name, false, help);
}

}  // namespace

Expr scale_elements(const Expr& x, const Expr& multiplier, const Expr& shift, RoundingMode mode) {
  const Expr factor = maximum(multiplier, 0);
  const Expr places = clamp(cast(shift, kInt64), 0, kMaxShift);
  const Expr unit = 1 << places;
  if (mode == RoundingMode::kInexact) {
    return cast(cast(x, kFloat32) * (cast(factor, kFloat32) / cast(unit, kFloat32)), kInt64);
  }
  const Expr product = binary(Binary::kMul, x, factor, kInt64);
  const Expr half = unit >> 1;
  if (mode == RoundingMode::kSingle) return (product + half) >> places;
  const Expr nudge = cast(places > 31, kInt64) << 30;
  return (product + select(x < 0, half - nudge, half + nudge)) >> places;
}

Rows scaling_rows() {
  static constexpr std::array kBlockSizes = {"BLOCK_SIZE_32", "32"};
  const AttributeDefinition block_size = {"block_size", std::string(kBlockSizes.front()),
                                          "elements that share a scale", kBlockSizes};
  const AttributeDefinition rounding = required_choice(
      "rounding_mode", RoundingMode::kSingle, "once, as TFLite does twice, or through float32");
  return {
      row("tosa.cast", "Each value in the result's type, which must be given.", {"input"},
          "bool, int8, int16, int32, int64, float8e4m3, float8e5m2, float16, bfloat16, float32",
          convert, {{"input_unsigned", false, "the input's bits are an unsigned integer's"}}),
      row("tosa.rescale", "(input - input_zp) x multiplier / 2^shift + output_zp, saturated.",
          {"input", "multiplier", "shift", "input_zp", "output_zp"},
          "int8, uint8, int16, uint16, int32, int48", rescale_tensor,
          {flag("scale32", "the multiplier is int32, rather than int16"), rounding,
           flag("per_channel", "each index of the last axis has its own multiplier and shift"),
           flag("input_unsigned", "the input's bits are an unsigned integer's"),
           flag("output_unsigned", "and the result's")}),
      row("tosa.apply_scale", "value x multiplier / 2^shift for each element, as an int32.",
          {"value", "multiplier", "shift"}, "int8, int16, int32, int48", apply_scale, {rounding}),
      row("tosa.cast_from_block_scaled",
          "Each element times its block's scale, as float32 or bfloat16.",
          {"input_data", "input_scale"}, kBlockTypes, from_blocks, {block_size}),
      row("tosa.cast_to_block_scaled",
          "Elements of the first result's type, which must be given, and a scale for each block.",
          {"input_data"}, "bfloat16, float32", to_blocks, {block_size}),
      row("tosa.matmul_t_block_scaled", "Multiplies block-scaled [N,H,C] by [N,W,C], transposed.",
          {"a_data", "a_scale", "b_data", "b_scale"}, kBlockTypes, multiply_blocks, {block_size})};
}

}  // namespace mlasim::tosa
