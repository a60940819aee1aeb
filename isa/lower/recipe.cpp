#include "isa/lower/recipe.hpp"

#include <algorithm>
#include <stdexcept>

#include "isa/lower/arena.hpp"
#include "kernels/core/overloaded.hpp"

namespace mlasim::lowering {
namespace {

template <class Factor>
SharedBytes per_channel_data(const std::vector<Factor>& factors) {
  static_assert(sizeof(Factor) == Scaling::kFactorBytes);
  if (factors.size() == 1) return {};
  const auto bytes = std::as_bytes(std::span(factors));
  return SharedBytes({bytes.begin(), bytes.end()});
}

}  // namespace

bool Recipe::Step::is_bound() const {
  const auto* alu = std::get_if<Alu>(&operation);
  return alu != nullptr && alu->immediate != Immediate::kNone &&
         (alu->op == AluOp::kMin || alu->op == AluOp::kMax || alu->op == AluOp::kMinNumber ||
          alu->op == AluOp::kMaxNumber);
}

Operation Recipe::Step::bind(const Extents& shape, const Operand& first, const Operand& second,
                             const Operand& output, LocalAddress data_address) const {
  Operation bound = operation;
  const auto bind_ends = [&](auto& op, Operand& input) {
    op.shape = shape;
    op.output = output;
    input = first;
  };
  std::visit(
      [&]<class Op>(Op& op) {
        if constexpr (std::is_base_of_v<Scaling, Op>) {
          bind_ends(op, op.input);
          if (op.per_channel) op.factors = data_address;
        } else if constexpr (std::is_same_v<Op, Table>) {
          bind_ends(op, op.input);
          op.entries = data_address;
        } else if constexpr (std::is_same_v<Op, Alu>) {
          bind_ends(op, op.immediate == Immediate::kA ? op.b : op.a);
          if (op.immediate == Immediate::kNone && !is_unary(op.op)) op.b = second;
        } else {
          throw std::logic_error("not a step of a recipe");
        }
      },
      bound);
  return bound;
}

Term Recipe::alu(AluOp op, Term a, Term b, ElementType type) {
  return append({Alu{.op = op}, {a, b}, type});
}

Term Recipe::alu(AluOp op, Term a, std::int32_t b, ElementType type) {
  return append({Alu{.op = op, .immediate = Immediate::kB, .value = b}, {a}, type});
}

Term Recipe::alu(AluOp op, std::int32_t a, Term b) {
  return append({Alu{.op = op, .immediate = Immediate::kA, .value = a}, {b}});
}

Term Recipe::alu(const Alu& op, std::vector<Term> operands, ElementType type) {
  return append({op, std::move(operands), type});
}

Term Recipe::move(Term input) {
  input.type = bits_type(input.type);
  return alu(AluOp::kOr, input, 0, input.type);
}

Term Recipe::cast(Term input, ElementType type, ResultOverflow overflow) {
  if (is_float(input.type) || is_float(type) || type == ElementType::kBool) {
    return alu({.op = AluOp::kMove}, {input}, type);
  }
  const bool fits =
      least_of(input.type) >= least_of(type) && greatest_of(input.type) <= greatest_of(type);
  return alu({.op = AluOp::kOr,
              .immediate = Immediate::kB,
              .wrap = !fits && overflow == ResultOverflow::kWrap},
             {input}, type);
}

Term Recipe::rescale(Term input, Rescale op, const std::vector<Multiplier>& multipliers,
                     ElementType type) {
  const SharedBytes data = per_channel_data(multipliers);
  op.per_channel = data.size() > 0;
  if (!op.per_channel) {
    op.multiplier = multipliers.front().value;
    op.shift = static_cast<std::uint8_t>(multipliers.front().shift);
  }
  return append({op, {input}, type, data});
}

Term Recipe::rescale(Term input, const Rescale& op, ElementType type) {
  return append({op, {input}, type});
}

Term Recipe::convert(Term input, const Convert& op, ElementType type) {
  return append({op, {input}, type});
}

Term Recipe::clamp(Term input, IntegerRange range, ElementType type) {
  return rescale(input, {{.min = range.min, .max = range.max}}, type);
}

Term Recipe::wrap(Term input, int bits) {
  return alu(AluOp::kShiftRight, alu(AluOp::kShiftLeft, input, 32 - bits), 32 - bits);
}

Term Recipe::wrap(Term input, ElementType type) {
  if (type == ElementType::kUint8) return alu(AluOp::kAnd, input, range_of(type).max, type);
  wrap(input, 8 * size_of(type));
  steps_.back().type = type;
  return {Term::Kind::kStep, static_cast<int>(steps_.size()) - 1, type};
}

Term Recipe::look_up(Term input, const Tensor& entries) {
  return append({Table{.count = static_cast<std::uint32_t>(entries.size())},
                 {input},
                 entries.type(),
                 entries.storage()});
}

Term Recipe::requantize(Term input, std::int32_t zero_point, const Requantization& to,
                        ElementType type) {
  const SharedBytes data =
      std::visit([](const auto& factors) { return per_channel_data(factors); }, to.factors);
  const Scaling scaling{.rounding = to.rounding,
                        .input_zero_point = zero_point,
                        .output_zero_point = to.zero_point,
                        .min = to.range.min,
                        .max = to.range.max,
                        .per_channel = data.size() > 0};
  const Operation operation = std::visit(
      Overloaded{[&](const std::vector<Multiplier>& factors) -> Operation {
                   const auto [value, shift] = scaling.per_channel ? Multiplier{} : factors.front();
                   return Rescale{scaling, 0, value, static_cast<std::uint8_t>(shift)};
                 },
                 [&](const std::vector<double>& factors) -> Operation {
                   return Convert{scaling, ElementType::kFloat64, false,
                                  scaling.per_channel ? 1 : factors.front()};
                 }},
      to.factors);
  if (holds(type, to.range)) return append({operation, {input}, type, data});
  return wrap(append({operation, {input}, ElementType::kInt32, data}), type);
}

Term Recipe::extend(const Recipe& other, const std::vector<Term>& inputs) {
  const auto first = static_cast<int>(steps_.size());
  Term last;
  for (Step step : other.steps_) {
    for (Term& term : step.operands) {
      if (term.kind == Term::Kind::kStep) {
        term.index += first;
      } else if (term.kind == Term::Kind::kInput) {
        term = {inputs[term.index].kind, inputs[term.index].index, term.type};
      }
    }
    last = append(std::move(step));
  }
  return last;
}

void Recipe::fold_clamps() {
  for (int i = 1; i < std::ssize(steps_); ++i) {
    const Term previous{Term::Kind::kStep, i - 1};
    auto* rescale = std::get_if<Rescale>(&steps_[i - 1].operation);
    const Term& bounded = steps_[i].operands.front();
    if (rescale == nullptr || !steps_[i].is_bound() || !bounded.same_bits_as(previous) ||
        bounded.type != steps_[i - 1].type || bounded.type != steps_[i].type ||
        is_read(previous, i + 1)) {
      continue;
    }
    const Alu& bound = std::get<Alu>(steps_[i].operation);
    const bool from_above = bound.op == AluOp::kMin || bound.op == AluOp::kMinNumber;
    for (std::int32_t* limit : {&rescale->min, &rescale->max}) {
      *limit = from_above ? std::min(*limit, bound.value) : std::max(*limit, bound.value);
    }
    steps_.erase(steps_.begin() + i--);
    for (Step& step : steps_) {
      for (Term& term : step.operands) {
        term.index -= term.kind == Term::Kind::kStep && term.index > i ? 1 : 0;
      }
    }
  }
}

bool Recipe::has_data() const {
  return std::ranges::any_of(steps_, [](const Step& step) { return step.data.size() > 0; });
}

std::int64_t Recipe::table_bytes() const {
  std::int64_t bytes = 0;
  for (const Step& step : steps_) {
    bytes += aligned(step.per_channel() ? Conv::kOutputBlock * Scaling::kFactorBytes
                                        : std::ssize(step.data.span()));
  }
  return bytes;
}

bool Recipe::is_read(const Term& term, int from_step) const {
  return std::any_of(steps_.begin() + from_step, steps_.end(), [&](const Step& step) {
    return std::ranges::any_of(step.operands, std::bind_front(&Term::same_bits_as, term));
  });
}

Term Recipe::append(Step step) {
  steps_.push_back(std::move(step));
  return {Term::Kind::kStep, static_cast<int>(steps_.size()) - 1, steps_.back().type};
}

std::vector<int> Recipe::assign_temporaries() const {
  std::vector<int> buffers;
  std::vector<Term> held;  // By buffer.
  for (int i = 0; i + 1 < std::ssize(steps_); ++i) {
    // A step may overwrite its own operand, element by element, if the two are of one size.
    const auto is_spent = [&](const Term& term) {
      return !is_read(term, size_of(term.type) == size_of(steps_[i].type) ? i + 1 : i);
    };
    auto buffer = std::ranges::find_if(held, is_spent);
    if (buffer == held.end()) buffer = held.emplace(buffer);
    *buffer = {Term::Kind::kStep, i, steps_[i].type};
    buffers.push_back(static_cast<int>(buffer - held.begin()));
  }
  return buffers;
}

}  // namespace mlasim::lowering
