#pragma once

#include <filesystem>

#include "kernels/graph/graph.hpp"
#include "sim/import/shape_hints.hpp"

namespace mlasim::onnx {

Graph import_model(const std::filesystem::path& path, const ShapeHints& hints);

}  // namespace mlasim::onnx
