// Operators that move stored values of any type.

#include <algorithm>

#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/operators/tflite/formulas.hpp"

namespace mlasim::lite {
namespace {

/// An operator whose one result is a formula of its first operand.
template <Expr (*kFormula)(const Expansion&, const Expr&)>
Exprs moving(const Expansion& node) {
  return moved(node, {kFormula(node, node.operand(0))});
}

const Integers& list(const Expansion& node, std::string_view name) {
  return node.get<Integers>(name);
}

std::int64_t number(const Expansion& node, std::string_view name) {
  return node.get<std::int64_t>(name);
}

const Integers& for_each_axis(const Expansion& node, std::string_view name, const Expr& x) {
  const Integers& values = list(node, name);
  require(std::ssize(values) == x.rank(), "'{}' is {}, but needs a number for each axis of {}",
          name, to_string(values), to_string(x.shape()));
  return values;
}

/// The positions along `axis` of `extent` elements from element `axis` of the computed `start`,
/// which is moved as far as keeps them inside.
Expr positions_from(const Expr& start, std::int64_t axis, std::int64_t extent, std::int64_t whole) {
  require(extent >= 1 && extent <= whole, "{} elements do not fit in an axis of {}", extent, whole);
  const Expr first =
      cast(slice_axis(reshape(start, {-1}), 0, axis, 1), kInt32, ResultOverflow::kSaturate);
  return clamp(first, 0, whole - extent) + iota(start.graph(), kInt32, extent);
}

Expr sliced(const Expansion& node, const Expr& x) {
  Shape size = for_each_axis(node, "size", x);
  if (node.has(1)) {
    Expr part = x;
    for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
      if (size[axis] == x.extent(axis)) continue;
      const Expr positions = positions_from(node.operand(1), axis, size[axis], x.extent(axis));
      part = take(part, positions, axis, OutOfRange::kClamp);
    }
    return part;
  }
  const Integers& begin = for_each_axis(node, "begin", x);
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (size[axis] == -1 && begin[axis] >= 0) size[axis] = x.extent(axis) - begin[axis];
  }
  return slice(x, begin, size);
}

/// What one entry of a strided slice takes of an axis.
struct Run {
  std::int64_t first = 0;
  std::int64_t count = 1;
  std::int64_t step = 1;
};

bool masked(const Expansion& node, std::string_view mask, std::size_t entry) {
  return ((number(node, mask) >> entry) & 1) != 0;
}

Run run_of(const Expansion& node, std::size_t entry, std::int64_t extent) {
  const auto at = [&](std::string_view name) -> std::int64_t {
    return saturate(list(node, name)[entry]);
  };
  const std::int64_t step = at("strides");
  require(step != 0, "a stride is 0");
  // Going down, the positions run from extent - 1 to just before 0.
  const std::int64_t low = step > 0 ? 0 : -1;
  const auto inside = [&](std::int64_t position) {
    return std::clamp(position < 0 ? position + extent : position, low, low + extent);
  };
  const std::int64_t open_start = step > 0 ? 0 : extent - 1;
  const std::int64_t first = masked(node, "begin_mask", entry) ? open_start : inside(at("begin"));
  if (masked(node, "shrink_axis_mask", entry)) return {first};
  const std::int64_t open_end = step > 0 ? extent : -1;
  const std::int64_t given_end = inside(at("end") + (node.get<bool>("offset") ? first : 0));
  const std::int64_t end = masked(node, "end_mask", entry) ? open_end : given_end;
  const std::int64_t length = step > 0 ? end - first : first - end;
  require(length > 0, "the slice takes nothing of an axis");
  return {first, ceil_div(length, std::abs(step)), step};
}

