#pragma once

#include <string>
#include <vector>

#include "kernels/graph/graph.hpp"

namespace mlasim {

/// A warning for each list of ONNX's NonZero or NonMaxSuppression that another layer reads without
/// its count. That layer takes the zeros that pad the list for entries.
std::vector<std::string> padded_list_notes(const Graph& graph);

}  // namespace mlasim
