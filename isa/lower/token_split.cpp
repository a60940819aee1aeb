#include "isa/lower/token_split.hpp"

#include "isa/program/topology.hpp"

namespace mlasim::lowering {
namespace {

/// The tiles that would each have a few hundred cycles of work.
std::int64_t tiles_kept_busy(const Kernel& kernel, const Machine& machine) {
  constexpr std::int64_t kCycles = 128;
  const std::int64_t rate =
      kernel.has<Conv>() ? machine.array.rows * machine.array.columns : machine.vector.lanes;
  const std::int64_t outputs =
      std::max<std::int64_t>(kCycles * rate / volume(kernel.reduction().extents), 1);
  return std::min(ceil_div(volume(kernel.shape), outputs), machine.tiles());
}

/// The most tiles that any recent kernel had, which wrote an input with the kernel's own pixels.
std::int64_t tiles_with_inputs(const Plan& plan, std::span<const Split> earlier) {
  constexpr std::size_t kRecent = 16;
  const Kernel& kernel = plan.kernels[earlier.size()];
  std::int64_t most = 1;
  for (std::size_t k = earlier.size() - std::min(kRecent, earlier.size()); k < earlier.size();
       ++k) {
    const Kernel& writer = plan.kernels[k];
    if (writer.linear ||
        !std::equal(&writer.shape[kBatch], &writer.shape[kChannels], kernel.shape.begin()) ||
        std::ranges::count(kernel.inputs, writer.output.value, &View::value) == 0) {
      continue;
    }
    std::int64_t tiles = 0;
    for (const Team& team : earlier[k]) tiles += std::ssize(team.shares);
    most = std::max(most, tiles);
  }
  return most;
}

/// Each row of the kernel has a rectangle of at most so many tiles, which share out its columns.
Split row_by_row(const Kernel& kernel, std::int64_t tiles, const Machine& machine) {
  const std::int64_t lines = kernel.shape[kRows];
  const std::int64_t across = ceil_div(lines, machine.mesh.rows);
  const std::int64_t height = machine.mesh.rows / ceil_div(lines, across);
  const std::int64_t width = machine.mesh.columns / across;
  Index step = kernel.shape;
  step[kRows] = 1;
  step[kColumns] = ceil_div(step[kColumns], std::min(tiles, height * width));
  const bool multiplies = kernel.has<Conv>();
  std::vector<std::vector<Share>> teams(multiplies ? lines : 1);
  for_each_box({{}, kernel.shape}, step, [&](const Box& box) {
    const auto [batch, line, member, channel] = steps_in(box.origin, step);
    teams[multiplies ? line : 0].push_back(
        {tile_at(line / across * height + member / width, line % across * width + member % width),
         box});
  });
  Split split;
  for (std::vector<Share>& shares : teams) {
    split.push_back(team_of(std::move(shares)));
    split.back().shares_matrix = multiplies;
  }
  return split;
}

}  // namespace

bool works_on_rows(const Kernel& kernel) {
  return kernel.shape[kBatch] == 1 &&
         (!kernel.head || (!kernel.head->weights && pixels(kernel.reduction().extents) == 1 &&
                           (!kernel.has<Conv>() || kernel.head->layout != Head::Layout::kFilters)));
}

Split split_by_tokens(const Plan& plan, std::span<const Split> earlier, const Machine& machine) {
  const Kernel& kernel = plan.kernels[earlier.size()];
  const std::int64_t lines = kernel.shape[kRows];
  std::int64_t tiles = tiles_kept_busy(kernel, machine);
  // A scatter's rows go in order, so one core has them all.
  if (pixels(kernel.shape) == 1 || kernel.has<Scatter>()) {
    return split_by_channels(kernel, kernel.has<Scatter>() ? 1 : tiles, machine);
  }
  tiles = std::clamp(tiles_with_inputs(plan, earlier), tiles, machine.tiles());
  if (kernel.has<Conv>()) tiles = std::max(tiles, std::min(lines, machine.tiles()));
  if (tiles >= lines) return row_by_row(kernel, ceil_div(tiles, lines), machine);
  Index step = kernel.shape;
  step[kRows] = ceil_div(lines, tiles);
  return dealt_out(kernel, step, machine);
}

}  // namespace mlasim::lowering
