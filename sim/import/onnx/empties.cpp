// Operators that meet or make tensors without elements, which the graph cannot hold, and those that
// turn out to change nothing.

#include <algorithm>
#include <limits>

#include "kernels/graph/operators/onnx/geometry.hpp"
#include "sim/import/onnx/step.hpp"

namespace mlasim::onnx {
namespace {

namespace rules = operators::onnx;
using enum ElementType;

bool has_elements(const Shape& shape) { return std::ranges::count(shape, 0) == 0; }

/// As NumPy's, which also takes extents of 0.
Shape broadcast(Shape a, Shape b) {
  const std::string problem = fmt::format("{} and {} do not broadcast", to_string(a), to_string(b));
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (std::size_t i = 0; i < a.size(); ++i) {
    require(a[i] == b[i] || a[i] == 1 || b[i] == 1, "{}", problem);
    if (a[i] == 1) a[i] = b[i];
  }
  return a;
}

/// The parts with elements are split as if the others were not there.
std::optional<Values> split_with_empties(Builder& builder, Step& step) {
  const Value x = step.input(0);
  const std::int64_t axis = x.axis(step.take<std::int64_t>("axis").value_or(0));
  step.attributes = {{"axis", axis}};
  const Shape sizes = step.has(1) ? builder.integers(step.input(1))
                                  : rules::even_parts(x.shape[axis], std::ssize(step.outputs));
  require(sizes.size() == step.outputs.size(), "{} sizes for {} outputs", sizes.size(),
          step.outputs.size());
  step.set(1, list_value(sizes));
  if (has_elements(sizes) && !x.empty()) return std::nullopt;
  Values parts;
  std::int64_t first = 0;
  for (const std::int64_t size : sizes) {
    require(size >= 0 && size <= x.shape[axis] - first, "the sizes pass the end of the axis");
    parts.push_back(call(builder, "Slice",
                         {x, list_value({first}), list_value({first + size}), list_value({axis})},
                         step.outputs[parts.size()]));
    first += size;
  }
  return parts;
}

bool is_empty(const std::optional<Value>& value) { return value && value->empty(); }

/// The step's results, in a graph that is thrown away, if each extent of 0 were `extent`.
Values results_if_filled(Step step, std::int64_t extent) {
  Graph scratch;
  Builder builder(scratch);
  for (std::optional<Value>& operand : step.inputs) {
    if (!operand || operand->constant) continue;
    std::ranges::replace(operand->shape, 0, extent);
    operand = builder.add_input({operand->name, operand->type, operand->shape}, std::nullopt);
  }
  return translate(builder, step);
}

/// The results, if operands without elements leave them none. Their extents are linear in those of
/// the operands, so two trials tell what they are at 0.
std::optional<Values> empty_results(const Step& step) {
  Values results = results_if_filled(step, 2);
  const Values doubled = results_if_filled(step, 4);
  for (std::size_t i = 0; i < results.size(); ++i) {
    Shape shape = results[i].shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = 2 * shape[axis] - doubled[i].shape.at(axis);
    }
    if (has_elements(shape)) return std::nullopt;
    results[i] = empty_value(results[i].type, shape);
  }
  return results;
}

std::optional<Values> concat_with_empties(Step& step) {
  if (std::ranges::all_of(step.inputs, is_empty)) return empty_results(step);
  std::erase_if(step.inputs, is_empty);
  if (step.inputs.size() > 1) return std::nullopt;
  return Values{step.input(0)};
}

Values top_of_none(const Step& step) {
  const Value& x = step.input(0);
  Shape shape = x.shape;
  shape[x.axis(step.integer("axis", -1))] = 0;
  return {empty_value(x.type, shape), empty_value(kInt64, shape)};
}

/// Sums and the like of nothing.
Value reduce_empty(Builder& builder, Step& step) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Value& x = step.input(0);
  Shape axes = optional_integers(builder, step, 1);
  if (axes.empty() && step.integer("noop_with_empty_axes", 0) == 0) axes = plain_order(x.rank());
  Shape shape = x.shape;
  for (const std::int64_t axis : axes) {
    shape[x.axis(axis)] = step.integer("keepdims", 1) != 0 ? 1 : -1;
  }
  std::erase(shape, -1);
  double value = step.op == "ReduceProd" ? 1 : 0;
  if (step.op == "ReduceMin") value = kInfinity;
  if (among(step.op, "ReduceMax ReduceLogSum ReduceLogSumExp")) {
    value = x.type == kBool ? 0 : -kInfinity;
  }
  return call(builder, "Expand", {scalar_value(x.type, value), list_value(shape)}, step.name());
}

