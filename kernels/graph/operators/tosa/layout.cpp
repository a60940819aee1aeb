// The TOSA operators that move or name data.

#include <algorithm>

#include "kernels/graph/operators/tosa/rules.hpp"

namespace mlasim::tosa {
namespace {

using enum ElementType;

constexpr std::string_view kTypes =
    "bool, int8, uint8, int16, uint16, int32, int64, float8e4m3, float8e5m2, float16, bfloat16, "
    "float32";

/// The first operand, which must have an axis.
Expr array_of(const Expansion& node) {
  require_axes(node, 0);
  return first(node);
}

Exprs join(const Expansion& node) {
  const Expr x = array_of(node);
  const std::int64_t axis = axis_of(node, x);
  for (std::size_t position = 1; node.has(position); ++position) {
    Shape shape = operand_of(node, position, {x.type()}).shape();
    if (std::ssize(shape) == x.rank()) shape[axis] = x.extent(axis);
    require(shape == x.shape(), "the inputs may differ only along axis {}, but are {} and {}", axis,
            to_string(x.shape()), to_string(node.info(position).shape));
  }
  return {concat(node.operands(), axis)};
}

Exprs surround(const Expansion& node) {
  const Expr x = array_of(node);
  const Shape padding = shape_operand(node, 1, 2 * x.rank());
  require_list("'padding'", padding, 2 * x.rank(), 0);
  require_shape(node, 2, {1});
  Shape before;
  Shape after;
  for (std::size_t i = 0; i < padding.size(); ++i) {
    (i % 2 == 0 ? before : after).push_back(padding[i]);
  }
  return {pad(x, before, after, operand_of(node, 2, {x.type()}))};
}

Exprs give_shape(const Expansion& node) {
  const Shape shape = node.has(1) ? shape_operand(node, 1, node.operand(1).size()) : Shape{};
  require(std::ssize(shape) <= kGreatestRank, "'shape' is {}, but the greatest rank is {}",
          to_string(shape), kGreatestRank);
  return {reshape(first(node), shape)};
}

Exprs turn_around(const Expansion& node) {
  const Expr x = array_of(node);
  return {reverse(x, axis_of(node, x))};
}

Exprs cut(const Expansion& node) {
  const Expr x = array_of(node);
  const Shape start = shape_operand(node, 1, x.rank());
  Shape size = shape_operand(node, 2, x.rank());
  require_list("'start'", start, x.rank(), 0);
  // MLIR writes an extent that depends on the batch as -1, for all that is left.
  const bool open = !node.declared().shape;
  for (std::size_t i = 0; i < size.size(); ++i) {
    if (open && size[i] == -1) size[i] = x.shape()[i] - start[i];
  }
  require_list("'size'", size, x.rank(), 1);
  return {slice(x, start, size)};
}

Exprs replicate(const Expansion& node) {
  const Expr x = array_of(node);
  const Shape counts = shape_operand(node, 1, x.rank());
  require_list("'multiples'", counts, x.rank(), 1);
  return {tile(x, counts)};
}

Exprs permute(const Expansion& node) {
  const Expr x = array_of(node);
  const auto& order = node.get<Integers>("perms");
  require(std::ranges::is_permutation(order, counting(0, x.rank())),
          "'perms' must name each axis of {} once, but is {}", to_string(x.shape()),
          to_string(order));
  return {transpose(x, order)};
}

/// For each of the [N,W] indices into [N,K,C], its row among all N x K.
Expr rows_of(const Expansion& node, const Expr& values) {
  const Expr indices = operand_of(node, 1, {kInt32, kInt64});
  require_rank(node, 0, 3);
  require_rank(node, 1, 2);
  require_shape(node, 1, {values.extent(0), indices.extent(1)});
  const Expr inside = cast(clamp(indices, 0, values.extent(1) - 1), kInt32);
  if (values.extent(0) == 1) return reshape(inside, {-1});
  const Expr starts = iota(node.graph(), kInt32, values.extent(0)) * values.extent(1);
  return reshape(inside + reshape(starts, {-1, 1}), {-1});
}

Exprs gather(const Expansion& node) {
  const Expr values = first(node);
  const Expr rows = rows_of(node, values);
  return {reshape(gather_rows(reshape(values, {-1, values.extent(2)}), rows),
                  {values.extent(0), -1, values.extent(2)})};
}

Exprs scatter(const Expansion& node) {
  const Expr values = first(node);
  const Expr rows = rows_of(node, values);
  const Expr updates = operand_of(node, 2, {values.type()});
  require_shape(node, 2, {values.extent(0), node.operand(1).extent(1), values.extent(2)});
  const Shape table = {-1, values.extent(2)};
  return {
      reshape(scatter_rows(reshape(values, table), rows, reshape(updates, table)), values.shape())};
}

Exprs pass_on(const Expansion& node) { return node.operands(); }

Exprs constant_shape(const Expansion& node) {
  const Shape entries = shape_operand(node, 0, node.operand(0).size());
  return {constant(node.graph(), Tensor::of_integers(kInt64, {std::ssize(entries)}, entries))};
}

/// What a variable holds that was given no value.
Exprs zeros(const Expansion& node, const std::optional<Shape>& shape) {
  if (!shape) refuse("a variable needs a value, or else a type and a shape");
  validate(*shape);
  return {broadcast_to(scalar(node.graph(), node.result_type(), 0), *shape)};
}

Exprs declare_variable(const Expansion& node) {
  const std::optional<Shape> shape =
      node.given("var_shape") ? node.get<Integers>("var_shape") : node.declared().shape;
  if (!node.has(0)) return zeros(node, shape);
  if (shape) require_shape(node, 0, *shape);
  return node.operands();
}

Exprs read_variable(const Expansion& node) {
  return node.has(0) ? node.operands() : zeros(node, node.declared().shape);
}

}  // namespace

Rows layout_rows() {
  const AttributeDefinition name = {"name", std::string(), "the variable's"};
  return {
      row("tosa.concat", "Joins arrays along an axis.", {"input1..."}, kTypes, join,
          {axis_attribute()}),
      row("tosa.pad", "Puts so many of pad_const before and after each axis.",
          {"input1", "padding", "pad_const"}, kTypes, surround, {}, {"padding"}),
      row("tosa.reshape", "The same elements in another shape; with none, as a scalar.",
          {"input1", "shape?"}, kTypes, give_shape, {}, {"shape"}),
      row("tosa.reverse", "Reverses an axis.", {"input1"}, kTypes, turn_around, {axis_attribute()}),
      row("tosa.slice", "A box of the input.", {"input1", "start", "size"}, kTypes, cut, {},
          {"start", "size"}),
      row("tosa.tile", "The whole input, so many times along each axis.", {"input1", "multiples"},
          kTypes, replicate, {}, {"multiples"}),
      row("tosa.transpose", "Reorders the axes.", {"input1"}, kTypes, permute,
          {required_attribute("perms", Integers{}, "for each axis of the result, the input's")}),
      row("tosa.gather", "The rows of [N,K,C] that [N,W] indices name.", {"values", "indices"},
          kTypes, gather),
      row("tosa.scatter", "[N,K,C], with the rows that [N,W] indices name replaced by [N,W,C].",
          {"values_in", "indices", "input"}, kTypes, scatter),
      row("tosa.identity", "Its input.", {"input1"}, kAnyType, pass_on),
      row("tosa.yield", "Its inputs, which are the results of a branch or a loop's body.",
          {"inputs..."}, kAnyType, pass_on),
      row("tosa.const", "A constant.", {"values"}, kAnyType, pass_on, {}, {"values"}),
      row("tosa.const_shape", "A constant list of extents, as int64.", {"values"}, "integers",
          constant_shape, {}, {"values"}),
      row("tosa.variable", "The value that a variable starts with: by default, zeros.",
          {"initial_value?"}, kAnyType, declare_variable,
          {{"sym_name", std::string(), "the variable's name"},
           operators::optional_attribute("var_shape", Integers{}, "must be the value's")},
          {"initial_value"}),
      row("tosa.variable_read", "What a variable holds, which is a state of the graph.", {"state?"},
          kAnyType, read_variable, {name}),
      row("tosa.variable_write", "Its input, as a variable's next value.", {"input1"}, kAnyType,
          pass_on, {name})};
}

}  // namespace mlasim::tosa
