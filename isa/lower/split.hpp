#pragma once

#include <vector>

#include "isa/lower/kernel.hpp"
#include "isa/machine/machine.hpp"

namespace mlasim::lowering {

/// The outputs of a kernel that one core computes.
struct Share {
  Place core;
  Box box;
};

/// Cores whose shares have the same channels, so that one stream of weights serves them all.
struct Team {
  Place cores;  ///< A rectangle that includes them.
  std::vector<Share> shares;
  /// All multiply by one computed matrix, which the first fetches for the whole rectangle.
  bool shares_matrix = false;
};

/// The shares cover the kernel, with at most one for each core, and none is larger than the first
/// along any axis. A team of a depthwise kernel has whole groups of channels.
using Split = std::vector<Team>;

inline const Index& largest_share(const Split& split) {
  return split.front().shares.front().box.extents;
}

/// The first share is in the team's top left corner.
Team team_of(std::vector<Share> shares);
/// The channels that each of so many teams gets: whole blocks of the array's.
std::int64_t channels_for_each(const Kernel& kernel, std::int64_t teams, const Machine& machine);

/// Each of at most so many cores has its own channels, and so its own weights.
Split split_by_channels(const Kernel& kernel, std::int64_t cores, const Machine& machine);
/// Shares of size `step` go to the tiles row by row.
Split dealt_out(const Kernel& kernel, const Index& step, const Machine& machine);

/// The policy `rows-columns`, for a kernel on the tiles.
Split split_rows_and_columns(const Kernel& kernel, const Machine& machine);

/// Each kernel's, by the machine's `compiler.split` policy. A language model has its own.
std::vector<Split> split_plan(const Plan& plan, const Machine& machine);

}  // namespace mlasim::lowering
