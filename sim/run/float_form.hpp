#pragma once

// A layer of a quantized network, as float arithmetic that clamps where it does but never rounds.

#include <optional>

#include "kernels/graph/graph.hpp"

namespace mlasim {

struct FloatForm {
  /// Its inputs are the layer's operands that are not constant, and its outputs are the layer's.
  /// Where one of those holds integers, it may have float32.
  Graph graph;
  /// Whether such floats are real values. If not, they count as the stored integers do.
  bool in_reals = false;
};

/// `unrounded` tells, by TensorId, which tensors of integers have been computed as floats. Gives
/// nothing if the layer has no float form, or has nothing to gain from one.
std::optional<FloatForm> float_form(const Graph& graph, const Node& node,
                                    const std::vector<bool>& unrounded);

/// From stored values, which may be floats, to real ones in float32.
Tensor to_reals(const Tensor& stored, const Quantization& quantization);
/// And back, clamped to the range of the tensor's type but not rounded.
Tensor to_steps(const Tensor& reals, const TensorInfo& tensor);

}  // namespace mlasim
