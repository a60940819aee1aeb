#include "kernels/graph/operators/afe/numerics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/core/error.hpp"
#include "kernels/core/small_float.hpp"

namespace mlasim::afe {
namespace {

constexpr int kSimaFactorBits = 16;
/// Leaves room in 64 bits for a zero point of 16, shifted this far.
constexpr int kSimaLongestShift = 46;

/// The nearest multiplier whose value is in [2^15, 2^16), as far as the shift allows.
Multiplier sima_multiplier(double factor) {
  require(factor >= 0 && factor < 1 << kSimaFactorBits,
          "the scales give a factor of {}, outside [0, 65536)", factor);
  int exponent = 0;
  std::frexp(factor, &exponent);
  const int shift = std::min(kSimaFactorBits - exponent, kSimaLongestShift);
  return {static_cast<std::int32_t>(std::llround(std::ldexp(factor, shift))), shift};
}

Shape integers_or(const Node& node, std::string_view name, std::int64_t usual, std::int64_t least,
                  std::int64_t greatest) {
  if (!has(node, name)) return {usual};
  const auto& values = node.get<Shape>(name);
  require(!values.empty(), "'{}' is empty", name);
  for (const std::int64_t value : values) {
    require(value >= least && value <= greatest, "'{}' must be from {} to {}, not {}", name, least,
            greatest, value);
  }
  return values;
}

void read_stated(const Node& node, Requant& requant) {
  const std::int64_t reach = std::int64_t{1} << (requant.mode == RequantMode::kSima ? 61 : 30);
  const Shape values = integers_or(node, "sc_correction", 1, 0, IntegerRange{}.max);
  const Shape corrections = integers_or(node, "zp_correction", 0, -reach, reach);
  const Shape shifts = integers_or(node, "shift", 0, 0, kMaxShift);
  const std::size_t count = std::max({values.size(), corrections.size(), shifts.size()});
  for (const std::size_t size : {values.size(), corrections.size(), shifts.size()}) {
    require(size == 1 || size == count, "the requantization has lists of {} and of {}", size,
            count);
  }
  for (std::size_t i = 0; i < count; ++i) {
    requant.factors.push_back({static_cast<std::int32_t>(for_channel(values, i)),
                               static_cast<std::int32_t>(for_channel(shifts, i))});
    requant.corrections.push_back(for_channel(corrections, i));
  }
}

/// `width` values for each spatial axis, from one for all, one for each, or `width` for each axis
/// with or without the batch and the channels, which must then have `neutral` ones.
Shape per_axis(const Node& node, std::string_view name, std::size_t axes, std::int64_t neutral,
               std::size_t width = 1) {
  Shape given = integers_or(node, name, neutral, neutral, kMaxElements);
  if (given.size() == axes * width) return given;
  if (given.size() == (axes + 2) * width) {
    const auto ends = static_cast<std::ptrdiff_t>(width);
    require(std::count(given.begin(), given.begin() + ends, neutral) == ends &&
                std::count(given.end() - ends, given.end(), neutral) == ends,
            "'{}' must be {} along the batch and the channels", name, neutral);
    return {given.begin() + ends, given.end() - ends};
  }
  require(given.size() == 1 || given.size() == axes, "'{}' is {}, which does not suit {} axes",
          name, to_string(given), axes);
  Shape values;
  for (std::size_t i = 0; i < axes * width; ++i) values.push_back(for_channel(given, i / width));
  return values;
}

/// What a last window needs that starts inside the input or its padding before.
std::int64_t overhang(const WindowAxis& axis, std::int64_t inputs) {
  const std::int64_t slack = axis.pad_before + inputs + axis.pad_after - axis.span();
  if (slack < 0) return 0;
  const std::int64_t last = round_up(slack, axis.stride);
  return last < axis.pad_before + inputs ? last - slack : 0;
}

/// Field `field` of `channel_params`, whose records have `fields`, or else the list `name`.
Reals channel_list(const Node& node, std::string_view name, std::size_t field, std::size_t fields,
                   std::int64_t channels, Reals list) {
  if (has(node, "channel_params")) {
    require(!has(node, name), "give 'channel_params' or '{}', not both", name);
    const auto& all = node.get<Reals>("channel_params");
    require(all.size() % fields == 0, "'channel_params' needs {} numbers for each channel", fields);
    list.clear();
    for (std::size_t i = field; i < all.size(); i += fields) list.push_back(all[i]);
  } else if (has(node, name)) {
    list = node.get<Reals>(name);
  }
  require(list.size() == 1 || std::ssize(list) == channels, "'{}' has {} entries for {} channels",
          name, list.size(), channels);
  for (double& value : list) {
    value = round_to(ElementType::kFloat32, value);
    require(std::isfinite(value), "'{}' must be finite", name);
  }
  return list;
}

}  // namespace

bool has(const Node& node, std::string_view name) {
  return node.attributes.contains(name) && node.given(name);
}

Step step_of(const Quantization& quantization) {
  if (quantization.scales.empty()) return {};
  require(quantization.scales.size() == 1, "an activation must have one scale, not {}",
          quantization.scales.size());
  return {quantization.scales.front(),
          quantization.zero_points.empty() ? 0 : quantization.zero_points.front()};
}

Step step_of(const Quantization& quantization, const Node& node, std::string_view scale,
             std::string_view zero_point) {
  Step step = step_of(quantization);
  if (has(node, scale)) step.scale = round_to(ElementType::kFloat32, node.get<double>(scale));
  if (has(node, zero_point)) step.zero_point = saturate(node.get<std::int64_t>(zero_point));
  require(std::isfinite(step.scale) && step.scale > 0, "'{}' must be finite and positive", scale);
  return step;
}

bool states_requant(const Node& node) {
  return has(node, "sc_correction") || has(node, "zp_correction") || has(node, "shift");
}

Requant requant_of(const Node& node, const Reals& scales, Step result) {
  Requant requant{node.choice<RequantMode>("requant_mode")};
  const bool sima = requant.mode == RequantMode::kSima;
  requant.rounding = sima ? Rounding::kSingle : Rounding::kDouble;
  if (has(node, "rounding")) requant.rounding = node.choice<Rounding>("rounding");
  if (states_requant(node)) {
    read_stated(node, requant);
    return requant;
  }
  require(!sima || std::abs(std::int64_t{result.zero_point}) < 1 << kSimaFactorBits,
          "the result's zero point {} takes more than 16 bits", result.zero_point);
  for (const double scale : scales) {
    const Multiplier factor = (sima ? sima_multiplier : to_multiplier)(scale / result.scale);
    requant.factors.push_back(factor);
    requant.corrections.push_back(std::int64_t{result.zero_point} << (sima ? factor.shift : 0));
  }
  return requant;
}

std::array<double, 2> bounds_of(const Node& node) {
  constexpr double kNone = std::numeric_limits<double>::infinity();
  double least = has(node, "a_min") ? node.get<double>("a_min") : -kNone;
  const double greatest = has(node, "a_max") ? node.get<double>("a_max") : kNone;
  if (has(node, "activation")) {
    const auto activation = node.choice<FusedActivation>("activation");
    require(activation == FusedActivation::kClip || !(has(node, "a_min") || has(node, "a_max")),
            "'a_min' and 'a_max' need the activation clip");
    if (activation == FusedActivation::kRelu) least = 0;
  }
  require(least <= greatest, "'a_min' is {}, which is above 'a_max', {}", least, greatest);
  return {least, greatest};
}

IntegerRange bounds_of(const Node& node, Step step, ElementType type) {
  const auto stored = [&](double real) {
    return to_integer(real / step.scale, Rounding::kTiesToEven, step.zero_point, range_of(type));
  };
  const auto [least, greatest] = bounds_of(node);
  return {stored(least), stored(greatest)};
}

Shape axes_of(const Node& node, std::int64_t rank) {
  std::vector<bool> listed(rank, !has(node, "axis"));
  for (const std::int64_t axis : has(node, "axis") ? node.get<Shape>("axis") : Shape{}) {
    require(axis >= -rank && axis < rank, "axis {} is not one of {} axes", axis, rank);
    require(!listed[(axis + rank) % rank], "axis {} is listed twice", axis);
    listed[(axis + rank) % rank] = true;
  }
  const bool exclude = has(node, "axis") && has(node, "exclude") && node.get<bool>("exclude");
  Shape axes;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (listed[axis] != exclude) axes.push_back(axis);
  }
  return axes;
}

