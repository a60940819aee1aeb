// The geometry that convolutions and pools share.

#include <algorithm>

#include "kernels/graph/operators/rules.hpp"

namespace mlasim {
namespace {

using operators::checked_pair;
using operators::Integers;

constexpr std::int64_t kMaxWindow = 65535;

/// A pool states its window, and a convolution's is that of its weights.
Integers window_size(const Graph& graph, const Node& node) {
  if (node.attributes.contains("window")) return node.get<Integers>("window");
  const Shape& weights = operators::operand(graph, node, 1).shape;
  return {weights[1], weights[2]};
}

void pad_to_same(WindowAxis& axis, std::int64_t extent) {
  const std::int64_t last_start = (ceil_div(extent, axis.stride) - 1) * axis.stride;
  const std::int64_t total = std::max<std::int64_t>(last_start + axis.span() - extent, 0);
  axis.pad_before = total / 2;
  axis.pad_after = total - axis.pad_before;
}

std::int64_t output_extent(const WindowAxis& axis, std::int64_t extent, std::string_view unit) {
  const std::int64_t span = axis.span();
  const std::int64_t padded = axis.pad_before + extent + axis.pad_after;
  require(span <= kMaxWindow, "the window spans {} {}, but the limit is {}", span, unit,
          kMaxWindow);
  require(span <= padded, "the window spans {} {}, but the input has {}", span, unit, extent);
  return (padded - span) / axis.stride + 1;
}

}  // namespace

std::array<WindowAxis, 2> window_of(const Graph& graph, const Node& node) {
  const Integers size = checked_pair("window", window_size(graph, node), kMaxWindow);
  const Integers stride = checked_pair("stride", node.get<Integers>("stride"), kMaxWindow);
  const Integers dilation =
      node.attributes.contains("dilation")
          ? checked_pair("dilation", node.get<Integers>("dilation"), kMaxWindow)
          : Integers{1, 1};
  WindowAxis rows{size[0], stride[0], dilation[0]};
  WindowAxis columns{size[1], stride[1], dilation[1]};
  if (node.choice<PaddingScheme>("padding") == PaddingScheme::kSame) {
    const Shape& input = operators::operand(graph, node, 0).shape;
    pad_to_same(rows, input[1]);
    pad_to_same(columns, input[2]);
  }
  return {rows, columns};
}

Shape operators::windowed_shape(const Graph& graph, const Node& node, std::int64_t channels) {
  const Shape& input = operand(graph, node, 0).shape;
  const auto [rows, columns] = window_of(graph, node);
  return {input[0], output_extent(rows, input[1], "rows"),
          output_extent(columns, input[2], "columns"), channels};
}

}  // namespace mlasim
