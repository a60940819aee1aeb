#include "isa/lower/linear/layout.hpp"

#include <limits>
#include <ranges>
#include <utility>

#include "isa/program/topology.hpp"
#include "isa/program/unit_cycles.hpp"
#include "kernels/core/error.hpp"

namespace mlasim::lowering {
namespace {

/// With so many a step takes far longer than its weights do to arrive and be widened.
constexpr std::int64_t kManyTokens = 16;

struct Choice {
  LinearTiling tiling;
  double cycles = std::numeric_limits<double>::infinity();
};

double as_real(std::int64_t count) { return static_cast<double>(count); }

/// Tries the tilings of a share. Its estimate only picks among them; no reported cycle is from it.
class Tiler {
 public:
  Tiler(const Plan& plan, const Kernel& kernel, const Index& share, Area scratch,
        const Machine& machine)
      : matrix_(kernel.linear.value()),
        input_type_(plan.values[kernel.inputs.front().value].type),
        result_type_(plan.values[kernel.output.value].type),
        share_(share),
        cores_(steps_in(kernel.shape, share)),
        scratch_(scratch),
        largest_chunk_(MemoryMap(machine, false).largest_chunk),
        machine_(machine) {}

  /// Tied weights are read where they lie if whole rows fit, so that DRAM holds them once.
  Choice best() const {
    const Choice in_place = matrix_.tied ? best_with_parts_from(matrix_.columns) : Choice{};
    return in_place.tiling.part > 0 ? in_place : best_with_parts_from(1);
  }

 private:
  Choice best_with_parts_from(std::int64_t least_part) const {
    std::vector<std::int64_t> outputs = ever_smaller(share_[kChannels], Conv::kOutputBlock);
    std::ranges::copy(ever_smaller(outputs.back(), 1), std::back_inserter(outputs));
    Choice best;
    constexpr std::int64_t kWidestWindow = std::numeric_limits<Window::Pair::value_type>::max();
    for (const std::int64_t tokens : ever_smaller(std::min(share_[kColumns], kWidestWindow), 1)) {
      for (const std::int64_t count : outputs) {
        const LinearTiling tiling = laid_out(tokens, count);
        if (tiling.part < least_part) continue;
        if (const double estimate = cycles(tiling); estimate < best.cycles)
          best = {tiling, estimate};
      }
    }
    return best;
  }

  /// With the longest part that fits, which is 0 if none does.
  LinearTiling laid_out(std::int64_t tokens, std::int64_t outputs) const {
    LinearTiling tiling{tokens, outputs};
    std::int64_t top = scratch_.begin;
    const auto take = [&](std::int64_t bytes, std::int64_t count) {
      return Buffer{std::exchange(top, top + aligned(bytes) * count), aligned(bytes), count};
    };
    const bool widens = matrix_.group > 0;
    tiling.sums = take(tokens * outputs * size_of(ElementType::kFloat32), 1);
    tiling.result = take(tokens * outputs * size_of(result_type_), 1);
    if (widens) tiling.nibble_table = take(LinearTiling::kNibbleTableBytes, 1);

    const std::int64_t all = matrix_.columns;
    const std::int64_t each_input = tokens * size_of(input_type_);
    const bool in_scratch = widens && tokens < kManyTokens;
    const auto fits = [&](std::int64_t part) {
      const std::int64_t widened = widens ? aligned(part * outputs) : 0;
      const std::int64_t inputs = (part < all ? 2 : 1) * aligned(part * each_input);
      return chunk_bytes(outputs, part) + (in_scratch ? 0 : widened) <= largest_chunk_ &&
             top + inputs + (in_scratch ? 2 * widened : 0) <= scratch_.end;
    };
    const std::int64_t granule = widens ? matrix_.group : Conv::kOutputBlock;
    const auto counts = std::views::iota(std::int64_t{1}, ceil_div(all, granule));
    const std::int64_t longest =
        fits(all) ? all
                  : granule * (std::ranges::partition_point(
                                   counts, [&](std::int64_t n) { return fits(n * granule); }) -
                               counts.begin());
    if (longest == 0) return tiling;
    tiling.part = std::min(round_up(ceil_div(all, ceil_div(all, longest)), granule), all);
    if (in_scratch) tiling.widened = take(tiling.part * outputs, 2);

    const std::int64_t room = scratch_.end - top;
    const bool holds_all = aligned(all * each_input) <= room;
    tiling.fetched = holds_all ? all : room / 2 / aligned(tiling.part * each_input) * tiling.part;
    tiling.input = take(tiling.fetched * each_input, holds_all ? 1 : 2);
    return tiling;
  }

  /// Of the last part, which has the scales too.
  std::int64_t chunk_bytes(std::int64_t outputs, std::int64_t part) const {
    return matrix_.chunk_of({{0, 0, 0, matrix_.columns - part}, {1, 1, outputs, part}}).bytes;
  }

