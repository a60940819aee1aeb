#pragma once

#include <optional>
#include <span>
#include <vector>

#include "isa/lower/memory_map.hpp"
#include "isa/lower/packing.hpp"
#include "isa/lower/piece.hpp"
#include "isa/lower/split.hpp"
#include "isa/program/topology.hpp"

namespace mlasim::lowering {

/// Gives each value a home, from the first kernel that writes it to the last that reads it.
///
/// A value stays in the L1 of the tiles that compute it, each share a piece, if there is room and
/// its readers can get at it there. If not it goes whole to L2, and failing that to DRAM. What the
/// host or the EV cores touch is in DRAM, unless it belongs to one band and its core has room. An
/// elementwise kernel writes over an input that nothing needs after it. A value that a loop takes
/// from outside lasts to the end of that loop, and a variable is never in L1.
class Placement {
 public:
  Placement(const Plan& plan, std::span<const Split> splits, const Machine& machine);

  /// Where a value starts, if it is not in L1.
  std::int64_t address(ValueId value) const { return homes_[value].address; }
  bool in_l1(ValueId value) const { return !homes_[value].pieces.empty(); }
  bool on_ev_core(ValueId value) const { return homes_[value].memory.kind == PlaceKind::kEv; }
  bool in_dram(ValueId value) const { return homes_[value].memory == kDram; }
  /// The local memory that a kernel has to itself.
  Area scratch(std::size_t kernel) const { return scratch_[kernel]; }
  /// DRAM is free from here up.
  std::int64_t dram_end() const { return dram_end_; }

  /// Of a value that is not in L1.
  Piece whole(const View& view) const {
    const Home& home = homes_[view.value];
    return {home.memory, home.address, plan_.values[view.value].type, {{}, view.frame}};
  }
  /// The piece in the core's own memory that holds all of `box`, if one does.
  std::optional<Piece> local_piece(const View& view, const Box& box, Place core) const;
  /// Calls `visit` with each piece that holds any of `box`, and with what it holds of it.
  template <class Visit>
  void for_each_piece(const View& view, const Box& box, Visit&& visit) const {
    const Home& home = homes_[view.value];
    if (home.pieces.empty()) {
      visit(whole(view), box);
    }
    for (const Piece& piece : home.pieces) {
      if (const Box held = piece.box & box; !held.empty()) visit(piece, held);
    }
  }

 private:
  struct Home {
    std::vector<std::size_t> writers;
    std::vector<std::size_t> readers;
    Place memory;
    std::int64_t address = 0;
    std::vector<Piece> pieces;               ///< By tile.
    std::vector<std::uint32_t> first_piece;  ///< Of each tile, and then their end.
    std::size_t lease = 0;                   ///< That of its pieces.
    std::size_t last_use = 0;                ///< The kernel after which nothing needs it.
  };

  void find_uses();
  void place_in_l1(const Machine& machine);
  void place_on_ev_cores(const Machine& machine);
  void keep_scratch_above(const Lease& lease, std::int64_t address);
  void ask_for_l1(ValueId value, std::vector<Lease>& leases);
  const Home* input_to_overwrite(const Home& result) const;
  bool is_within_reach(ValueId value, const std::vector<Piece>& pieces) const;
  bool is_of_one_band(ValueId value) const;
  bool touches_ev(ValueId value) const;
  void spill(ValueId value);
  void place_in_dram(ValueId value);

  const Plan& plan_;
  std::span<const Split> splits_;
  Topology topology_;
  Bytes dram_size_;
  Arena l2_;
  Arena dram_;
  std::int64_t dram_end_ = 0;
  std::vector<Home> homes_;
  std::vector<Area> scratch_;
};

}  // namespace mlasim::lowering
