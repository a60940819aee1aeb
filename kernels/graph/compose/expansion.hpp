#pragma once

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim::compose {

/// What an operator's expansion works with: a node's operands and attributes, and the graph that
/// is to say what it does. The expansion refuses what is illegal, and returns the results.
class Expansion {
 public:
  Expansion(const Graph& outer, const Node& node, std::vector<Declared>& results, Graph& body);

  Graph& graph() const { return body_; }
  /// The graph that the node is being added to. The node has no outputs yet.
  const Graph& outer() const { return outer_; }
  const Node& node() const { return node_; }

  bool has(std::size_t position) const { return position < node_.inputs.size(); }
  Expr operand(std::size_t position) const;
  Exprs operands() const;
  const GraphTensor& info(std::size_t position) const;
  /// Refuses an operand that is not constant.
  const Tensor& value(std::size_t position) const;
  Shape integers(std::size_t position) const;

  template <class T>
  const T& get(std::string_view name) const {
    return node_.get<T>(name);
  }
  template <NamedEnum E>
  E choice(std::string_view name) const {
    return node_.choice<E>(name);
  }
  /// Whether an optional attribute has a value.
  bool given(std::string_view name) const { return node_.given(name); }

  /// What the model or the user says of a result, which may be nothing. A result that turns out
  /// otherwise is refused. The expansion may set its quantization.
  Declared& declared(std::size_t result = 0) const;
  std::size_t declared_count() const { return results_.size(); }
  /// Refuses a result whose type is not declared.
  ElementType result_type(std::size_t result = 0) const;

 private:
  const Graph& outer_;
  const Node& node_;
  std::vector<Declared>& results_;
  Graph& body_;
};

}  // namespace mlasim::compose
