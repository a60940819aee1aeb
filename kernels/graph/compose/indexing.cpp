#include "kernels/graph/compose/indexing.hpp"

#include <algorithm>
#include <span>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/shapes.hpp"

namespace mlasim::compose {
namespace {

using enum ElementType;

/// Lists of positions are worked out on the host, which this bounds.
constexpr std::int64_t kMostPositions = std::int64_t{1} << 26;
/// Up to so many slices, or single rows, cost less than the alternatives.
constexpr std::size_t kFewRuns = 6;
constexpr std::int64_t kFewRows = 32;
/// A row of so many bytes is worth a transfer of its own.
constexpr std::int64_t kLongRow = 256;

Shape axes_of(const Shape& shape, std::int64_t first, std::int64_t end) {
  return {shape.begin() + first, shape.begin() + end};
}

std::int64_t count_of(const Expr& x, std::int64_t first, std::int64_t end) {
  return element_count(axes_of(x.shape(), first, end));
}

void require_few_positions(std::int64_t count) {
  require(count <= kMostPositions, "{} indices, but the limit is {}", count, kMostPositions);
}

void require_indices(const Expr& indices) {
  require(!is_float(indices.type()), "indices must be integers, not {}", name_of(indices.type()));
  require_few_positions(indices.size());
}

const std::optional<Tensor>& known(const Expr& x) { return x.graph().tensor(x.id()).constant; }

Expr positions_constant(Graph& graph, const Shape& shape, const Shape& positions) {
  return constant(graph, Tensor::of_integers(kInt32, shape, positions));
}

/// In a type that holds both the indices and any extent.
Expr roomy(const Expr& indices) {
  return cast(indices, is_wide_integer(indices.type()) ? kInt64 : kInt32);
}

std::int64_t inside(std::int64_t index, std::int64_t extent, OutOfRange mode) {
  if (mode == OutOfRange::kWrap) index %= extent;
  if (mode != OutOfRange::kClamp && index < 0) index += extent;
  return std::clamp<std::int64_t>(index, 0, extent - 1);
}

Expr inside(const Expr& indices, std::int64_t extent, OutOfRange mode) {
  Expr index = roomy(indices);
  if (mode == OutOfRange::kWrap) return cast(floor_mod(index, extent), kInt32);
  if (mode == OutOfRange::kFromBack) index = select(index < 0, index + extent, index);
  return cast(clamp(index, 0, extent - 1), kInt32);
}

/// Positions that lie a constant step apart.
struct Run {
  std::int64_t first = 0;
  std::int64_t count = 1;
  std::int64_t step = 0;
};

Run leading_run(std::span<const std::int64_t> positions) {
  Run run{positions.front(), 1, positions.size() > 1 ? positions[1] - positions[0] : 0};
  while (run.count < std::ssize(positions) &&
         positions[run.count] == run.first + run.count * run.step) {
    ++run.count;
  }
  return run;
}

/// Loops within loops, outermost first, that visit exactly these positions, if any do.
std::optional<std::vector<Run>> nested_runs(Shape positions) {
  std::vector<Run> nest;
  while (positions.size() > 1) {
    const Run run = leading_run(positions);
    if (positions.size() % run.count != 0) return std::nullopt;
    Shape starts;
    for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
      if (i % run.count == 0) starts.push_back(positions[i]);
      if (positions[i] != starts.back() + i % run.count * run.step) return std::nullopt;
    }
    nest.insert(nest.begin(), run);
    positions = std::move(starts);
  }
  return nest;
}

// The tables below are [outer, rows, inner], and so are the results.

Expr view_rows(const Expr& table, std::int64_t first, const std::vector<Run>& nest) {
  const std::int64_t outer = table.extent(0);
  const std::int64_t inner = table.extent(2);
  Shape shape{outer};
  Shape strides{table.extent(1) * inner};
  for (const Run& run : nest) {
    shape.push_back(run.count);
    strides.push_back(run.step * inner);
  }
  shape.push_back(inner);
  strides.push_back(1);
  return reshape(view(table, shape, strides, first * inner), {outer, -1, inner});
}

/// `rows` is a list of int32 that all lie inside.
Expr fetch_rows(const Expr& table, const Expr& rows) {
  const std::int64_t outer = table.extent(0);
  const std::int64_t extent = table.extent(1);
  const std::int64_t inner = table.extent(2);
  const Shape result{outer, rows.size(), inner};
  if (outer == 1) return reshape(gather_rows(reshape(table, {extent, inner}), rows), result);
  if (outer * rows.size() <= kFewRows || inner * size_of(table.type()) >= kLongRow) {
    const Expr starts = reshape(iota(table.graph(), kInt32, outer), {outer, 1}) * extent;
    return reshape(gather_rows(reshape(table, {-1, inner}), reshape(starts + rows, {-1})), result);
  }
  // With the indexed axis in front, each index fetches one long row.
  const Expr turned = reshape(transpose(table, {1, 0, 2}), {extent, -1});
  return transpose(reshape(gather_rows(turned, rows), {-1, outer, inner}), {1, 0, 2});
}

Expr known_rows(const Expr& table, const Shape& positions) {
  if (const auto nest = nested_runs(positions); nest && nest->size() + 2 <= kMaxRank) {
    return view_rows(table, positions.front(), *nest);
  }
  std::vector<Run> runs;
  for (std::span rest(positions); !rest.empty(); rest = rest.subspan(runs.back().count)) {
    if (runs.size() == kFewRuns) {
      return fetch_rows(table,
                        positions_constant(table.graph(), {std::ssize(positions)}, positions));
    }
    runs.push_back(leading_run(rest));
  }
  Exprs parts;
  for (const Run& run : runs) parts.push_back(view_rows(table, run.first, {run}));
  return concat(parts, 1);
}

Expr rows_at(const Expr& table, const Expr& rows) {
  return known(rows) ? known_rows(table, known(rows)->integers()) : fetch_rows(table, rows);
}

/// starts[i] + coordinates[i] . strides, as a list of int32 that is constant if `indices` are. They
/// hold one coordinate for each of `extents`, in turn. No `starts` mean zeros.
Expr row_numbers(const Expr& indices, const Shape& extents, const Shape& strides, Shape starts,
                 OutOfRange mode) {
  const std::int64_t depth = std::ssize(extents);
  const std::int64_t count = indices.size() / depth;
  if (known(indices)) {
    starts.resize(count);
    const Shape values = known(indices)->integers();
    for (std::int64_t i = 0; i < indices.size(); ++i) {
      starts[i / depth] += inside(values[i], extents[i % depth], mode) * strides[i % depth];
    }
    return positions_constant(indices.graph(), {count}, starts);
  }
  std::optional<Expr> sum;
  if (std::ranges::any_of(starts, [](std::int64_t start) { return start != 0; })) {
    sum = positions_constant(indices.graph(), {count}, starts);
  }
  for (std::int64_t k = 0; k < depth; ++k) {
    const Expr column = depth == 1 ? reshape(indices, {count}) : view(indices, {count}, {depth}, k);
    Expr term = inside(column, extents[k], mode);
    if (strides[k] != 1) term = term * strides[k];
    sum = sum ? *sum + term : term;
  }
  return *sum;
}

/// For `count` indices, the first row of the batch that each is in. Each batch has `rows`.
Shape batch_starts(const Expr& x, const Expr& indices, std::int64_t batch_axes, std::int64_t count,
                   std::int64_t rows) {
  require(axes_of(x.shape(), 0, batch_axes) == axes_of(indices.shape(), 0, batch_axes),
          "the data are {} and the indices {}, but their first {} axes must agree",
          to_string(x.shape()), to_string(indices.shape()), batch_axes);
  const std::int64_t each = count / count_of(x, 0, batch_axes);
  Shape starts(count);
  for (std::int64_t i = 0; i < count; ++i) starts[i] = i / each * rows;
  return starts;
}

/// Where each index points in the flattened `x`, when its other coordinates are its own.
Expr elements_along(const Expr& x, const Expr& indices, std::int64_t axis, OutOfRange mode) {
  require_indices(indices);
  require(indices.rank() == x.rank(), "the data are {}, but the indices, {}, have another rank",
          to_string(x.shape()), to_string(indices.shape()));
  const Shape strides = dense_strides(x.shape());
  Shape starts{0};
  for (std::int64_t a = 0; a < x.rank(); ++a) {
    require(a == axis || indices.extent(a) <= x.extent(a),
            "the indices, {}, pass the data, {}, along axis {}", to_string(indices.shape()),
            to_string(x.shape()), a);
    Shape longer;
    for (const std::int64_t start : starts) {
      for (std::int64_t i = 0; i < indices.extent(a); ++i) {
        longer.push_back(a == axis ? start : start + i * strides[a]);
      }
    }
    starts = std::move(longer);
  }
  return row_numbers(indices, {x.extent(axis)}, {strides[axis]}, std::move(starts), mode);
}

/// The rows that lists of coordinates name, and the shape of all of those together.
struct Slices {
  Expr rows;
  std::int64_t row_length;
  Shape shape;
};

Slices slices_of(const Expr& x, const Expr& indices, OutOfRange mode, std::int64_t batch_axes) {
  require_indices(indices);
  require(batch_axes >= 0 && batch_axes < indices.rank(),
          "indices of shape {} have no axis for coordinates after {} batch axes",
          to_string(indices.shape()), batch_axes);
  const std::int64_t depth = indices.extent(-1);
  const std::int64_t end = batch_axes + depth;
  require(end <= x.rank(), "{} coordinates after {} batch axes, but the data are {}", depth,
          batch_axes, to_string(x.shape()));
  const Shape extents = axes_of(x.shape(), batch_axes, end);
  Shape starts =
      batch_starts(x, indices, batch_axes, indices.size() / depth, element_count(extents));
  return {row_numbers(indices, extents, dense_strides(extents), std::move(starts), mode),
          count_of(x, end, x.rank()),
          chained({axes_of(indices.shape(), 0, indices.rank() - 1),
                   axes_of(x.shape(), end, x.rank())})};
}

std::int64_t border_position(std::int64_t index, std::int64_t extent, Border border) {
  if (border == Border::kEdge || extent == 1) return inside(index, extent, OutOfRange::kClamp);
  if (border == Border::kWrap) return inside(index, extent, OutOfRange::kWrap);
  const std::int64_t repeats_edge = border == Border::kSymmetric ? 1 : 0;
  const std::int64_t period = 2 * (extent - 1 + repeats_edge);
  const std::int64_t phase = inside(index, period, OutOfRange::kWrap);
  return phase < extent ? phase : period - repeats_edge - phase;
}

void require_image(const Expr& x, std::int64_t block) {
  require(x.rank() == 4, "the input is {}, but must have 4 axes", to_string(x.shape()));
  require(block >= 1 && block <= kMaxElements, "a block cannot have a size of {}", block);
}

void require_blocks(const Expr& x, const Shape& block, const Shape& before, const Shape& after) {
  require(std::ssize(block) < x.rank(), "blocks of {} have too many axes for an input of {}",
          to_string(block), to_string(x.shape()));
  require(before.size() == block.size() && after.size() == block.size(),
          "margins of {} and {}, but the blocks have {} axes", to_string(before), to_string(after),
          block.size());
  within("the block", [&] { validate(block); });
  for (const std::int64_t margin : chained({before, after})) {
    require(margin >= 0 && margin <= kMaxElements, "a margin cannot be {}", margin);
  }
}

}  // namespace

