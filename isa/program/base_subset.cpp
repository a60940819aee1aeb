#include "isa/program/base_subset.hpp"

#include "kernels/core/error.hpp"

namespace mlasim {
namespace {

using enum ElementType;

constexpr bool is_byte(ElementType type) { return type == kInt8 || type == kUint8; }
constexpr bool is_lane(ElementType type) {
  return is_byte(type) || type == kInt16 || type == kInt32;
}

/// Finds the first field whose value is outside the subset.
class Finder {
 public:
  std::string found;

  void check(const ScalarAccess& op) {
    choice("type", op.type, is_lane(op.type) || op.type == kInt64);
  }
  void check(const ArrayProduct& op) {
    choice("input", op.input.type, is_byte(op.input.type));
    choice("weight_type", op.weight_type, is_byte(op.weight_type));
    choice("output", op.output.type, op.output.type == kInt32);
    choice("weight_order", op.weight_order, op.weight_order == WeightOrder::kArray);
  }
  void check(const Rescale& op) { lanes(op); }
  void check(const Convert& op) {
    if (op.input.type != kFloat32) lane("input", op.input);
    if (op.output.type != kFloat32) lane("output", op.output);
  }
  void check(const Alu& op) {
    choice("op", op.op, op.op <= AluOp::kLeadingZeros);
    lane("a", op.a);
    lane("b", op.b);
    lane("output", op.output);
    // An int32 has nothing to saturate, so it wraps either way.
    if (op.wrap && op.output.type != kInt32) note("wrap", "true");
  }
  void check(const Table& op) {
    choice("input", op.input.type, is_byte(op.input.type));
    choice("output", op.output.type, op.output.type <= kFloat64);
    if (op.count != Table::kEntries) note("count", std::to_string(op.count));
  }
  void check(const Reduce& op) { reduction(op); }
  void check(const Pool& op) {
    reduction(op);
    if (op.skip_padding) note("skip_padding", "true");
  }

 private:
  void note(std::string_view field, std::string_view value) {
    if (found.empty()) found = fmt::format("{}={}", field, value);
  }
  void choice(const char* field, NamedEnum auto value, bool is_inside) {
    if (!is_inside) note(field, name_of(value));
  }
  void lane(const char* field, const Operand& operand) {
    choice(field, operand.type, is_lane(operand.type));
  }
  void lanes(const auto& op) {
    lane("input", op.input);
    lane("output", op.output);
  }
  void reduction(const auto& op) {
    choice("op", op.op, op.op <= Reduction::kMin);
    lanes(op);
  }
};

}  // namespace

std::optional<std::string> beyond_base_subset(const Operation& operation) {
  if (std::holds_alternative<HostCall>(operation)) return HostCall::kName;
  Finder finder;
  std::visit(
      [&](const auto& op) {
        if constexpr (requires { finder.check(op); }) finder.check(op);
      },
      operation);
  if (finder.found.empty()) return std::nullopt;
  return fmt::format("{} with {}", mnemonic(operation), finder.found);
}

void require_base_subset(const Program& program, std::uint64_t opcodes) {
  for (const Stream& stream : program.streams) {
    for (std::size_t i = 0; i < stream.instructions.size(); ++i) {
      const Instruction& instruction = stream.instructions[i];
      const Operation& operation = instruction.operation;
      const std::optional<std::string> lacking = (opcodes >> operation.index() & 1) != 0
                                                     ? beyond_base_subset(operation)
                                                     : std::string(mnemonic(operation));
      if (!lacking) continue;
      const std::string layer = instruction.layer == kNoIndex
                                    ? ""
                                    : fmt::format(", in layer {} ({})", instruction.layer,
                                                  program.layers[instruction.layer].name);
      refuse("the RTL has no {}, which is instruction {}{}", *lacking, i, layer);
    }
  }
}

}  // namespace mlasim
