// Properties that every timed run must have, on seeded networks.

#include <catch2/catch.hpp>

#include "isa/machine/description.hpp"
#include "isa/machine/parameters.hpp"
#include "isa/program/assembly.hpp"
#include "isa/program/topology.hpp"
#include "isa/program/unit_cycles.hpp"
#include "kernels/core/error.hpp"
#include "kernels/graph/compose/expr.hpp"
#include "sim/run/energy.hpp"
#include "sim/run/run.hpp"
#include "testbench/support/generated_pages.hpp"
#include "testbench/support/random_graph.hpp"

namespace mlasim {
namespace {

using enum Action;

/// Counts bytes from the instructions' fields. The run counts them at the memories.
struct Auditor : Probe {
  bool on_commit(const Commit& commit, const ChipView& /*chip*/) override {
    for (const auto& [use, place, region, traffic, in_place] : commit.accesses) {
      const Action read = place == kDram ? kDramRead : place == kL2 ? kL2Read : kL1Read;
      const Action written = place == kDram ? kDramWritten : place == kL2 ? kL2Written : kL1Written;
      const std::int64_t bytes = use == Use::kUpdate ? region.size() : traffic.count;
      if (use != Use::kWrite) actions[read] += bytes;
      if (use != Use::kRead) actions[written] += bytes * place.rows * place.columns;
    }
    if (commit.unit != UnitKind::kDma || commit.accesses.empty()) return true;
    const Access& target = commit.accesses.back();
    const Place from =
        commit.accesses.size() == 2 ? commit.accesses.front().place : commit.stream.core;
    if (from.kind == PlaceKind::kTile && target.place.kind != PlaceKind::kTile) {
      left_the_mesh += target.traffic;
    }
    return true;
  }

  Actions actions;
  Bytes left_the_mesh;
};

struct Sample {
  explicit Sample(std::uint32_t seed) : machine(load_preset(preset_names()[seed % 4])) {
    machine.compiler.split = seed % 3 == 0 ? SplitPolicy::kBest : SplitPolicy::kRowsColumns;
    graph =
        testing::random_graph(seed, {.size = 32, .float_edges = seed % 5 == 0, .batch = seed % 7});
    result = run(graph, machine, {},
                 {.mode = Mode::kTiming, .frames = 2, .explain = true, .probes = {&auditor}});
  }

