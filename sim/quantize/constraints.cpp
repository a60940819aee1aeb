#include "sim/quantize/constraints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kernels/core/error.hpp"

namespace mlasim::quantize {
namespace {

/// 16 bits have steps to spare, so one bit goes to values past those that calibration saw.
constexpr double kHeadroom = 2;
/// How much wider a shared scale may make the range that a tensor's other readers get: two bits.
constexpr double kMostWidening = 4;

Interval narrowed(const Interval& range, const Interval& limit) {
  return {std::max(range.least, limit.least), std::min(range.greatest, limit.greatest)};
}

Encoding encoding_for(const Candidate& candidate, const Range& range) {
  if (candidate.scheme == Scheme::kFloat) return {candidate.type};
  Interval interval = bits_of(candidate.type) > 8 ? range.seen : range.chosen;
  // Any scale suits a tensor of zeros.
  if (interval.greatest - interval.least < 1e-20) interval = {-1, 1};
  const auto [least, greatest] = range_of(candidate.type);
  if (candidate.scheme == Scheme::kSymmetric) {
    const double scale = std::max(-interval.least, interval.greatest) / greatest;
    return {candidate.type, static_cast<float>(scale)};
  }
  const auto scale = static_cast<float>((interval.greatest - interval.least) / (greatest - least));
  const auto zero_point = static_cast<std::int32_t>(std::lround(least - interval.least / scale));
  return {candidate.type, scale, std::clamp(zero_point, least, greatest)};
}

/// What an anchor knows of its clusters. Every field only ever grows, or falls, and by an operation
/// that commutes, so the fixed point is the same in whatever order it is reached.
struct Knowledge {
  AnchorId type_cluster = 0;
  Mask forbidden;
  bool active = false;

  AnchorId scale_cluster = 0;
  AnchorId fixer = SIZE_MAX;  ///< The first anchor with a fixed scale.
  Interval seen;              ///< By the anchors without one.
  Salience salience = Salience::kCopied;
  Range range;

  bool operator==(const Knowledge&) const = default;

  void learn(const Knowledge& other, bool of_scale) {
    type_cluster = std::min(type_cluster, other.type_cluster);
    forbidden |= other.forbidden;
    active = active || other.active;
    if (!of_scale) return;
    scale_cluster = std::min(scale_cluster, other.scale_cluster);
    fixer = std::min(fixer, other.fixer);
    seen = hull(seen, other.seen);
    learn_range(other.salience, other.range);
  }

  void learn_range(Salience its_salience, const Range& its) {
    if (its_salience < salience) return;
    if (its_salience > salience) range = {};
    salience = its_salience;
    range = {hull(range.seen, its.seen), hull(range.chosen, its.chosen)};
  }
};

class Solver {
 public:
  Solver(const ConstraintGraph& graph, std::span<const Candidate> candidates, std::uint32_t order)
      : graph_(graph),
        anchors_(graph.anchors()),
        candidates_(candidates),
        order_(order),
        neighbours_(anchors_.size()),
        decisions_(anchors_.size()) {
    for (AnchorId id = 0; id < anchors_.size(); ++id) {
      const Anchor& anchor = anchors_[id];
      known_.push_back({id, anchor.forbidden, !anchor.passive, id, anchor.fixed ? id : SIZE_MAX,
                        anchor.fixed || anchor.salience == Salience::kCopied || !anchor.is_result
                            ? Interval{}
                            : anchor.range.seen});
    }
  }

  std::vector<Decision> solve() && {
    std::vector<AnchorId> all(anchors_.size());
    std::iota(all.begin(), all.end(), 0);
    for (const auto& coupling : graph_.couplings()) couple(coupling);
    propagate(all);
    for (const AnchorId id : all) require_consistent(id);

    const std::vector<bool> joined = join_producers();
    for (const AnchorId id : all) add_range(id, joined[id]);
    propagate(all);
    for (const AnchorId id : all) decide(id);
    return std::move(decisions_);
  }

 private:
  void couple(const ConstraintGraph::Coupling& coupling) {
    neighbours_[coupling.a].emplace_back(coupling.b, coupling.of_scale);
    neighbours_[coupling.b].emplace_back(coupling.a, coupling.of_scale);
  }