Shape spatial_axes(const Shape& shape) {
  require(shape.size() >= 3 && shape.size() <= 5, "the data must be NWC, NHWC or NDHWC, but is {}",
          to_string(shape));
  Shape axes = {1, 2, 3};
  axes.resize(shape.size() - 2);
  return axes;
}

std::vector<WindowAxis> windows_of(const Node& node, const Shape& input, const Shape& size) {
  const std::size_t count = spatial_axes(input).size();
  const Shape strides = per_axis(node, has(node, "strides") ? "strides" : "stride", count, 1);
  const Shape dilations = per_axis(node, "dilation", count, 1);
  const Shape padding = per_axis(node, "padding", count, 0, 2);
  const Shape extra = per_axis(node, "output_padding", count, 0);
  std::vector<WindowAxis> axes;
  for (std::size_t i = 0; i < count; ++i) {
    WindowAxis axis{size[i], strides[i], dilations[i], padding[2 * i],
                    padding[2 * i + 1] - extra[i]};
    if (has(node, "ceil_mode") && node.get<bool>("ceil_mode")) {
      axis.pad_after += overhang(axis, input[i + 1]);
    }
    axes.push_back(axis);
  }
  return axes;
}

Shape pool_size_of(const Node& node, const Shape& input) {
  const std::size_t count = spatial_axes(input).size();
  if (!has(node, "pool_size")) return {input.begin() + 1, input.end() - 1};
  Shape size = per_axis(node, "pool_size", count, 1);
  validate(size);
  return size;
}

