#include "sim/trace/diagnosis/noted_instruction.hpp"

#include <algorithm>

#include "isa/program/alu_operands.hpp"
#include "isa/program/fields.hpp"
#include "isa/program/reading.hpp"
#include "isa/program/topology.hpp"
#include "sim/trace/matching/blocks.hpp"

namespace mlasim::trace {
namespace {

constexpr std::int64_t kMaxBytes = std::int64_t{1} << 24;

Operation parse_operation(std::string_view assembly) {
  Scanner line(assembly);
  Operation operation =
      kDefaultOperations.at(choose("instruction", line.word("an instruction"), kMnemonics));
  Keywords keywords(line);
  std::visit([&](auto& op) { keywords.bind("", op); }, operation);
  keywords.read_all();
  return operation;
}

class LayoutFinder {
 public:
  explicit LayoutFinder(NotedInstruction& instruction)
      : instruction_(instruction),
        core_(instruction.notes.name.substr(0, instruction.notes.name.rfind('.'))) {}

  void operator()(const Copy& op) { set(of(op.to, op.shape), {of(op.from, op.shape)}); }
  void operator()(const Fill& op) { set(of(op.to, op.shape)); }
  void operator()(const Gather& op) {
    set(of(Pattern{op.packed}, {1, 1, 1, op.count * op.row_bytes}));
  }
  void operator()(const Store& op) { set(of(Operand{op.type, op.address}, {1, 1, 1, 1})); }
  void operator()(const Reduce& op) {
    set(of(op.output, {op.shape[0], op.shape[1], op.shape[2], 1}));
  }
  void operator()(const Alu& op) {
    set(of(op.output, op.shape));
    if (reads_a(op)) instruction_.inputs.push_back(of(op.a, op.shape));
    if (reads_b(op)) instruction_.inputs.push_back(of(op.b, op.shape));
  }
  template <class Op>
  void operator()(const Op& op) {
    if constexpr (requires { op.window; }) {
      set(of(op.output, op.shape));
    } else if constexpr (requires { op.input; }) {
      set(of(op.output, op.shape), {of(op.input, op.shape)});
    }
  }

 private:
  void set(Layout output, std::vector<Layout> inputs = {}) {
    validate(output.shape);
    require(output.size() <= kMaxBytes, "too large to search");
    instruction_.output = std::move(output);
    instruction_.inputs = std::move(inputs);
  }
  Layout of(const Operand& operand, const Extents& shape) const {
    const auto [a, b, c, d] = operand.strides;
    return {
        core_, operand.address.offset, {shape.begin(), shape.end()}, {a, b, c, d}, operand.type};
  }
  Layout of(const Pattern& pattern, const Extents& shape) const {
    const auto [a, b, c] = pattern.strides;
    const Place place = pattern.address.place;
    return {place == kLocal ? core_ : to_string(place),
            pattern.address.offset,
            {shape.begin(), shape.end()},
            {a, b, c, 1}};
  }

  NotedInstruction& instruction_;
  std::string core_;
};

}  // namespace

std::uint64_t Layout::address(std::int64_t position) const {
  std::uint64_t result = base + position % element_bytes();
  position /= element_bytes();
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    result += position % shape[axis] * strides.at(axis);
  }
  return result;
}

std::optional<std::int64_t> Layout::position(const std::string& in_memory,
                                             std::uint64_t wanted) const {
  if (!reaches(memory, in_memory)) return std::nullopt;
  const std::int64_t count = size();
  for (std::int64_t first = 0; first < count; first += element_bytes()) {
    const std::uint64_t into = wanted - address(first);
    if (into < static_cast<std::uint64_t>(element_bytes())) return first + into;
  }
  return std::nullopt;
}

std::optional<NotedInstruction> NotedInstruction::from(const Event& notes) {
  try {
    NotedInstruction instruction{notes, parse_operation(notes.field("asm"))};
    std::visit(LayoutFinder(instruction), instruction.operation);
    return instruction;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

bool reaches(const std::string& memory, const std::string& single) {
  if (memory == single) return true;
  if (memory.find('-') == std::string::npos) return false;
  const std::vector<std::string> members = members_of(memory);
  return std::ranges::find(members, members_of(single).front()) != members.end();
}

}  // namespace mlasim::trace
