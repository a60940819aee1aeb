#include "sim/run/price_table.hpp"

#include "isa/machine/machine_file.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/names.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

double parse_price(std::string_view text, std::string_view unit) {
  constexpr double kMost = 1e9;
  const double price = to_number<double>(text).value_or(-1);
  require(price >= 0 && price <= kMost, "takes {} from 0 to {:g}, not '{}'", unit, kMost, text);
  return price;
}

}  // namespace

void read_prices(std::string_view toml, std::string_view source, const PriceFormat& format,
                 std::span<double> prices) {
  const MachineFile file(toml, source);
  require(!file.base, "{}: an {} table has no base", source, format.quantity);
  for (const MachineFile::Entry& entry : file.settings) {
    within(entry.where, [&] {
      const std::size_t index = choose(format.item, entry.key, format.keys);
      prices[index] = within(entry.key, [&] { return parse_price(entry.value, format.unit); });
    });
  }
}

}  // namespace mlasim
