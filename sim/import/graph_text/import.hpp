#pragma once

// Our own format, which docs/graph.md defines.

#include <filesystem>

#include "kernels/graph/graph.hpp"

namespace mlasim::graph_text {

constexpr std::string_view kSignature = "mlasim-graph";
constexpr std::int64_t kVersion = 1;

constexpr std::size_t kMaxTextBytes = std::size_t{64} << 20;
constexpr int kMaxNesting = 32;
/// Of all the constants that are written as one value for every element.
constexpr std::int64_t kMaxFilledBytes = std::int64_t{256} << 20;

/// A refusal starts with the file and line.
Graph import_graph(const std::filesystem::path& path);

/// Writes text that imports as the same graph, and beside it a .weights file if it needs one.
void save_graph(const Graph& graph, const std::filesystem::path& path);

}  // namespace mlasim::graph_text
