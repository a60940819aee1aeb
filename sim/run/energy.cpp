#include "sim/run/energy.hpp"

#include "sim/run/price_table.hpp"

namespace mlasim {
namespace {

constexpr std::string_view kDefaultTable =
#include "energy_table.inc"
    ;

}  // namespace

EnergyTable::EnergyTable() { read(kDefaultTable, "energy.toml"); }

void EnergyTable::read(std::string_view toml, std::string_view source) {
  constexpr auto kActions = names(Action{});
  read_prices(toml, source, {"energy", "action", "picojoules", kActions}, prices_);
}

double EnergyTable::microjoules(Action action, const Actions& actions) const {
  return picojoules(action) * static_cast<double>(actions[action]) / 1e6;
}

double EnergyTable::microjoules(const Actions& actions) const {
  double total = 0;
  for (const Action action : Actions::kKeys) total += microjoules(action, actions);
  return total;
}

}  // namespace mlasim
