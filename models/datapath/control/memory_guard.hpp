#pragma once

#include <optional>
#include <vector>

#include "isa/program/access_log.hpp"
#include "isa/program/footprint.hpp"
#include "models/datapath/control/byte_set.hpp"
#include "models/datapath/control/fault_reporter.hpp"

namespace mlasim {

/// Checks every access: that it is in range, that it races with none, and that what it reads has
/// been written. Throws a Fault.
class MemoryGuard {
 public:
  MemoryGuard(const Program& program, const Topology& topology, const FaultReporter& reporter);

  /// Frames do not overlap, so all that came before is ordered.
  void start_frame();
  /// That it is in range, and does not write over its own input.
  void check_addresses(Place core, const Event& event, const Footprint& footprint) const;
  /// The rest, for a footprint that has passed that.
  void check_order(const VectorClock& clock, const Footprint& footprint);
  /// That the host finds every output written.
  void check_outputs() const;
  bool is_written(Place memory, const Region& region) const {
    return !memories_[topology_.index(memory)].written.first_missing(region);
  }

  /// The first read of unwritten bytes. It is not thrown, because their writer may yet turn up, and
  /// then the fault is a race.
  const std::optional<Fault>& unwritten_read() const { return unwritten_read_; }

 private:
  struct Memory {
    AccessLog log;
    ByteSet written;
  };

  void record(int index, const VectorClock& clock, const Access& access);
  Fault out_of_range(Place core, const Event& event, const Access& access) const;
  Fault self_overlap(Place place, const Event& event, const Access& input,
                     const Access& output) const;
  Fault race(Place place, const Event& event, const Access& access) const;
  Fault unwritten(Place place, const Event& event, const Access& access,
                  std::int64_t missing) const;

  const Program& program_;
  const Topology& topology_;
  const FaultReporter& reporter_;
  std::vector<Memory> memories_;  ///< By place.
  std::vector<AccessLog::Conflict> conflicts_;
  std::optional<Fault> unwritten_read_;
};

}  // namespace mlasim
