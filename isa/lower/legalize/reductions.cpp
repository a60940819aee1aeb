// Operators that combine whole axes.

#include "isa/lower/legalize/accumulators.hpp"
#include "isa/lower/legalize/legalizations.hpp"
#include "kernels/core/fixed_point_math.hpp"

namespace mlasim::lowering {
namespace {

using enum AluOp;
using enum ElementType;

/// The frames before and after each pass that takes `shape` to `kept`. One will do for the pixels
/// of an image or for the last axis; otherwise each run of neighbouring axes has its own.
std::vector<std::pair<Index, Index>> passes_between(Shape shape, const Shape& kept) {
  const Index ratio = steps_in(frame_of(shape), frame_of(kept));
  if (ratio[kBatch] == 1 && (ratio[kChannels] == 1 || pixels(ratio) == 1)) {
    return {{frame_of(shape), frame_of(kept)}};
  }
  std::vector<std::pair<Index, Index>> passes;
  for (std::size_t first = 0; first < shape.size(); ++first) {
    if (shape[first] == kept[first]) continue;
    std::size_t end = first;
    while (end < shape.size() && kept[end] == 1) ++end;
    const Index before = frame_around(shape, first, end);
    std::fill_n(&shape[first], end - first, 1);
    passes.emplace_back(before, frame_around(shape, first, end));
  }
  return passes;
}

View along_channels(View row_values) {
  row_values.repeats[kChannels] = true;
  return row_values;
}

/// e^-d in Q0, over 2^`shift`, for each distance d below the greatest of a row.
Tensor exponentials(const Legalizer& to, int shift) {
  auto entries = to.node().get<std::vector<std::int64_t>>("table");
  if (entries.empty()) {
    const auto [multiplier, left_shift, radius] = softmax_scaling_of(to.graph(), to.node());
    for (std::int32_t distance = 0; distance < Table::kEntries && distance <= radius; ++distance) {
      entries.push_back(exp_of_negative(multiply_high(-distance << left_shift, multiplier)));
    }
    entries.resize(Table::kEntries);
  }
  for (std::int64_t& entry : entries) entry = round_shift(entry, shift, Rounding::kTiesAway);
  return Tensor::from(kInt32, {Table::kEntries}, entries);
}

/// 1 / m in Q0, for the mantissa m in [1, 2) of `sum`. Three steps of Newton's method,
/// r += r (1 - h r), find r = 1 / h in Q2 for h = m / 2, from r = 48/17 - 32/17 h.
void invert_mantissa(Recipe& recipe, Term sum) {
  constexpr std::int64_t kOneQ2 = 1 << 29;
  constexpr auto kIntercept = static_cast<std::int32_t>(divide_to_nearest(48 * kOneQ2, 17));
  constexpr auto kSlope = static_cast<std::int32_t>(divide_to_nearest(-32 * kOneQ2, 17));
  const Term mantissa = recipe.alu(kShiftLeft, sum, recipe.alu(kLeadingZeros, sum, 0));
  const Term half = recipe.alu(kAnd, recipe.alu(kShiftRight, mantissa, 1), IntegerRange{}.max);
  Term inverse = recipe.alu(kAdd, recipe.alu(kMulHigh, half, kSlope), kIntercept);
  for (int step = 0; step < 3; ++step) {
    const Term error = recipe.alu(kSub, kOneQ2, recipe.alu(kMulHigh, half, inverse));
    inverse =
        recipe.alu(kAdd, inverse, recipe.alu(kShiftLeft, recipe.alu(kMulHigh, inverse, error), 2));
  }
  recipe.rescale(inverse, {{}, 0, /*multiplier=*/2});
}

}  // namespace

Kernel& add_reduction(Legalizer& to, Reduction op, const View& input, const View& output) {
  Kernel& kernel = to.add_kernel(output, {input});
  if (output.frame[kChannels] < input.frame[kChannels]) {
    kernel.head = {.operation = Reduce{.op = op}, .group_inputs = input.frame[kChannels]};
  } else {
    const auto [batch, rows, columns, channels] = steps_in(input.frame, output.frame);
    kernel.head = {Pool{.op = op}, {WindowAxis{.size = rows}, WindowAxis{.size = columns}}};
  }
  return kernel;
}

void mean(Legalizer& to) {
  const GraphTensor& input = to.operand(0);
  const std::vector<bool> reduced = reduced_axes(to.graph(), to.node());
  Shape kept = input.shape;
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    if (reduced[axis]) kept[axis] = 1;
  }
  const auto passes = passes_between(input.shape, kept);
  ValueId sums = to.input(0).value;
  for (const auto& [before, after] : std::span(passes).first(passes.size() - 1)) {
    sums = add_reduction(to, Reduction::kSum, {sums, before}, to.temporary(kInt32, after))
               .output.value;
  }
  // Each element's zero point is taken from the sum at once, wrapping as the sum does.
  const auto zero_points = static_cast<std::int32_t>(element_count(input.shape) /
                                                     element_count(kept) * zero_point_of(input));
  Kernel& last = add_reduction(to, Reduction::kSum, {sums, passes.back().first},
                               {to.output().value, passes.back().second});
  const auto [total, offset] = accumulated(to, last.recipe, zero_points);
  last.recipe.requantize(total, offset, requantization_of(to.graph(), to.node()), to.result().type);
}

// With the sum of a row's exponentials as m x 2^e, each result is its own exponential x (1 / m) /
// 2^e.
void softmax(Legalizer& to) {
  constexpr int kSumIntegerBits = 12;
  const ElementType type = to.result().type;
  const View input = to.input(0);
  const Index rows = Box{{}, input.frame}.with(kChannels, 0, 1).extents;
  const View greatest = to.temporary(to.operand(0).type, rows);
  const auto exponential = [&](Kernel& kernel, int shift) {
    const Term distance = kernel.recipe.alu(kSub, to.term(kernel, 1), to.term(kernel, 0), kUint8);
    return kernel.recipe.look_up(distance, exponentials(to, shift));
  };

  add_reduction(to, Reduction::kMax, input, greatest);
  const View terms = to.temporary(kInt32, input.frame);
  exponential(to.add_kernel(terms, {input, along_channels(greatest)}), kSumIntegerBits);
  const View sum = to.temporary(kInt32, rows);
  add_reduction(to, Reduction::kSum, terms, sum);

  const View inverse = to.temporary(kInt32, rows);
  Kernel& inverting = to.add_kernel(inverse, {sum});
  invert_mantissa(inverting.recipe, to.term(inverting, 0));
  const View shift = to.temporary(kInt32, rows);
  Kernel& measuring = to.add_kernel(shift, {sum});
  measuring.recipe.alu(kSub, kSumIntegerBits + 31 - 8 * size_of(type),
                       measuring.recipe.alu(kLeadingZeros, to.term(measuring, 0), 0));

  Kernel& last = to.add_kernel(to.output(), {input, along_channels(greatest),
                                             along_channels(inverse), along_channels(shift)});
  const Term product = last.recipe.alu(kMulHigh, exponential(last, 0), to.term(last, 2));
  last.recipe.alu(kAdd, last.recipe.alu(kRoundShiftRight, product, to.term(last, 3)),
                  range_of(type).min, type);
}

}  // namespace mlasim::lowering
