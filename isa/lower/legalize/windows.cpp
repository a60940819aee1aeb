// Convolutions and pools.

#include "isa/lower/legalize/accumulators.hpp"
#include "isa/lower/legalize/legalizations.hpp"

namespace mlasim::lowering {
namespace {

std::int32_t padding_value(const Node& pad) {
  return static_cast<std::int32_t>(pad.get<std::int64_t>("value"));
}

bool is_padded(const std::array<WindowAxis, 2>& window) {
  return std::ranges::any_of(
      window, [](const WindowAxis& axis) { return axis.pad_before + axis.pad_after > 0; });
}

/// A kernel with the node's window, which reaches through a fused pad to that pad's input.
Kernel& add_windowed(Legalizer& to, Head head) {
  head.window = window_of(to.graph(), to.node());
  const Node* pad = to.fused_node();
  if (pad != nullptr) {
    for (const Axis axis : {kRows, kColumns}) {
      head.window[axis - kRows].pad_before += pad->get<Shape>("before")[axis];
    }
  }
  Kernel& kernel =
      to.add_kernel(to.output(), {pad != nullptr ? to.view_of(pad->inputs[0]) : to.input(0)});
  kernel.head = std::move(head);
  return kernel;
}

template <class Op>
Head product(const Legalizer& to, std::int64_t group_inputs, std::int64_t group_outputs) {
  const GraphTensor& weights = to.operand(1);
  const bool has_bias = to.node().inputs.size() > 2;
  const Op operation{{.weight_type = weights.type,
                      .start = has_bias ? Start::kBias : Start::kZero,
                      .input_zero_point = static_cast<std::int16_t>(zero_point_of(to.operand(0))),
                      .weight_zero_point = static_cast<std::int16_t>(zero_point_of(weights))}};
  return {.operation = operation,
          .group_inputs = group_inputs,
          .group_outputs = group_outputs,
          .weights = weights.constant,
          .bias = has_bias ? to.operand(2).constant : std::nullopt,
          .layout = std::is_same_v<Op, Conv> ? Head::Layout::kFilters : Head::Layout::kTaps};
}

void requantize_sums(const Legalizer& to, Kernel& kernel) {
  kernel.recipe.requantize(accumulated(to, kernel.recipe).first, 0,
                           requantization_of(to.graph(), to.node()), to.result().type);
}

Head pool(const Legalizer& to, Reduction op, std::int32_t neutral) {
  return {
      Pool{.op = op,
           .pad_value = to.fused_node() != nullptr ? padding_value(*to.fused_node()) : neutral}};
}

/// For each output pixel, how many of its taps are not padding.
Tensor tap_counts(const std::array<WindowAxis, 2>& window, const Shape& input,
                  const Shape& output) {
  const auto inside = [&](Axis axis, std::int64_t position) {
    const WindowAxis& along = window[axis - kRows];
    const std::int64_t first = position * along.stride - along.pad_before;
    return std::min(first + along.size, input[axis]) - std::max<std::int64_t>(first, 0);
  };
  std::vector<std::int64_t> counts;
  for (std::int64_t row = 0; row < output[kRows]; ++row) {
    for (std::int64_t column = 0; column < output[kColumns]; ++column) {
      counts.push_back(inside(kRows, row) * inside(kColumns, column));
    }
  }
  return Tensor::from(ElementType::kInt32, {1, output[kRows], output[kColumns], 1}, counts);
}

}  // namespace

void conv_2d(Legalizer& to) {
  const Shape& weights = to.operand(1).shape;
  const std::int64_t groups = to.operand(0).shape[kChannels] / weights.back();
  requantize_sums(to,
                  add_windowed(to, product<Conv>(to, weights.back(), weights.front() / groups)));
}

void depthwise_conv_2d(Legalizer& to) {
  const std::int64_t multiplier = to.result().shape[kChannels] / to.operand(0).shape[kChannels];
  requantize_sums(to, add_windowed(to, product<Depthwise>(to, 1, multiplier)));
}

void fully_connected(Legalizer& to) {
  const Shape& weights = to.operand(1).shape;
  View input = to.input(0);
  input.frame = to.output().frame;
  input.frame[kChannels] = weights.back();
  Kernel& kernel = to.add_kernel(to.output(), {input});
  kernel.head = product<Conv>(to, weights.back(), weights.front());
  requantize_sums(to, kernel);
}

void average_pool_2d(Legalizer& to) {
  const std::array<WindowAxis, 2> window = window_of(to.graph(), to.node());
  const ElementType type = to.result().type;
  const IntegerRange range = activation_range(to.graph(), to.node());
  const Rounding rounding = one_step_rounding(to.node());
  const bool one_step = range == range_of(type) && rounding == Rounding::kTiesAway;

  Kernel& kernel = add_windowed(to, pool(to, Reduction::kSum, 0));
  Recipe& recipe = kernel.recipe;
  const Term sums = accumulated(to, recipe).first;
  const auto divide_by = [&](auto count) {
    Term average = recipe.alu(AluOp::kDivide, sums, count, one_step ? type : ElementType::kInt32);
    if (rounding != Rounding::kTiesAway) {
      average = rerounded(recipe, sums, count, average, rounding);
    }
    if (!one_step) recipe.clamp(average, range, type);
  };
  if (!is_padded(window)) return divide_by(saturate(window[0].size * window[1].size));
  kernel.inputs.push_back(to.constant(tap_counts(window, to.operand(0).shape, to.result().shape)));
  kernel.inputs.back().repeats = {true, false, false, true};
  divide_by(to.term(kernel, 1));
}

void max_pool_2d(Legalizer& to) {
  const ElementType type = to.result().type;
  const IntegerRange range = activation_range(to.graph(), to.node());
  Kernel& kernel = add_windowed(to, pool(to, Reduction::kMax, range_of(type).min));
  if (range != range_of(type)) kernel.recipe.clamp(kSums, range, type);
}

// The array pads with the input's zero point. A pool pads with any one value, so it must have no
// padding of its own.
bool absorbs(const Graph& graph, const Node& reader, const Node& pad) {
  const auto only_pixels = [](const Shape& widths) {
    return widths.size() == kAxes.size() && widths[kBatch] == 0 && widths[kChannels] == 0;
  };
  if (!only_pixels(pad.get<Shape>("before")) || !only_pixels(pad.get<Shape>("after"))) return false;
  const std::string_view op = reader.op->name;
  if (op == "tflite.conv_2d" || op == "tflite.depthwise_conv_2d") {
    return padding_value(pad) == zero_point_of(graph.tensor(reader.inputs[0]));
  }
  return (op == "tflite.average_pool_2d" || op == "tflite.max_pool_2d") &&
         !is_padded(window_of(graph, reader));
}

}  // namespace mlasim::lowering
