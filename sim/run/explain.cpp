#include "sim/run/explain.hpp"

#include "isa/program/topology.hpp"

namespace mlasim {

std::vector<TimelineEntry> timeline_of(const Frame& frame, const Program& program,
                                       const Machine& machine) {
  std::vector<TimelineEntry> timeline;
  if (!frame.path) return timeline;
  const Topology topology(machine);
  std::vector<const Stream*> streams(topology.cores());
  for (const Stream& stream : program.streams) streams[topology.index(stream.core)] = &stream;
  timeline.reserve(frame.spans.size());
  for (const Span& span : frame.spans) {
    const Stream& stream = *streams[core_of(span.unit)];
    const Instruction& instruction = stream.instructions[span.position];
    timeline.push_back({stream.core, kind_of(span.unit), span.position, instruction.layer,
                        mnemonic(instruction.operation), span.start, span.end, span.stalls});
  }
  return timeline;
}

void add_occupancy(const OccupancyProbe& probe, RunResult& result) {
  if (!probe.measured()) return;
  for (LayerResult& layer : result.layers) layer.peak = probe.peak(layer.start, layer.end);
  const std::int64_t cycles = result.latency.count;
  const std::int64_t parts = std::min<std::int64_t>(cycles, 512);
  for (std::int64_t i = 0; i < parts; ++i) {
    result.profile.occupancy.push_back(
        probe.peak({i * cycles / parts}, {(i + 1) * cycles / parts}));
  }
}

void add_stall_free(const Program& program, const Machine& machine, const InputSource& inputs,
                    const SimulationOptions& options, RunResult& result) {
  // Only DRAM carries its state into the next frame, so without it only values can make two differ.
  const bool alike = !has_values(result.mode) || !timing_depends_on_values(program);
  const std::int64_t times = alike ? result.frames : 1;
  const auto add = [&](std::optional<Cycle>& sum, Cycle part) {
    sum = sum.value_or(Cycle{}) + part * times;
  };
  const auto on_frame = [&](const Frame& frame) {
    add(result.stall_free, frame.end - frame.start);
    for (std::size_t i = 0; i < frame.layers.size(); ++i) {
      add(result.layers[i].stall_free, frame.layers[i].share);
    }
    return true;
  };
  result.fault = simulate(program, machine, {.inputs = inputs, .on_frame = on_frame},
                          {.fidelity = alike ? Fidelity::kTimeOnly : Fidelity::kValuesAndTime,
                           .frames = alike ? 1 : result.frames,
                           .loop_limit = options.loop_limit,
                           .ideal_dram = true,
                           .trusted = alike,
                           .assumed_turns = options.assumed_turns})
                     .fault;
}

}  // namespace mlasim
