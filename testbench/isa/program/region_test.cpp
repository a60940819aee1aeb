// Strided regions and the log of accesses, against plain sets of bytes.

#include "isa/program/region.hpp"

#include <algorithm>
#include <bitset>
#include <catch2/catch.hpp>

#include "isa/program/access_log.hpp"
#include "testbench/support/dice.hpp"

namespace mlasim {
namespace {

struct Sample {
  Region region;
  std::bitset<2048> bytes;
};

Sample random_sample(testing::Dice& dice) {
  std::array<Region::Axis, 4> axes;
  for (Region::Axis& axis : axes) {
    if (dice.one_in(2)) axis = {dice.between(1, 4), dice.pick({-24, -7, 0, 3, 8, 24, 24, 61})};
  }
  const std::int64_t first = dice.between(500, 600);
  const std::int64_t run = dice.between(1, 8);
  Sample sample{{first, run, axes}};
  for (std::int64_t i = 0; i < run; ++i) sample.bytes.set(first + i);
  for (const auto [count, stride] : axes) {
    for (std::int64_t i = 1; i < count; ++i) {
      sample.bytes |= stride < 0 ? sample.bytes >> -stride : sample.bytes << stride;
    }
  }
  return sample;
}

TEST_CASE("a region's runs are its bytes, and its bounds are tight") {
  testing::Dice dice(1);
  for (int i = 0; i < 2000; ++i) {
    const Sample sample = random_sample(dice);
    decltype(sample.bytes) visited;
    sample.region.for_each_run([&](std::int64_t begin, std::int64_t size) {
      for (std::int64_t byte = begin; byte < begin + size; ++byte) visited.set(byte);
    });
    REQUIRE(visited == sample.bytes);
    REQUIRE((visited[sample.region.begin()] && visited[sample.region.end() - 1]));
    REQUIRE((visited >> sample.region.end()).none());
    REQUIRE((visited << (visited.size() - sample.region.begin())).none());
  }
}

TEST_CASE("regions overlap exactly if they share a byte") {
  testing::Dice dice(2);
  int interleaved = 0;
  for (int i = 0; i < 10000; ++i) {
    const Sample a = random_sample(dice);
    const Sample b = random_sample(dice);
    const bool share = (a.bytes & b.bytes).any();
    REQUIRE(a.region.overlaps(b.region) == share);
    if (!share && a.region.begin() < b.region.end() && b.region.begin() < a.region.end()) {
      ++interleaved;
    }
  }
  CHECK(interleaved > 500);
}

TEST_CASE("the log finds the last unordered conflict of each unit") {
  constexpr int kUnits = 4;
  struct Past {
    Event event;
    bool wrote;
    Sample sample;
  };
  testing::Dice dice(GENERATE(range(0U, 10U)));
  std::vector<VectorClock> clocks;
  clocks.reserve(kUnits);
  for (UnitId unit = 0; unit < kUnits; ++unit) clocks.emplace_back(unit, kUnits);
  AccessLog log;
  std::vector<Past> history;
  for (Serial serial = 1; serial <= 200; ++serial) {
    VectorClock& clock = clocks[dice.between(0, kUnits - 1)];
    clock.advance(serial, 0);
    if (dice.one_in(3)) clock.join(clocks[dice.between(0, kUnits - 1)]);
    const bool repeats = !history.empty() && dice.one_in(3);
    const Past now{clock.event(), dice.one_in(2),
                   repeats ? history.back().sample : random_sample(dice)};

    std::array<std::array<Serial, 2>, kUnits> expected{};
    for (const auto& [event, wrote, sample] : history) {
      if ((wrote || now.wrote) && !clock.follows(event) &&
          (sample.bytes & now.sample.bytes).any()) {
        expected.at(event.unit).at(wrote ? 1 : 0) = event.serial;
      }
    }
    std::vector<AccessLog::Conflict> conflicts;
    log.record(clock, now.sample.region, now.wrote, conflicts);
    decltype(expected) found{};
    for (const auto& [event, wrote, bounds] : conflicts) {
      found.at(event.unit).at(wrote ? 1 : 0) = event.serial;
    }
    REQUIRE(found == expected);
    history.push_back(now);
  }
}

}  // namespace
}  // namespace mlasim
