// Clocks that share their tables, against plain ones that hold an entry for every unit.

#include "isa/program/vector_clock.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <vector>

#include "testbench/support/dice.hpp"

namespace mlasim {
namespace {

struct BothClocks {
  VectorClock shared;
  std::vector<Serial> plain;
};

TEST_CASE("a vector clock knows what a plain one does, with one unit as a hub") {
  constexpr int kUnits = 40;
  testing::Dice dice(GENERATE(range(0U, 10U)));
  std::vector<BothClocks> units;
  units.reserve(kUnits);
  for (UnitId unit = 0; unit < kUnits; ++unit) {
    units.push_back({{unit, kUnits}, std::vector<Serial>(kUnits)});
  }
  std::vector<BothClocks> sent = units;
  for (Serial serial = 1; serial <= 2000; ++serial) {
    const bool is_hub = dice.one_in(8);
    const auto unit = static_cast<UnitId>(is_hub ? 0 : dice.between(1, kUnits - 1));
    auto& [shared, plain] = units[unit];
    shared.advance(serial, 0);
    plain[unit] = serial;
    for (auto joins = dice.between(0, is_hub ? kUnits : 2); joins > 0; --joins) {
      const BothClocks& other = sent[dice.one_in(2) ? 0 : dice.between(0, kUnits - 1)];
      shared.join(other.shared);
      std::ranges::transform(plain, other.plain, plain.begin(), std::ranges::max);
    }
    if (dice.one_in(2)) sent[unit] = units[unit];

    std::vector<Serial> known(kUnits);
    for (UnitId other = 0; other < kUnits; ++other) known[other] = shared.latest(other);
    REQUIRE(known == plain);
  }
}

}  // namespace
}  // namespace mlasim
