#pragma once

#include "sim/cli/command.hpp"
#include "sim/trace/comparison.hpp"

namespace mlasim::cli {

/// Does what the operands and options of `compare` ask, but writes nothing.
trace::Comparison compare_as_asked(const Arguments& arguments);

/// Refuses traces that say that they are of different runs.
void require_same_run(const trace::Comparison& comparison);

}  // namespace mlasim::cli
