#include "sim/trace/tracer.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>

#include "isa/machine/parameters.hpp"
#include "isa/program/assembly.hpp"
#include "isa/program/topology.hpp"
#include "isa/program/word.hpp"
#include "sim/run/subjects.hpp"

namespace mlasim::trace {
namespace {

constexpr std::size_t kBytesPerLine = 64;

class Checksum {
 public:
  void add(std::span<const std::byte> bytes) {
    // zlib takes a null pointer as a request to start afresh.
    if (bytes.empty()) return;
    value_ = crc32_z(value_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  void add(std::string_view text) { add(std::as_bytes(std::span(text))); }
  std::string text() const { return fmt::format("{:08x}", value_); }

 private:
  uLong value_ = 0;
};

/// The word that a fingerprint sums. Stored traces name their program by it, so it is fixed: a
/// table has zeros for its usual count, and a weight order is last, where the usual one is a zero
/// too.
Word identity_word(Instruction instruction) {
  auto* const table = std::get_if<Table>(&instruction.operation);
  if (table != nullptr && table->count == Table::kEntries) table->count = 0;
  Word word = encode(instruction);
  if (unit_of(instruction.operation) != UnitKind::kArray) return word;
  for (const WordField& field : word_fields(instruction.operation.index())) {
    if (field.name != "weight_order") continue;
    std::rotate(word.begin() + field.position, word.begin() + field.position + 1, word.end());
  }
  return word;
}

/// Of all that the hardware sees, so renaming a layer changes nothing.
std::string fingerprint(const Program& program) {
  Checksum sum;
  for (const Stream& stream : program.streams) {
    sum.add(to_string(stream.core));
    for (const Instruction& instruction : stream.instructions) sum.add(identity_word(instruction));
  }
  for (const Constant& constant : program.constants) {
    sum.add(std::to_string(constant.offset));
    sum.add(constant.load().span());
  }
  return sum.text();
}

std::string listed(const auto& numbers) { return fmt::format("{}", fmt::join(numbers, ",")); }

Event tensor_event(const Program& program, std::size_t index) {
  const ProgramTensor& tensor = program.tensors[index];
  Event event{.kind = EventKind::kTensor,
              .name = std::to_string(index),
              .fields = {{"name", tensor.name},
                         {"type", std::string(name_of(tensor.type))},
                         {"shape", listed(tensor.shape)}}};
  for (const std::vector<Port>* ports : {&program.inputs, &program.outputs}) {
    for (const Port& port : *ports) {
      if (port.tensor == index) event.fields.push_back({"dram", fmt::format("{:#x}", port.offset)});
    }
  }
  return event;
}

/// A run without time has every instruction end in cycle 0, as no timed one can.
std::int64_t stamp(Cycle cycle, Cycle end) { return end == Cycle{} ? kNone : cycle.count; }

}  // namespace

std::string unit_name(Place core, UnitKind unit) {
  return fmt::format("{}.{}", to_string(core), name_of(unit));
}

std::vector<Event> identity_events(const Program& program, const Machine& machine) {
  Checksum parameters;
  parameters.add(identity_toml(machine));
  return {
      {.kind = EventKind::kMachine, .name = parameters.text(), .fields = {{"name", machine.name}}},
      {.kind = EventKind::kProgram, .name = fingerprint(program)}};
}

void Tracer::on_start(const Program& program, const Machine& machine) {
  program_ = &program;
  for (const Event& event : identity_events(program, machine)) sink_.put(event);
  for (std::size_t i = 0; i < program.layers.size(); ++i) {
    sink_.put({.kind = EventKind::kLayer,
               .name = std::to_string(i),
               .fields = {{"name", program.layers[i].name}, {"op", program.layers[i].op}}});
  }
  for (std::size_t i = 0; i < program.tensors.size(); ++i) sink_.put(tensor_event(program, i));
}

void Tracer::on_frame(int /*index*/, Cycle /*start*/, const ChipView& chip) {
  dependencies_ = {};
  has_values_ = chip.has_values();
  if (!has_values_) return sink_.put({.kind = EventKind::kInputs, .name = "none"});
  Checksum sum;
  for (const auto [tensor, offset] : program_->inputs) {
    run_.resize(program_->tensors[tensor].byte_size());
    chip.read(kDram, static_cast<std::int64_t>(offset), run_);
    sum.add(run_);
  }
  sink_.put({.kind = EventKind::kInputs, .name = sum.text()});
}

bool Tracer::on_commit(const Commit& commit, const ChipView& chip) {
  if (is_spoilt_) return !sink_.is_full();
  last_end_ = std::max(last_end_, commit.end);
  put_notes(commit);
  is_spoilt_ = has_values_ && !chip.has_values();
  if (is_spoilt_) {
    sink_.put({.kind = EventKind::kUnknown,
               .cycle = event_.cycle,
               .name = event_.name,
               .fields = {{"input", std::string(kNeverWrittenInput)}}});
  } else {
    if (has_values_) put_transactions(commit, chip);
    put_retirement(commit, chip);
  }
  return !sink_.is_full();
}

void Tracer::on_end(bool finished, const ChipView& /*chip*/) {
  sink_.put({.kind = EventKind::kEnd,
             .cycle = stamp(last_end_, last_end_),
             .fields = {{"status", finished ? "finished" : "stopped"}}});
}

void Tracer::begin_event(EventKind kind, const Commit& commit, Cycle cycle) {
  event_.reset(kind);
  event_.cycle = stamp(cycle, commit.end);
  event_.name = unit_name(commit.stream.core, commit.unit);
  event_.sequence = commit.sequence;
}

void Tracer::put_notes(const Commit& commit) {
  begin_event(EventKind::kStart, commit, commit.start);
  std::vector<Field>& fields = event_.fields;
  const Instruction& instruction = commit.instruction();
  fields.push_back({"pc", std::to_string(commit.position)});
  if (instruction.layer != kNoIndex) fields.push_back({"layer", std::to_string(instruction.layer)});
  if (instruction.slice != kNoIndex) {
    const Slice& slice = commit.stream.slices[instruction.slice];
    fields.push_back({"slice", fmt::format("{},{},{},{}", slice.tensor, listed(slice.frame),
                                           listed(slice.origin), listed(slice.extents))});
  }
  for (const auto& [core, unit, sequence] : dependencies_.of(commit)) {
    fields.push_back({"after", fmt::format("{}:{}", unit_name(core, unit), sequence)});
  }
  fields.push_back({"asm", to_string(commit.operation)});
  sink_.put(event_);
}

void Tracer::put_transactions(const Commit& commit, const ChipView& chip) {
  const Access* previous = nullptr;
  for (const Access& access : commit.accesses) {
    // A scatter may write a row twice, and then only its source still has the first version.
    const bool from_source = std::holds_alternative<Scatter>(commit.operation) && access.writes() &&
                             previous != nullptr && !includes(access.place, previous->place);
    if (access.writes() || (options_.reads && access.place == kDram)) {
      begin_event(access.writes() ? EventKind::kWrite : EventKind::kRead, commit, commit.end);
      event_.memory = to_string(access.place);
      access.region.for_each_run([&](std::int64_t offset, std::int64_t size) {
        event_.address = offset;
        const Place place = from_source ? previous->place : access.place;
        put_run(chip, {place.kind, place.row, place.column},
                from_source ? previous->region.begin() : offset, size);
      });
    }
    previous = &access;
  }
}

void Tracer::put_run(const ChipView& chip, Place holder, std::int64_t offset, std::int64_t size) {
  run_.resize(size);
  chip.read(holder, offset, run_);
  for (std::size_t done = 0; done < run_.size(); done += kBytesPerLine) {
    event_.bytes.resize(std::min(kBytesPerLine, run_.size() - done));
    for (std::size_t i = 0; i < event_.bytes.size(); ++i) {
      event_.bytes[i] = {std::to_integer<std::uint8_t>(run_[done + i])};
    }
    sink_.put(event_);
    event_.address += event_.bytes.size();
  }
}

void Tracer::put_retirement(const Commit& commit, const ChipView& chip) {
  begin_event(EventKind::kRetire, commit, commit.end);
  event_.fields = {{"pc", std::to_string(commit.position)},
                   {"op", std::string(mnemonic(commit.operation))}};
  if (event_.cycle != kNone) event_.fields.push_back({"start", std::to_string(commit.start.count)});
  const std::optional<Register> result = register_set_by(commit.operation);
  if (result && (chip.has_values() || !std::holds_alternative<Load>(commit.operation))) {
    event_.fields.push_back(
        {"value", std::to_string(chip.register_value(commit.stream.core, *result))});
  }
  sink_.put(event_);
}

}  // namespace mlasim::trace
