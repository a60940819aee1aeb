// The operators that make or rearrange a tensor whatever its values are.

#include <algorithm>
#include <cmath>

#include "kernels/core/small_float.hpp"
#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/compose/layouts.hpp"
#include "kernels/graph/operators/topi/topi.hpp"

namespace mlasim::topi {
namespace {

using namespace compose;
using enum ElementType;

constexpr std::int64_t kMostSections = 65536;

const Shape& shape_of(const Expansion& node, std::string_view name) {
  within(name, [&] { validate(node.get<Shape>(name)); });
  return node.get<Shape>(name);
}

ElementType dtype_of(const Expansion& node) { return node.choice<ElementType>("dtype"); }

// Making.

Exprs filled(const Expansion& node) {
  return {broadcast_to(number(node, "fill_value", dtype_of(node)), shape_of(node, "shape"))};
}

Exprs filled_like(const Expansion& node) {
  return {broadcast_to(number(node, "fill_value", node.info(0).type), node.info(0).shape)};
}

Exprs arange(const Expansion& node) {
  const double start = node.get<double>("start");
  const double stop = node.get<double>("stop");
  const double step = node.get<double>("step");
  const bool whole =
      std::trunc(start) == start && std::trunc(stop) == stop && std::trunc(step) == step;
  const ElementType real = whole || dtype_of(node) == kFloat64 ? kFloat64 : kFloat32;
  const auto held = [&](double value) { return round_to(real, value); };
  const double count = std::ceil(held(held(held(stop) - held(start)) / held(step)));
  require(count >= 1 && count <= kLongestList,
          "from {} to {} in steps of {} must give from 1 to {} elements", start, stop, step,
          kLongestList);
  const ElementType type = whole && !is_float(dtype_of(node)) ? kInt64 : real;
  const Expr steps = iota(node.graph(), type, static_cast<std::int64_t>(count));
  return {truncating_cast(start + step * steps, dtype_of(node))};
}

Exprs extents(const Expansion& node) {
  const Shape& shape = node.info(0).shape;
  require(!shape.empty(), "a scalar has no extents");
  return {constant(node.graph(), Tensor::of_integers(dtype_of(node), {std::ssize(shape)}, shape))};
}

Exprs tensor_size(const Expansion& node) {
  const Shape size{node.operand(0).size()};
  return {constant(node.graph(), Tensor::of_integers(dtype_of(node), {}, size))};
}

enum class Grid : std::uint8_t { kIj, kXy };
constexpr auto names(Grid /*tag*/) { return std::array{"ij", "xy"}; }

Exprs meshgrid(const Expansion& node) {
  const Exprs lists = node.operands();
  Shape axes = counting(0, std::ssize(lists));
  if (node.choice<Grid>("indexing") == Grid::kXy && axes.size() > 1) std::swap(axes[0], axes[1]);
  Shape shape;
  for (const std::int64_t axis : axes) shape.push_back(lists[axis].size());
  Exprs grids;
  for (const Expr& list : lists) {
    require(list.rank() <= 1, "an input is {}, but must be a list", to_string(list.shape()));
    grids.push_back(broadcast_to(along_axis(list, axes[grids.size()], std::ssize(shape)), shape));
  }
  return grids;
}

// Shaping.

Exprs broadcast(const Expansion& node) {
  return {broadcast_to(node.operand(0), shape_of(node, "output_shape"))};
}

Exprs reshaped(const Expansion& node) {
  return {reshape(node.operand(0), node.get<Shape>("newshape"))};
}

Exprs expand_dims(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t count = int_of(node, "num_newaxis");
  const std::int64_t axis = get_real_axis(x.rank() + 1, Shape{int_of(node, "axis")}).front();
  require(count >= 0 && std::cmp_less_equal(count, kMaxRank), "cannot add {} axes", count);
  Shape shape = x.shape();
  shape.insert(shape.begin() + axis, count, 1);
  return {reshape(x, shape)};
}

Exprs squeezed(const Expansion& node) {
  const Expr x = node.operand(0);
  Shape axes = get_real_axis(x.rank(), array_or_int(node.node().attributes.at("opt_axes")));
  std::erase_if(axes, [&](std::int64_t axis) { return x.extent(axis) != 1; });
  return {
      reshape(x, make_reduce_target_shape(axes, x.shape(), false, node.get<bool>("atleast1d")))};
}

Exprs transposed(const Expansion& node) {
  const Expr x = node.operand(0);
  Shape order = array_or_int(node.node().attributes.at("opt_axes")).value_or(Shape{});
  if (order.empty()) {
    order = counting(0, x.rank());
    std::ranges::reverse(order);
  }
  return {transpose(x, order)};
}

Exprs concatenated(const Expansion& node) {
  return {concat(promoted(node.operands()), int_of(node, "axis"))};
}
Exprs stacked(const Expansion& node) {
  return {stack(promoted(node.operands()), int_of(node, "axis"))};
}

Exprs repeated(const Expansion& node) {
  const Expr x = node.operand(0);
  return {repeat(x, x.axis(int_of(node, "axis")), int_of(node, "repeats"))};
}

Exprs tiled(const Expansion& node) {
  Shape shape = node.info(0).shape;
  Shape counts = node.get<Shape>("reps");
  Shape& shorter = shape.size() < counts.size() ? shape : counts;
  shorter.insert(shorter.begin(), std::max(shape.size(), counts.size()) - shorter.size(), 1);
  return {tile(reshape(node.operand(0), shape), counts)};
}

Exprs dyn_tile(const Expansion& node) {
  const Expr x = node.operand(0);
  const Shape& wanted = shape_of(node, "new_shape");
  const std::int64_t first = std::max<std::int64_t>(0, int_of(node, "rdim") - x.rank());
  require(first + x.rank() <= std::ssize(wanted), "the shape {} has fewer than {} axes",
          to_string(wanted), first + x.rank());
  Shape shape(wanted.size(), 1);
  std::ranges::copy(x.shape(), shape.begin() + first);
  Shape counts;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    counts.push_back(ceil_div(wanted[axis], shape[axis]));
  }
  return {slice(tile(reshape(x, shape), counts), Shape(shape.size()), wanted)};
}

Exprs sliding_window(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t first = x.axis(int_of(node, "axis"));
  const auto& window = node.get<Shape>("window_shape");
  const auto& steps = node.get<Shape>("strides");
  require(std::ssize(window) == x.rank() - first && steps.size() == window.size(),
          "a window of {} and strides of {} do not suit the axes of {} from {} on",
          to_string(window), to_string(steps), to_string(x.shape()), first);
  Shape shape = x.shape();
  Shape strides = dense_strides(shape);
  for (std::int64_t axis = first; axis < x.rank(); ++axis) {
    const std::int64_t size = window[axis - first];
    const std::int64_t step = std::min(steps[axis - first], kMaxElements);
    require(size >= 1 && size <= shape[axis] && step >= 1,
            "a window of {} cannot slide along {} elements in steps of {}", size, shape[axis],
            step);
    shape.push_back(size);
    strides.push_back(std::int64_t{strides[axis]});
    shape[axis] = (shape[axis] - size) / step + 1;
    strides[axis] *= step;
  }
  return {view(x, shape, strides)};
}

// Slicing.

Exprs split_at(const Expr& x, std::int64_t axis, Shape ends) {
  ends.push_back(x.extent(axis));
  Shape sizes;
  std::int64_t first = 0;
  for (const std::int64_t end : ends) {
    require(end > first, "splitting {} elements at {} would leave a part empty", ends.back(),
            to_string({ends.begin(), ends.end() - 1}));
    sizes.push_back(end - std::exchange(first, end));
  }
  return split(x, axis, sizes);
}

Exprs split_by_indices(const Expansion& node) {
  return split_at(node.operand(0), int_of(node, "axis"), node.get<Shape>("split_indices"));
}

Exprs split_in_sections(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t extent = x.extent(int_of(node, "axis"));
  const std::int64_t count = int_of(node, "num_sections");
  require(count <= kMostSections, "{} sections, but the limit is {}", count, kMostSections);
  require(count >= 1 && count <= extent, "{} elements cannot make {} sections", extent, count);
  Shape ends;
  for (std::int64_t i = 1; i < count; ++i) ends.push_back(i * ceil_div(extent, count));
  return split_at(x, int_of(node, "axis"), ends);
}

struct Bounds {
  Shape begin;
  Shape end;
  Shape strides;
  Shape axes;
};

Bounds bounds_of(const Expansion& node, Shape axes) {
  return {node.get<Shape>("begin"), node.get<Shape>("end"), node.get<Shape>("strides"),
          std::move(axes)};
}

Expr sliced(const Expr& x, const Bounds& bounds, SliceMode mode, bool assume_inbound = false) {
  const auto& [begin, end, strides, axes] = bounds;
  Shape shape = strided_slice_output_shape(x.shape(), begin, end, strides, axes, mode);
  Shape first(x.rank());
  Shape steps(x.rank(), 1);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t axis = x.axis(axes[i]);
    if (mode == SliceMode::kEnd) steps[axis] = strides[i];
    first[axis] = static_canonicalize_index(begin[i], x.extent(axis), steps[axis]);
    if (assume_inbound) {
      first[axis] = begin[i];
      shape[axis] = get_length(begin[i], end[i], strides[i], x.extent(axis));
    }
    require(shape[axis] > 0, "the slice from {} to {} leaves nothing of axis {}", begin[i], end[i],
            axis);
  }
  return slice(x, first, shape, steps);
}

