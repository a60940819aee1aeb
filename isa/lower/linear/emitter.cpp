#include "isa/lower/linear/emitter.hpp"

#include <map>

namespace mlasim::lowering {
namespace {

using enum ElementType;

SharedBytes nibble_table() {
  std::vector<std::byte> entries;
  for (int byte = 0; byte < Table::kEntries; ++byte) {
    for (const int nibble : {byte % 16, byte / 16}) {
      entries.push_back(static_cast<std::byte>(wrap_to(kInt4, nibble)));
    }
  }
  return SharedBytes(std::move(entries));
}

/// A dense array in the core's own memory.
Operand dense(ElementType type, std::int64_t address, const Index& extents,
              const std::array<bool, 4>& repeats = {}) {
  return Piece{kLocal, address, type, {{}, extents}}.operand({}, repeats);
}

/// All tiles take the same steps together. Boxes here are counted from the corner of a share, and
/// have tokens along their columns.
class LinearEmitter {
 public:
  LinearEmitter(const LinearJob& job, WeightStream& weights, Scheduler& scheduler)
      : job_(job),
        matrix_(job.kernel.linear.value()),
        tiling_(job.tiling),
        input_(job.placement.whole(job.kernel.inputs.front())),
        output_(job.placement.whole(job.kernel.output)),
        weights_(weights),
        scheduler_(scheduler) {
    std::map<int, std::vector<Share>> by_column;
    for (const Team& team : job.split) {
      for (const Share& share : team.shares) by_column[share.core.column].push_back(share);
    }
    for (auto& [column, shares] : by_column) columns_.push_back(team_of(std::move(shares)));
  }

  void run() {
    weights_.start_kernel(job_.split);
    if (matrix_.group > 0) send_nibble_table();
    const Box share{{}, largest_share(job_.split)};
    for_each_box(share, {1, 1, tiling_.tokens, tiling_.outputs}, [&](const Box& block) {
      for (std::int64_t first = 0; first < matrix_.columns; first += tiling_.part) {
        const Box part =
            block.with(kChannels, first, std::min(tiling_.part, matrix_.columns - first));
        if (!fetched_.contains(part)) fetch(part);
        // A store waits for its block, so it would hold up any fetch that came after it.
        store();
        step(block, part);
      }
      unstored_ = block;
    });
    store();
  }

 private:
  static Box own(const Box& block, const Share& share) {
    return block.moved_by(share.box.origin) & share.box;
  }

  bool widens_in_ring() const { return matrix_.group > 0 && tiling_.widened.count == 0; }

  void send_nibble_table() {
    constexpr std::int64_t kBytes = LinearTiling::kNibbleTableBytes;
    const Box all{{}, {1, 1, 1, kBytes}};
    const Piece stored{kDram, weights_.store(kBytes, nibble_table), kInt8, all};
    Place tiles = columns_.front().cores;
    tiles.columns = static_cast<std::uint8_t>(columns_.size());
    const Place sender = tile_at(0, 0);
    scheduler_.add(sender, copy_between(stored, {tiles, tiling_.nibble_table.address, kInt8, all},
                                        all, sender));
  }

  /// What `share` has of the inputs that were last fetched, in the memory of `tiles`.
  Piece staged(const Share& share, Place tiles) const {
    const Box box = fetched_.moved_by({0, 0, share.box.origin[kColumns], 0}) &
                    share.box.with(kChannels, 0, matrix_.columns);
    return {tiles, tiling_.input.at(fetches_), input_.type, box};
  }

  void fetch(const Box& part) {
    fetched_ = part.with(kChannels, part.origin[kChannels], tiling_.fetched);
    ++fetches_;
    for (const Team& column : columns_) {
      const Share& top = column.shares.front();
      const Piece to = staged(top, column.cores);
      if (!to.box.empty()) scheduler_.add(top.core, copy_between(input_, to, to.box, top.core));
    }
  }

  void step(const Box& block, const Box& part) {
    weights_.start_turn();
    for (std::size_t team = 0; team < job_.split.size(); ++team) {
      const std::vector<Share>& shares = job_.split[team].shares;
      const Box outputs = own(block, shares.front());
      if (outputs.empty()) continue;
      const Box panel = part.with(kColumns, outputs.origin[kChannels], outputs.extents[kChannels]);
      const std::int64_t chunk = weights_.stream(
          stored(panel), team, widens_in_ring() ? aligned(volume(panel.extents)) : 0);
      for (const Share& share : shares) {
        if (const Box box = own(block, share); !box.empty()) multiply(share, box, panel, chunk);
      }
    }
    ++steps_;
  }

