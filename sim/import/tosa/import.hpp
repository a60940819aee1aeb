#pragma once

#include <filesystem>

#include "kernels/graph/graph.hpp"
#include "sim/import/shape_hints.hpp"

namespace mlasim::tosa {

Graph import_flatbuffer(const SharedBytes& file, const ShapeHints& hints);
Graph import_mlir(const std::filesystem::path& path, const ShapeHints& hints);

}  // namespace mlasim::tosa
