#pragma once

#include <algorithm>

#include "isa/lower/arena.hpp"
#include "isa/machine/machine.hpp"
#include "isa/program/operands.hpp"

namespace mlasim::lowering {

/// How the compiler divides the on-chip memories. Every tile has the same layout.
///
///     L1:  | weight ring, 3/8 | activations, then what is left ... | scratch, at least 3/16 |
///     L2:  | weight ring, 1/2, if there are engines to fill it | activations |
///     EV:  | a chunk, 1/4, if the kernel has any | a band's values ... | scratch, at least 3/16 |
struct MemoryMap {
  explicit MemoryMap(const Machine& machine, bool stages_weights = true) {
    const auto part = [](Bytes whole, int sixteenths) {
      return whole.count * sixteenths / 16 / kAlignment * kAlignment;
    };
    l1_weights = {0, part(machine.l1.bytes, 6)};
    l1_activations = {l1_weights.end, part(machine.l1.bytes, 13)};
    l2_weights = {0, stages_weights && machine.dma.engines > 1 ? part(machine.l2.bytes, 8) : 0};
    l2_activations = {l2_weights.end, machine.l2.bytes.count};
    largest_chunk = l1_weights.size() / 2;
    if (l2_weights.size() > 0) largest_chunk = std::min(largest_chunk, l2_weights.size() / 2);
    ev_chunk = {0, part(machine.ev.memory.bytes, 4)};
    ev_band = {ev_chunk.end, part(machine.ev.memory.bytes, 13)};
  }

  std::int64_t largest_chunk_on(PlaceKind core) const {
    return core == PlaceKind::kEv ? ev_chunk.size() : largest_chunk;
  }
  /// Of all a kernel's tables together, which leaves room for weights beside them.
  std::int64_t largest_table(PlaceKind core) const { return largest_chunk_on(core) / 2; }

  Area l1_weights;
  Area l1_activations;
  Area l2_weights;
  Area l2_activations;
  Area ev_chunk;
  Area ev_band;
  /// Of weights. One is in use while the next arrives.
  std::int64_t largest_chunk;
};

}  // namespace mlasim::lowering
