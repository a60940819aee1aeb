#pragma once

// The expansions of the operators that are primitive for 8-bit values.

#include "kernels/graph/operator_table.hpp"

namespace mlasim::lite {

/// The `types` of a row. Those of its first operand are checked against them, by use_of().
constexpr std::string_view kFloat = "float32";
constexpr std::string_view kReal = "int8, uint8, int16, float32";
constexpr std::string_view kNumber = "int8, uint8, int16, int32, int64, float32";
constexpr std::string_view kAny = "any";

using Results = std::vector<compose::Expr>;

Results expand_convolution(const compose::Expansion& node);
Results expand_fully_connected(const compose::Expansion& node);
Results expand_arithmetic(const compose::Expansion& node);
Results expand_average_pool(const compose::Expansion& node);
Results expand_max_pool(const compose::Expansion& node);
Results expand_mean(const compose::Expansion& node);
Results expand_softmax(const compose::Expansion& node);
Results expand_logistic(const compose::Expansion& node);
Results expand_pad(const compose::Expansion& node);
Results expand_concatenation(const compose::Expansion& node);
Results expand_reshape(const compose::Expansion& node);
Results expand_quantize(const compose::Expansion& node);
Results expand_dequantize(const compose::Expansion& node);

/// The usual rule for which uses are primitive: those whose first operand is int8 or uint8.
bool takes_bytes(const Graph& graph, const Node& node, const ResultInfo& result);

}  // namespace mlasim::lite
