// The core operators that work element by element. Each is a short recipe, and fuse() joins them.

#include "isa/lower/legalize/broadcast.hpp"
#include "isa/lower/legalize/legalizations.hpp"
#include "isa/lower/memory_map.hpp"
#include "kernels/graph/operators/core/core.hpp"
#include "kernels/graph/primitives.hpp"

namespace mlasim::lowering {
namespace {

using enum AluOp;

/// By Binary.
constexpr std::array<AluOp, names(Binary{}).size()> kAluOps{
    kAdd,     kSub,      kMul,         kQuotient,   kRemainder,
    kMin,     kMax,      kMinNumber,   kMaxNumber,  kPower,
    kEqual,   kNotEqual, kLess,        kLessEqual,  kAnd,
    kOr,      kXor,      kShiftLeft,   kShiftRight, kRoundShiftRight,
    kMulHigh, kDivide,   kLeadingZeros};

/// A recipe over the current node's operands, which reads only those that it is asked for.
class Formula {
 public:
  explicit Formula(Legalizer& to) : to_(to) {}

  Term read(std::size_t position) {
    positions_.push_back(position);
    return {Term::Kind::kInput, static_cast<int>(positions_.size()) - 1,
            to_.operand(position).type};
  }
  void finish() { add_broadcast(to_, recipe, positions_); }

  Recipe recipe;

 private:
  Legalizer& to_;
  std::vector<std::size_t> positions_;
};

/// The operand's one constant element, if an instruction's word can hold it.
std::optional<Tensor> immediate(const GraphTensor& operand) {
  if (!operand.constant || operand.constant->size() != 1) return std::nullopt;
  if (is_float(operand.type)) return operand.constant;
  const std::int64_t value = operand.constant->integers().front();
  return saturate(value) == value ? operand.constant : std::nullopt;
}

/// Whether an integer result can be past its type, although the instruction's own width is not.
bool can_overflow(Binary op, ElementType a, ElementType b, ElementType result) {
  if (is_float(result) || compares(op) || result == ElementType::kInt32 ||
      result == ElementType::kInt64) {
    return false;
  }
  const bool picks_bits = (op >= Binary::kMin && op <= Binary::kMaxNumber) ||
                          (op >= Binary::kAnd && op <= Binary::kXor) || op == Binary::kShiftRight;
  return !picks_bits || a != result || b != result;
}

Term as_bits(Term term) {
  term.type = bits_type(term.type);
  return term;
}

/// Makes rows of one element of the table, and gathers those.
void gather_entries(Legalizer& to, const Tensor& entries) {
  const GraphTensor& index = to.operand(0);
  const View rows = to.temporary(ElementType::kInt32, {1, 1, element_count(index.shape), 1});
  Kernel& clamping = to.add_kernel(rows, {{to.input(0).value, rows.frame}});
  clamping.recipe.rescale(to.term(clamping, 0),
                          {{.input_zero_point = index.type == ElementType::kInt8 ? -128 : 0,
                            .min = 0,
                            .max = saturate(entries.size() - 1)}});
  add_gather(to, {to.input(1).value, {1, 1, entries.size(), 1}}, rows,
             {to.output().value, rows.frame});
}

}  // namespace

void core_function(Legalizer& to) {
  Formula formula(to);
  formula.recipe.alu({.op = kFunction, .function = to.node().choice<RealFunction>("function")},
                     {formula.read(0)}, to.result().type);
  formula.finish();
}

void core_binary(Legalizer& to) {
  const auto op = to.node().choice<Binary>("op");
  const std::array types{to.operand(0).type, to.operand(1).type};
  const ElementType type = to.result().type;
  Alu alu{.op = kAluOps.at(static_cast<std::size_t>(op)),
          .wrap = can_overflow(op, types[0], types[1], type)};
  Formula formula(to);
  std::vector<Term> operands;
  for (const std::size_t position : {1, 0}) {
    const std::optional<Tensor> value = immediate(to.operand(position));
    // Only the operands that are read set the width that is worked in.
    const bool sets_width = is_wide_integer(types[position]) &&
                            !is_wide_integer(types[1 - position]) && !is_wide_integer(type);
    const bool is_ignored = position == 1 && is_unary(alu.op);
    if (!is_ignored && (!value || sets_width || alu.immediate != Immediate::kNone)) {
      operands.insert(operands.begin(), formula.read(position));
      continue;
    }
    alu.immediate = position == 0 ? Immediate::kA : Immediate::kB;
    if (is_ignored) continue;
    if (is_float(types[position])) {
      alu.real = value->reals().front();
    } else {
      alu.value = saturate(value->integers().front());
    }
  }
  formula.recipe.alu(alu, operands, type);
  formula.finish();
}

// b ^ ((a ^ b) & -condition), on the operands' bits.
void core_select(Legalizer& to) {
  const ElementType bits = bits_type(to.result().type);
  Formula formula(to);
  Recipe& recipe = formula.recipe;
  const Term mask =
      recipe.alu({.op = kSub, .immediate = Immediate::kA}, {as_bits(formula.read(0))}, bits);
  const Term a = as_bits(formula.read(1));
  const Term b = as_bits(formula.read(2));
  recipe.alu(kXor, b, recipe.alu(kAnd, recipe.alu(kXor, a, b, bits), mask, bits), bits);
  formula.finish();
}

void core_cast(Legalizer& to) {
  Formula formula(to);
  formula.recipe.cast(formula.read(0), to.result().type,
                      to.node().choice<ResultOverflow>("overflow"));
  formula.finish();
}

void core_bitcast(Legalizer& to) { to.add_kernel(to.output(), {to.input(0)}); }

void core_rescale(Legalizer& to) {
  const Node& node = to.node();
  const auto number = [&](std::string_view name) { return saturate(node.get<std::int64_t>(name)); };
  Formula formula(to);
  formula.recipe.rescale(formula.read(0),
                         {{.rounding = node.choice<Rounding>("rounding"),
                           .input_zero_point = number("input_zero_point"),
                           .output_zero_point = number("output_zero_point"),
                           .min = number("min"),
                           .max = number("max")},
                          static_cast<std::uint8_t>(number("left_shift"))},
                         operators::multipliers_of(node), to.result().type);
  formula.finish();
}

void core_table(Legalizer& to) {
  const Tensor& entries = to.operand(1).constant.value();
  if (std::ssize(entries.bytes()) > MemoryMap(to.machine()).largest_table(to.core())) {
    return gather_entries(to, entries);
  }
  Formula formula(to);
  formula.recipe.look_up(formula.read(0), entries);
  formula.finish();
}

}  // namespace mlasim::lowering
