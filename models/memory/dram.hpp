#pragma once

#include <vector>

#include "isa/machine/machine.hpp"
#include "isa/program/footprint.hpp"
#include "models/memory/port.hpp"
#include "models/memory/traffic_meter.hpp"

namespace mlasim {

/// The timing of one DRAM channel: a data bus shared by banks that each hold one row open. It
/// serves bursts in arrival order, and opens a row as soon as it is asked for and its bank is idle.
/// Background traffic is a sequential stream of blocks at even intervals, which go first once due.
class DramChannel {
 public:
  /// DRAM has its own clock, so its times are in millionths of the accelerator's cycle.
  using Time = std::int64_t;
  static constexpr Time kCycle = 1'000'000;

  DramChannel(const Machine::Dram& dram, std::int64_t clock_mhz);

  /// Moves `bursts` within the row that holds the channel's byte `address`; returns when they end.
  Time serve(Time asked, std::int64_t address, std::int64_t bursts, Actions& actions);
  Time bus_time(std::int64_t bursts) const { return bursts * burst_; }

 private:
  static constexpr std::int64_t kClosed = -1;

  struct Bank {
    std::int64_t row = kClosed;
    Time idle_at = 0;
  };

  Time book(Time asked, std::int64_t address, std::int64_t bursts, Actions& actions);
  /// Books the background's blocks that fall due before the bus is free for a request.
  void serve_background(Time asked);
  /// When `bank` could send from `row`, with the bus free.
  Time ready(const Bank& bank, std::int64_t row, Time asked) const;
  void refresh_before(Time time);

  std::int64_t row_bytes_;
  Time burst_;
  Time activate_;
  Time precharge_;
  Time refresh_;
  Time refresh_interval_;
  Time next_refresh_;
  Time bus_free_at_ = 0;
  std::vector<Bank> banks_;
  std::int64_t block_bytes_;
  std::int64_t block_bursts_;
  Time background_period_ = 0;   ///< None without background traffic.
  std::int64_t next_block_ = 1;  ///< Of the background. Block n falls due after n periods.
};

/// Spreads accesses over the channels. Addresses interleave over channels, then fill a row, then
/// move on to the next bank.
class Dram : public sc_core::sc_module {
 public:
  /// An `ideal` one takes no time.
  Dram(const sc_core::sc_module_name& name, const Machine& machine, Actions& actions, bool ideal);

  Target<Access> port{"port", [this](const Access& access) { return serve(access); }};

  /// The most bytes that the chip has moved in a window of kDramWindowMicroseconds.
  Bytes busiest_window() const { return meter_.busiest(); }

 private:
  Passage serve(const Access& access);

  std::int64_t interleave_;
  std::int64_t burst_bytes_;
  Cycle latency_;
  std::vector<DramChannel> channels_;
  TrafficMeter meter_;
  Actions& actions_;
  bool ideal_;
};

}  // namespace mlasim
