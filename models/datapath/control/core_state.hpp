#pragma once

#include <boost/circular_buffer.hpp>
#include <boost/container/static_vector.hpp>
#include <memory>
#include <vector>

#include "isa/program/program.hpp"
#include "models/datapath/control/registers.hpp"
#include "models/datapath/control/semaphore.hpp"

namespace mlasim {

/// When an instruction entered its queue.
struct Entrance {
  Cycle at;
  Serial after = 0;  ///< The instruction whose start let the sequencer fetch on.
};

/// An instruction that its sequencer has passed to a unit.
struct Issued {
  /// What it takes from the sequencer's own instructions before it.
  struct Context {
    VectorClock issuer;   ///< It follows their loads, stores and waits.
    Operation operation;  ///< With registers added to its addresses.
  };

  std::uint32_t position = 0;
  Wait wait;
  Entrance entrance;
  std::unique_ptr<Context> context;  ///< Null if the sequencer has run none.
};

struct UnitState {
  UnitState(UnitId unit, int units) : clock(unit, units) {}

  boost::circular_buffer<Issued> queue;
  /// Semaphores that it has waited on, but not acted on since.
  boost::container::small_vector<std::uint8_t, 8> unsettled;
  VectorClock clock;
};

/// Where a core is in its stream.
struct CoreState {
  const Stream* stream = nullptr;  ///< Null if the program leaves it idle.
  std::uint32_t next = 0;
  /// The sequencer is on an instruction of its own, and fetches nothing until that is done.
  bool held = false;
  bool has_sequenced = false;  ///< Whether the sequencer has run any instruction of its own.
  std::optional<UnitKind> stalled_on;  ///< The unit whose full queue holds up the next instruction.
  /// By kind, what the first instruction in each queue waits for, and when it entered. These are
  /// asked for far more often than they change.
  std::array<Wait, kUnitKinds> awaited;
  std::array<Cycle, kUnitKinds> entered{kNever, kNever, kNever, kNever};
  std::vector<Semaphore> semaphores;  ///< Up to the last that has been used.
  boost::container::static_vector<UnitState, kUnitKinds> units;  ///< By kind.
  Registers registers;
  std::int64_t turns = 0;          ///< Branches that it has taken backwards.
  std::int64_t assumed_turns = 0;  ///< That it has begun, of the loop under way.

  UnitState& unit(UnitKind kind) { return units[static_cast<std::size_t>(kind)]; }
  const UnitState& unit(UnitKind kind) const { return units[static_cast<std::size_t>(kind)]; }
  Semaphore& semaphore(std::size_t number) {
    if (number >= semaphores.size()) semaphores.resize(number + 1);
    return semaphores[number];
  }
};

}  // namespace mlasim
