#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/graph/graph.hpp"

namespace mlasim::golden {

/// Whether the operator of this name has a golden function.
bool implements(std::string_view op);

/// One node's result, from a value for each of its inputs.
Tensor evaluate(const Graph& graph, const Node& node, std::span<const Tensor> inputs);

/// The same, for any number of results.
std::vector<Tensor> evaluate_all(const Graph& graph, const Node& node,
                                 std::span<const Tensor> inputs);

/// What each element of that result is scaled from: its finished sum or its product. They are
/// int32, or int64 for a wider accumulator. Nothing for an operator that has no such step.
std::optional<Tensor> accumulators(const Graph& graph, const Node& node,
                                   std::span<const Tensor> inputs);

/// The value of every tensor of the graph, by TensorId. Refuses inputs that do not fit it.
std::vector<Tensor> interpret(const Graph& graph, std::span<const Tensor> inputs);

/// Runs a graph frame after frame, and keeps its states in between.
class Interpreter {
 public:
  explicit Interpreter(const Graph& graph);

  /// As interpret(), which gives the first frame.
  std::vector<Tensor> next_frame(std::span<const Tensor> inputs);
  /// Results so far that their operators' definitions leave open, each with its operator, once.
  const std::vector<std::string>& unpredictable() const { return unpredictable_; }

  /// How many more times loops may turn. Running out is refused.
  std::int64_t turns_left = std::int64_t{1} << 20;

 private:
  friend struct Call;

  std::vector<Tensor> values_of(const Graph& graph, std::span<const Tensor> inputs);

  const Graph& graph_;
  const Node* outermost_ = nullptr;  ///< The node of graph_ that is under way.
  std::vector<Tensor> states_;
  std::vector<std::string> unpredictable_;
};

}  // namespace mlasim::golden
