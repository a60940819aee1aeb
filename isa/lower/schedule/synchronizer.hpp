#pragma once

#include <optional>
#include <span>
#include <vector>

#include "isa/lower/schedule/clock_history.hpp"
#include "isa/lower/schedule/semaphores.hpp"
#include "isa/lower/schedule/stream_builder.hpp"
#include "isa/program/access_log.hpp"
#include "isa/program/topology.hpp"

namespace mlasim::lowering {

/// Finds the waits and signals that keep instructions to the order in which it is given them.
///
/// An instruction waits for those that touch the same bytes, unless it already follows them through
/// other waits. Every wait is for an earlier instruction, so no deadlock can arise.
class Synchronizer {
 public:
  explicit Synchronizer(const Topology& topology);

  /// The instruction at `position` in the stream of that core.
  void add(int core, std::uint32_t position, const Operation& operation);
  Synchronization take(int core) { return std::move(cores_[core].found); }

 private:
  struct Unit {
    VectorClock clock;
    ClockHistory history;
  };

  struct Core {
    Place place;
    SemaphorePool pool;
    Synchronization found;
  };

  void wait_for_conflicts(Unit& unit);
  void wait_for_all(Unit& unit);
  void connect(std::span<const VectorClock> senders, const Event& waiter, int semaphore);

  Topology topology_;
  std::vector<Unit> units_;
  std::vector<Core> cores_;
  std::vector<AccessLog> logs_;         ///< By place.
  std::optional<VectorClock> barrier_;  ///< The last; all that comes after must follow it.
  std::vector<AccessLog::Conflict> conflicts_;
  std::vector<VectorClock> senders_;
  Serial serial_ = 0;
};

}  // namespace mlasim::lowering
