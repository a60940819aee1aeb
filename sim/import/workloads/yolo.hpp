#pragma once

// A detector shaped like YOLOv8, in int8 and with seeded weights. docs/detectors.md has its layers.

#include "sim/import/model.hpp"

namespace mlasim::workloads {

constexpr std::string_view kYolo = "yolo";

/// As the dimension `size`, these are 0 to 4.
enum class YoloSize : std::uint8_t { kNano, kSmall, kMedium, kLarge, kExtraLarge };
constexpr auto names(YoloSize /*tag*/) { return std::array{"n", "s", "m", "l", "x"}; }

/// Takes its batch from `hints`, and the dimensions size, resolution, height, width, classes and
/// detections. Refuses any other.
Graph yolo(Arithmetic arithmetic, const ShapeHints& hints);

}  // namespace mlasim::workloads