  /// For one step. Weights of 4 bits take the vector unit a pass over their bytes and one over
  /// themselves, beside the array.
  double computing(const LinearTiling& tiling) const {
    Conv conv{{.shape = to_extents({1, 1, tiling.tokens, tiling.outputs}),
               .input = {input_type_},
               .weight_type = matrix_.array_type()}};
    conv.input_channels = static_cast<std::uint32_t>(tiling.part);
    const std::int64_t widening =
        matrix_.group > 0 ? 3 * tiling.outputs * tiling.part / (2 * machine_.vector.lanes) : 0;
    return as_real(std::max(array_cycles(conv, machine_.array).count, widening));
  }

  /// For a chunk to each team.
  double streaming(const LinearTiling& tiling) const {
    const Machine::Dma& dma = machine_.dma;
    const Bytes bytes{chunk_bytes(tiling.outputs, tiling.part)};
    const std::int64_t teams = cores_[kChannels];
    const double latency = as_real(machine_.dram.latency_ns.count * machine_.clock_mhz) / 1000;
    const Cycle each =
        std::max(bytes / (dma.engines > 0 ? dma.engine_bytes_per_cycle : dma.core_bytes_per_cycle),
                 bytes / machine_.mesh.link_bytes_per_cycle);
    const std::int64_t senders = dma.engines > 0 ? std::min(dma.engines, teams) : teams;
    return std::max(as_real(bytes.count * teams) / dram_bytes_per_cycle(machine_),
                    (as_real(each.count) + latency) * as_real(teams) / as_real(senders));
  }

  double cycles(const LinearTiling& tiling) const {
    constexpr double kJoining = 16;  // For each tile.
    const std::int64_t token_blocks = ceil_div(share_[kColumns], tiling.tokens);
    const std::int64_t output_blocks = ceil_div(share_[kChannels], tiling.outputs);
    const double steps =
        as_real(token_blocks * output_blocks * ceil_div(matrix_.columns, tiling.part));
    const std::int64_t fetches = token_blocks * ceil_div(matrix_.columns, tiling.fetched) *
                                 (tiling.fetched < matrix_.columns ? output_blocks : 1);
    // Each column's tokens pass every gateway.
    const std::int64_t columns = cores_[kColumns] * ceil_div(cores_[kChannels], machine_.mesh.rows);
    const double fetching =
        as_real((Bytes{tiling.input.bytes * columns} / machine_.mesh.link_bytes_per_cycle).count);
    // The first step waits for its operands, and with one buffer every fetch is waited for.
    const double waiting = std::min(computing(tiling), streaming(tiling)) +
                           fetching * as_real(tiling.input.count == 1 ? fetches : 1);
    // Tiles that could go faster than the stream catch up with it sooner after a stall.
    const double computed = computing(tiling) * steps;
    const std::int64_t tiles = volume(cores_);
    return std::max({computed, streaming(tiling) * steps, fetching * as_real(fetches)}) + waiting +
           computed / 4 + language_step_cycles(tiles) * (steps + as_real(fetches)) +
           kJoining * as_real(tiles);
  }

  const Linear& matrix_;
  ElementType input_type_;
  ElementType result_type_;
  Index share_;
  Index cores_;  ///< The members of a team along the columns, and the teams along the channels.
  Area scratch_;
  std::int64_t largest_chunk_;
  const Machine& machine_;
};

}  // namespace

Split split_linear(const Plan& plan, const Kernel& kernel, const Machine& machine) {
  // Places are given out later, so this guesses that activations will leave most of L1 free.
  const Area activations = MemoryMap(machine).l1_activations;
  const Area scratch{activations.begin + aligned(activations.size() / 4), machine.l1.bytes.count};
  const auto [rows, columns] = std::pair(machine.mesh.rows, machine.mesh.columns);
  std::vector<Index> shares;
  for (std::int64_t bands = 1; bands <= columns; ++bands) {
    const Index share{
        1, 1, ceil_div(kernel.shape[kColumns], columns / bands),
        std::min(channels_for_each(kernel, rows * bands, machine), kernel.shape[kChannels])};
    if (shares.empty() || share != shares.back()) shares.push_back(share);
  }
  const Index share = std::ranges::min(shares, {}, [&](const Index& candidate) {
    return Tiler(plan, kernel, candidate, scratch, machine).best().cycles;
  });

  const Index counts = steps_in(kernel.shape, share);
  std::vector<std::vector<Share>> teams(counts[kChannels]);
  for_each_box({{}, kernel.shape}, share, [&](const Box& box) {
    const auto [batch, row, member, team] = steps_in(box.origin, share);
    teams[team].push_back({tile_at(team % rows, team / rows * counts[kColumns] + member), box});
  });
  Split split;
  for (std::vector<Share>& members : teams) split.push_back(team_of(std::move(members)));
  return split;
}

LinearTiling tile_linear(const Plan& plan, const Kernel& kernel, const Split& split, Area scratch,
                         const Machine& machine) {
  const LinearTiling tiling =
      Tiler(plan, kernel, largest_share(split), scratch, machine).best().tiling;
  require(tiling.part > 0, "no tiling fits {} bytes of local memory", scratch.size());
  return tiling;
}

}  // namespace mlasim::lowering
