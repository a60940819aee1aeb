// The primitives that combine many elements: reductions, pools, convolutions and matrix products.

#include "isa/lower/legalize/legalizations.hpp"
#include "kernels/core/error.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "kernels/graph/operators/core/core.hpp"
#include "kernels/graph/primitives.hpp"

namespace mlasim::lowering {
namespace {

Reduction reduction_of(const Legalizer& to) {
  using enum Reduction;
  const auto op = static_cast<std::size_t>(to.node().choice<Fold>("op"));
  return is_float(to.result().type)
             ? std::array{kSum, kProduct, kMin, kMax, kMinNumber, kMaxNumber}.at(op)
             : std::array{kSum, kProduct, kMin, kMax, kMin, kMax}.at(op);
}

/// A least or a greatest value needs no wider type than its own.
void keep_in_accumulator(const Legalizer& to, Kernel& kernel) {
  const ElementType input = to.operand(0).type;
  const ElementType result = to.result().type;
  const ElementType sums =
      to.node().choice<Fold>("op") > Fold::kProduct ? result : accumulator_for(input, result);
  kernel.head->input_type = input;
  kernel.head->sums_type = sums;
  if (sums != result) {
    kernel.recipe.cast({Term::Kind::kSums, 0, sums}, result, ResultOverflow::kWrap);
  }
}

/// The frames before and after one pass that reduces `shape` to `kept`, if one will do.
std::optional<std::pair<Index, Index>> one_pass(const Shape& shape, const Shape& kept) {
  const Index ratio = steps_in(frame_of(shape), frame_of(kept));
  if (ratio[kBatch] == 1 && (pixels(ratio) == 1 || (ratio[kChannels] == 1 && shape.back() > 1))) {
    return std::pair(frame_of(shape), frame_of(kept));
  }
  const std::size_t first = std::ranges::mismatch(shape, kept).in1 - shape.begin();
  std::size_t end = first;
  while (end < shape.size() && kept[end] == 1) ++end;
  Index before = frame_around(shape, first, end);
  Index after = frame_around(kept, first, end);
  if (before[kChannels] != after[kChannels]) return std::nullopt;
  if (before[kChannels] > 1) return std::pair(before, after);
  return std::pair(Index{1, 1, before[kRows], before[kColumns]}, Index{1, 1, before[kRows], 1});
}

/// The integer that surrounds the current node's image, if a core.pad of its pixels alone made it.
struct Surround {
  const Node* pad = nullptr;
  std::int64_t value = 0;
};

std::optional<Surround> surround_of(const Legalizer& to) {
  const Node* pad = to.private_writer(to.node().inputs.front());
  if (!to.machine().compiler.fuse_padding || pad == nullptr || pad->op->name != "core.pad") {
    return std::nullopt;
  }
  const std::optional<Tensor>& value = to.graph().tensor(pad->inputs[1]).constant;
  const auto only_pixels = [&](std::string_view side) {
    return pad->get<Shape>(side)[kBatch] == 0 && pad->get<Shape>(side)[kChannels] == 0;
  };
  if (!value || is_float(value->type()) || is_wide_integer(value->type()) ||
      !only_pixels("before") || !only_pixels("after")) {
    return std::nullopt;
  }
  return Surround{pad, value->integers().front()};
}

/// A kernel with the node's window, which reaches through `surround` to the image within.
Kernel& add_windowed(Legalizer& to, Head head, const std::optional<Surround>& surround) {
  head.window = operators::core_window_of(to.graph(), to.node());
  if (surround) {
    to.absorb(*surround->pad);
    for (const Axis axis : {kRows, kColumns}) {
      head.window[axis - kRows].pad_before += surround->pad->get<Shape>("before")[axis];
    }
  }
  Kernel& kernel =
      to.add_kernel(to.output(), {surround ? to.view_of(surround->pad->inputs[0]) : to.input(0)});
  kernel.head = std::move(head);
  return kernel;
}

/// An attribute, for an instruction's field.
std::int16_t zero_point_named(const Legalizer& to, std::string_view name) {
  const auto zero_point = to.node().get<std::int64_t>(name);
  require(saturate(zero_point, range_of(ElementType::kInt16)) == zero_point,
          "the array takes zero points of 16 bits, not {}", zero_point);
  return static_cast<std::int16_t>(zero_point);
}

/// The second operand. A box of a state, such as the first rows of a cache, is read where it lies.
View computed_weights(Legalizer& to) {
  const Node* writer = to.private_writer(to.node().inputs[1]);
  if (writer == nullptr || writer->op->name != "core.view") return to.input(1);
  const std::optional<View> box = as_box(to, *writer);
  if (!box || !box->is_box() || !to.value(*box).constant) return to.input(1);
  to.absorb(*writer);
  return *box;
}

/// Gives a kernel's head its weights and bias. Constants are streamed in the array's order, and
/// anything else is fetched as it lies, which is `layout`.
void add_weights(Legalizer& to, Kernel& kernel, Head::Layout layout) {
  Head& head = *kernel.head;
  const bool has_bias = to.node().inputs.size() > 2;
  const bool computed_bias = has_bias && !to.operand(2).constant;
  const bool per_matrix = layout != Head::Layout::kFilters && to.operand(1).shape.size() > 2;
  const bool computed = computed_bias || per_matrix || !to.operand(1).constant;
  ArrayProduct& op = head.product();
  op.weight_type = to.operand(1).type;
  op.start = has_bias ? Start::kBias : Start::kZero;
  op.input_zero_point = zero_point_named(to, "input_zero_point");
  op.weight_zero_point = zero_point_named(to, "weight_zero_point");
  head.layout = layout;
  head.input_type = to.operand(0).type;
  head.sums_type = to.result().type;
  kernel.core = PlaceKind::kTile;
  if (has_bias) head.bias = to.operand(2).constant;
  if (!computed) {
    head.weights = to.operand(1).constant;
    return;
  }
  op.weight_order =
      layout == Head::Layout::kColumns ? WeightOrder::kByInput : WeightOrder::kByOutput;
  View& weights = kernel.inputs.emplace_back(computed_weights(to));
  if (layout != Head::Layout::kFilters && !per_matrix) weights.repeats = {true, true, false, false};
  if (computed_bias) {
    kernel.inputs.push_back(
        {to.input(2).value, {1, 1, 1, kernel.shape[kChannels]}, {}, {true, true, true, false}});
  }
  head.inputs = kernel.inputs.size();
}

}  // namespace

void core_reduce(Legalizer& to) {
  const Shape& shape = to.operand(0).shape;
  const Shape& kept = to.result().shape;
  ValueId input = to.input(0).value;
  auto frames = one_pass(shape, kept);
  if (!frames) {
    // The reduced axes are moved to the end, in their order, which is that of a float sum.
    const Shape dense = compose::dense_strides(shape);
    Shape extents;
    Shape strides;
    for (const bool reduced : {false, true}) {
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if ((kept[axis] < shape[axis]) != reduced) continue;
        extents.push_back(shape[axis]);
        strides.push_back(dense[axis]);
      }
    }
    const std::int64_t rows = element_count(kept);
    frames = {{1, 1, rows, element_count(shape) / rows}, {1, 1, rows, 1}};
    const ValueId moved = to.temporary(to.operand(0).type, frames->first).value;
    add_strided_copy(to, input, extents, strides, 0, moved);
    input = moved;
  }
  keep_in_accumulator(to, add_reduction(to, reduction_of(to), {input, frames->first},
                                        {to.output().value, frames->second}));
}

