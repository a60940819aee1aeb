// Operators that rearrange elements by their attributes and constants, or make constants.

#include <cmath>

#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/operators/onnx/geometry.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

/// The most elements that an operator makes out of nothing.
constexpr std::int64_t kMaxMade = std::int64_t{1} << 27;

Exprs identity(const Expansion& node) { return {node.operand(0)}; }

Exprs reshaping(const Expansion& node) {
  const Expr x = node.operand(0);
  return {reshape(x, reshaped(x.shape(), optional_integers(node, 1), is_set(node, "allowzero")))};
}

Exprs flatten(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t axis = integer_of(node, "axis");
  return {reshape(x, {extent_of(x.shape(), 0, axis == x.rank() ? axis : x.axis(axis)), -1})};
}

Exprs squeezing(const Expansion& node) {
  const Expr x = node.operand(0);
  if (node.has(1)) return {squeeze(x, node.integers(1))};
  Shape shape = x.shape();
  std::erase(shape, 1);
  return {reshape(x, shape)};
}

Exprs unsqueezing(const Expansion& node) { return {unsqueeze(node.operand(0), node.integers(1))}; }

Exprs transposing(const Expansion& node) {
  const Expr x = node.operand(0);
  Shape order = resolved_axes(node.get<Shape>("perm"), x.rank());
  if (node.get<Shape>("perm").empty()) std::ranges::reverse(order);
  return {transpose(x, order)};
}

Exprs joining(const Expansion& node) {
  return {concat(node.operands(), node.operand(0).axis(integer_of(node, "axis")))};
}

Exprs splitting(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t axis = x.axis(integer_of(node, "axis"));
  if (node.has(1)) return split(x, axis, node.integers(1));
  require(node.given("num_outputs"), "it needs split or num_outputs");
  return split(x, axis, even_parts(x.extent(axis), integer_of(node, "num_outputs")));
}

Exprs slicing(const Expansion& node) {
  const Expr x = node.operand(0);
  Shape first;
  Shape counts;
  Shape steps;
  for (const Stretch& stretch :
       stretches_of(x.shape(), node.integers(1), node.integers(2), optional_integers(node, 3),
                    optional_integers(node, 4))) {
    first.push_back(stretch.first);
    counts.push_back(stretch.count);
    steps.push_back(stretch.step);
  }
  return {slice(x, first, counts, steps)};
}

Exprs expanding(const Expansion& node) {
  const Expr x = node.operand(0);
  validate(node.integers(1));
  return {broadcast_to(x, broadcast_shape(x.shape(), node.integers(1)))};
}

Exprs tiling(const Expansion& node) { return {tile(node.operand(0), node.integers(1))}; }

/// Negative amounts of padding are cut off, and positive ones are added.
Expr cropped(const Expr& x, const Shape& before, const Shape& after) {
  Shape first(x.rank());
  Shape counts = x.shape();
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    first[axis] = -std::clamp<std::int64_t>(before[axis], -kMaxElements, 0);
    counts[axis] += std::clamp<std::int64_t>(after[axis], -kMaxElements, 0) - first[axis];
  }
  return slice(x, first, counts);
}

Shape added(Shape amounts) {
  for (std::int64_t& amount : amounts) amount = std::clamp<std::int64_t>(amount, 0, kMaxElements);
  return amounts;
}

Exprs padding(const Expansion& node) {
  const Expr input = node.operand(0);
  const Shape pads = node.integers(1);
  const Shape axes = resolved_axes(optional_integers(node, 3), input.rank());
  require(pads.size() == 2 * axes.size(), "{} pads for {} axes", pads.size(), axes.size());
  Shape before(input.rank());
  Shape after(input.rank());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    before[axes[i]] = pads[i];
    after[axes[i]] = pads[axes.size() + i];
  }
  if (says(node, "mode", "constant")) {
    const std::optional<Expr> value = optional_operand(node, 2);
    return {cropped(pad(input, added(before), added(after), value ? Arg(*value) : Arg(0)), before,
                    after)};
  }
  const Expr x = cropped(input, before, after);
  const Border other = says(node, "mode", "edge") ? Border::kEdge : Border::kWrap;
  return {pad_from_inside(x, added(before), added(after),
                          says(node, "mode", "reflect") ? Border::kReflect : other)};
}

