#pragma once

// Greedy non-maximum suppression. It keeps the best box that is still a candidate, and drops those
// that overlap it too much, by intersection over union. Of equal scores the first wins, and a box
// with no area overlaps nothing. A few picks are unrolled. More are a loop, which ends with the
// last candidate.

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::compose {

/// R rows of N boxes. Boxes compete only within their row.
struct Contest {
  /// Soft suppression: each pick multiplies the other scores by exp(decay x overlap^2), and drops
  /// those that are then not above `floor`. Both are float32 scalars.
  struct Softening {
    Expr decay;
    Expr floor;
  };

  /// float32 [N,4], or [B,N,4] where each set serves R / B rows in turn: a box's lesser corner, and
  /// then its greater one.
  Expr boxes;
  Expr scores;      ///< float32 [R,N].
  Expr candidates;  ///< bool [R,N].
  Arg overlap_limit;
  bool drops_at_limit = false;  ///< If not, only an overlap above the limit drops a box.
  std::optional<Expr> classes;  ///< For each box, an integer. Only equal ones then compete.
  std::optional<Softening> softening;
};

struct Kept {
  Expr positions;  ///< int32 [R,count]: the boxes kept, in order, and then -1.
  Expr scores;     ///< [R,N]: each box's score when it was kept or dropped.
};

/// Each turn keeps a box of every row.
Kept suppress(const Contest& contest, std::int64_t count);

/// Each turn keeps one box, and works only on its row, so rows without candidates cost nothing.
/// Gives int32 [R x count]: row x N + position for each box kept, row by row, and then -1. It
/// does not soften.
Expr suppress_row_by_row(const Contest& contest, std::int64_t count);

/// If `node` expands into the loop of one of those, the most turns that it can make.
std::optional<std::int64_t> most_turns_of_suppression(const Node& node);

}  // namespace mlasim::compose
