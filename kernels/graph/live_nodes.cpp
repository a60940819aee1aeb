#include "kernels/graph/live_nodes.hpp"

#include <algorithm>
#include <ranges>

namespace mlasim {

std::vector<const Node*> live_nodes(const Graph& graph) {
  std::vector<bool> needed(graph.tensors().size());
  for (const TensorId id : graph.outputs()) needed[id] = true;
  for (const State& state : graph.states()) needed[state.next] = true;
  std::vector<const Node*> live;
  for (const Node& node : std::views::reverse(graph.nodes())) {
    if (std::ranges::none_of(node.outputs, [&](TensorId id) { return needed[id]; })) continue;
    for (const TensorId id : node.inputs) needed[id] = true;
    live.push_back(&node);
  }
  std::ranges::reverse(live);
  return live;
}

}  // namespace mlasim
