#pragma once

#include <algorithm>
#include <array>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstdint>
#include <vector>

#include "isa/program/operands.hpp"

namespace mlasim {

/// Numbers every unit of a machine, by its core's index in the Topology and then its kind.
using UnitId = int;
constexpr UnitId unit_id(int core, UnitKind kind) {
  return core * kUnitKinds + static_cast<int>(kind);
}
constexpr int core_of(UnitId unit) { return unit / kUnitKinds; }
constexpr UnitKind kind_of(UnitId unit) { return static_cast<UnitKind>(unit % kUnitKinds); }

/// Numbers instructions from 1, in an order that they can run in.
using Serial = std::int32_t;

/// One execution of one instruction.
struct Event {
  UnitId unit = 0;
  Serial serial = 0;
  std::uint32_t position = 0;  ///< In its core's stream.
};

/// An event, and the last instruction of each other unit that is sure to have finished before it
/// under any timing.
///
/// It is a table with an entry for each unit, which many clocks share, and a few later entries of
/// its own. A table tells which event made it. Whoever follows that event knows all of the table,
/// so most joins keep one of their two tables and read neither. Copies must stay on one thread.
class VectorClock {
 public:
  VectorClock(UnitId unit, int units) : event_{unit}, units_(static_cast<std::uint16_t>(units)) {}

  const Event& event() const { return event_; }
  /// Moves on to a later instruction of the same unit.
  void advance(Serial serial, std::uint32_t position) { event_ = {event_.unit, serial, position}; }

  Serial latest(UnitId unit) const {
    if (unit == event_.unit) return event_.serial;
    for (int i = 0; i < recent_; ++i) {
      if (recent_units_[i] == unit) return recent_serials_[i];
    }
    return table_ ? table_->serials[unit] : 0;
  }
  bool follows(const Event& event) const { return event.serial <= latest(event.unit); }

  /// Makes this follow `other`, and all that that follows. An event makes all of its joins before
  /// any other clock joins it.
  void join(const VectorClock& other);

 private:
  struct Table {
    Event maker;
    int users = 0;
    std::vector<Serial> serials;

    friend void intrusive_ptr_add_ref(Table* table) { ++table->users; }
    friend void intrusive_ptr_release(Table* table) {
      if (--table->users == 0) delete table;
    }
  };

  static constexpr int kMostRecent = 6;

  bool knows(const Table* table) const { return table == nullptr || follows(table->maker); }
  bool is_making_table() const;
  /// Gives it a table of its own to change, which holds all that it knows.
  void make_table();
  void join_table(const VectorClock& other);
  /// Takes a table that holds all of its own.
  void adopt(const boost::intrusive_ptr<Table>& table);
  /// Takes a table that lacks only a few entries of its own, and says whether it was such a one.
  bool trade_for(const boost::intrusive_ptr<Table>& table);
  void learn(UnitId unit, Serial serial);

  boost::intrusive_ptr<Table> table_;
  Event event_;
  std::uint16_t units_;
  std::uint16_t recent_ = 0;  ///< So many of the following are used, each later than the table's.
  std::array<std::uint16_t, kMostRecent> recent_units_{};
  std::array<Serial, kMostRecent> recent_serials_{};
};

}  // namespace mlasim
