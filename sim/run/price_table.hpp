#pragma once

// TOML files with a number for each of some names, as the energy and area tables are.

#include <span>
#include <string_view>

namespace mlasim {

struct PriceFormat {
  // For messages.
  std::string_view quantity;
  std::string_view item;
  std::string_view unit;

  std::span<const char* const> keys;
};

/// Changes those of `prices`, one for each key, that `toml` sets. `source` names it in messages.
void read_prices(std::string_view toml, std::string_view source, const PriceFormat& format,
                 std::span<double> prices);

}  // namespace mlasim
