#pragma once

// The kernel's time, in cycles. A cycle has a tick for each unit, so that units which start in the
// same cycle claim their banks and links in a stated order, and not in the kernel's own.

#include <systemc>

#include "isa/machine/units.hpp"

namespace mlasim {

constexpr std::int64_t kTicksPerCycle = 1 << 13;
/// No run may go past this, so that finer units of time still fit 63 bits.
constexpr Cycle kLastCycle{std::int64_t{1} << 42};

inline sc_core::sc_time to_time(Cycle cycles, std::int64_t tick = 0) {
  return sc_core::sc_time::from_value(cycles.count * kTicksPerCycle + tick);
}

inline Cycle to_cycles(const sc_core::sc_time& time) {
  return {static_cast<std::int64_t>(time.value()) / kTicksPerCycle};
}

/// As sc_time_stamp(), but inline.
inline const sc_core::sc_time& kernel_time() {
  return sc_core::sc_get_curr_simcontext()->time_stamp();
}

inline Cycle now() { return to_cycles(kernel_time()); }

}  // namespace mlasim