Exprs centring(const Expansion& node) {
  const Expr x = node.operand(0);
  const Shape wanted = node.integers(1);
  const Shape axes = resolved_axes(node.get<Shape>("axes"), x.rank());
  require(wanted.size() == axes.size(), "{} extents for {} axes", wanted.size(), axes.size());
  validate(wanted);
  Shape before(x.rank());
  Shape after(x.rank());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t growth = wanted[i] - x.extent(axes[i]);
    before[axes[i]] = growth / 2;
    after[axes[i]] = growth - growth / 2;
  }
  return {pad(cropped(x, before, after), added(before), added(after), 0)};
}

Exprs to_space(const Expansion& node) {
  return {laid_out(node, depth_to_space(image_of(node, node.operand(0)),
                                        integer_of(node, "blocksize"), says(node, "mode", "CRD")))};
}

Exprs to_depth(const Expansion& node) {
  const Expr x = image_of(node, node.operand(0));
  const Expr deep = space_to_depth(x, integer_of(node, "blocksize"));
  if (says(node, "mode", "DCR")) return {laid_out(node, deep)};
  const Expr blocks = reshape(deep, {deep.size() / deep.extent(-1), -1, x.extent(-1)});
  return {laid_out(node, reshape(transpose(blocks, {0, 2, 1}), deep.shape()))};
}

/// Column less row, for each element of the last two axes.
Expr diagonals(const Expr& x) {
  require(x.rank() >= 2, "{} is no matrix", to_string(x.shape()));
  return iota(x.graph(), kInt64, x.extent(-1)) -
         reshape(iota(x.graph(), kInt64, x.extent(-2)), {-1, 1});
}

Exprs triangle(const Expansion& node) {
  const Expr x = node.operand(0);
  const Arg k = node.has(1) ? Arg(reshape(node.operand(1), {})) : Arg(0);
  return {select(is_set(node, "upper") ? diagonals(x) >= k : diagonals(x) <= k, x, 0)};
}

Exprs eye(const Expansion& node) {
  const Expr x = node.operand(0);
  require(x.rank() == 2, "{} is no matrix", to_string(x.shape()));
  return {cast(equal(diagonals(x), integer_of(node, "k")),
               node.given("dtype") ? type_numbered(integer_of(node, "dtype")) : x.type())};
}

Exprs range(const Expansion& node) {
  const Tensor& start = node.value(0);
  const Tensor& delta = node.value(2);
  const std::int64_t count = range_length(start, node.value(1), delta);
  validate({count});
  const ElementType type = is_float(start.type()) ? kFloat64 : kInt64;
  const auto widely = [&](std::size_t i) { return reshape(cast(node.operand(i), type), {}); };
  return {cast(iota(node.graph(), type, count) * widely(2) + widely(0), start.type())};
}

}  // namespace

std::vector<Stretch> stretches_of(const Shape& shape, const Shape& starts, const Shape& ends,
                                  const Shape& axes, const Shape& steps) {
  const Shape along =
      resolved_axes(axes.empty() ? counting(0, std::ssize(starts)) : axes, std::ssize(shape));
  require(starts.size() == along.size() && ends.size() == along.size() &&
              (steps.empty() || steps.size() == along.size()),
          "starts, ends, axes and steps differ in length");
  std::vector<Stretch> stretches;
  for (const std::int64_t extent : shape) stretches.push_back({0, extent, 1});
  for (std::size_t i = 0; i < along.size(); ++i) {
    const std::int64_t extent = shape[along[i]];
    const std::int64_t step = steps.empty() ? 1 : std::clamp(steps[i], -kMaxElements, kMaxElements);
    require(step != 0, "a step is 0");
    if (extent == 0) continue;
    const auto within_axis = [&](std::int64_t index, std::int64_t least) {
      return std::clamp(index < 0 ? index + extent : index, least, step > 0 ? extent : extent - 1);
    };
    const std::int64_t first = within_axis(starts[i], 0);
    const std::int64_t distance =
        step > 0 ? within_axis(ends[i], 0) - first : first - within_axis(ends[i], -1);
    const std::int64_t count = ceil_div(std::max<std::int64_t>(distance, 0), std::abs(step));
    stretches[along[i]] = {first, count, count > 1 ? step : 1};
  }
  return stretches;
}

