#include "sim/import/pipeline/steps.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "kernels/graph/compose/suppression.hpp"
#include "sim/import/pipeline/copier.hpp"

namespace mlasim::pipeline {
namespace {

Stage stage_of(const Node& node) { return mlasim::stage_of(node.op->name); }

/// The EV takes its work in this order. The oldest frame comes first. Then come the network's
/// layers before its first product, since any of those on the EV would hold up the MLA. A
/// suppression's loop holds up every core, so it comes last, with the rest of its stage.
std::vector<std::size_t> order_of(const Graph& graph) {
  const std::vector<Node>& nodes = graph.nodes();
  const auto product =
      std::ranges::find_if(nodes, [&](const Node& node) { return mac_count(graph, node) > 0; });
  const auto loop = std::ranges::find_if(
      nodes, [](const Node& node) { return compose::most_turns_of_suppression(node).has_value(); });
  const auto rank = [&](std::ptrdiff_t position) {
    const Stage stage = stage_of(nodes[position]);
    if (stage == Stage::kPostprocess && position >= loop - nodes.begin()) return 4;
    if (stage != Stage::kNetwork) return stage == Stage::kPostprocess ? 0 : 2;
    return product != nodes.end() && &nodes[position] < &*product ? 1 : 3;
  };
  std::vector<std::size_t> order(nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, rank);
  return order;
}

/// The tensors that are needed outside a stage.
std::set<TensorId> needed_outside(const Graph& graph, Stage stage) {
  std::set<TensorId> needed(graph.outputs().begin(), graph.outputs().end());
  for (const State& state : graph.states()) needed.insert(state.next);
  for (const Node& node : graph.nodes()) {
    if (stage_of(node) != stage) needed.insert(node.inputs.begin(), node.inputs.end());
  }
  return needed;
}

}  // namespace

bool has_stages(const Graph& graph) {
  std::vector ready(graph.tensors().size(), Stage::kPreprocess);
  for (const State& state : graph.states()) ready[state.current] = Stage::kNetwork;
  std::set<Stage> stages;
  for (const Node& node : graph.nodes()) {
    const Stage stage = stage_of(node);
    if (std::ranges::any_of(node.inputs, [&](TensorId id) { return ready[id] > stage; })) {
      return false;
    }
    for (const TensorId id : node.outputs) ready[id] = stage;
    stages.insert(stage);
  }
  const auto is_late = [&](const State& state) { return ready[state.next] > Stage::kNetwork; };
  return stages.size() == kStages && std::ranges::none_of(graph.states(), is_late);
}

Step::Step(const Graph& pipeline, Stage first, Stage last) {
  std::vector copiers(kStages, Copier(pipeline, graph));
  const std::array needed = {needed_outside(pipeline, Stage::kPreprocess),
                             needed_outside(pipeline, Stage::kNetwork),
                             needed_outside(pipeline, Stage::kPostprocess)};
  for (const std::size_t position : order_of(pipeline)) {
    const Node& node = pipeline.nodes()[position];
    const Stage stage = stage_of(node);
    if (stage < first || stage > last) continue;
    Copier& copier = copiers[static_cast<std::size_t>(stage)];
    for (const TensorId id : node.inputs) {
      if (copier.knows(id)) continue;
      copier.bind(id, graph.add_input(pipeline.tensor(id).info()));
      inputs.push_back({stage, id});
    }
    copier.copy(node);
    layers.push_back(position);
    for (const TensorId id : node.outputs) {
      if (!needed[static_cast<std::size_t>(stage)].contains(id)) continue;
      graph.add_output(copier(id));
      outputs.push_back({stage, id});
    }
  }
}

}  // namespace mlasim::pipeline
