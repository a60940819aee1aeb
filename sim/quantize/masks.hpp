#pragma once

// Finds the masks of softmaxes. No scale holds both a mask's huge numbers and the scores, and
// bfloat16 rounds float32's least value to -inf. The search goes by structure, since samples
// without padding never show those numbers.

#include <vector>

#include "kernels/graph/graph.hpp"

namespace mlasim::quantize {

/// For each tensor of a graph in core operators, whether it must keep its float type: a mask on its
/// way to a softmax, scores that have one, and the flags that a huge number multiplies.
std::vector<bool> find_masks(const Graph& graph);

}  // namespace mlasim::quantize
