#include "sim/explore/area.hpp"

#include "sim/run/price_table.hpp"

namespace mlasim {
namespace {

constexpr std::string_view kDefaultTable =
#include "area_table.inc"
    ;

double count_of(ChipPart part, const Machine& machine) {
  constexpr double kMebibyte = 1 << 20;
  const auto in_all_cores = [&](std::int64_t of_tile, std::int64_t of_ev_core) {
    return static_cast<double>(machine.tiles() * of_tile + machine.ev.cores * of_ev_core);
  };
  switch (part) {
    case ChipPart::kL1Mebibyte:
      return in_all_cores(machine.l1.bytes.count, machine.ev.memory.bytes.count) / kMebibyte;
    case ChipPart::kL2Mebibyte:
      return static_cast<double>(machine.l2.bytes.count) / kMebibyte;
    case ChipPart::kArrayMac:
      return static_cast<double>(machine.peak_macs_per_cycle());
    case ChipPart::kVectorLane:
      return in_all_cores(machine.vector.lanes, machine.ev.vector.lanes);
    case ChipPart::kCore:
      return in_all_cores(1, 1);
    case ChipPart::kDmaEngine:
      return static_cast<double>(machine.dma.engines);
    case ChipPart::kDramChannelBit:
      return static_cast<double>(machine.dram.channels * machine.dram.channel_bits);
    case ChipPart::kChip:
      break;
  }
  return 1;
}

}  // namespace

AreaTable::AreaTable() { read(kDefaultTable, "area.toml"); }

void AreaTable::read(std::string_view toml, std::string_view source) {
  constexpr auto kParts = names(ChipPart{});
  read_prices(toml, source, {"area", "part", "square millimetres", kParts}, areas_);
}

double AreaTable::square_millimetres(const Machine& machine) const {
  double total = 0;
  for (std::size_t i = 0; i < areas_.size(); ++i) {
    total += areas_[i] * count_of(static_cast<ChipPart>(i), machine);
  }
  return total;
}

}  // namespace mlasim
