#pragma once

#include "isa/machine/machine.hpp"
#include "models/memory/traffic_meter.hpp"
#include "sim/run/result.hpp"

namespace mlasim {

/// What the chip read and wrote, without the background traffic.
struct DramRates {
  double mean_gb_per_s = 0;
  /// In the busiest window of kDramWindowMicroseconds. It is at least the mean, which a run that
  /// ends within a window can otherwise pass.
  double busiest_gb_per_s = 0;
};

inline DramRates dram_rates(const RunResult& result, const Machine& machine) {
  if (result.cycles == Cycle{}) return {};
  const auto rate = [&](std::int64_t bytes, std::int64_t cycles) {
    return static_cast<double>(bytes) / static_cast<double>(cycles) *
           static_cast<double>(machine.clock_mhz) / 1e3;
  };
  const double mean = rate(result.actions[Action::kDramRead] + result.actions[Action::kDramWritten],
                           result.cycles.count);
  return {mean, std::max(mean, rate(result.busiest_dram_window.count,
                                    kDramWindowMicroseconds * machine.clock_mhz))};
}

}  // namespace mlasim
