#pragma once

// What the golden model and the compiler both need to know of core.if, core.while and core.custom.

#include <cstddef>

#include "kernels/core/custom_call.hpp"
#include "kernels/graph/graph.hpp"

namespace mlasim {

/// How deep branches and loops may lie within each other.
constexpr int kMostNesting = 32;

/// Whether a loop's `body` returns the value at `position` as it was given.
inline bool passes_through(const Graph& body, std::size_t position) {
  return body.outputs()[position] == body.inputs()[position];
}

/// Of a core.custom node.
CustomCall custom_call_of(const Graph& graph, const Node& node);

}  // namespace mlasim
