#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "models/datapath/control/core_state.hpp"
#include "models/datapath/control/memory_guard.hpp"
#include "models/datapath/control/probe.hpp"
#include "models/datapath/datapath.hpp"

namespace mlasim {

/// A small loop takes long to run through the loop limit. So that limit also allows a model's
/// loops, compiled or interpreted, only one turn for so many instructions.
constexpr std::int64_t kInstructionsPerTurn = 100;

/// An instruction that has run.
struct Retired {
  const Stream* stream = nullptr;
  std::uint32_t position = 0;
  Cycle start;
  Cycle end;
  Serial serial = 0;
  Entrance issued;
  Serial signaller = 0;  ///< Of the last signal that its wait took.

  const Instruction& instruction() const { return stream->instructions[position]; }
};

/// A program under way: each core's queues, registers and semaphores, and the checks on them.
///
/// It knows what may happen next, but not when. A driver picks the order, and gives the times,
/// which are all zero in a run without time. Anything that runs an instruction may throw a Fault.
class Execution : public ChipView {
 public:
  /// Gives the time at which a unit ends one piece of work. A gather or a scatter is several
  /// pieces: itself, to read its indices, and then a copy for each row.
  using Timing = std::function<Cycle(const Operation&, const Footprint&)>;

  enum class Checks : std::uint8_t {
    kNone,
    kAddresses,  ///< Those of each instruction alone, without which it is not safe to run.
    kAll,        ///< Races and reads of unwritten bytes too.
  };

  struct Observers {
    std::function<void(const Retired&)> on_retire;
    WriteObserver on_write;  ///< For a gather or a host call, which the datapath sees in parts.
    std::function<void(const Commit&)> on_commit;  ///< May be empty.
  };

  /// Without a `datapath` there are no values, so the program must not load. Row i of a gather or a
  /// scatter is then taken to have the index i, modulo the table's rows.
  Execution(const Program& program, const Machine& machine, Datapath* datapath,
            std::int64_t loop_limit, Observers observers);

  const Topology& topology() const { return topology_; }
  bool has_stream(int core) const { return cores_[core].stream != nullptr; }

  /// Between frames, leaves out checks that are made elsewhere, or that the program has passed.
  void limit_checks(Checks checks) { checks_ = checks; }
  /// Lets these layers load without values: each has one loop, which then makes so many turns.
  void assume_turns(std::map<std::uint32_t, std::int64_t> by_layer) {
    assumed_turns_ = std::move(by_layer);
  }
  void start_frame();
  /// Makes a fault of any instruction that ends more than `limit` after `start`.
  void limit_cycles(Cycle start, Cycle limit);
  /// Throws if the frame stopped short, or left an output unwritten.
  void end_frame() const;
  /// What to report when `thrown` has ended the run.
  Fault first_cause(const Fault& thrown) const;

  /// Puts the core's next instruction in its unit's queue, and says which unit. Does nothing if
  /// the stream has ended, that queue is full, or the sequencer is held.
  std::optional<UnitKind> issue(int core, Cycle at);
  /// When the first instruction in the queue is there and has its signals; kNever until
  /// they have been sent.
  Cycle ready_at(UnitId unit) const {
    const CoreState& core = cores_[core_of(unit)];
    const Cycle entered = core.entered[unit % kUnitKinds];
    const auto [semaphore, count] = core.awaited[unit % kUnitKinds];
    if (count == 0) return entered;
    if (semaphore >= core.semaphores.size()) return kNever;
    return std::max(core.semaphores[semaphore].reaches(count), entered);
  }
  /// Whether that instruction waits on a semaphore of its core.
  bool awaits(UnitId unit, int semaphore) const {
    const Wait wait = cores_[core_of(unit)].awaited[unit % kUnitKinds];
    return wait.count > 0 && wait.semaphore == semaphore;
  }
  std::size_t queued(UnitId unit) const {
    return cores_[core_of(unit)].unit(kind_of(unit)).queue.size();
  }
  /// Runs that instruction. The driver then delivers its signal, if it has one, to each core.
  Retired run(UnitId unit, Cycle now, const Timing& timing);
  void signal(UnitId sender, const Signal& signal, int core, Cycle arrival);

  /// After a read of unwritten bytes the run goes on without them, only to look for their writer.
  bool has_values() const final { return datapath_ != nullptr && !guard_.unwritten_read(); }
  void read(Place memory, std::int64_t offset, std::span<std::byte> into) const override;
  bool is_written(Place memory, const Region& region) const override;
  std::int64_t semaphore(Place core, int number) const override;
  std::int64_t register_value(Place core, Register name) const override;

 private:
  struct Step;

  bool tracks_order() const { return checks_ == Checks::kAll; }
  std::unique_ptr<Issued::Context> context_of(int core, std::uint32_t position);
  void take(Step& step, Wait wait);
  void settle(CoreState& core, UnitState& unit);
  void perform(Step& step, const Operation& operation, const Slice* slice);
  void branch(const Step& step, const Branch& op);
  void load(const Step& step, const Load& op);
  void store(const Step& step, const Store& op);
  void move_rows(Step& step, const IndexedTransfer& op, bool gathers, const Slice* slice);
  void call_host(const Step& step, const HostCall& op, const Slice* slice);
  void report(const std::optional<Semaphore::Rivalry>& rivalry, int semaphore) const;
  void commit(UnitId unit, const Retired& retired, const Operation& operation);

  const Program& program_;
  Topology topology_;
  std::size_t queue_depth_;
  Datapath* datapath_;
  Observers observers_;
  FaultReporter reporter_;
  MemoryGuard guard_;
  std::vector<CoreState> cores_;
  boost::intrusive_ptr<const SentClock> sent_;  ///< The last.
  std::vector<std::int64_t> commits_;           ///< So far, by unit.
  std::vector<Access> accesses_;  ///< Of the instruction under way, if commits are observed.
  std::optional<std::int64_t> turn_limit_;  ///< Only for a program that a model was compiled to.
  std::map<std::uint32_t, std::int64_t> assumed_turns_;
  Serial last_serial_;
  Serial serial_ = 0;
  Cycle limited_from_;
  std::optional<Cycle> cycle_limit_;
  Checks checks_ = Checks::kAll;
};

}  // namespace mlasim
