#pragma once

#include <memory>

#include "isa/lower/linear/layout.hpp"
#include "isa/lower/placement.hpp"
#include "isa/lower/weight_stream.hpp"

namespace mlasim::lowering {

/// A linear kernel, with all that has been decided of it.
struct LinearJob {
  std::shared_ptr<const Plan> plan;
  const Kernel& kernel;
  const Split& split;
  const Placement& placement;
  LinearTiling tiling;
};

/// Writes the instructions of every tile, and stores and streams the weights.
void emit_linear(const LinearJob& job, WeightStream& weights, Scheduler& scheduler);

}  // namespace mlasim::lowering
