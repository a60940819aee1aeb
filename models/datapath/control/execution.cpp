#include "models/datapath/control/execution.hpp"

#include <algorithm>
#include <limits>

#include "isa/program/length.hpp"
#include "kernels/core/custom_operators.hpp"
#include "kernels/core/overloaded.hpp"
#include "models/datapath/control/deadlock.hpp"

namespace mlasim {
namespace {

/// Call this when the first instruction in a queue changes. The host cannot foresee where a hundred
/// streams go next, so it is told.
void note_head(CoreState& core, UnitKind kind) {
  const auto& queue = core.unit(kind).queue;
  const auto index = static_cast<std::size_t>(kind);
  core.awaited[index] = queue.empty() ? Wait{} : queue.front().wait;
  core.entered[index] = queue.empty() ? kNever : queue.front().entrance.at;
  if (queue.empty()) return;
  constexpr std::size_t kLine = 64;
  const Instruction& instruction = core.stream->instructions[queue.front().position];
  const auto* bytes = reinterpret_cast<const char*>(&instruction);
  for (std::size_t at = 0; at < sizeof instruction; at += kLine) __builtin_prefetch(bytes + at);
  __builtin_prefetch(&instruction.slice);
}

}  // namespace

/// The instruction that is running.
struct Execution::Step {
  CoreState& core;
  UnitState& unit;
  const Timing& timing;
  Retired retired;

