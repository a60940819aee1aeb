#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/core/tensor.hpp"

namespace mlasim {

class Graph;
struct Operator;

/// A position in Graph::tensors().
using TensorId = std::uint32_t;

/// A graph within a node: a branch, a loop's body, or what an operator expands into.
using Subgraph = std::shared_ptr<const Graph>;

/// The last is the absence of an optional attribute.
using Attribute = std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>,
                               std::vector<double>, Subgraph, std::monostate>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct GraphTensor : TensorInfo {
  std::optional<Tensor> constant;
};

/// One use of an operator. It has every attribute that its operator declares, defaults included.
struct Node {
  const Operator* op = nullptr;
  std::vector<TensorId> inputs;  ///< Optional inputs come last, and are left off when absent.
  std::vector<TensorId> outputs;
  Attributes attributes;
  /// The same computation in simpler operators; null for a primitive. Its first tensors stand for
  /// the node's inputs, each a constant if that is one, and its outputs for the node's.
  Subgraph expansion;

  /// Whether an optional attribute has a value.
  bool given(std::string_view name) const {
    return !std::holds_alternative<std::monostate>(attributes.at(std::string(name)));
  }

  template <class T>
  const T& get(std::string_view name) const {
    return std::get<T>(attributes.at(std::string(name)));
  }

  /// The value of `E` that a string attribute names.
  template <NamedEnum E>
  E choice(std::string_view name) const {
    return from_name<E>(name, get<std::string>(name));
  }
};

/// What an operator cannot infer of a result: its name, type and quantization.
struct ResultInfo {
  std::string name;
  ElementType type = ElementType::kInt8;
  Quantization quantization;
};

/// What a model says of a result. The operator infers whatever is left out.
struct Declared {
  std::string name;
  std::optional<ElementType> type;
  std::optional<Shape> shape;
  Quantization quantization;
};

/// A value that outlasts a frame.
struct State {
  TensorId current = 0;  ///< What it holds as a frame starts.
  TensorId next = 0;     ///< What the frame leaves in it.
  Tensor initial;
};

/// Operators in an order that they can run in. It is valid at all times: whatever would make it
/// otherwise is refused when it is added.
class Graph {
 public:
  TensorId add_input(TensorInfo info);
  TensorId add_constant(std::string name, Tensor value, Quantization quantization = {});
  /// Applies the operator of the table called `op`, and returns its (first) result.
  TensorId add_node(std::string_view op, std::vector<TensorId> inputs, Attributes attributes,
                    ResultInfo result);
  /// The same for any number of results. Refuses those that are not as they were declared.
  std::vector<TensorId> apply(std::string_view op, std::vector<TensorId> inputs,
                              Attributes attributes = {}, std::vector<Declared> results = {});
  void add_output(TensorId id);
  /// Returns the state's current value, which it keeps unless set_next() gives another.
  TensorId add_state(std::string name, Tensor initial, Quantization quantization = {});
  void set_next(TensorId state, TensorId next);
  /// Replaces some attributes of the node at `position`. Its result must keep its shape.
  void set_attributes(std::size_t position, Attributes attributes);

  const GraphTensor& tensor(TensorId id) const { return tensors_.at(id); }
  const std::vector<GraphTensor>& tensors() const { return tensors_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<TensorId>& inputs() const { return inputs_; }
  const std::vector<TensorId>& outputs() const { return outputs_; }
  const std::vector<State>& states() const { return states_; }

 private:
  TensorId append(GraphTensor tensor);
  std::vector<TensorInfo> infer(Node& node, std::vector<Declared> results) const;

  std::vector<GraphTensor> tensors_;
  std::vector<Node> nodes_;
  std::vector<TensorId> inputs_;
  std::vector<TensorId> outputs_;
  std::vector<State> states_;
};

/// The same network for `batch` samples at once. Refuses one that mixes its samples.
Graph with_batch(const Graph& graph, std::int64_t batch);

}  // namespace mlasim