/// With a computed start, each entry names one axis, and `begin` and `end` give only its length.
Expr from_computed_start(const Expansion& node, Expr x, const Shape& extents) {
  require(number(node, "ellipsis_mask") == 0 && number(node, "new_axis_mask") == 0 &&
              std::ranges::count(list(node, "strides"), 1) == std::ssize(list(node, "strides")),
          "a slice with a computed start must have strides of 1, and no ellipsis or new axis");
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t whole = x.extent(axis);
    if (extents[axis] == whole) continue;
    const Expr given = node.operand(1);
    const Expr start =
        masked(node, "begin_mask", axis) ? given * 0 : select(given < 0, given + whole, given);
    x = take(x, positions_from(start, axis, extents[axis], whole), axis, OutOfRange::kClamp);
  }
  return x;
}

Expr strided(const Expansion& node, const Expr& x) {
  const std::size_t entries = list(node, "begin").size();
  require(list(node, "end").size() == entries && list(node, "strides").size() == entries &&
              entries <= 2 * kMaxRank,
          "'begin', 'end' and 'strides' must be of one length, up to {}", 2 * kMaxRank);
  std::int64_t spare = x.rank();
  for (std::size_t i = 0; i < entries; ++i) {
    if (!masked(node, "ellipsis_mask", i) && !masked(node, "new_axis_mask", i)) --spare;
  }
  require(spare >= 0, "the slice has more entries than {} has axes", to_string(x.shape()));

  Shape first;
  Shape extents;
  Shape steps;
  Shape shape;
  const auto next_extent = [&] { return x.extent(std::ssize(first)); };
  const auto add = [&](const Run& run, bool stays) {
    first.push_back(run.first);
    extents.push_back(run.count);
    steps.push_back(run.step);
    if (stays) shape.push_back(run.count);
  };
  for (std::size_t i = 0; i <= entries; ++i) {
    if (i == entries || masked(node, "ellipsis_mask", i)) {
      for (; spare > 0; --spare) add({.count = next_extent()}, true);
    } else if (masked(node, "new_axis_mask", i)) {
      shape.push_back(1);
    } else {
      add(run_of(node, i, next_extent()), !masked(node, "shrink_axis_mask", i));
    }
  }
  return reshape(
      node.has(1) ? from_computed_start(node, x, extents) : slice(x, first, extents, steps), shape);
}

Exprs split_up(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t axis = x.axis(number(node, "axis"));
  Shape sizes = list(node, "sizes");
  std::int64_t left = x.extent(axis);
  for (const std::int64_t size : sizes) left -= saturate(size, {.min = 0});
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) *open = left;
  return moved(node, split(x, axis, sizes));
}

Exprs unpack(const Expansion& node) {
  constexpr std::int64_t kMaxParts = 65535;
  const Expr x = node.operand(0);
  const std::int64_t axis = x.axis(number(node, "axis"));
  require(x.extent(axis) <= kMaxParts, "{} results, but the limit is {}", x.extent(axis),
          kMaxParts);
  Exprs parts = split(x, axis, Shape(x.extent(axis), 1));
  for (Expr& part : parts) part = squeeze(part, {axis});
  return moved(node, parts);
}

Expr packed(const Expansion& node, const Expr& /*x*/) {
  return stack(node.operands(), number(node, "axis"));
}
Expr joined_up(const Expansion& node, const Expr& /*x*/) {
  return concat(node.operands(), number(node, "axis"));
}
Expr reshaped(const Expansion& node, const Expr& x) { return reshape(x, list(node, "shape")); }
Expr transposed(const Expansion& node, const Expr& x) { return transpose(x, list(node, "perm")); }
Expr tiled(const Expansion& node, const Expr& x) {
  return tile(x, for_each_axis(node, "multiples", x));
}
Expr spread(const Expansion& node, const Expr& x) { return broadcast_to(x, list(node, "shape")); }

Expr flipped(const Expansion& node, const Expr& x) {
  Expr result = x;
  for (const std::int64_t axis : list(node, "axes")) result = reverse(result, axis);
  return result;
}

Expr padded(const Expansion& node, const Expr& x) {
  const Arg value = node.has(1) ? Arg(node.operand(1)) : Arg(number(node, "value"));
  return pad(x, for_each_axis(node, "before", x), for_each_axis(node, "after", x), value);
}

