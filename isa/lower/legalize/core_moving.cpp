// The core operators that pick elements: at regular steps, or by index.

#include <numeric>

#include "isa/lower/legalize/legalizations.hpp"
#include "kernels/graph/compose/shapes.hpp"

namespace mlasim::lowering {
namespace {

constexpr std::size_t kRank = kAxes.size();

/// Brings a walk to four axes or more. Past four, it joins those that follow on from each other.
void normalize(Shape& shape, Shape& strides) {
  for (std::size_t axis = 0; axis + 1 < shape.size() && shape.size() > kRank;) {
    if (shape[axis + 1] == 1) strides[axis + 1] = strides[axis];
    if (shape[axis] != 1 && strides[axis] != strides[axis + 1] * shape[axis + 1]) {
      ++axis;
      continue;
    }
    shape[axis + 1] *= shape[axis];
    shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
    strides.erase(strides.begin() + static_cast<std::ptrdiff_t>(axis));
  }
  const std::size_t missing = kRank - std::min(shape.size(), kRank);
  shape.insert(shape.begin(), missing, 1);
  strides.insert(strides.begin(), missing, 0);
}

/// Rows that each start from one index, with the table as their second input.
Head indexed_head(Operation operation, const Index& rows, ElementType type) {
  return {.operation = operation,
          .group_outputs = rows[kChannels],
          .input_type = ElementType::kInt32,
          .sums_type = type,
          .inputs = 2};
}

}  // namespace

std::optional<View> as_box(Legalizer& to, const Node& node) {
  Shape shape = to.graph().tensor(node.outputs.front()).shape;
  Shape strides = node.get<Shape>("strides");
  if (shape.size() > kRank) return std::nullopt;
  normalize(shape, strides);
  View view = to.view_of(node.inputs.front());
  const Shape frame(view.frame.begin(), view.frame.end());
  const Shape dense = compose::dense_strides(frame);
  const Shape origin = unflatten(node.get<std::int64_t>("offset"), frame);
  for (const Axis axis : kAxes) {
    view.origin[axis] = origin[axis];
    if (shape[axis] == 1) continue;
    view.repeats[axis] = strides[axis] == 0;
    const bool follows = strides[axis] == dense[axis] && origin[axis] + shape[axis] <= frame[axis];
    if (!view.repeats[axis] && !follows) return std::nullopt;
  }
  return view;
}

void add_strided_copy(Legalizer& to, ValueId input, Shape shape, Shape strides, std::int64_t offset,
                      ValueId output) {
  normalize(shape, strides);
  const Shape outer_shape(shape.begin(), shape.end() - kRank);
  View from{.value = input, .by_address = true};
  for (const Axis axis : kAxes) {
    from.frame[axis] = shape[outer_shape.size() + axis];
    from.strides[axis] = from.frame[axis] > 1 ? strides[outer_shape.size() + axis] : 0;
    from.repeats[axis] = from.strides[axis] == 0;
  }
  for (std::int64_t i = 0; i < element_count(outer_shape); ++i) {
    const Shape outer = unflatten(i, outer_shape);
    from.offset = std::inner_product(outer.begin(), outer.end(), strides.begin(), offset);
    to.add_kernel({output, frame_of(shape), {i * from.frame[kBatch]}}, {from}).shape = from.frame;
  }
}

// The rows are packed in a buffer, so the vector unit takes them from there.
void add_gather(Legalizer& to, const View& table, const View& indices, const View& output) {
  const ElementType type = to.result().type;
  Kernel& kernel = to.add_kernel(output, {indices, whole(table)});
  kernel.head = indexed_head(Gather{}, output.frame, type);
  kernel.recipe.move({Term::Kind::kSums, 0, type});
}

void core_view(Legalizer& to) {
  // A box can stay in the tiles' memories.
  if (const std::optional<View> box = as_box(to, to.node())) {
    to.add_kernel(to.output(), {*box});
    return;
  }
  add_strided_copy(to, to.input(0).value, to.result().shape, to.node().get<Shape>("strides"),
                   to.node().get<std::int64_t>("offset"), to.output().value);
}

void core_gather(Legalizer& to) {
  add_gather(to, to.input(0), {to.input(1).value, {1, 1, to.result().shape.front(), 1}},
             to.output());
}

// What a scatter writes is known only as it runs, so a last copy shows the result to the check.
// A state that is updated in place is not copied, and is checked through what is made of it.
void core_scatter(Legalizer& to) {
  const bool in_place = to.updates_state();
  const View table = in_place ? to.input(0) : to.temporary(to.result().type, to.output().frame);
  if (!in_place) to.add_kernel(table, {to.input(0)});
  const View rows = to.input(2);
  Kernel& kernel =
      to.add_kernel(whole(table), {{to.input(1).value, {1, 1, rows.frame[kColumns], 1}}, rows});
  kernel.shape = rows.frame;
  kernel.head = indexed_head(Scatter{}, rows.frame, to.result().type);
  kernel.fusable = false;
  if (in_place) {
    to.alias_result();
  } else {
    to.add_kernel(to.output(), {table});
  }
}

}  // namespace mlasim::lowering