  Place place() const { return core.stream->core; }
};

Execution::Execution(const Program& program, const Machine& machine, Datapath* datapath,
                     std::int64_t loop_limit, Observers observers)
    : program_(program),
      topology_(machine),
      queue_depth_(machine.sequencer.queue_depth),
      datapath_(datapath),
      observers_(std::move(observers)),
      reporter_(program, topology_),
      guard_(program, topology_, reporter_),
      commits_(topology_.cores() * kUnitKinds) {
  constexpr std::int64_t kMost = std::numeric_limits<Serial>::max();
  const std::int64_t allowed = std::min(loop_limit, kMost) + length_of(program);
  last_serial_ = static_cast<Serial>(std::min(allowed, kMost));
  const auto is_compiled = [](const ProgramTensor& tensor) { return tensor.source != kNoIndex; };
  if (std::ranges::any_of(program.tensors, is_compiled)) {
    turn_limit_ = loop_limit / kInstructionsPerTurn;
  }
  start_frame();
}

void Execution::start_frame() {
  serial_ = 0;
  sent_.reset();
  guard_.start_frame();
  cores_ = std::vector<CoreState>(topology_.cores());
  for (const Stream& stream : program_.streams) {
    const int index = topology_.index(stream.core);
    cores_[index].stream = &stream;
    for (int kind = 0; kind < kUnitKinds; ++kind) {
      const UnitId unit = unit_id(index, static_cast<UnitKind>(kind));
      cores_[index].units.emplace_back(unit, topology_.cores() * kUnitKinds);
    }
  }
}

void Execution::limit_cycles(Cycle start, Cycle limit) {
  limited_from_ = start;
  cycle_limit_ = limit;
}

void Execution::end_frame() const {
  if (const auto& unwritten = guard_.unwritten_read()) throw Fault(*unwritten);
  if (const auto deadlock = find_deadlock(cores_, reporter_)) throw Fault(*deadlock);
  if (tracks_order()) guard_.check_outputs();
}

Fault Execution::first_cause(const Fault& thrown) const {
  return thrown.kind == FaultKind::kRace ? thrown : guard_.unwritten_read().value_or(thrown);
}

std::optional<UnitKind> Execution::issue(int core_index, Cycle at) {
  CoreState& core = cores_[core_index];
  if (core.held || core.stalled_on || core.next == core.stream->instructions.size()) {
    return std::nullopt;
  }
  const Instruction& instruction = core.stream->instructions[core.next];
  const UnitKind kind = unit_of(instruction.operation);
  auto& queue = core.unit(kind).queue;
  if (queue.size() == queue_depth_) {
    core.stalled_on = kind;
    return std::nullopt;
  }

  core.held = kind == UnitKind::kSequencer;
  if (queue.full()) queue.set_capacity(std::min(2 * queue.size() + 8, queue_depth_));
  queue.push_back();
  Issued& issued = queue.back();
  issued.position = core.next++;
  issued.wait = instruction.wait;
  issued.entrance = {at, serial_};
  if (core.has_sequenced) issued.context = context_of(core_index, issued.position);
  if (queue.size() == 1) note_head(core, kind);
  constexpr std::size_t kAhead = 5;
  if (core.next + kAhead < core.stream->instructions.size()) {
    __builtin_prefetch(&core.stream->instructions[core.next + kAhead].wait);
  }
  return kind;
}

std::unique_ptr<Issued::Context> Execution::context_of(int core_index, std::uint32_t position) {
  CoreState& core = cores_[core_index];
  UnitState& sequencer = core.unit(UnitKind::kSequencer);
  if (!core.held) settle(core, sequencer);
  auto context = std::make_unique<Issued::Context>(
      Issued::Context{sequencer.clock, core.stream->instructions[position].operation});
  if (const auto base = core.registers.resolve(context->operation)) {
    throw reporter_.blame(FaultKind::kOutOfRange,
                          {unit_id(core_index, unit_of(context->operation)), 0, position},
                          "adds r{}, which holds {}, to an address, and so leaves its memory",
                          static_cast<int>(*base), core.registers[*base]);
  }
  return context;
}

Retired Execution::run(UnitId unit_index, Cycle now, const Timing& timing) {
  CoreState& core = cores_[core_of(unit_index)];
  UnitState& unit = core.unit(kind_of(unit_index));
  const Issued issued = std::move(unit.queue.front());
  unit.queue.pop_front();
  note_head(core, kind_of(unit_index));
  if (core.stalled_on == kind_of(unit_index)) core.stalled_on.reset();
  Step step{
      core, unit, timing, {core.stream, issued.position, now, now, serial_ + 1, issued.entrance}};
  const Instruction& instruction = step.retired.instruction();
  if (serial_ == last_serial_) {
    throw reporter_.blame(FaultKind::kRunaway, {unit_index, 0, issued.position},
                          "is still to run after {} instructions, the loop limit", serial_);
  }
  unit.clock.advance(++serial_, issued.position);
  if (issued.context) unit.clock.join(issued.context->issuer);
  if (instruction.wait.count > 0) take(step, instruction.wait);
  if (instruction.signal.count > 0) settle(core, unit);
  if (kind_of(unit_index) == UnitKind::kSequencer) {
    core.held = false;
    core.has_sequenced = true;
  }

  const Operation& operation = issued.context ? issued.context->operation : instruction.operation;
  const Slice* slice =
      instruction.slice == kNoIndex ? nullptr : &core.stream->slices[instruction.slice];
  if (!std::holds_alternative<Sync>(operation)) perform(step, operation, slice);
  if (cycle_limit_ && step.retired.end - limited_from_ > *cycle_limit_) {
    throw reporter_.blame(FaultKind::kRunaway, unit.clock.event(),
                          "has not ended after {} cycles, the cycle limit", cycle_limit_->count);
  }
  observers_.on_retire(step.retired);
  if (observers_.on_commit) commit(unit_index, step.retired, operation);
  return step.retired;
}

void Execution::commit(UnitId unit, const Retired& retired, const Operation& operation) {
  for (Access& access : accesses_) access.place = seen_from(retired.stream->core, access.place);
  observers_.on_commit({*retired.stream, retired.position, kind_of(unit), commits_[unit]++,
                        operation, retired.start, retired.end, accesses_});
  accesses_.clear();
}

void Execution::signal(UnitId sender, const Signal& signal, int core, Cycle arrival) {
  const VectorClock& clock = cores_[core_of(sender)].unit(kind_of(sender)).clock;
  const Serial serial = clock.event().serial;
  if (tracks_order() && (!sent_ || sent_->event().serial != serial)) sent_ = new SentClock(clock);
  Semaphore& semaphore = cores_[core].semaphore(signal.semaphore);
  report(semaphore.signal({arrival, signal.count, serial, sent_}), signal.semaphore);
  if (semaphore.count() > Semaphore::kMaxCount) {
    throw reporter_.blame(FaultKind::kOutOfRange, clock.event(), "raises s{} of {} past {}",
                          signal.semaphore, to_string(topology_.place(core)), Semaphore::kMaxCount);
  }
}

void Execution::read(Place memory, std::int64_t offset, std::span<std::byte> into) const {
  datapath_->read(memory, offset, into);
}

bool Execution::is_written(Place memory, const Region& region) const {
  return guard_.is_written(memory, region);
}

std::int64_t Execution::semaphore(Place core, int number) const {
  const std::vector<Semaphore>& used = cores_[topology_.index(core)].semaphores;
  return number < std::ssize(used) ? used[number].count() : 0;
}

std::int64_t Execution::register_value(Place core, Register name) const {
  return cores_[topology_.index(core)].registers[name];
}

void Execution::take(Step& step, Wait wait) {
  Semaphore& semaphore = step.core.semaphore(wait.semaphore);
  // A clock that learns nothing costs nothing.
  VectorClock* waiter = tracks_order() ? &step.unit.clock : nullptr;
  report(semaphore.take(waiter, wait.count), wait.semaphore);
  step.retired.signaller = semaphore.last_taken();
  if (!tracks_order()) return;
  auto& unsettled = step.unit.unsettled;
  if (std::ranges::count(unsettled, wait.semaphore) == 0) unsettled.push_back(wait.semaphore);
}

void Execution::settle(CoreState& core, UnitState& unit) {
  for (const int semaphore : unit.unsettled) report(core.semaphore(semaphore).settle(), semaphore);
  unit.unsettled.clear();
}

void Execution::report(const std::optional<Semaphore::Rivalry>& rivalry, int semaphore) const {
  if (!rivalry) return;
  throw reporter_.blame(FaultKind::kRace, rivalry->wait,
                        "waits on s{},\n  but which signal it takes depends on the timing of {}",
                        semaphore, reporter_.describe(rivalry->rival));
}

void Execution::perform(Step& step, const Operation& operation, const Slice* slice) {
  const Footprint footprint(operation);
  if (!footprint.empty()) settle(step.core, step.unit);
  if (checks_ != Checks::kNone)
    guard_.check_addresses(step.place(), step.unit.clock.event(), footprint);
  if (tracks_order()) guard_.check_order(step.unit.clock, footprint);
  step.retired.end = std::max(step.retired.end, step.timing(operation, footprint));
  if (observers_.on_commit) accesses_.insert(accesses_.end(), footprint.begin(), footprint.end());

  std::visit(
      Overloaded{[&](const Scalar& op) { step.core.registers.execute(op); },
                 [&](const Branch& op) { branch(step, op); },
                 [&](const Load& op) { load(step, op); }, [&](const Store& op) { store(step, op); },
                 [&](const Gather& op) { move_rows(step, op, true, slice); },
                 [&](const Scatter& op) { move_rows(step, op, false, slice); },
                 [&](const HostCall& op) { call_host(step, op, slice); },
                 [&](const auto&) {
                   if (has_values()) datapath_->submit(step.place(), operation, slice);
                 }},
      operation);
}

void Execution::branch(const Step& step, const Branch& op) {
  if (!step.core.registers.takes(op)) return;
  if (op.target < step.core.next && step.core.turns++ == turn_limit_) {
    throw reporter_.blame(FaultKind::kRunaway, step.unit.clock.event(),
                          "is still looping after {} turns; if it does end, raise --loop-limit",
                          step.core.turns - 1);
  }
  step.core.next = op.target;
}

void Execution::load(const Step& step, const Load& op) {
  if (const auto turns = assumed_turns_.find(step.retired.instruction().layer);
      turns != assumed_turns_.end()) {
    const bool goes_on = step.core.assumed_turns < turns->second;
    step.core.assumed_turns = goes_on ? step.core.assumed_turns + 1 : 0;
    step.core.registers.set(op.value, static_cast<std::int64_t>(goes_on));
    return;
  }
  // With no value to go on, this core would take branches that the program does not.
  step.core.held = !has_values();
  if (step.core.held) return;
  dispatch(op.type, [&](auto element) {
    datapath_->read(step.place(), op.address.offset,
                    std::as_writable_bytes(std::span(&element, 1)));
    step.core.registers.set(op.value, static_cast<std::int64_t>(element));
  });
}

void Execution::store(const Step& step, const Store& op) {
  if (!has_values()) return;
  dispatch(op.type, [&]<class Element>(Element) {
    const auto element = static_cast<Element>(wrap_to(op.type, step.core.registers[op.value]));
    datapath_->write(step.place(), op.address.offset, std::as_bytes(std::span(&element, 1)));
  });
}

void Execution::move_rows(Step& step, const IndexedTransfer& op, bool gathers, const Slice* slice) {
  if (guard_.unwritten_read()) return;
  std::vector<std::int32_t> indices(op.count);
  if (has_values()) {
    datapath_->read(step.place(), op.indices.offset, std::as_writable_bytes(std::span(indices)));
  } else {
    for (std::uint32_t i = 0; i < op.count; ++i) {
      indices[i] = static_cast<std::int32_t>(i % op.table_rows);
    }
  }
  Address packed = op.packed;
  for (const std::int64_t index : indices) {
    if (index < 0 || index >= op.table_rows) {
      throw reporter_.blame(FaultKind::kOutOfRange, step.unit.clock.event(),
                            "has the index {}, but the table has {} rows", index, op.table_rows);
    }
    Address row = op.table;
    // Saturates, so that an offset which is out of range cannot wrap back into it.
    row.offset = std::max(row.offset, row.offset + index * op.table_stride);
    Copy copy{.shape = {1, 1, 1, op.row_bytes}, .from = {row}, .to = {packed}};
    if (!gathers) std::swap(copy.from, copy.to);
    perform(step, copy, nullptr);
    packed.offset += op.row_bytes;
  }
  if (slice != nullptr && observers_.on_write && has_values()) {
    std::vector<std::byte> rows(std::size_t{op.count} * op.row_bytes);
    datapath_->read(seen_from(step.place(), op.packed.place), op.packed.offset, rows);
    observers_.on_write(*slice, rows);
  }
}

void Execution::call_host(const Step& step, const HostCall& op, const Slice* slice) {
  if (!has_values()) return;
  const CustomCall& call = program_.custom_calls[op.call];
  std::vector<Tensor> operands;
  std::uint64_t offset = op.operands.offset;
  for (const TensorInfo& info : call.inputs) {
    std::vector<std::byte> bytes(info.byte_size());
    datapath_->read(seen_from(step.place(), op.operands.place), offset, bytes);
    offset += bytes.size();
    operands.emplace_back(info.type, info.shape, SharedBytes(std::move(bytes)));
  }
  std::vector<std::byte> results;
  for (const Tensor& result : run_custom(call, operands)) {
    results.insert(results.end(), result.bytes().begin(), result.bytes().end());
  }
  datapath_->write(seen_from(step.place(), op.results.place), op.results.offset, results);
  if (slice != nullptr && observers_.on_write) observers_.on_write(*slice, results);
}

}  // namespace mlasim
