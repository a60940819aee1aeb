#pragma once

// Writes the quantized graph that a solution describes.

#include <string>
#include <vector>

#include "kernels/core/rounding.hpp"
#include "sim/quantize/constraints.hpp"

namespace mlasim::quantize {

enum class Requantize : std::uint8_t {
  kMultiplier,
  kShift,  ///< A product's weight steps are chosen so that only a shift is left.
};
constexpr auto names(Requantize /*tag*/) { return std::array{"multiplier", "shift"}; }

struct RewriteOptions {
  Requantize requantize = Requantize::kMultiplier;
  bool per_channel = true;
  /// Whether a bias takes up the mean error that rounding the weights makes.
  bool bias_correction = true;
  Rounding rounding = Rounding::kSingle;
};

/// A layer or a conversion of the quantized graph.
struct Step {
  std::string name;
  std::string op;  ///< The model's; empty for a conversion.
  std::string_view kind;
  std::string_view note;
  std::optional<std::size_t> layer;
  TensorId reference = 0;    ///< Its result in the network's graph,
  TensorId result = 0;       ///< and in the quantized one.
  std::size_t end_node = 0;  ///< Its nodes are those since the step before, up to this.
};

struct Quantized {
  Graph graph;
  std::vector<Step> steps;
};

Quantized rewrite(const ConstraintGraph& constraints, std::span<const Decision> decisions,
                  const Statistics& statistics, const RewriteOptions& options);

Encoding encoding_of(const TensorInfo& tensor);
Tensor encoded(const Tensor& reals, const Encoding& encoding);
std::vector<double> decoded(const Tensor& stored, const Encoding& encoding);

}  // namespace mlasim::quantize
