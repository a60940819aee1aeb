// The operators that pick or place elements by their positions.

#include "kernels/graph/compose/indexing.hpp"

#include <algorithm>
#include <limits>

#include "kernels/graph/operators/topi/topi.hpp"

namespace mlasim::topi {
namespace {

using namespace compose;
using enum ElementType;

/// Each coordinate of unravel_index costs a few instructions.
constexpr std::int64_t kMostCoordinates = 64;

Expr list_of(Graph& graph, const Shape& values) {
  return constant(graph, Tensor::of_integers(kInt32, {std::ssize(values)}, values));
}

/// 0, 1, ... along one axis of `x`, to broadcast against it.
Expr positions_along(const Expr& x, std::int64_t axis, ElementType type) {
  require(x.extent(axis) <= kLongestList, "axis {} has {} elements, but the limit is {}", axis,
          x.extent(axis), kLongestList);
  return along_axis(iota(x.graph(), type, x.extent(axis)), axis, x.rank());
}

enum class TakeMode : std::uint8_t { kFast, kClip, kWrap, kNan };
constexpr auto names(TakeMode /*tag*/) { return std::array{"fast", "clip", "wrap", "nan"}; }

/// `taken`, with NaN where an index lay outside `axis` of `x`.
Expr nan_outside(const Expr& taken, const Expr& x, const Expr& indices, std::int64_t axis,
                 std::int64_t batch_axes) {
  require(is_float(x.type()), "the mode nan takes floats, not {}", name_of(x.type()));
  Shape shape = indices.shape();
  shape.insert(shape.begin() + batch_axes, axis - batch_axes, 1);
  shape.resize(taken.rank(), 1);
  const Expr index = reshape(index_of(indices), shape);
  return select((index >= 0) & (index < x.extent(axis)), taken,
                std::numeric_limits<double>::quiet_NaN());
}

Exprs taken(const Expansion& node) {
  require(node.has(1) != node.given("indices"), "indices must be given once: a tensor or a number");
  const Expr indices =
      node.has(1) ? node.operand(1) : scalar(node.graph(), kInt64, int_of(node, "indices"));
  const bool flat = !node.given("axis");
  const Expr x = flat ? reshape(node.operand(0), {-1}) : node.operand(0);
  const std::int64_t axis = flat ? 0 : x.axis(int_of(node, "axis"));
  std::int64_t batch_axes = flat ? 0 : int_of(node, "batch_dims");
  if (batch_axes < 0) batch_axes += indices.rank();

  const auto mode = node.choice<TakeMode>("mode");
  constexpr std::array kOutside{OutOfRange::kFromBack, OutOfRange::kClamp, OutOfRange::kWrap,
                                OutOfRange::kClamp};
  const Expr result =
      take(x, indices, axis, kOutside.at(static_cast<std::size_t>(mode)), batch_axes);
  return {mode == TakeMode::kNan ? nan_outside(result, x, indices, axis, batch_axes) : result};
}

Exprs gathered(const Expansion& node) {
  return {
      take_along(node.operand(0), node.operand(1), int_of(node, "axis"), OutOfRange::kFromBack)};
}

Exprs gathered_nd(const Expansion& node) {
  const Expr given = node.operand(1);
  const Expr indices = is_float(given.type()) ? truncating_cast(given, kInt32) : given;
  return {gather_nd(node.operand(0), move_axis(indices, 0, -1), OutOfRange::kFromBack,
                    int_of(node, "batch_dims"))};
}

Exprs adv_index(const Expansion& node) {
  Shape shape;
  ElementType type = kInt32;
  for (std::size_t i = 1; node.has(i); ++i) {
    shape = broadcast_shape(shape, node.info(i).shape);
    if (is_wide_integer(node.info(i).type)) type = kInt64;
  }
  Exprs coordinates;
  for (std::size_t i = 1; node.has(i); ++i) {
    coordinates.push_back(broadcast_to(cast(index_of(node.operand(i)), type), shape));
  }
  return {gather_nd(node.operand(0), stack(coordinates, -1), OutOfRange::kFromBack)};
}

Exprs reverse_sequence(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t along = x.axis(int_of(node, "seq_axis"));
  if (!node.has(1)) return {reverse(x, along)};
  const std::int64_t batch = x.axis(int_of(node, "batch_axis"));
  require(batch != along && node.info(1).shape == Shape{x.extent(batch)},
          "lengths of {} do not suit {}, with sequences along axis {} and the batch along {}",
          to_string(node.info(1).shape), to_string(x.shape()), along, batch);
  const Expr length =
      reshape(cast(clamp(index_of(node.operand(1)), 0, x.extent(along)), kInt32), {-1, 1});
  const Expr step = reshape(positions_along(x, along, kInt32), {1, -1});
  const Expr reversed = take(move_axis(x, batch, 0), select(step < length, length - 1 - step, step),
                             along < batch ? along + 1 : along, OutOfRange::kClamp, 1);
  return {move_axis(reversed, 0, batch)};
}

Exprs sequence_mask(const Expansion& node) {
  const Expr x = node.operand(0);
  const Expr given = node.operand(1);
  const Expr lengths = is_float(given.type()) ? given : index_of(given);
  const std::int64_t axis = int_of(node, "axis");
  require(axis == 0 || axis == 1, "the axis must be 0 or 1, not {}", axis);
  require(x.rank() >= 2 && lengths.shape() == Shape{x.extent(1 - axis)},
          "lengths of {} do not suit axis {} of {}", to_string(lengths.shape()), 1 - axis,
          to_string(x.shape()));
  const Expr beyond =
      positions_along(x, axis, lengths.type()) >= along_axis(lengths, 1 - axis, x.rank());
  return {select(beyond, number(node, "mask_value", x.type()), x)};
}

Exprs unravel_index(const Expansion& node) {
  const Expr indices = index_of(node.operand(0));
  auto [rest, extents] = promoted(indices, index_of(node.operand(1)));
  require(extents.rank() == 1 && extents.size() <= kMostCoordinates,
          "'shape' is {}, but must be a list of at most {}", to_string(extents.shape()),
          kMostCoordinates);
  Exprs coordinates;
  for (std::int64_t axis = extents.size(); axis-- > 0;) {
    const Expr extent = view(extents, {}, {}, axis);
    coordinates.insert(coordinates.begin(), floor_mod(rest, extent));
    if (axis > 0) rest = floor_divide(rest, extent);
  }
  return {stack(coordinates, 0)};
}

Exprs one_hot_of(const Expansion& node) {
  const auto type = node.choice<ElementType>("dtype");
  const Expr result = one_hot(node.operand(0), int_of(node, "depth"), int_of(node, "axis"),
                              number(node, "on_value", type), number(node, "off_value", type));
  const auto& stated = node.get<Shape>("oshape");
  require(stated.empty() || stated == result.shape(), "'oshape' is {}, but the result is {}",
          to_string(stated), to_string(result.shape()));
  return {result};
}

Exprs sparse_to_dense(const Expansion& node) {
  const Expr given = index_of(node.operand(0));
  const Expr values = node.operand(1);
  const auto& shape = node.get<Shape>("output_shape");
  validate(shape);
  const std::int64_t depth = given.rank() == 2 ? given.extent(1) : 1;
  const std::int64_t count = given.size() / depth;
  require(given.rank() <= 2 && depth <= std::ssize(shape) &&
              (values.size() == 1 || values.shape() == Shape{count}),
          "indices of {} and values of {} do not suit the shape {}", to_string(given.shape()),
          to_string(values.shape()), to_string(shape));
  const Shape leading(shape.begin(), shape.begin() + depth);
  const std::int64_t rows = element_count(leading);
  const std::int64_t length = element_count(shape) / rows;
  const auto typed = [&](const Shape& list) {
    return cast(list_of(node.graph(), list), given.type());
  };

  // An index outside the result writes to a spare row.
  const Expr indices = reshape(given, {count, depth});
  const Expr inside = reduce(Fold::kMin, (indices >= 0) & (indices < typed(leading)), {1});
  const Expr row = reduce(Fold::kSum, indices * typed(dense_strides(leading)), {1});
  const Expr table =
      scatter_rows(broadcast_to(number(node, "default_value", values.type()), {rows + 1, length}),
                   reshape(cast(select(inside, row, rows), kInt32), {count}),
                   broadcast_to(reshape(values, {-1, 1}), {count, length}));
  return {reshape(slice_axis(table, 0, 0, rows), shape)};
}

/// Where the elements of a band of diagonals come from, and where in the matrix they go.
struct Band {
  Shape sources;
  Shape targets;
};

Band band_of(const Expansion& node, std::int64_t rows, std::int64_t columns, std::int64_t room) {
  const std::int64_t lowest = int_of(node, "k1");
  const std::int64_t highest = int_of(node, "k2");
  Band band;
  for (std::int64_t k = std::min(highest, columns - 1); k >= std::max(lowest, 1 - rows); --k) {
    const std::int64_t row = std::max<std::int64_t>(0, -k);
    const std::int64_t length = std::min(rows - row, columns - row - k);
    require(length <= room, "diagonal {} has {} elements, but {} are given", k, length, room);
    const bool right = lowest < highest &&
                       node.get<bool>(k >= 0 ? "super_diag_right_align" : "sub_diag_right_align");
    for (std::int64_t i = 0; i < length; ++i) {
      band.sources.push_back((highest - k) * room + (right ? room - length : 0) + i);
      band.targets.push_back((row + i) * (columns + 1) + k);
    }
  }
  return band;
}

Exprs matrix_set_diag(const Expansion& node) {
  const Expr x = node.operand(0);
  const Expr diagonal = node.operand(1);
  const std::int64_t count = int_of(node, "k2") - int_of(node, "k1") + 1;
  require(count >= 1, "k1 cannot be above k2");
  const std::int64_t area = x.extent(-2) * x.extent(-1);
  Shape wanted(x.shape().begin(), x.shape().end() - 2);
  if (count > 1) wanted.push_back(count);
  wanted.push_back(diagonal.extent(-1));
  require(diagonal.shape() == wanted && count * wanted.back() <= kLongestList,
          "the diagonals are {}, but must be {}, with at most {} elements for a matrix",
          to_string(diagonal.shape()), to_string(wanted), kLongestList);
  const auto [sources, targets] = band_of(node, x.extent(-2), x.extent(-1), wanted.back());
  if (sources.empty()) return {x};

  // With the batch last, one row serves every matrix.
  const auto by_element = [&](const Expr& batch) {
    return transpose(reshape(batch, {x.size() / area, -1}), {1, 0});
  };
  const Expr rows = take(by_element(diagonal), list_of(x.graph(), sources), 0, OutOfRange::kClamp);
  const Expr table = scatter_rows(by_element(x), list_of(x.graph(), targets), rows);
  return {reshape(transpose(table, {1, 0}), x.shape())};
}

enum class PadMode : std::uint8_t { kConstant, kEdge, kReflect };
constexpr auto names(PadMode /*tag*/) { return std::array{"constant", "edge", "reflect"}; }

/// One margin before each axis, and one after it.
std::pair<Shape, Shape> margins_of(const Expansion& node, const Expr& x) {
  Shape before = node.get<Shape>("pad_before");
  Shape after = node.get<Shape>("pad_after");
  require(after.size() <= before.size() && std::ssize(before) <= x.rank(),
          "padding of {} and {} does not suit the shape {}", to_string(before), to_string(after),
          to_string(x.shape()));
  after.insert(after.end(), before.begin() + std::ssize(after), before.end());
  for (Shape* margins : {&before, &after}) {
    margins->resize(x.rank());
    for (const std::int64_t margin : *margins) {
      require(margin >= -kMaxElements && margin <= kMaxElements, "padding cannot be {}", margin);
    }
  }
  if (node.given("dyn_output_shape")) {
    const auto& shape = node.get<Shape>("dyn_output_shape");
    validate(shape);
    require(std::ssize(shape) == x.rank(), "{} cannot be padded to {}", to_string(x.shape()),
            to_string(shape));
    for (std::int64_t a = 0; a < x.rank(); ++a) after[a] = shape[a] - before[a] - x.extent(a);
  }
  return {before, after};
}

Exprs padded(const Expansion& node) {
  const Expr x = node.operand(0);
  auto [before, after] = margins_of(node, x);
  if (const auto mode = node.choice<PadMode>("pad_mode"); mode != PadMode::kConstant) {
    return {pad_from_inside(x, before, after,
                            mode == PadMode::kEdge ? Border::kEdge : Border::kReflect)};
  }
  // A negative margin crops.
  Shape first;
  Shape kept;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    first.push_back(std::max<std::int64_t>(0, -before[axis]));
    kept.push_back(x.extent(axis) - first.back() + std::min<std::int64_t>(0, after[axis]));
    before[axis] += first.back();
    after[axis] = std::max<std::int64_t>(0, after[axis]);
  }
  return {pad(slice(x, first, kept), before, after,
              node.given("pad_value") ? Arg(number(node, "pad_value", x.type())) : 0)};
}

void add_picking(Rows& rows) {
  const AttributeDefinition batch_dims =
      integer_attribute("batch_dims", 0, "leading axes that the data and the indices share");
  add_row(rows, "topi.take", "The slices at these indices along an axis.", "a indices?", taken,
          {optional_attribute("indices", std::int64_t{0}, "one index in place of the tensor"),
           batch_dims, optional_attribute("axis", std::int64_t{0}, "without one, a is flattened"),
           choice_attribute("mode", TakeMode::kFast, "what an index outside the axis gives")});
  add_row(rows, "topi.gather", "Each element's coordinate along one axis comes from the indices.",
          "data indices", gathered, {needed_integer("axis", "which")});
  add_row(rows, "topi.gather_nd", "The slices at the coordinates along the indices' first axis.",
          "data indices", gathered_nd, {batch_dims});
  add_row(rows, "topi.adv_index", "NumPy's data[i, j, ...], with indices that broadcast.",
          "data indices...", adv_index);
  add_row(rows, "topi.reverse_sequence", "Reverses the first elements of each sequence, or all.",
          "x seq_lengths?", reverse_sequence,
          {integer_attribute("seq_axis", 1, "the axis of the sequences"),
           integer_attribute("batch_axis", 0, "the axis of the lengths")});
  add_row(rows, "topi.unravel_index", "The coordinates of row-major positions, along a new axis 0.",
          "x shape", unravel_index, {}, Takes::kIntegers);
}

void add_placing(Rows& rows) {
  add_row(rows, "topi.sequence_mask", "Replaces what lies past each sequence's length.",
          "data valid_length", sequence_mask,
          {needed_number("mask_value", "what replaces it"),
           needed_integer("axis", "of the sequences, 0 or 1; the other is the batch")});
  add_row(rows, "topi.one_hot", "Marks each index's position along a new axis.", "indices",
          one_hot_of,
          {needed_number("on_value", "at the index"),
           needed_number("off_value", "elsewhere"),
           needed_integer("depth", "the new axis's extent"),
           needed_integer("axis", "its place in the result"),
           needed_type("dtype"),
           {"oshape", Shape{}, "if not empty, the shape that the result must have"}},
          Takes::kIntegers);
  add_row(rows, "topi.sparse_to_dense",
          "Places values at coordinates; the last of equal ones wins.",
          "sparse_indices sparse_values", sparse_to_dense,
          {needed_list("output_shape", "the result's shape"),
           needed_number("default_value", "every other element")},
          Takes::kIntegers);
  add_row(rows, "topi.matrix_set_diag",
          "Replaces a band of diagonals, given from the highest down.", "input diagonal",
          matrix_set_diag,
          {needed_integer("k1", "the lowest diagonal; 0 is the main one"),
           needed_integer("k2", "the highest"),
           required_attribute("super_diag_right_align", false,
                              "a short diagonal above the main one ends its row"),
           required_attribute("sub_diag_right_align", false, "the same below it")});
  add_row(rows, "topi.pad", "Pads the leading axes; a negative margin crops.", "t", padded,
          {needed_list("pad_before", "elements before each axis"),
           {"pad_after", Shape{}, "elements after it; where missing, as many as before"},
           optional_attribute("pad_value", 0.0, "the constant, if not 0"),
           choice_attribute("pad_mode", PadMode::kConstant, "where the new elements come from"),
           optional_attribute("dyn_output_shape", Shape{},
                              "the result's shape, which sets pad_after")});
}

}  // namespace

void add_indexing(Rows& rows) {
  add_picking(rows);
  add_placing(rows);
}

}  // namespace mlasim::topi