  Machine machine;
  Graph graph;
  Auditor auditor;
  RunResult result;
};

void check_sums(const RunResult& result) {
  for (const UnitProfile& unit : result.profile.units) {
    REQUIRE(unit.time.total() == result.cycles.count);
    for (const Occupation each : UnitTime::kKeys) REQUIRE(unit.time[each] >= 0);
  }
  LayerResult sum{.path = PathTime{}, .stall_free = Cycle{}};
  for (const LayerResult& layer : result.layers) {
    REQUIRE(layer.path.value().total() == layer.share.count);
    for (const Resource each : PathTime::kKeys) REQUIRE((*layer.path)[each] >= 0);
    sum.share += layer.share;
    sum.actions += layer.actions;
    *sum.path += *layer.path;
    *sum.stall_free += layer.stall_free.value();
  }
  CHECK(sum.share == result.cycles);
  CHECK(sum.actions == result.actions);
  CHECK(sum.path == result.path);
  CHECK(sum.stall_free == result.stall_free);
  CHECK(result.actions[kInstructions] == result.instructions);
}

void check_bytes(const Sample& sample) {
  const auto& [machine, graph, auditor, result] = sample;
  for (const Action action : {kL1Read, kL1Written, kL2Read, kL2Written, kDramRead, kDramWritten}) {
    CAPTURE(name_of(action));
    CHECK(result.actions[action] == auditor.actions[action]);
  }
  Bytes on_links;
  Bytes through_gateways;
  for (const auto& [from, to, bytes] : result.profile.links) {
    on_links += bytes;
    if (to == kL2) through_gateways += bytes;
  }
  CHECK(on_links.count == result.actions[kMeshLink]);
  CHECK(through_gateways == auditor.left_the_mesh);
  CHECK(result.actions[kDramBursts] * machine.dram.burst_bytes.count >=
        result.actions[kDramRead] + result.actions[kDramWritten]);
  CHECK(result.actions[kArrayMacs] >= result.macs());
}

void check_bounds(const Machine& machine, const RunResult& result) {
  const std::int64_t cycles = result.cycles.count;
  const Actions& did = result.actions;
  CHECK(did[kArrayMacs] <= result.stall_free->count * machine.peak_macs_per_cycle());
  CHECK(did[kDramBursts] * machine.dram.burst_bytes.count <=
        cycles * dram_bytes_per_cycle(machine));
  CHECK(did[kL2Read] + did[kL2Written] <=
        cycles * machine.l2.groups * machine.l2.banks * machine.l2.bank_bytes_per_cycle.count);
  for (const LinkLoad& link : result.profile.links) {
    REQUIRE(link.bytes / machine.mesh.link_bytes_per_cycle <= result.cycles);
  }
  for (const LayerResult& layer : result.layers) {
    CHECK(layer.mac_utilization <= 1);
    CHECK(layer.peak.value().fullest_l1 <= machine.l1.bytes);
    CHECK(layer.peak->l2 <= machine.l2.bytes);
    if (layer.macs > 0) CHECK(layer.peak->fullest_l1 > Bytes{});
  }
}

TEST_CASE("counters add up, bytes are conserved, and no run beats its bounds") {
  const std::uint32_t seed = GENERATE(range(0U, 40U));
  CAPTURE(seed);
  const Sample sample(seed);
  REQUIRE_FALSE(sample.result.fault);
  check_sums(sample.result);
  check_bytes(sample);
  check_bounds(sample.machine, sample.result);
}

Graph padded_pool() {
  const Quantization steps{{1}, {-128}};
  const auto result = [&](const char* name) { return ResultInfo{name, ElementType::kInt8, steps}; };
  Graph graph;
  const TensorId x = graph.add_input({"x", ElementType::kInt8, {1, 8, 8, 4}, steps});
  const TensorId padded = graph.add_node(
      "tflite.pad", {x},
      {{"before", Shape{0, 1, 1, 0}}, {"after", Shape{0, 1, 1, 0}}, {"value", std::int64_t{-128}}},
      result("padded"));
  graph.add_output(graph.add_node("tflite.max_pool_2d", {padded},
                                  {{"window", Shape{3, 3}}, {"padding", "valid"}}, result("y")));
  return graph;
}

/// A product, and then a function on either kind of core, or a chain that can be fused.
Graph product_of(ElementType type) {
  Graph graph;
  const compose::Expr x(graph, graph.add_input({"x", type, {32, 32}}));
  const compose::Expr sums = matmul(x, x, {accumulator_for(type, ElementType::kInt32)});
  graph.add_output(is_float(type) ? graph.apply("afe.ev_sigmoid", {exp(sums).id()}).front()
                                  : clamp(sums, 0, 9).id());
  return graph;
}

/// Nothing if the machine refuses the work.
std::optional<std::vector<Cycle>> cycles_of_everything(const Machine& machine) {
  static const std::array kGraphs{
      padded_pool(), testing::random_graph(1, {.operators = 16, .size = 40, .float_edges = true}),
      testing::random_graph(2, {.operators = 16, .size = 40, .float_edges = true}),
      testing::random_graph(3, {.operators = 16, .size = 64, .float_edges = true})};
  static const Program kPoolOnEv = assemble(R"(
      .machine small
      .core ev(0)
      fill shape=64 to=0x0 signal=s0
      pool shape=64 input=int8:0x0[1] output=int8:0x100[1] wait=s0)",
                                            "pool.s");
  try {
    std::vector<Cycle> cycles;
    for (const Graph& graph : kGraphs) {
      cycles.push_back(run(graph, machine, {}, {.mode = Mode::kTiming}).cycles);
    }
    using enum ElementType;
    for (const ElementType type :
         {kInt16, kInt32, kFloat8E4M3, kBfloat16, kFloat16, kFloat32, kFloat64}) {
      cycles.push_back(run(product_of(type), machine, {}, {.mode = Mode::kTiming}).cycles);
    }
    cycles.push_back(run(kPoolOnEv, machine, {}, {.mode = Mode::kTiming}).cycles);
    return cycles;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::vector<std::string> other_values(const MachineParameter& parameter) {
  if (const auto* on = std::get_if<bool>(&parameter.value)) return {*on ? "false" : "true"};
  const auto* number = std::get_if<std::int64_t>(&parameter.value);
  if (number == nullptr) return {"best"};
  if (*number == 0) return {"4000"};
  return {std::to_string(*number / 4), std::to_string(*number * 4), std::to_string(*number / 64)};
}

TEST_CASE("every machine parameter changes some result") {
  // Banks matter only where their ports are narrow enough to contend for.
  const Machine base = with_settings(
      load_preset("small"),
      std::vector<std::string>{"l1.bank_bytes_per_cycle=32", "ev.memory.bank_bytes_per_cycle=16",
                               "l2.bank_bytes_per_cycle=4"});
  const auto usual = cycles_of_everything(base);
  REQUIRE(usual);
  for (const MachineParameter& parameter : list_parameters(base)) {
    CAPTURE(parameter.key);
    Machine machine = base;
    if (parameter.key == "dram.bytes") {
      machine.dram.bytes = {16L * 1024};
      validate(machine);
      CHECK_FALSE(cycles_of_everything(machine));
      continue;
    }
    CHECK(std::ranges::any_of(other_values(parameter), [&](const std::string& value) {
      try {
        set_parameter(machine, parameter.key, value);
      } catch (const InputError&) {
        return false;
      }
      return cycles_of_everything(machine).value_or(*usual) != usual;
    }));
  }
}

TEST_CASE("docs/counters.md has the current counters") {
  using namespace testing;
  const auto table = [](const auto& all) {
    std::string text = heading_row({"Key", "Meaning"});
    for (const Counter& counter : all) text += row({code(counter.name), counter.help});
    return text;
  };
  std::string actions = heading_row({"Key", "Meaning", "pJ"});
  for (const Action action : Actions::kKeys) {
    const auto [name, help] = counters(action).at(static_cast<std::size_t>(action));
    actions += row({code(name), help, fmt::to_string(EnergyTable().picojoules(action))});
  }
  std::vector<Counter> peaks;
  for (const auto& each : kOccupancyCounters) peaks.push_back(each.first);
  check_generated("counters.md", "actions", actions);
  check_generated("counters.md", "units", table(counters(Occupation{})));
  check_generated("counters.md", "path", table(counters(Resource{})));
  check_generated("counters.md", "peaks", table(peaks));
}

}  // namespace
}  // namespace mlasim
