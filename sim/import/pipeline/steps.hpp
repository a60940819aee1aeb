#pragma once

// A pipeline as the steps that overlap its frames. In step t, stage s works on frame t - s.

#include "kernels/graph/graph.hpp"
#include "kernels/graph/stage.hpp"

namespace mlasim::pipeline {

/// Whether the graph has all the stages, and none of them needs a later one's result.
bool has_stages(const Graph& graph);

/// Some consecutive stages side by side. What passes between stages, or from one frame to the next,
/// is an output of one step and an input of another, so the stages share no tensor.
struct Step {
  /// A tensor of the pipeline, for the frame that a stage is working on.
  struct Port {
    Stage stage = Stage::kNetwork;
    TensorId tensor = 0;
  };

  Step(const Graph& pipeline, Stage first, Stage last);

  Graph graph;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::size_t> layers;  ///< Each node's position in the pipeline.
};

}  // namespace mlasim::pipeline
