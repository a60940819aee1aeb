#pragma once

#include <cstdint>
#include <string>

#include "isa/machine/machine.hpp"
#include "isa/program/operands.hpp"

namespace mlasim {

constexpr Place tile_at(std::int64_t row, std::int64_t column) {
  return {PlaceKind::kTile, static_cast<std::uint8_t>(row), static_cast<std::uint8_t>(column)};
}
constexpr Place ev_core(std::int64_t number) {
  return {PlaceKind::kEv, 0, static_cast<std::uint8_t>(number)};
}
constexpr Place dma_engine(std::int64_t number) {
  return {PlaceKind::kEngine, 0, static_cast<std::uint8_t>(number)};
}

/// `place`, as an instruction of `core` means it.
constexpr Place seen_from(Place core, Place place) {
  return place.kind == PlaceKind::kLocal ? core : place;
}

/// Whether `single` is `place`, or one of its tiles.
constexpr bool includes(Place place, Place single) {
  return single.kind == place.kind && single.row >= place.row &&
         single.row < place.row + place.rows && single.column >= place.column &&
         single.column < place.column + place.columns;
}

/// Calls `visit` with each tile of a rectangle, or with any other place itself.
template <class Visit>
void for_each_in(Place place, Visit&& visit) {
  for (int row = place.row; row < place.row + place.rows; ++row) {
    for (int column = place.column; column < place.column + place.columns; ++column) {
      visit(Place{place.kind, static_cast<std::uint8_t>(row), static_cast<std::uint8_t>(column)});
    }
  }
}

/// As assembly spells it: "tile(3,1)", "tile(0-9,0-4)", "ev(2)", "engine(0)", "l2", "dram",
/// "local".
std::string to_string(Place place);

bool has_unit(PlaceKind core, UnitKind unit);

/// Numbers a machine's places from 0: tiles by row, EV cores, DMA engines, then L2 and DRAM.
class Topology {
 public:
  explicit Topology(const Machine& machine);

  int cores() const { return first_engine_ + engines_; }
  int places() const { return cores() + 2; }

  /// Whether the machine has all of `place`, which is not kLocal.
  bool contains(Place place) const;
  /// Of a single place that the machine has.
  int index(Place place) const {
    switch (place.kind) {
      case PlaceKind::kTile:
        return place.row * columns_ + place.column;
      case PlaceKind::kEv:
        return first_ev_ + place.column;
      case PlaceKind::kEngine:
        return first_engine_ + place.column;
      default:
        return cores() + (place.kind == PlaceKind::kDram ? 1 : 0);
    }
  }
  /// Calls `visit` with the index of each place in `place`, as the core of that index means it.
  template <class Visit>
  void for_each_index(int core, const Place& place, Visit&& visit) const {
    if (place.kind == PlaceKind::kLocal) return visit(core);
    for (int row = 0, first = index(place); row < place.rows; ++row, first += columns_) {
      for (int column = 0; column < place.columns; ++column) visit(first + column);
    }
  }
  Place place(int index) const;
  /// The size of the memory at each such place.
  Bytes capacity(PlaceKind kind) const { return capacities_.at(static_cast<std::size_t>(kind)); }

 private:
  int columns_;
  int first_ev_;
  int first_engine_;
  int engines_;
  std::array<Bytes, names(PlaceKind{}).size()> capacities_;
};

}  // namespace mlasim
