#include "kernels/graph/compose/ranking.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/compose/shapes.hpp"

namespace mlasim::compose {
namespace {

using enum ElementType;

constexpr std::int64_t kNowhere = std::numeric_limits<std::int32_t>::max();

Arg lowest(ElementType type) { return identity_of(Fold::kMax, type); }

std::int64_t next_power_of_two(std::int64_t count) {
  return static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(count));
}

/// Keys, the greatest of which come first, each with its position, which breaks ties.
struct Ranked {
  Expr keys;
  Expr positions;

  Ranked moved(const auto& move) const { return {move(keys), move(positions)}; }
};

/// The earlier of each pair and, with `both`, then the later, along axis 1.
Ranked exchanged(const Ranked& a, const Ranked& b, bool both) {
  const Expr a_first =
      select(equal(a.keys, b.keys), (a.positions < b.positions), (a.keys > b.keys));
  const auto ordered = [&](const Expr& of_a, const Expr& of_b) {
    const Expr earlier = select(a_first, of_a, of_b);
    return both ? concat({earlier, select(a_first, of_b, of_a)}, 1) : earlier;
  };
  return {ordered(a.keys, b.keys), ordered(a.positions, b.positions)};
}

/// Sorts the columns of [1, length, columns], whose runs of `run` rise and then fall, and are in
/// order among themselves.
Ranked cleaned(Ranked ranked, std::int64_t run) {
  const Shape shape = ranked.keys.shape();
  for (std::int64_t half = run / 2; half >= 1; half /= 2) {
    const auto side = [&](std::int64_t which) {
      return ranked.moved([&](const Expr& x) {
        return slice_axis(reshape(x, {-1, 2, half * shape[2]}), 1, which, 1);
      });
    };
    ranked = exchanged(side(0), side(1), true);
  }
  return ranked.moved([&](const Expr& x) { return reshape(x, shape); });
}

/// A bitonic network merges sorted runs two by two, and drops the later half once they are long
/// enough. The rows become columns, so that they fill the lanes.
Expr by_sorting(const Ranked& rows, std::int64_t count) {
  const Shape shape = rows.keys.shape();
  const auto as_columns = [&](const Expr& x, const Arg& filler) {
    const Shape after{next_power_of_two(shape[1]) - shape[1], 0};
    return reshape(pad(transpose(broadcast_to(x, shape), {1, 0}), {0, 0}, after, filler),
                   {1, 1, -1});
  };
  Ranked ranked{as_columns(rows.keys, lowest(rows.keys.type())),
                as_columns(rows.positions, kNowhere)};
  while (ranked.keys.extent(2) > shape[0]) {
    const std::int64_t run = ranked.keys.extent(1);
    const std::int64_t half = ranked.keys.extent(2) / 2;
    const Ranked a = ranked.moved([&](const Expr& x) { return slice_axis(x, 2, 0, half); });
    const Ranked b = ranked.moved(
        [&](const Expr& x) { return slice(x, {0, run - 1, half}, {1, run, half}, {1, -1, 1}); });
    ranked = cleaned(exchanged(a, b, run < count), run);
  }
  return transpose(reshape(slice_axis(ranked.positions, 1, 0, count), {count, shape[0]}), {1, 0});
}

Expr first_of(const Ranked& rows, const Expr& candidates, std::int64_t none) {
  const Expr best =
      reduce(Fold::kMax, select(candidates, rows.keys, lowest(rows.keys.type())), {1});
  return reduce(Fold::kMin, select(candidates & equal(rows.keys, best), rows.positions, none), {1});
}

Expr by_picking(const Ranked& rows, std::int64_t count) {
  Expr left = full(rows.keys.graph(), kBool, rows.keys.shape(), 1);
  Exprs picks;
  for (std::int64_t turn = 0; turn < count; ++turn) {
    picks.push_back(first_of(rows, left, kNowhere));
    left = left & not_equal(rows.positions, picks.back());
  }
  return concat(picks, 1);
}

Expr first_positions(const Ranked& rows, std::int64_t count) {
  constexpr std::int64_t kMostPicks = 16;
  return (count <= kMostPicks ? by_picking : by_sorting)(rows, count);
}

Ranked numbered(const Expr& keys) { return {keys, iota(keys.graph(), kInt32, keys.extent(1))}; }

/// Cuts each row into groups of `size`, and keeps the `count` whose maxima come first. Each of
/// those maxima comes before all of any other group, so the row's first `count` are among them.
Ranked best_groups(const Expr& keys, std::int64_t count, std::int64_t size) {
  const std::int64_t rows = keys.extent(0);
  const Shape after{0, round_up(keys.extent(1), size) - keys.extent(1)};
  const Expr groups = reshape(pad(keys, {0, 0}, after, lowest(keys.type())), {rows, -1, size});
  const Expr best =
      first_positions(numbered(reshape(reduce(Fold::kMax, groups, {2}), {rows, -1})), count);
  const Ranked kept{take(groups, best, 1, OutOfRange::kClamp, 1),
                    unsqueeze(best, {2}) * size + iota(keys.graph(), kInt32, size)};
  return kept.moved([&](const Expr& x) { return reshape(x, {rows, -1}); });
}

}  // namespace

Expr comparable(const Expr& keys) {
  return is_float(keys.type()) ? binary(Binary::kMaxNumber, keys, lowest(keys.type())) : keys;
}

Expr best_position(const Expr& keys, const Expr& candidates) {
  return first_of(numbered(keys), candidates, keys.extent(1));
}

Expr greatest_positions(const Expr& keys, std::int64_t count) {
  constexpr std::int64_t kShortRow = 1024;
  constexpr std::int64_t kLeastGroup = 4;
  const std::int64_t length = keys.extent(1);
  require(count >= 1 && count <= length, "cannot pick {} of {} elements", count, length);
  // Groups of sqrt(length / count) make the two lists that are ranked equally long.
  const std::int64_t size = next_power_of_two(std::llround(std::sqrt(length / count / 2)));
  const bool narrows = length > kShortRow && size >= kLeastGroup;
  return first_positions(
      narrows ? best_groups(comparable(keys), count, size) : numbered(comparable(keys)), count);
}

}  // namespace mlasim::compose
