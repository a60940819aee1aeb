// Operators that pick or place elements by indices that the network may compute.

#include "kernels/graph/compose/indexing.hpp"

#include <limits>

#include "kernels/graph/compose/resample.hpp"
#include "kernels/graph/compose/suppression.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

constexpr OutOfRange kFromBack = OutOfRange::kFromBack;

Exprs gather(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t axis = x.axis(integer_of(node, "axis"));
  if (!node.info(1).constant) return {take(x, node.operand(1), axis, kFromBack)};
  Shape positions = node.integers(1);
  for (std::int64_t& position : positions) position += position < 0 ? x.extent(axis) : 0;
  Shape shape = x.shape();
  const Shape& of_indices = node.info(1).shape;
  shape.insert(shape.erase(shape.begin() + axis), of_indices.begin(), of_indices.end());
  return {reshape(pick(x, axis, positions), shape)};
}

Exprs gather_elements(const Expansion& node) {
  return {take_along(node.operand(0), node.operand(1), integer_of(node, "axis"), kFromBack)};
}

Exprs gather_slices(const Expansion& node) {
  return {gather_nd(node.operand(0), node.operand(1), kFromBack, integer_of(node, "batch_dims"))};
}

/// Each update becomes what its row of `table` is to hold in the end, so that it no longer matters
/// which of those for one row is written last.
Expr scatter_folding(const Expansion& node, const Expr& table, const Expr& places,
                     const Expr& updates) {
  constexpr std::int64_t kMaxPairs = std::int64_t{1} << 28;
  Fold op = says(node, "reduction", "mul") ? Fold::kProduct : Fold::kSum;
  if (says(node, "reduction", "max")) op = Fold::kMax;
  if (says(node, "reduction", "min")) op = Fold::kMin;
  const Expr rows = reshape(places, {-1});
  require(rows.size() * updates.size() <= kMaxPairs,
          "{} updates are too many for a reduction, which compares each with each", rows.size());
  const Expr same = equal(reshape(rows, {-1, 1, 1}), reshape(rows, {1, -1, 1}));
  const Expr terms = select(same, reshape(updates, {rows.size(), 1, table.extent(1)}),
                            identity_of(op, table.type()));
  const Expr all = concat({unsqueeze(gather_rows(table, rows), {0}), terms}, 0);
  if (!says(node, "reduction", "mean")) {
    return scatter_rows(table, rows, squeeze(reduce(op, all, {0}), {0}));
  }
  const ElementType wide = accumulator_for(table.type(), kInt64);
  const Expr sums = reduce(op, all, {0}, wide);
  const Expr counts = cast(reduce(Fold::kSum, cast(same, kInt32), {0}) + 1, wide);
  const Expr means = is_float(wide) ? sums / counts : floor_divide(sums, counts);
  return scatter_rows(table, rows, squeeze(cast(means, table.type()), {0}));
}

Expr numbered(Graph& graph, const Shape& shape) {
  return reshape(iota(graph, kInt32, element_count(shape)), shape);
}

Exprs scatter_elements(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t axis = integer_of(node, "axis");
  if (says(node, "reduction", "none")) {
    return {put_along(x, node.operand(1), node.operand(2), axis, kFromBack)};
  }
  const Expr places =
      take_along(numbered(node.graph(), x.shape()), node.operand(1), axis, kFromBack);
  return {reshape(scatter_folding(node, reshape(x, {-1, 1}), places, node.operand(2)), x.shape())};
}

Exprs scatter_slices(const Expansion& node) {
  const Expr x = node.operand(0);
  const Expr indices = node.operand(1);
  if (says(node, "reduction", "none")) return {scatter_nd(x, indices, node.operand(2), kFromBack)};
  require(indices.extent(-1) <= x.rank(), "{} coordinates for {} axes", indices.extent(-1),
          x.rank());
  const Shape leading(x.shape().begin(), x.shape().begin() + indices.extent(-1));
  const Expr places = gather_nd(numbered(node.graph(), leading), indices, kFromBack);
  const Expr table = reshape(x, {element_count(leading), -1});
  return {reshape(scatter_folding(node, table, places, node.operand(2)), x.shape())};
}

