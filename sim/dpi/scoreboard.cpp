#include "sim/dpi/scoreboard.hpp"

#include <algorithm>
#include <tuple>

#include "isa/program/assembly.hpp"
#include "isa/program/verifier.hpp"
#include "kernels/core/text.hpp"
#include "sim/dpi/mlasim.h"
#include "sim/dpi/status.hpp"
#include "sim/trace/tracer.hpp"

namespace mlasim::dpi {
namespace {

std::string name_of(Unit unit) { return trace::unit_name(unit.core, unit.kind); }

std::string byte_at(Place memory, std::int64_t address) {
  return fmt::format("{}:{:#x}", to_string(memory), address);
}

}  // namespace

Scoreboard::Scoreboard(Program program, Machine machine)
    : program_(std::move(program)),
      machine_(std::move(machine)),
      topology_(machine_),
      predictor_(program_, machine_) {
  verify(program_, machine_);
  for (int index = 0; index < topology_.places(); ++index) {
    const Place place = topology_.place(index);
    if (topology_.contains(place)) places_.emplace(to_string(place), place);
  }
  for (Constant& constant : program_.constants) {
    const SharedBytes bytes = constant.load();
    contents(kDram).overlay(static_cast<std::int64_t>(constant.offset), bytes);
    constant.load = [bytes] { return SharedBytes(bytes); };
  }
}

Unit Scoreboard::unit_called(std::string_view name) const {
  const std::size_t dot = name.find('.');
  const auto core = places_.find(lower_case(name.substr(0, dot)));
  require(dot != std::string_view::npos && core != places_.end() && core->second != kDram &&
              core->second != kL2,
          "{} has no unit '{}'; a unit reads tile(0,0).vector", machine_.name, name);
  const auto kind = from_name<UnitKind>("unit", name.substr(dot + 1));
  require(has_unit(core->second.kind, kind), "{} has no unit '{}'", machine_.name, name);
  return {core->second, kind};
}

Place Scoreboard::memory_called(std::string_view name) const {
  const auto found = places_.find(lower_case(name));
  require(found != places_.end() && found->second.kind != PlaceKind::kEngine,
          "{} has no memory '{}'; a memory reads dram, l2 or tile(0,0)", machine_.name, name);
  return found->second;
}

datapath::Memory& Scoreboard::contents(Place memory) {
  constexpr std::int64_t kPageBytes = 1 << 20;
  return memories_.try_emplace(memory, kPageBytes).first->second;
}

std::optional<Prediction> Scoreboard::next(std::optional<Unit> unit) {
  require(in_frame_, "no frame is under way; call mlasim_start_frame() first");
  try {
    return predictor_.next(unit);
  } catch (const Fault& fault) {
    throw Failure(MLASIM_FAULT, fmt::format("{}: {}", mlasim::name_of(fault.kind), fault.message));
  }
}

void Scoreboard::start_frame(const std::vector<Tensor>& inputs) {
  require(!in_frame_, "a frame is under way; call mlasim_end_frame() first");
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    contents(kDram).write(static_cast<std::int64_t>(program_.inputs[i].offset), inputs[i].bytes());
  }
  predictor_.start_frame(inputs);
  current_.clear();
  latest_.reset();
  missed_.reset();
  in_frame_ = true;
}

// What was not stepped to is applied all the same, so that the next frame can be checked.
void Scoreboard::end_frame() {
  std::optional<Prediction> first;
  std::int64_t left = 0;
  for (; std::optional<Prediction> prediction = next(std::nullopt); ++left) {
    for (const auto& run : prediction->runs) {
      contents(run.memory).write(run.address, run.bytes.span());
    }
    if (!first) first = prediction;
  }
  in_frame_ = false;
  if (first) mismatch(*first, fmt::format("never retired; {} in all did not", left));
  for (const auto& [unit, instruction] : current_) leave(instruction);
  if (checks_writes_ && missed_) mismatch(missed_->first, "never wrote " + missed_->second);
}

void Scoreboard::leave(const Current& instruction) {
  if (missed_) return;
  if (const auto byte = instruction.unseen()) missed_.emplace(instruction.prediction, *byte);
}

