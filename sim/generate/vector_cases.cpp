#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/core/fixed_point.hpp"
#include "sim/generate/cases.hpp"
#include "sim/generate/operand_walk.hpp"

namespace mlasim::generation {
namespace {

using enum ElementType;

constexpr std::int64_t kMostElements = 140;

/// Bits of magnitude.
int magnitude_bits(ElementType type) { return 8 * size_of(type) - 1; }

/// Gives an elementwise operation its input and output, which are now and then the same bytes.
void draw_operands(Workspace& space, const Extents& shape, Operand& input, Operand& output,
                   const Values& values) {
  if (size_of(input.type) == size_of(output.type) && space.dice.one_in(5)) {
    output = space.output(output.type, shape, values);
    input = {input.type, output.address, output.strides};
  } else {
    input = space.input(input.type, shape, values);
    output = space.output(output.type, shape);
  }
}

void draw_scaling(Dice& dice, Scaling& op) {
  op.shape = corner_shape(dice, kMostElements);
  op.rounding = dice.any<Rounding>();
  op.per_channel = dice.one_in(3);
  if (!is_float(op.input.type)) op.input_zero_point = corner_zero_point(dice, op.input.type);
  if (is_float(op.output.type)) return;
  op.output_zero_point = corner_zero_point(dice, op.output.type);
  if (dice.one_in(3)) {
    const auto [min, max] = std::minmax({corner_zero_point(dice, op.output.type),
                                         static_cast<std::int32_t>(corner_value(dice, kInt16))});
    op.min = min;
    op.max = max;
  }
}

struct Factor {
  std::int32_t multiplier = 1;
  std::int32_t shift = 0;
};

/// About 2^-`drop`. A small odd multiple of a power of two makes one result in a few a tie.
Factor draw_factor(Dice& dice, int drop) {
  Factor factor;
  if (dice.one_in(10)) {
    factor.multiplier = static_cast<std::int32_t>(corner_value(dice, kInt32));
    factor.shift = dice.pick({0, 1, 31, 32, kMaxShift, dice.between(0, kMaxShift)});
    return factor;
  }
  const std::int64_t odd = dice.pick({1, 1, 3});
  const std::int64_t power = dice.pick({0, 29, 29, dice.between(0, 29)});
  factor.multiplier = dice.one_in(3) ? dice.between(1 << 30, IntegerRange{}.max) : odd << power;
  const int width = std::bit_width(static_cast<std::uint32_t>(factor.multiplier));
  factor.shift = std::clamp(width - 1 + drop, 0, kMaxShift);
  if (dice.one_in(5)) factor.multiplier = -factor.multiplier;
  return factor;
}

/// What makes `op` worth testing as the second operand.
Values second_operands(Dice& dice, AluOp op, ElementType type) {
  const bool shifts =
      op == AluOp::kShiftLeft || op == AluOp::kShiftRight || op == AluOp::kRoundShiftRight;
  if (!shifts && op != AluOp::kDivide) return corner_values(dice, type);
  return [&dice, type] {
    return dice.pick({dice.between(1, 4), dice.between(1, 4), dice.between(-1, 33),
                      dice.between(61, 65), corner_value(dice, type)});
  };
}

}  // namespace

void add_case(Workspace& space, Rescale op) {
  Dice& dice = space.dice;
  op.input.type = dice.one_in(2) ? kInt32 : lane_type(dice);
  op.output.type = lane_type(dice);
  draw_scaling(dice, op);
  op.left_shift = dice.pick({0, 0, 0, 0, dice.between(1, 20), dice.between(1, 31)});

  // Most results stay in range, where their rounding shows, and the rest saturate on either side.
  const int drop = static_cast<int>(dice.pick({1, 1, 2, 3, dice.between(0, 20)}));
  const int bits = std::min(magnitude_bits(op.output.type) + drop, 31 - op.left_shift);
  const Values values = [&] {
    return dice.one_in(5) ? corner_value(dice, op.input.type)
                          : op.input_zero_point + signed_value(dice, bits + dice.between(-2, 1));
  };
  if (op.per_channel) {
    const Contents factors = packed(op.shape[3], Scaling::kFactorBytes, [&] {
      Factor factor = draw_factor(dice, drop + op.left_shift);
      if (dice.one_in(16)) factor.shift = dice.pick({-1, kMaxShift + 1, 256, IntegerRange{}.min});
      return std::bit_cast<std::int64_t>(factor);
    });
    op.factors = space.stage(space.core(), factors).local();
  } else {
    const Factor factor = draw_factor(dice, drop + op.left_shift);
    op.multiplier = dice.one_in(40) ? 0 : factor.multiplier;
    op.shift = factor.shift;
  }
  draw_operands(space, op.shape, op.input, op.output, values);
  space.add(op);
}

void add_case(Workspace& space, Convert op) {
  Dice& dice = space.dice;
  op.input.type = dice.one_in(2) ? kFloat32 : lane_type(dice);
  op.output.type = op.input.type != kFloat32 && dice.one_in(2) ? kFloat32 : lane_type(dice);
  draw_scaling(dice, op);
  op.precision = dice.pick<ElementType>({kFloat32, kFloat64});
  op.divide = dice.one_in(2);
  const auto factor = [&] {
    const auto digits = dice.pick<double>({1, 1, 3, 0.1, -1});
    return std::ldexp(digits, static_cast<int>(dice.between(-3, 3)));
  };
  if (op.per_channel) {
    const Values factors = [&] { return std::bit_cast<std::int64_t>(factor()); };
    op.factors =
        space.stage(space.core(), packed(op.shape[3], Scaling::kFactorBytes, factors)).local();
  } else {
    op.factor = factor();
  }
  draw_operands(space, op.shape, op.input, op.output, corner_values(dice, op.input.type));
  space.add(op);
}

void add_case(Workspace& space, Alu op) {
  Dice& dice = space.dice;
  op.op = dice.any_up_to(AluOp::kLeadingZeros);
  op.shape = corner_shape(dice, kMostElements);
  op.immediate = dice.one_in(2) ? Immediate::kNone : dice.any<Immediate>();
  const bool wide = op.op == AluOp::kMulHigh && !dice.one_in(4);
  const auto type = [&] { return wide ? kInt32 : lane_type(dice); };
  op.output.type = type();

  if (op.immediate == Immediate::kB) {
    op.value = static_cast<std::int32_t>(second_operands(dice, op.op, type())());
  } else if (op.op != AluOp::kLeadingZeros) {
    op.b.type = type();
    op.b = space.input(op.b.type, op.shape, second_operands(dice, op.op, op.b.type));
  }
  if (op.immediate == Immediate::kA) {
    op.value = static_cast<std::int32_t>(corner_value(dice, type()));
    op.output = space.output(op.output.type, op.shape);
  } else {
    op.a.type = type();
    draw_operands(space, op.shape, op.a, op.output, corner_values(dice, op.a.type));
  }
  space.add(op);
}

void add_case(Workspace& space, Table op) {
  Dice& dice = space.dice;
  op.input.type = byte_type(dice);
  op.output.type = dice.one_in(10) ? kInt64 : lane_type(dice);
  if (space.options.allows<Convert>() && dice.one_in(6)) {
    op.output.type = dice.pick<ElementType>({kFloat32, kFloat64});
  }
  const Contents entries = random_bytes(dice, Table::kEntries * size_of(op.output.type));
  op.entries = space.source(space.core(), entries).local();

  if (size_of(op.output.type) <= 2 && dice.one_in(2)) {
    std::array<std::uint8_t, Table::kEntries> every{};
    std::iota(every.begin(), every.end(), 0);
    dice.shuffle(every);
    const auto bytes = std::as_bytes(std::span(every));
    op.shape[3] = Table::kEntries;
    op.input.address = space.stage(space.core(), {bytes.begin(), bytes.end()}).local();
    op.input.strides[3] = 1;
    op.output = space.output(op.output.type, op.shape);
  } else {
    op.shape = corner_shape(dice, kMostElements / 2);
    draw_operands(space, op.shape, op.input, op.output, corner_values(dice, op.input.type));
  }
  space.add(op);
}

void add_case(Workspace& space, Reduce op) {
  Dice& dice = space.dice;
  const ElementType input = lane_type(dice);
  const ElementType output = dice.pick<ElementType>({input, kInt32, lane_type(dice)});
  op.op = dice.any_up_to(Reduction::kMin);
  op.shape = corner_shape(dice, kMostElements);
  op.accumulate = dice.one_in(3);
  // With corners in every row, a maximum would be the same whichever element was missed.
  const Values noise = [&] { return static_cast<std::int64_t>(dice.bits()); };
  op.input = space.input(input, op.shape, dice.one_in(2) ? noise : corner_values(dice, input));
  op.output = space.output(output, reduced(op.shape),
                           op.accumulate ? corner_values(dice, output) : nullptr);
  space.add(op);
}

}  // namespace mlasim::generation
