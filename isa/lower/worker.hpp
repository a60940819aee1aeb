#pragma once

#include <optional>
#include <vector>

#include "isa/lower/chunk.hpp"
#include "isa/lower/placement.hpp"
#include "isa/lower/schedule/scheduler.hpp"
#include "isa/lower/tiling.hpp"

namespace mlasim::lowering {

/// A kernel, with all that has been decided of it.
struct Job {
  const Plan& plan;
  const Kernel& kernel;
  const Placement& placement;
  Scheduler& scheduler;
  Tiling tiling;
  std::vector<int> temporaries;  ///< By step of the recipe.
  std::int64_t ev_lanes = 1;
};

/// Writes one core's instructions for one kernel.
class Worker {
 public:
  Worker(const Job& job, const Team& team, Place core);

  /// All of a share, for a kernel that only moves.
  void move(const Box& share);
  /// One part of one block, whose chunk is at `chunk` in the core's memory.
  void step(const Box& block, const Box& part, const ChunkLayout& layout, std::int64_t chunk);
  /// Sends home the last block.
  void store();

 private:
  struct Staging {
    Piece piece;
    std::int64_t turns = 0;
  };

  Operand fetch(std::size_t input, const Box& held, const Box& used);
  Operand fetch_strided(std::size_t input, const Box& box);
  void start_block(const Box& block);
  Head::Operands head_operands(const Box& block, const Box& part, const ChunkLayout& layout,
                               std::int64_t chunk) const;
  void run_recipe(const Box& block, const ChunkLayout& layout, std::int64_t chunk);
  Piece in_scratch(std::int64_t address, ElementType type, const Box& box) const {
    return {core_, address, type, box};
  }
  ElementType type_of(const View& view) const { return job_.plan.values[view.value].type; }
  std::optional<Slice> slice_of(const Box& box) const {
    return job_.plan.slice_of(kernel_.output, box);
  }

  const Job& job_;
  const Kernel& kernel_;
  const Team& team_;
  Place core_;
  std::vector<Staging> staged_;  ///< By input.
  std::vector<Operand> inputs_;

  // Of the block under way.
  std::int64_t blocks_ = 0;
  Operand sums_;
  Operand result_;
  std::optional<Slice> result_slice_;
  /// Its result, if that is in scratch and has still to go home.
  std::optional<Piece> unstored_;
};

}  // namespace mlasim::lowering
