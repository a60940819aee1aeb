#pragma once

#include <vector>

#include "kernels/graph/graph.hpp"

namespace mlasim {

/// The nodes that an output or a state depends on, in their order.
std::vector<const Node*> live_nodes(const Graph& graph);

}  // namespace mlasim
