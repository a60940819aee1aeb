#pragma once

// What each kind of layer becomes.

#include "sim/quantize/rewrite.hpp"

namespace mlasim::quantize {

/// A layer, and where it goes.
struct Site {
  const Network& network;
  const Layer& layer;
  const RewriteOptions& options;
  std::span<const double> mean_patch;
  Graph& graph;
  std::vector<TensorId> operands;  ///< In `graph`, and as the solution has them.
  Encoding encoding;               ///< The result's.
  std::string name;
};

struct Form {
  TensorId result = 0;
  bool in_float32 = false;  ///< Whether it computes in that, between its stored types.
};

Form add_layer(const Site& site);

/// Stores the same real values in another way. What the host gives or gets is converted on the EV.
TensorId add_conversion(Graph& graph, TensorId x, const Encoding& encoding, const std::string& name,
                        bool is_port);

}  // namespace mlasim::quantize
