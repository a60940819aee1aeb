#pragma once

#include <exception>

#include "models/datapath/control/execution.hpp"
#include "models/memory/interconnect.hpp"
#include "models/mla/journal.hpp"

namespace mlasim {

/// What the modules of one run share.
struct Chip {
  const Machine& machine;
  Execution& execution;
  Interconnect& interconnect;
  Journal& journal;
  std::int64_t activations = 0;
  /// Once this is set no unit starts anything, so the kernel runs out of events.
  std::exception_ptr failure;
};

class Sequencer;

/// Runs the instructions of one queue, in order. It sleeps until the next can start, then books all
/// that it needs and sends its signal ahead, stamped with the time at which it will end. So an
/// instruction costs the kernel one activation.
class Unit : public sc_core::sc_module {
 public:
  /// Sets the alarm for the next instruction, if its start is known by now.
  void poll();

 protected:
  Unit(const sc_core::sc_module_name& name, Chip& chip, Sequencer& sequencer, UnitId id);

  /// Books one piece of work from now.
  virtual Work perform(const Operation& operation, const Footprint& footprint) = 0;

  Chip& chip() const { return chip_; }
  UnitId id() const { return id_; }
  Cycle free_at() const { return free_at_; }

 private:
  SC_HAS_PROCESS(Unit);

  Cycle next_start() const;
  void set_alarm(Cycle start);
  void activate();
  void run_next();

  Chip& chip_;
  Sequencer& sequencer_;
  UnitId id_;
  Execution::Timing timing_;
  Initiator<SignalMessage> signals_{"signals"};
  sc_core::sc_event alarm_;
  Cycle alarm_at_ = kNever;
  Cycle free_at_;
  Work last_work_;  ///< Of the instruction under way, the piece that ends last.
};

}  // namespace mlasim
