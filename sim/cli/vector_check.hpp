#pragma once

// `mlasim compare EXPECTED ACTUAL`, where EXPECTED is a folder that `mlasim export` wrote.

#include <vector>

#include "sim/cli/command.hpp"
#include "sim/trace/comparison.hpp"

namespace mlasim::cli {

/// Those that only this kind of comparison has. It also reads --map and --json.
std::vector<Option> vector_check_options();
/// Whether EXPECTED is such a folder or its manifest. If not, refuses those options.
bool names_vectors(const Arguments& arguments);
trace::Comparison check_vectors(const Arguments& arguments);

}  // namespace mlasim::cli
