#pragma once

// The core operators' rows, by kind, and what their attributes mean.

#include "kernels/graph/operators/rules.hpp"
#include "kernels/graph/parameters.hpp"

namespace mlasim::operators {

std::vector<Operator> core_elementwise();
std::vector<Operator> core_combining();
std::vector<Operator> core_moving();

/// Rows, then columns, of a core.conv or a core.pool.
std::array<WindowAxis, 2> core_window_of(const Graph& graph, const Node& node);
/// Those of a core.rescale.
std::vector<Multiplier> multipliers_of(const Node& node);
/// The shape of a core.reduce's result.
Shape reduced_shape(const Graph& graph, const Node& node);

}  // namespace mlasim::operators
