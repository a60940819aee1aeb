#pragma once

#include <string_view>

#include "kernels/graph/graph.hpp"
#include "sim/import/model.hpp"

namespace mlasim {

/// The runtime that a model of this name was made for: onert-micro for a .circle file.
Arithmetic default_arithmetic(std::string_view name_or_path);

/// The attributes that make `op` compute on `type` as a runtime's kernel does.
Attributes arithmetic_attributes(Arithmetic arithmetic, std::string_view op, ElementType type);

}  // namespace mlasim
