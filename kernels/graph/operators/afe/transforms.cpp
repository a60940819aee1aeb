// Conversions between reals and integers, on the EV and as TVM's QNN operators, and the EV's other
// elementwise work.

#include <algorithm>

#include "kernels/graph/compose/convolutions.hpp"
#include "kernels/graph/operators/afe/helpers.hpp"
#include "kernels/graph/operators/afe/rows.hpp"

namespace mlasim::afe::rows {
namespace {

std::int64_t channels_of(const Expr& x) { return x.rank() == 0 ? 1 : x.extent(-1); }

bool all_are(const Reals& values, double value) {
  return std::ranges::count(values, value) == std::ssize(values);
}

Expr integers(const Expansion& e, std::size_t position = 0) {
  operators::require_type("the operand", e.info(position).type, {kInt8, kUint8, kInt16, kInt32});
  return e.operand(position);
}

ElementType integer_result(const Expansion& e, std::string_view name, ElementType usual) {
  const ElementType type = result_type(e, name, usual);
  operators::require_type("the result", type, {kInt8, kUint8, kInt16, kInt32});
  return type;
}

/// A scale and the reciprocal of its reciprocal may differ in their last bits.
bool agree(const Quantization& a, const Quantization& b) {
  for (std::size_t i = 0; i < std::max(a.scales.size(), b.scales.size()); ++i) {
    if (std::abs(for_channel(a.scales, i) / for_channel(b.scales, i) - 1) > 1e-6 ||
        (a.zero_points.empty() ? 0 : for_channel(a.zero_points, i)) !=
            for_channel(b.zero_points, i)) {
      return false;
    }
  }
  return a.scales.size() == 1 || b.scales.size() == 1 || a.axis == b.axis;
}

/// Gives an undeclared result these scales and zero points. Whatever reads the result would misread
/// it if it were declared with others.
void label(const Expansion& e, ElementType type, const Reals& scales, const Reals& zero_points,
           std::int64_t axis) {
  Quantization made;
  made.axis = static_cast<std::int32_t>(axis);
  for (std::size_t i = 0; i < std::max(scales.size(), zero_points.size()); ++i) {
    made.scales.push_back(static_cast<float>(for_channel(scales, i)));
    made.zero_points.push_back(to_integer(for_channel(zero_points, i), Rounding::kFloor, 0, {}));
    require(std::isfinite(made.scales.back()), "a step of {} does not fit in float32",
            for_channel(scales, i));
    require_zero_point(made.zero_points.back(), type);
  }
  Quantization& declared = e.declared().quantization;
  if (declared.scales.empty()) declared = made;
  require(agree(declared, made), "the result is declared with another quantization");
}

/// The lanes lie along the last axis, so an image of a few channels is worked on as whole rows.
Expr as_rows(const Expr& x) {
  constexpr std::int64_t kFewChannels = 16;
  if (x.rank() < 3 || x.extent(-1) >= kFewChannels) return x;
  Shape shape = x.shape();
  shape.pop_back();
  shape.back() *= x.extent(-1);
  return reshape(x, shape);
}

/// One value, or each channel's for every pixel of such a row.
Expr row_list(const Expr& rows, ElementType type, const Reals& values) {
  if (all_are(values, values.front())) return list(rows, type, {values.front()});
  Reals all(rows.extent(-1));
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = for_channel(values, i);
  return list(rows, type, all);
}

/// float32 whole numbers plus int32 zero points, saturated. NaN counts as 0.
Expr offset_to(const Expr& whole, const Expr& zero_points, ElementType type) {
  const bool narrow = size_of(type) <= 2;
  const double far = narrow ? 0x1p30 : 0x1p40;
  const ElementType wide = narrow ? kInt32 : kInt64;
  return cast(binary(Binary::kAdd, cast(clamp(whole, -far, far), wide), zero_points, wide), type,
              ResultOverflow::kSaturate);
}

Expr normalization(const Expansion& e) {
  const Expr data = e.operand(0);
  const auto [divisors, means, deviations] = normalization_of(e.node(), channels_of(data));
  const Expr x = cast(as_rows(data), kFloat32);
  Expr result = x / row_list(x, kFloat32, divisors);
  if (!all_are(means, 0)) result = result - row_list(x, kFloat32, means);
  if (!all_are(deviations, 1)) result = result / row_list(x, kFloat32, deviations);
  return reshape(result, data.shape());
}

Expr ev_quantize(const Expansion& e) {
  const Expr data = e.operand(0);
  const std::int64_t bits = e.given("num_bits") ? e.get<std::int64_t>("num_bits") : 8;
  const ElementType wide = bits <= 16 ? kInt16 : kInt32;
  const ElementType type = integer_result(e, "output_data_type", bits <= 8 ? kInt8 : wide);
  require(bits <= bits_of(type), "{} has fewer than {} bits", name_of(type), bits);

  const auto [steps, zero_points] =
      ev_quantization_of(e.node(), e.declared().quantization, channels_of(data));
  Reals scales = steps;
  for (double& scale : scales) scale = 1 / scale;
  label(e, type, scales, zero_points, std::max<std::int64_t>(data.rank() - 1, 0));

  const Expr x = cast(as_rows(data), kFloat32);
  const Expr whole = round(x * row_list(x, kFloat32, steps), e.choice<Rounding>("rounding"));
  Expr stored = reshape(offset_to(whole, row_list(x, kInt32, zero_points), type), data.shape());
  if (!e.given("num_bits") || bits == bits_of(type)) return stored;
  const std::int64_t spare = bits_of(type) - bits;
  return clamp(stored, least_of(type) >> spare, greatest_of(type) >> spare);
}

/// (x - zero points), exactly, and then rounded to float32.
Expr real_difference(const Expr& x, const Expr& zero_points) {
  return cast(binary(Binary::kSub, x, zero_points, x.type() == kInt32 ? kInt64 : kInt32), kFloat32);
}

Expr ev_dequantize(const Expansion& e) {
  const Expr x = integers(e);
  const Quantization& own = e.info(0).quantization;
  require(own.scales.size() <= 1 || own.axis == x.rank() - 1,
          "the data's scales must lie along its channels");
  const auto [steps, zero_points] = ev_quantization_of(e.node(), own, channels_of(x));
  const ElementType type = result_type(e, "output_type", kFloat32);
  require(is_float(type), "the result must be a float, not {}", name_of(type));
  const Expr rows = as_rows(x);
  const Expr differences = real_difference(rows, row_list(rows, kInt32, zero_points));
  return reshape(cast(differences / row_list(rows, kFloat32, steps), type), x.shape());
}

Expr ev_sigmoid(const Expansion& e) {
  constexpr double kOne = 32768;
  const Expr real = sigmoid(real_operand(e));
  if (!e.get<bool>("save_int16")) {
    return is_float(e.info(0).type) ? cast(real, e.info(0).type) : real;
  }
  label(e, kInt16, {1 / kOne}, {0}, 0);
  return cast(real * kOne, kInt16);
}

Expr nms_maxpool(const Expansion& e) {
  const Expr x = e.operand(0);
  const std::int64_t kernel = e.get<std::int64_t>("kernel");
  const std::size_t axes = spatial_axes(x.shape()).size();
  const Expr peaks =
      pool(Fold::kMax, x, Shape(axes, kernel),
           {.before = Shape(axes, (kernel - 1) / 2), .after = Shape(axes, kernel / 2)});
  return like_operand(e, select(equal(x, peaks), x, operand_step(e).zero_point));
}

Expr cast_to(const Expansion& e) {
  return converted(e.operand(0), result_type(e, "out_dtype", kFloat32));
}

/// The scales and zero points of qnn_quantize or qnn_dequantize, and the axis that they lie along.
struct QnnLists {
  QnnLists(const Expansion& e, const Quantization& usual) {
    if (!usual.scales.empty()) {
      scales.assign(usual.scales.begin(), usual.scales.end());
      zero_points.assign(usual.zero_points.begin(), usual.zero_points.end());
    }
    if (e.has(1)) scales = e.value(1).reals();
    if (e.has(2)) zero_points = e.value(2).reals();
    for (const double scale : scales) {
      require(std::isfinite(scale) && scale > 0, "scale {} is not finite and positive", scale);
    }
    for (const double zero_point : zero_points) {
      require(to_integer(zero_point, Rounding::kFloor, 0, {}) == zero_point,
              "zero point {} is not an int32", zero_point);
    }
    if (scales.size() == 1 && zero_points.size() == 1) return;
    const Expr x = e.operand(0);
    axis = x.axis(e.has(1) ? e.get<std::int64_t>("axis") : usual.axis);
    for (const std::int64_t count : {std::ssize(scales), std::ssize(zero_points)}) {
      require(count == 1 || count == x.extent(axis), "{} scales or zero points for an axis of {}",
              count, x.extent(axis));
    }
  }

