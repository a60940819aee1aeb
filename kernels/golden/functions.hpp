#pragma once

// Each operator's golden function, in files named as the operator table's families are.

#include <span>
#include <string>
#include <vector>

#include "kernels/graph/graph.hpp"

namespace mlasim::golden {

class Interpreter;

/// A node, with a value for each of its inputs.
struct Call {
  const Graph& graph;
  const Node& node;
  std::span<const Tensor> inputs;
  /// If not null, is given the sums or products that the result is scaled from.
  std::vector<std::int64_t>* accumulators = nullptr;
  Interpreter* interpreter = nullptr;

  /// Notes that the operator's definition leaves this result open.
  void unpredictable(std::string_view why) const;
  /// The outputs of a branch or a loop's body.
  std::vector<Tensor> run(const Graph& subgraph, std::span<const Tensor> operands) const;
  /// What the node's expansion gives, for the types that a definition leaves to it.
  std::vector<Tensor> expanded() const;

  const TensorInfo& info(std::size_t input) const { return graph.tensor(node.inputs[input]); }
  const TensorInfo& result() const { return graph.tensor(node.outputs.front()); }

  template <class T>
  Tensor result_from(const std::vector<T>& values) const {
    return Tensor::from(result().type, result().shape, values);
  }
};

/// An operator's own golden function. One that has an expansion needs none if that only restates
/// its definition, but does if it is a recipe, so that checking the hardware checks the recipe.
struct Definition {
  std::string_view op;
  std::vector<Tensor> (*results)(const Call& call);
};

// Each of these has a folder of its name.
std::vector<Definition> core_definitions();
std::vector<Definition> control_definitions();
std::vector<Definition> tflite_definitions();
std::vector<Definition> tosa_definitions();
std::vector<Definition> afe_definitions();
std::vector<Definition> topi_definitions();
std::vector<Definition> onnx_definitions();
std::vector<Definition> llm_definitions();

// These are for the uses of their operators that are primitive.
Tensor conv_2d(const Call& call);
Tensor depthwise_conv_2d(const Call& call);
Tensor fully_connected(const Call& call);

Tensor add(const Call& call);
Tensor sub(const Call& call);
Tensor mul(const Call& call);

Tensor average_pool_2d(const Call& call);
Tensor max_pool_2d(const Call& call);
Tensor mean(const Call& call);

Tensor softmax(const Call& call);
Tensor logistic(const Call& call);

Tensor pad(const Call& call);
Tensor concatenation(const Call& call);
Tensor reshape(const Call& call);

Tensor quantize(const Call& call);
Tensor dequantize(const Call& call);

}  // namespace mlasim::golden
