#include "isa/lower/split.hpp"

#include "isa/lower/best_split.hpp"
#include "isa/lower/linear/layout.hpp"
#include "isa/lower/token_split.hpp"
#include "isa/program/topology.hpp"

namespace mlasim::lowering {
namespace {

Place nth_tile(std::int64_t number, const Machine& machine) {
  return tile_at(number / machine.mesh.columns, number % machine.mesh.columns);
}

/// Over all the cores of the kernel's kind.
Split by_channels(const Kernel& kernel, const Machine& machine) {
  return split_by_channels(
      kernel, kernel.core == PlaceKind::kEv ? machine.ev.cores : machine.tiles(), machine);
}

/// Each EV core fetches its own constants, so it is a team by itself.
Split among_ev_cores(const Kernel& kernel, const Machine& machine) {
  if (kernel.band) {
    return {team_of({{ev_core(*kernel.band % machine.ev.cores), {{}, kernel.shape}}})};
  }
  if (pixels(kernel.shape) == 1) return by_channels(kernel, machine);
  Index step = kernel.shape;
  auto* cut = std::find_if(step.begin(), step.begin() + kChannels,
                           [&](std::int64_t extent) { return extent >= machine.ev.cores; });
  if (cut == step.begin() + kChannels) cut = std::max_element(step.begin(), cut);
  *cut = ceil_div(*cut, machine.ev.cores);
  Split split;
  for_each_box({{}, kernel.shape}, step, [&](const Box& box) {
    split.push_back(team_of({{ev_core(std::ssize(split)), box}}));
  });
  return split;
}

/// For pixels in a line.
Split along_longest_axis(const Kernel& kernel, const Machine& machine) {
  Index step = kernel.shape;
  std::int64_t& longest = *std::max_element(step.begin(), step.begin() + kChannels);
  longest = ceil_div(longest, machine.tiles());
  return dealt_out(kernel, step, machine);
}

/// The image lies over the mesh, so a window's halo is in the neighbouring tiles. If it is small
/// enough to lie there several times, the samples of a batch do.
Split over_the_mesh(const Kernel& kernel, const Machine& machine) {
  Index step = steps_in(kernel.shape, {1, machine.mesh.rows, machine.mesh.columns, 1});
  if (step[kRows] > 1) {
    step[kRows] =
        std::min(round_up(step[kRows], machine.compiler.row_multiple), kernel.shape[kRows]);
  }
  const Index used = steps_in(kernel.shape, step);
  const std::int64_t images_across = machine.mesh.columns / used[kColumns];
  step[kBatch] = ceil_div(step[kBatch], machine.mesh.rows / used[kRows] * images_across);
  std::vector<Share> shares;
  for_each_box({{}, kernel.shape}, step, [&](const Box& box) {
    const auto [image, row, column, channel] = steps_in(box.origin, step);
    shares.push_back({tile_at(image / images_across * used[kRows] + row,
                              image % images_across * used[kColumns] + column),
                      box});
  });
  return {team_of(std::move(shares))};
}

}  // namespace

Team team_of(std::vector<Share> shares) {
  Place cores = shares.front().core;
  for (const Share& share : shares) {
    cores.rows = std::max<std::uint8_t>(cores.rows, share.core.row - cores.row + 1);
    cores.columns = std::max<std::uint8_t>(cores.columns, share.core.column - cores.column + 1);
  }
  return {cores, std::move(shares)};
}

std::int64_t channels_for_each(const Kernel& kernel, std::int64_t teams, const Machine& machine) {
  const std::int64_t channels = round_up(ceil_div(kernel.shape[kChannels], teams),
                                         round_up(machine.array.columns, Conv::kOutputBlock));
  const bool whole_groups = kernel.head && !kernel.head->mixes_channels();
  return whole_groups ? round_up(channels, kernel.head->group_outputs) : channels;
}

Split split_by_channels(const Kernel& kernel, std::int64_t cores, const Machine& machine) {
  Index step = kernel.shape;
  step[kChannels] = channels_for_each(kernel, cores, machine);
  Split split;
  for_each_box({{}, kernel.shape}, step, [&](const Box& box) {
    const Place core = kernel.core == PlaceKind::kEv ? ev_core(std::ssize(split))
                                                     : nth_tile(std::ssize(split), machine);
    split.push_back(team_of({{core, box}}));
  });
  return split;
}

Split dealt_out(const Kernel& kernel, const Index& step, const Machine& machine) {
  std::vector<Share> shares;
  for_each_box({{}, kernel.shape}, step, [&](const Box& box) {
    shares.push_back({nth_tile(std::ssize(shares), machine), box});
  });
  return {team_of(std::move(shares))};
}

Split split_rows_and_columns(const Kernel& kernel, const Machine& machine) {
  if (pixels(kernel.shape) == 1) return by_channels(kernel, machine);
  if (kernel.shape[kRows] == 1 || kernel.shape[kColumns] == 1) {
    return along_longest_axis(kernel, machine);
  }
  // A few long lines, such as the tokens of a few samples, would leave most of the mesh's rows
  // idle.
  const std::int64_t lines = kernel.shape[kBatch] * kernel.shape[kRows];
  if (2 * lines < machine.mesh.rows && kernel.shape[kColumns] > machine.mesh.columns) {
    const std::int64_t columns = ceil_div(kernel.shape[kColumns], machine.tiles() / lines);
    return dealt_out(kernel, {1, 1, columns, kernel.shape[kChannels]}, machine);
  }
  return over_the_mesh(kernel, machine);
}

std::vector<Split> split_plan(const Plan& plan, const Machine& machine) {
  std::vector<Split> splits;
  for (const Kernel& kernel : plan.kernels) {
    if (kernel.linear) {
      splits.push_back(split_linear(plan, kernel, machine));
    } else if (plan.is_language_model && kernel.core == PlaceKind::kTile && works_on_rows(kernel)) {
      splits.push_back(split_by_tokens(plan, splits, machine));
    } else if (kernel.has<Scatter>()) {  // Its rows go in order, so one core has them all.
      splits.push_back(by_channels(kernel, machine));
    } else if (kernel.core == PlaceKind::kEv) {
      splits.push_back(among_ev_cores(kernel, machine));
    } else if (machine.compiler.split == SplitPolicy::kBest && kernel.head_inputs() <= 1) {
      splits.push_back(best_split(plan, splits, machine));
    } else {
      splits.push_back(split_rows_and_columns(kernel, machine));
    }
  }
  return splits;
}

}  // namespace mlasim::lowering
