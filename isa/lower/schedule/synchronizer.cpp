#include "isa/lower/schedule/synchronizer.hpp"

#include <algorithm>

#include "isa/program/footprint.hpp"

namespace mlasim::lowering {
namespace {

/// Copies that touch all that a gather or a scatter might: any row of its table, and its own.
std::array<Copy, 2> copies_like(const IndexedTransfer& op, bool gathers) {
  std::array copies{Copy{{1, 1, op.table_rows, op.row_bytes},
                         {op.table, {0, 0, static_cast<std::int32_t>(op.table_stride)}},
                         {op.packed}},
                    Copy{{1, 1, op.count, op.row_bytes},
                         {op.table},
                         {op.packed, {0, 0, static_cast<std::int32_t>(op.row_bytes)}}}};
  if (gathers) return copies;
  for (Copy& copy : copies) std::swap(copy.from, copy.to);
  return copies;
}

/// How many waits a unit remembers. A clock has an entry for every unit, so a larger machine must
/// remember fewer. The engines are few, and they run far ahead of those that they wait for.
std::size_t history_depth(Place core, int units) {
  constexpr int kEntries = 1 << 22;
  return std::max(kEntries / units / (core.kind == PlaceKind::kEngine ? 1 : units), 4);
}

}  // namespace

Synchronizer::Synchronizer(const Topology& topology)
    : topology_(topology), logs_(topology.places()) {
  for (int core = 0; core < topology.cores(); ++core) cores_.push_back({topology.place(core)});
  const int units = topology.cores() * kUnitKinds;
  units_.reserve(units);
  for (UnitId unit = 0; unit < units; ++unit) {
    const VectorClock clock(unit, units);
    units_.push_back({clock, {clock, history_depth(cores_[core_of(unit)].place, units)}});
  }
}

void Synchronizer::add(int core, std::uint32_t position, const Operation& operation) {
  Unit& unit = units_[unit_id(core, unit_of(operation))];
  unit.clock.advance(++serial_, position);

  const bool behind_barrier = barrier_ && !unit.clock.follows(barrier_->event());
  if (behind_barrier) {
    connect({&*barrier_, 1}, unit.clock.event(), semaphores::after_barrier(unit_of(operation)));
    unit.clock.join(*barrier_);
  }
  conflicts_.clear();
  const auto record = [&](const Operation& piece) {
    for (const Access& access : Footprint(piece)) {
      topology_.for_each_index(core, access.place, [&](int memory) {
        logs_[memory].record(unit.clock, access.region, access.writes(), conflicts_);
      });
    }
  };
  record(operation);
  if (const auto* gather = std::get_if<Gather>(&operation)) {
    for (const Copy& copy : copies_like(*gather, true)) record(copy);
  } else if (const auto* scatter = std::get_if<Scatter>(&operation)) {
    for (const Copy& copy : copies_like(*scatter, false)) record(copy);
  }
  if (!conflicts_.empty()) wait_for_conflicts(unit);
  if (behind_barrier || !conflicts_.empty()) unit.history.remember(unit.clock);
}

// The latest conflict comes first, since waiting for it may settle the earlier ones.
void Synchronizer::wait_for_conflicts(Unit& unit) {
  std::ranges::sort(conflicts_, std::greater{},
                    [](const AccessLog::Conflict& conflict) { return conflict.event.serial; });
  const VectorClock before = unit.clock;
  const Event& waiter = before.event();
  senders_.clear();
  for (const AccessLog::Conflict& conflict : conflicts_) {
    if (unit.clock.follows(conflict.event)) continue;
    VectorClock sender = units_[conflict.event.unit].history.at(conflict.event);
    unit.clock.join(sender);
    const Place from = cores_[core_of(conflict.event.unit)].place;
    if (const auto semaphore = semaphores::dedicated(from, conflict.event.unit, waiter.unit)) {
      connect({&sender, 1}, waiter, *semaphore);
    } else {
      senders_.push_back(std::move(sender));
    }
  }
  if (senders_.empty()) return;
  if (const auto semaphore = cores_[core_of(waiter.unit)].pool.take(senders_, before)) {
    connect(senders_, waiter, *semaphore);
  } else {
    wait_for_all(unit);
  }
}

// With no semaphore safe to reuse, the instruction becomes a barrier, which frees every core's.
void Synchronizer::wait_for_all(Unit& unit) {
  const Event waiter = unit.clock.event();
  std::vector<VectorClock> senders;
  for (const Unit& other : units_) {
    const auto is_other = [&](const VectorClock& sender) {
      return sender.event().unit == other.clock.event().unit;
    };
    if (!unit.clock.follows(other.clock.event()) || std::ranges::any_of(senders_, is_other)) {
      senders.push_back(other.clock);
    }
  }
  for (const VectorClock& sender : senders) unit.clock.join(sender);
  connect(senders, waiter, semaphores::kBarrier);
  barrier_ = unit.clock;
}

void Synchronizer::connect(std::span<const VectorClock> senders, const Event& waiter,
                           int semaphore) {
  const auto number = static_cast<std::uint8_t>(semaphore);
  Core& core = cores_[core_of(waiter.unit)];
  for (const VectorClock& sender : senders) {
    cores_[core_of(sender.event().unit)].found.signals.push_back(
        {sender.event().position, {number, 1, core.place}});
  }
  core.found.waits.push_back(
      {waiter.position, {number, static_cast<std::uint16_t>(senders.size())}});
}

}  // namespace mlasim::lowering
