// Operators that only move or name elements, as TVM Relay defines them.

#include <algorithm>
#include <numeric>

#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/compose/topi.hpp"
#include "kernels/graph/operators/afe/helpers.hpp"
#include "kernels/graph/operators/afe/rows.hpp"

namespace mlasim::afe::rows {
namespace {

std::optional<Shape> optional_list(const Expansion& e, std::string_view name) {
  return e.given(name) ? std::optional(e.get<Shape>(name)) : std::nullopt;
}

Expr identity(const Expansion& e) { return e.operand(0); }

Expr tuple_get_item(const Expansion& e) {
  const std::int64_t count = std::ssize(e.node().inputs);
  const std::int64_t index = e.get<std::int64_t>("index");
  require(index >= -count && index < count, "there is no item {} among {}", index, count);
  return e.operand((index + count) % count);
}

Expr broadcast(const Expansion& e) {
  const Shape shape = optional_list(e, "output_shape").value_or(e.info(0).shape);
  return like_operand(e, broadcast_to(e.operand(0), shape));
}

/// An operand of one element, as a number of `type`.
Expr one_value(const Expansion& e, std::size_t position, ElementType type) {
  const Expr value = e.operand(position);
  require(value.size() == 1, "the value to fill with must be one element, not {}",
          to_string(value.shape()));
  const Expr one = reshape(value, {});
  return is_float(one.type()) ? converted(one, type) : cast(one, type, ResultOverflow::kSaturate);
}

Expr filled(const Expansion& e) {
  const ElementType type = result_type(e, "dtype", e.info(0).type);
  const Shape shape = optional_list(e, "shape").value_or(e.info(0).shape);
  const Expr result = broadcast_to(one_value(e, 0, type), shape);
  return type == e.info(0).type ? like_operand(e, result) : result;
}

enum class PadMode : std::uint8_t { kConstant, kEdge, kReflect };
constexpr auto names(PadMode /*tag*/) { return std::array{"constant", "edge", "reflect"}; }

Expr padded(const Expansion& e) {
  const Expr x = e.operand(0);
  const Shape widths = optional_list(e, "pad_width").value_or(Shape(2 * x.rank()));
  require(std::ssize(widths) == 2 * x.rank(), "'pad_width' needs a pair for each of {} axes",
          x.rank());
  std::array<Shape, 2> sides;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    require(widths[i] >= 0 && widths[i] <= kMaxElements, "cannot pad by {}", widths[i]);
    sides[i % 2].push_back(widths[i]);
  }
  const auto mode = e.choice<PadMode>("pad_mode");
  if (mode != PadMode::kConstant) {
    const Border border = mode == PadMode::kEdge ? Border::kEdge : Border::kReflect;
    return like_operand(e, pad_from_inside(x, sides[0], sides[1], border));
  }
  const Arg value = e.has(1) ? Arg(one_value(e, 1, x.type())) : Arg(operand_step(e).zero_point);
  return like_operand(e, pad(x, sides[0], sides[1], value));
}

Expr squeezed(const Expansion& e) {
  const Expr x = e.operand(0);
  if (e.given("axis")) return like_operand(e, squeeze(x, e.get<Shape>("axis")));
  Shape shape = x.shape();
  std::erase(shape, 1);
  return like_operand(e, reshape(x, shape));
}

Expr expand_dims(const Expansion& e) {
  Shape shape = e.info(0).shape;
  const std::int64_t places = std::ssize(shape) + 1;
  const std::int64_t axis = e.get<std::int64_t>("axis");
  require(axis >= -places && axis < places, "axis {} is not a place in {}", axis, to_string(shape));
  shape.insert(shape.begin() + (axis + places) % places, e.get<std::int64_t>("num_newaxis"), 1);
  return like_operand(e, reshape(e.operand(0), shape));
}

Expr reshaped(const Expansion& e) {
  const Expr x = e.operand(0);
  Shape shape = e.get<Shape>("newshape");
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 0) shape[axis] = x.extent(axis);
  }
  return like_operand(e, reshape(x, shape));
}

Expr batch_flatten(const Expansion& e) {
  const Expr x = e.operand(0);
  return like_operand(e, reshape(x, {x.extent(0), -1}));
}

Expr transposed(const Expansion& e) {
  Shape backward(e.info(0).shape.size());
  std::iota(backward.rbegin(), backward.rend(), 0);
  return like_operand(e, transpose(e.operand(0), optional_list(e, "axes").value_or(backward)));
}

