#pragma once

// A loop that keeps the whole mesh busy takes a minute to reach the loop limit. Most endless ones
// can be told far sooner, by following only what decides their turns.

#include <cstdint>

#include "isa/program/program.hpp"
#include "kernels/graph/graph.hpp"

namespace mlasim {

/// Whether, whatever the inputs, a frame would run over `loop_limit` more instructions than the
/// program holds, unless it faulted first. Each core is followed up to its first load.
bool is_sure_to_overrun(const Program& program, std::int64_t loop_limit);

/// Whether, whatever the inputs, the graph's loops would make over `turn_limit` turns. Only small
/// values that come from constants are followed.
bool is_sure_to_overrun(const Graph& graph, std::int64_t turn_limit);

}  // namespace mlasim
