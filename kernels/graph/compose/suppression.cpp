#include "kernels/graph/compose/suppression.hpp"

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/control.hpp"
#include "kernels/graph/compose/ranking.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim::compose {
namespace {

using enum ElementType;

constexpr std::int64_t kMaxUnrolled = 16;
/// The name of a loop's first operand, by which most_turns_of_suppression() knows it.
constexpr auto kCounterName = "turns of suppression";

/// A loop's body sees only a list of values. These are their places in it.
enum Slot : std::uint8_t {
  kTurn,
  kPicks,  ///< Its last axis has a place for each turn.
  kCandidates,
  kScores,
  kLimit,
  kDecay,
  kFloor,
  kTable,    ///< A row for each box, with a column for each Field.
  kColumns,  ///< From here on, each Field as [B,N].
};
enum Field : std::uint8_t { kTop, kLeft, kBottom, kRight, kArea, kClass };

Exprs first_values(const Contest& contest, const Shape& picks) {
  Graph& graph = contest.scores.graph();
  const std::int64_t length = contest.scores.extent(1);
  Exprs columns;
  for (const Expr& side : split(contest.boxes, -1, {1, 1, 1, 1})) {
    columns.push_back(reshape(side, {-1, length}));
  }
  columns.push_back((columns[kBottom] - columns[kTop]) * (columns[kRight] - columns[kLeft]));
  if (contest.classes) columns.push_back(reshape(cast(*contest.classes, kFloat32), {-1, length}));
  Exprs parts{reshape(contest.boxes, {-1, 4})};
  for (std::size_t field = kArea; field < columns.size(); ++field) {
    parts.push_back(reshape(columns[field], {-1, 1}));
  }

  const Expr unused = scalar(graph, kFloat32, 0);
  const auto [decay, floor] = contest.softening.value_or(Contest::Softening{unused, unused});
  Exprs values{{graph, graph.add_constant(kCounterName, Tensor::of_integers(kInt32, {}, Shape{0}))},
               full(graph, kInt32, picks, -1),
               contest.candidates,
               comparable(contest.scores),
               scalar(graph, kFloat32, contest.overlap_limit),
               decay,
               floor,
               concat(parts, 1)};
  values.insert(values.end(), columns.begin(), columns.end());
  return values;
}

/// Keeps the best candidate of each row, and drops its rivals from `values`. `start` is where the
/// row's boxes are in the table. Returns [R,1] positions, with -1 for a row without candidates.
Expr keep_best(const Contest& contest, Exprs& values, const Arg& start) {
  const std::int64_t length = values[kScores].extent(1);
  const Expr best = best_position(values[kScores], values[kCandidates]);
  const Expr picked = gather_rows(values[kTable], reshape(minimum(best, length - 1) + start, {-1}));
  const auto own = [&](Field field) { return slice_axis(picked, 1, field, 1); };
  const auto others = [&](Field field) { return values[kColumns + std::size_t{field}]; };
  const auto shared = [&](Field low, Field high) {
    return maximum(minimum(own(high), others(high)) - maximum(own(low), others(low)), 0);
  };
  const Expr area = own(kArea);
  const Expr intersection = shared(kTop, kBottom) * shared(kLeft, kRight);
  const Expr overlap = select((area > 0) & (others(kArea) > 0),
                              intersection / (area + others(kArea) - intersection), 0);

  Expr is_rival = contest.drops_at_limit ? overlap >= values[kLimit] : overlap > values[kLimit];
  if (contest.classes) is_rival = is_rival & equal(own(kClass), others(kClass));
  Expr left = values[kCandidates] & ~is_rival & not_equal(iota(best.graph(), kInt32, length), best);
  if (contest.softening) {
    const Expr lowered = values[kScores] * exp(values[kDecay] * overlap * overlap);
    values[kScores] = select(left, lowered, values[kScores]);
    left = left & (values[kScores] > values[kFloor]);
  }
  values[kCandidates] = left;
  return select(best < length, best, -1);
}

/// Puts `pick` in its turn's place, and counts the turn.
void record(Exprs& values, const Expr& pick) {
  const Expr places = iota(pick.graph(), kInt32, values[kPicks].extent(-1));
  values[kPicks] = select(equal(places, values[kTurn]), pick, values[kPicks]);
  values[kTurn] = values[kTurn] + 1;
}

/// Of a bool [R,N], as a scalar.
Expr any(const Expr& marks) {
  return reshape(reduce(Fold::kMax, bitcast(marks, kUint8), {0, 1}), {}) > 0;
}

const Node* find_loop(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (node.op->name == "core.while" && !node.inputs.empty() &&
        graph.tensor(node.inputs[kTurn]).name == kCounterName) {
      return &node;
    }
  }
  return nullptr;
}

}  // namespace

