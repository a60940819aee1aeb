#pragma once

// How the mesh shares out a linear kernel.
//
// A team is a few tiles side by side, which have the same outputs and each their own tokens. Teams
// lie one above the other, in bands that are as high as the mesh. So weights are multicast along
// a row and tokens along a column, and each sum stays in its tile until it is finished.

#include "isa/lower/split.hpp"
#include "isa/lower/tiling.hpp"

namespace mlasim::lowering {

/// For each block of tokens, each block of outputs and each part of the inputs, a tile takes a
/// step.
struct LinearTiling {
  /// For each byte, its two nibbles as int8.
  static constexpr std::int64_t kNibbleTableBytes = 2 * Table::kEntries;

  std::int64_t tokens = 0;
  std::int64_t outputs = 0;
  std::int64_t part = 0;
  std::int64_t fetched = 0;  ///< Inputs that arrive at once: some whole parts, or all.

  Buffer input;
  Buffer sums;
  Buffer result;
  // Only for weights of 4 bits.
  Buffer nibble_table;
  /// If there is none, they are widened just after their chunk in the ring. That allows larger
  /// steps, but leaves the engines less room to run ahead.
  Buffer widened;
};

/// The teams that are expected to be quickest.
Split split_linear(const Plan& plan, const Kernel& kernel, const Machine& machine);

/// The tiling that fits `scratch` and is expected to be quickest.
LinearTiling tile_linear(const Plan& plan, const Kernel& kernel, const Split& split, Area scratch,
                         const Machine& machine);

}  // namespace mlasim::lowering
