#pragma once

// A float model as the quantizer sees it: core operators, grouped by what they do. So it needs to
// know no operator set, and sees a GELU or a layer norm as one layer however a file spells it.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::quantize {

enum class Kind : std::uint8_t {
  kProduct,  ///< A convolution or matrix product with constant weights.
  kMatmul,   ///< Any other matrix product.
  kAdd,
  kSub,
  kMul,
  kAveragePool,
  kMean,      ///< Or a sum.
  kMaximum,   ///< Or a minimum, of a window or of whole axes.
  kMove,      ///< Copies elements.
  kFunction,  ///< Of one number.
  kSoftmax,   ///< Along the last axis.
  kNorm,      ///< Scales a tensor by sums or maxima of its own.
  kFormula,   ///< Any other arithmetic.
  kOpaque,    ///< A node of the model that has no quantized form.
};
constexpr auto names(Kind /*tag*/) {
  return std::array{"product", "matmul", "add",      "sub",     "mul",  "average-pool", "mean",
                    "maximum", "move",   "function", "softmax", "norm", "formula",      "opaque"};
}

struct Layer {
  Kind kind = Kind::kOpaque;
  std::string name;                ///< Its result's.
  std::string op;                  ///< The model's operator that it starts with.
  std::vector<std::size_t> nodes;  ///< Ascending positions in Network::graph.
  /// What it reads. Constants are left out if they are weights or stay inside a formula.
  std::vector<TensorId> operands;
  std::vector<TensorId> results;
  /// The operands that it reads in float32 in any precision, as they are or make a softmax's mask.
  std::vector<TensorId> masks;
  bool gives_mask = false;  ///< Whether its result is such a tensor, so that it stays float.

  Activation activation = Activation::kNone;
  /// A softmax's beta, or what an average multiplies its sum by.
  double factor = 1;
  /// Of a product, with the scales and offsets that follow it folded in: a row of weights and a
  /// bias for each output channel.
  std::vector<float> weights;
  std::vector<double> bias;
};

struct Network {
  Graph graph;                       ///< Has the model's inputs, outputs and states.
  std::vector<const Node*> origins;  ///< For each node, the model's, which must outlive this.
  std::vector<std::string> output_names;
  std::vector<Layer> layers;  ///< In an order that they can run in.

  const Node& first_node(const Layer& layer) const { return graph.nodes()[layer.nodes.front()]; }
};

/// Without its layers. Folds constants, and drops what no output needs.
Network in_core_operators(const Graph& model);
Network network_of(const Graph& model);

/// Applies a node of `from` to other operands. Its results are as they were, but for a `name`.
std::vector<TensorId> copy_node(const Graph& from, const Node& node, Graph& to,
                                std::vector<TensorId> operands, const std::string& name = {});

/// The layer's own nodes, on other values of its operands.
compose::Expr replayed(const Network& network, const Layer& layer, const compose::Exprs& operands);
/// What a function makes of each of some numbers.
Tensor function_values(const Network& network, const Layer& layer, std::span<const double> numbers);

/// Whether a node is a core operator of the kinds that layers are made of.
bool is_simple(const Node& node);

}  // namespace mlasim::quantize