Kept suppress(const Contest& contest, std::int64_t count) {
  require(count >= 1, "cannot keep {} boxes", count);
  const std::int64_t rows = contest.scores.extent(0);
  const std::int64_t length = contest.scores.extent(1);
  const std::int64_t sets = contest.boxes.size() / 4 / length;
  Exprs values = first_values(contest, {rows, count});
  for (std::size_t slot = kColumns; sets > 1 && slot < values.size(); ++slot) {
    values[slot] = repeat(values[slot], 0, rows / sets);
  }
  const auto pick = [&](Exprs& now) {
    const Expr row = reshape(iota(now[kTurn].graph(), kInt32, rows), {rows, 1});
    return keep_best(contest, now, row / (rows / sets) * length);
  };
  if (count <= kMaxUnrolled) {
    Exprs picks;
    for (std::int64_t turn = 0; turn < count; ++turn) picks.push_back(pick(values));
    return {concat(picks, 1), values[kScores]};
  }
  values = loop(
      values, [&](const Exprs& now) { return Exprs{(now[kTurn] < count) & any(now[kCandidates])}; },
      [&](Exprs now) {
        record(now, pick(now));
        return now;
      });
  return {values[kPicks], values[kScores]};
}

Expr suppress_row_by_row(const Contest& contest, std::int64_t count) {
  require(count >= 1, "cannot keep {} boxes", count);
  Graph& graph = contest.scores.graph();
  const std::int64_t rows = contest.scores.extent(0);
  const std::int64_t length = contest.scores.extent(1);
  const std::int64_t sets = contest.boxes.size() / 4 / length;
  Exprs values = first_values(contest, {rows * count});

  // The loop has these too. Its kCandidates are those of the row under way, and `waiting` lists
  // the rows yet to come, with `rows` in place of any other.
  const std::size_t columns_end = values.size();
  const std::size_t all_candidates = columns_end;
  const std::size_t waiting = columns_end + 1;
  const std::size_t row = columns_end + 2;
  const std::size_t room = columns_end + 3;  // How many more boxes that row may keep.
  const Expr has_any = reduce(Fold::kMax, bitcast(contest.candidates, kUint8), {1}) > 0;
  values.insert(values.end(), {contest.candidates,
                               select(reshape(has_any, {rows}), iota(graph, kInt32, rows), rows),
                               full(graph, kInt32, {1}, 0), full(graph, kInt32, {1}, 0)});
  values[kCandidates] = full(graph, kBool, {1, length}, 0);

  const auto next_row = [&](const Exprs& now) { return reduce(Fold::kMin, now[waiting], {0}); };
  const auto goes_on = [&](const Exprs& now) {
    return Exprs{any(now[kCandidates]) | reshape(next_row(now) < rows, {})};
  };
  const auto turn = [&](Exprs now) {
    const Expr stays = any(now[kCandidates]);
    now[row] = minimum(select(stays, now[row], next_row(now)), rows - 1);
    now[room] = select(stays, now[room], count) - 1;
    now[waiting] = select(equal(now[waiting], now[row]), rows, now[waiting]);

    Exprs of_row = now;
    const Expr set = now[row] / (rows / sets);
    of_row[kCandidates] =
        select(stays, now[kCandidates], gather_rows(now[all_candidates], now[row]));
    of_row[kScores] = gather_rows(now[kScores], now[row]);
    for (std::size_t slot = kColumns; sets > 1 && slot < columns_end; ++slot) {
      of_row[slot] = gather_rows(now[slot], set);
    }
    const Expr position = keep_best(contest, of_row, set * length);
    now[kCandidates] = of_row[kCandidates] & (now[room] > 0);
    record(now, now[row] * length + reshape(position, {1}));
    return now;
  };
  return loop(values, goes_on, turn)[kPicks];
}

std::optional<std::int64_t> most_turns_of_suppression(const Node& node) {
  const Node* found = node.expansion ? find_loop(*node.expansion) : nullptr;
  if (found == nullptr) return std::nullopt;
  return node.expansion->tensor(found->inputs[kPicks]).shape.back();
}

}  // namespace mlasim::compose
