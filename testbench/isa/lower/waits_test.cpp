// The compiler's semaphores: enough of them, and no check that would let one go missing.

#include <catch2/catch.hpp>

#include "isa/lower/lower.hpp"
#include "isa/lower/schedule/scheduler.hpp"
#include "isa/lower/schedule/semaphores.hpp"
#include "isa/machine/description.hpp"
#include "isa/program/footprint.hpp"
#include "sim/run/run.hpp"
#include "testbench/sim/run/sample_network.hpp"
#include "testbench/support/dice.hpp"

namespace mlasim {
namespace {

std::optional<Fault> fault_of(const Program& program, Mode mode = Mode::kTiming) {
  return run(program, program.machine, random_inputs(inputs_of(program), 1), {.mode = mode}).fault;
}

TEST_CASE("removing any one wait from a program of several tiles is reported as a race") {
  const std::vector<std::string> settings = GENERATE(
      std::vector<std::string>{}, std::vector<std::string>{"l1.bytes=16KiB", "l2.bytes=16KiB"},
      std::vector<std::string>{"mesh.rows=3", "dma.engines=0"});
  const Mode mode = GENERATE(Mode::kTiming, Mode::kFunctional);
  Program program = lower(testing::sample_network(), with_settings(load_preset("small"), settings));
  REQUIRE_FALSE(fault_of(program, mode));

  int removed = 0;
  for (Stream& stream : program.streams) {
    for (Instruction& instruction : stream.instructions) {
      if (instruction.wait.count == 0) continue;
      CAPTURE(settings, to_string(stream.core), &instruction - stream.instructions.data());
      const Wait wait = std::exchange(instruction.wait, {});
      const std::optional<Fault> fault = fault_of(program, mode);
      INFO((fault ? fault->message : "no fault"));
      CHECK((fault && fault->kind == FaultKind::kRace));
      instruction.wait = wait;
      ++removed;
    }
  }
  CHECK(removed > 50);
}

Address at(Place place, std::int64_t offset) {
  return {.place = place, .offset = static_cast<std::uint64_t>(offset)};
}

Extents run_of(std::int64_t bytes) { return {1, 1, 1, static_cast<std::uint32_t>(bytes)}; }

/// A program whose one output is the start of DRAM.
Program with_output(const Machine& machine, std::int64_t bytes, std::vector<Stream> streams) {
  return {.machine = machine,
          .tensors = {{{"bytes", ElementType::kUint8, {bytes}}}},
          .outputs = {{}},
          .streams = std::move(streams)};
}

std::vector<std::uint8_t> output_of(const Program& program) {
  const RunResult result = run(program, program.machine, fixed_inputs({}), {.mode = Mode::kTimed});
  INFO((result.fault ? result.fault->message : ""));
  REQUIRE_FALSE(result.fault);
  return result.outputs.at(0).to<std::uint8_t>();
}

TEST_CASE("scheduled transfers give the bytes that they would one by one") {
  constexpr std::int64_t kBytes = 256;
  const Machine machine = load_preset(GENERATE("small", "modalix"));
  const Topology topology(machine);
  testing::Dice dice(GENERATE(range(0U, 5U)));
  lowering::Scheduler scheduler(machine);
  std::vector<std::uint8_t> expected(kBytes);
  scheduler.add(tile_at(0, 0), Fill{run_of(kBytes), {at(kDram, 0)}});
  for (int i = 0; i < 2000; ++i) {
    const Place core = topology.place(static_cast<int>(dice.between(0, topology.cores() - 1)));
    const std::int64_t size = dice.between(1, 4);
    const std::int64_t from = dice.between(0, kBytes - size);
    const std::int64_t to = dice.between(0, kBytes - size);
    if (std::abs(from - to) < size || dice.one_in(3)) {
      const auto value = static_cast<std::uint8_t>(i);
      scheduler.add(core, Fill{run_of(size), {at(kDram, to)}, value * 0x0101'0101U});
      std::fill_n(expected.begin() + to, size, value);
    } else {
      scheduler.add(core, Copy{run_of(size), {at(kDram, from)}, {at(kDram, to)}});
      std::copy_n(expected.begin() + from, size, expected.begin() + to);
    }
  }
  const Program program = with_output(machine, kBytes, scheduler.finish());
  CHECK(output_of(program) == expected);
}

TEST_CASE("a core that runs out of semaphores falls back on a barrier") {
  // Two writers never learn what the reader has taken, so no semaphore is safe to use twice.
  constexpr std::int64_t kRounds = 2L * kSemaphores;
  const Machine machine = load_preset("small");
  lowering::Scheduler scheduler(machine);
  std::vector<std::uint8_t> expected;
  for (std::int64_t round = 0; round < kRounds; ++round) {
    for (const int writer : {0, 1}) {
      expected.push_back(static_cast<std::uint8_t>(round + writer));
      scheduler.add(tile_at(0, writer),
                    Fill{run_of(1), {at(kL2, 2 * round + writer)}, expected.back()});
    }
    scheduler.add(tile_at(1, 1), Copy{run_of(2), {at(kL2, 2 * round)}, {at(kDram, 2 * round)}});
  }
  const Program program = with_output(machine, 2 * kRounds, scheduler.finish());
  CHECK(output_of(program) == expected);
  CHECK(std::ranges::any_of(program.streams.back().instructions, [](const Instruction& each) {
    return each.wait.count > 0 && each.wait.semaphore == lowering::semaphores::kBarrier;
  }));
}

}  // namespace
}  // namespace mlasim
