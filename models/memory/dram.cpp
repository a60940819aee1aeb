#include "models/memory/dram.hpp"

#include <cmath>
#include <limits>

namespace mlasim {
namespace {

DramChannel::Time to_dram_time(Nanoseconds time, std::int64_t clock_mhz) {
  return time.count * clock_mhz * (DramChannel::kCycle / 1000);
}

}  // namespace

DramChannel::DramChannel(const Machine::Dram& dram, std::int64_t clock_mhz)
    : row_bytes_(dram.row_bytes.count),
      burst_(ceil_div(dram.burst_bytes.count * 8 * clock_mhz * kCycle,
                      dram.channel_bits * dram.megatransfers)),
      activate_(to_dram_time(dram.activate_ns, clock_mhz)),
      precharge_(to_dram_time(dram.precharge_ns, clock_mhz)),
      refresh_(to_dram_time(dram.refresh_ns, clock_mhz)),
      refresh_interval_(to_dram_time(dram.refresh_interval_ns, clock_mhz)),
      next_refresh_(refresh_interval_ > 0 ? refresh_interval_ : std::numeric_limits<Time>::max()),
      banks_(dram.banks),
      block_bytes_(dram.interleave_bytes.count),
      block_bursts_(block_bytes_ / dram.burst_bytes.count) {
  if (dram.background_mb_per_s == 0) return;
  const double share = 8 * static_cast<double>(dram.background_mb_per_s) /
                       static_cast<double>(dram.channels * dram.channel_bits * dram.megatransfers);
  background_period_ =
      static_cast<Time>(std::ceil(static_cast<double>(bus_time(block_bursts_)) / share));
}

DramChannel::Time DramChannel::serve(Time asked, std::int64_t address, std::int64_t bursts,
                                     Actions& actions) {
  if (background_period_ > 0) serve_background(asked);
  return book(asked, address, bursts, actions);
}

void DramChannel::serve_background(Time asked) {
  // Past any DRAM's capacity, so that the stream shares banks with the chip, but no rows. It
  // runs downward: two streams that go the same way would meet in one bank, and stay in step.
  constexpr std::int64_t kBase = std::int64_t{1} << 60;
  // Of the blocks that had an idle channel to themselves, only the latest leave a trace.
  constexpr std::int64_t kRecent = 1024;
  const std::int64_t recent = asked / background_period_ - kRecent;
  if (recent > next_block_ && bus_free_at_ <= recent * background_period_) next_block_ = recent;

  // A block goes first only once it has had the time to open its row. Otherwise the bus could idle
  // for one row after another, and never be free for the chip.
  const Time opening = precharge_ + activate_;
  Actions uncounted;
  for (; next_block_ * background_period_ + opening <= std::max(asked, bus_free_at_);
       ++next_block_) {
    book(next_block_ * background_period_, kBase - next_block_ * block_bytes_, block_bursts_,
         uncounted);
  }
}

DramChannel::Time DramChannel::book(Time asked, std::int64_t address, std::int64_t bursts,
                                    Actions& actions) {
  const std::int64_t row = address / row_bytes_;
  Bank& bank = banks_[row % std::ssize(banks_)];
  refresh_before(std::max(bus_free_at_, ready(bank, row, asked)));
  bus_free_at_ = std::max(bus_free_at_, ready(bank, row, asked)) + bus_time(bursts);
  actions[Action::kDramBursts] += bursts;
  if (bank.row != row) ++actions[Action::kDramRowOpenings];
  bank = {row, bus_free_at_};
  return bus_free_at_;
}

DramChannel::Time DramChannel::ready(const Bank& bank, std::int64_t row, Time asked) const {
  const Time idle_at = std::max(asked, bank.idle_at);
  if (bank.row == row) return idle_at;
  return idle_at + (bank.row == kClosed ? 0 : precharge_) + activate_;
}

// A refresh lets the bursts on the bus finish, and leaves every row closed. Of those that fell due
// while the channel was idle, only the last can still matter.
void DramChannel::refresh_before(Time time) {
  if (time < next_refresh_) return;
  const Time due = time / refresh_interval_ * refresh_interval_;
  next_refresh_ = due + refresh_interval_;
  bus_free_at_ = std::max(bus_free_at_, due) + refresh_;
  std::ranges::fill(banks_, Bank{kClosed, bus_free_at_});
}

Dram::Dram(const sc_core::sc_module_name& name, const Machine& machine, Actions& actions,
           bool ideal)
    : sc_module(name),
      interleave_(machine.dram.interleave_bytes.count),
      burst_bytes_(machine.dram.burst_bytes.count),
      latency_{
          ceil_div(to_dram_time(machine.dram.latency_ns, machine.clock_mhz), DramChannel::kCycle)},
      channels_(machine.dram.channels, DramChannel(machine.dram, machine.clock_mhz)),
      meter_(kDramWindowMicroseconds * machine.clock_mhz * DramChannel::kCycle),
      actions_(actions),
      ideal_(ideal) {}

Passage Dram::serve(const Access& access) {
  actions_[access.writes() ? Action::kDramWritten : Action::kDramRead] += access.traffic.count;
  if (ideal_) return {now()};
  const DramChannel::Time asked = now().count * DramChannel::kCycle;
  DramChannel::Time last_byte = asked;
  meter_.advance(asked);
  access.region.for_each_run([&](std::int64_t begin, std::int64_t size) {
    for (const std::int64_t end = begin + size; begin < end;) {
      const std::int64_t block = begin / interleave_;
      const std::int64_t stop = std::min(end, (block + 1) * interleave_);
      const std::int64_t bursts = ceil_div(stop, burst_bytes_) - begin / burst_bytes_;
      DramChannel& channel = channels_[block % std::ssize(channels_)];
      const DramChannel::Time served =
          channel.serve(asked, block / std::ssize(channels_) * interleave_, bursts, actions_);
      meter_.add(served - channel.bus_time(bursts), served, stop - begin);
      last_byte = std::max(last_byte, served);
      begin = stop;
    }
  });
  return Passage::through(Level::kDramChannels, {ceil_div(last_byte, DramChannel::kCycle)},
                          latency_);
}

}  // namespace mlasim
