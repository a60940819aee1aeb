// Resize, which interpolates on a regular grid that is known beforehand.

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/graph/operators/onnx/geometry.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

constexpr std::int64_t kMaxResizedExtent = std::int64_t{1} << 24;
constexpr std::int64_t kMaxTaps = 1024;

/// One axis of a Resize. Coordinates are float32, as ONNX Runtime's are, which decides near ties.
struct Scaling {
  std::int64_t from = 1;
  std::int64_t to = 1;
  float scale = 1;
  float start = 0;  ///< Of the region of interest, as a share of the axis.
  float end = 1;

  bool changes() const { return scale != 1 || start != 0 || end != 1; }

  float source(std::string_view mode, std::int64_t output) const {
    const auto x = static_cast<float>(output);
    if (!changes()) return x;
    const auto last = static_cast<float>(from - 1);
    const auto gaps = static_cast<float>(to - 1);
    if (mode == "asymmetric") return x / scale;
    if (mode == "align_corners") return to == 1 ? 0 : x * last / gaps;
    if (mode == "tf_half_pixel_for_nn") return (x + 0.5F) / scale;
    if (mode == "tf_crop_and_resize") {
      return to == 1 ? 0.5F * (start + end) * last : start * last + x * (end - start) * last / gaps;
    }
    if (mode == "pytorch_half_pixel" && to == 1) return 0;
    const float centred = (x + 0.5F) / scale - 0.5F;
    if (mode != "half_pixel_symmetric") return centred;
    return centred + static_cast<float>(from / 2.0 - to / (2.0 * scale));
  }
};

Tap nearest_tap(const Node& node, const std::vector<float>& sources, std::int64_t extent) {
  const auto& mode = node.get<std::string>("nearest_mode");
  Tap tap;
  for (const double x : sources) {
    double at = mode == "floor" ? std::floor(x) : std::ceil(x);
    if (mode == "round_prefer_floor") at = std::ceil(x - 0.5);
    if (mode == "round_prefer_ceil") at = std::floor(x + 0.5);
    tap.positions.push_back(static_cast<std::int64_t>(std::clamp<double>(at, 0, extent - 1)));
  }
  return tap;
}

double kernel_at(const Node& node, double distance) {
  if (node.get<std::string>("mode") == "linear") return std::max(1 - distance, 0.0);
  const double a = node.get<double>("cubic_coeff_a");
  if (distance <= 1) return cubic_near(distance, a);
  return distance < 2 ? cubic_far(distance, a) : 0;
}

std::vector<Tap> weighted_taps(const Node& node, const std::vector<float>& sources,
                               const Scaling& axis) {
  const bool excludes = node.get<std::int64_t>("exclude_outside") != 0;
  // Against aliasing, the kernel is as much wider as the result is smaller.
  const double squeeze = node.get<std::int64_t>("antialias") != 0 ? std::min(axis.scale, 1.0F) : 1;
  const double reach = std::ceil((node.get<std::string>("mode") == "linear" ? 1 : 2) / squeeze);
  require(2 * reach <= kMaxTaps, "a result would have over {} terms along one axis", kMaxTaps);
  std::vector<Tap> taps(static_cast<std::size_t>(2 * reach));
  for (const double source : sources) {
    const double x = std::clamp<double>(source, -1, axis.from);
    double at = std::floor(x) - reach;
    double total = 0;
    for (Tap& tap : taps) {
      const double inside = std::clamp<double>(++at, 0, axis.from - 1);
      tap.positions.push_back(static_cast<std::int64_t>(inside));
      total += tap.weights.emplace_back(
          excludes && inside != at ? 0 : kernel_at(node, std::abs(at - x) * squeeze));
    }
    for (Tap& tap : taps) tap.weights.back() /= total == 0 ? 1 : total;
  }
  return taps;
}