Exprs strided_slice(const Expansion& node) {
  const Expr x = node.operand(0);
  Bounds bounds = bounds_of(node, counting(0, x.rank()));
  auto& [begin, end, strides, axes] = bounds;
  // What TVM puts for a missing bound. Going backward, it stops short of the first element.
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axis == strides.size()) strides.push_back(1);
    if (axis == begin.size()) begin.push_back(strides[axis] > 0 ? 0 : kMaxElements);
    if (axis == end.size()) end.push_back(strides[axis] > 0 ? kMaxElements : 0);
  }
  return {sliced(x, bounds, node.choice<SliceMode>("slice_mode"))};
}

Exprs slice_with_axes(const Expansion& node) {
  return {sliced(node.operand(0), bounds_of(node, node.get<Shape>("axes")),
                 node.choice<SliceMode>("slice_mode"))};
}

Exprs dynamic_slice_with_axes(const Expansion& node) {
  return {sliced(node.operand(0), bounds_of(node, node.get<Shape>("axes")), SliceMode::kEnd,
                 node.get<bool>("assume_inbound"))};
}

Exprs dynamic_slice(const Expansion& node) {
  const bool listed = node.given("begin") && node.given("end") && node.given("strides");
  const bool unlisted = !node.given("begin") && !node.given("end") && !node.given("strides");
  require(node.has(1) ? node.has(3) && unlisted : listed,
          "begin, end and strides must be three tensors, or else three attributes");
  Bounds bounds =
      listed ? bounds_of(node, {}) : Bounds{node.integers(1), node.integers(2), node.integers(3)};
  bounds.axes = counting(0, std::ssize(bounds.begin));
  return {sliced(node.operand(0), bounds, SliceMode::kEnd, node.get<bool>("assume_inbound"))};
}

