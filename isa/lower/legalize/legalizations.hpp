#pragma once

// One function for each operator, by family. Each adds the kernels of the legalizer's current node.

#include "isa/lower/legalize/legalizer.hpp"

namespace mlasim::lowering {

// windows.cpp
void conv_2d(Legalizer& to);
void depthwise_conv_2d(Legalizer& to);
void fully_connected(Legalizer& to);
void average_pool_2d(Legalizer& to);
void max_pool_2d(Legalizer& to);
/// Whether `reader` can make the padding of `pad` itself, so that it is never stored.
bool absorbs(const Graph& graph, const Node& reader, const Node& pad);

// reductions.cpp
void mean(Legalizer& to);
void softmax(Legalizer& to);
/// Combines the axes along which `output` is smaller: the channels, or else rows and columns.
Kernel& add_reduction(Legalizer& to, Reduction op, const View& input, const View& output);

// elementwise.cpp
void add(Legalizer& to);
void sub(Legalizer& to);
void mul(Legalizer& to);
void logistic(Legalizer& to);
void quantize(Legalizer& to);
void dequantize(Legalizer& to);
/// The current node's result for each value of an 8-bit `operand`, were that its only one.
Tensor tabulate(const Legalizer& to, const TensorInfo& operand, const Attributes& attributes);

// movements.cpp
void pad(Legalizer& to);
void concatenation(Legalizer& to);
void reshape(Legalizer& to);
void core_pad(Legalizer& to);
void core_concat(Legalizer& to);

// control.cpp
void core_custom(Legalizer& to);
void add_junction(Legalizer& to, const FlatGraph::Junction& junction);

// core_elementwise.cpp
void core_function(Legalizer& to);
void core_binary(Legalizer& to);
void core_select(Legalizer& to);
void core_cast(Legalizer& to);
void core_bitcast(Legalizer& to);
void core_rescale(Legalizer& to);
void core_table(Legalizer& to);

// core_combining.cpp
void core_reduce(Legalizer& to);
void core_pool(Legalizer& to);
void core_conv(Legalizer& to);
void core_matmul(Legalizer& to);
void llm_linear(Legalizer& to);

// core_moving.cpp
void core_view(Legalizer& to);
void core_gather(Legalizer& to);
void core_scatter(Legalizer& to);
/// A core.view as a box of its operand, perhaps repeated, if it is one.
std::optional<View> as_box(Legalizer& to, const Node& node);
/// Fills `output` with the elements of `input` at offset + index . strides.
void add_strided_copy(Legalizer& to, ValueId input, Shape shape, Shape strides, std::int64_t offset,
                      ValueId output);
/// Each has its rows along the columns of its frame.
void add_gather(Legalizer& to, const View& table, const View& indices, const View& output);

}  // namespace mlasim::lowering