/// ONNX Runtime's two taps, which share the last pixel evenly.
std::vector<Tap> corner_taps(const std::vector<float>& sources, std::int64_t extent) {
  std::vector<Tap> taps(2);
  for (const float source : sources) {
    const float x = std::clamp(source, 0.0F, static_cast<float>(extent - 1));
    const std::int64_t low = std::min(static_cast<std::int64_t>(x), extent - 1);
    const std::int64_t high = std::min(low + 1, extent - 1);
    taps[0].positions.push_back(low);
    taps[1].positions.push_back(high);
    taps[0].weights.push_back(low == high ? 0.5F : static_cast<float>(high) - x);
    taps[1].weights.push_back(low == high ? 0.5F : x - static_cast<float>(low));
  }
  return taps;
}

/// Whether it is a bilinear resize of the last two of its axes that follows ONNX Runtime's steps.
bool is_by_corner(const Graph& graph, const Node& node, const std::vector<Scaling>& scalings) {
  const ElementType type = graph.tensor(node.inputs.front()).type;
  const bool asked = type == kInt8 || type == kUint8 ||
                     (type == kFloat32 && node.get<std::int64_t>("by_corner") != 0);
  return asked && node.get<std::string>("mode") == "linear" &&
         node.get<std::int64_t>("antialias") == 0 && scalings.size() >= 2 &&
         std::ranges::any_of(scalings, &Scaling::changes) &&
         std::none_of(scalings.begin(), scalings.end() - 2, std::mem_fn(&Scaling::changes));
}

std::vector<double> constant_reals(const Graph& graph, const Node& node, std::size_t position) {
  const auto place = place_of(node, position);
  if (!place) return {};
  const std::optional<Tensor>& value = graph.tensor(node.inputs[*place]).constant;
  require(value.has_value(), "{} must be constant", node.op->inputs[position]);
  return value->reals();
}

std::vector<Scaling> scalings_of(const Graph& graph, const Node& node, const Shape& axes) {
  const std::vector<double> region = constant_reals(graph, node, 1);
  const std::vector<double> sizes = constant_reals(graph, node, 3);
  std::vector<double> scales = constant_reals(graph, node, 2);
  require(scales.size() + sizes.size() == axes.size() && (scales.empty() || sizes.empty()),
          "{} scales and {} sizes for {} axes", scales.size(), sizes.size(), axes.size());
  const Shape& shape = graph.tensor(node.inputs.front()).shape;
  for (std::size_t i = 0; i < sizes.size(); ++i) scales.push_back(sizes[i] / shape[axes[i]]);
  const auto& policy = node.get<std::string>("keep_aspect_ratio_policy");
  if (!sizes.empty() && policy != "stretch") {
    const auto [least, greatest] = std::ranges::minmax(scales);
    std::ranges::fill(scales, policy == "not_larger" ? least : greatest);
  }
  const bool crops =
      node.get<std::string>("coordinate_transformation_mode") == "tf_crop_and_resize";
  require(!crops || region.size() == 2 * axes.size(), "roi needs {} numbers", 2 * axes.size());

  std::vector<Scaling> scalings;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Scaling axis{.from = shape[axes[i]], .scale = static_cast<float>(scales[i])};
    const double extent = sizes.empty() ? std::floor(static_cast<float>(axis.from) * axis.scale)
                                        : std::round(axis.from * scales[i]);
    require(extent >= 1 && extent <= kMaxResizedExtent, "axis {} would have {} elements", axes[i],
            extent);
    axis.to = static_cast<std::int64_t>(extent);
    if (crops) {
      axis.start = static_cast<float>(region[i]);
      axis.end = static_cast<float>(region[axes.size() + i]);
      require(std::abs(axis.start) + std::abs(axis.end) < kMaxResizedExtent, "roi is out of range");
    }
    scalings.push_back(axis);
  }
  return scalings;
}

/// A sum for an integer result is cut toward zero.
Expr corner_sums(const Expr& x, const AxisResize& rows, const AxisResize& columns) {
  const auto weights = [&](const Tap& tap, std::int64_t axis) {
    return along_axis(reals(x.graph(), kFloat32, {std::ssize(tap.weights)}, tap.weights), axis,
                      x.rank());
  };
  std::optional<Expr> sum;
  for (const Tap& row : rows.taps) {
    const Expr lines = pick(x, rows.axis, row.positions);
    for (const Tap& column : columns.taps) {
      const Expr term = cast(pick(lines, columns.axis, column.positions), kFloat32) *
                        (weights(row, rows.axis) * weights(column, columns.axis));
      sum = sum ? *sum + term : term;
    }
  }
  return is_float(x.type()) ? *sum : round(*sum, Rounding::kTowardZero);
}

