#include "models/mla/unit.hpp"

#include "kernels/core/error.hpp"
#include "models/mla/sequencer.hpp"

namespace mlasim {

Unit::Unit(const sc_core::sc_module_name& name, Chip& chip, Sequencer& sequencer, UnitId id)
    : sc_module(name),
      chip_(chip),
      sequencer_(sequencer),
      id_(id),
      timing_([this](const Operation& op, const Footprint& footprint) {
        if (const Work work = perform(op, footprint); work.end > last_work_.end) last_work_ = work;
        return last_work_.end;
      }) {
  signals_.bind(chip.interconnect.signals);
  SC_METHOD(activate);
  sensitive << alarm_;
  dont_initialize();
}

Cycle Unit::next_start() const { return std::max(chip_.execution.ready_at(id_), free_at_); }

void Unit::poll() { set_alarm(next_start()); }

void Unit::set_alarm(Cycle start) {
  if (start >= alarm_at_) return;
  require(start <= kLastCycle, "the run takes more than the limit of {} cycles", kLastCycle.count);
  alarm_at_ = start;
  alarm_.notify(to_time(start, id_) - kernel_time());
}

// An exception that left a process would lose its type, so it is kept for whoever started the run.
void Unit::activate() {
  if (chip_.failure) return;
  ++chip_.activations;
  try {
    Cycle start = next_start();
    for (; start <= now(); start = next_start()) run_next();
    alarm_at_ = kNever;
    set_alarm(start);
  } catch (...) {
    chip_.failure = std::current_exception();
  }
}

void Unit::run_next() {
  last_work_ = {};
  const Retired retired = chip_.execution.run(id_, now(), timing_);
  chip_.journal.add(id_, retired, last_work_.stalls);
  free_at_ = retired.end;
  const Signal& signal = retired.instruction().signal;
  if (signal.count > 0) signals_.send({id_, signal, retired.end});
  sequencer_.fetch();
}

}  // namespace mlasim
