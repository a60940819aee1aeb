#pragma once

#include <optional>
#include <vector>

#include "isa/lower/control.hpp"
#include "isa/machine/machine.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim::lowering {

/// A graph of primitives alone, and where each came from in the source graph.
struct FlatGraph {
  struct Origin {
    std::uint32_t layer = 0;  ///< The position of the source's node.
    Home home = Home::kMla;
    std::optional<std::int64_t> band;  ///< See Kernel::band.
  };

  struct Move {
    TensorId from = 0;
    TensorId variable = 0;
  };

  /// Where a block of nodes ends. Its moves are made all at once, and then control goes on.
  struct Junction {
    std::size_t position = 0;  ///< Of the node that comes next.
    std::uint32_t layer = 0;
    Control control = Control::kEnd;
    std::vector<Move> moves;
    std::optional<TensorId> condition;
    Home home = Home::kMla;  ///< Where its moves run.
  };

  /// Its inputs are the source's, and then the variables, which only moves write.
  Graph graph;
  std::size_t ports = 0;  ///< How many the source has.
  std::vector<Junction> junctions;
  std::vector<Origin> origins;                   ///< By node.
  std::vector<std::optional<TensorId>> sources;  ///< By tensor; none within an expansion.
};

/// Replaces each node by its expansion. What an expansion makes of constants alone is worked out
/// here, and what its results do not need is dropped. Each of those results ends in a core.reshape,
/// which gives it its name and quantization. The graphs of branches and loops are laid end to end.
/// A camera's first pass is cut into bands that suit the machine's EV cores.
FlatGraph flatten(const Graph& source, const Machine& machine);

}  // namespace mlasim::lowering
