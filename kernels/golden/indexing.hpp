#pragma once

// Which elements of one tensor go with which of another.

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "kernels/core/tensor.hpp"
#include "kernels/graph/parameters.hpp"

namespace mlasim::golden {

/// How far a step along each axis moves in a row-major tensor.
using Strides = std::vector<std::int64_t>;

/// The strides of `shape` seen as one of `rank` dimensions, zero where it would be broadcast.
inline Strides strides_of(const Shape& shape, std::size_t rank) {
  Strides strides(rank);
  std::int64_t stride = 1;
  for (auto extent = shape.rbegin(); extent != shape.rend(); stride *= *extent++) {
    strides[--rank] = *extent == 1 ? 0 : stride;
  }
  return strides;
}

/// Calls `visit` with start + index . strides, for each index of `shape` in row-major order.
template <class Visit>
void for_each_offset(std::span<const std::int64_t> shape, std::span<const std::int64_t> strides,
                     std::int64_t start, const Visit& visit) {
  if (shape.empty()) return visit(start);
  if (shape.size() == 1) {
    for (std::int64_t i = 0; i < shape.front(); ++i) visit(start + i * strides.front());
    return;
  }
  for (std::int64_t i = 0; i < shape.front(); ++i) {
    for_each_offset(shape.subspan(1), strides.subspan(1), start + i * strides.front(), visit);
  }
}

/// `values`, which have the shape `from`, repeated to fill `to`.
template <class T>
std::vector<T> spread(std::vector<T> values, const Shape& from, const Shape& to) {
  if (from == to) return values;
  std::vector<T> repeated;
  repeated.reserve(element_count(to));
  for_each_offset(to, strides_of(from, to.size()), 0,
                  [&](std::int64_t offset) { repeated.push_back(values[offset]); });
  return repeated;
}

/// A window that slides over NHWC images. Pixels are numbered in row-major order over N, H and W.
class SlidingWindow {
 public:
  SlidingWindow(const Graph& graph, const Node& node)
      : SlidingWindow(window_of(graph, node), graph.tensor(node.inputs.front()).shape,
                      graph.tensor(node.outputs.front()).shape) {}
  SlidingWindow(const std::array<WindowAxis, 2>& axes, Shape input, Shape output)
      : axes_(axes), input_(std::move(input)), output_(std::move(output)) {}

  std::int64_t output_pixels() const { return output_[0] * output_[1] * output_[2]; }

  /// Calls `visit(tap, input pixel)` for the taps of an output pixel that are not in the padding.
  template <class Visit>
  void for_each_tap(std::int64_t pixel, Visit visit) const {
    const auto& [rows, columns] = axes_;
    const std::int64_t image = pixel / output_[2] / output_[1];
    const std::int64_t top = pixel / output_[2] % output_[1] * rows.stride - rows.pad_before;
    const std::int64_t left = pixel % output_[2] * columns.stride - columns.pad_before;
    const auto [first_i, end_i] = taps_inside(rows, top, input_[1]);
    const auto [first_j, end_j] = taps_inside(columns, left, input_[2]);
    for (std::int64_t i = first_i; i < end_i; ++i) {
      const std::int64_t row = image * input_[1] + top + i * rows.dilation;
      for (std::int64_t j = first_j; j < end_j; ++j) {
        visit(i * columns.size + j, row * input_[2] + left + j * columns.dilation);
      }
    }
  }

 private:
  /// The half-open range of k for which 0 <= start + k x dilation < extent.
  static std::array<std::int64_t, 2> taps_inside(const WindowAxis& axis, std::int64_t start,
                                                 std::int64_t extent) {
    return {
        start < 0 ? ceil_div(-start, axis.dilation) : 0,
        std::min(axis.size, ceil_div(std::max<std::int64_t>(extent - start, 0), axis.dilation))};
  }

  std::array<WindowAxis, 2> axes_;
  Shape input_;
  Shape output_;
};

}  // namespace mlasim::golden
