#pragma once

#include "kernels/graph/graph.hpp"

namespace mlasim::python {

/// A graph that Python is still adding to. It has no outputs; each copy that is made of it does.
struct Draft {
  Graph graph;
};

}  // namespace mlasim::python