// Layouts.

Exprs layout_transform(const Expansion& node) {
  return {transform_layout(node.operand(0), node.get<std::string>("src_layout"),
                           node.get<std::string>("dst_layout"))};
}

std::vector<Digit> digits_of(const std::string& layout) {
  const auto [shape, axes] = parse_auto_scheduler_layout(layout);
  std::vector<Digit> digits;
  for (int i = 0; i < std::ssize(shape); ++i) digits.push_back({axes[i], shape[i], -i});
  return digits;
}

Exprs auto_scheduler_transform(const Expansion& node) {
  return {regroup(node.operand(0), digits_of(node.get<std::string>("src_layout")),
                  digits_of(node.get<std::string>("dst_layout")))};
}

Exprs meta_schedule_transform(const Expansion& node) {
  const Expr x = node.operand(0);
  const auto [shape, sources] = invert_index_map(node.get<std::string>("index_map"), x.shape());
  const Expr positions = constant(node.graph(), Tensor::of_integers(kInt32, shape, sources));
  return {take(reshape(x, {-1}), positions, 0, OutOfRange::kClamp)};
}

Exprs space_to_batch_nd(const Expansion& node) {
  const Expr x = node.operand(0);
  return {space_to_batch(x, node.get<Shape>("block_shape"), node.get<Shape>("pad_before"),
                         node.get<Shape>("pad_after"),
                         node.given("pad_value") ? Arg(number(node, "pad_value", x.type())) : 0)};
}

