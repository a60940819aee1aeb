#pragma once

// Sums for a run that is made of several simulations, one after the other.

#include "sim/run/result.hpp"

namespace mlasim {

/// Adds a layer's MACs, cycles and counters.
void add_cost(LayerResult& sum, const LayerResult& part);

/// Adds the cycles, counters and remarks of a whole run, but not its layers or its verdict.
void add_totals(RunResult& sum, const RunResult& part);

}  // namespace mlasim