Filters::Filters(const Shape& data, const Shape& weights) {
  const std::size_t axes = spatial_axes(data).size();
  const bool grouped = weights.size() == axes + 3;
  require(grouped || weights.size() == axes + 2,
          "the weight {} does not suit the data {}: it must be as HWIO or HWIGO",
          to_string(weights), to_string(data));
  taps.assign(weights.begin(), weights.begin() + static_cast<std::ptrdiff_t>(axes));
  inputs = weights[axes];
  groups = grouped ? weights[axes + 1] : std::max<std::int64_t>(data.back() / inputs, 1);
  outputs = grouped ? weights.back() : weights.back() / groups;
  require(groups * inputs == data.back() && (grouped || outputs * groups == weights.back()),
          "{} input channels do not suit the weight {}", data.back(), to_string(weights));
}

Reals filter_scales(const TensorInfo& weights, const Filters& filters) {
  const auto& [scales, zero_points, axis] = weights.quantization;
  if (scales.size() <= 1) return {step_of(weights.quantization).scale};
  require(std::ranges::count(zero_points, zero_points.front()) == std::ssize(zero_points),
          "the weight's channels must have one zero point");
  require(axis > std::ssize(filters.taps), "the weight's scales must lie along its outputs");
  const bool by_group = axis + 1 < std::ssize(weights.shape);
  Reals all;
  for (std::int64_t channel = 0; channel < filters.groups * filters.outputs; ++channel) {
    all.push_back(for_channel(scales, by_group ? channel / filters.outputs : channel));
  }
  return all;
}

ElementType product_accumulator(ElementType a, ElementType b) {
  using enum ElementType;
  if (is_float(a)) return a == kFloat64 ? kFloat64 : kFloat32;
  return size_of(a) == 1 && size_of(b) == 1 ? kInt32 : kInt48;
}

Normalization normalization_of(const Node& node, std::int64_t channels) {
  Normalization lists{channel_list(node, "divisor", 0, 3, channels, {1}),
                      channel_list(node, "mean", 1, 3, channels, {0}),
                      channel_list(node, "std", 2, 3, channels, {1})};
  require(std::ranges::count(lists.divisors, 0) + std::ranges::count(lists.deviations, 0) == 0,
          "neither 'divisor' nor 'std' may be 0");
  return lists;
}

EvQuantization ev_quantization_of(const Node& node, const Quantization& tensor,
                                  std::int64_t channels) {
  EvQuantization usual{{1}, {0}};
  if (!tensor.scales.empty()) {
    usual = {{}, {tensor.zero_points.begin(), tensor.zero_points.end()}};
    for (const float scale : tensor.scales) usual.steps_per_unit.push_back(1.0 / scale);
  }
  EvQuantization lists{channel_list(node, "scale", 0, 2, channels, usual.steps_per_unit),
                       channel_list(node, "zero_point", 1, 2, channels, usual.zero_points)};
  for (const double scale : lists.steps_per_unit) {
    require(scale > 0, "'scale' must be positive, not {}", scale);
  }
  for (const double zero_point : lists.zero_points) {
    require(zero_point == std::trunc(zero_point) && std::abs(zero_point) < 0x1p24,
            "'zero_point' must be a whole number under 2^24, not {}", zero_point);
  }
  return lists;
}

}  // namespace mlasim::afe
