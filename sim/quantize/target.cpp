#include "sim/quantize/target.hpp"

#include <algorithm>

#include "isa/machine/machine.hpp"
#include "kernels/core/error.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim::quantize {
namespace {

using enum ElementType;
using enum Kind;

/// That of a layer which is one logistic or one tanh.
std::optional<Encoding> curve_encoding(const Network& network, const Layer& layer) {
  const Node& node = network.first_node(layer);
  if (layer.nodes.size() > 1 || node.op->name != "core.function") return std::nullopt;
  const auto& function = node.get<std::string>("function");
  if (function == "sigmoid") return kProbability;
  if (function == "tanh") return Encoding{kInt8, 1.0F / 128, 0};
  return std::nullopt;
}

}  // namespace

Interval bounds_of(Activation activation) {
  constexpr std::array<Interval, 4> kBounds = {
      {{-HUGE_VAL, HUGE_VAL}, {0, HUGE_VAL}, {-1, 1}, {0, 6}}};
  return kBounds.at(static_cast<std::size_t>(activation));
}

std::size_t TargetConfiguration::add_candidate_type(Candidate candidate) {
  require(candidates_.size() <= kMaxSchemeIndex, "a target has at most {} candidate types",
          kMaxCandidates);
  const auto& [name, type, scheme] = candidate;
  const bool suits = (type == kInt8 && scheme != Scheme::kFloat) ||
                     (type == kInt16 && scheme == Scheme::kSymmetric) ||
                     (type == kBfloat16 && scheme == Scheme::kFloat);
  require(suits, "the candidate \"{}\" must be int8, symmetric int16 or bfloat16", name);
  candidates_.push_back(std::move(candidate));
  return candidates_.size() - 1;
}

Mask TargetConfiguration::all_candidates_mask() const {
  return {(std::uint64_t{1} << candidates_.size()) - 1};
}

Mask TargetConfiguration::disabled_except_mask(std::span<const std::size_t> ordinals) const {
  Mask mask = all_candidates_mask();
  for (const std::size_t ordinal : ordinals) mask.reset(ordinal);
  return mask;
}

bool TargetConfiguration::requires_stats(const Layer& layer) const {
  return require_stats_.contains(layer.op) || require_stats_.contains(name_of(layer.kind));
}

void TargetConfiguration::add_handler_by_name(std::string_view name, Handler handler) {
  handlers_[std::string(name)] = std::move(handler);
}

void TargetConfiguration::add_value_identity_by_name(std::string_view name) {
  add_handler_by_name(name, [this](std::size_t layer, ConstraintGraph& graph) {
    const std::vector<AnchorId> anchors = anchors_of(layer, graph);
    for (const AnchorId id : anchors) {
      Anchor& anchor = graph.anchor(id);
      anchor.passive = true;
      graph.same_scale(id, anchors.back());
      // Padding with the least float means the least value, whatever the scale.
      if (anchor.range.seen.least < -1e30) anchor.limit.least = 0;
    }
  });
}

void TargetConfiguration::handle(std::size_t layer, ConstraintGraph& graph) const {
  const Layer& own = graph.network().layers.at(layer);
  if (own.kind == kOpaque || own.gives_mask) return;
  auto handler = handlers_.find(own.op);
  if (handler == handlers_.end()) handler = handlers_.find(name_of(own.kind));
  const ElementType type = graph.network().graph.tensor(own.results.front()).type;
  if (handler == handlers_.end() || type != kFloat32 || !is_handled_type(type)) return;
  handler->second(layer, graph);
  const auto result = graph.find(layer, 0, true);
  if (result && requires_stats(own)) {
    Salience& salience = graph.anchor(*result).salience;
    salience = std::max(salience, Salience::kObserved);
  }
}

std::vector<AnchorId> TargetConfiguration::anchors_of(std::size_t layer,
                                                      ConstraintGraph& graph) const {
  const Network& network = graph.network();
  const Layer& own = network.layers.at(layer);
  const std::vector<TensorId>& operands = own.operands;
  std::vector<AnchorId> anchors;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (std::ranges::count(own.masks, operands[i]) > 0) continue;
    const ElementType type = network.graph.tensor(operands[i]).type;
    if (type == kFloat32 && is_handled_type(type)) anchors.push_back(graph.operand(layer, i));
  }
  anchors.push_back(graph.result(layer));
  return anchors;
}

void TargetConfiguration::handle_arithmetic(std::size_t layer, ConstraintGraph& graph) const {
  const std::vector<AnchorId> anchors = anchors_of(layer, graph);
  for (const AnchorId id : anchors) graph.same_type(id, anchors.back());
  graph.anchor(anchors.back()).limit = bounds_of(graph.network().layers[layer].activation);
}

MlaConfiguration::MlaConfiguration(const Machine& machine) {
  std::vector<std::pair<std::int64_t, Candidate>> by_cycles = {
      {1, {"int8", kInt8, Scheme::kAsymmetric}},
      {machine.array.int16_cycles, {"16x8", kInt16, Scheme::kSymmetric}},
      {machine.array.bfloat16_cycles, {"bf16", kBfloat16, Scheme::kFloat}}};
  if (by_cycles[2].first < by_cycles[1].first) std::swap(by_cycles[1], by_cycles[2]);
  for (auto& [cycles, candidate] : by_cycles) add_candidate_type(std::move(candidate));

  for (const Kind kind : {kProduct, kMatmul, kAdd, kSub, kMul, kAveragePool, kMean, kFunction,
                          kSoftmax, kNorm, kFormula}) {
    add_handler(kind, std::bind_front(&MlaConfiguration::handle_arithmetic, this));
    add_require_stats(kind);
  }
  add_value_identity(kMove);
  add_value_identity(kMaximum);
  // It keeps the very values that its operand could best afford to clip.
  add_require_stats(kMaximum);
}

TfliteConfiguration::TfliteConfiguration() {
  add_candidate_type({"int8", kInt8, Scheme::kAsymmetric});
  for (const Kind kind : {kProduct, kMatmul, kAdd, kSub, kMul, kMean, kFunction, kSoftmax}) {
    add_handler(kind, [this](std::size_t layer, ConstraintGraph& graph) {
      handle_arithmetic(layer, graph);
      const Layer& own = graph.network().layers[layer];
      graph.anchor(graph.result(layer)).fixed =
          own.kind == kSoftmax ? kProbability : curve_encoding(graph.network(), own);
    });
    add_require_stats(kind);
  }
  for (const Kind kind : {kMove, kMaximum, kAveragePool}) add_value_identity(kind);
  add_require_stats(kMaximum);
  add_require_stats(kAveragePool);
}

}  // namespace mlasim::quantize
