#include "sim/trace/diagnosis/variants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "isa/program/base_subset.hpp"
#include "kernels/core/fixed_point.hpp"
#include "kernels/core/overloaded.hpp"

namespace mlasim::trace {
namespace {

/// A way to get the arithmetic wrong. The default is the right one.
struct Variant {
  std::optional<Rounding> rounding;
  bool saturates = true;
  bool clamps = true;  ///< To the instruction's own min and max.
  bool keeps_sign = true;
  bool input_zero_point = true;
  bool output_zero_point = true;
};

/// One element of a rescale, a convert, or an ALU's rounding operation.
class Calculator {
 public:
  Calculator(const NotedInstruction& instruction, const Contents& memory, Variant variant)
      : instruction_(instruction), memory_(memory), variant_(variant) {}

  std::int64_t result(std::int64_t index) const {
    return std::visit(Overloaded{[&](const Rescale& op) { return rescale(op, index); },
                                 [&](const Convert& op) { return convert(op, index); },
                                 [&](const Alu& op) { return alu(op, index); },
                                 [](const auto&) { return std::int64_t{0}; }},
                      instruction_.operation);
  }

 private:
  std::uint64_t bits(std::uint64_t address, int size) const {
    std::uint64_t value = 0;
    for (int i = 0; i < size; ++i) {
      const auto found = memory_.find(address + i);
      if (found != memory_.end()) value |= std::uint64_t{found->second} << (8 * i);
    }
    return value;
  }
  static std::uint64_t factor_address(const Scaling& op, std::int64_t index) {
    return op.factors.offset + index % op.shape[3] * Scaling::kFactorBytes;
  }
  std::uint64_t input_bits(const Layout& input, std::int64_t index) const {
    return bits(input.address(index * input.element_bytes()), input.element_bytes());
  }
  std::int64_t integer(const Layout& input, std::int64_t index) const {
    const std::uint64_t raw = input_bits(input, index);
    if (!variant_.keeps_sign) return static_cast<std::int64_t>(raw);
    return as_integer(input.type.value_or(ElementType::kUint8), raw);
  }
  std::int64_t centred(const Scaling& op, std::int64_t index) const {
    return integer(instruction_.inputs.front(), index) -
           (variant_.input_zero_point ? op.input_zero_point : 0);
  }
  std::int64_t stored(std::int64_t value, ElementType type) const {
    return variant_.saturates ? saturate(value, range_of(type)) : as_integer(type, value);
  }
  std::int64_t finished(const Scaling& op, std::int64_t rounded) const {
    const std::int64_t value = rounded + (variant_.output_zero_point ? op.output_zero_point : 0);
    return stored(variant_.clamps ? saturate(value, {op.min, op.max}) : value, op.output.type);
  }

  std::int64_t rescale(const Rescale& op, std::int64_t index) const {
    Multiplier by{op.multiplier, op.shift};
    if (op.per_channel) by = std::bit_cast<Multiplier>(bits(factor_address(op, index), 8));
    by.shift = std::clamp(by.shift, 0, kMaxShift);
    const auto x = static_cast<std::int32_t>(centred(op, index) << (op.left_shift & 31));
    return finished(op, scale(x, by, variant_.rounding.value_or(op.rounding)));
  }

  std::int64_t convert(const Convert& op, std::int64_t index) const {
    const auto raw = static_cast<std::uint32_t>(input_bits(instruction_.inputs.front(), index));
    const double x = is_float(op.input.type) ? std::bit_cast<float>(raw)
                                             : static_cast<double>(centred(op, index));
    const double factor =
        op.per_channel ? std::bit_cast<double>(bits(factor_address(op, index), 8)) : op.factor;
    double y = op.divide ? x / factor : x * factor;
    if (op.precision == ElementType::kFloat32) y = static_cast<float>(y);
    return finished(op, to_integer(y, variant_.rounding.value_or(op.rounding), 0, {}));
  }

  std::int64_t alu(const Alu& op, std::int64_t index) const {
    const auto operand = [&](Immediate which, const Layout& layout) {
      return std::int64_t{
          op.immediate == which ? op.value : static_cast<std::int32_t>(integer(layout, index))};
    };
    const std::int64_t a = operand(Immediate::kA, instruction_.inputs.front());
    const std::int64_t b = operand(Immediate::kB, instruction_.inputs.back());
    const std::int64_t value =
        op.op == AluOp::kMulHigh
            ? round_shift(a * b, 31, variant_.rounding.value_or(Rounding::kSingle))
            : round_shift(a, saturate(b, {0, kMaxShift}),
                          variant_.rounding.value_or(Rounding::kTiesAway));
    return stored(value, op.output.type);
  }

  const NotedInstruction& instruction_;
  const Contents& memory_;
  Variant variant_;
};

}  // namespace

bool has_variants(const Operation& operation) {
  if (beyond_base_subset(operation)) return false;
  const auto* alu = std::get_if<Alu>(&operation);
  if (alu != nullptr) return alu->op == AluOp::kMulHigh || alu->op == AluOp::kRoundShiftRight;
  return std::holds_alternative<Rescale>(operation) || std::holds_alternative<Convert>(operation);
}

std::optional<Field> reproducing_variant(const NotedInstruction& instruction,
                                         const Contents& memory,
                                         std::span<const ValuePair> values) {
  const auto gives = [&](Variant variant, std::int64_t ValuePair::* side = &ValuePair::actual) {
    const Calculator calculator(instruction, memory, variant);
    return std::ranges::all_of(
        values, [&](const ValuePair& pair) { return calculator.result(pair.index) == pair.*side; });
  };
  if (!gives({}, &ValuePair::expected) || gives({})) return std::nullopt;
  const auto answer = [&](const char* kind, std::string_view fault) {
    return Field{kind, fmt::format("{} reproduces all {} values", fault, values.size())};
  };

  std::vector<std::string_view> roundings;
  for (std::size_t i = 0; i < names(Rounding{}).size(); ++i) {
    const auto rounding = static_cast<Rounding>(i);
    if (gives({rounding})) roundings.push_back(name_of(rounding));
  }
  if (!roundings.empty()) {
    return answer("rounding", fmt::format("rounding: '{}'", fmt::join(roundings, "' or '")));
  }
  if (gives({.clamps = false})) return answer("saturation", "saturation: ignoring min and max");
  if (gives({.saturates = false, .clamps = false})) {
    return answer("saturation", "missing saturation: wrapping");
  }
  if (gives({.keeps_sign = false})) return answer("sign", "a lost sign: an unsigned input");
  if (gives({.input_zero_point = false})) {
    return answer("zero-point", "leaving out the input's zero point");
  }
  if (gives({.output_zero_point = false})) {
    return answer("zero-point", "leaving out the output's zero point");
  }
  return std::nullopt;
}

std::int64_t as_integer(ElementType type, std::uint64_t bits) {
  return dispatch(type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) return static_cast<std::int64_t>(static_cast<T>(bits));
    return static_cast<std::int64_t>(bits);
  });
}

}  // namespace mlasim::trace