  void propagate(std::vector<AnchorId> pending) {
    while (!pending.empty()) {
      order_ *= 2654435761U;
      std::swap(pending[(order_ >> 8U) % pending.size()], pending.back());
      const AnchorId id = pending.back();
      pending.pop_back();
      for (const auto& [other, of_scale] : neighbours_[id]) {
        const Knowledge before = known_[other];
        known_[other].learn(known_[id], of_scale);
        if (known_[other] != before) pending.push_back(other);
      }
    }
  }

  std::optional<std::size_t> first_allowed(const Mask& forbidden) const {
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      if (!forbidden[i]) return i;
    }
    return std::nullopt;
  }

  void require_consistent(AnchorId id) const {
    const Knowledge& known = known_[id];
    if (const auto& fixed = anchors_[id].fixed; fixed && fixed != anchors_[known.fixer].fixed) {
      refuse("{} and {} must share a scale, but each has a fixed one", graph_.describe(known.fixer),
             graph_.describe(id));
    }
    if (first_allowed(known.forbidden)) return;
    std::string reasons;
    for (AnchorId other = 0; other < anchors_.size(); ++other) {
      const Anchor& anchor = anchors_[other];
      if (known_[other].type_cluster != known.type_cluster || anchor.forbidden.none()) continue;
      reasons += fmt::format("\n{}: {}", graph_.describe(other), anchor.why_forbidden);
    }
    refuse("no type suits all of these, which must share one:{}", reasons);
  }

  /// Why an operand cannot be stored as `producer` is; empty if it can.
  std::string conflict(AnchorId producer, AnchorId operand) const {
    const Knowledge& a = known_[producer];
    const Knowledge& b = known_[operand];
    if (!first_allowed(a.forbidden | b.forbidden)) return "they have no type in common";
    if (a.scale_cluster == b.scale_cluster || std::min(a.fixer, b.fixer) == SIZE_MAX) return {};
    const AnchorId fixer = std::min(a.fixer, b.fixer);
    const AnchorId other = std::max(a.fixer, b.fixer);
    const Encoding& fixed = anchors_[fixer].fixed.value();
    if (other != SIZE_MAX && anchors_[other].fixed != fixed) {
      return fmt::format("{} and {} fix different scales", graph_.describe(fixer),
                         graph_.describe(other));
    }
    // The operand's fellows may be about to bring in values of their own.
    Interval wanted = hull(a.seen, b.seen);
    for (const auto& [fellow, of_scale] : neighbours_[operand]) {
      if (of_scale && !anchors_[fellow].fixed) wanted = hull(wanted, anchors_[fellow].range.seen);
    }
    Interval room = fixed.span();
    room.greatest += fixed.scale;
    if (hull(room, wanted) == room) return {};
    return fmt::format("the fixed scale of {} would clip", graph_.describe(fixer));
  }

  /// Whether sharing the operand's scale, as with the other parts of a concatenation, would leave
  /// too few steps for another layer that computes on what `producer` gives.
  bool starves_others(AnchorId producer, AnchorId operand,
                      const std::map<TensorId, AnchorId>& producers) const {
    const Knowledge& own = known_[producer];
    if (own.scale_cluster == known_[operand].scale_cluster) return false;
    Interval shared;
    for (const auto& [fellow, of_scale] : neighbours_[operand]) {
      const Anchor& anchor = anchors_[fellow];
      if (of_scale) shared = hull(shared, narrowed(anchor.range.seen, anchor.limit));
    }
    const double width = own.seen.greatest - own.seen.least;
    if (width == 0 || shared.greatest - shared.least <= kMostWidening * width) return false;
    return std::ranges::any_of(anchors_, [&](const Anchor& reader) {
      if (reader.is_result || reader.passive || reader.layer == anchors_[operand].layer) {
        return false;
      }
      const auto source = producers.find(reader.tensor);
      return source != producers.end() && known_[source->second].scale_cluster == own.scale_cluster;
    });
  }

