#pragma once

// A machine's rates as a data sheet gives them.

#include "isa/machine/machine.hpp"

namespace mlasim {

/// In int8. Vendors count a MAC as two operations.
inline double peak_tops(const Machine& machine) {
  return 2e-6 * static_cast<double>(machine.peak_macs_per_cycle() * machine.clock_mhz);
}

/// Of all channels.
inline double peak_dram_mb_per_s(const Machine& machine) {
  const Machine::Dram& dram = machine.dram;
  return static_cast<double>(dram.channels * dram.channel_bits * dram.megatransfers) / 8;
}

}  // namespace mlasim
