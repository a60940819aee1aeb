#include "kernels/graph/operators/afe/resizing.hpp"

#include <algorithm>

#include "kernels/graph/operators/afe/rows.hpp"

namespace mlasim::afe::rows {
namespace {

/// Past this many taps, one reduction takes the place of a few nodes for each.
constexpr std::size_t kManyTaps = 16;

/// Where the taps skip inputs, keeps only those that they read, and renumbers them. So a shrinking
/// image is not widened, weighted or moved at its full size.
Expr keep_sampled(const Expr& x, std::int64_t axis, Taps& taps) {
  const std::int64_t outputs = std::ssize(taps.front().positions);
  if (taps.size() > kManyTaps || std::ssize(taps) * outputs >= x.extent(axis)) return x;
  Exprs parts;
  for (Tap& tap : taps) {
    parts.push_back(pick(x, axis, tap.positions));
    const std::int64_t end = std::ssize(parts) * outputs;
    tap.positions = counting(end - outputs, end);
  }
  return concat(parts, axis);
}

Expr weighted(const Expr& x, std::int64_t axis, const Taps& taps, ElementType type) {
  if (taps.size() <= kManyTaps) return resample(x, axis, taps, type);
  Tap all;
  for (const Tap& tap : taps) {
    all.positions.insert(all.positions.end(), tap.positions.begin(), tap.positions.end());
    all.weights.insert(all.weights.end(), tap.weights.begin(), tap.weights.end());
  }
  Shape shape = x.shape();
  shape[axis] = -1;
  shape.insert(shape.begin() + axis, std::ssize(taps));
  return squeeze(reduce(Fold::kSum, reshape(resample(x, axis, {all}, type), shape), {axis}),
                 {axis});
}

/// The greatest sum of the magnitudes of one output's weights.
double gain_of(const Taps& taps) {
  Reals sums(taps.front().weights.size());
  for (const Tap& tap : taps) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += std::abs(tap.weights[i]);
  }
  return std::ranges::max(sums);
}

Expr interpolated(const Expr& image, std::array<Taps, 2> taps, Rounding rounding) {
  const ElementType type = image.type();
  require(is_float(type) || is_quantized(type), "interpolates {}, not {}", kNumbers, name_of(type));
  const Expr sampled = keep_sampled(keep_sampled(image, 1, taps[0]), 2, taps[1]);
  const auto sum_in = [&](ElementType wide) {
    return weighted(weighted(sampled, 1, taps[0], wide), 2, taps[1], wide);
  };
  // Adding 0 gives what a sum that starts from 0 does, when all its terms are -0.
  if (is_float(type)) return cast(sum_in(accumulator_for(type, type)) + 0, type);
  const bool fits = size_of(type) == 1 && 255 * gain_of(taps[0]) * gain_of(taps[1]) < 0x1p31;
  return rescale(sum_in(fits ? kInt32 : kInt64), {{{1, 2 * weight_bits(type)}}, rounding}, type);
}

/// Where one or two of Y, U and V lie in frames seen as [count, rows, row_length, channels].
struct Plane {
  std::int64_t row_length = 0;
  std::int64_t first_row = 0;
  std::int64_t first_column = 0;
  std::int64_t column_step = 1;
  std::int64_t channels = 1;
};

/// Luma's comes first.
std::vector<Plane> planes_of(const YuvFrames& frames) {
  const std::int64_t h = frames.height;
  const std::int64_t w = frames.width;
  switch (frames.sampling) {
    case YuvSampling::kNv12:
      return {{w}, {.row_length = w / 2, .first_row = h, .channels = 2}};
    case YuvSampling::kNv21:
      return {{w}, {w, h, 1, 2}, {w, h, 0, 2}};
    case YuvSampling::kYuyv:
      return {{2 * w, 0, 0, 2}, {2 * w, 0, 1, 4}, {2 * w, 0, 3, 4}};
    case YuvSampling::kYuv420:
    case YuvSampling::kYuv422:
      break;
  }
  return {{w}, {w / 2, 2 * h}, {w / 2, 2 * h + h / frames.rows_per_chroma()}};
}

}  // namespace

Expr resized(const Expr& image, const Resizing& resizing, double padding) {
  const auto& [taps, before, after, rounding] = resizing;
  const Expr inside = resizing.only_moves()
                          ? pick(pick(image, 1, taps[0][0].positions), 2, taps[1][0].positions)
                          : interpolated(image, taps, rounding);
  return pad(inside, {0, before[0], before[1], 0}, {0, after[0], after[1], 0}, padding);
}

Expr resized_frames(const Expr& data, const YuvFrames& frames, const Resizing& resizing,
                    double luma_padding, std::optional<std::int64_t> only) {
  Exprs channels;
  for (const Plane& plane : planes_of(frames)) {
    const bool luma = channels.empty();
    Expr image = reshape(data, {frames.count, -1, plane.row_length, plane.channels});
    const std::int64_t first_row = plane.first_row + only.value_or(0) * image.extent(1);
    if (only) image = reshape(image, {1, -1, plane.row_length, plane.channels});
    Resizing own = resizing;
    for (Tap& tap : own.taps[0]) {
      for (auto& row : tap.positions) {
        row = first_row + row / (luma ? 1 : frames.rows_per_chroma());
      }
    }
    for (Tap& tap : own.taps[1]) {
      for (auto& column : tap.positions) {
        column = plane.first_column + column / (luma ? 1 : 2) * plane.column_step;
      }
    }
    channels.push_back(resized(image, own, luma ? luma_padding : kGrey));
  }
  return concat(channels, 3);
}

}  // namespace mlasim::afe::rows