Exprs batch_to_space_nd(const Expansion& node) {
  return {batch_to_space(node.operand(0), node.get<Shape>("block_shape"),
                         node.get<Shape>("crop_begin_list"), node.get<Shape>("crop_end_list"))};
}

void add_making(Rows& rows) {
  const AttributeDefinition dtype = needed_type("dtype");
  const AttributeDefinition fill = needed_number("fill_value", "the value of every element");
  add_row(rows, "topi.full", "A tensor of one value.", "", filled,
          {needed_list("shape", "the result's shape"), dtype, fill});
  add_row(rows, "topi.full_like", "A tensor of one value, with the type and shape of x.", "x",
          filled_like, {fill});
  add_row(rows, "topi.arange", "Evenly spaced numbers.", "", arange,
          {needed_number("start", "the first"), needed_number("stop", "the first that is left out"),
           needed_number("step", "from each to the next"), dtype});
  add_row(rows, "topi.shape", "The extents of a tensor.", "src", extents, {dtype});
  add_row(rows, "topi.tensor_size", "The number of a tensor's elements.", "src", tensor_size,
          {dtype});
  add_row(rows, "topi.meshgrid", "Each list, spread over the grid that all of them span.",
          "inputs...", meshgrid,
          {required_choice("indexing", Grid::kIj, "xy swaps the first two axes")});
}

void add_shaping(Rows& rows) {
  add_row(rows, "topi.broadcast_to", "Broadcasts as NumPy does.", "t", broadcast,
          {needed_list("output_shape", "the result's shape")});
  add_row(rows, "topi.reshape", "The same elements in another shape.", "x", reshaped,
          {needed_list("newshape", "the result's shape; one extent may be -1")});
  add_row(rows, "topi.expand_dims", "Inserts axes of extent 1.", "x", expand_dims,
          {needed_integer("axis", "where; -1 is at the end"),
           integer_attribute("num_newaxis", 1, "how many")});
  add_row(rows, "topi.squeeze", "Removes those of the given axes whose extent is 1.", "x", squeezed,
          {optional_attribute("opt_axes", Shape{}, "null means all, and [] none"),
           {"atleast1d", false, "give a single element as a list of one"}});
  add_row(rows, "topi.transpose", "Permutes the axes.", "x", transposed,
          {optional_attribute("opt_axes", Shape{}, "their new order; null or [] reverses them")});
  add_row(rows, "topi.concatenate", "Joins tensors along an axis.", "inputs...", concatenated,
          {integer_attribute("axis", 0, "which")});
  add_row(rows, "topi.stack", "Joins tensors along a new axis.", "inputs...", stacked,
          {integer_attribute("axis", 0, "its place in the result")});
  add_row(rows, "topi.repeat", "Repeats each element along an axis.", "x", repeated,
          {needed_integer("repeats", "how many times"), needed_integer("axis", "which")});
  add_row(rows, "topi.tile", "Repeats the whole tensor, as NumPy does.", "x", tiled,
          {needed_list("reps", "how many times along each of the last axes")});
  add_row(rows, "topi.dyn_tile", "Repeats the whole tensor until it fills a shape.", "x", dyn_tile,
          {needed_list("new_shape", "the result's shape"),
           needed_integer("rdim", "if x has fewer axes than this, it gains leading ones")});
  add_row(rows, "topi.sliding_window", "The window at each position; its axes come last.", "x",
          sliding_window,
          {needed_integer("axis", "the first axis that it slides along"),
           needed_list("window_shape", "its extent along that axis and each later one"),
           needed_list("strides", "its step along those")});
}

