#include "isa/lower/lower.hpp"

#include <fmt/format.h>

#include <ranges>

#include "isa/lower/emitter.hpp"
#include "isa/lower/fusion.hpp"
#include "isa/lower/legalize/legalizations.hpp"
#include "isa/lower/sample_groups.hpp"
#include "isa/lower/schedule/linker.hpp"
#include "isa/machine/description.hpp"
#include "isa/program/dram_footprint.hpp"
#include "kernels/core/error.hpp"

namespace mlasim {
namespace {

using namespace lowering;

struct Legalization {
  std::string_view op;
  void (*add_kernels)(Legalizer& to);
  PlaceKind core = PlaceKind::kTile;
};

constexpr std::array kLegalizations = {
    Legalization{"core.binary", core_binary},
    Legalization{"core.bitcast", core_bitcast},
    Legalization{"core.cast", core_cast},
    Legalization{"core.concat", core_concat},
    Legalization{"core.conv", core_conv},
    Legalization{"core.custom", core_custom},
    Legalization{"core.function", core_function},
    Legalization{"core.gather", core_gather},
    Legalization{"core.matmul", core_matmul},
    Legalization{"core.pad", core_pad},
    Legalization{"core.pool", core_pool},
    Legalization{"core.reduce", core_reduce},
    Legalization{"core.rescale", core_rescale},
    Legalization{"core.reshape", reshape},
    Legalization{"core.scatter", core_scatter},
    Legalization{"core.select", core_select},
    Legalization{"core.table", core_table},
    Legalization{"core.view", core_view},
    Legalization{"llm.linear", llm_linear},
    Legalization{"tflite.add", add},
    Legalization{"tflite.average_pool_2d", average_pool_2d},
    Legalization{"tflite.concatenation", concatenation},
    Legalization{"tflite.conv_2d", conv_2d},
    Legalization{"tflite.depthwise_conv_2d", depthwise_conv_2d},
    Legalization{"tflite.dequantize", dequantize, PlaceKind::kEv},
    Legalization{"tflite.fully_connected", fully_connected},
    Legalization{"tflite.logistic", lowering::logistic},
    Legalization{"tflite.max_pool_2d", max_pool_2d},
    Legalization{"tflite.mean", mean},
    Legalization{"tflite.mul", mul},
    Legalization{"tflite.pad", pad},
    Legalization{"tflite.quantize", quantize, PlaceKind::kEv},
    Legalization{"tflite.reshape", reshape},
    Legalization{"tflite.softmax", softmax},
    Legalization{"tflite.sub", sub},
};

const Legalization* find_legalization(std::string_view op) {
  const auto* found = std::ranges::find(kLegalizations, op, &Legalization::op);
  return found == kLegalizations.end() ? nullptr : found;
}

Plan legalize(const Graph& graph, Program& program) {
  for (const Node& node : graph.nodes()) {
    const std::string name = node.outputs.empty() ? "" : graph.tensor(node.outputs.front()).name;
    program.layers.push_back({name, std::string(node.op->name), mac_count(graph, node)});
  }
  const FlatGraph flat = flatten(graph, program.machine);
  if (!flat.junctions.empty()) program.machine = less_flags(program.machine);
  Legalizer legalizer(flat, program);
  std::map<std::uint32_t, std::string> refusals;
  auto junction = flat.junctions.begin();
  const auto add_junctions_before = [&](std::size_t position) {
    while (junction != flat.junctions.end() && junction->position == position) {
      add_junction(legalizer, *junction++);
    }
  };
  for (std::size_t i = 0; i < flat.origins.size(); ++i) {
    add_junctions_before(i);
    const Node& node = flat.graph.nodes()[i];
    legalizer.start(node);
    try {
      const Legalization* legalization = find_legalization(node.op->name);
      if (legalization == nullptr) refuse("it has no lowering");
      legalization->add_kernels(legalizer);
    } catch (const InputError& error) {
      const std::uint32_t layer = flat.origins[i].layer;
      refusals.emplace(layer,
                       fmt::format("layer {} ({} \"{}\"): {}", layer, program.layers[layer].op,
                                   program.layers[layer].name, error.what()));
    }
  }
  add_junctions_before(flat.origins.size());
  if (!refusals.empty()) {
    refuse("cannot compile for {}:\n  {}", program.machine.name,
           fmt::join(std::views::values(refusals), "\n  "));
  }
  return fuse(std::move(legalizer).finish(), program);
}

}  // namespace

Program lower(const Graph& graph, const Machine& machine) {
  validate(machine);
  Program program{machine};
  // With the most that any machine has, so that a refusal can say how much is needed.
  program.machine.dram.bytes = {std::int64_t{1} << 40};
  Plan plan = legalize(graph, program);
  emit(std::make_shared<const Plan>(group_samples(std::move(plan), program.machine)), program);
  program.machine = machine;  // With any bytes that were kept back for conditions.
  require_room(dram_footprint(program), machine);
  return program;
}

std::optional<PlaceKind> default_core(std::string_view op) {
  const Legalization* legalization = find_legalization(op);
  if (legalization != nullptr) return legalization->core;
  // flatten() deals with these.
  if (op == "core.if" || op == "core.while" || op == "core.expect") return PlaceKind::kTile;
  const auto table = operator_table();
  const auto row = std::ranges::find(table, op, &Operator::name);
  if (row == table.end() || row->expansion == nullptr) return std::nullopt;
  return row->home == Home::kEv ? PlaceKind::kEv : PlaceKind::kTile;
}

}  // namespace mlasim
