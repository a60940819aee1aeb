#pragma once

// What the importer and the golden model also ask of a node: its types, and where its inputs,
// windows, slices and samples lie.

#include <vector>

#include "kernels/graph/compose/resample.hpp"

namespace mlasim::operators::onnx {

/// The type of a TensorProto.DataType. Refuses, by name, those that we lack.
ElementType type_numbered(std::int64_t number);
std::int64_t number_of(ElementType type);

/// Where the input of this position in the row is among the node's, unless it is left out.
std::optional<std::size_t> place_of(const Node& node, std::size_t position);

/// Of a convolution or pool with these `taps` over these `pixels`, with every list filled. A pool
/// that rounds up has more padding after.
compose::Sliding sliding_of(const Node& node, const Shape& pixels, const Shape& taps);
compose::Sliding transposed_sliding_of(const Node& node, const Shape& pixels, const Shape& taps);
/// What each output pixel of an average pool divides by, or one number for all of them.
Shape divisors_of(const Node& node, const Shape& pixels);

/// What a Slice takes of one axis. The count may be 0.
struct Stretch {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t step = 1;
};
std::vector<Stretch> stretches_of(const Shape& shape, const Shape& starts, const Shape& ends,
                                  const Shape& axes, const Shape& steps);

/// What a Reshape makes of `shape`. Either may have extents of 0.
Shape reshaped(const Shape& shape, Shape wanted, bool allow_zero);
/// What a Split makes of `extent`, without a list of sizes.
Shape even_parts(std::int64_t extent, std::int64_t count);
/// How many numbers a Range has.
std::int64_t range_length(const Tensor& start, const Tensor& limit, const Tensor& delta);

/// How a Resize makes one axis.
struct AxisResize {
  std::int64_t axis = 0;
  std::vector<compose::Tap> taps;
  std::vector<std::int64_t> outside;  ///< 1 for each output that takes the extrapolation value.
  /// It is one of two axes, of two taps each, whose four corners are added up in one sum.
  bool by_corner = false;
};
/// The axes that change, in the order that they are done.
std::vector<AxisResize> resizes_of(const Graph& graph, const Node& node);

}  // namespace mlasim::operators::onnx