Expr take(const Expr& x, const Expr& indices, std::int64_t axis, OutOfRange mode,
          std::int64_t batch_axes) {
  require_indices(indices);
  axis = x.axis(axis);
  require(batch_axes >= 0 && batch_axes <= std::min(axis, indices.rank()),
          "{} batch axes, with axis {} and indices of shape {}", batch_axes, axis,
          to_string(indices.shape()));
  const Shape shape =
      chained({axes_of(x.shape(), 0, axis), axes_of(indices.shape(), batch_axes, indices.rank()),
               axes_of(x.shape(), axis + 1, x.rank())});
  const std::int64_t extent = x.extent(axis);
  const Expr rows = row_numbers(indices, {extent}, {1},
                                batch_starts(x, indices, batch_axes, indices.size(), extent), mode);
  const std::int64_t batches = count_of(x, 0, batch_axes);
  const std::int64_t outer = count_of(x, batch_axes, axis);
  const std::int64_t inner = count_of(x, axis + 1, x.rank());
  if (batches == 1 || outer == 1) {
    return reshape(rows_at(reshape(x, {outer, -1, inner}), rows), shape);
  }
  // Each batch has indices of its own, which the axes between share.
  const Expr table = transpose(reshape(x, {batches, outer, extent, inner}), {0, 2, 1, 3});
  const Expr taken = rows_at(reshape(table, {1, -1, outer * inner}), rows);
  return reshape(transpose(reshape(taken, {batches, -1, outer, inner}), {0, 2, 1, 3}), shape);
}

