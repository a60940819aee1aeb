// Each EV pass is one operator, so that the tensors between its steps are temporaries, which the
// compiler may fuse away.

#include "kernels/graph/operators/pipeline.hpp"

#include <algorithm>

#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/operators/afe/sampling.hpp"
#include "kernels/graph/operators/rules.hpp"

namespace mlasim::operators {
namespace {

using namespace compose;
using afe::Reals;
using enum ElementType;

Expr one(std::string_view op, const Exprs& operands, Attributes attributes) {
  return compose::apply(op, operands, std::move(attributes)).front();
}

/// The node's attributes of these names, and `others`.
Attributes passed_on(const Expansion& e, std::initializer_list<const char*> names,
                     Attributes others = {}) {
  for (const char* name : names) others[name] = e.node().attributes.at(name);
  return others;
}

Expr in_colours(const Expansion& e, const Expr& image) {
  const auto format = e.choice<FrameFormat>("format");
  const auto colours = e.choice<Colours>("colours");
  const auto convert = [&](const Expr& x, const char* conversion, bool full_range) {
    return one("afe.yuv_rgb_conversion", {x},
               {{"conversion", conversion},
                {"std", e.get<std::string>("standard")},
                {"full_range", full_range}});
  };
  const bool wants_bgr = colours == Colours::kBgr;
  const bool is_bgr = is_yuv(format) ? wants_bgr : format == FrameFormat::kBgr;
  const Expr pixels =
      is_yuv(format) ? convert(image, wants_bgr ? "YUV2BGR" : "YUV2RGB", e.get<bool>("full_range"))
                     : image;
  if (colours == Colours::kGrey) {
    return slice_axis(convert(pixels, is_bgr ? "BGR2YUV" : "RGB2YUV", true), -1, 0, 1);
  }
  return is_bgr == wants_bgr ? pixels : one("afe.bgr_rgb_conversion", {pixels}, {});
}

/// uint8 NHWC. Colour is converted at the network's size, and the border is added after that, so
/// it holds exactly `pad_value`.
Expr picture(const Expansion& e) {
  const Expr frame = e.operand(0);
  const auto format = e.choice<FrameFormat>("format");
  require_type("the frame", frame.type(), {kUint8});
  Attributes resize =
      passed_on(e, {"target_height", "target_width", "keep_aspect", "deposit_location", "method"});
  Shape size;
  if (is_yuv(format)) {
    resize["yuv_sampling"] = std::string(name_of(format));
    const afe::YuvFrames frames({.attributes = resize}, frame.shape());
    size = {frames.height, frames.width};
  } else {
    require(frame.rank() == 4 && frame.extent(3) == 3, "an {} frame is [N,H,W,3], not {}",
            name_of(format), to_string(frame.shape()));
    size = {frame.extent(1), frame.extent(2)};
  }
  const auto [taps, before, after] =
      afe::resizing_of({.attributes = resize}, size[0], size[1], kUint8);
  resize["keep_aspect"] = false;
  resize["target_height"] = std::ssize(taps[0].front().positions);
  resize["target_width"] = std::ssize(taps[1].front().positions);
  return pad(in_colours(e, one("afe.ev_resize", {frame}, resize)), {0, before[0], before[1], 0},
             {0, after[0], after[1], 0}, e.get<std::int64_t>("pad_value"));
}

/// The pixels as the network's numbers.
Expr stored(const Expansion& e, const Expr& pixels) {
  const auto type = e.choice<ElementType>("frame_type");
  const bool normalizes = e.given("mean") || e.given("std");
  Expr real =
      normalizes ? one("afe.normalization", {pixels}, passed_on(e, {"mean", "std"})) : pixels;
  if (is_float(type)) return cast(real, type);
  const double scale = e.get<double>("scale");
  const std::int64_t zero_point = e.get<std::int64_t>("zero_point");
  require(scale > 0, "'scale' must be positive, not {}", scale);
  if (real.type() == type && scale == 1 && zero_point == 0) return real;
  return one("afe.ev_quantize", {real},
             {{"scale", 1 / scale},
              {"zero_point", zero_point},
              {"output_data_type", std::string(name_of(type))}});
}

Exprs preprocess(const Expansion& e) {
  const Expr image = stored(e, picture(e));
  const Expr laid_out = e.get<bool>("channels_first") ? move_axis(image, 3, 1) : image;
  if (!e.get<bool>("tessellate")) return {laid_out};
  return {one("afe.tessellation", {laid_out}, passed_on(e, {"slice_shape"}))};
}

Expr dequantized(const Expansion& e, const Expr& x) {
  const auto list = [&](ElementType type, const Reals& values) {
    return constant(e.graph(), Tensor::of_reals(type, {std::ssize(values)}, values));
  };
  return one("afe.qnn_dequantize",
             {x, list(kFloat32, e.get<Reals>("scale")), list(kInt32, e.get<Reals>("zero_point"))},
             passed_on(e, {"axis"}));
}

Expr peaks(const Expansion& e, const Expr& x) {
  require(x.rank() == 4, "peaks are found in images of 4 axes, unlike {}", to_string(x.shape()));
  const Attributes kernel = {{"kernel", e.get<std::int64_t>("peaks")}};
  if (!e.get<bool>("channels_first")) return one("afe.nms_maxpool", {x}, kernel);
  return move_axis(one("afe.nms_maxpool", {move_axis(x, 1, 3)}, kernel), 3, 1);
}

Exprs postprocess(const Expansion& e) {
  Expr x = e.operand(0);
  if (e.given("frame_shape")) {
    x = one("afe.detessellation", {x}, passed_on(e, {"frame_shape", "frame_type", "slice_shape"}));
  }
  if (e.given("shape")) x = reshape(x, e.get<Shape>("shape"));
  if (e.given("scale")) x = dequantized(e, x);
  return {e.given("peaks") ? peaks(e, x) : x};
}

AttributeDefinitions layout_attributes() {
  return {choice_attribute("frame_type", kInt8, "of the network's tensor"),
          optional_attribute("slice_shape", Shape{}, "of a tile; else the whole tensor"),
          {"channels_first", false, "the network's tensor is NCHW"}};
}

Operator preprocess_row() {
  const AttributeDefinitions of_picture = {
      choice_attribute("format", FrameFormat::kRgb, "the frame's; YUV is [N, H x 3 / 2, W] or so"),
      optional_attribute("target_height", std::int64_t{}, "the network's; else the frame's"),
      optional_attribute("target_width", std::int64_t{}, "likewise"),
      choice_attribute("method", afe::EvMethod::kLinear, "how to interpolate"),
      {"keep_aspect", false, "fit the image inside the result, and pad the rest"},
      choice_attribute("deposit_location", afe::Deposit::kCenter, "where the image then goes"),
      integer_attribute("pad_value", 0, "the pixel value around it", {0, 255}),
      choice_attribute("standard", afe::ColourStandard::kBt601, "of YUV, and of grey"),
      {"full_range", false, "YUV spans 0 to 255, not 16 to 235 and 240"},
      choice_attribute("colours", Colours::kRgb, "what the network takes")};
  const AttributeDefinitions of_numbers = {
      optional_attribute("mean", Reals{}, "real = (pixel - mean) / std; one, or one a channel"),
      optional_attribute("std", Reals{}, "likewise"),
      {"scale", 1.0, "for integers, real = scale x (stored - zero point)"},
      integer_attribute("zero_point", 0, "likewise"),
      {"tessellate", true, "give tiles, not the tensor"}};
  return {.name = "pipeline.preprocess",
          .summary = "Resizes, converts, normalizes, quantizes and tessellates a camera's frame.",
          .inputs = {"frame"},
          .attributes = joined({of_picture, of_numbers, layout_attributes()}),
          .expansion = preprocess,
          .types = "uint8",
          .home = Home::kEv};
}

Operator postprocess_row() {
  const AttributeDefinitions own = {
      optional_attribute("frame_shape", Shape{}, "what the tiles make up; else there are no tiles"),
      optional_attribute("shape", Shape{}, "the result's, if it is another"),
      optional_attribute("scale", Reals{}, "dequantize, with one scale or one along 'axis'"),
      {"zero_point", Reals{0}, "likewise"},
      {"axis", std::int64_t{-1}, "what several of those lie along"},
      optional_attribute("peaks", std::int64_t{}, "keep the maxima of windows of this side")};
  return {.name = "pipeline.postprocess",
          .summary = "Detessellates and dequantizes a network's result, and finds its peaks.",
          .inputs = {"data"},
          .attributes = joined({own, layout_attributes()}),
          .expansion = postprocess,
          .types = "any",
          .home = Home::kEv};
}

}  // namespace

std::vector<Operator> pipeline_rows(std::span<const Operator> others) {
  const auto on_mla = [&](std::string_view original, std::string_view name, const char* summary) {
    Operator row = *std::ranges::find(others, original, &Operator::name);
    row.name = name;
    row.summary = summary;
    row.home = Home::kMla;
    return row;
  };
  return {
      preprocess_row(),
      on_mla("afe.detessellation", "pipeline.detessellate", "How the MLA reads the EV's tiles."),
      on_mla("afe.tessellation", "pipeline.tessellate", "How the MLA writes tiles for the EV."),
      postprocess_row()};
}

}  // namespace mlasim::operators
