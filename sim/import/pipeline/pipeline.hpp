#pragma once

// Puts the EV's pre- and post-processing around a network. docs/pipeline.md has the arithmetic.

#include "kernels/graph/operators/afe/sampling.hpp"
#include "kernels/graph/operators/pipeline.hpp"

namespace mlasim::pipeline {

constexpr std::int64_t kLongestSide = 8192;

/// How a network's one output holds boxes that are yet to be suppressed: [B, 4 + classes, N], with
/// centres and sizes in pixels of its image, or in fractions of that.
enum class BoxLayout : std::uint8_t { kYolov8, kYolov8Normalized };
constexpr auto names(BoxLayout /*tag*/) { return std::array{"yolov8", "yolov8-normalized"}; }

struct Description {
  FrameFormat format = FrameFormat::kRgb;
  std::int64_t height = 0;
  std::int64_t width = 0;
  afe::ColourStandard standard = afe::ColourStandard::kBt601;
  bool full_range = false;

  afe::EvMethod method = afe::EvMethod::kLinear;
  std::optional<afe::Deposit> letterbox;  ///< Without it the frame is stretched.
  std::int64_t pad_value = 0;
  bool bgr = false;  ///< Whether the network takes blue first.

  /// With neither, uint8 stores the pixel, int8 pixel - 128, and floats pixel / 255.
  std::vector<double> mean;
  std::vector<double> deviation;

  Shape slice;                        ///< A tile's height and width; else the whole image's.
  std::optional<std::int64_t> peaks;  ///< The side of the window in which a peak is the greatest.

  std::optional<BoxLayout> box_layout;  ///< With it, the pipeline ends in detect.best_boxes.
  /// These replace the thresholds of that operator, the pipeline's or the network's own.
  std::optional<double> least_score;
  std::optional<double> overlap_limit;
};

bool is_pipeline(const Graph& graph);

/// A graph that takes a frame in place of the network's first image, and gives its outputs
/// dequantized. Refuses a network that takes no image.
Graph around(const Graph& network, const Description& description);

}  // namespace mlasim::pipeline
