// What needs no computation, or has a shape that depends on values: the arithmetic of shapes, lists
// of a length that is counted, and sequences.

#include <algorithm>

#include "kernels/graph/operators/onnx/geometry.hpp"
#include "sim/import/onnx/step.hpp"

namespace mlasim::onnx {
namespace {

namespace rules = operators::onnx;
using enum ElementType;

Values identity(Builder& /*builder*/, Step& step) { return {step.input(0)}; }

Values shape_of(Builder& /*builder*/, Step& step) {
  const Value& x = step.input(0);
  const auto place = [&](std::int64_t at) {
    return std::clamp<std::int64_t>(at < 0 ? at + x.rank() : at, 0, x.rank());
  };
  const std::int64_t start = place(step.integer("start", 0));
  const std::int64_t end = std::max(start, place(step.integer("end", x.rank())));
  return {list_value({x.shape.begin() + start, x.shape.begin() + end})};
}

Values size_of_tensor(Builder& builder, Step& step) {
  return {builder.reshaped(list_value({step.input(0).size()}), {})};
}

Values reshape(Builder& builder, Step& step) {
  const Value& x = step.input(0);
  return {builder.reshaped(x, rules::reshaped(x.shape, builder.integers(step.input(1)),
                                              step.integer("allowzero", 0) != 0))};
}

Values flatten(Builder& builder, Step& step) {
  const Value& x = step.input(0);
  const std::int64_t axis = step.integer("axis", 1);
  Shape shape = {1, 1};
  for (std::int64_t i = 0; i < x.rank(); ++i) {
    shape[axis == x.rank() || i < x.axis(axis) ? 0 : 1] *= x.shape[i];
  }
  return {builder.reshaped(x, shape)};
}

Values squeeze(Builder& builder, Step& step) {
  const Value& x = step.input(0);
  Shape shape = x.shape;
  for (const std::int64_t axis : optional_integers(builder, step, 1)) {
    require(x.extent(axis) == 1, "axis {} of {} is not of extent 1", axis, to_string(x.shape));
    shape[x.axis(axis)] = -1;
  }
  std::erase(shape, shape == x.shape ? 1 : -1);
  return {builder.reshaped(x, shape)};
}

Values unsqueeze(Builder& builder, Step& step) {
  Shape axes = builder.integers(step.input(1));
  Shape shape = step.input(0).shape;
  const std::int64_t rank = std::ssize(shape) + std::ssize(axes);
  for (std::int64_t& axis : axes) {
    require(axis >= -rank && axis < rank, "there is no axis {} among {}", axis, rank);
    if (axis < 0) axis += rank;
  }
  std::ranges::sort(axes);
  require(std::ranges::adjacent_find(axes) == axes.end(), "an axis comes twice");
  for (const std::int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return {builder.reshaped(step.input(0), shape)};
}

Values transpose(Builder& builder, Step& step) {
  Shape reversed = plain_order(step.input(0).rank());
  std::ranges::reverse(reversed);
  return {builder.transposed(step.input(0), step.find<Shape>("perm").value_or(reversed))};
}

/// The walk over the graph has made the attribute `value` a second input.
Values constant_of_shape(Builder& builder, Step& step) {
  const Value value = builder.reshaped(step.optional(1).value_or(scalar_value(kFloat32, 0)), {});
  return {call(builder, "Expand", {value, step.input(0)}, step.name())};
}

Values cast_like(Builder& builder, Step& step) {
  step.attributes["to"] = rules::number_of(step.input(1).type);
  return {call(builder, "Cast", {step.input(0)}, step.name(), step.attributes)};
}

Values dropout(Builder& builder, Step& step) {
  const bool trains = step.has(2) && one_integer(builder, step.input(2)) != 0;
  require(!trains || (step.has(1) && builder.settled(step.input(1)).reals().front() == 0),
          "training mode draws random numbers, which is not supported");
  if (step.outputs.size() == 1) return {step.input(0)};
  return {step.input(0),
          call(builder, "Expand", {scalar_value(kBool, 1), list_value(step.input(0).shape)},
               step.outputs[1])};
}

/// The row gives a padded list and its count. With the user's inputs the list is cut to that.
Values counted(Builder& builder, Step& step, std::int64_t axis) {
  const Values made = builder.apply("onnx." + step.op, step.inputs, step.attributes,
                                    {step.name() + "/padded", step.name() + "/count"});
  if (!builder.can_settle(made[1])) return {made[0]};
  return {call(
      builder, "Slice",
      {made[0], list_value({0}), list_value({one_integer(builder, made[1])}), list_value({axis})},
      step.name())};
}

Values non_zero(Builder& builder, Step& step) {
  if (step.input(0).empty()) return {empty_value(kInt64, {step.input(0).rank(), 0})};
  return counted(builder, step, 1);
}

Values suppression(Builder& builder, Step& step) {
  if (step.input(0).empty() || !step.has(2) || one_integer(builder, step.input(2)) <= 0) {
    return {empty_value(kInt64, {0, 3})};
  }
  return counted(builder, step, 0);
}

Value sequence_of(Values items) { return {.items = std::make_shared<Values>(std::move(items))}; }

const Values& items_of(const Step& step) {
  require(step.input(0).items != nullptr, "\"{}\" is no sequence", step.input(0).name);
  return *step.input(0).items;
}

/// A position in the step's sequence, which may be its end if `past_last`.
std::int64_t position_in(Builder& builder, const Step& step, std::size_t input, bool past_last) {
  const std::int64_t count = std::ssize(items_of(step));
  const std::int64_t end = count + (past_last ? 1 : 0);
  const std::int64_t at = step.has(input) ? one_integer(builder, step.input(input)) : end - 1;
  require(at >= -count && at < end, "position {} is outside a sequence of {}", at, count);
  return at < 0 ? at + count : at;
}

Values construct(Builder& /*builder*/, Step& step) {
  Values items;
  for (std::size_t i = 0; i < step.inputs.size(); ++i) items.push_back(step.input(i));
  return {sequence_of(std::move(items))};
}

Values item_at(Builder& builder, Step& step) {
  return {items_of(step)[position_in(builder, step, 1, false)]};
}

Values insert(Builder& builder, Step& step) {
  Values items = items_of(step);
  items.insert(items.begin() + position_in(builder, step, 2, true), step.input(1));
  return {sequence_of(std::move(items))};
}

Values erase(Builder& builder, Step& step) {
  Values items = items_of(step);
  items.erase(items.begin() + position_in(builder, step, 1, false));
  return {sequence_of(std::move(items))};
}

Values length(Builder& builder, Step& step) {
  return {builder.reshaped(list_value({std::ssize(items_of(step))}), {})};
}

Values split_to_sequence(Builder& builder, Step& step) {
  constexpr std::int64_t kMaxItems = 1 << 16;
  const Value& x = step.input(0);
  const std::int64_t axis = x.axis(step.integer("axis", 0));
  Shape sizes = step.has(1) ? builder.integers(step.input(1)) : Shape{1};
  if (!step.has(1) || step.input(1).rank() == 0) {
    const std::int64_t each = std::min(sizes.front(), x.shape[axis]);
    require(each > 0 && x.shape[axis] / each <= kMaxItems, "it cannot make parts of {}", each);
    sizes.assign(x.shape[axis] / each, each);
    if (x.shape[axis] % each != 0) sizes.push_back(x.shape[axis] % each);
  }
  Step split{"Split",
             {x, list_value(sizes)},
             {{"axis", axis}},
             std::vector(std::max<std::size_t>(sizes.size(), 1), step.name() + "/part")};
  Values items = translate(builder, split);
  for (Value& item : items) {
    if (step.has(1) || step.integer("keepdims", 1) != 0) break;
    item = call(builder, "Squeeze", {item, list_value({axis})}, item.name);
  }
  return {sequence_of(std::move(items))};
}

Values concat_from_sequence(Builder& builder, Step& step) {
  const std::int64_t axis = step.integer("axis", 0);
  Operands parts;
  for (const Value& item : items_of(step)) {
    parts.emplace_back(step.integer("new_axis", 0) == 0
                           ? item
                           : call(builder, "Unsqueeze", {item, list_value({axis})}, item.name));
  }
  return {call(builder, "Concat", parts, step.name(), {{"axis", axis}})};
}

}  // namespace

std::span<const Translation> shape_translations() {
  static constexpr Translation kAll[] = {
      {"Identity", identity},
      {"Shape", shape_of},
      {"Size", size_of_tensor},
      {"Reshape", reshape},
      {"Flatten", flatten},
      {"Squeeze", squeeze},
      {"Unsqueeze", unsqueeze},
      {"Transpose", transpose},
      {"ConstantOfShape", constant_of_shape},
      {"CastLike", cast_like},
      {"Dropout", dropout},
      {"NonZero", non_zero},
      {"NonMaxSuppression", suppression},
      {"SequenceEmpty", construct},
      {"SequenceConstruct", construct},
      {"SequenceAt", item_at},
      {"SequenceInsert", insert},
      {"SequenceErase", erase},
      {"SequenceLength", length},
      {"SplitToSequence", split_to_sequence},
      {"ConcatFromSequence", concat_from_sequence},
  };
  return kAll;
}

}  // namespace mlasim::onnx
