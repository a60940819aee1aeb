#pragma once

// A pipeline over several frames, with the EV working on some while the MLA works on another.

#include "sim/run/run.hpp"

namespace mlasim {

/// Whether a run goes that way. It needs time and several frames, and it takes a program for each
/// kind of step, so it cannot serve probes or capture tensors.
bool overlaps(const Graph& graph, const RunOptions& options);

/// N frames take N + 2 steps. A step runs only the stages that have a frame, and ends when all of
/// them have. Between steps the host passes their buffers on, which takes no time.
RunResult run_overlapped(const Graph& pipeline, const Machine& machine, const InputSource& inputs,
                         const RunOptions& options);

}  // namespace mlasim
