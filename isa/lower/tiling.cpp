#include "isa/lower/tiling.hpp"

#include <limits>

#include "isa/lower/chunk.hpp"
#include "isa/lower/piece.hpp"
#include "isa/program/unit_cycles.hpp"
#include "kernels/core/error.hpp"

namespace mlasim::lowering {
namespace {

using Distance = Workspace::Distance;

/// Boxes that shrink along each of `axes` in turn. For a reduction this is the order of its sum, so
/// each part is a consecutive run of it.
std::vector<Index> ever_smaller_boxes(const Index& extents, std::initializer_list<Axis> axes) {
  std::vector<Index> boxes = {extents};
  for (const Axis axis : axes) {
    for (const std::int64_t size :
         ever_smaller(extents[axis], axis == kChannels ? Conv::kOutputBlock : 1)) {
      if (size == extents[axis]) continue;
      boxes.push_back(boxes.back());
      boxes.back()[axis] = size;
    }
  }
  return boxes;
}

/// One way to tile a kernel: what it needs, and roughly how long it takes. The estimate only picks
/// among tilings; the cycles that a run reports come from the simulator.
class Candidate {
 public:
  Candidate(const Kernel& kernel, const Workspace& workspace, const Machine& machine, Tiling tiling,
            std::int64_t temporaries)
      : kernel_(kernel),
        workspace_(workspace),
        machine_(machine),
        tiling_(std::move(tiling)),
        top_(workspace.scratch.begin) {
    const Index counts = steps_in(workspace.share, tiling_.block);
    pixel_blocks_ = pixels(counts);
    blocks_ = volume(counts);
    steps_ = blocks_ * volume(steps_in(kernel.reduction().extents, tiling_.part));
    lay_out(temporaries);
  }

  const Tiling& tiling() const { return tiling_; }

  bool fits() const {
    constexpr std::int64_t kWidestWindow = std::numeric_limits<Window::Pair::value_type>::max();
    if (kernel_.head) {
      const Index reach = kernel_.head->reach({{}, tiling_.block}, {{}, tiling_.part}).extents;
      if (std::max(reach[kRows], reach[kColumns]) > kWidestWindow) return false;
    }
    return top_ <= workspace_.scratch.end &&
           chunk_bytes() <= MemoryMap(machine_).largest_chunk_on(kernel_.core);
  }

  /// The stages of a pipeline overlap, but for one turn of each.
  double cycles() const {
    const Stage fetching = fetches();
    const std::array stages = {weights(), fetching, head(), recipe(), stores()};
    const std::int64_t transfers = fetching.each > 0 ? fetching.turns : 0;
    double total = 0;
    for (const Stage& stage : stages) total += stage.each;
    const double slowest = std::ranges::max(stages, {}, &Stage::overlapped).overlapped();
    return total + slowest + workspace_.step_cycles * static_cast<double>(steps_ + transfers);
  }

 private:
  struct Stage {
    double each = 0;
    std::int64_t turns = 1;

    double overlapped() const { return each * static_cast<double>(turns - 1); }
  };

  std::int64_t chunk_bytes() const {
    return ChunkLayout::most_bytes(kernel_, tiling_.block[kChannels], tiling_.part);
  }

  Index fetched(std::size_t input) const {
    const View& view = kernel_.inputs[input];
    if (!kernel_.head || input > 0) {
      return kernel_.needs(input, {{}, tiling_.block}, {{}, tiling_.part}).extents;
    }
    const Box part = tiling_.fetch_whole ? kernel_.reduction() : Box{{}, tiling_.part};
    return (Box{{}, kernel_.head->reach({{}, tiling_.block}, part).extents} & Box{{}, view.frame})
        .extents;
  }

  std::int64_t fetch_count(std::size_t input) const {
    if (kernel_.is_packed(input)) return steps_;
    if (!kernel_.head || input > 0) return blocks_;
    if (steps_ > blocks_ && !tiling_.fetch_whole) return steps_;
    return kernel_.head->group_outputs >= workspace_.share[kChannels] ? pixel_blocks_ : blocks_;
  }

