#pragma once

// What the branches and loops of a file need of their subgraphs.

#include <set>
#include <vector>

#include "sim/import/tflite/model_file.hpp"

namespace mlasim::tflite {

using Operators = std::vector<const schema::Operator*>;

/// In order, the operators that lead to `needed` or have an effect. Adds what they read to it.
Operators live_operators(const ModelFile& file, std::set<Index>& needed);

/// The positions of the values that a loop must carry: those `wanted` after it, those that decide
/// its turns or its effects, and those that they depend on.
std::set<std::size_t> carried_values(const ModelFile& condition, const ModelFile& body,
                                     std::set<std::size_t> wanted);

/// Whether the subgraphs that `op` calls, or any that they call, read or assign a variable.
bool reaches_variables(const ModelFile& file, const schema::Operator& op);

}  // namespace mlasim::tflite
