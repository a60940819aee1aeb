#include <algorithm>

#include "sim/generate/cases.hpp"
#include "sim/generate/operand_walk.hpp"

namespace mlasim::generation {
namespace {

using enum ElementType;

constexpr std::int64_t kMostOutputs = 200;
constexpr std::int64_t kMostInputBytes = 500;
constexpr std::int64_t kMostWeights = 1200;

/// Draws a window, and the pixels that it gives: those that fit, and now and then one too many.
void draw_window(Dice& dice, Window& window, Extents& shape) {
  const bool pointwise = dice.one_in(5);
  window = {};
  shape[0] = dice.pick({1, 1, 2});
  for (const int axis : {0, 1}) {
    window.input[axis] = dice.one_in(40) ? 0 : dice.between(1, 6);
    if (!pointwise) {
      window.size[axis] = dice.pick({1, 2, 3, 3, dice.between(1, 5)});
      window.stride[axis] = dice.pick({1, 1, 2, 2, 3});
      window.dilation[axis] = dice.pick({1, 1, 2});
      window.pad[axis] = dice.pick({0, 1, dice.between(0, window.size[axis])});
    }
    const std::int64_t reach = (window.size[axis] - 1) * window.dilation[axis] + 1;
    const std::int64_t slack = window.input[axis] + 2 * window.pad[axis] - reach;
    shape[axis + 1] = std::max<std::int64_t>(slack, 0) / window.stride[axis] + 1;
    if (dice.one_in(6)) ++shape[axis + 1];
  }
}

/// Beside the limits of a 24-bit and a 32-bit accumulator, so that a sum carries across them.
Values accumulators(Dice& dice) {
  return [&dice] {
    const std::int64_t limit = std::int64_t{1} << dice.pick({0, 15, 23, 24, 31, 31});
    const std::int64_t edge = dice.one_in(2) ? limit : -limit;
    return dice.one_in(5) ? corner_value(dice, kInt32) : edge + signed_value(dice, 12);
  };
}

void draw_start(Workspace& space, ArrayProduct& op) {
  Dice& dice = space.dice;
  op.start = dice.any<Start>();
  if (op.start == Start::kBias) {
    op.bias = space.source(space.core(), packed(op.shape[3], 4, accumulators(dice))).local();
  }
  op.output = space.output(kInt32, op.shape,
                           op.start == Start::kOutput ? accumulators(dice) : nullptr, true);
}

void draw_product(Workspace& space, ArrayProduct& op, const Extents& input, std::int64_t weights) {
  Dice& dice = space.dice;
  const ElementType type = byte_type(dice);
  op.input = space.input(type, input, corner_values(dice, type), true);
  op.input_zero_point = static_cast<std::int16_t>(corner_zero_point(dice, type));
  op.weight_type = byte_type(dice);
  op.weight_zero_point = static_cast<std::int16_t>(corner_zero_point(dice, op.weight_type));
  op.weights =
      space.source(space.core(), packed(weights, 1, corner_values(dice, op.weight_type))).local();
  draw_start(space, op);
}

/// Enough products of 255 x 255 to pass 24 bits with no help from a bias.
void draw_deep_sum(Workspace& space, Conv& op) {
  Dice& dice = space.dice;
  op.shape[3] = corner_count(dice, Conv::kOutputBlock);
  op.input_channels = dice.between(259, 272);
  const auto extremes = [&](ElementType type, std::int16_t& zero_point, std::int64_t count) {
    auto [value, opposite] = range_of(type);
    if (dice.one_in(2)) std::swap(value, opposite);
    zero_point = static_cast<std::int16_t>(opposite);
    return space.stage(space.core(), Contents(count, static_cast<std::byte>(value))).local();
  };
  op.input = {byte_type(dice), {}, {0, 0, 0, 1}};
  op.input.address = extremes(op.input.type, op.input_zero_point, op.input_channels);
  op.weight_type = byte_type(dice);
  op.weights = extremes(op.weight_type, op.weight_zero_point,
                        Conv::weight_count(op.shape[3], 1, op.input_channels));
  draw_start(space, op);
}

bool is_small(const auto& op, int input_bytes) {
  return elements_of(op.shape) <= kMostOutputs &&
         elements_of(windowed_input(op)) * input_bytes <= kMostInputBytes;
}

}  // namespace

void add_case(Workspace& space, Conv op) {
  Dice& dice = space.dice;
  if (dice.one_in(6)) {
    draw_deep_sum(space, op);
    return space.add(op);
  }
  const auto weights = [&] {
    return Conv::weight_count(op.shape[3], op.window.taps(), op.input_channels);
  };
  // The channels are drawn first, or the limits would favour few.
  op.shape[3] = corner_count(dice, dice.one_in(2) ? 8 : 33);
  op.input_channels = corner_count(dice, dice.one_in(2) ? 5 : 20);
  do {
    draw_window(dice, op.window, op.shape);
  } while (!is_small(op, 1) || weights() > kMostWeights);
  draw_product(space, op, windowed_input(op), weights());
  space.add(op);
}

void add_case(Workspace& space, Depthwise op) {
  Dice& dice = space.dice;
  op.multiplier = dice.pick({1, 1, 2, 3});
  op.shape[3] = op.multiplier * corner_count(dice, dice.one_in(2) ? 4 : 34 / op.multiplier);
  do {
    draw_window(dice, op.window, op.shape);
  } while (!is_small(op, 1));
  draw_product(space, op, windowed_input(op), op.shape[3] * op.window.taps());
  space.add(op);
}

void add_case(Workspace& space, Pool op) {
  Dice& dice = space.dice;
  const ElementType input = lane_type(dice);
  const ElementType output = dice.one_in(2) ? input : lane_type(dice);
  op.op = dice.any_up_to(Reduction::kMin);
  op.shape[3] = corner_count(dice, dice.one_in(2) ? 4 : 18);
  do {
    draw_window(dice, op.window, op.shape);
  } while (!is_small(op, size_of(input)));
  op.pad_value = dice.pick({0, corner_value(dice, input), corner_value(dice, kInt32)});
  op.accumulate = dice.one_in(3);
  op.input = space.input(input, windowed_input(op), corner_values(dice, input), true);
  op.output =
      space.output(output, op.shape, op.accumulate ? corner_values(dice, output) : nullptr, true);
  space.add(op);
}

}  // namespace mlasim::generation
