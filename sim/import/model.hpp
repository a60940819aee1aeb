#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/graph/graph.hpp"
#include "sim/import/shape_hints.hpp"

namespace mlasim {

/// The runtime whose rounding and scale precision a model's operators get.
enum class Arithmetic : std::uint8_t { kTfliteMicro, kLitert, kOnertMicro };
constexpr auto names(Arithmetic /*tag*/) {
  return std::array{"tflite-micro", "litert", "onert-micro"};
}

std::vector<std::string_view> builtin_workloads();

/// A built-in workload by its name, or else a model or topology file by its path.
Graph load_model(std::string_view name_or_path, Arithmetic arithmetic = Arithmetic::kTfliteMicro,
                 const ShapeHints& hints = {});

}  // namespace mlasim