void core_pool(Legalizer& to) {
  const ElementType type = to.operand(0).type;
  Pool pool{.op = reduction_of(to), .skip_padding = is_float(type) || is_wide_integer(type)};
  if (pool.op == Reduction::kProduct) pool.pad_value = 1;
  if (pool.op == Reduction::kMin) pool.pad_value = range_of(type).max;
  if (pool.op == Reduction::kMax) pool.pad_value = range_of(type).min;
  if (pool.skip_padding) pool.pad_value = 0;
  // A pool pads with any one value.
  const bool is_padded =
      to.node().get<Shape>("before") != Shape{0, 0} || to.node().get<Shape>("after") != Shape{0, 0};
  std::optional<Surround> surround = surround_of(to);
  if (surround && is_padded && surround->value != pool.pad_value) surround.reset();
  if (surround) pool.pad_value = saturate(surround->value);
  keep_in_accumulator(to, add_windowed(to, {pool}, surround));
}

void core_conv(Legalizer& to) {
  const Shape& weights = to.operand(1).shape;
  const std::int64_t groups = to.operand(0).shape[kChannels] / weights.back();
  std::optional<Surround> surround = surround_of(to);
  if (surround && surround->value != to.node().get<std::int64_t>("input_zero_point")) {
    surround.reset();
  }
  const Head head{.operation = groups > 1 && weights.back() == 1 ? Operation(Depthwise{}) : Conv{},
                  .group_inputs = weights.back(),
                  .group_outputs = weights.front() / groups};
  add_weights(to, add_windowed(to, head, surround), Head::Layout::kFilters);
}

void core_matmul(Legalizer& to) {
  Kernel& kernel = to.add_kernel(to.output(), {to.input(0)});
  kernel.head = {.operation = Conv{},
                 .group_inputs = to.operand(0).shape.back(),
                 .group_outputs = to.result().shape.back()};
  add_weights(to, kernel,
              to.node().get<bool>("transposed") ? Head::Layout::kRows : Head::Layout::kColumns);
}

void llm_linear(Legalizer& to) {
  const auto constant = [&](std::size_t position) {
    return position < to.node().inputs.size() ? to.operand(position).constant : std::nullopt;
  };
  to.add_kernel(whole(to.output()), {whole(to.input(0))}).linear =
      Linear{operators::matrix_form_of(to.graph(), to.node()), constant(1).value(), constant(2),
             constant(3), to.value_of(to.node().inputs[1])};
}

}  // namespace mlasim::lowering
