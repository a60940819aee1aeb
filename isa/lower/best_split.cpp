#include "isa/lower/best_split.hpp"

#include <utility>

#include "isa/lower/memory_map.hpp"
#include "isa/lower/tiling.hpp"
#include "isa/program/topology.hpp"
#include "isa/program/unit_cycles.hpp"

namespace mlasim::lowering {
namespace {

/// Teams of `rows` x `columns` tiles, each with shares of size `share`.
struct Layout {
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  Index share{};
};

/// Each number of parts that gives `extent` a smaller largest part than the number before.
std::vector<std::int64_t> useful_counts(std::int64_t extent, std::int64_t most) {
  std::vector<std::int64_t> counts;
  for (std::int64_t count = 1; count <= std::min(extent, most); ++count) {
    if (count == 1 || ceil_div(extent, count) < ceil_div(extent, count - 1)) {
      counts.push_back(count);
    }
  }
  return counts;
}

std::vector<Layout> layouts_of(const Kernel& kernel, const Machine& machine) {
  std::vector<Layout> layouts;
  for (const std::int64_t down : useful_counts(machine.mesh.rows, machine.mesh.rows)) {
    for (const std::int64_t across : useful_counts(machine.mesh.columns, machine.mesh.columns)) {
      const std::int64_t rows = machine.mesh.rows / down;
      const std::int64_t columns = machine.mesh.columns / across;
      const std::int64_t tiles = rows * columns;
      const std::int64_t channels = channels_for_each(
          kernel, machine.mesh.rows / rows * (machine.mesh.columns / columns), machine);
      for (const std::int64_t high : useful_counts(kernel.shape[kRows], tiles)) {
        for (const std::int64_t wide : useful_counts(kernel.shape[kColumns], tiles / high)) {
          Index share = steps_in(kernel.shape, {tiles / high / wide, high, wide, 1});
          share[kChannels] = std::min(channels, kernel.shape[kChannels]);
          layouts.push_back({rows, columns, share});
        }
      }
    }
  }
  return layouts;
}

/// If the image fits the team's rectangle it lies over it; if not, it is dealt out row by row.
Split split_by(const Layout& layout, const Kernel& kernel, const Machine& machine) {
  const Index counts = steps_in(kernel.shape, layout.share);
  const bool lies_flat =
      counts[kBatch] * counts[kRows] <= layout.rows && counts[kColumns] <= layout.columns;
  const std::int64_t width = lies_flat ? counts[kColumns] : layout.columns;
  const std::int64_t teams_across = machine.mesh.columns / layout.columns;
  std::vector<std::vector<Share>> teams(counts[kChannels]);
  for_each_box({{}, kernel.shape}, layout.share, [&](const Box& box) {
    const std::int64_t team = box.origin[kChannels] / layout.share[kChannels];
    const std::int64_t member = std::ssize(teams[team]);
    teams[team].push_back({tile_at(team / teams_across * layout.rows + member / width,
                                   team % teams_across * layout.columns + member % width),
                           box});
  });
  Split split;
  for (std::vector<Share>& shares : teams) split.push_back(team_of(std::move(shares)));
  return split;
}

class Estimate {
 public:
  /// `producer` is how the kernel's input lies in the tiles, if it does.
  Estimate(const Plan& plan, const Kernel& kernel, const Split* producer, const Machine& machine)
      : plan_(plan),
        kernel_(kernel),
        head_(kernel.head.value()),
        producer_(producer),
        machine_(machine) {}

  /// Weights arrive while the array works, but most inputs arrive before it can start.
  double cycles(const Index& share) const {
    const Index counts = steps_in(kernel_.shape, share);
    return std::max(computing(share), streaming(counts[kChannels])) + gathering(share, counts) +
           storing(counts);
  }

 private:
  double computing(Index share) const {
    std::int64_t turns = 1;
    if (head_.mixes_channels() && share[kChannels] > head_.group_outputs) {
      turns = ceil_div(std::exchange(share[kChannels], head_.group_outputs), head_.group_outputs);
    }
    const Operation operation = head_.bind({{}, share}, kernel_.reduction(), {});
    const Cycle each = unit_of(operation) == UnitKind::kArray
                           ? array_cycles(operation, machine_.array)
                           : vector_cycles(operation, machine_.vector);
    return static_cast<double>(each.count * turns);
  }

