#include "sim/generate/edits.hpp"

#include <algorithm>
#include <map>

#include "isa/program/length.hpp"
#include "isa/program/topology.hpp"

namespace mlasim::generation {
namespace {

/// Keeps those of `items` that are asked for, in the order that they first are.
template <class Item>
class Renumbering {
 public:
  explicit Renumbering(std::vector<Item>& items) : old_(std::exchange(items, {})), items_(items) {}

  void operator()(std::uint32_t& index) {
    if (index == kNoIndex) return;
    const auto [entry, is_new] = numbers_.try_emplace(index, items_.size());
    if (is_new) items_.push_back(old_[index]);
    index = entry->second;
  }

 private:
  std::vector<Item> old_;
  std::vector<Item>& items_;
  std::map<std::uint32_t, std::uint32_t> numbers_;
};

void drop_idle_syncs(Program& program) {
  for (Stream& stream : program.streams) {
    std::vector<Instruction> left;
    std::vector<std::uint32_t> positions;
    for (const Instruction& instruction : stream.instructions) {
      positions.push_back(static_cast<std::uint32_t>(left.size()));
      const bool ties = instruction.wait.count > 0 || instruction.signal.count > 0;
      if (ties || !std::holds_alternative<Sync>(instruction.operation)) left.push_back(instruction);
    }
    positions.push_back(static_cast<std::uint32_t>(left.size()));
    for (Instruction& instruction : left) {
      auto* const branch = std::get_if<Branch>(&instruction.operation);
      if (branch != nullptr) branch->target = positions[branch->target];
    }
    stream.instructions = std::move(left);
  }
  std::erase_if(program.streams, [](const Stream& stream) { return stream.instructions.empty(); });
}

/// Calls `visit(tie, end)` with each wait and each signal, and returns how many ties there are.
std::size_t for_each_tie(auto& program, auto&& visit) {
  using Semaphore = std::pair<Place, int>;
  std::map<std::pair<Semaphore, int>, std::size_t> ties;
  std::map<Semaphore, int> waits;
  std::map<Semaphore, int> signals;
  const auto meet = [&](std::map<Semaphore, int>& counts, Place core, auto& end) {
    if (end.count == 0) return;
    const Semaphore semaphore{core, end.semaphore};
    visit(ties.try_emplace({semaphore, counts[semaphore]++}, ties.size()).first->second, end);
  };
  for (auto& stream : program.streams) {
    for (auto& instruction : stream.instructions) {
      meet(waits, stream.core, instruction.wait);
      meet(signals, seen_from(stream.core, instruction.signal.cores), instruction.signal);
    }
  }
  return ties.size();
}

}  // namespace

std::size_t instruction_count(const Program& program) {
  return static_cast<std::size_t>(length_of(program));
}

Program without_notes(Program program) {
  Renumbering tensors(program.tensors);
  for (Port& port : program.inputs) tensors(port.tensor);
  for (Port& port : program.outputs) tensors(port.tensor);
  for (ProgramTensor& tensor : program.tensors) tensor = {static_cast<const TensorInfo&>(tensor)};

  Renumbering layers(program.layers);
  for (Stream& stream : program.streams) {
    stream.slices.clear();
    for (Instruction& instruction : stream.instructions) {
      layers(instruction.layer);
      instruction.slice = kNoIndex;
    }
  }
  program.source_file.clear();
  return program;
}

Program with_instructions(Program program, const Selection& kept) {
  auto keeps = kept.begin();
  for (Stream& stream : program.streams) {
    for (Instruction& instruction : stream.instructions) {
      if (!*keeps++) instruction.operation = Sync{unit_of(instruction.operation)};
    }
  }
  drop_idle_syncs(program);
  return program;
}

std::size_t tie_count(const Program& program) {
  return for_each_tie(program, [](std::size_t, const auto&) {});
}

Program with_ties(Program program, const Selection& kept) {
  for_each_tie(program, [&](std::size_t tie, auto& end) {
    if (!kept[tie]) end = {};
  });
  drop_idle_syncs(program);
  return program;
}

std::size_t declaration_count(const Program& program) {
  return program.outputs.size() + program.buffers.size() + program.constants.size();
}

Program with_declarations(Program program, const Selection& kept) {
  auto keeps = kept.begin();
  const auto filter = [&](auto& items) {
    for (auto& item : std::exchange(items, {})) {
      if (*keeps++) items.push_back(std::move(item));
    }
  };
  filter(program.outputs);
  filter(program.buffers);
  filter(program.constants);
  return program;
}

Program with_inputs_fixed(Program program, const std::vector<Tensor>& inputs) {
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    const std::span<const std::byte> bytes = inputs[i].bytes();
    program.constants.push_back(make_constant(static_cast<std::int64_t>(program.inputs[i].offset),
                                              {bytes.begin(), bytes.end()}));
  }
  program.inputs.clear();
  std::ranges::sort(program.constants, {}, &Constant::offset);
  return program;
}

}  // namespace mlasim::generation