Exprs update_cache(const Expansion& node) {
  const Expr cache = node.operand(0);
  const Expr update = node.operand(1);
  const std::int64_t axis = cache.axis(integer_of(node, "axis"));
  require(axis > 0 && update.rank() == cache.rank(), "the update does not fit along axis {}", axis);
  const std::int64_t length = cache.extent(axis);
  const std::int64_t lines = extent_of(cache.shape(), 0, axis);
  Expr at = iota(node.graph(), kInt32, update.extent(axis));
  if (node.has(2)) at = at + reshape(cast(node.operand(2), kInt32), {cache.extent(0), 1, 1});
  at = says(node, "mode", "circular") ? floor_mod(at, length) : clamp(at, 0, length - 1);
  const Expr starts =
      numbered(node.graph(), {cache.extent(0), lines / cache.extent(0), 1}) * length;
  const Expr table = reshape(cache, {lines * length, -1});
  return {reshape(
      scatter_rows(table, reshape(starts + at, {-1}), reshape(update, {-1, table.extent(1)})),
      cache.shape())};
}

Exprs hot(const Expansion& node) {
  const std::vector<double> depths = node.value(1).reals();
  require(depths.size() == 1 && depths[0] >= 1 && depths[0] <= kMaxElements,
          "depth must be one positive number");
  const auto depth = static_cast<std::int64_t>(depths[0]);
  const Expr indices = converted(node.operand(0), kInt64);
  const Exprs values = split(reshape(node.operand(2), {2}), 0, {1, 1});
  return {one_hot(select(indices < 0, indices + depth, indices), depth, integer_of(node, "axis"),
                  reshape(values[1], {}), reshape(values[0], {}))};
}

Exprs compress(const Expansion& node) {
  const Shape keeps = node.integers(1);
  Shape positions;
  for (std::int64_t i = 0; i < std::ssize(keeps); ++i) {
    if (keeps[i] != 0) positions.push_back(i);
  }
  if (!node.given("axis")) return {pick(reshape(node.operand(0), {-1}), 0, positions)};
  return {pick(node.operand(0), integer_of(node, "axis"), positions)};
}

/// The marked rows of `rows` and then zeros, and their count. A running count gives each its place,
/// and the others go past the end.
Exprs compacted(const Expr& rows, const Expr& marked) {
  const std::int64_t length = marked.size();
  const Expr counts = running(Binary::kAdd, cast(marked, kInt32), 0);
  const Expr listed = scatter_rows(full(rows.graph(), rows.type(), {length + 1, rows.extent(1)}, 0),
                                   select(marked, counts - 1, length), rows);
  return {slice_axis(listed, 0, 0, length),
          reshape(cast(slice_axis(counts, 0, length - 1, 1), kInt64), {})};
}

Exprs non_zero(const Expansion& node) {
  const Expr x = node.operand(0);
  require(x.rank() >= 1, "it takes no scalar");
  const Exprs found =
      compacted(numbered(node.graph(), {x.size(), 1}), cast(reshape(x, {-1}), kBool));
  const auto column = [&](const Shape& values) {
    return constant(node.graph(), Tensor::of_integers(kInt32, {x.rank(), 1}, values));
  };
  const Expr flat = reshape(found[0], {1, -1});
  return {cast(flat / column(dense_strides(x.shape())) % column(x.shape()), kInt64), found[1]};
}

/// Each box's lesser corner, and then its greater one.
Expr corners_of(const Expansion& node) {
  const Exprs halves = split(cast(float_operand(node), kFloat32), 2, {2, 2});
  if (is_set(node, "center_point_box")) {
    return concat({halves[0] - halves[1] / 2, halves[0] + halves[1] / 2}, 2);
  }
  return concat({minimum(halves[0], halves[1]), maximum(halves[0], halves[1])}, 2);
}

