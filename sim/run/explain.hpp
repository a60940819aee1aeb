#pragma once

// What RunOptions::explain adds to a timed run's result.

#include "models/soc/simulate.hpp"
#include "sim/run/inputs.hpp"
#include "sim/run/occupancy.hpp"
#include "sim/run/result.hpp"

namespace mlasim {

std::vector<TimelineEntry> timeline_of(const Frame& frame, const Program& program,
                                       const Machine& machine);

void add_occupancy(const OccupancyProbe& probe, RunResult& result);

/// Runs the result's frames again, with DRAM that answers at once.
void add_stall_free(const Program& program, const Machine& machine, const InputSource& inputs,
                    const SimulationOptions& options, RunResult& result);

}  // namespace mlasim