  Expr along(const Expr& x, ElementType type, const Reals& values) const {
    const Expr all = list(x, type, values);
    return values.size() == 1 ? all : along_axis(all, axis, x.rank());
  }

  Reals scales = {1};
  Reals zero_points = {0};
  std::int64_t axis = 0;
};

Expr qnn_quantize(const Expansion& e) {
  require(is_float(e.info(0).type), "takes floats, not {}", name_of(e.info(0).type));
  const Expr x = cast(e.operand(0), kFloat32);
  const QnnLists lists(e, e.declared().quantization);
  const ElementType type = integer_result(e, "out_dtype", kInt8);
  label(e, type, lists.scales, lists.zero_points, lists.axis);
  return offset_to(round(x / lists.along(x, kFloat32, lists.scales), Rounding::kTiesAway),
                   lists.along(x, kInt32, lists.zero_points), type);
}

Expr qnn_dequantize(const Expansion& e) {
  const Expr x = integers(e);
  const QnnLists lists(e, e.info(0).quantization);
  return real_difference(x, lists.along(x, kInt32, lists.zero_points)) *
         lists.along(x, kFloat32, lists.scales);
}

/// The steps of lhs, rhs and the result.
std::array<Step, 3> qnn_steps(const Expansion& e) {
  const ElementType type = integers(e, 0).type();
  operators::require_type("rhs", e.info(1).type, {type});
  const Quantization& declared = e.declared().quantization;
  const Step lhs = step_of(e.info(0).quantization, e.node(), "lhs_scale", "lhs_zero_point");
  const Step rhs = step_of(e.info(1).quantization, e.node(), "rhs_scale", "rhs_zero_point");
  const Quantization like_lhs = {{static_cast<float>(lhs.scale)}, {lhs.zero_point}};
  const Step result = step_of(declared.scales.empty() ? like_lhs : declared, e.node(),
                              "output_scale", "output_zero_point");
  require(result_step(e, result) == result, "the result is declared with another quantization");
  for (const Step& step : {lhs, rhs, result}) require_zero_point(step.zero_point, type);
  return {lhs, rhs, result};
}

Expr qnn_add(const Expansion& e) {
  const std::array steps = qnn_steps(e);
  const Step result = steps[2];
  const auto term = [&](std::size_t side) {
    const auto [scale, zero_point] = steps[side];
    const Expr x = e.operand(side);
    const Expr moved = centered(x, zero_point, x.type() == kInt32 ? kInt64 : kInt32);
    if (!do_requantize(scale, result.scale, zero_point, result.zero_point)) {
      return cast(moved, kInt32, ResultOverflow::kSaturate);
    }
    return rescale(moved, {{to_multiplier(scale / result.scale)}}, kInt32);
  };
  const Binary op = e.choice<AddOrSub>("op") == AddOrSub::kAdd ? Binary::kAdd : Binary::kSub;
  return rescale(binary(op, term(0), term(1), kInt64), {.output_zero_point = result.zero_point},
                 e.info(0).type);
}

Expr qnn_mul(const Expansion& e) {
  const auto [lhs, rhs, result] = qnn_steps(e);
  const ElementType type = e.info(0).type;
  require(is_quantized(type), "takes {}, not {}", kQuantized, name_of(type));
  const ElementType wide = size_of(type) == 1 ? kInt32 : kInt64;
  return rescale(
      centered(e.operand(0), lhs.zero_point, wide) * centered(e.operand(1), rhs.zero_point, wide),
      {.multipliers = {to_multiplier(lhs.scale * rhs.scale / result.scale)},
       .output_zero_point = result.zero_point},
      type);
}

void add_qnn(Table& table) {
  const auto axis = integer_attribute("axis", -1, "what several scales or zero points lie along");
  const AttributeDefinitions steps = {
      optional_attribute("lhs_scale", 0.0, "real = scale x (stored - zero point); else lhs's own"),
      optional_integer("lhs_zero_point", "likewise"),
      optional_attribute("rhs_scale", 0.0, "likewise"),
      optional_integer("rhs_zero_point", "likewise"),
      optional_attribute("output_scale", 0.0, "else the result's own, or that of lhs"),
      optional_integer("output_zero_point", "likewise")};
  table.types = kFloats;
  table
      .add<qnn_quantize>("afe.qnn_quantize", "x / scale, with ties away, plus the zero point.",
                         {"data", "output_scale?", "output_zero_point?"},
                         {axis, type_attribute("out_dtype", "the result's type; else int8")})
      .fixed = {"output_scale", "output_zero_point"};
  table.types = "int8, uint8, int16, int32";
  table
      .add<qnn_dequantize>("afe.qnn_dequantize", "(x - zero point) x scale, in float32.",
                           {"data", "input_scale?", "input_zero_point?"}, {axis})
      .fixed = {"input_scale", "input_zero_point"};
  table.add<qnn_add>("afe.qnn_add", "Rounds each operand to the result's scale, and combines them.",
                     {"lhs", "rhs"},
                     {choice_attribute("op", AddOrSub::kAdd, "how to combine them")});
  table.with(steps);
  table.types = kQuantized;
  table.add<qnn_mul>("afe.qnn_mul", "The product, rounded to the result's scale.", {"lhs", "rhs"});
  table.with(steps);
}

}  // namespace

void add_transforms(Table& table) {
  add_qnn(table);
  const AttributeDefinitions steps = {
      optional_attribute("scale", Reals{}, "steps in one unit; else as the tensor is quantized"),
      optional_attribute("zero_point", Reals{},
                         "likewise; each may have an entry for each channel"),
      optional_attribute("channel_params", Reals{}, "or both, for each channel in turn")};
  table.home = Home::kEv;
  table.types = kAnyType;
  table.add<normalization>(
      "afe.normalization", "(x / divisor - mean) / std, in float32.", {"data"},
      {optional_attribute("divisor", Reals{}, "one, or one for each channel; else 1"),
       optional_attribute("mean", Reals{}, "likewise; else 0"),
       optional_attribute("std", Reals{}, "likewise; else 1"),
       optional_attribute("channel_params", Reals{}, "or all three, for each channel in turn")});
  table.add<ev_quantize>(
      "afe.ev_quantize", "x times scale, rounded, plus the zero point.", {"data"},
      {optional_integer("num_bits", "the bits that the result saturates to", {2, 32}),
       choice_attribute("rounding", Rounding::kTiesToEven, "of the product"),
       type_attribute("output_data_type", "the result's type; else as 'num_bits' needs, or int8")});
  table.with(steps);
  table.add<cast_to>("afe.cast", "To another type. Floats truncate and saturate; integers wrap.",
                     {"data"}, {type_attribute("out_dtype", "the result's type; else float32")});
  table.add<ev_sigmoid>("afe.ev_sigmoid", "1 / (1 + e^-x), of the real value.", {"data"},
                        {{"save_int16", false, "give int16 in steps of 2^-15"}});
  table.add<nms_maxpool>("afe.nms_maxpool", "Keeps each value that is its window's greatest.",
                         {"data"}, {integer_attribute("kernel", 3, "the window's side", {1, 255})});
  table.types = "int8, uint8, int16, int32";
  table.add<ev_dequantize>("afe.ev_dequantize", "(x - zero point) / scale.", {"data"},
                           {type_attribute("output_type", "the result's type; else float32")});
  table.with(steps);
}

}  // namespace mlasim::afe::rows
