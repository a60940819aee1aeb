#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "isa/machine/machine.hpp"

namespace mlasim {

enum class ChipPart : std::uint8_t {
  kL1Mebibyte,
  kL2Mebibyte,
  kArrayMac,
  kVectorLane,
  kCore,
  kDmaEngine,
  kDramChannelBit,
  kChip,
};
constexpr auto names(ChipPart /*tag*/) {
  return std::array{"l1_mib", "l2_mib",     "array_mac",        "vector_lane",
                    "core",   "dma_engine", "dram_channel_bit", "chip"};
}

/// An area for each part, from which to estimate a machine's.
class AreaTable {
 public:
  /// The areas of area.toml.
  AreaTable();

  /// Changes the areas that `toml` sets. `source` names it in messages.
  void read(std::string_view toml, std::string_view source);

  double square_millimetres(const Machine& machine) const;

 private:
  std::array<double, names(ChipPart{}).size()> areas_{};
};

}  // namespace mlasim