  void lay_out(std::int64_t temporaries) {
    const auto take = [&](std::int64_t bytes, std::int64_t count) {
      const Buffer buffer{top_, aligned(bytes), count};
      top_ += buffer.bytes * count;
      return buffer;
    };
    const auto staging = [&](const Workspace::Operand& operand, const Index& extents,
                             std::int64_t turns) {
      if (operand.distance == Distance::kOwnMemory) return Buffer{};
      return take(volume(extents) * size_of(operand.type), std::min<std::int64_t>(turns, 2));
    };
    for (std::size_t i = 0; i < kernel_.inputs.size(); ++i) {
      Index extents = fetched(i);
      extents[kChannels] *= spread_of(kernel_.inputs[i].strides);
      tiling_.inputs.push_back(staging(workspace_.inputs[i], extents, fetch_count(i)));
    }
    tiling_.output = staging(workspace_.output, tiling_.block, blocks_);
    if (kernel_.head && !kernel_.recipe.empty()) {
      const bool overlaps_recipe = unit_of(kernel_.head->operation) != UnitKind::kVector;
      tiling_.sums = take(volume(tiling_.block) * size_of(kernel_.sums_type()),
                          overlaps_recipe ? std::min<std::int64_t>(blocks_, 2) : 1);
    }
    int widest = size_of(ElementType::kInt32);
    for (const Recipe::Step& step : kernel_.recipe.steps()) {
      widest = std::max(widest, size_of(step.type));
    }
    tiling_.temporaries = take(volume(tiling_.block) * widest, temporaries);
  }

  bool on_array() const {
    return kernel_.head && unit_of(kernel_.head->operation) == UnitKind::kArray;
  }
  const Machine::Vector& vector_unit() const {
    return kernel_.core == PlaceKind::kEv ? machine_.ev.vector : machine_.vector;
  }

  double transfer(const Workspace::Operand& operand, const Index& extents, const View& view) const {
    if (operand.distance == Distance::kOwnMemory || volume(extents) == 0) return 0;
    const std::int64_t runs = view.by_address ? strided_runs(view.strides, extents)
                              : extents[kChannels] < view.frame[kChannels]
                                  ? pixels(extents)
                                  : extents[kBatch] * extents[kRows];
    const Bytes bytes{volume(extents) * size_of(operand.type)};
    Cycle cycles = Bytes{bytes.count / runs} / machine_.dma.core_bytes_per_cycle * runs;
    const std::int64_t transfers = ceil_div(workspace_.cores, operand.sharers);
    if (operand.distance >= Distance::kInL2) {
      const std::int64_t each_gateway =
          ceil_div(transfers, std::max<std::int64_t>(machine_.l2.groups, 1));
      cycles = std::max(cycles, bytes * each_gateway / machine_.mesh.link_bytes_per_cycle);
    }
    if (operand.distance != Distance::kOffChip) return static_cast<double>(cycles.count);
    return std::max(static_cast<double>(cycles.count),
                    dram_cycles(runs * transfers, bytes.count / runs, machine_));
  }

  // The ring keeps a kernel's chunks for the next block of pixels if it has room for them all.
  Stage weights() const {
    const std::int64_t chunks = steps_ / pixel_blocks_;
    const bool kept = (chunks + 1) * chunk_bytes() <= MemoryMap(machine_).l1_weights.size();
    const BytesPerCycle rate = machine_.dma.engines > 0 ? machine_.dma.engine_bytes_per_cycle
                                                        : machine_.dma.core_bytes_per_cycle;
    return {static_cast<double>((Bytes{chunk_bytes()} / rate).count), kept ? chunks : steps_};
  }

  Stage fetches() const {
    Stage stage{0, fetch_count(0)};
    for (std::size_t i = 0; i < kernel_.inputs.size(); ++i) {
      stage.each += transfer(workspace_.inputs[i], fetched(i), kernel_.inputs[i]);
    }
    return stage;
  }

