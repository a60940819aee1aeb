#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace mlasim {

/// The parts of a camera pipeline, in the order that a frame goes through them.
enum class Stage : std::uint8_t { kPreprocess, kNetwork, kPostprocess };
constexpr auto names(Stage /*tag*/) { return std::array{"preprocess", "network", "postprocess"}; }
constexpr int kStages = 3;

/// Whether `op` is one of the two passes that make a network a pipeline.
constexpr bool is_pipeline_pass(std::string_view op) {
  return op == "pipeline.preprocess" || op == "pipeline.postprocess";
}

/// A layer's operator tells its stage, so a pipeline that is saved or compiled is still one.
constexpr Stage stage_of(std::string_view op) {
  if (op == "pipeline.preprocess") return Stage::kPreprocess;
  const bool finds_boxes = op.starts_with("detect.") || op == "tflite.detection_postprocess";
  return op == "pipeline.postprocess" || finds_boxes ? Stage::kPostprocess : Stage::kNetwork;
}

}  // namespace mlasim
