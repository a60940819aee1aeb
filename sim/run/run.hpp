#pragma once

// Runs a network or a program and gathers what came of it. Nothing here prints or exits.

#include <cstdint>
#include <functional>

#include "isa/program/program.hpp"
#include "kernels/graph/graph.hpp"
#include "models/soc/simulate.hpp"
#include "sim/run/inputs.hpp"
#include "sim/run/result.hpp"

namespace mlasim {

struct RunOptions {
  Mode mode = Mode::kCheck;
  int frames = 1;
  /// As SimulationOptions' own. To the golden model, a turn of a loop counts as 100 instructions.
  std::int64_t loop_limit = SimulationOptions{}.loop_limit;
  /// Whether to fill RunResult::outputs, the only memory that grows with the frames.
  bool keep_outputs = true;
  /// Whether to fill RunResult::tensors.
  bool capture_tensors = false;
  /// Whether a timed run also measures SRAM occupancy, keeps a timeline, and is run again with
  /// ideal DRAM.
  bool explain = false;
  /// Called now and then with the share of the run that is done, from 0 to 1.
  std::function<void(double done)> on_progress;
  /// These see every instruction. Golden and float mode have none, so refuse them.
  std::vector<Probe*> probes;
  /// A frame that is still running after so many cycles is a fault. Zero sets no limit.
  std::int64_t cycle_limit = 0;
  /// Whether to refuse a run with any result that is unpredictable. The golden model tells, before
  /// the program starts, so this needs a graph and a mode with values.
  bool strict = false;
  /// Whether a pipeline's stages work on consecutive frames at once, where overlaps() allows it.
  bool overlap = true;
  /// Called after each pass through a program, before the next one's inputs are asked for.
  std::function<void(const Frame& frame)> on_frame;
  /// Timing mode takes so many boxes to pass each suppression's threshold, and none to overlap.
  std::int64_t candidates = 20;
  /// Given each frame's outputs at that same point, in every mode with values. Returns whether to
  /// go on. Frames that overlap do not call it.
  std::function<bool(std::span<const Tensor> outputs)> on_outputs;
};

/// Compiles `graph` for `machine` and runs it; in golden and float mode, only interprets it.
///
///     run(graph, machine, random_inputs(inputs_of(graph), seed));
///     run(graph, machine, fixed_inputs({image}), {.mode = Mode::kTimed});
RunResult run(const Graph& graph, const Machine& machine, const InputSource& inputs,
              const RunOptions& options = {});

/// Runs a program on its own, so check mode compares nothing. Refuses golden and float mode.
RunResult run(const Program& program, const Machine& machine, const InputSource& inputs,
              const RunOptions& options = {});

/// Runs a program that check mode compares with `against`. Refuses those modes too, and a graph
/// whose tensors do not correspond to the program's.
RunResult run(const Program& program, const Graph& against, const Machine& machine,
              const InputSource& inputs, const RunOptions& options = {});

}  // namespace mlasim
