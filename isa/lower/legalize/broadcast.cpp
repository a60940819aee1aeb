#include "isa/lower/legalize/broadcast.hpp"

#include <numeric>

namespace mlasim::lowering {
namespace {

constexpr std::size_t kRank = kAxes.size();

/// The result's shape and then each operand's, all of one rank. That is four if neighbouring axes
/// can be joined to make it so, which they can where each operand has both whole or repeats both.
std::vector<Shape> aligned_shapes(const Legalizer& to, const std::vector<std::size_t>& positions) {
  std::vector<Shape> shapes = {to.result().shape};
  for (const std::size_t position : positions) shapes.push_back(to.operand(position).shape);
  const std::size_t rank = std::max(kRank, shapes.front().size());
  for (Shape& shape : shapes) shape.insert(shape.begin(), rank - shape.size(), 1);

  const Shape& result = shapes.front();
  for (std::size_t axis = 0; result.size() > kRank && axis + 1 < result.size();) {
    const auto joined = [&](const Shape& shape) { return shape[axis] * shape[axis + 1]; };
    if (!std::ranges::all_of(shapes, [&](const Shape& shape) {
          return joined(shape) == 1 || joined(shape) == joined(result);
        })) {
      ++axis;
      continue;
    }
    for (Shape& shape : shapes) {
      shape[axis] = joined(shape);
      shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1);
    }
  }
  return shapes;
}

/// The four innermost axes of an array of `shape`, at the result's `outer` index along the rest.
View inner_view(ValueId value, const Shape& shape, const Shape& result, const Shape& outer) {
  View view{value, frame_of(shape)};
  for (std::size_t axis = 0; axis < outer.size(); ++axis) {
    view.origin[kBatch] = view.origin[kBatch] * shape[axis] + outer[axis] % shape[axis];
  }
  view.origin[kBatch] *= shape[outer.size()];
  for (const Axis axis : kAxes) {
    view.repeats[axis] = shape[outer.size() + axis] < result[outer.size() + axis];
  }
  return view;
}

}  // namespace

void add_broadcast(Legalizer& to, const Recipe& recipe) {
  std::vector<std::size_t> all(to.node().inputs.size());
  std::iota(all.begin(), all.end(), 0);
  add_broadcast(to, recipe, all);
}

void add_broadcast(Legalizer& to, const Recipe& recipe, const std::vector<std::size_t>& positions) {
  const std::vector<Shape> shapes = aligned_shapes(to, positions);
  const Shape& result = shapes.front();
  const Shape outer_shape(result.begin(), result.end() - kRank);
  for (std::int64_t i = 0; i < element_count(outer_shape); ++i) {
    const Shape outer = unflatten(i, outer_shape);
    std::vector<View> inputs;
    for (std::size_t input = 0; input + 1 < shapes.size(); ++input) {
      inputs.push_back(
          inner_view(to.input(positions[input]).value, shapes[input + 1], result, outer));
    }
    Kernel& kernel =
        to.add_kernel(inner_view(to.output().value, result, result, outer), std::move(inputs));
    kernel.shape[kBatch] = result[outer.size()];
    kernel.recipe = recipe;
  }
}

}  // namespace mlasim::lowering