Expr axis_by_axis(const Expansion& node, Expr x, const std::vector<AxisResize>& steps) {
  const ElementType type = x.type() == kFloat64 ? kFloat64 : kFloat32;
  for (const AxisResize& step : steps) {
    x = says(node, "mode", "nearest") ? pick(x, step.axis, step.taps.front().positions)
                                      : resample(x, step.axis, step.taps, type);
  }
  return x;
}

Exprs resize(const Expansion& node) {
  const Expr input = node.operand(0);
  const std::vector<AxisResize> steps = resizes_of(node.outer(), node.node());
  const bool by_corner = !steps.empty() && steps.front().by_corner;
  Expr x =
      cast(by_corner ? corner_sums(input, steps[0], steps[1]) : axis_by_axis(node, input, steps),
           input.type());
  for (const AxisResize& step : steps) {
    if (std::ranges::count(step.outside, 1) == 0) continue;
    const Tensor outside = Tensor::of_integers(kBool, {std::ssize(step.outside)}, step.outside);
    x = select(along_axis(constant(node.graph(), outside), step.axis, x.rank()),
               node.get<double>("extrapolation_value"), x);
  }
  return {x};
}

}  // namespace

std::vector<AxisResize> resizes_of(const Graph& graph, const Node& node) {
  const Shape axes =
      resolved_axes(node.get<Shape>("axes"), std::ssize(graph.tensor(node.inputs.front()).shape));
  const auto& mode = node.get<std::string>("coordinate_transformation_mode");
  const std::vector<Scaling> scalings = scalings_of(graph, node, axes);
  const bool by_corner = is_by_corner(graph, node, scalings);
  std::vector<AxisResize> steps;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Scaling& axis = scalings[i];
    if (by_corner ? i + 2 < axes.size() : !axis.changes()) continue;
    AxisResize& step = steps.emplace_back(AxisResize{.axis = axes[i], .by_corner = by_corner});
    std::vector<float> sources;
    for (std::int64_t output = 0; output < axis.to; ++output) {
      const double x = sources.emplace_back(axis.source(mode, output));
      step.outside.push_back(mode == "tf_crop_and_resize" && (x < 0 || x > axis.from - 1) ? 1 : 0);
    }
    if (node.get<std::string>("mode") == "nearest") {
      step.taps = {nearest_tap(node, sources, axis.from)};
    } else {
      step.taps = by_corner ? corner_taps(sources, axis.from) : weighted_taps(node, sources, axis);
    }
  }
  return steps;
}

Rows resize_rows() {
  static constexpr std::array kModes = {"nearest", "linear", "cubic"};
  static constexpr std::array kCoordinates = {
      "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",  "align_corners",
      "asymmetric", "tf_crop_and_resize",   "tf_half_pixel_for_nn"};
  static constexpr std::array kTies = {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"};
  static constexpr std::array kPolicies = {"stretch", "not_larger", "not_smaller"};
  return {
      row("onnx.Resize", "interpolates to another size", "X =roi? =scales? =sizes?", kNumbers,
          resize,
          {word("mode", kModes, "the kernel"),
           word("coordinate_transformation_mode", kCoordinates,
                "where an output lies in the input"),
           word("nearest_mode", kTies, "how that is rounded"),
           word("keep_aspect_ratio_policy", kPolicies, "how sizes are met"),
           list("axes", "those that roi, scales and sizes are for; all by default"),
           flag("antialias", false, "widen the kernel when shrinking"),
           flag("by_corner", false,
                "add up a bilinear result's four corners at once, as for bytes"),
           flag("exclude_outside", false, "taps outside the input have no weight"),
           real("cubic_coeff_a", -0.75, "the cubic kernel's parameter"),
           real("extrapolation_value", 0, "what tf_crop_and_resize gives outside the input")}),
  };
}

}  // namespace mlasim::operators::onnx
