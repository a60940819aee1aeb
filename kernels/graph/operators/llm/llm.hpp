#pragma once

// The layers of a decoder-only language model. Activations have a row for each token.

#include "kernels/graph/operator_table.hpp"

namespace mlasim::operators {

std::vector<Operator> llm_weights();
std::vector<Operator> llm_layers();
std::vector<Operator> llm_attention();

/// How the matrix of an llm.linear or an llm.embedding is stored. It has a row for each output.
struct MatrixForm {
  /// The array takes an int8 weight as an mxint8, which is less by this factor.
  static constexpr float kMxInt8Factor = 64;

  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// The weights are integers, and each row has a scale.
  bool is_scaled = false;
  /// If the weights have 4 bits, the columns that share a step; otherwise 0.
  std::int64_t group = 0;
};

/// Of the node's operands from the second on. Refuses those that make no matrix.
MatrixForm matrix_form_of(const Graph& graph, const Node& node);

}  // namespace mlasim::operators