  /// Where the panel's chunk lies in DRAM. Every block of tokens shares it.
  const std::vector<Area>& stored(const Box& panel) {
    const auto [entry, is_new] = chunks_.try_emplace(panel);
    std::vector<Area>& areas = entry->second;
    if (!is_new) return areas;
    const Linear::Chunk chunk = matrix_.chunk_of(panel);
    std::int64_t first = 0;
    if (matrix_.tied && tiling_.part == matrix_.columns) {
      const std::int64_t table = job_.placement.address(*matrix_.tied);
      const std::int64_t pitch = matrix_.row_bytes(matrix_.columns);
      areas.push_back(
          {table + panel.origin[kColumns] * pitch, table + panel.end(kColumns) * pitch});
      first = chunk.steps;
    }
    if (const std::int64_t bytes = chunk.bytes - first; bytes > 0) {
      const std::int64_t address =
          weights_.store(bytes, [matrix = std::shared_ptr<const Linear>(job_.plan, &matrix_), panel,
                                 first] { return matrix->pack(panel, first); });
      areas.push_back({address, address + bytes});
    }
    return areas;
  }

  void multiply(const Share& share, const Box& box, const Box& panel, std::int64_t chunk) {
    const Operand sums = dense(kFloat32, tiling_.sums.address, box.extents);
    const std::int64_t weights = matrix_.group > 0 ? widen(share.core, panel, chunk) : chunk;
    Conv conv{{.shape = to_extents(box.extents),
               .input = staged(share, share.core)
                            .operand({0, 0, box.origin[kColumns], panel.origin[kChannels]}),
               .output = sums,
               .window = {.input = {1, static_cast<std::uint16_t>(box.extents[kColumns])}},
               .weight_type = matrix_.array_type(),
               .weights = {.offset = static_cast<std::uint32_t>(weights)},
               .start = panel.origin[kChannels] == 0 ? Start::kZero : Start::kOutput,
               .weight_order = WeightOrder::kByOutput}};
    conv.input_channels = static_cast<std::uint32_t>(panel.extents[kChannels]);
    scheduler_.add(share.core, conv);
    if (!matrix_.finishes(panel)) return;

    Alu last{.op = matrix_.is_scaled ? AluOp::kMul : AluOp::kMove,
             .shape = conv.shape,
             .a = sums,
             .output = dense(output_.type, tiling_.result.address, box.extents)};
    if (matrix_.is_scaled) {
      last.b = dense(kFloat32, chunk + matrix_.chunk_of(panel).scales, box.extents,
                     {true, true, true, false});
    }
    scheduler_.add(share.core, last);
  }

  /// Makes int8 weights of a chunk's nibbles and steps, and returns their address.
  std::int64_t widen(Place core, const Box& panel, std::int64_t chunk) {
    const Linear::Chunk layout = matrix_.chunk_of(panel);
    const std::int64_t address =
        widens_in_ring() ? chunk + layout.bytes : tiling_.widened.at(steps_);
    const std::int64_t count = volume(panel.extents);
    const Index bytes{1, 1, 1, count / 2};
    scheduler_.add(
        core,
        Table{.shape = to_extents(bytes),
              .input = dense(kUint8, chunk, bytes),
              .output = dense(kInt16, address, bytes),
              .entries = {.offset = static_cast<std::uint32_t>(tiling_.nibble_table.address)}});
    const Index groups{1, 1, count / matrix_.group, matrix_.group};
    scheduler_.add(core, Alu{.op = AluOp::kMul,
                             .shape = to_extents(groups),
                             .a = dense(kInt8, address, groups),
                             .b = dense(kInt8, chunk + layout.steps, {1, 1, groups[kColumns], 1},
                                        {true, true, false, true}),
                             .output = dense(kInt8, address, groups)});
    return address;
  }

  /// Sends home the last block, if that is still to do.
  void store() {
    if (!unstored_) return;
    for (const Team& team : job_.split) {
      for (const Share& share : team.shares) {
        const Box box = own(*unstored_, share);
        if (box.empty()) continue;
        const Piece result{share.core, tiling_.result.address, output_.type, box};
        scheduler_.add(share.core, copy_between(result, output_, box, share.core),
                       job_.plan->slice_of(job_.kernel.output, box));
      }
    }
    unstored_.reset();
  }

  const LinearJob& job_;
  const Linear& matrix_;
  const LinearTiling& tiling_;
  Piece input_;
  Piece output_;
  WeightStream& weights_;
  Scheduler& scheduler_;
  std::vector<Team> columns_;                ///< The tiles that have the same tokens, band by band.
  std::map<Box, std::vector<Area>> chunks_;  ///< By panel.
  Box fetched_;                              ///< Of the input.
  std::optional<Box> unstored_;
  std::int64_t fetches_ = 0;
  std::int64_t steps_ = 0;
};

}  // namespace

void emit_linear(const LinearJob& job, WeightStream& weights, Scheduler& scheduler) {
  LinearEmitter(job, weights, scheduler).run();
}

}  // namespace mlasim::lowering