  /// Goes in the network's order, so that of two wishes that conflict the earlier always wins.
  std::vector<bool> join_producers() {
    std::map<TensorId, AnchorId> producers;
    std::vector<AnchorId> operands;
    for (AnchorId id = 0; id < anchors_.size(); ++id) {
      if (anchors_[id].is_result) {
        producers[anchors_[id].tensor] = id;
      } else {
        operands.push_back(id);
      }
    }
    std::ranges::sort(operands, {}, [&](AnchorId id) {
      return std::pair(anchors_[id].layer, anchors_[id].tensor);
    });
    std::vector<bool> joined(anchors_.size());
    for (const AnchorId id : operands) {
      const auto producer = producers.find(anchors_[id].tensor);
      if (producer == producers.end()) continue;
      decisions_[id].conflict = conflict(producer->second, id);
      if (!decisions_[id].conflict.empty()) continue;
      joined[id] = !starves_others(producer->second, id, producers);
      if (!joined[id]) decisions_[id].conflict = "one scale would be too coarse for other readers";
      couple({producer->second, id, joined[id]});
      propagate({producer->second, id});
    }
    return joined;
  }

  void add_range(AnchorId id, bool joined) {
    const Anchor& anchor = anchors_[id];
    const Interval& seen = anchor.range.seen;
    const bool exact = anchor.salience == Salience::kRequired ||
                       graph_.network().graph.tensor(anchor.tensor).constant;
    const double headroom = exact ? 1 : kHeadroom;
    const Salience salience =
        joined && anchor.salience == Salience::kObserved ? Salience::kCopied : anchor.salience;
    const Range range{narrowed({seen.least * headroom, seen.greatest * headroom}, anchor.limit),
                      narrowed(anchor.range.chosen, anchor.limit)};
    known_[id].learn_range(salience, range);
    decisions_[id].salience = salience;
  }

  void decide(AnchorId id) {
    const Knowledge& known = known_[id];
    Decision& decision = decisions_[id];
    decision.type_cluster = known.type_cluster;
    decision.scale_cluster = known.scale_cluster;
    decision.range = known.range;
    if (!known.active) return;
    decision.candidate = first_allowed(known.forbidden);
    const Candidate& candidate = candidates_[decision.candidate.value()];
    const auto fixed = known.fixer == SIZE_MAX ? std::nullopt : anchors_[known.fixer].fixed;
    decision.encoding =
        fixed && fixed->type == candidate.type ? *fixed : encoding_for(candidate, known.range);
  }

  const ConstraintGraph& graph_;
  std::span<const Anchor> anchors_;
  std::span<const Candidate> candidates_;
  std::uint32_t order_;
  std::vector<std::vector<std::pair<AnchorId, bool>>> neighbours_;
  std::vector<Knowledge> known_;
  std::vector<Decision> decisions_;
};

}  // namespace

Quantization Encoding::quantization() const {
  return scale == 0 ? Quantization{} : Quantization{{scale}, {zero_point}};
}

Interval Encoding::span() const {
  const auto [least, greatest] = range_of(type);
  return {(least - zero_point - 0.5) * scale, (greatest - zero_point + 0.5) * scale};
}

void Anchor::forbid(const Mask& mask, std::string_view reason) {
  forbidden |= mask;
  why_forbidden += fmt::format("{}{}", why_forbidden.empty() ? "" : "; ", reason);
}

AnchorId ConstraintGraph::make(std::size_t layer, std::size_t position, bool is_result) {
  const auto [place, is_new] = places_.try_emplace({layer, position, is_result}, anchors_.size());
  if (is_new) {
    const Layer& owner = network_.layers.at(layer);
    const TensorId tensor = (is_result ? owner.results : owner.operands).at(position);
    anchors_.push_back({layer, tensor, is_result, statistics_.ranges.at(tensor),
                        is_result ? Salience::kCopied : Salience::kObserved});
  }
  return place->second;
}

AnchorId ConstraintGraph::operand(std::size_t layer, std::size_t position) {
  return make(layer, position, false);
}

AnchorId ConstraintGraph::result(std::size_t layer, std::size_t position) {
  return make(layer, position, true);
}

std::optional<AnchorId> ConstraintGraph::find(std::size_t layer, std::size_t position,
                                              bool is_result) const {
  const auto place = places_.find({layer, position, is_result});
  return place == places_.end() ? std::nullopt : std::optional(place->second);
}

std::string ConstraintGraph::describe(AnchorId id) const {
  const Layer& layer = network_.layers[anchors_[id].layer];
  return fmt::format("{} of {} \"{}\"", anchors_[id].is_result ? "the result" : "an operand",
                     layer.op, layer.name);
}

std::vector<Decision> solve(const ConstraintGraph& graph, std::span<const Candidate> candidates,
                            std::uint32_t order) {
  return Solver(graph, candidates, order).solve();
}

}  // namespace mlasim::quantize
