#pragma once

// The operators that a camera pipeline puts around a network.

#include "kernels/graph/operator_table.hpp"

namespace mlasim {

/// The first five are spelled as afe.ev_resize's `yuv_sampling`.
enum class FrameFormat : std::uint8_t { kNv12, kYuv420, kYuv422, kNv21, kYuyv, kRgb, kBgr };
constexpr auto names(FrameFormat /*tag*/) {
  return std::array{"nv12", "yuv420", "yuv422", "nv21", "yuyv", "rgb", "bgr"};
}
constexpr bool is_yuv(FrameFormat format) { return format < FrameFormat::kRgb; }

/// What a network takes for each pixel.
enum class Colours : std::uint8_t { kRgb, kBgr, kGrey };
constexpr auto names(Colours /*tag*/) { return std::array{"rgb", "bgr", "grey"}; }

namespace operators {

/// An expansion in which each band of the result's rows has nodes of its own.
struct Bands {
  Graph graph;
  std::vector<std::optional<std::int64_t>> by_node;  ///< None for those that join the bands.
};

/// For a pipeline.preprocess, bands for so many cores, whose temporaries should each fit `bytes`.
/// Nothing for another operator, if the frame is not resized or converted, or if a row does not
/// fit.
std::optional<Bands> in_bands(const Graph& graph, const Node& node, std::int64_t bytes,
                              std::int64_t cores);

/// They are made of AFE's rows, which must be among `others`.
std::vector<Operator> pipeline_rows(std::span<const Operator> others);

}  // namespace operators
}  // namespace mlasim
