#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isa/program/program.hpp"
#include "models/datapath/control/probe.hpp"
#include "models/datapath/datapath.hpp"
#include "models/datapath/fault.hpp"
#include "models/memory/link_load.hpp"
#include "models/mla/activity.hpp"

namespace mlasim {

/// What a run computes.
enum class Fidelity : std::uint8_t { kValuesAndTime, kValuesOnly, kTimeOnly };

/// One pass through the program. Without time, it has no activity.
struct Frame : FrameActivity {
  int index = 0;
  std::vector<Tensor> outputs;  ///< Empty without values.
  /// When each instruction last finished, by stream and position.
  std::vector<std::vector<Cycle>> finished_at;
};

/// The software around the chip. Any of these may be left empty but `inputs`, which is called only
/// if the run has values and the program has inputs. What they throw leaves simulate() unchanged.
struct Host {
  /// Tensors of the types and shapes of Program::inputs.
  std::function<std::vector<Tensor>(int frame)> inputs;
  WriteObserver on_write;
  /// Called once every write of the frame has been observed. Returns whether to go on.
  std::function<bool(const Frame& frame)> on_frame;
  /// Called now and then with the share of the run that is done, from 0 to 1.
  std::function<void(double done)> on_progress;
  std::vector<Probe*> probes;
};

struct SimulationOptions {
  Fidelity fidelity = Fidelity::kValuesAndTime;
  /// Each starts when the one before has ended.
  int frames = 1;
  /// How many instructions a frame may run beyond the number that the program holds, before it is
  /// taken for a runaway loop.
  std::int64_t loop_limit = 10'000'000;
  /// DRAM has no latency, and no limit to its bandwidth.
  bool ideal_dram = false;
  /// Leaves out the verifier and the checks on accesses. Only for a program that has run without
  /// fault on this machine, and whose timing does not depend on values.
  bool trusted = false;
  /// A frame that is still running after so many cycles is a fault. Zero sets no limit.
  Cycle cycle_limit;
  /// By layer, how many turns its one loop is taken to make in a run without values.
  std::map<std::uint32_t, std::int64_t> assumed_turns;
  /// Lets another thread look for races and unwritten reads. Only for a program as lower() made
  /// it: if a wait could take several signals, one order may show that and another not.
  bool may_audit = false;
};

struct Simulation {
  std::optional<Fault> fault;
  bool stopped = false;  ///< By a probe.
  Cycle cycles;
  std::int64_t instructions = 0;
  std::int64_t kernel_activations = 0;
  std::vector<LinkLoad> links;
  Bytes busiest_dram_window;  ///< As Dram::busiest_window().
};

/// Whether it loads, gathers or scatters. Without values, the first is refused unless its turns
/// are assumed, and the others get the indices 0, 1, 2 and so on, modulo the table's rows.
bool timing_depends_on_values(const Program& program);

/// Verifies `program` and runs it on `machine`. A process can make any number of runs, from any
/// thread; timed ones take turns.
Simulation simulate(const Program& program, const Machine& machine, const Host& host,
                    const SimulationOptions& options = {});

}  // namespace mlasim
