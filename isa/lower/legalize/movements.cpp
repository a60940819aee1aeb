// Operators that move stored values.

#include <bit>

#include "isa/lower/legalize/legalizations.hpp"
#include "kernels/core/error.hpp"

namespace mlasim::lowering {
namespace {

/// A kernel that writes `box` of `output`, and copies `inputs` there if it is given one.
Kernel& add_part(Legalizer& to, View output, const Box& box, std::vector<View> inputs) {
  output.origin = box.origin;
  Kernel& kernel = to.add_kernel(output, std::move(inputs));
  kernel.shape = box.extents;
  return kernel;
}

/// The four bytes that a fill repeats, if it can make `element`.
std::optional<std::uint32_t> fill_pattern(const Tensor& element) {
  const std::span<const std::byte> bytes = element.bytes();
  std::array<std::byte, sizeof(std::uint64_t)> repeated{};
  for (std::size_t i = 0; i < repeated.size(); ++i) repeated[i] = bytes[i % bytes.size()];
  const auto [low, high] = std::bit_cast<std::array<std::uint32_t, 2>>(repeated);
  return low == high ? std::optional(low) : std::nullopt;
}

/// What goes around a padded tensor: a pattern to fill with, or else an element to repeat.
struct Padding {
  std::uint32_t pattern = 0;
  std::vector<View> element;
};

/// Copies `input` to `corner`, and fills a slab on each side of it along each axis.
void surround(Legalizer& to, const View& input, const View& output, const Index& corner,
              const Padding& padding) {
  const Box inside{corner, input.frame};
  add_part(to, output, inside, {input});
  Box rest{{}, output.frame};
  for (const Axis axis : kAxes) {
    for (const Box& slab : {rest.with(axis, 0, corner[axis]),
                            rest.with(axis, inside.end(axis), rest.end(axis) - inside.end(axis))}) {
      if (!slab.empty()) add_part(to, output, slab, padding.element).fill = padding.pattern;
    }
    rest = rest.with(axis, corner[axis], inside.extents[axis]);
  }
}

void add_padded(Legalizer& to, const Padding& padding) {
  const Shape& padded = to.result().shape;
  const auto& before = to.node().get<Shape>("before");
  // Axes beyond a kernel's four are padded one at a time.
  Shape shape = to.operand(0).shape;
  ValueId value = to.input(0).value;
  const std::size_t outer = shape.size() > kAxes.size() ? shape.size() - kAxes.size() + 1 : 0;
  for (std::size_t axis = 0; axis < outer; ++axis) {
    if (shape[axis] == padded[axis]) continue;
    const View input{value, frame_around(shape, axis, axis + 1)};
    shape[axis] = padded[axis];
    const View output = to.temporary(to.result().type, frame_around(shape, axis, axis + 1));
    surround(to, input, output, {0, 0, before[axis], 0}, padding);
    value = output.value;
  }
  Index corner{};
  std::copy_backward(before.begin() + static_cast<std::ptrdiff_t>(outer), before.end(),
                     corner.end());
  surround(to, {value, frame_of(shape)}, to.output(), corner, padding);
}

void add_joined(Legalizer& to, bool rescales) {
  const std::size_t joined = axis_of(to.graph(), to.node());
  const std::size_t from_end = to.result().shape.size() - joined;
  const bool in_own_frame = to.result().shape.size() <= kAxes.size();
  const auto frame = [&](const Shape& shape) {
    return in_own_frame ? frame_of(shape) : frame_around(shape, joined, joined + 1);
  };
  const Axis axis = in_own_frame ? kAxes[kAxes.size() - from_end] : kColumns;

  const View output{to.output().value, frame(to.result().shape)};
  Box box;
  for (std::size_t i = 0; i < to.node().inputs.size(); ++i) {
    box.origin[axis] = box.end(axis);
    box.extents = frame(to.operand(i).shape);
    Kernel& kernel = add_part(to, output, box, {{to.input(i).value, box.extents}});
    if (rescales && rescaling_of(to.operand(i), to.result())) {
      kernel.recipe.look_up(to.term(kernel, 0), tabulate(to, to.operand(i), {}));
    }
  }
}

}  // namespace

void pad(Legalizer& to) {
  const Node* reader = to.sole_reader();
  if (to.machine().compiler.fuse_padding && reader != nullptr &&
      absorbs(to.graph(), *reader, to.node())) {
    to.fuse_into_reader();
    return;
  }
  const ElementType type = to.result().type;
  const auto pattern =
      fill_pattern(Tensor::of_integers(type, {}, Shape{to.node().get<std::int64_t>("value")}));
  require(pattern.has_value(), "{} can only be padded with 0", name_of(type));
  add_padded(to, {*pattern});
}

void core_pad(Legalizer& to) {
  const std::optional<Tensor>& value = to.operand(1).constant;
  if (const auto pattern = value ? fill_pattern(*value) : std::nullopt) {
    return add_padded(to, {*pattern});
  }
  add_padded(to, {.element = {{to.input(1).value, {1, 1, 1, 1}, {}, {true, true, true, true}}}});
}

void concatenation(Legalizer& to) { add_joined(to, true); }

void core_concat(Legalizer& to) { add_joined(to, false); }

void reshape(Legalizer& to) {
  if (to.alias_result()) return;
  const View input = to.input(0);
  to.add_kernel({to.output().value, input.frame}, {input});
}

}  // namespace mlasim::lowering
