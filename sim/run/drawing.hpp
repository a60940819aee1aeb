#pragma once

#include <iosfwd>
#include <span>

#include "sim/run/detector.hpp"

namespace mlasim {

/// Writes a PNG of the uint8 [H,W,3] `picture`, with the boxes of the first frame's first sample,
/// each in its class's colour and under its label and score.
void write_with_boxes(const Tensor& picture, std::span<const Detection> detections,
                      std::ostream& out);

}  // namespace mlasim
