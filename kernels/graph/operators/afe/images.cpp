// Resizing, sampling and colour, on the MLA and on the EV.

#include "kernels/graph/operators/afe/resizing.hpp"
#include "kernels/graph/operators/afe/rows.hpp"

namespace mlasim::afe::rows {
namespace {

Expr chroma_upsample(const Expansion& e) {
  const YuvFrames frames(e.node(), e.info(0).shape);
  const Resizing whole{{Taps{{counting(0, frames.height)}}, Taps{{counting(0, frames.width)}}}};
  return resized_frames(e.operand(0), frames, whole, 0);
}

Expr ev_resize(const Expansion& e) {
  const Expr x = e.operand(0);
  const double padding = e.get<double>("pad_value");
  if (e.given("yuv_sampling")) {
    const YuvFrames frames(e.node(), x.shape());
    return resized_frames(x, frames, resizing_of(e.node(), frames.height, frames.width, x.type()),
                          padding);
  }
  require(!e.given("frame_height") && !e.given("frame_width"),
          "'frame_height' and 'frame_width' need 'yuv_sampling'");
  require(x.rank() >= 2 && x.rank() <= 4, "the data must be NHWC, HWC or HW, but is {}",
          to_string(x.shape()));
  const std::array<Shape, 3> lacking = {{{0, 3}, {0}, {}}};
  const Shape& added = lacking[x.rank() - 2];
  const Expr image = unsqueeze(x, added);
  const Resizing resizing = resizing_of(e.node(), image.extent(1), image.extent(2), x.type());
  return like_operand(e, squeeze(resized(image, resizing, padding), added));
}

enum class ImageLayout : std::uint8_t { kNhwc };
constexpr auto names(ImageLayout /*tag*/) { return std::array{"NHWC"}; }

Expr mla_resize(const Expansion& e) {
  operators::require_rank("the data", e.info(0), 4);
  const Expr x = e.operand(0);
  return like_operand(e, resized(x, resizing_of(e.node(), x.extent(1), x.extent(2), x.type()), 0));
}

/// One row or column that each of gridsample's outputs reads.
struct Sample {
  Expr position;
  Expr inside;
  Expr weight;
};

Sample sample_at(const Expansion& e, Expr index, const Expr& weight, std::int64_t extent) {
  if (e.choice<GridPadding>("padding_mode") == GridPadding::kReflection && extent > 1) {
    const bool aligned = e.get<bool>("align_corners");
    const std::int64_t period = 2 * (aligned ? extent - 1 : extent);
    const Expr phase = floor_mod(index, period);
    index = minimum(phase, (aligned ? period : period - 1) - phase);
  }
  const Expr position = clamp(index, 0, extent - 1);
  return {position, equal(position, index), weight};
}

/// `grid` runs from -1 to 1 over `extent` pixels.
std::vector<Sample> samples_along(const Expansion& e, const Expr& grid, std::int64_t extent) {
  const double half = static_cast<double>(extent) / 2;
  const Expr anywhere =
      e.get<bool>("align_corners") ? (grid + 1) * (half - 0.5) : (grid + 1) * half - 0.5;
  const Expr place = clamp(anywhere, -kFarthestSample, kFarthestSample);
  if (interpolation_of(e.node()) == Interpolation::kNearest) {
    return {sample_at(e, cast(place, kInt32), scalar(e.graph(), grid.type(), 1), extent)};
  }
  const Expr below = floor(place);
  const Expr index = cast(below, kInt32);
  const Expr fraction = place - below;
  return {sample_at(e, index, 1 - fraction, extent), sample_at(e, index + 1, fraction, extent)};
}

Expr gridsample(const Expansion& e) {
  operators::require_rank("the data", e.info(0), 4);
  const Expr x = number(e);
  const Shape& shape = e.info(1).shape;
  require(shape.size() == 4 && shape[0] == x.extent(0) && shape[3] == 2,
          "the grid must be [{}, rows, columns, 2], not {}", x.extent(0), to_string(shape));
  require(interpolation_of(e.node()) != Interpolation::kCubic, "samples linearly or the nearest");
  const Expr grid = cast(real_operand(e, 1), x.type() == kFloat64 ? kFloat64 : kFloat32);
  const Expr first_rows = along_axis(iota(e.graph(), kInt32, x.extent(0)) * x.extent(1), 0, 4);
  const Expr pixels = reshape(x, {-1, x.extent(3)});
  const auto columns = samples_along(e, slice_axis(grid, 3, 0, 1), x.extent(2));

  Expr sum = scalar(e.graph(), grid.type(), 0);
  for (const Sample& row : samples_along(e, slice_axis(grid, 3, 1, 1), x.extent(1))) {
    for (const Sample& column : columns) {
      const Expr index = (first_rows + row.position) * x.extent(2) + column.position;
      const Expr stored = gather_rows(pixels, reshape(index, {-1}));
      Expr value = to_reals(reshape(stored, {shape[0], shape[1], shape[2], -1}), operand_step(e));
      if (e.choice<GridPadding>("padding_mode") == GridPadding::kZeros) {
        value = select(row.inside & column.inside, value, 0);
      }
      sum = sum + value * (row.weight * column.weight);
    }
  }
  return from_reals(e, sum, operand_step(e));
}

Expr colours(const Expansion& e) {
  const Expr x = e.operand(0);
  require(x.rank() > 0 && x.extent(-1) == 3, "the data must have 3 channels, but is {}",
          to_string(x.shape()));
  return x;
}

Expr yuv_rgb_conversion(const Expansion& e) {
  const Expr x = colours(e);
  const bool whole = !is_float(x.type());
  require(!whole || x.type() == kUint8, "takes uint8 or floats, not {}", name_of(x.type()));
  const ElementType type = accumulator_for(x.type(), x.type());
  const auto [columns, origins, offsets] = colour_matrix_of(e.node(), x.type());
  const int bits = whole ? kColourBits : 0;
  // As planes, the pixels fill the lanes, which three channels would not.
  const Expr planes = transpose(reshape(x, {-1, 3}), {1, 0});
  const auto by_plane = [&](const Reals& values) { return unsqueeze(list(x, type, values), {1}); };
  Expr sum = by_plane(offsets) * (1 << bits);
  for (std::int64_t j = 0; j < 3; ++j) {
    Expr term = cast(slice_axis(planes, 0, j, 1), type) - origins[j];
    if (j == 0 && origins[0] > 0) term = maximum(term, 0);
    sum = sum + term * by_plane(columns[j]);
  }
  const Expr result = whole ? rescale(sum, {{{1, bits}}}, kUint8) : cast(sum, x.type());
  return reshape(transpose(result, {1, 0}), x.shape());
}

enum class Swap : std::uint8_t { kBgrToRgb, kRgbToBgr };
constexpr auto names(Swap /*tag*/) { return std::array{"BGR2RGB", "RGB2BGR"}; }

Expr bgr_rgb_conversion(const Expansion& e) { return like_operand(e, reverse(colours(e), -1)); }

void add_mla_images(Table& table) {
  const auto layout = choice_attribute("layout", ImageLayout::kNhwc, "of the data");
  const auto rounding = optional_choice<Rounding>("rounding", "of integer results; else single");
  const auto method = [](Interpolation usual) {
    return choice_attribute("method", usual, "how to interpolate");
  };
  table.add<mla_resize>(
      "afe.image_resize2d", "Resizes images as TVM does.", {"data"},
      {optional_attribute("size", Shape{}, "the result's height and width; else the data's"),
       method(Interpolation::kLinear),
       choice_attribute("coordinate_transformation_mode", Coordinates::kHalfPixel,
                        "where an output lies among the inputs"),
       choice_attribute("rounding_method", Nearest::kUsual,
                        "which is the nearest; else round for align_corners, or floor"),
       {"cubic_alpha", -0.5, "the cubic kernel's slope at 1"},
       integer_attribute("cubic_exclude", 0, "1 to leave out taps beyond the edge", {0, 1}),
       layout,
       rounding});
  table.add<mla_resize>("afe.upsample", "Resizes images by a factor along each axis.", {"data"},
                        {{"scale_h", 2.0, "the factor on the height"},
                         {"scale_w", 2.0, "the factor on the width"},
                         method(Interpolation::kNearestNeighbor),
                         {"align_corners", false, "line up the last pixels too"},
                         layout,
                         rounding});
  table.add<gridsample>(
      "afe.gridsample", "Samples images at the (x, y) of a grid, which run from -1 to 1.",
      {"data", "grid"},
      {method(Interpolation::kBilinear),
       choice_attribute("padding_mode", GridPadding::kZeros, "what lies beyond the edges"),
       {"align_corners", true, "-1 and 1 are the outer pixels' centres, not their edges"},
       layout});
}

}  // namespace

void add_images(Table& table) {
  add_mla_images(table);
  const AttributeDefinitions frame = {
      optional_integer("frame_height", "in pixels; else by the data's shape, as [H x 3 / 2, W]"),
      optional_integer("frame_width", "likewise")};
  table.home = Home::kEv;
  table.add<ev_resize>(
      "afe.ev_resize", "Resizes images as OpenCV does, or letterboxes them.", {"data"},
      {optional_integer("target_height", "the result's; else the data's"),
       optional_integer("target_width", "likewise"),
       {"keep_aspect", false, "fit the image inside the result, and pad the rest"},
       choice_attribute("deposit_location", Deposit::kCenter, "where the image then goes"),
       choice_attribute("method", EvMethod::kLinear, "how to interpolate"),
       {"pad_value", 0.0, "the stored value around the image; for a YUV frame, the luma"},
       optional_choice<YuvSampling>("yuv_sampling", "do chroma_upsample too, in the same pass")});
  table.with(frame);
  table.types = kAnyType;
  table.add<chroma_upsample>(
      "afe.chroma_upsample", "From subsampled frames to [N,H,W,YUV], by repeating the chroma.",
      {"data"}, {choice_attribute("yuv_sampling", YuvSampling::kNv12, "the frames' format")});
  table.with(frame);
  table.add<bgr_rgb_conversion>("afe.bgr_rgb_conversion", "Swaps the first and third channels.",
                                {"data"},
                                {choice_attribute("conversion", Swap::kBgrToRgb, "either way")});
  table.types = "uint8, floats";
  table.add<yuv_rgb_conversion>(
      "afe.yuv_rgb_conversion", "Converts colours that run from 0 to 255.", {"data"},
      {choice_attribute("conversion", Conversion::kYuvToRgb, "which way"),
       choice_attribute("std", ColourStandard::kBt601, "the weights of red and blue in luma"),
       {"full_range", false, "YUV spans 0 to 255, not 16 to 235 and 240"}});
}

}  // namespace mlasim::afe::rows