void Scoreboard::step(std::optional<Unit> unit) {
  std::optional<Prediction> prediction = next(unit);
  if (!prediction) {
    throw Failure(MLASIM_END, fmt::format("{} has no instruction left in this frame",
                                          unit ? name_of(*unit) : "the program"));
  }
  Current instruction{std::move(*prediction)};
  for (const auto& [memory, address, bytes] : instruction.prediction.runs) {
    contents(memory).write(address, bytes.span());
    instruction.seen.emplace_back(bytes.size());
  }
  latest_ = instruction.prediction.unit;
  if (const auto before = current_.find(*latest_); before != current_.end()) leave(before->second);
  current_.insert_or_assign(*latest_, std::move(instruction));
}

const Prediction& Scoreboard::latest() const {
  if (!latest_) refuse("no instruction has been stepped to");
  return current_.at(*latest_).prediction;
}

Scoreboard::Current& Scoreboard::current(Unit unit) {
  const auto found = current_.find(unit);
  require(found != current_.end(), "{} has no current instruction; call mlasim_step() first",
          name_of(unit));
  return found->second;
}

void Scoreboard::check_write(Unit unit, Place memory, std::int64_t address,
                             std::span<const std::byte> data, std::span<const std::byte> strobe) {
  Current& instruction = current(unit);
  checks_writes_ = true;
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (!strobe.empty() && (strobe[i / 8] >> (i % 8) & std::byte{1}) == std::byte{}) continue;
    check_byte(instruction, memory, static_cast<std::int64_t>(address + i), data[i]);
  }
}

void Scoreboard::check_byte(Current& instruction, Place memory, std::int64_t address,
                            std::byte value) const {
  const std::vector<Prediction::Run>& runs = instruction.prediction.runs;
  const auto after =
      std::ranges::upper_bound(runs, std::tuple(memory, address), {},
                               [](const auto& run) { return std::tuple(run.memory, run.address); });
  const std::ptrdiff_t index = after - runs.begin() - 1;
  if (index < 0 || runs[index].memory != memory ||
      address - runs[index].address >= std::ssize(runs[index].bytes)) {
    mismatch(instruction.prediction,
             fmt::format("wrote {}, which the model does not", byte_at(memory, address)));
  }
  const std::int64_t offset = address - runs[index].address;
  const std::byte expected = runs[index].bytes.span()[offset];
  instruction.seen[index][offset] = true;
  if (value == expected) return;
  mismatch(
      instruction.prediction,
      fmt::format("wrote {:#04x} to {}, but the model writes {:#04x}", std::to_integer<int>(value),
                  byte_at(memory, address), std::to_integer<int>(expected)));
}

void Scoreboard::check_retire(Unit unit) {
  const Current& instruction = current(unit);
  if (const auto byte = instruction.unseen()) {
    mismatch(instruction.prediction, "never wrote " + *byte);
  }
}

std::optional<std::string> Scoreboard::Current::unseen() const {
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const auto first = std::find(seen[i].begin(), seen[i].end(), false);
    if (first == seen[i].end()) continue;
    const Prediction::Run& run = prediction.runs[i];
    return byte_at(run.memory, run.address + (first - seen[i].begin()));
  }
  return std::nullopt;
}

void Scoreboard::read(Place memory, std::int64_t address, std::span<std::byte> into) {
  const std::int64_t capacity = topology_.capacity(memory.kind).count;
  require(address >= 0 && address <= capacity - std::ssize(into),
          "{} bytes at {} leave a memory of {}", into.size(), byte_at(memory, address), capacity);
  contents(memory).read(address, into);
}

void Scoreboard::mismatch(const Prediction& at, std::string_view what) const {
  const std::string layer = at.layer == kNoIndex ? ""
                                                 : fmt::format(", layer {} ({})", at.layer,
                                                               program_.layers[at.layer].name);
  throw Failure(MLASIM_MISMATCH, fmt::format("{}, instruction {}{}: {}\n  {}", name_of(at.unit),
                                             at.position, layer, what, to_string(at.operation)));
}

}  // namespace mlasim::dpi
