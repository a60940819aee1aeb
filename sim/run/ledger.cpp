#include "sim/run/ledger.hpp"

#include <algorithm>

#include "isa/program/topology.hpp"

namespace mlasim {
namespace {

double utilization(std::int64_t macs, Cycle time, std::int64_t peak_macs_per_cycle) {
  if (time == Cycle{}) return 0;
  return static_cast<double>(macs) / static_cast<double>(time.count) /
         static_cast<double>(peak_macs_per_cycle);
}

std::optional<Resource> largest(const std::optional<PathTime>& path) {
  return path && path->total() > 0 ? std::optional(path->largest()) : std::nullopt;
}

/// None but for a pipeline.
std::vector<StageResult> stages_of(const RunResult& result) {
  std::vector<StageResult> stages;
  if (std::ranges::none_of(result.layers, is_pipeline_pass, &LayerResult::op)) return stages;
  for (const LayerResult& layer : result.layers) {
    const Stage stage = stage_of(layer.op);
    auto found = std::ranges::lower_bound(stages, stage, {}, &StageResult::stage);
    if (found == stages.end() || found->stage != stage) {
      const Processor unit = stage == Stage::kNetwork ? Processor::kMla : layer.unit.value();
      found = stages.insert(found, {stage, unit, result.frames});
    }
    found->time += layer.share;
  }
  return stages;
}

}  // namespace

Ledger::Ledger(const Program& program, const Machine& machine)
    : program_(program),
      machine_(machine),
      array_times_(program.layers.size()),
      branches_(program.layers.size()) {
  const bool compiled = is_compiled(program);
  for (const Layer& layer : program.layers) {
    layers_.push_back(
        {.name = layer.name, .op = layer.op, .unit = Processor::kMla, .path = PathTime{}});
  }
  for (const Stream& stream : program.streams) {
    for (const Instruction& instruction : stream.instructions) {
      if (instruction.layer == kNoIndex) continue;
      const Processor processor = std::holds_alternative<HostCall>(instruction.operation)
                                      ? Processor::kHost
                                      : processor_of(stream.core.kind);
      // A layer is the host's if any of it is, and failing that the EV's.
      std::optional<Processor>& unit = layers_.at(instruction.layer).unit;
      unit = std::max(*unit, processor);
      if (compiled && std::holds_alternative<Branch>(instruction.operation))
        branches_[instruction.layer] = true;
    }
  }
}

void Ledger::add(const Frame& frame) {
  for (std::size_t i = 0; i < layers_.size(); ++i) layers_[i].macs += program_.layers[i].macs;
  for (std::size_t i = 0; i < frame.layers.size(); ++i) {
    const LayerActivity& activity = frame.layers[i];
    LayerResult& layer = layers_[i];
    if (frame.index == 0) {
      layer.start = activity.start;
      layer.end = activity.end;
    }
    layer.share += activity.share;
    layer.actions += activity.actions;
    add_path(layer.path, activity.path);
    array_times_[i] += activity.array_time;
  }
  units_.resize(frame.units.size());
  for (std::size_t i = 0; i < units_.size(); ++i) units_[i] += frame.units[i];
  actions_ += frame.actions;
  add_path(path_, frame.path);
  end_ = frame.end;
}

void Ledger::close(RunResult& result) const {
  result.cycles = end_;
  result.actions = actions_;
  result.path = path_;
  result.layers = layers_;
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    LayerResult& layer = result.layers[i];
    // Only the run can tell how much of a branch or a loop is done.
    if (branches_[i]) layer.macs = std::max(layer.macs, layer.actions[Action::kArrayMacs]);
    // A layer that overlaps the one before has more time for its MACs than its share.
    layer.mac_utilization = utilization(layer.macs, std::max(layer.share, array_times_[i]),
                                        machine_.peak_macs_per_cycle());
  }
  summarize_layers(result);
  const Topology topology(machine_);
  for (UnitId unit = 0; unit < std::ssize(units_); ++unit) {
    const Place core = topology.place(core_of(unit));
    if (has_unit(core.kind, kind_of(unit))) {
      result.profile.units.push_back({core, kind_of(unit), units_[unit]});
    }
  }
}

void summarize_layers(RunResult& result) {
  for (LayerResult& layer : result.layers) layer.bound = largest(layer.path);
  if (result.timed()) result.stages = stages_of(result);
}

LayerResult total_of(const RunResult& result, const Machine& machine) {
  LayerResult total{.macs = result.macs(),
                    .end = result.latency,
                    .share = result.cycles,
                    .actions = result.actions,
                    .path = result.path,
                    .bound = largest(result.path),
                    .stall_free = result.stall_free};
  total.mac_utilization = utilization(total.macs, total.share, machine.peak_macs_per_cycle());
  for (const Occupancy& part : result.profile.occupancy) {
    total.peak = total.peak.value_or(part);
    total.peak->raise_to(part);
  }
  return total;
}

const StageResult& bottleneck_of(const RunResult& result) {
  const auto load = [&](const StageResult& stage) {
    Cycle of_unit;
    for (const StageResult& other : result.stages) {
      if (result.overlap && other.unit == stage.unit) of_unit += other.time;
    }
    return std::pair(of_unit, stage.time);
  };
  return *std::ranges::max_element(result.stages, {}, load);
}

}  // namespace mlasim