  Stage head() const {
    if (!kernel_.head) return {};
    if (unit_of(kernel_.head->operation) == UnitKind::kDma) {
      return {transfer({kernel_.sums_type(), Distance::kInL2}, tiling_.block,
                       {.frame = {1, 1, 1, kMaxElements}}),
              steps_};
    }
    const Operation step = kernel_.head->bind({{}, tiling_.block}, {{}, tiling_.part}, {});
    const Cycle cycles =
        on_array() ? array_cycles(step, machine_.array) : vector_cycles(step, vector_unit());
    return {static_cast<double>(cycles.count), steps_};
  }

  Stage recipe() const {
    const Cycle step = vector_cycles(Alu{.shape = to_extents(tiling_.block)}, vector_unit());
    return {static_cast<double>(step.count * std::ssize(kernel_.recipe.steps())), blocks_};
  }

  Stage stores() const {
    return {transfer(workspace_.output, tiling_.block, kernel_.output), blocks_};
  }

  const Kernel& kernel_;
  const Workspace& workspace_;
  const Machine& machine_;
  Tiling tiling_;
  std::int64_t top_;
  std::int64_t pixel_blocks_;
  std::int64_t blocks_;
  std::int64_t steps_;
};

/// The channels that one instruction can compute.
std::vector<std::int64_t> channel_counts(const Kernel& kernel, std::int64_t share) {
  if (!kernel.head) return ever_smaller(share, Conv::kOutputBlock);
  const std::int64_t group = kernel.head->group_outputs;
  auto counts = ever_smaller(kernel.head->mixes_channels() ? std::min(share, group) : share,
                             Conv::kOutputBlock);
  for (std::int64_t& count : counts) {
    if (count > group) count -= count % group;
  }
  return counts;
}

}  // namespace

std::vector<std::int64_t> ever_smaller(std::int64_t extent, std::int64_t granule) {
  std::vector<std::int64_t> sizes = {extent};
  for (std::int64_t parts = 2; sizes.back() > granule; parts += (parts + 2) / 3) {
    const std::int64_t size = round_up(ceil_div(extent, parts), granule);
    if (size < sizes.back()) sizes.push_back(size);
  }
  return sizes;
}

double dram_cycles(std::int64_t runs, std::int64_t bytes, const Machine& machine) {
  const std::int64_t burst = machine.dram.burst_bytes.count;
  return static_cast<double>(runs * (round_up(bytes, burst) + burst)) /
         dram_bytes_per_cycle(machine);
}

Tiling choose_tiling(const Kernel& kernel, const Workspace& workspace, const Machine& machine) {
  const std::vector<int> buffers = kernel.recipe.assign_temporaries();
  const std::int64_t temporaries = buffers.empty() ? 0 : std::ranges::max(buffers) + 1;
  const std::vector<Index> parts =
      ever_smaller_boxes(kernel.reduction().extents, {kRows, kColumns, kChannels});
  const std::vector<std::int64_t> channels = channel_counts(kernel, workspace.share[kChannels]);

  std::optional<Tiling> best;
  double least = std::numeric_limits<double>::infinity();
  const auto try_largest_part = [&](const Index& block, bool fetch_whole) {
    for (const Index& part : parts) {
      const Candidate candidate(kernel, workspace, machine, {block, part, fetch_whole},
                                temporaries);
      if (!candidate.fits()) continue;
      if (const double cycles = candidate.cycles(); cycles < least) {
        least = cycles;
        best = candidate.tiling();
      }
      return;
    }
  };
  Index largest = workspace.share;
  if (kernel.has_many_matrices()) largest[kBatch] = largest[kRows] = 1;
  for (Index block : ever_smaller_boxes(largest, {kBatch, kRows, kColumns})) {
    for (const std::int64_t count : channels) {
      block[kChannels] = count;
      try_largest_part(block, true);
      if (parts.size() > 1) try_largest_part(block, false);
    }
  }
  if (!best) refuse("no tiling fits {} bytes of local memory", workspace.scratch.size());
  return *best;
}

}  // namespace mlasim::lowering
