// Fourier transforms, and the windows that go with them.

#include <algorithm>
#include <numbers>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

/// A transform is a product with a matrix of this side.
constexpr std::int64_t kMaxTransform = 4096;

/// `function` of 2 pi i / length, for each i below `length`.
std::vector<double> circle(RealFunction function, std::int64_t length) {
  std::vector<double> values;
  for (std::int64_t i = 0; i < length; ++i) {
    values.push_back(real_function(function, 2 * std::numbers::pi * i / length));
  }
  return values;
}

struct Transform {
  std::int64_t length;
  bool inverse = false;
  bool one_sided = false;
};

/// A row for each part of each bin, with a weight for each part of each point.
std::vector<double> fourier_matrix(const Transform& transform, std::int64_t bins,
                                   std::int64_t points, std::int64_t parts) {
  const auto [length, inverse, one_sided] = transform;
  const bool to_real = inverse && one_sided;
  const std::vector<double> cosines = circle(RealFunction::kCos, length);
  const std::vector<double> sines = circle(RealFunction::kSin, length);
  std::vector<double> matrix;
  for (std::int64_t row = 0; row < bins * (to_real ? 1 : 2); ++row) {
    const bool imaginary = !to_real && row % 2 == 1;
    for (std::int64_t point = 0; point < points; ++point) {
      const std::int64_t angle = (to_real ? row : row / 2) * point % length;
      const double mirrored = to_real && 2 * point % length != 0 ? 2 : 1;
      const double c = inverse ? cosines[angle] * mirrored / length : cosines[angle];
      const double s = inverse ? sines[angle] * mirrored / length : -sines[angle];
      matrix.push_back(imaginary ? s : c);
      if (parts == 2) matrix.push_back(imaginary ? c : -s);
    }
  }
  return matrix;
}

/// Of [..., points, 1 or 2], whose points are padded with zeros or cut to the length. A one-sided
/// inverse takes half of a spectrum and gives real numbers.
Expr fourier(const Expr& signal, const Transform& transform) {
  const auto [length, inverse, one_sided] = transform;
  require(length >= 1 && length <= kMaxTransform, "a length of {} is outside 1 to {}", length,
          kMaxTransform);
  const std::int64_t parts = signal.extent(-1);
  require(parts <= 2, "the last axis has {} elements, not 1 or 2", parts);
  const bool to_real = inverse && one_sided;
  const std::int64_t points = std::min(signal.extent(-2), to_real ? length / 2 + 1 : length);
  const std::int64_t bins = one_sided && !inverse ? length / 2 + 1 : length;
  const std::vector<double> matrix = fourier_matrix(transform, bins, points, parts);
  const Expr x = reshape(widened(slice_axis(signal, -2, 0, points)), {-1, points * parts});
  const Expr weights =
      reals(x.graph(), x.type(), {std::ssize(matrix) / x.extent(1), x.extent(1)}, matrix);
  Shape shape = signal.shape();
  shape.back() = -1;
  shape[shape.size() - 2] = bins;
  return reshape(matmul(x, weights, product_for(x.type()), true), shape);
}

Exprs dft(const Expansion& node) {
  const Expr x = float_operand(node);
  const std::int64_t axis = x.axis(optional_operand(node, 2) ? one_integer(node, 2) : -2);
  require(axis + 1 < x.rank(), "the last axis holds the parts of a number");
  Transform transform{x.extent(axis), is_set(node, "inverse"), is_set(node, "onesided")};
  if (transform.inverse && transform.one_sided) transform.length = 2 * (transform.length - 1);
  if (optional_operand(node, 1)) transform.length = one_integer(node, 1);
  return {cast(move_axis(fourier(move_axis(x, axis, -2), transform), -2, axis), x.type())};
}

Exprs stft(const Expansion& node) {
  const Expr input = float_operand(node);
  const Expr x = input.rank() == 2 ? unsqueeze(input, {2}) : input;
  require(x.rank() == 3, "the signal is {}, but it needs three axes", to_string(x.shape()));
  const std::optional<Expr> window = optional_operand(node, 2);
  const std::int64_t step = one_integer(node, 1);
  std::int64_t length = window ? window->size() : x.extent(1);
  if (optional_operand(node, 3)) length = one_integer(node, 3);
  require(step >= 1 && step <= kMaxElements && length >= 1 && length <= x.extent(1),
          "frames of {} every {} do not fit {} samples", length, step, x.extent(1));
  const std::int64_t parts = x.extent(2);
  Expr frames = widened(view(x, {x.extent(0), (x.extent(1) - length) / step + 1, length, parts},
                             {x.extent(1) * parts, step * parts, parts, 1}));
  if (window) frames = frames * reshape(cast(*window, frames.type()), {length, 1});
  return {cast(fourier(frames, {length, false, is_set(node, "onesided")}), x.type())};
}

/// a - b cos(t) + c cos(2 t), over one turn.
Exprs cosine_window(const Expansion& node, double a, double b, double c) {
  const std::int64_t size = one_integer(node, 0);
  require(size >= 1 && size <= kMaxTransform * kMaxTransform, "size is {}", size);
  const std::int64_t period = is_set(node, "periodic") ? size : std::max<std::int64_t>(size - 1, 1);
  const Expr t = iota(node.graph(), kFloat64, size) * (2 * std::numbers::pi / period);
  const Expr window =
      a - b * function(RealFunction::kCos, t) + c * function(RealFunction::kCos, t * 2);
  return {converted(window, type_numbered(integer_of(node, "output_datatype")))};
}

Exprs hann(const Expansion& node) { return cosine_window(node, 0.5, 0.5, 0); }
Exprs blackman(const Expansion& node) { return cosine_window(node, 0.42, 0.5, 0.08); }
Exprs hamming(const Expansion& node) {
  return cosine_window(node, node.get<double>("alpha"), node.get<double>("beta"), 0);
}

}  // namespace

Rows signal_rows() {
  const AttributeDefinitions of_window = {
      flag("periodic", true, "the last point of a turn is left off"),
      integer_attribute("output_datatype", 1, "the result's TensorProto.DataType")};
  const auto one_sided = [](bool fallback) {
    return flag("onesided", fallback, "the spectrum is only its first half");
  };
  return {
      row("onnx.DFT", "Fourier transform along an axis", "input =dft_length? =axis?", kFloats, dft,
          {flag("inverse", false, "from a spectrum to a signal"), one_sided(false)}),
      row("onnx.STFT", "Fourier transform of each frame",
          "signal =frame_step window? =frame_length?", kFloats, stft, {one_sided(true)}),
      row("onnx.HannWindow", "Hann's window", "=size", kIntegers, hann, of_window),
      row("onnx.BlackmanWindow", "Blackman's window", "=size", kIntegers, blackman, of_window),
      row("onnx.HammingWindow", "alpha - beta cos(t)", "=size", kIntegers, hamming,
          joined({of_window,
                  {real("alpha", 0.54, "the formula's alpha"),
                   real("beta", 0.46, "the formula's beta")}})),
  };
}

}  // namespace mlasim::operators::onnx
