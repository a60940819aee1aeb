#pragma once

// Boxes, and the golden functions of the operators that find and suppress them.

#include <algorithm>
#include <array>

#include "kernels/golden/functions.hpp"

namespace mlasim::golden {

/// Its lesser corner, and then its greater one.
using Box = std::array<float, 4>;

/// Intersection over union. A box with no area overlaps nothing.
inline float overlap(const Box& a, const Box& b) {
  const auto area = [](const Box& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  const auto shared = [&](std::size_t axis) {
    return std::max(std::min(a[axis + 2], b[axis + 2]) - std::max(a[axis], b[axis]), 0.0F);
  };
  const float intersection = shared(0) * shared(1);
  return area(a) > 0 && area(b) > 0 ? intersection / (area(a) + area(b) - intersection) : 0;
}

/// The box between two opposite corners.
inline Box spanned_by(const float* corners) {
  return {std::min(corners[0], corners[2]), std::min(corners[1], corners[3]),
          std::max(corners[0], corners[2]), std::max(corners[1], corners[3])};
}

/// The call's results, each from its list, which is padded with zeros.
std::vector<Tensor> padded_results(const Call& call, std::vector<std::vector<double>> lists);

std::vector<Definition> detection_definitions();

}  // namespace mlasim::golden
