// Resizes.

#include <algorithm>
#include <cmath>

#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/compose/resample.hpp"
#include "kernels/graph/operators/tflite/formulas.hpp"

namespace mlasim::lite {
namespace {

Use use_of_image(const Expansion& node) {
  constexpr std::int64_t kMaxSide = 65535;
  Use use = use_of(node);
  require_rank("the input", use.input(), 4);
  const Integers size = pair_of(node, "size", kMaxSide);
  validate({use.input().shape[0], size[0], size[1], use.input().shape[3]});
  return use;
}

Exprs nearest(const Expansion& node) {
  const Use use = use_of_image(node);
  const bool aligned = use.flag("align_corners");
  Expr x = node.operand(0);
  for (const std::int64_t axis : {2, 1}) {
    const std::int64_t inputs = x.extent(axis);
    const std::int64_t outputs = node.get<Integers>("size")[axis - 1];
    const std::int64_t corner = aligned && outputs > 1 ? 1 : 0;
    const float step = static_cast<float>(inputs - corner) / static_cast<float>(outputs - corner);
    Shape positions;
    for (std::int64_t i = 0; i < outputs; ++i) {
      const float at = (static_cast<float>(i) + (use.flag("half_pixel_centers") ? 0.5F : 0)) * step;
      positions.push_back(
          std::min(static_cast<std::int64_t>(aligned ? std::round(at) : at), inputs - 1));
    }
    x = pick(x, axis, positions);
  }
  return {x};
}

/// The second input of each output, or the first.
Tap tap_of(const Neighbours& neighbours, bool second, double one) {
  if (second) return {neighbours.upper, neighbours.weights};
  Tap tap{neighbours.lower, neighbours.weights};
  for (double& weight : tap.weights) weight = one - weight;
  return tap;
}

/// Each of four terms is a value, times its row's weight, times its column's. Columns are picked
/// first, so that what is moved at full size is whole rows of stored values.
Expr blend_floats(const Expr& x, const Neighbours& rows, const Neighbours& columns) {
  std::optional<Expr> sum;
  for (const bool right : {false, true}) {
    const auto [positions, weights] = tap_of(columns, right, 1);
    const Expr picked = pick(x, 2, positions);
    const Expr across = along_axis(floats(x.graph(), {weights.begin(), weights.end()}), 2, 4);
    for (const bool below : {false, true}) {
      const Expr term = resample(picked, 1, {tap_of(rows, below, 1)}, kFloat32) * across;
      sum = sum ? *sum + term : term;
    }
  }
  return sum.value();
}

/// With weights in whole 64ths, every float32 step of a uint8 blend is exact, so integers in any
/// order give the same result. The rows are then blended by a matrix on the MAC array, and nothing
/// of full size is stored but the result. That matrix is dense, so this pays only where a short
/// image grows a lot.
std::optional<Expr> blend_on_array(const Expr& x, Neighbours rows, Neighbours columns) {
  constexpr int kBits = 6;
  constexpr double kOne = 1 << kBits;
  constexpr std::int64_t kMaxRows = 128;
  constexpr std::int64_t kMinGrowth = 8;
  const std::int64_t inputs = x.extent(1);
  const std::int64_t outputs = std::ssize(rows.weights);
  if (inputs == 1 || inputs > kMaxRows || outputs < kMinGrowth * inputs) return std::nullopt;
  for (Neighbours* neighbours : {&rows, &columns}) {
    for (double& weight : neighbours->weights) {
      weight *= kOne;
      if (weight != std::floor(weight)) return std::nullopt;
    }
  }
  std::vector<double> shares(outputs * inputs);
  for (std::int64_t row = 0; row < outputs; ++row) {
    shares[row * inputs + rows.lower[row]] += kOne - rows.weights[row];
    shares[row * inputs + rows.upper[row]] += rows.weights[row];
  }
  const Expr across =
      resample(x, 2, {tap_of(columns, false, kOne), tap_of(columns, true, kOne)}, kInt16);
  const Expr sum = matmul(constant(x.graph(), Tensor::of_reals(kInt8, {outputs, inputs}, shares)),
                          reshape(across, {x.extent(0), inputs, -1}), {});
  return reshape(rescaled(sum, {1, 2 * kBits}, Rounding::kSingle, kUint8),
                 {x.extent(0), outputs, across.extent(2), x.extent(3)});
}

Exprs bilinear(const Expansion& node) {
  constexpr double kOne = 1024;
  const Use use = use_of_image(node);
  const Expr x = node.operand(0);
  const Neighbours rows = bilinear_neighbours(use, 1);
  const Neighbours columns = bilinear_neighbours(use, 2);
  if (x.type() == kFloat32) return {blend_floats(x, rows, columns)};
  if (x.type() == kUint8) {
    if (const auto blended = blend_on_array(x, rows, columns)) return {*blended};
    return {cast(floor(blend_floats(x, rows, columns) + 0.5), kUint8)};
  }

  const Expr across =
      resample(x, 2, {tap_of(columns, false, kOne), tap_of(columns, true, kOne)}, kInt32);
  const Expr sum = resample(across, 1, {tap_of(rows, false, kOne), tap_of(rows, true, kOne)},
                            x.type() == kInt16 ? kInt64 : kInt32);
  return {rescaled(sum, {1, 20}, Rounding::kTiesAway, x.type())};
}

}  // namespace

void add_vision(Rows& rows) {
  const AttributeDefinitions resizing = {
      operators::required_attribute("size", Shape{}, "the result's rows and columns"),
      flag_attribute("align_corners", "put the corner pixels' centres on each other"),
      flag_attribute("half_pixel_centers", "put each pixel's centre at its index and a half")};
  add_row(rows, "tflite.resize_nearest_neighbor", "Resizes NHWC images by copying pixels.",
          {"input"}, kAny, nearest, resizing);
  add_row(rows, "tflite.resize_bilinear", "Resizes NHWC images by blending stored values.",
          {"input"}, kReal, bilinear, resizing);
}

}  // namespace mlasim::lite
