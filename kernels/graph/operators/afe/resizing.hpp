#pragma once

// The recipes that resize an image.

#include "kernels/graph/operators/afe/sampling.hpp"

namespace mlasim::afe::rows {

/// Of an NHWC image.
compose::Expr resized(const compose::Expr& image, const Resizing& resizing, double padding);

/// The frames as [count, rows, columns, YUV], read straight from their planes. With `only`, just
/// that frame.
compose::Expr resized_frames(const compose::Expr& data, const YuvFrames& frames,
                             const Resizing& resizing, double luma_padding,
                             std::optional<std::int64_t> only = {});

}  // namespace mlasim::afe::rows
