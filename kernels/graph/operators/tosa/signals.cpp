// TOSA's resize and Fourier transforms.

#include <algorithm>
#include <bit>

#include "kernels/graph/compose/resample.hpp"
#include "kernels/graph/operators/tosa/rules.hpp"

namespace mlasim::tosa {
namespace {

using enum ElementType;

/// Along one axis, output i lies at (i x `step` + `offset`) / `unit` among the inputs.
struct Sampling {
  std::int64_t inputs = 1;
  std::int64_t unit = 1;
  std::int64_t step = 1;
  std::int64_t offset = 0;
  std::int64_t outputs = 1;
};

Sampling sampling_of(const Expansion& node, std::int64_t axis) {
  constexpr std::int64_t kMostPixels = 16383;
  constexpr std::int64_t kGreatestUnit = 2048;
  constexpr std::int64_t kMostReach = 16;
  const Shape scale = shape_operand(node, 1, 4);
  require_list("'scale'", scale, 4, 1);
  const std::int64_t inputs = node.info(0).shape[axis + 1];
  const std::int64_t unit = scale[2 * axis];
  const std::int64_t step = scale[2 * axis + 1];
  const std::int64_t offset = shape_operand(node, 2, 2)[axis];
  const std::int64_t border = shape_operand(node, 3, 2)[axis];
  const std::int64_t reach = kMostReach * unit;
  require(unit <= kGreatestUnit && step < reach,
          "the scale {}/{} must be over 1/{}, with a numerator of at most {}", unit, step,
          kMostReach, kGreatestUnit);
  require(offset >= -unit && offset < reach, "the offset {} must be from {} to {}", offset, -unit,
          reach - 1);
  require(border >= -reach && border < unit, "the border {} must be from {} to {}", border, -reach,
          unit - 1);
  const std::int64_t span = (inputs - 1) * unit - offset + border;
  require(span >= 0 && span % step == 0,
          "along axis {}, the outputs span {}/{} inputs, which must be whole steps of {}/{}",
          axis + 1, span, unit, step, unit);
  const std::int64_t outputs = span / step + 1;
  require(std::max(inputs, outputs) <= kMostPixels,
          "an image may have {} pixels along an axis, but this goes from {} to {}", kMostPixels,
          inputs, outputs);
  return {inputs, unit, step, offset, outputs};
}

/// The inputs on either side of each output. Their weights add up to `whole`.
std::vector<Tap> neighbours(const Sampling& sampling, std::int64_t whole) {
  std::vector<Tap> taps(2);
  for (std::int64_t i = 0; i < sampling.outputs; ++i) {
    // One unit further on, so that nothing is negative.
    const std::int64_t place = i * sampling.step + sampling.offset + sampling.unit;
    const std::int64_t past = place % sampling.unit;
    for (const std::int64_t side : {0, 1}) {
      taps[side].positions.push_back(
          std::clamp<std::int64_t>(place / sampling.unit - 1 + side, 0, sampling.inputs - 1));
      taps[side].weights.push_back(
          static_cast<double>((side == 0 ? sampling.unit - past : past) * whole) /
          static_cast<double>(sampling.unit));
    }
  }
  return taps;
}

Shape nearest_inputs(const Sampling& sampling) {
  const std::vector<Tap> taps = neighbours(sampling, sampling.unit);
  Shape positions;
  for (std::int64_t i = 0; i < sampling.outputs; ++i) {
    positions.push_back(taps[taps[0].weights[i] > taps[1].weights[i] ? 0 : 1].positions[i]);
  }
  return positions;
}

Exprs resize(const Expansion& node) {
  const Expr x = first(node);
  require_rank(node, 0, 4);
  const Sampling rows = sampling_of(node, 0);
  const Sampling columns = sampling_of(node, 1);
  if (node.choice<ResizeMode>("mode") == ResizeMode::kNearest) {
    return {pick(pick(x, 2, nearest_inputs(columns)), 1, nearest_inputs(rows))};
  }
  if (is_float(x.type())) {
    const Expr wide = resample(x, 2, neighbours(columns, 1), kFloat32);
    return {cast(resample(wide, 1, neighbours(rows, 1), kFloat32), x.type())};
  }
  const Expr wide = resample(x, 2, neighbours(columns, columns.unit), kInt32);
  return {resample(wide, 1, neighbours(rows, rows.unit), x.type() == kInt8 ? kInt32 : kInt48)};
}

/// For each of `done` frequencies k, the matrix that takes `radix` points t, of 1 or 2 `parts`, to
/// frequencies k + done x j, by turning each back by t (k + done x j) / (done x radix).
Tensor twiddles(std::int64_t done, std::int64_t radix, std::int64_t parts, bool inverse) {
  std::vector<std::array<double, 2>> turns;
  for (std::int64_t step = 0; step < done * radix; ++step) {
    turns.push_back(turn(step, done * radix));
  }
  const Shape shape = {done, radix * parts, radix * 2};
  validate(shape);
  std::vector<double> entries;
  for (std::int64_t line = 0; line < done * radix * parts; ++line) {
    const std::int64_t k = line / parts / radix;
    const std::int64_t t = line / parts % radix;
    for (std::int64_t j = 0; j < radix; ++j) {
      const auto [cosine, forward] = turns[t * (k + done * j) % (done * radix)];
      const double sine = inverse ? -forward : forward;
      entries.push_back(line % parts == 0 ? cosine : sine);
      entries.push_back(line % parts == 0 ? -sine : cosine);
    }
  }
  return Tensor::of_reals(kFloat32, shape, entries);
}

/// Transforms along `axis` of [N,H,W,parts], by Stockham's method with each step a matrix product.
/// The result has a real and an imaginary part.
Expr transform(Expr z, std::int64_t axis, bool inverse) {
  Shape shape = z.shape();
  const std::int64_t lines = axis == 1 ? shape[0] : shape[0] * shape[1];
  for (std::int64_t done = 1; done < shape[axis] || z.extent(-1) == 1;) {
    const std::int64_t radix = std::min(shape[axis] / done, kGreatestRadix);
    const std::int64_t parts = z.extent(-1);
    const Expr points = transpose(reshape(z, {lines, done, radix, -1, parts}), {1, 0, 3, 2, 4});
    const Expr sums = matmul(reshape(points, {done, -1, radix * parts}),
                             constant(z.graph(), twiddles(done, radix, parts, inverse)),
                             {.accumulator = kFloat32});
    z = transpose(reshape(sums, {done, lines, -1, radix, 2}), {1, 3, 0, 2, 4});
    done *= radix;
  }
  shape.back() = 2;
  return reshape(z, shape);
}

Expr image_of(const Expansion& node) {
  constexpr std::int64_t kMostPoints = std::int64_t{1} << 16;
  Expr x = first(node);
  require_rank(node, 0, 3);
  for (const std::int64_t points : {x.extent(1), x.extent(2)}) {
    require(std::has_single_bit(static_cast<std::uint64_t>(points)) && points <= kMostPoints,
            "the rows and columns of {} must be powers of two up to {}", to_string(x.shape()),
            kMostPoints);
  }
  return x;
}

Exprs parts_of(const Expr& z) {
  return {squeeze(slice_axis(z, 3, 0, 1), {3}), squeeze(slice_axis(z, 3, 1, 1), {3})};
}

Exprs complex_transform(const Expansion& node) {
  const Expr real = image_of(node);
  require_shape(node, 1, real.shape());
  const Expr z = stack({real, operand_of(node, 1, {real.type()})}, 3);
  const bool inverse = node.get<bool>("inverse");
  return parts_of(transform(transform(z, 2, inverse), 1, inverse));
}

Exprs real_transform(const Expansion& node) {
  const Expr x = image_of(node);
  const Expr rows = transform(unsqueeze(x, {3}), 2, false);
  return parts_of(transform(slice_axis(rows, 2, 0, x.extent(2) / 2 + 1), 1, false));
}

}  // namespace

Rows signal_rows() {
  const AttributeDefinition mode =
      required_choice("mode", ResizeMode::kNearest, "which inputs make an output");
  return {
      row("tosa.resize",
          "Resamples the rows and columns of [N,H,W,C]. Bilinear integers come out times the "
          "scales' numerators.",
          {"input", "scale", "offset", "border"},
          "int8, int16, float8e4m3, float8e5m2, float16, bfloat16, float32", resize, {mode},
          {"scale", "offset", "border"}),
      row("tosa.fft2d", "The Fourier transform of complex [N,H,W], with no normalization.",
          {"input_real", "input_imag"}, "float32", complex_transform,
          {required_attribute("inverse", false, "turns the other way"), local_bound_attribute()}),
      row("tosa.rfft2d", "The first W / 2 + 1 columns of the Fourier transform of real [N,H,W].",
          {"input_real"}, "float32", real_transform, {local_bound_attribute()})};
}

}  // namespace mlasim::tosa
