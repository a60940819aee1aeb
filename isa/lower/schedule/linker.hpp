#pragma once

#include <cstdint>
#include <vector>

#include "isa/lower/control.hpp"
#include "isa/program/program.hpp"

namespace mlasim::lowering {

/// Straight code that was scheduled on its own, so that its semaphores start and end at zero.
struct Block {
  std::vector<Stream> streams;
  /// What comes after it, and the layer that that is part of.
  Control next = Control::kEnd;
  std::uint32_t layer = kNoIndex;
  Address condition;  ///< Of the bool that an if or a test goes by.
};

/// What the blocks may use of a machine: all but the end of each core's memory, which is for
/// conditions.
Machine less_flags(Machine machine);

/// Joins blocks into one stream for each core. Several must be for a machine from less_flags().
/// Nothing comes after the last. DMA engines cannot
/// load a value, so they may have no part in a block that is within a branch or a loop.
///
/// Blocks are kept apart by barriers: each unit that worked signals tile(0,0), which then signals
/// the cores that go on. Before a branch, it also copies the condition to each of them, and each
/// loads it. A core follows all of an outermost branch or loop if it works anywhere in it.
std::vector<Stream> link_blocks(std::vector<Block> blocks, const Machine& machine);

}  // namespace mlasim::lowering