Expr take_along(const Expr& x, const Expr& indices, std::int64_t axis, OutOfRange mode) {
  const Expr rows = elements_along(x, indices, x.axis(axis), mode);
  return reshape(rows_at(reshape(x, {1, -1, 1}), rows), indices.shape());
}

Expr put_along(const Expr& x, const Expr& indices, const Expr& values, std::int64_t axis,
               OutOfRange mode) {
  const Expr rows = elements_along(x, indices, x.axis(axis), mode);
  const Expr column = reshape(broadcast_to(values, indices.shape()), {-1, 1});
  return reshape(scatter_rows(reshape(x, {-1, 1}), rows, column), x.shape());
}

Expr gather_nd(const Expr& x, const Expr& indices, OutOfRange mode, std::int64_t batch_axes) {
  const auto [rows, length, shape] = slices_of(x, indices, mode, batch_axes);
  return reshape(rows_at(reshape(x, {1, -1, length}), rows), shape);
}

Expr scatter_nd(const Expr& x, const Expr& indices, const Expr& updates, OutOfRange mode) {
  const auto [rows, length, shape] = slices_of(x, indices, mode, 0);
  require(updates.shape() == shape, "the updates are {}, but the indices name {}",
          to_string(updates.shape()), to_string(shape));
  return reshape(scatter_rows(reshape(x, {-1, length}), rows, reshape(updates, {-1, length})),
                 x.shape());
}