void add_slicing(Rows& rows) {
  const AttributeDefinition axis = needed_integer("axis", "the axis to cut");
  add_row(rows, "topi.split_indices_array", "Cuts a tensor at given positions.", "x",
          split_by_indices, {needed_list("split_indices", "where each later part starts"), axis});
  add_row(rows, "topi.split_n_sections", "Cuts a tensor into equal parts; the last may be smaller.",
          "x", split_in_sections, {needed_integer("num_sections", "how many"), axis});

  AttributeDefinition begin = needed_list("begin", "the first index along each axis");
  AttributeDefinition end = needed_list("end", "the first that is left out");
  AttributeDefinition strides = needed_list("strides", "the step, which may be negative");
  const AttributeDefinition axes = needed_list("axes", "the axes that those are for");
  const AttributeDefinition mode =
      choice_attribute("slice_mode", SliceMode::kEnd, "with size, end holds counts, or -1 for all");
  const AttributeDefinition inbound{"assume_inbound", true,
                                    "if false, bounds count from the back and are clamped"};
  add_row(rows, "topi.strided_slice", "Slices the leading axes, as Python does.", "x",
          strided_slice, {begin, end, strides, mode});
  add_row(rows, "topi.strided_slice_with_axes", "Slices the given axes, as Python does.", "x",
          slice_with_axes, {begin, end, strides, axes, mode});
  add_row(rows, "topi.dynamic_strided_slice_with_axes", "Slices the given axes.", "x",
          dynamic_slice_with_axes, {begin, end, strides, axes, inbound});
  begin.presence = end.presence = strides.presence = Presence::kOptional;
  add_row(rows, "topi.dynamic_strided_slice", "Slices the leading axes, by tensors or attributes.",
          "x begin? end? strides?", dynamic_slice, {begin, end, strides, inbound})
      .fixed = {"begin", "end", "strides"};
}

void add_layouts(Rows& rows) {
  add_row(
      rows, "topi.layout_transform", "Changes layout; zeros fill a last block.", "src",
      layout_transform,
      {needed_text("src_layout", "such as NHWC"),
       needed_text("dst_layout", "such as NCHW16c"),
       {"schedule_rule", std::string("None"), "a hint for TVM's scheduler, of no effect here"}});
  add_row(rows, "topi.auto_scheduler_layout_transform", "Splits and permutes named axes.", "src",
          auto_scheduler_transform,
          {needed_text("src_layout", "extents and names, such as 10i4j"),
           needed_text("dst_layout", "such as 2i4j5i, where the outer part of i comes first")});
  add_row(rows, "topi.meta_schedule_layout_transform", "Moves each element where a map sends it.",
          "src", meta_schedule_transform,
          {needed_text("index_map", "such as \"lambda i, j: (i // 4, j, i % 4)\"")});
  const AttributeDefinition block = needed_list("block_shape", "along the axes after the first");
  add_row(rows, "topi.space_to_batch_nd", "Makes a sample of each position within a block.", "data",
          space_to_batch_nd,
          {block, needed_list("pad_before", "padding before each of those axes"),
           needed_list("pad_after", "and after it"),
           optional_attribute("pad_value", 0.0, "what to pad with, if not 0")});
  add_row(rows, "topi.batch_to_space_nd", "Undoes space_to_batch_nd.", "data", batch_to_space_nd,
          {block, needed_list("crop_begin_list", "elements to drop before each of those axes"),
           needed_list("crop_end_list", "and after it")});
}

}  // namespace

void add_moving(Rows& rows) {
  add_making(rows);
  add_shaping(rows);
  add_slicing(rows);
  add_layouts(rows);
}

}  // namespace mlasim::topi
