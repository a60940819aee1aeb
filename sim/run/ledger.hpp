#pragma once

#include <cstdint>
#include <vector>

#include "models/soc/simulate.hpp"
#include "sim/run/result.hpp"

namespace mlasim {

/// Adds up what each frame cost the layers of a program, and the units of its machine.
class Ledger {
 public:
  Ledger(const Program& program, const Machine& machine);

  void add(const Frame& frame);
  /// Gives `result` its cycles, actions, path, layers, stages and units.
  void close(RunResult& result) const;

 private:
  const Program& program_;
  const Machine& machine_;
  std::vector<LayerResult> layers_;
  std::vector<Cycle> array_times_;  ///< By layer, over all frames.
  std::vector<bool> branches_;  ///< By layer, whether it is compiled from a model's branch or loop.
  std::vector<UnitTime> units_;
  Actions actions_;
  std::optional<PathTime> path_{std::in_place};
  Cycle end_;
};

/// Gives each layer of `result` its bound, and each stage of a pipeline its layers' shares as its
/// time.
void summarize_layers(RunResult& result);

/// The cost of a whole run, as if it were one layer.
LayerResult total_of(const RunResult& result, const Machine& machine);

/// The stage that limits a timed pipeline's rate: the longest or, if they overlap, the longest of
/// the unit that has the most to do.
const StageResult& bottleneck_of(const RunResult& result);

}  // namespace mlasim