Expr one_hot(const Expr& indices, std::int64_t depth, std::int64_t axis, const Expr& on,
             const Expr& off) {
  require_indices(indices);
  require(depth >= 1, "the depth is {}, but must be positive", depth);
  require_few_positions(depth);
  require(on.size() == 1 && off.size() == 1, "the values for on and off must be single elements");
  const Expr index = unsqueeze(roomy(indices), {axis});
  const Expr positions =
      along_axis(iota(index.graph(), index.type(), depth), index.axis(axis), index.rank());
  return select(equal(index, positions), reshape(on, {}), reshape(off, {}));
}

Expr pad_from_inside(const Expr& x, const Shape& before, const Shape& after, Border border) {
  require(std::ssize(before) == x.rank() && std::ssize(after) == x.rank(),
          "padding of {} and {}, but the input is {}", to_string(before), to_string(after),
          to_string(x.shape()));
  for (const std::int64_t margin : chained({before, after})) {
    require(margin >= -kMaxElements && margin <= kMostPositions, "padding cannot be {}", margin);
  }
  Expr padded = x;
  for (std::int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    if (before[axis] == 0 && after[axis] == 0) continue;
    const std::int64_t extent = x.extent(axis);
    Shape shape = padded.shape();
    shape[axis] += before[axis] + after[axis];
    validate(shape);
    require_few_positions(shape[axis]);
    Shape positions;
    for (std::int64_t i = -before[axis]; i < extent + after[axis]; ++i) {
      positions.push_back(border_position(i, extent, border));
    }
    const Expr table = reshape(padded, {count_of(x, 0, axis), extent, -1});
    padded = reshape(known_rows(table, positions), shape);
  }
  return padded;
}