Expr mirrored(const Expansion& node, const Expr& x) {
  return pad_from_inside(x, for_each_axis(node, "before", x), for_each_axis(node, "after", x),
                         node.get<bool>("symmetric") ? Border::kSymmetric : Border::kReflect);
}

Expr to_space(const Expansion& node, const Expr& x) {
  return depth_to_space(x, number(node, "block_size"));
}
Expr to_depth(const Expansion& node, const Expr& x) {
  return space_to_depth(x, number(node, "block_size"));
}

Expr to_batch(const Expansion& node, const Expr& x) {
  return space_to_batch(x, list(node, "block"), list(node, "before"), list(node, "after"),
                        zero_point_of(node.info(0)));
}

Expr from_batch(const Expansion& node, const Expr& x) {
  return batch_to_space(x, list(node, "block"), list(node, "before"), list(node, "after"));
}

Expr gathered(const Expansion& node, const Expr& x) {
  const Expr indices = node.operand(1);
  const std::int64_t batch_axes = number(node, "batch_dims");
  return take(x, indices, number(node, "axis"), OutOfRange::kClamp,
              batch_axes < 0 ? batch_axes + indices.rank() : batch_axes);
}

Expr gathered_nd(const Expansion& node, const Expr& x) {
  return gather_nd(x, node.operand(1), OutOfRange::kClamp);
}

Exprs embedding(const Expansion& node) {
  const auto rows_of = [&](const Expr& table) {
    return take(table, node.operand(1), 0, OutOfRange::kClamp);
  };
  const Expr rows = rows_of(node.operand(0));
  if (is_float(rows.type()) || node.declared().type != kFloat32) return moved(node, {rows});
  const auto& [scales, zero_points, axis] = node.info(0).quantization;
  require(!scales.empty() && (scales.size() == 1 || axis == 0),
          "the table must have one scale, or one for each row");
  if (scales.size() == 1) return {cast(rows, kFloat32) * scales.front()};
  return {cast(rows, kFloat32) *
          rows_of(along_axis(floats(node.graph(), scales), 0, node.operand(0).rank()))};
}

Exprs marked(const Expansion& node) {
  return moved(node,
               {one_hot(node.operand(0), number(node, "depth"), number(node, "axis"),
                        reshape(node.operand(1), {}), reshape(node.operand(2), {}))},
               1);
}

/// The update is stretched over the whole, and shows where its own positions are.
Expr updated(const Expansion& node, const Expr& x) {
  Expr update = node.operand(1);
  require(update.rank() == x.rank(), "the update is {}, but the input {}",
          to_string(update.shape()), to_string(x.shape()));
  Expr covered = scalar(node.graph(), kBool, 1);
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t extent = update.extent(axis);
    if (extent == x.extent(axis)) continue;
    const Expr first =
        slice_axis(positions_from(node.operand(2), axis, extent, x.extent(axis)), 0, 0, 1);
    const Expr offsets = iota(node.graph(), kInt32, x.extent(axis)) - first;
    if (extent > 1) update = take(update, offsets, axis, OutOfRange::kClamp);
    covered = covered & along_axis((offsets >= 0) & (offsets < extent), axis, x.rank());
  }
  return select(covered, update, x);
}

}  // namespace

Exprs expand_pad(const Expansion& node) { return moving<padded>(node); }
Exprs expand_concatenation(const Expansion& node) { return moving<joined_up>(node); }
Exprs expand_reshape(const Expansion& node) { return moving<reshaped>(node); }

