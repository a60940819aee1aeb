#pragma once

#include <vector>

#include "isa/lower/kernel.hpp"
#include "isa/lower/memory_map.hpp"

namespace mlasim::lowering {

/// What a kernel's tiling has to work with.
struct Workspace {
  enum class Distance : std::uint8_t { kOwnMemory, kOtherTiles, kInL2, kOffChip };
  struct Operand {
    ElementType type = ElementType::kInt8;
    Distance distance = Distance::kOwnMemory;  ///< For the core that has farthest to go.
    std::int64_t sharers = 1;                  ///< The cores that one transfer serves.
  };

  Index share{};  ///< The largest.
  std::int64_t cores = 0;
  Area scratch;
  std::vector<Operand> inputs;
  Operand output;
  /// What a step or a transfer is taken to cost, beyond its work.
  double step_cycles = 32;
};

/// The same for a step that so many tiles of a language model take. Its program is long, so it
/// trades a few cycles for fewer instructions.
constexpr double language_step_cycles(std::int64_t tiles) {
  return static_cast<double>(256 + 8 * tiles);
}

/// One or two places in scratch that are used in turn, so that one fills while the other is read.
struct Buffer {
  std::int64_t address = 0;
  std::int64_t bytes = 0;
  std::int64_t count = 0;

  std::int64_t at(std::int64_t turn) const { return address + turn % count * bytes; }
};

/// How a core works through its share: for each block of pixels, each block of channels, and each
/// part of the reduction, it takes one step.
struct Tiling {
  Index block{};
  Index part{};
  /// The head's input is fetched for the whole reduction at once, and not part by part.
  bool fetch_whole = false;

  std::vector<Buffer> inputs;  ///< None for an operand in the core's own memory.
  Buffer output;
  Buffer sums;
  Buffer temporaries;
};

/// Sizes that cut `extent` into ever more parts of about one size, down to `granule`.
std::vector<std::int64_t> ever_smaller(std::int64_t extent, std::int64_t granule);

/// An estimate for `runs` of `bytes` each: a run pays for whole bursts, and one more for its row.
double dram_cycles(std::int64_t runs, std::int64_t bytes, const Machine& machine);

/// The tiling that fits and is expected to be quickest.
Tiling choose_tiling(const Kernel& kernel, const Workspace& workspace, const Machine& machine);

}  // namespace mlasim::lowering