enum class DepthOrder : std::uint8_t { kDcr, kCrd };
constexpr auto names(DepthOrder /*tag*/) { return std::array{"DCR", "CRD"}; }

Expr spread_depth(const Expansion& e) {
  operators::require_rank("the data", e.info(0), 4);
  return like_operand(e, depth_to_space(e.operand(0), e.get<std::int64_t>("block_size"),
                                        e.choice<DepthOrder>("mode") == DepthOrder::kCrd));
}

Expr tiled(const Expansion& e) {
  Shape counts = e.get<Shape>("reps");
  Shape shape = e.info(0).shape;
  const std::size_t rank = std::max(counts.size(), shape.size());
  counts.insert(counts.begin(), rank - counts.size(), 1);
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return like_operand(e, tile(reshape(e.operand(0), shape), counts));
}

Expr concatenate(const Expansion& e) {
  Exprs parts = e.operands();
  const ElementType type = parts.front().type();
  bool any_quantized = !e.declared().quantization.scales.empty();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    operators::require_type("each input", parts[i].type(), {type});
    any_quantized = any_quantized || !e.info(i).quantization.scales.empty();
  }
  for (std::size_t i = 0; any_quantized && i < parts.size(); ++i) {
    const Step step = operand_step(e, i);
    if (step == result_step(e, operand_step(e))) continue;
    parts[i] = requantized(e, centered(number(e, i), step.zero_point, kInt32), {step.scale}, step);
  }
  return concat(parts, e.get<std::int64_t>("axis"));
}

Shape split_extents(const Expansion& e, std::int64_t extent) {
  constexpr std::int64_t kMostParts = 4096;
  Shape cuts = optional_list(e, "indices").value_or(e.get<Shape>("indices_or_sections"));
  if (!e.given("indices") && cuts.size() == 1) {
    const std::int64_t count = cuts.front();
    require(count >= 1 && count <= kMostParts && extent % count == 0,
            "an axis of {} has no {} equal parts, of {} at most", extent, count, kMostParts);
    Shape equal_parts(count, extent / count);
    return equal_parts;
  }
  cuts.push_back(extent);
  Shape extents;
  std::int64_t done = 0;
  for (const std::int64_t cut : cuts) {
    require(cut > done && cut <= extent, "the cuts must ascend inside an axis of {}", extent);
    extents.push_back(cut - std::exchange(done, cut));
  }
  return extents;
}

Exprs split_up(const Expansion& e) {
  const Expr x = e.operand(0);
  const std::int64_t axis = e.get<std::int64_t>("axis");
  Exprs parts = split(x, axis, split_extents(e, x.extent(axis)));
  for (std::size_t i = 0; i < parts.size(); ++i) like_operand(e, parts[i], i);
  return parts;
}

enum class TakeMode : std::uint8_t { kClip, kWrap, kFast };
constexpr auto names(TakeMode /*tag*/) { return std::array{"clip", "wrap", "fast"}; }

Expr taken(const Expansion& e) {
  const Expr x = e.given("axis") ? e.operand(0) : reshape(e.operand(0), {-1});
  const std::int64_t axis = e.given("axis") ? e.get<std::int64_t>("axis") : 0;
  constexpr std::array kModes = {OutOfRange::kClamp, OutOfRange::kWrap, OutOfRange::kFromBack};
  const OutOfRange mode = kModes[static_cast<std::size_t>(e.choice<TakeMode>("mode"))];
  return like_operand(e, take(x, e.operand(1), axis, mode, e.get<std::int64_t>("batch_dims")));
}

Expr strided_slice(const Expansion& e) {
  const Expr x = e.operand(0);
  const bool sized = e.choice<topi::SliceMode>("slice_mode") == topi::SliceMode::kSize;
  StridedSlice whole = expand_strided_slice_indices_to_shape_length(
      {e.get<Shape>("begin"), e.get<Shape>("end"), sized ? Shape{} : e.get<Shape>("strides")},
      optional_list(e, "axes"), x.shape());
  Shape first;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t extent = x.extent(axis);
    first.push_back(
        topi::static_canonicalize_index(whole.begin[axis], extent, whole.strides[axis]));
    std::int64_t& end = whole.end[axis];
    if (sized) end = end < 0 ? extent : first.back() + std::min(end, extent);
  }
  const Shape shape = get_strided_slice_out_shape(whole, std::nullopt, x.shape());
  require(std::ranges::count(shape, 0) == 0, "the slice is empty: {}", to_string(shape));
  return like_operand(e, slice(x, first, shape, whole.strides));
}

