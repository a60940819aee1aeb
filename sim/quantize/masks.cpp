#include "sim/quantize/masks.hpp"

#include <algorithm>
#include <set>

#include "kernels/graph/operator_table.hpp"
#include "kernels/graph/primitives.hpp"

namespace mlasim::quantize {
namespace {

using Flags = std::vector<bool>;
using Ids = std::vector<TensorId>;

bool among(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::count(ops, node.op->name) > 0;
}

bool is_binary(const Node& node, std::initializer_list<Binary> ops) {
  return node.op->name == "core.binary" && std::ranges::count(ops, node.choice<Binary>("op")) > 0;
}

bool copies(const Node& node) {
  return among(node, {"core.reshape", "core.view", "core.concat", "core.pad", "core.gather",
                      "core.scatter", "core.cast"});
}

/// Swin hides a score with -100. A positive 100 is more often a temperature.
bool is_huge(double number) { return number <= -64 || number >= 1000; }

/// The ways to a softmax on which a huge number stays huge.
struct Paths {
  Flags tensors;
  std::vector<Ids> operands;  ///< For each node, those that lead on through it.
};

/// `ends` are tensors that are known to lead to one.
Paths paths_of(const Graph& graph, const Ids& ends);

/// Of a node with an expansion, those that lead to a softmax in it, or to a result that `leads`.
Ids leading_operands(const Node& node, const Flags& leads) {
  Ids ends;
  for (std::size_t k = 0; k < node.outputs.size(); ++k) {
    if (leads[node.outputs[k]]) ends.push_back(node.expansion->outputs()[k]);
  }
  const Flags inner = paths_of(*node.expansion, ends).tensors;
  Ids operands;
  for (std::size_t k = 0; k < node.inputs.size(); ++k) {
    if (inner[k]) operands.push_back(node.inputs[k]);
  }
  return operands;
}

Paths paths_of(const Graph& graph, const Ids& ends) {
  const std::vector<Node>& nodes = graph.nodes();
  Paths paths{Flags(graph.tensors().size()), std::vector<Ids>(nodes.size())};
  for (const TensorId id : ends) paths.tensors[id] = true;
  // Every softmax starts by taking the greatest score off.
  std::set<Ids> differences;
  for (std::size_t i = nodes.size(); i-- > 0;) {
    const Node& node = nodes[i];
    Ids& operands = paths.operands[i];
    if (node.expansion) {
      operands = leading_operands(node, paths.tensors);
    } else if (node.op->name == "core.reduce") {
      if (node.choice<Fold>("op") == Fold::kMax &&
          differences.contains({node.inputs[0], node.outputs[0]})) {
        paths.tensors[node.inputs[0]] = true;
      }
    } else if (copies(node) || among(node, {"core.select", "core.binary"})) {
      if (is_binary(node, {Binary::kSub})) differences.insert(node.inputs);
      if (paths.tensors[node.outputs[0]]) operands = node.inputs;
    }
    std::erase_if(operands, [&](TensorId id) { return !is_float(graph.tensor(id).type); });
    for (const TensorId id : operands) paths.tensors[id] = true;
  }
  return paths;
}

/// Whether a node puts huge numbers of its own in its result. A bound or a divisor does not.
bool brings_huge_numbers(const Graph& graph, const Node& node, const Ids& operands) {
  if (node.op->name == "core.binary" &&
      !is_binary(node, {Binary::kAdd, Binary::kSub, Binary::kMul})) {
    return false;
  }
  return std::ranges::any_of(operands, [&](TensorId id) {
    const std::optional<Tensor>& constant = graph.tensor(id).constant;
    return constant && std::ranges::any_of(constant->reals(), is_huge);
  });
}

}  // namespace

std::vector<bool> find_masks(const Graph& graph) {
  const std::vector<Node>& nodes = graph.nodes();
  const Paths paths = paths_of(graph, {});
  Flags masks(graph.tensors().size());
  // The host's own numbers, which may be a mask if they are added to scores.
  Flags given(masks.size());
  // Those in which the least error could become a huge one.
  Flags exact(masks.size());
  for (const TensorId id : graph.inputs()) given[id] = true;

  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    const Ids& operands = paths.operands[i];
    bool masked = brings_huge_numbers(graph, node, operands) ||
                  std::ranges::any_of(operands, [&](TensorId id) { return masks[id]; });
    const bool magnifies = masked && is_binary(node, {Binary::kMul});
    const bool adds = is_binary(node, {Binary::kAdd, Binary::kSub}) ||
                      (node.expansion && !paths.tensors[node.outputs[0]]);
    for (const TensorId id : operands) {
      if (magnifies || (adds && given[id])) masked = exact[id] = true;
      if (copies(node) && given[id]) given[node.outputs[0]] = true;
    }
    for (const TensorId id : node.outputs) masks[id] = masked && paths.tensors[id];
  }

  for (std::size_t i = nodes.size(); i-- > 0;) {
    const Node& node = nodes[i];
    if (node.outputs.size() != 1 || !exact[node.outputs[0]]) continue;
    if (paths.operands[i].empty() && !copies(node)) continue;
    masks[node.outputs[0]] = true;
    for (const TensorId id : paths.operands[i]) exact[id] = true;
  }
  for (const TensorId id : graph.inputs()) masks[id] = exact[id];
  return masks;
}

}  // namespace mlasim::quantize