  double streaming(std::int64_t teams) const {
    const Machine::Dma& dma = machine_.dma;
    const std::int64_t rate = dma.engines > 0
                                  ? std::min(teams, dma.engines) * dma.engine_bytes_per_cycle.count
                                  : teams * dma.core_bytes_per_cycle.count;
    return static_cast<double>(kernel_.weight_bytes()) /
           std::min(static_cast<double>(rate), dram_bytes_per_cycle(machine_));
  }

  /// A guess, since places are given out later: it has to leave room for another of its size.
  bool stays_in_l1(const View& view) const {
    const Value& value = plan_.values[view.value];
    return !value.is_port &&
           2 * value.bytes() <= machine_.tiles() * MemoryMap(machine_).l1_activations.size();
  }

  double storing(const Index& counts) const {
    if (counts[kChannels] == 1 || stays_in_l1(kernel_.output)) return 0;
    return dram_cycles(pixels(kernel_.shape) * counts[kChannels],
                       ceil_div(kernel_.shape[kChannels], counts[kChannels]), machine_);
  }

  // What a tile already has and its neighbours' halo cost little. All else crosses the mesh, at
  // about the rate of its gateways.
  double gathering(const Index& share, const Index& counts) const {
    const Box reach{{}, head_.reach({{}, share}, kernel_.reduction()).extents};
    const std::int64_t needed = volume((reach & Box{{}, kernel_.inputs.front().frame}).extents);
    const auto own_dma = static_cast<double>(machine_.dma.core_bytes_per_cycle.count);
    if (const View& input = kernel_.inputs.front(); !stays_in_l1(input)) {
      const Index box = (reach & Box{{}, input.frame}).extents;
      const std::int64_t runs =
          box[kChannels] < input.frame[kChannels] ? pixels(box) : box[kBatch] * box[kRows];
      return dram_cycles(runs * volume(counts), needed / runs, machine_);
    }
    if (producer_ != nullptr) {
      const Index& held = largest_share(*producer_);
      const bool same_channels =
          producer_->size() == 1 ? counts[kChannels] == 1 : !head_.mixes_channels();
      if (same_channels && steps_in(kernel_.inputs.front().frame, held) == counts) {
        return needed > volume(held) || head_.reduction().extents[kRows] > 1
                   ? static_cast<double>(needed) / own_dma
                   : 0;
      }
    }
    const std::int64_t gateways = std::max<std::int64_t>(machine_.l2.groups, 1);
    return static_cast<double>(needed) *
           (1 / own_dma +
            static_cast<double>(volume(counts)) /
                static_cast<double>(gateways * machine_.mesh.link_bytes_per_cycle.count));
  }

  const Plan& plan_;
  const Kernel& kernel_;
  const Head& head_;
  const Split* producer_;
  const Machine& machine_;
};

/// The split of the last kernel that wrote all of `view` on the tiles.
const Split* producer_of(const View& view, const Plan& plan, std::span<const Split> earlier) {
  for (std::size_t k = earlier.size(); k-- > 0;) {
    const Kernel& kernel = plan.kernels[k];
    if (kernel.output.value != view.value) continue;
    return kernel.core == PlaceKind::kTile && kernel.shape == view.frame && !kernel.has<Scatter>()
               ? &earlier[k]
               : nullptr;
  }
  return nullptr;
}

}  // namespace

Split best_split(const Plan& plan, std::span<const Split> earlier, const Machine& machine) {
  const Kernel& kernel = plan.kernels[earlier.size()];
  const Split* producer =
      kernel.inputs.empty() ? nullptr : producer_of(kernel.inputs.front(), plan, earlier);
  Split usual = split_rows_and_columns(kernel, machine);
  if (!kernel.head) {
    return producer != nullptr && kernel.inputs.front().frame == kernel.shape ? *producer : usual;
  }

  const Estimate estimate(plan, kernel, producer, machine);
  const Layout best = std::ranges::min(layouts_of(kernel, machine), {}, [&](const Layout& layout) {
    return estimate.cycles(layout.share);
  });
  // A new cut also costs the latency of its transfers, and leaves the next kernel's input
  // elsewhere.
  constexpr double kLeastGain = 256;
  const bool gains =
      estimate.cycles(best.share) + kLeastGain < estimate.cycles(largest_share(usual));
  return gains ? split_by(best, kernel, machine) : usual;
}

}  // namespace mlasim::lowering
