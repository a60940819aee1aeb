#include "models/mla/sequencer.hpp"

namespace mlasim {

Sequencer::Sequencer(const sc_core::sc_module_name& name, Chip& chip, Place core,
                     Target<Access>* memory)
    : Unit(name, chip, *this, unit_id(chip.execution.topology().index(core), UnitKind::kSequencer)),
      core_(core_of(id())),
      fetch_cycles_(Bytes{kWordBytes} / chip.machine.sequencer.fetch_bytes_per_cycle) {
  chip.interconnect.attach(core, semaphores_);
  if (memory != nullptr) memory_.emplace("memory").bind(*memory);
}

UnitId Sequencer::enlist(Unit& unit, UnitKind kind) {
  units_.at(static_cast<std::size_t>(kind)) = &unit;
  return unit_id(core_, kind);
}

void Sequencer::start_frame(Cycle start) {
  last_fetched_at_ = start;
  if (chip().execution.has_stream(core_)) fetch();
}

// A place in a queue is free in the cycle after its instruction starts.
void Sequencer::fetch() {
  while (true) {
    const Cycle at =
        std::max(std::max(last_fetched_at_, free_at()) + fetch_cycles_, now() + Cycle{1});
    const std::optional<UnitKind> kind = chip().execution.issue(core_, at);
    if (!kind) return;
    last_fetched_at_ = at;
    if (chip().execution.queued(unit_id(core_, *kind)) == 1) {
      units_[static_cast<std::size_t>(*kind)]->poll();
    }
  }
}

Work Sequencer::perform(const Operation& /*operation*/, const Footprint& footprint) {
  if (footprint.empty() || !memory_) return {now() + Cycle{1}};
  return Work::of(now() + Cycle{1}, memory_->send(footprint.front()));
}

Passage Sequencer::receive(const SignalMessage& message) {
  chip().execution.signal(message.sender, message.signal, core_, message.at);
  for (int kind = 0; kind < kUnitKinds; ++kind) {
    const UnitId unit = unit_id(core_, static_cast<UnitKind>(kind));
    if (chip().execution.awaits(unit, message.signal.semaphore)) units_[kind]->poll();
  }
  return {message.at};
}

}  // namespace mlasim