void add_selections(Table& table) {
  const auto axis = [](std::int64_t usual) {
    return integer_attribute("axis", usual, "which axis");
  };
  table.add<tuple_get_item>("afe.tuple_get_item", "One of several tensors.", {"t..."},
                            {integer_attribute("index", 0, "which")});
  table.add<concatenate>("afe.concatenate", "Joins tensors, at the result's quantization.",
                         {"data_list..."}, {axis(-1), mode_attribute("run_mode")});
  table.with(style_attributes());
  table.add<split_up>(
      "afe.split", "Cuts an axis into parts.", {"data"},
      {{"indices_or_sections", Shape{1}, "a number of equal parts, or two cuts or more"},
       optional_attribute("indices", Shape{}, "or any number of cuts"),
       axis(0)});
  table.add<taken>("afe.take", "The elements at these indices along an axis.", {"data", "indices"},
                   {optional_integer("axis", "which axis; else all, in row-major order"),
                    integer_attribute("batch_dims", 0, "leading axes that both share", {0, 7}),
                    choice_attribute("mode", TakeMode::kClip, "for an index outside the axis")});
  table.add<strided_slice>(
      "afe.strided_slice", "Slices as Python does.", {"data"},
      {{"begin", Shape{}, "the first position along each axis"},
       {"end", Shape{}, "the position after the last"},
       {"strides", Shape{}, "the steps"},
       optional_attribute("axes", Shape{}, "which axes those are for; else the leading ones"),
       choice_attribute("slice_mode", topi::SliceMode::kEnd,
                        "or 'end' holds sizes, with -1 for the rest"),
       mode_attribute("run_mode")});
}

}  // namespace

void add_movements(Table& table) {
  table.types = kAnyType;
  add_selections(table);
  table.add<identity>("afe.placeholder", "A network's input, unchanged.", {"data"});
  table.add<identity>("afe.constant", "A network's constant, unchanged.", {"data"});
  table.add<broadcast>("afe.broadcast_to", "Broadcasts as NumPy does.", {"data"},
                       {optional_attribute("output_shape", Shape{}, "the result's shape")});
  table.add<filled>("afe.full", "One value, everywhere.", {"fill_value"},
                    {optional_attribute("shape", Shape{}, "the result's shape"),
                     type_attribute("dtype", "the result's type; else the value's")});
  table.add<padded>(
      "afe.pad", "Pads with a stored value, or with a real 0.", {"data", "pad_value?"},
      {optional_attribute("pad_width", Shape{}, "before and after, for each axis in turn"),
       choice_attribute("pad_mode", PadMode::kConstant, "what the padding holds")});
  table.add<squeezed>("afe.squeeze", "Drops axes of extent 1.", {"data"},
                      {optional_attribute("axis", Shape{}, "which; else all such")});
  table.add<expand_dims>("afe.expand_dims", "Adds axes of extent 1.", {"data"},
                         {integer_attribute("axis", 0, "where"),
                          integer_attribute("num_newaxis", 1, "how many", {0, 8})});
  table.add<reshaped>("afe.reshape", "The same elements in another shape.", {"data"},
                      {{"newshape", Shape{-1}, "0 keeps an extent, and -1 takes what is left"}});
  table.add<batch_flatten>("afe.batch_flatten", "Flattens all axes but the first.", {"data"});
  table.add<transposed>("afe.transpose", "Reorders the axes.", {"data"},
                        {optional_attribute("axes", Shape{}, "their new order; else reversed")});
  table.add<spread_depth>("afe.depth_to_space",
                          "Spreads each pixel's channels over a block of pixels.", {"data"},
                          {integer_attribute("block_size", 2, "the block's side", {1, 1 << 15}),
                           choice_attribute("mode", DepthOrder::kDcr,
                                            "the result's channel varies fastest, or slowest")});
  table.add<tiled>("afe.tile", "Repeats the whole tensor.", {"data"},
                   {{"reps", Shape{1}, "how many times, along the last axes"}});
}

}  // namespace mlasim::afe::rows