Expr arg_extreme(Fold op, const Expr& x, std::int64_t axis, bool last) {
  axis = x.axis(axis);
  const std::int64_t extent = x.extent(axis);
  require_few_positions(extent);
  const Expr best = reduce(op, x, {axis});
  Expr found = equal(x, best);
  if (is_float(x.type())) {
    const bool skips_nan = op == Fold::kMinNumber || op == Fold::kMaxNumber;
    found = found | is_nan(skips_nan ? best : x);
  }
  const Expr positions = along_axis(iota(x.graph(), kInt32, extent), axis, x.rank());
  return reduce(last ? Fold::kMax : Fold::kMin, select(found, positions, last ? 0 : extent - 1),
                {axis});
}

Expr depth_to_space(const Expr& x, std::int64_t block, bool channel_first) {
  require_image(x, block);
  const Shape& s = x.shape();
  require(s[3] % (block * block) == 0, "{} channels do not fill blocks of {} by {}", s[3], block,
          block);
  const std::int64_t channels = s[3] / (block * block);
  const Expr moved =
      channel_first
          ? transpose(reshape(x, {s[0] * s[1], s[2], channels, block, block}), {0, 3, 1, 4, 2})
          : transpose(reshape(x, {s[0] * s[1], s[2], block, block * channels}), {0, 2, 1, 3});
  return reshape(moved, {s[0], s[1] * block, s[2] * block, channels});
}

Expr space_to_depth(const Expr& x, std::int64_t block) {
  require_image(x, block);
  const Shape& s = x.shape();
  require(s[1] % block == 0 && s[2] % block == 0,
          "an image of {} by {} does not divide into blocks of {}", s[1], s[2], block);
  const Expr blocks = reshape(x, {-1, block, s[2] / block, block * s[3]});
  return reshape(transpose(blocks, {0, 2, 1, 3}), {s[0], s[1] / block, s[2] / block, -1});
}

Expr space_to_batch(const Expr& x, const Shape& block, const Shape& before, const Shape& after,
                    const Arg& value) {
  require_blocks(x, block, before, after);
  const std::int64_t axes = std::ssize(block);
  const Shape rest(x.rank() - 1 - axes);
  const Expr padded = pad(x, chained({{0}, before, rest}), chained({{0}, after, rest}), value);
  const Shape strides = dense_strides(padded.shape());
  Shape shape = padded.shape();
  Shape steps = strides;
  for (std::int64_t a = 1; a <= axes; ++a) {
    require(shape[a] % block[a - 1] == 0, "axis {} has {} with its padding, not a multiple of {}",
            a, shape[a], block[a - 1]);
    shape[a] /= block[a - 1];
    steps[a] *= block[a - 1];
  }
  // The position within a block comes first, then the sample, then the block.
  const Expr moved =
      view(padded, chained({block, axes_of(shape, 0, axes + 1), {count_of(x, axes + 1, x.rank())}}),
           chained({axes_of(strides, 1, axes + 1), axes_of(steps, 0, axes + 1), {1}}));
  shape[0] *= element_count(block);
  return reshape(moved, shape);
}

Expr batch_to_space(const Expr& x, const Shape& block, const Shape& crop_before,
                    const Shape& crop_after) {
  require_blocks(x, block, crop_before, crop_after);
  const std::int64_t axes = std::ssize(block);
  Shape shape = x.shape();
  require(shape[0] % element_count(block) == 0, "a batch of {} does not fill blocks of {}",
          shape[0], to_string(block));
  shape[0] /= element_count(block);
  const Expr parts = reshape(x, chained({block, axes_of(shape, 0, axes + 1), {-1}}));
  Shape order{axes};
  Shape first(x.rank());
  Shape kept = shape;
  for (std::int64_t a = 1; a <= axes; ++a) {
    order.insert(order.end(), {axes + a, a - 1});
    shape[a] *= block[a - 1];
    first[a] = crop_before[a - 1];
    kept[a] = shape[a] - first[a] - crop_after[a - 1];
    require(kept[a] >= 1, "cropping leaves nothing of axis {}", a);
  }
  order.push_back(2 * axes + 1);
  return slice(reshape(transpose(parts, order), shape), first, kept);
}

}  // namespace mlasim::compose
