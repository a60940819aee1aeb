#pragma once

// Whether a node does to each of more samples what another does to each of its own. A tensor that
// is `batched` holds its samples one after another along its first axis.

#include <optional>
#include <vector>

#include "kernels/graph/graph.hpp"

namespace mlasim {

struct BatchChange {
  std::int64_t from = 1;
  std::int64_t to = 1;

  /// Nothing if the first axis cannot hold whole samples.
  std::optional<Shape> applied_to(Shape shape) const;
};

/// A node, and the graph that it is in.
struct NodeOf {
  const Graph& graph;
  const Node& node;

  const GraphTensor& input(std::size_t i) const { return graph.tensor(node.inputs[i]); }
  const GraphTensor& output(std::size_t i) const { return graph.tensor(node.outputs[i]); }
};

/// Whether it combines elements along the batch's own axis. `batched` has an entry for each input.
bool mixes_samples(NodeOf use, const std::vector<bool>& batched, std::int64_t batch);

/// True only if that is certain: the two expand to the same steps, none of which crosses samples.
bool does_the_same(NodeOf before, NodeOf after, const std::vector<bool>& batched,
                   BatchChange change);

}  // namespace mlasim
