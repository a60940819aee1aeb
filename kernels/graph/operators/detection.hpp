#pragma once

// The operators that make boxes of a YOLO's results. docs/detectors.md has their arithmetic.

#include "kernels/graph/operator_table.hpp"

namespace mlasim::operators {

/// What detect.best_boxes goes by, unless it is told otherwise.
constexpr double kDefaultLeastScore = 0.25;
constexpr double kDefaultOverlapLimit = 0.45;
constexpr std::int64_t kDefaultDetections = 300;

std::vector<Operator> detection_rows();

}  // namespace mlasim::operators