/// A product whose sums have no terms is given one, which is 0.
void sum_zeros_for_nothing(Builder& builder, Step& step) {
  if (std::ranges::count(step.input(0).shape, 0) != 1 ||
      std::ranges::count(step.input(1).shape, 0) != 1 ||
      step.input(0).extent(step.integer("transA", 0) != 0 ? -2 : -1) != 0) {
    return;
  }
  for (const std::size_t position : {0, 1}) {
    Value operand = step.input(position);
    std::ranges::replace(operand.shape, 0, 1);
    step.set(position,
             call(builder, "Expand", {scalar_value(operand.type, 0), list_value(operand.shape)},
                  operand.name));
  }
}

/// Negative amounts may leave nothing. What else is wrong with them, the row says.
Shape padded_shape(Builder& builder, const Step& step) {
  const Value& x = step.input(0);
  const Shape pads = builder.integers(step.input(1));
  const Shape axes = step.has(3) ? builder.integers(step.input(3)) : plain_order(x.rank());
  const auto amount = [&](std::size_t i) {
    return std::clamp(pads[i], -kMaxElements, kMaxElements);
  };
  Shape shape = x.shape;
  for (std::size_t i = 0; i < axes.size() && pads.size() == 2 * axes.size(); ++i) {
    shape[x.axis(axes[i])] += amount(i) + amount(axes.size() + i);
  }
  return shape;
}

/// The shape of the result, for operators that can make none out of some.
std::optional<Shape> moved_shape(Builder& builder, const Step& step) {
  const Value& x = step.input(0);
  Shape shape = x.shape;
  if (step.op == "Expand") return broadcast(shape, builder.integers(step.input(1)));
  if (step.op == "Range") {
    return Shape{rules::range_length(builder.settled(x), builder.settled(step.input(1)),
                                     builder.settled(step.input(2)))};
  }
  if (step.op == "Gather") {
    const Shape& of_indices = step.input(1).shape;
    shape.insert(shape.erase(shape.begin() + x.axis(step.integer("axis", 0))), of_indices.begin(),
                 of_indices.end());
    return shape;
  }
  if (step.op == "Pad") return padded_shape(builder, step);
  if (step.op != "Slice") return std::nullopt;
  std::ranges::transform(
      rules::stretches_of(x.shape, builder.integers(step.input(1)), builder.integers(step.input(2)),
                          optional_integers(builder, step, 3), optional_integers(builder, step, 4)),
      shape.begin(), &rules::Stretch::count);
  return shape;
}

bool changes_nothing(Builder& builder, const Step& step, const std::optional<Shape>& shape) {
  const Value& x = step.input(0);
  if (step.op == "Cast") return step.integer("to", 0) == rules::number_of(x.type);
  if (step.op == "Pad") {
    return std::ranges::count(builder.integers(step.input(1)), 0) == step.input(1).size();
  }
  if (shape != x.shape) return false;
  const auto backward = [](std::int64_t stride) { return stride < 0; };
  return step.op == "Expand" ||
         (step.op == "Slice" &&
          std::ranges::none_of(optional_integers(builder, step, 4), backward));
}

}  // namespace

std::optional<Values> with_empties(Builder& builder, Step& step) {
  const Value x = step.input(0);
  if (step.op == "Split") return split_with_empties(builder, step);
  if (step.op == "Concat") return concat_with_empties(step);
  if (step.op == "TopK" && one_integer(builder, step.input(1)) == 0) return top_of_none(step);
  if (step.op.starts_with("Reduce") && x.empty()) return Values{reduce_empty(builder, step)};
  const std::optional<Shape> shape = moved_shape(builder, step);
  if (shape && !has_elements(*shape)) return Values{empty_value(x.type, *shape)};
  if (changes_nothing(builder, step, shape)) return Values{x};
  if (step.op == "Expand" && x.size() == element_count(*shape)) {
    return Values{builder.reshaped(x, *shape)};
  }

  if (std::ranges::none_of(step.inputs, is_empty)) return std::nullopt;
  if (among(step.op, "MatMul Gemm")) sum_zeros_for_nothing(builder, step);
  if (step.op.starts_with("Scatter") && step.input(1).empty()) return Values{x};
  if (step.op.starts_with("Reduce") || among(step.op, "Resize Attention")) {
    std::replace_if(step.inputs.begin() + 1, step.inputs.end(), is_empty, std::nullopt);
  }
  return std::ranges::any_of(step.inputs, is_empty) ? empty_results(step) : std::nullopt;
}

}  // namespace mlasim::onnx
