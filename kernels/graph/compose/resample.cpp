#include "kernels/graph/compose/resample.hpp"

#include <algorithm>
#include <span>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/shapes.hpp"

namespace mlasim::compose {
namespace {

using Positions = std::span<const std::int64_t>;

/// A row this long is worth a transfer of its own.
constexpr std::int64_t kLongRowBytes = 256;
/// More views than these cost more than a gather of long rows, and of transposed ones.
constexpr std::int64_t kViewsForLongRows = 3;
constexpr std::int64_t kViewsForShortRows = 16;
constexpr std::int64_t kLongestPeriod = 64;
/// Fewer elements than these leave most of a vector unit's lanes idle.
constexpr std::int64_t kShortLine = 16;

/// Positions that repeat a pattern, each time `step` further on.
struct Run {
  Positions pattern;
  std::int64_t repeats = 1;
  std::int64_t step = 0;

  std::int64_t size() const { return std::ssize(pattern) * repeats; }
  std::int64_t spacing() const { return pattern.size() > 1 ? pattern[1] - pattern[0] : 0; }
  bool is_even() const {
    const auto uneven = [&](std::int64_t a, std::int64_t b) { return b - a != spacing(); };
    return std::ranges::adjacent_find(pattern, uneven) == pattern.end();
  }
  std::int64_t views() const { return is_even() ? 1 : std::ssize(pattern); }
};

Run run_of_period(Positions positions, std::size_t period) {
  const std::int64_t step = period < positions.size() ? positions[period] - positions[0] : 0;
  std::size_t end = period;
  while (end < positions.size() && positions[end] - positions[end - period] == step) ++end;
  return {positions.first(period), static_cast<std::int64_t>(end / period), step};
}

/// The run at the front of `positions` that covers the most of them for each of its views.
Run best_run(Positions positions) {
  Run best = run_of_period(positions, 1);
  const auto consider = [&](std::int64_t period) {
    const Run run = run_of_period(positions, std::min(period, std::ssize(positions)));
    if (run.size() * best.views() > best.size() * run.views()) best = run;
  };
  // The first even stretch may itself repeat, however long it is.
  consider(best.size());
  for (std::int64_t period = 2; period <= kLongestPeriod; ++period) consider(period);
  return best;
}

/// Nothing if the runs would take more than `views`.
std::vector<Run> runs_of(Positions positions, std::int64_t views) {
  std::vector<Run> runs;
  while (!positions.empty()) {
    runs.push_back(best_run(positions));
    views -= runs.back().views();
    if (views < 0) return {};
    positions = positions.subspan(runs.back().size());
  }
  return runs;
}

/// This and the next two work along the middle one of three axes.
Expr view_run(const Expr& x, const Run& run) {
  const std::int64_t outer = x.extent(0);
  const std::int64_t inner = x.extent(2);
  const std::int64_t width = std::ssize(run.pattern) / run.views();
  Exprs phases;
  for (const std::int64_t first : run.pattern.first(run.views())) {
    phases.push_back(view(x, {outer, run.repeats, width, inner},
                          {x.extent(1) * inner, run.step * inner, run.spacing() * inner, 1},
                          first * inner));
  }
  return reshape(concat(phases, 2), {outer, run.size(), inner});
}

Expr gather_in_place(const Expr& x, const Shape& positions) {
  validate({x.extent(0), std::ssize(positions), x.extent(2)});
  Shape rows;
  for (std::int64_t outer = 0; outer < x.extent(0); ++outer) {
    for (const std::int64_t position : positions) rows.push_back(outer * x.extent(1) + position);
  }
  const Tensor indices = Tensor::of_integers(ElementType::kInt32, {std::ssize(rows)}, rows);
  return gather_rows(reshape(x, {-1, x.extent(2)}), constant(x.graph(), indices));
}

Expr gather_transposed(const Expr& x, const Shape& positions) {
  const Expr rows = reshape(transpose(x, {1, 0, 2}), {1, x.extent(1), -1});
  return transpose(reshape(gather_in_place(rows, positions), {-1, x.extent(0), x.extent(2)}),
                   {1, 0, 2});
}

}  // namespace

Expr pick(const Expr& x, std::int64_t axis, const Shape& positions) {
  axis = x.axis(axis);
  const std::int64_t extent = x.extent(axis);
  for (const std::int64_t position : positions) {
    require(position >= 0 && position < extent, "position {} is outside an axis of {}", position,
            extent);
  }
  Shape shape = x.shape();
  shape[axis] = std::ssize(positions);
  validate(shape);

  Shape strides = dense_strides(x.shape());
  const std::int64_t inner = strides[axis];
  if (const Run line = run_of_period(positions, 1); line.size() == shape[axis]) {
    if (shape == x.shape() && (line.step == 1 || extent == 1)) return x;
    strides[axis] *= line.step;
    return view(x, shape, strides, positions.front() * inner);
  }

  const Expr rows = reshape(x, {-1, extent, inner});
  const bool long_rows = inner * size_of(x.type()) >= kLongRowBytes;
  Exprs parts;
  for (const Run& run : runs_of(positions, long_rows ? kViewsForLongRows : kViewsForShortRows)) {
    parts.push_back(view_run(rows, run));
  }
  if (!parts.empty()) return reshape(concat(parts, 1), shape);
  const bool in_place = long_rows || rows.extent(0) == 1;
  return reshape(in_place ? gather_in_place(rows, positions) : gather_transposed(rows, positions),
                 shape);
}

Expr resample(const Expr& x, std::int64_t axis, const std::vector<Tap>& taps, ElementType type) {
  require(!taps.empty(), "a resampling needs a tap");
  axis = x.axis(axis);
  Shape shape = x.shape();
  shape[axis] = std::ssize(taps.front().positions);
  // The lanes lie along the last axis. Where that is short, what follows `axis` joins it, and if
  // that is short too, so does `axis`, with each weight repeated.
  const std::int64_t inner = dense_strides(shape)[axis];
  const std::int64_t copies = inner < kShortLine ? inner : 1;
  Shape lines = shape;
  if (shape.back() < kShortLine || inner < kShortLine) {
    lines.resize(axis + 1);
    lines.back() *= copies;
    if (inner >= kShortLine) lines.push_back(inner);
  }

  std::optional<Expr> sum;
  for (const Tap& tap : taps) {
    std::vector<double> values;
    for (const double weight : tap.weights) values.insert(values.end(), copies, weight);
    const Expr weights = constant(x.graph(), Tensor::of_reals(type, {std::ssize(values)}, values));
    const Expr term = cast(reshape(pick(x, axis, tap.positions), lines), type) *
                      along_axis(weights, axis, std::ssize(lines));
    sum = sum ? *sum + term : term;
  }
  return reshape(*sum, shape);
}

}  // namespace mlasim::compose
