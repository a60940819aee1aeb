#include "sim/cli/pipeline_options.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/text.hpp"
#include "kernels/graph/operators/detection.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/import/pipeline/pipeline.hpp"
#include "sim/run/image.hpp"

namespace mlasim::cli {
namespace {

using pipeline::Description;

/// The height and width of "WxH".
Shape parse_size(std::string_view text) {
  const auto side = [&](std::string_view digits) {
    const std::int64_t value = to_number<std::int64_t>(digits).value_or(0);
    require(value >= 1 && value <= pipeline::kLongestSide,
            "a size is WIDTHxHEIGHT, each from 1 to {}, not '{}'", pipeline::kLongestSide, text);
    return value;
  };
  const std::size_t cross = std::min(text.find_first_of("xX"), text.size());
  return {side(text.substr(std::min(cross + 1, text.size()))), side(text.substr(0, cross))};
}

/// The first of --input that is a picture.
std::optional<std::string> given_picture(const Arguments& arguments) {
  for (const std::string& text : arguments.texts("input")) {
    if (!is_image_name(text)) continue;
    std::error_code ignored;
    return std::filesystem::exists(text, ignored) ? text : text.substr(text.find('=') + 1);
  }
  return std::nullopt;
}

void read_camera(const std::string& text, const std::optional<std::string>& picture,
                 Description& description) {
  const std::size_t colon = text.find(':');
  description.format = from_name<FrameFormat>("format", text.substr(0, colon));
  Shape size = colon == std::string::npos ? Shape{} : parse_size(text.substr(colon + 1));
  if (picture) {
    require(description.format == FrameFormat::kRgb,
            "{} is a picture, which is an rgb frame; other formats come as raw bytes", *picture);
    const SharedBytes file = map_file(*picture);
    const Shape own = within(*picture, [&] { return image_size(file); });
    require(size.empty() || size == own, "{} is {}x{}; leave the size out", *picture, own[1],
            own[0]);
    size = own;
  }
  require(!size.empty(), "without a picture as --input it needs a size, as in {}:1920x1080", text);
  description.height = size[0];
  description.width = size[1];
}

std::optional<double> chosen_fraction(const Arguments& arguments, std::string_view option) {
  const std::optional<std::vector<double>> given = arguments.numbers(option);
  if (!given) return std::nullopt;
  require(given->size() == 1 && given->front() >= 0 && given->front() <= 1,
          "--{} takes a number from 0 to 1", option);
  return given->front();
}

Description chosen_description(const Arguments& arguments) {
  Description description;
  const std::string camera = arguments.required_text("camera");
  within("--camera " + camera, [&] { read_camera(camera, given_picture(arguments), description); });
  description.standard = arguments.choice("colour", description.standard);
  description.full_range = arguments.has("full-range");
  require(is_yuv(description.format) || !description.full_range, "--full-range is for YUV frames");
  description.method = arguments.choice("resize", description.method);
  if (arguments.has("letterbox")) {
    description.letterbox = arguments.choice("letterbox", afe::Deposit::kCenter);
  }
  require(description.letterbox || !arguments.has("pad"), "--pad needs --letterbox");
  description.pad_value = arguments.integer("pad", 0, 255).value_or(0);
  description.bgr = arguments.has("bgr");
  description.mean = arguments.numbers("mean").value_or(description.mean);
  description.deviation = arguments.numbers("std").value_or(description.deviation);
  require(std::ranges::all_of(description.mean, [](double x) { return std::isfinite(x); }),
          "--mean takes finite numbers");
  require(std::ranges::all_of(description.deviation,
                              [](double x) { return std::isfinite(x) && x > 0; }),
          "--std takes finite, positive numbers");
  if (const auto slice = arguments.text("slice")) {
    description.slice = within("--slice", [&] { return parse_size(*slice); });
  }
  description.peaks = arguments.integer("peaks", 1, 255);
  if (arguments.has("detect")) {
    description.box_layout = arguments.choice("detect", pipeline::BoxLayout{});
  }
  description.least_score = chosen_fraction(arguments, "min-score");
  description.overlap_limit = chosen_fraction(arguments, "iou");
  return description;
}

}  // namespace

std::vector<Option> camera_options() {
  const Description defaults;
  return {
      {"camera", "FORMAT[:WxH]",
       fmt::format(
           "run behind the EV's pipeline, on frames of {}; a picture is rgb at its own size",
           fmt::join(names(defaults.format), ", "))},
      {"colour", "STANDARD", "of a YUV frame: " + choices_help(defaults.standard)},
      {"full-range", "", "a YUV frame spans 0 to 255, not 16 to 235"},
      {"resize", "METHOD", choices_help(defaults.method)},
      {"letterbox", "WHERE", "keep the frame's shape, at topleft, center or bottomright"},
      {"pad", "N", "the pixel value around it (default 0)"},
      {"bgr", "", "the network takes blue first"},
      {"slice", "WxH", "the tiles in which images pass between EV and MLA (default one tile)"},
      {"peaks", "N", "keep only the maxima of NxN windows, in each output of 4 axes"},
      {"detect", "LAYOUT",
       fmt::format("end by finding the boxes in an output of {}",
                   fmt::join(names(pipeline::BoxLayout{}), " or "))},
      {"min-score", "X",
       fmt::format("the score that a detection needs (default {})", operators::kDefaultLeastScore)},
      {"iou", "X",
       fmt::format("the most that a YOLO's boxes of one class may overlap (default {})",
                   operators::kDefaultOverlapLimit)},
  };
}

Option no_overlap_option() {
  return {"no-overlap", "", "take each frame through all of a pipeline before the next"};
}

std::vector<Option> normalization_options() {
  return {{"mean", "X|R,G,B", "subtract this from an image's pixels, which are 0 to 255"},
          {"std", "X|R,G,B", "then divide by this, and quantize as the input is"}};
}

std::optional<Normalization> chosen_normalization(const Arguments& arguments) {
  if (!arguments.has("mean") && !arguments.has("std")) return std::nullopt;
  const Normalization defaults;
  return Normalization{arguments.numbers("mean").value_or(defaults.mean),
                       arguments.numbers("std").value_or(defaults.deviation)};
}

void require_camera(const Arguments& arguments) {
  if (!arguments.has("camera")) arguments.forbid(camera_options(), "needs --camera");
}

double chosen_least_score(const Arguments& arguments) {
  return chosen_fraction(arguments, "min-score").value_or(operators::kDefaultLeastScore);
}

Graph chosen_pipeline(const Arguments& arguments, const std::string& name_or_path) {
  require_camera(arguments);
  if (!arguments.has("camera")) {
    require(!arguments.has("mean") && !arguments.has("std"), "--mean and --std need --camera");
    return chosen_model(arguments, name_or_path);
  }
  const Description description = chosen_description(arguments);
  const Graph network = chosen_model(arguments, name_or_path);
  return within(name_or_path, [&] { return pipeline::around(network, description); });
}

}  // namespace mlasim::cli
