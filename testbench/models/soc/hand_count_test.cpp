// Cycles against counts made from docs/isa.md and the presets, term by term.

#include <fmt/core.h>

#include "testbench/models/soc/harness.hpp"

namespace mlasim {
namespace {

// The same in every preset.
constexpr int kFetch = 4;
constexpr int kSetup = 4;
constexpr int kL1 = 2;
constexpr int kL2Latency = 12;
constexpr int kArrayLatency = 32;
constexpr int kVectorLatency = 8;

/// When each instruction of each stream ends.
std::vector<std::vector<std::int64_t>> ends(Program program) {
  // A megabyte of zeros, so that DRAM can be read.
  constexpr std::size_t kBytes = 1 << 20;
  program.constants.push_back(
      {0, kBytes, [] { return SharedBytes(std::vector<std::byte>(kBytes)); }});
  const testing::Outcome outcome = testing::run_program(program);
  INFO((outcome.fault ? outcome.fault->message : ""));
  REQUIRE_FALSE(outcome.fault);
  std::vector<std::vector<std::int64_t>> all;
  for (const std::vector<Cycle>& stream : outcome.frame.finished_at) {
    all.emplace_back();
    for (const Cycle end : stream) all.back().push_back(end.count);
  }
  return all;
}

std::vector<std::vector<std::int64_t>> ends(const std::string& machine, const std::string& code) {
  return ends(assemble(".machine " + machine + "\n" + code, "test.s"));
}

std::int64_t last_end(const std::string& machine, const std::string& code) {
  std::int64_t last = 0;
  for (const auto& stream : ends(machine, code)) last = std::max(last, std::ranges::max(stream));
  return last;
}

/// How long `instruction` takes in tile(0,0), with all of L1 written and nothing else under way.
std::int64_t alone(const std::string& machine, const std::string& unit,
                   const std::string& instruction) {
  const auto end = ends(machine, fmt::format(R"(
    .core tile(0,0)
    fill shape=131072 to=0x0 signal=s0
    sync unit={} wait=s0
    {})",
                                             unit, instruction))[0];
  return end[2] - end[1];
}

TEST_CASE("DMA: idle latency") {
  CHECK(last_end("tile", ".core tile(0,0)\n fill shape=1 to=0x0") == kFetch + 1 + kSetup + kL1);
  CHECK(alone("tile", "dma", "copy shape=16 from=0x0 to=0x8000") == 1 + kSetup + kL1 + kL1);
}

TEST_CASE("DMA: peak bandwidth is its width, in whole cycles for each run") {
  constexpr int kLatency = kSetup + kL1 + kL1;
  CHECK(alone("tile", "dma", "copy shape=16000 from=0x0 to=0x8000") == 16000 / 16 + kLatency);
  CHECK(alone("tile", "dma", "copy shape=100,17 from=0x0[32] to=0x8000[17]") == 100 * 2 + kLatency);
  CHECK(last_end("modalix", ".core engine(0)\n fill shape=54000 to=l2:0x0") ==
        kFetch + 54000 / 54 + kSetup + kL2Latency);
}

TEST_CASE("DMA: the rows of a gather follow its indices, and then each other") {
  constexpr int kIndices = 1 + kL1;
  CHECK(alone("tile", "dma",
              "gather count=10 row_bytes=64 indices=0x0 table=0x8000 packed=0x10000") ==
        kIndices + 10 * 64 / 16 + kSetup + kL1 + kL1);
}

TEST_CASE("mesh: idle latency is a cycle for each hop, out and back") {
  constexpr int kHops = 3 + 5;
  CHECK(alone("modalix", "dma", "fill shape=64 to=tile(3,5):0x0") == 1 + kSetup + kHops + kL1);
  const auto pulled = ends("modalix", R"(
    .core tile(0,0)
    fill shape=64 to=tile(3,5):0x0
    copy shape=64 from=tile(3,5):0x0 to=0x0)")[0];
  CHECK(pulled[1] - pulled[0] == 1 + kSetup + kHops + kL1 + kHops + kL1);
}

TEST_CASE("mesh: the memory side is a hop from the middle of a band's first column") {
  // The four bands are rows 0-2, 3-4, 5-7 and 8-9.
  CHECK(last_end("modalix", ".core engine(0)\n fill shape=1 to=tile(1,0):0x0") ==
        kFetch + 1 + kSetup + 1 + kL1);
  CHECK(last_end("modalix", ".core tile(7,4)\n fill shape=1 to=l2:0x0") ==
        kFetch + 1 + kSetup + (4 + 1 + 1) + kL2Latency);
}

TEST_CASE("mesh: peak bandwidth is a link's, in each direction") {
  const std::string wide_dma = "modalix\n.set dma.core_bytes_per_cycle=256";
  const std::string east = ".core tile(0,0)\n fill shape=6400 to=tile(0,2):0x0\n";
  constexpr int kBytes = 6400 / 64;
  constexpr int kIdle = kFetch + kSetup + 2 + kL1;
  CHECK(last_end(wide_dma, east) == kBytes + kIdle);
  CHECK(last_end(wide_dma, east + ".core tile(0,2)\n fill shape=6400 to=tile(0,0):0x0") ==
        kBytes + kIdle);
  // Both cross the link from column 1 to column 2, and the tile with the lower number goes first.
  const auto shared = ends(wide_dma, east + ".core tile(0,1)\n fill shape=6400 to=tile(0,3):0x0");
  CHECK(shared[0][0] == kBytes + kIdle);
  CHECK(shared[1][0] == 2 * kBytes + kIdle);
}

TEST_CASE("mesh: a multicast takes as long as a transfer to its farthest tile") {
  CHECK(alone("modalix", "dma", "fill shape=6400 to=tile(0-9,0-9):0x0") ==
        6400 / 64 + kSetup + (9 + 9) + kL1);
}

TEST_CASE("DRAM: idle latency on a closed row, an open row and another row") {
  // 32 bytes at 12.8 GB/s are 2.5 ns. A bank's next row is 8 channels x 16 banks x 2 KiB on.
  constexpr int kOpenRow = 3 + kSetup + 60 + kL2Latency;
  const auto end = ends("modalix", R"(
    .core engine(0)
    copy shape=32 from=dram:0x0 to=l2:0x0
    copy shape=32 from=dram:0x20 to=l2:0x0
    copy shape=32 from=dram:0x40000 to=l2:0x0)")[0];
  CHECK(end[0] == kFetch + 18 + kOpenRow);
  CHECK(end[1] - end[0] == kOpenRow);
  CHECK(end[2] - end[1] == 18 + 18 + kOpenRow);
  CHECK(alone("tile", "dma", "copy shape=16 from=dram:0x0 to=0x0") == 1 + kSetup + 20 + kL1);
}

TEST_CASE("DRAM: peak bandwidth is that of its channels, less refresh") {
  const std::string wide_dma = "modalix\n.set dma.engine_bytes_per_cycle=1024\n";
  const std::string no_refresh = ".set dram.refresh_ns=0\n.set dram.refresh_interval_ns=0";
  const std::string megabyte = ".core engine(0)\n copy shape=1048576 from=dram:0x0 to=l2:0x0";
  constexpr int kIdle = kFetch + 18 + kSetup + 60 + kL2Latency;
  constexpr int kBytes = 10240;  // 2^20 bytes at 8 x 12.8 GB/s.
  CHECK(last_end(wide_dma + no_refresh, megabyte) == kIdle + kBytes);
  // At 3904 ns and 7808 ns, and each closes the rows.
  CHECK(last_end(wide_dma, megabyte) == kIdle + kBytes + 2 * (280 + 18));
  // Runs 8 x 256 bytes apart are all in one channel, and each takes a whole burst.
  CHECK(last_end(wide_dma + no_refresh,
                 ".core engine(0)\n copy shape=100,1 from=dram:0x0[2048] to=l2:0x0[1]") ==
        kIdle + 250);
}

TEST_CASE("DRAM: background traffic leaves the rest of the channels' rate") {
  const int background = GENERATE(10'240, 51'200, 92'160);
  const std::string machine = fmt::format(R"(modalix
    .set dma.engine_bytes_per_cycle=1024
    .set dram.refresh_ns=0
    .set dram.refresh_interval_ns=0
    .set dram.activate_ns=0
    .set dram.precharge_ns=0
    .set dram.background_mb_per_s={})",
                                          background);
  constexpr int kIdle = kFetch + kSetup + 60 + kL2Latency;
  // At 1 GHz, 2^20 bytes take 2^20 x 1000 / (102,400 MB/s - the background) cycles. A channel
  // moves whole blocks, so that is right to within two of the chip's, of 20 ns, and the others'.
  const double slowing = 102'400.0 / (102'400 - background);
  const auto cycles =
      last_end(machine, ".core engine(0)\n copy shape=1048576 from=dram:0x0 to=l2:0x0");
  CHECK(cycles == Approx(kIdle + 10'240 * slowing).margin(2 * 20 * slowing));
}

TEST_CASE("DRAM: the background's rows close the chip's") {
  // With one bank, a block of the background falls between the two reads, after 2048 ns.
  const std::string code = R"(.core engine(0)
    copy shape=32 from=dram:0x0 to=l2:0x0
    fill shape=162000 to=l2:0x100
    copy shape=32 from=dram:0x20 to=l2:0x0)";
  const std::string machine = "modalix\n.set dram.banks=1\n";
  CHECK(last_end(machine + ".set dram.background_mb_per_s=1000", code) ==
        last_end(machine, code) + 18 + 18);
}

TEST_CASE("L2: one bank has one port") {
  const std::string wide_dma = "modalix\n.set dma.engine_bytes_per_cycle=4096";
  constexpr int kIdle = kFetch + kSetup + kL2Latency;
  CHECK(last_end(wide_dma, ".core engine(0)\n fill shape=256 to=l2:0x0") == kIdle + 256 / 32);
  CHECK(last_end(wide_dma, ".core engine(0)\n fill shape=8192 to=l2:0x0") == kIdle + 256 / 32);
  CHECK(last_end(wide_dma,
                 ".core engine(0)\n fill shape=256 to=l2:0x0\n"
                 ".core engine(1)\n fill shape=256 to=l2:0x2000") == kIdle + 2 * 256 / 32);
}

TEST_CASE("array: each block of 16 x 16 weights takes a cycle to load, and one for each pixel") {
  const auto product = [](int pixels, int inputs, int outputs) {
    return alone("tile", "array",
                 fmt::format("conv shape={0},{2} input=int8:0x0[{1},1] window.input=1,{0} "
                             "input_channels={1} weights=0x8000 output=int32:0x10000[{3},4]",
                             pixels, inputs, outputs, 4 * outputs));
  };
  CHECK(product(1, 1, 1) == 2 + kArrayLatency);
  CHECK(product(8, 16, 16) == 9 + kArrayLatency);
  CHECK(product(8, 17, 16) == 2 * 9 + kArrayLatency);
  CHECK(product(8, 16, 17) == 2 * 9 + kArrayLatency);
  CHECK(product(50, 64, 48) == 4 * 3 * 51 + kArrayLatency);

  const std::string window =
      "shape=4,4,32 input=int8:0x0[192,32,1] window.input=6,6 window.size=3,3 weights=0x8000 "
      "output=int32:0x10000[512,128,4]";
  CHECK(alone("tile", "array", "conv input_channels=32 " + window) == 9 * 4 * 17 + kArrayLatency);
  CHECK(alone("tile", "array", "depthwise " + window) == 9 * 2 * 17 + kArrayLatency);
}

TEST_CASE("vector unit: a cycle for each row of lanes") {
  CHECK(alone("tile", "vector",
              "rescale shape=10,33 input=int8:0x0[33,1] output=int8:0x8000[33,1]") ==
        10 * 2 + kVectorLatency);
  CHECK(alone("tile", "vector",
              "pool shape=2,2,16 input=int8:0x0[64,16,1] window.input=4,4 window.size=3,3 "
              "output=int8:0x8000[32,16,1]") == 4 * 9 * 2 + kVectorLatency);
}

TEST_CASE("L1: operands in one bank share its port") {
  const std::string narrow = "tile\n.set l1.bank_bytes_per_cycle=16";
  const std::string rescale = "rescale shape=1600 input=int8:0x0[1] output=int8:";
  CHECK(alone(narrow, "vector", rescale + "0x8000[1]") == 1600 / 16);
  CHECK(alone(narrow, "vector", rescale + "0x1000[1]") == 2 * 1600 / 16);
}

TEST_CASE("sequencer: a word is fetched every four cycles, and none while it runs its own") {
  CHECK(ends("tile", R"(
    .core tile(0,0)
    sync unit=dma
    sync unit=array
    scalar result=r1 value=1
    store value=r1 address=0x0
    load value=r2 address=0x0
    branch target=end
    sync unit=dma
    end:)")[0] == std::vector<std::int64_t>{4, 8, 12 + 1, 17 + 1 + kL1, 24 + 1 + kL1, 31 + 1, 0});
}

TEST_CASE("sequencer: a full queue holds up the other units' instructions") {
  const std::string code = R"(
    .core tile(0,0)
    fill shape=1600 to=0x0
    sync unit=dma
    sync unit=dma
    sync unit=array)";
  constexpr int kFilled = kFetch + 100 + kSetup + kL1;
  CHECK(ends("tile\n.set sequencer.queue_depth=2", code)[0][3] == 4 * kFetch);
  CHECK(ends("tile\n.set sequencer.queue_depth=1", code)[0][3] == kFilled + 1 + kFetch);
}

TEST_CASE("a signal arrives a cycle after its instruction ends, and a hop later for each tile") {
  const auto end = ends("modalix", R"(
    .core tile(0,0)
    sync unit=dma signal=s0@tile(2,3-4)
    .core tile(2,3)
    sync unit=array wait=s0
    .core tile(2,4)
    sync unit=array wait=s0)");
  CHECK(end[1][0] == kFetch + 1 + 5);
  CHECK(end[2][0] == kFetch + 1 + 6);
}

TEST_CASE("the units of a tile work at once, and each instruction costs one activation") {
  const testing::Outcome outcome = testing::run_assembly(R"(
    .machine tile
    .core tile(0,0)
    fill shape=3200 to=0x0 signal=s0
    rescale shape=3200 input=int8:0x0[1] output=int8:0x8000[1] wait=s0
    fill shape=1600 to=0x10000)");
  constexpr int kFilled = kFetch + 200 + kSetup + kL1;
  CHECK(outcome.cycles.count == kFilled + 1 + 100 + kVectorLatency);
  CHECK(outcome.kernel_activations == 3);
}

}  // namespace
}  // namespace mlasim