void add_movements(Rows& rows) {
  const auto row = [&](std::string_view name, std::string_view summary,
                       std::initializer_list<std::string_view> inputs, Expand expansion,
                       const AttributeDefinitions& attributes = {}) {
    add_row(rows, name, summary, inputs, kAny, expansion, attributes);
  };
  const auto mask = [](std::string_view name, std::string_view help) {
    return integer_attribute(name, 0, help);
  };
  const AttributeDefinition axis = integer_attribute("axis", 0, "the axis; -1 is the last");
  const AttributeDefinition before = list_attribute("before", "elements at the start of each axis");
  const AttributeDefinition after = list_attribute("after", "elements at the end of each axis");
  const AttributeDefinition begin = list_attribute("begin", "the first position along each axis");
  const AttributeDefinition block =
      list_attribute("block", "a block's extent along each axis after the first");
  const AttributeDefinition block_size =
      integer_attribute("block_size", 2, "a block's rows and columns");

  row("tflite.transpose", "Reorders the axes.", {"input"}, moving<transposed>,
      {list_attribute("perm", "the input's axis for each of the result's")});
  row("tflite.slice", "A box of the input, from 'begin' or from a computed start.",
      {"input", "start?"}, moving<sliced>,
      {begin, list_attribute("size", "the extents; -1 reaches the end")});
  row("tflite.strided_slice", "NumPy's slicing. A computed start moves the slice.",
      {"input", "start?"}, moving<strided>,
      {begin, list_attribute("end", "the position to stop before"),
       list_attribute("strides", "the steps"),
       mask("begin_mask", "a bit for each entry whose begin is left open"),
       mask("end_mask", "a bit for each entry whose end is left open"),
       mask("ellipsis_mask", "the bit of the entry that stands for all other axes"),
       mask("new_axis_mask", "a bit for each entry that adds an axis"),
       mask("shrink_axis_mask", "a bit for each entry that picks one position"),
       flag_attribute("offset", "count each end from its begin")});
  row("tflite.split", "Cuts the input into consecutive parts.", {"input"}, split_up,
      {axis, list_attribute("sizes", "their extents; one may be -1, for what is left")});
  row("tflite.pack", "Stacks tensors along a new axis.", {"inputs..."}, moving<packed>, {axis});
  row("tflite.unpack", "One result for each position along an axis.", {"input"}, unpack, {axis});
  row("tflite.tile", "Repeats the whole input.", {"input"}, moving<tiled>,
      {list_attribute("multiples", "how many times along each axis")});
  row("tflite.broadcast_to", "Repeats the input along its axes of extent 1.", {"input"},
      moving<spread>, {list_attribute("shape", "the result's extents")});
  row("tflite.reverse_v2", "Reverses some axes.", {"input"}, moving<flipped>,
      {list_attribute("axes", "which")});
  row("tflite.padv2", "Surrounds the input with a tensor's one value.", {"input", "value"},
      moving<padded>, {before, after});
  row("tflite.mirror_pad", "Surrounds the input with its reflection.", {"input"}, moving<mirrored>,
      {before, after, flag_attribute("symmetric", "repeat the edge too")});
  row("tflite.depth_to_space", "Spreads NHWC channels over blocks of pixels.", {"input"},
      moving<to_space>, {block_size});
  row("tflite.space_to_depth", "Gathers blocks of NHWC pixels into channels.", {"input"},
      moving<to_depth>, {block_size});
  row("tflite.space_to_batch_nd", "Pads, and makes a sample of each position in a block.",
      {"input"}, moving<to_batch>, {block, before, after});
  row("tflite.batch_to_space_nd", "Interleaves samples as blocks, and crops.", {"input"},
      moving<from_batch>, {block, before, after});
  row("tflite.gather", "The slices at some positions along an axis, which are clamped.",
      {"input", "indices"}, moving<gathered>,
      {axis, integer_attribute("batch_dims", 0, "leading axes that both operands share")});
  row("tflite.gather_nd", "The slices at some coordinates, which are clamped.",
      {"input", "indices"}, moving<gathered_nd>);
  row("tflite.embedding_lookup", "Rows of a table, dequantized for a float32 result.",
      {"table", "indices"}, embedding);
  row("tflite.dynamic_update_slice", "The input, with a box at a computed start replaced.",
      {"input", "update", "start"}, moving<updated>);
  add_row(rows, "tflite.one_hot", "'on' at each index along a new axis, and 'off' elsewhere.",
          {"indices", "on", "off"}, "int32, int64", marked,
          {integer_attribute("depth", 1, "the new axis's extent"),
           integer_attribute("axis", -1, "the new axis; -1 is the last")});
}

}  // namespace mlasim::lite