Shape reshaped(const Shape& shape, Shape wanted, bool allow_zero) {
  const std::string problem =
      fmt::format("{} cannot become {}", to_string(shape), to_string(wanted));
  require(wanted.size() <= kMaxRank && std::ranges::count(wanted, -1) <= 1, "{}", problem);
  std::int64_t known = 1;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i] == 0 && !allow_zero && i < shape.size()) wanted[i] = shape[i];
    require(wanted[i] >= -1 && wanted[i] <= kMaxElements && known <= kMaxElements, "{}", problem);
    known *= std::abs(wanted[i]);
  }
  const std::int64_t size = extent_of(shape, 0, std::ssize(shape));
  const auto open = std::ranges::find(wanted, -1);
  if (open != wanted.end()) {
    *open = known == 0 ? 0 : size / known;
    known *= *open;
  }
  require(known == size, "{}", problem);
  return wanted;
}

Shape even_parts(std::int64_t extent, std::int64_t count) {
  require(count >= 1 && count <= std::max<std::int64_t>(extent, 1024),
          "{} elements do not make {} parts", extent, count);
  Shape parts(count);
  std::int64_t left = extent;
  for (std::int64_t& part : parts) left -= part = std::min(ceil_div(extent, count), left);
  return parts;
}

std::int64_t range_length(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  require(start.size() == 1 && limit.size() == 1 && delta.size() == 1, "it takes three scalars");
  const double count = std::ceil((limit.reals()[0] - start.reals()[0]) / delta.reals()[0]);
  require(std::isfinite(count) && count <= kMaxMade, "the range has over {} elements", kMaxMade);
  return static_cast<std::int64_t>(std::max(count, 0.0));
}

Rows movement_rows() {
  static constexpr std::array kBorders = {"constant", "reflect", "edge", "wrap"};
  static constexpr std::array kOrders = {"DCR", "CRD"};
  const AttributeDefinitions of_blocks = {
      required_attribute("blocksize", std::int64_t{}, "a block's side"),
      word("mode", kOrders, "whether a channel's place in the block counts first or last"),
      channels_last_attribute()};
  return {
      row("onnx.Identity", "its input", "input", kAnyType, identity),
      row("onnx.Reshape", "the same elements in another shape, or without one as a scalar",
          "data =shape?", kAnyType, reshaping,
          {flag("allowzero", false, "an extent of 0 does not stand for the input's")}),
      row("onnx.Flatten", "a matrix of the axes before one, and the rest", "input", kAnyType,
          flatten, {axis_attribute(1)}),
      row("onnx.Squeeze", "drops axes of extent 1", "data =axes?", kAnyType, squeezing),
      row("onnx.Unsqueeze", "adds axes of extent 1", "data =axes", kAnyType, unsqueezing),
      row("onnx.Transpose", "reorders the axes", "data", kAnyType, transposing,
          {list("perm", "the input's axis for each of the result's; reversed by default")}),
      row("onnx.Concat", "joins along an axis", "inputs...", kAnyType, joining,
          {required_attribute("axis", std::int64_t{}, "the axis")}),
      row("onnx.Split", "cuts along an axis", "input =split?", kAnyType, splitting,
          {axis_attribute(0), optional_attribute("num_outputs", std::int64_t{}, "how many parts")}),
      row("onnx.Slice", "a strided part", "data =starts =ends =axes? =steps?", kAnyType, slicing),
      row("onnx.Expand", "broadcasts", "input =shape", kAnyType, expanding),
      row("onnx.Tile", "repeats along each axis", "input =repeats", kAnyType, tiling),
      row("onnx.Pad", "adds or removes borders", "data =pads constant_value? =axes?", kAnyType,
          padding, {word("mode", kBorders, "what a border holds")}),
      row("onnx.CenterCropPad", "crops or pads about the centre", "input_data =shape", kAnyType,
          centring, {list("axes", "those that the shape is for; all by default")}),
      row("onnx.DepthToSpace", "channels become blocks of pixels", "input", kAnyType, to_space,
          of_blocks),
      row("onnx.SpaceToDepth", "blocks of pixels become channels", "input", kAnyType, to_depth,
          of_blocks),
      row("onnx.Trilu", "zeros on one side of a diagonal", "input k?", kAnyType, triangle,
          {flag("upper", true, "keep the upper side")}),
      row("onnx.EyeLike", "ones on a diagonal, in the input's shape", "input", kAnyType, eye,
          {integer_attribute("k", 0, "the diagonal, counted upward"),
           optional_attribute("dtype", std::int64_t{}, "the result's TensorProto.DataType")}),
      row("onnx.Range", "evenly spaced numbers", "=start =limit =delta", kNumbers, range,
          {integer_attribute("stash_type", 1, "has no effect: each number is rounded once")}),
  };
}

}  // namespace mlasim::operators::onnx
