#pragma once

#include <cstdint>
#include <limits>
#include <list>
#include <set>
#include <vector>

#include "isa/program/region.hpp"
#include "isa/program/vector_clock.hpp"

namespace mlasim {

/// Who has read and written what in one memory. The compiler asks it what an instruction must wait
/// for, and the simulator asks it whether the instruction did.
class AccessLog {
 public:
  struct Bounds {
    std::int64_t begin = std::numeric_limits<std::int64_t>::max();
    std::int64_t end = 0;

    bool meet(const Region& region) const { return begin < region.end() && region.begin() < end; }
    bool operator==(const Bounds&) const = default;
  };

  struct Conflict {
    Event event;
    bool wrote = false;
    Bounds bounds;
  };

  AccessLog() = default;
  /// Its entries point into it, so it cannot be copied.
  AccessLog(AccessLog&&) = default;
  AccessLog& operator=(AccessLog&&) = default;

  /// Records an access by the event of `clock`. Appends to `conflicts` each other unit's last read
  /// and last write that it conflicts with, but does not follow.
  void record(const VectorClock& clock, const Region& region, bool writes,
              std::vector<Conflict>& conflicts);

 private:
  struct Entry {
    Bounds bounds;
    Serial serial = 0;
    std::uint32_t position = 0;
    const Region* shape = nullptr;  ///< In shapes_; null if it is contiguous.
  };

  /// One unit's reads, or its writes, oldest first. A clock follows a prefix of them, so only the
  /// rest is searched, and that is short in a program whose units keep in step.
  struct History {
    UnitId unit = 0;
    Serial latest = 0;
    /// The unit is known to follow each history of reads, and of writes, that ends by then.
    Serial reads_followed = 0;
    Serial writes_followed = 0;
    Bounds bounds;
    std::vector<Entry> entries;
  };
  /// The latest first, so that a search can stop short of the units that have long been idle here.
  using Histories = std::list<History>;

  static History& bring_forward(Histories& histories, UnitId unit);
  bool overlaps(const Entry& entry, const Region& region) const;
  void search(const Histories& histories, Serial& followed, const VectorClock& clock,
              const Region& region, std::vector<Conflict>& conflicts) const;
  const Region* shape_of(const Region& region);
  void append(History& history, const Event& event, const Region& region);

  Histories reads_;
  Histories writes_;
  std::set<Region> shapes_;  ///< Of the strided entries, each moved to 0.
  const Region* last_shape_ = nullptr;
};

}  // namespace mlasim
