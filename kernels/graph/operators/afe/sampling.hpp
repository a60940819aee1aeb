#pragma once

// The attributes of AFE's image operators, as positions, weights and coefficients.

#include <array>

#include "kernels/graph/compose/resample.hpp"
#include "kernels/graph/operators/afe/numerics.hpp"

namespace mlasim::afe {

using Taps = std::vector<compose::Tap>;

enum class EvMethod : std::uint8_t { kLinear, kNearest, kArea, kCubic };
constexpr auto names(EvMethod /*tag*/) { return std::array{"linear", "nearest", "area", "cubic"}; }

enum class Deposit : std::uint8_t { kTopLeft, kCenter, kBottomRight };
constexpr auto names(Deposit /*tag*/) { return std::array{"topleft", "center", "bottomright"}; }

/// TVM spells each in two ways.
enum class Interpolation : std::uint8_t {
  kLinear,
  kBilinear,
  kNearest,
  kNearestNeighbor,
  kCubic,
  kBicubic,
};
constexpr auto names(Interpolation /*tag*/) {
  return std::array{"linear", "bilinear", "nearest", "nearest_neighbor", "cubic", "bicubic"};
}
/// The node's `method`, in its first spelling.
Interpolation interpolation_of(const Node& node);

enum class Coordinates : std::uint8_t {
  kHalfPixel,
  kAlignCorners,
  kAsymmetric,
  kPytorchHalfPixel,
  kTfHalfPixelForNn,
};
constexpr auto names(Coordinates /*tag*/) {
  return std::array{"half_pixel", "align_corners", "asymmetric", "pytorch_half_pixel",
                    "tf_half_pixel_for_nn"};
}

enum class Nearest : std::uint8_t { kUsual, kFloor, kCeil, kRound, kPreferFloor, kPreferCeil };
constexpr auto names(Nearest /*tag*/) {
  return std::array{"", "floor", "ceil", "round", "round_prefer_floor", "round_prefer_ceil"};
}

enum class GridPadding : std::uint8_t { kZeros, kBorder, kReflection };
constexpr auto names(GridPadding /*tag*/) { return std::array{"zeros", "border", "reflection"}; }
/// gridsample clamps its coordinates to this many pixels from the origin.
constexpr double kFarthestSample = 0x1p22;

/// Rows, then columns. An axis with one tap only moves its elements.
struct Resizing {
  std::array<Taps, 2> taps;
  Shape before = {0, 0};
  Shape after = {0, 0};
  Rounding rounding = Rounding::kSingle;  ///< Of the sum of the weighted integers.

  bool only_moves() const { return taps[0].size() == 1 && taps[1].size() == 1; }
};
/// Of ev_resize, image_resize2d or upsample. For integers, the weights are whole numbers that add
/// up to 2^weight_bits().
Resizing resizing_of(const Node& node, std::int64_t height, std::int64_t width, ElementType type);
constexpr int weight_bits(ElementType type) { return size_of(type) == 1 ? 11 : 20; }

enum class YuvSampling : std::uint8_t { kNv12, kYuv420, kYuv422, kNv21, kYuyv };
constexpr auto names(YuvSampling /*tag*/) {
  return std::array{"NV12", "YUV420", "YUV422", "NV21", "YUYV"};
}

struct YuvFrames {
  /// By the node's `frame_height` and `frame_width`, or else by `shape`, which must suit them.
  YuvFrames(const Node& node, const Shape& shape);

  /// Rows of the image that share one of chroma.
  std::int64_t rows_per_chroma() const {
    return sampling == YuvSampling::kYuv422 || sampling == YuvSampling::kYuyv ? 1 : 2;
  }

  YuvSampling sampling;
  std::int64_t count = 1;
  std::int64_t height = 0;
  std::int64_t width = 0;
};
/// The chroma of grey, in 8 bits.
constexpr int kGrey = 128;

enum class Conversion : std::uint8_t { kYuvToRgb, kRgbToYuv, kYuvToBgr, kBgrToYuv };
constexpr auto names(Conversion /*tag*/) {
  return std::array{"YUV2RGB", "RGB2YUV", "YUV2BGR", "BGR2YUV"};
}

enum class ColourStandard : std::uint8_t { kBt601, kBt709, kBt2020 };
constexpr auto names(ColourStandard /*tag*/) { return std::array{"BT601", "BT709", "BT2020"}; }

/// result[i] = offsets[i] + the sum over j of columns[j][i] x (x[j] - origins[j]).
struct ColourMatrix {
  std::array<Reals, 3> columns;
  Reals origins = {0, 0, 0};
  Reals offsets = {0, 0, 0};
};
/// For integers, the columns are whole numbers of 2^-kColourBits.
ColourMatrix colour_matrix_of(const Node& node, ElementType type);
constexpr int kColourBits = 16;

}  // namespace mlasim::afe