Exprs suppression(const Expansion& node) {
  const Expr scores = cast(float_operand(node, 1), kFloat32);
  require(
      scores.rank() == 3 && node.operand(0).shape() == Shape{scores.extent(0), scores.extent(2), 4},
      "boxes of {} do not fit scores of {}", to_string(node.operand(0).shape()),
      to_string(scores.shape()));
  const std::int64_t classes = scores.extent(1);
  const std::int64_t count = std::min(one_integer(node, 2), scores.extent(2));
  require(count >= 1, "it may keep no boxes");
  const auto threshold = [&](std::size_t position, double fallback) -> Arg {
    const std::optional<Expr> given = optional_operand(node, position);
    return given ? Arg(reshape(cast(*given, kFloat32), {})) : fallback;
  };
  const Expr rows = reshape(scores, {-1, scores.extent(2)});
  const Contest contest{.boxes = corners_of(node),
                        .scores = rows,
                        .candidates = rows > threshold(4, -std::numeric_limits<double>::infinity()),
                        .overlap_limit = threshold(3, 0)};
  const auto triples = [&](const Expr& row, const Expr& box) {
    return stack({row / classes, row % classes, box}, 1);
  };
  // A turn on all the rows at once pays only while it costs little more than a turn on one.
  constexpr std::int64_t kFewScores = 32768;
  if (rows.extent(0) == 1 || rows.size() <= kFewScores) {
    const Expr kept = reshape(suppress(contest, count).positions, {-1});
    const Exprs found =
        compacted(triples(iota(node.graph(), kInt32, kept.size()) / count, kept), kept >= 0);
    return {cast(found[0], kInt64), found[1]};
  }
  const Expr kept = suppress_row_by_row(contest, count);
  const Expr listed = maximum(kept, 0);
  return {cast(triples(listed / rows.extent(1), listed % rows.extent(1)), kInt64),
          reshape(cast(reduce(Fold::kSum, cast(kept >= 0, kInt32), {0}), kInt64), {})};
}

Exprs reverse_sequences(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t time = x.axis(integer_of(node, "time_axis"));
  require(time + integer_of(node, "batch_axis") == 1 && time <= 1,
          "time_axis and batch_axis must be 0 and 1, either way round");
  const Expr lengths = reshape(cast(node.operand(1), kInt32), {x.extent(1 - time), 1});
  const Expr steps = iota(node.graph(), kInt32, x.extent(time));
  const Expr sources = select(steps < lengths, lengths - 1 - steps, steps);
  return {move_axis(take(move_axis(x, time, 1), sources, 1, OutOfRange::kClamp, 1), 1, time)};
}

}  // namespace

Rows indexing_rows() {
  static constexpr std::array kReductions = {"none", "add", "mul", "max", "min", "mean"};
  static constexpr std::array kCacheModes = {"linear", "circular"};
  const AttributeDefinition reduction =
      word("reduction", kReductions, "how an update is combined with what is there");
  return {
      row("onnx.Gather", "slices along an axis, by index", "data indices", kAnyType, gather,
          {axis_attribute(0)}),
      row("onnx.GatherElements", "elements along an axis, by index", "data indices", kAnyType,
          gather_elements, {axis_attribute(0)}),
      row("onnx.GatherND", "slices, by coordinates", "data indices", kAnyType, gather_slices,
          {integer_attribute("batch_dims", 0, "leading axes that data and indices share")}),
      row("onnx.ScatterElements", "replaces elements along an axis", "data indices updates",
          kAnyType, scatter_elements, {axis_attribute(0), reduction}),
      row("onnx.ScatterND", "replaces slices, by coordinates", "data indices updates", kAnyType,
          scatter_slices, {reduction}),
      row("onnx.TensorScatter", "writes steps into a cache", "past_cache update write_indices?",
          kAnyType, update_cache,
          {axis_attribute(-2), word("mode", kCacheModes, "whether the cache wraps around")}),
      row("onnx.OneHot", "one value at each index, and another elsewhere", "indices =depth values",
          kNumbers, hot, {axis_attribute(-1)}),
      row("onnx.Compress", "the slices for which a condition holds", "input =condition", kAnyType,
          compress, {optional_attribute("axis", std::int64_t{}, "without it, single elements")}),
      row("onnx.NonZero", "the coordinates of what is not zero, padded with zeros, and their count",
          "X", kAnyType, non_zero),
      on_ev(
          row("onnx.NonMaxSuppression",
              "sample, class and box of what no better box overlaps, padded with zeros, and their "
              "count",
              "boxes scores =max_output_boxes_per_class iou_threshold? score_threshold?", kFloats,
              suppression,
              {flag("center_point_box", false, "a box is its centre and size, not corners")})),
      row("onnx.ReverseSequence", "reverses the start of each sequence", "input sequence_lens",
          kAnyType, reverse_sequences,
          {integer_attribute("batch_axis", 1, "0 or 1"),
           integer_attribute("time_axis", 0, "the other")}),
  };
}

}  // namespace mlasim::operators::onnx
