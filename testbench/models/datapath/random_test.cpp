#include <catch2/catch.hpp>
#include <cstring>

#include "isa/program/assembly.hpp"
#include "testbench/models/datapath/fixtures.hpp"
#include "testbench/models/datapath/random_operations.hpp"

namespace mlasim::test {
namespace {

const std::vector<std::string_view> kComputations{"conv", "depthwise", "rescale", "convert",
                                                  "alu",  "table",     "reduce",  "pool"};

/// Keeps Catch from printing both.
bool same(const Contents& a, const Contents& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size()) == 0;
}

const Scaling* scaling_of(const Operation& operation) {
  if (const auto* const rescale = std::get_if<Rescale>(&operation)) return rescale;
  return std::get_if<Convert>(&operation);
}

TEST_CASE("every SIMD level computes what the naive reference does") {
  constexpr std::int64_t kBytes = 48 << 10;
  const std::string_view name = GENERATE(from_range(kComputations));
  const bool every_type = GENERATE(false, true);
  const Place tile = tile_at(1, 2);
  const Slice slice;
  Contents observed;
  Datapath datapath({}, machine_with(kBytes), [&](const Slice&, std::span<const std::byte> bytes) {
    observed.assign(bytes.begin(), bytes.end());
  });
  RandomOperations random(1, kBytes, 5);
  if (every_type) random.use_every_type();
  const Contents noise = random.contents(kBytes);

  const int trials = name == "alu"                     ? (every_type ? 1500 : 500)
                     : every_type || name == "rescale" ? 300
                                                       : 150;
  for (int trial = 0; trial < trials; ++trial) {
    const Operation operation = random.computation(name);
    Contents before = noise;
    if (every_type) random.give_values(before);
    if (const Scaling* const scaling = scaling_of(operation)) {
      std::ranges::copy(random.factors(*scaling, name == "convert"),
                        before.begin() + scaling->factors.offset);
    }
    Reference reference{{{tile, before}}};
    const Contents written = reference.apply(tile, operation);

    for (const SimdLevel level : simd_levels()) {
      CAPTURE(to_string(operation), trial, name_of(level));
      const Host host(1, level);
      put(datapath, tile, 0, before);
      datapath.submit(tile, operation, &slice);
      REQUIRE(same(get<std::byte>(datapath, tile, 0, kBytes), reference.memories.at(tile)));
      REQUIRE(same(observed, written));
    }
  }
}

/// Thousands of operations on all cores, in memories so small that most depend on others.
struct Traffic {
  static constexpr std::int64_t kBytes = 6000;

  Program program;
  std::vector<std::pair<Place, Operation>> operations;
  std::vector<Contents> written;
  Reference reference;

  explicit Traffic(unsigned seed) {
    RandomOperations random(seed, kBytes, 2);
    std::vector<Place> tiles;
    for_each_in({PlaceKind::kTile, 0, 0, 2, 3}, [&](Place tile) { tiles.push_back(tile); });
    std::vector<Place> memories = tiles;
    memories.insert(memories.end(), {ev_core(0), kL2, kDram});
    for (const Place place : memories) reference.memories[place].resize(kBytes);

    // Constants with gaps between them, which are the source of all that is not zero or a fill.
    for (std::uint64_t offset = 0; offset < kBytes; offset += 2000) {
      SharedBytes bytes(random.contents(1900));
      program.constants.push_back({offset, bytes.size(), [bytes] { return bytes; }});
      std::ranges::copy(bytes.span(), reference.memories[kDram].begin() + offset);
    }

    const auto target = [&] {
      const auto row = static_cast<std::uint8_t>(random.between(0, 1));
      const auto column = static_cast<std::uint8_t>(random.between(0, 1));
      const Place rectangle{PlaceKind::kTile, row, column, std::uint8_t(2 - row), 2};
      return random.one_in(2) ? rectangle : random.pick(memories);
    };
    while (operations.size() < 3500) {
      const Place tile = random.pick(tiles);
      const std::int64_t kind = random.between(0, 30);
      if (kind == 0) {
        operations.emplace_back(tile, random.fill(random.one_in(2) ? kLocal : target()));
      } else if (kind < 3) {
        operations.emplace_back(tile, random.copy(random.pick(memories), kLocal));
      } else if (kind < 10) {
        const Place source = random.one_in(3) ? kDram : random.pick(memories);
        operations.emplace_back(dma_engine(0), random.copy(source, target()));
      } else {
        // Which of two NaNs a product keeps is up to the compiler, so factors stay out of noise.
        Operation operation = random.computation(random.pick(kComputations));
        if (auto* const convert = std::get_if<Convert>(&operation)) convert->per_channel = false;
        operations.emplace_back(tile, operation);
      }
      written.push_back(reference.apply(operations.back().first, operations.back().second));
    }
  }
};

TEST_CASE("operations on many cores take effect in order, with any number of threads") {
  const Traffic traffic(GENERATE(1, 2));
  std::vector<Slice> slices(traffic.operations.size());
  for (std::uint32_t i = 0; i < slices.size(); ++i) slices[i].tensor = i;

  for (const int threads : {1, 2, 5}) {
    const Host host(threads);
    std::vector<Contents> observed(slices.size());
    const auto observe = [&](const Slice& slice, std::span<const std::byte> bytes) {
      observed[slice.tensor].insert(observed[slice.tensor].end(), bytes.begin(), bytes.end());
    };
    Datapath datapath(traffic.program, machine_with(Traffic::kBytes), observe);
    for (std::size_t i = 0; i < slices.size(); ++i) {
      datapath.submit(traffic.operations[i].first, traffic.operations[i].second, &slices[i]);
    }
    datapath.drain();

    for (std::size_t i = 0; i < slices.size(); ++i) {
      CAPTURE(threads, i, mnemonic(traffic.operations[i].second));
      REQUIRE(same(observed[i], traffic.written[i]));
    }
    for (const auto& [place, contents] : traffic.reference.memories) {
      CAPTURE(threads, to_string(place));
      REQUIRE(same(get<std::byte>(datapath, place, 0, contents.size()), contents));
    }
  }
}

}  // namespace
}  // namespace mlasim::test
