#pragma once

// Which of a core's semaphores carries which dependency. A wait must take the signals that are
// meant for it under any timing, so a semaphore is either dedicated to one pair of units, whose
// signals keep their order, or lent from a pool when its last use is sure to be over.

#include <optional>
#include <span>
#include <vector>

#include "isa/program/vector_clock.hpp"

namespace mlasim::lowering {

namespace semaphores {

constexpr int kWorkingUnits = kUnitKinds - 1;  ///< A block never uses the sequencer.
constexpr int kMostEngines = 8;

constexpr int kFromOwnCore = 0;
constexpr int kFromEngines = kFromOwnCore + kWorkingUnits * kWorkingUnits;
constexpr int kBarrier = kFromEngines + kMostEngines * kWorkingUnits;
constexpr int kAfterBarrier = kBarrier + 1;
constexpr int kPool = kAfterBarrier + kWorkingUnits;
/// These two are for the barriers between blocks.
constexpr int kArrival = kSemaphores - 2;
constexpr int kRelease = kSemaphores - 1;

constexpr int number_of(UnitKind kind) { return static_cast<int>(kind) - 1; }
constexpr int after_barrier(UnitKind waiter) { return kAfterBarrier + number_of(waiter); }

/// An engine uses the same number in every tile, so that one signal can go with a multicast.
constexpr std::optional<int> dedicated(Place senders_core, UnitId sender, UnitId waiter) {
  const int to = number_of(kind_of(waiter));
  if (core_of(sender) == core_of(waiter)) {
    return kFromOwnCore + number_of(kind_of(sender)) * kWorkingUnits + to;
  }
  if (senders_core.kind == PlaceKind::kEngine) {
    return kFromEngines + senders_core.column * kWorkingUnits + to;
  }
  return std::nullopt;
}

}  // namespace semaphores

class SemaphorePool {
 public:
  /// A semaphore on which `waiter` can count a signal from each of `senders`, if any is safe.
  /// Its clock is from before that wait.
  std::optional<int> take(std::span<const VectorClock> senders, const VectorClock& waiter);

 private:
  struct LastUse {
    Event wait;
    std::optional<UnitId> sole_sender;
  };

  std::vector<LastUse> uses_;
};

}  // namespace mlasim::lowering
