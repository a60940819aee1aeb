// Puts a solution's reasons into words.

#include <fmt/format.h>

#include <algorithm>

#include "kernels/core/error.hpp"
#include "sim/quantize/constraints.hpp"

namespace mlasim::quantize {
namespace {

std::string text_of(const Interval& interval) {
  return fmt::format("[{:.5g}, {:.5g}]", interval.least, interval.greatest);
}

std::string type_reasons(const ConstraintGraph& graph, std::span<const Candidate> candidates,
                         std::span<const Decision> decisions, AnchorId id) {
  const std::size_t chosen = decisions[id].candidate.value();
  std::string text =
      fmt::format("  {} is the first candidate that its cluster allows\n", candidates[chosen].name);
  for (std::size_t candidate = 0; candidate < chosen; ++candidate) {
    const auto forbids = [&](AnchorId other) {
      return decisions[other].type_cluster == decisions[id].type_cluster &&
             graph.anchors()[other].forbidden[candidate];
    };
    AnchorId other = forbids(id) ? id : 0;
    while (!forbids(other)) ++other;
    text += fmt::format("  {} is forbidden at {}: {}\n", candidates[candidate].name,
                        graph.describe(other), graph.anchors()[other].why_forbidden);
  }
  return text;
}

std::string scale_reasons(const ConstraintGraph& graph, std::span<const Decision> decisions,
                          AnchorId id) {
  const Decision& own = decisions[id];
  const bool wide = bits_of(own.encoding.type) > 8;
  std::vector<AnchorId> members;
  Salience top = Salience::kCopied;
  for (AnchorId other = 0; other < decisions.size(); ++other) {
    if (decisions[other].scale_cluster != own.scale_cluster) continue;
    if (graph.anchors()[other].fixed == own.encoding) {
      return fmt::format("  the scale is fixed by {}\n", graph.describe(other));
    }
    members.push_back(other);
    top = std::max(top, decisions[other].salience);
  }
  std::string text =
      fmt::format("  the scale spans {}{}, and is shared by:\n",
                  text_of(wide ? own.range.seen : own.range.chosen), wide ? ", with headroom" : "");
  for (const AnchorId other : members) {
    const Range& range = graph.anchors()[other].range;
    text += "    " + graph.describe(other);
    if (decisions[other].salience == top) text += ", which saw " + text_of(range.seen);
    if (decisions[other].salience == top && !wide) text += " and asks for " + text_of(range.chosen);
    text += '\n';
  }
  return text;
}

}  // namespace

std::string explain(const ConstraintGraph& graph, std::span<const Candidate> candidates,
                    std::span<const Decision> decisions, std::string_view tensor) {
  const Network& network = graph.network();
  const auto is_it = [&](TensorId id) { return network.graph.tensor(id).name == tensor; };
  std::string text;
  std::vector<AnchorId> told;
  for (AnchorId id = 0; id < decisions.size(); ++id) {
    const Decision& decision = decisions[id];
    if (!is_it(graph.anchors()[id].tensor) || !decision.candidate) continue;
    if (std::ranges::count(told, decision.scale_cluster) > 0) continue;
    told.push_back(decision.scale_cluster);
    const auto& [type, scale, zero_point] = decision.encoding;
    text += fmt::format("\"{}\", as {}, is {}", tensor, graph.describe(id), name_of(type));
    if (!is_float(type)) text += fmt::format(" with scale {} and zero point {}", scale, zero_point);
    text += '\n';
    if (!decision.conflict.empty()) {
      text += fmt::format("  it is converted from its producer's form: {}\n", decision.conflict);
    }
    text += type_reasons(graph, candidates, decisions, id);
    if (!is_float(type)) text += scale_reasons(graph, decisions, id);
  }
  if (!text.empty()) return text;
  for (const Layer& layer : network.layers) {
    if (std::ranges::any_of(layer.results, is_it) || std::ranges::any_of(layer.operands, is_it)) {
      return fmt::format("\"{}\" stays as it is: no quantized layer writes or reads it\n", tensor);
    }
    for (const std::size_t node : layer.nodes) {
      const Node& inner = network.graph.nodes()[node];
      if (std::ranges::none_of(inner.outputs, is_it) && std::ranges::none_of(inner.inputs, is_it)) {
        continue;
      }
      return fmt::format("\"{}\" is folded into the {} \"{}\"\n", tensor, name_of(layer.kind),
                         layer.name);
    }
  }
  refuse("no layer has a tensor \"{}\"", tensor);
}

}  // namespace mlasim::quantize
