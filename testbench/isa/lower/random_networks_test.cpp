// Seeded networks, compiled and run, against the golden model.

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <cstdlib>
#include <sstream>

#include "isa/lower/lower.hpp"
#include "isa/machine/description.hpp"
#include "isa/program/assembly.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/run/run.hpp"
#include "testbench/support/random_formula.hpp"
#include "testbench/support/random_graph.hpp"

namespace mlasim {
namespace {

/// MLASIM_SEEDS=20 tries twenty times as many networks.
auto seeds(std::uint32_t count) {
  const char* factor = std::getenv("MLASIM_SEEDS");
  return Catch::Generators::range<std::uint32_t>(0, count * (factor ? std::stoi(factor) : 1));
}

void check_exact(const Graph& graph, const Machine& machine, std::uint32_t seed) {
  CAPTURE(machine.name, seed);
  const RunResult result = run(graph, machine, fixed_inputs(testing::random_inputs(graph, seed)));
  INFO((result.fault ? result.fault->message : ""));
  INFO((result.mismatch ? to_string(*result.mismatch) : ""));
  CHECK(result.bit_exact());
  const auto passed_through = std::ranges::count_if(
      graph.inputs(), [&](TensorId id) { return std::ranges::count(graph.outputs(), id) > 0; });
  CHECK(result.tensors_checked + std::ssize(result.fused_tensors) ==
        std::ssize(graph.nodes()) + passed_through);
}

Machine random_machine(std::uint32_t seed) {
  testing::Dice dice(seed + 1000);
  Machine machine = load_preset("small");
  machine.mesh.rows = dice.between(1, 7);
  machine.mesh.columns = dice.between(1, 7);
  machine.mesh.hop_cycles = {dice.pick({0, 1, 50})};
  machine.sequencer.queue_depth = dice.pick({1, 2, 8, 64});
  machine.l1.bytes = {1024 * dice.pick({16L, 20L, 64L, 1024L})};
  machine.array.rows = dice.pick({1, 16, 24});
  machine.array.columns = dice.pick({5, 16, 24, 64});
  machine.dma.engines = dice.pick({0, 1, 2, 8});
  machine.l2.groups = dice.pick({0, 1, 3, 8});
  machine.l2.bytes = {machine.l2.groups * 1024 * dice.pick({16, 256})};
  machine.ev.cores = dice.pick({0, 1, 3});
  machine.ev.memory.bytes = {16L * 1024};
  machine.compiler.fuse_padding = !dice.one_in(3);
  machine.compiler.split = dice.pick({SplitPolicy::kRowsColumns, SplitPolicy::kBest});
  machine.compiler.row_multiple = dice.pick({1, 2, 3});
  return machine;
}

TEST_CASE("random networks are bit-exact on every preset") {
  const std::string_view preset = GENERATE(from_range(preset_names()));
  const std::uint32_t seed = GENERATE(seeds(40));
  check_exact(testing::random_graph(seed, {.float_edges = seed % 2 == 0}), load_preset(preset),
              seed);
}

TEST_CASE("random networks that must be tiled and spilled are bit-exact") {
  const std::string_view preset = GENERATE("small", "tile", "modalix");
  const std::uint32_t seed = GENERATE(seeds(6));
  check_exact(
      testing::random_graph(seed, {.operators = 6, .size = 72, .float_edges = seed % 3 == 0}),
      load_preset(preset), seed);
}

TEST_CASE("random networks are bit-exact on random machines") {
  const std::uint32_t seed = GENERATE(seeds(80));
  const Machine machine = random_machine(seed);
  INFO(to_toml(machine));
  check_exact(testing::random_graph(
                  seed + 500, {.size = seed % 4 == 0 ? 40 : 16, .float_edges = seed % 3 == 0}),
              machine, seed);
}

TEST_CASE("formulas of core operators are bit-exact in every type, on random machines") {
  const std::uint32_t seed = GENERATE(seeds(400));
  const testing::RandomFormula formula(seed, seed % 10 == 0 ? 40 : 12);
  const Machine machine = seed % 50 == 0 ? load_preset("modalix") : random_machine(seed);
  std::string steps;
  for (const Node& node : formula.graph.nodes()) {
    const GraphTensor& result = formula.graph.tensor(node.outputs.front());
    steps +=
        fmt::format("{} {} {}\n", node.op->name, name_of(result.type), to_string(result.shape));
  }
  CAPTURE(seed, steps);
  const RunResult result = run(formula.graph, machine, fixed_inputs(formula.inputs));
  INFO((result.fault ? result.fault->message : ""));
  INFO((result.mismatch ? to_string(*result.mismatch) : ""));
  CHECK(result.bit_exact());
}

TEST_CASE("batches that run in groups of samples are bit-exact") {
  const std::uint32_t seed = GENERATE(seeds(30));
  Machine machine = random_machine(seed);
  machine.mesh = {2, 1 + seed % 3, {32}, {1}};
  machine.l1.bytes = {16L * 1024};
  check_exact(testing::random_graph(
                  seed + 700, {.size = 16, .float_edges = seed % 4 == 0, .batch = 4 + seed % 9}),
              machine, seed);
}

TEST_CASE("a program gives the same values and cycles from its assembly, and in every mode") {
  const std::uint32_t seed = GENERATE(seeds(10));
  CAPTURE(seed);
  const Graph graph = testing::random_graph(seed + 900, {.float_edges = true});
  const Machine machine = random_machine(seed);
  const InputSource inputs = fixed_inputs(testing::random_inputs(graph, seed));
  std::ostringstream text;
  disassemble(lower(graph, machine), text);
  const Program program = assemble(text.str(), "compiled.s");

  const RunResult checked = run(graph, machine, inputs);
  const RunResult timed = run(program, machine, inputs, {.mode = Mode::kTimed});
  CHECK(timed.outputs == checked.outputs);
  CHECK(timed.cycles == checked.cycles);
  CHECK(run(program, machine, inputs, {.mode = Mode::kTiming}).cycles == checked.cycles);
  CHECK(run(program, machine, inputs, {.mode = Mode::kFunctional}).outputs == checked.outputs);
}

}  // namespace
}  // namespace mlasim
