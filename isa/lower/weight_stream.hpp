#pragma once

#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "isa/lower/memory_map.hpp"
#include "isa/lower/schedule/scheduler.hpp"
#include "isa/lower/split.hpp"

namespace mlasim::lowering {

/// Stores chunks of constants in DRAM, and brings each to the tiles that need it.
///
/// Engine 0 multicasts a chunk into the same place of each tile's ring. The other engines take
/// turns to fetch it first into L2's ring. All of them run as far ahead as the rings allow, into
/// later layers too. On a machine without engines, each tile fetches its own copy, as an EV core
/// always does.
///
/// Under the policy `best`, a kernel with several teams has all the engines stream to them at once,
/// straight from DRAM, if that is faster than one engine.
class WeightStream {
 public:
  /// Chunks go into `constants`, from `dram_begin` up.
  WeightStream(const Machine& machine, const MemoryMap& map, Scheduler& scheduler,
               std::vector<Constant>& constants, std::int64_t dram_begin);

  /// Returns the chunk's address in DRAM.
  std::int64_t store(std::int64_t bytes, std::function<SharedBytes()> load);

  /// Engines cannot follow a branch, so within one the first tile of each team stands in for them.
  void use_engines(bool may) { may_use_engines_ = may; }

  /// `split` outlives the kernel's deliveries.
  void start_kernel(const Split& split);
  /// In a turn each team gets at most one chunk, and they share a place in the ring if they can.
  void start_turn() { slot_ = {}; }
  /// Returns the chunk's address in L1.
  std::int64_t deliver(std::int64_t dram_address, std::int64_t bytes, std::size_t team);
  /// The same for a chunk that is read once, whose parts are these areas of DRAM, each aligned in
  /// L1. It goes straight from there, by the engine of the team's part of the mesh. The `spare`
  /// bytes after it are the team's to use too.
  std::int64_t stream(std::span<const Area> parts, std::size_t team, std::int64_t spare);

 private:
  void send(Address source, std::int64_t bytes, std::size_t team);
  /// By `engine`, or by the cores themselves if they must.
  void send_by(Place engine, Address source, Area destination, std::size_t team);
  bool engines_serve(std::size_t team) const;

  const Machine& machine_;
  Scheduler& scheduler_;
  std::vector<Constant>& constants_;
  std::int64_t dram_end_;
  MemoryMap map_;
  Ring l1_{map_.l1_weights};
  Ring l2_{map_.l2_weights};
  std::int64_t prefetches_ = 0;
  const Split* split_ = nullptr;
  bool may_use_engines_ = true;
  Area slot_;
  std::map<std::pair<std::size_t, std::int64_t>, Area> in_l1_;  ///< By team and DRAM address.
};

}  // namespace mlasim::lowering
