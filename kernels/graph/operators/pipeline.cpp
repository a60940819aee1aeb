// Each EV pass is one operator, so that the tensors between its steps are temporaries, which the
// compiler may fuse away.

#include "kernels/graph/operators/pipeline.hpp"

#include <algorithm>

#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/operators/afe/resizing.hpp"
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

/// A camera's frame, and how it is resized.
struct Camera {
  explicit Camera(const Expansion& e)
      : frame(e.operand(0)),
        resize(passed_on(
            e, {"target_height", "target_width", "keep_aspect", "deposit_location", "method"})) {
    const auto format = e.choice<FrameFormat>("format");
    require_type("the frame", frame.type(), {kUint8});
    if (is_yuv(format)) {
      resize["yuv_sampling"] = std::string(name_of(format));
      yuv.emplace(Node{.attributes = resize}, frame.shape());
      size = {yuv->count, yuv->height, yuv->width};
    } else {
      require(frame.rank() == 4 && frame.extent(3) == 3, "an {} frame is [N,H,W,3], not {}",
              name_of(format), to_string(frame.shape()));
      size = {frame.extent(0), frame.extent(1), frame.extent(2)};
    }
    resizing = afe::resizing_of({.attributes = resize}, size[1], size[2], kUint8);
    resize["keep_aspect"] = false;
    resize["target_height"] = resized_extent(0);
    resize["target_width"] = resized_extent(1);
  }

  /// Rows or columns, without the border.
  std::int64_t resized_extent(int axis) const {
    return std::ssize(resizing.taps[axis].front().positions);
  }

  Expr frame;
  Attributes resize;  ///< For afe.ev_resize, to give the image without its border.
  std::optional<afe::YuvFrames> yuv;
  Shape size;  ///< Images, rows and columns.
  afe::Resizing resizing;
};

/// uint8 NHWC. Colour is converted at the network's size, and the border is added after that, so
/// it holds exactly `pad_value`.
Expr picture(const Expansion& e, const Expr& resized, const Shape& before, const Shape& after) {
  return pad(in_colours(e, resized), {0, before[0], before[1], 0}, {0, after[0], after[1], 0},
             e.get<std::int64_t>("pad_value"));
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

Expr laid_out(const Expansion& e, const Expr& image) {
  Expr tensor = e.get<bool>("channels_first") ? move_axis(image, 3, 1) : image;
  if (!e.get<bool>("tessellate")) return tensor;
  return one("afe.tessellation", {tensor}, passed_on(e, {"slice_shape"}));
}

Exprs preprocess(const Expansion& e) {
  const Camera camera(e);
  const Expr resized = one("afe.ev_resize", {camera.frame}, camera.resize);
  return {
      laid_out(e, stored(e, picture(e, resized, camera.resizing.before, camera.resizing.after)))};
}

/// About the most that is alive at once: the frame's rows under the taps, which are transposed so
/// that columns can be gathered; or else the sums.
std::int64_t bytes_for_a_row(const Camera& camera) {
  const auto& taps = camera.resizing.taps;
  const std::int64_t frame_row = camera.size[2] * (camera.yuv ? 1 : 3);
  const std::int64_t result_row = camera.resized_extent(1) * 3;
  return std::max(2 * std::ssize(taps[0]) * frame_row + result_row,
                  (std::ssize(taps[1]) + 1) * size_of(kInt32) * result_row);
}

/// Those rows of one resized image, with the border at their sides, as the network's numbers.
Expr band_of(const Expansion& e, const Camera& camera, std::int64_t image, std::int64_t first,
             std::int64_t rows) {
  afe::Resizing own{camera.resizing.taps};
  const auto keep_rows = [&](auto& values) {
    if (!values.empty()) values = {values.begin() + first, values.begin() + first + rows};
  };
  for (Tap& tap : own.taps[0]) {
    keep_rows(tap.positions);
    keep_rows(tap.weights);
    for (std::int64_t& row : tap.positions) row += camera.yuv ? 0 : image * camera.size[1];
  }
  const Expr resized =
      camera.yuv ? afe::rows::resized_frames(camera.frame, *camera.yuv, own, 0, image)
                 : afe::rows::resized(reshape(camera.frame, {1, -1, camera.size[2], 3}), own, 0);
  return stored(e,
                picture(e, resized, {0, camera.resizing.before[1]}, {0, camera.resizing.after[1]}));
}

/// So many rows of the border, like those of `band`.
Exprs border_like(const Expansion& e, const Expr& band, std::int64_t rows) {
  if (rows == 0) return {};
  const Shape shape = {1, rows, band.extent(2), band.extent(3)};
  return {stored(e, full(e.graph(), kUint8, shape, e.get<std::int64_t>("pad_value")))};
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

std::optional<Bands> in_bands(const Graph& graph, const Node& node, std::int64_t bytes,
                              std::int64_t cores) {
  constexpr std::int64_t kMostBands = 1024;
  if (node.op->expansion != preprocess) return std::nullopt;
  Bands bands;
  std::vector<Declared> results;
  const Expansion e(graph, node, results, bands.graph);
  const Camera camera(e);
  const std::int64_t height = camera.resized_extent(0);
  // Such a pass is all arithmetic, which fuses as it is.
  if (!camera.yuv && camera.size == Shape{camera.size[0], height, camera.resized_extent(1)})
    return std::nullopt;
  const std::int64_t images = camera.size[0];
  const std::int64_t most_rows = bytes / bytes_for_a_row(camera);
  if (most_rows == 0) return std::nullopt;
  const std::int64_t rows =
      ceil_div(height, round_up(ceil_div(height, most_rows), ceil_div(cores, images)));
  if (images * ceil_div(height, rows) > kMostBands) return std::nullopt;

  Exprs parts;
  std::int64_t number = 0;
  for (std::int64_t image = 0; image < images; ++image) {
    Exprs own;
    for (std::int64_t first = 0; first < height; first += rows) {
      bands.by_node.resize(bands.graph.nodes().size());
      own.push_back(band_of(e, camera, image, first, std::min(rows, height - first)));
      bands.by_node.resize(bands.graph.nodes().size(), number++);
    }
    for (const Exprs& some : {border_like(e, own.front(), camera.resizing.before[0]), own,
                              border_like(e, own.front(), camera.resizing.after[0])}) {
      parts.insert(parts.end(), some.begin(), some.end());
    }
  }
  const Expr tall = concat(parts, 1);
  bands.graph.add_output(
      laid_out(e, reshape(tall, {images, -1, tall.extent(2), tall.extent(3)})).id());
  bands.by_node.resize(bands.graph.nodes().size());
  return bands;
}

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
