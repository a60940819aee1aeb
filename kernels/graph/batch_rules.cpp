#include "kernels/graph/batch_rules.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "kernels/graph/operator_table.hpp"
#include "kernels/graph/parameters.hpp"

namespace mlasim {
namespace {

using Flags = std::vector<bool>;

bool any(const Flags& flags) { return std::ranges::count(flags, true) > 0; }

bool is_reshape(const Node& node) {
  return !node.expansion && (node.op->name == "core.reshape" || node.op->name == "tflite.reshape");
}

/// Of a primitive: whether it reduces, joins or pads along the first axis.
bool works_along_first_axis(NodeOf use) {
  const auto& [graph, node] = use;
  if (node.op->shape_rule == nullptr) return false;
  const std::int64_t rank = std::ssize(use.input(0).shape);
  if (node.attributes.contains("axis")) return axis_of(graph, node) == 0;
  if (node.attributes.contains("axes")) {
    return std::ranges::any_of(node.get<Shape>("axes"),
                               [&](std::int64_t axis) { return axis == 0 || axis == -rank; });
  }
  if (node.op->name.ends_with(".pad")) {
    return rank > 0 && (node.get<Shape>("before")[0] != 0 || node.get<Shape>("after")[0] != 0);
  }
  return node.op->name == "tflite.softmax" && rank == 1;
}

/// Index i of the result's first axis must see only index i of the first axis of each batched
/// operand, and the same of every other operand as any index does.
bool lines_up(NodeOf use, const Flags& batched) {
  const Shape& result = use.output(0).shape;
  for (std::size_t i = 0; i < batched.size(); ++i) {
    const Shape& shape = use.input(i).shape;
    const bool spans = !shape.empty() && shape.size() == result.size();
    if (batched[i] ? !spans || shape[0] != result[0] : spans && shape[0] != 1) return false;
  }
  return true;
}

/// Each index of the first axis must read its own stretch of the input, at the same places.
bool view_scales(NodeOf before, NodeOf after, bool batched) {
  const Shape& shape = before.output(0).shape;
  const auto& old_strides = before.node.get<Shape>("strides");
  const auto& new_strides = after.node.get<Shape>("strides");
  if (shape.empty() || after.output(0).shape.size() != shape.size()) return false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && old_strides[axis] != new_strides[axis]) return false;
  }
  const std::int64_t stretch = batched ? element_count(before.input(0).shape) : 0;
  return before.node.attributes.at("offset") == after.node.attributes.at("offset") &&
         stretch % shape[0] == 0 &&
         (after.output(0).shape[0] == 1 || new_strides[0] == stretch / shape[0]) &&
         (shape[0] == 1 || old_strides[0] == stretch / shape[0]);
}

/// Of a primitive with a batched operand, other than a view or a reshape.
bool keeps_samples_apart(NodeOf use, const Flags& batched) {
  const std::string_view op = use.node.op->name;
  const auto only = [&](std::size_t i) {
    return batched[i] && std::ranges::count(batched, true) == 1;
  };
  if (op == "core.expect") return true;
  if (use.node.op->shape_rule == nullptr || op == "core.scatter") return false;
  if (works_along_first_axis(use)) return false;
  if (op == "core.gather") return only(1);
  if (op == "core.matmul" && use.input(1).shape.size() > 2) {
    return batched[0] && batched[1] && std::ranges::count(batched, true) == 2;
  }
  if (use.node.op->mac_rule != nullptr || op == "core.table" || op == "core.pad") return only(0);
  return batched.size() == 1 || lines_up(use, batched);
}

/// A graph's nodes but for its reshapes, which change no element's place.
struct Steps {
  explicit Steps(const Graph& graph) : source(graph.tensors().size()) {
    std::iota(source.begin(), source.end(), 0);
    for (const Node& node : graph.nodes()) {
      if (is_reshape(node)) {
        source[node.outputs[0]] = source[node.inputs[0]];
      } else {
        nodes.push_back(&node);
      }
    }
  }

  std::vector<const Node*> nodes;
  std::vector<TensorId> source;  ///< For each tensor, the first that has its elements.
};

std::optional<Flags> batched_results(NodeOf before, NodeOf after, const Flags& batched,
                                     BatchChange change);

/// Pairs the tensors of two expansions, step by step.
class Pairing {
 public:
  Pairing(const Graph& before, const Graph& after, BatchChange change)
      : before_(before), after_(after), old_(before), new_(after), change_(change) {}

  /// Which outputs are batched; nothing if the two do not correspond.
  std::optional<Flags> follow(const Flags& batched) && {
    if (old_.nodes.size() != new_.nodes.size()) return std::nullopt;
    for (TensorId id = 0; id < batched.size(); ++id) partners_[id] = {id, batched[id]};
    for (std::size_t step = 0; step < old_.nodes.size(); ++step) {
      const Node& a = *old_.nodes[step];
      const Node& b = *new_.nodes[step];
      const std::optional<Flags> operands = paired(a.inputs, b.inputs, a.expansion == nullptr);
      const std::optional<Flags> results =
          operands ? batched_results({before_, a}, {after_, b}, *operands, change_) : std::nullopt;
      if (!results) return std::nullopt;
      for (std::size_t i = 0; i < a.outputs.size(); ++i) {
        partners_[a.outputs[i]] = {b.outputs[i], (*results)[i]};
      }
    }
    return paired(before_.outputs(), after_.outputs(), true);
  }

 private:
  struct Partner {
    TensorId id = 0;
    bool batched = false;
  };

  /// Constants may differ unless their `values_count`: an expansion may take its shapes from them.
  std::optional<Flags> paired(std::span<const TensorId> a, std::span<const TensorId> b,
                              bool values_count) const {
    if (a.size() != b.size()) return std::nullopt;
    Flags batched(a.size());
    for (std::size_t i = 0; i < a.size(); ++i) {
      const auto& old_value = before_.tensor(old_.source[a[i]]).constant;
      if (old_value) {
        if (values_count && old_value != after_.tensor(new_.source[b[i]]).constant) return {};
      } else {
        const auto partner = partners_.find(old_.source[a[i]]);
        if (partner == partners_.end() || partner->second.id != new_.source[b[i]]) return {};
        batched[i] = partner->second.batched;
      }
      const Shape& shape = before_.tensor(a[i]).shape;
      if ((batched[i] ? change_.applied_to(shape) : shape) != after_.tensor(b[i]).shape) return {};
    }
    return batched;
  }

  const Graph& before_;
  const Graph& after_;
  Steps old_;
  Steps new_;
  BatchChange change_;
  std::map<TensorId, Partner> partners_;
};

std::optional<Flags> batched_results(NodeOf before, NodeOf after, const Flags& batched,
                                     BatchChange change) {
  const Node& a = before.node;
  const Node& b = after.node;
  if (a.op != b.op || a.outputs.size() != b.outputs.size() || !a.expansion != !b.expansion) {
    return std::nullopt;
  }
  if (a.expansion) return Pairing(*a.expansion, *b.expansion, change).follow(batched);

  const bool alike = a.attributes == b.attributes;
  if (!any(batched) && alike) return Flags(a.outputs.size(), false);
  // A view that repeats a tensor along the batch gives each sample the same.
  const bool sound =
      a.op->name == "core.view"
          ? view_scales(before, after, batched[0])
          : any(batched) && (is_reshape(a) || (alike && keeps_samples_apart(before, batched)));
  for (std::size_t i = 0; sound && i < a.outputs.size(); ++i) {
    if (change.applied_to(before.output(i).shape) != after.output(i).shape) return std::nullopt;
  }
  return sound ? std::optional(Flags(a.outputs.size(), true)) : std::nullopt;
}

}  // namespace

std::optional<Shape> BatchChange::applied_to(Shape shape) const {
  if (shape.empty() || shape[0] % from != 0) return std::nullopt;
  shape[0] = shape[0] / from * to;
  return shape;
}

bool mixes_samples(NodeOf use, const Flags& batched, std::int64_t batch) {
  const auto& [graph, node] = use;
  if (!any(batched)) return false;
  // A first axis of another extent is the network's own, as in a list of one sample's boxes.
  const auto leads_with_batch = [&](std::size_t i) {
    return batched[i] && !use.input(i).shape.empty() && use.input(i).shape[0] == batch;
  };
  if (!node.expansion) {
    const auto broadcasts_its_batch = [&](std::size_t i) {
      return leads_with_batch(i) && use.input(i).shape.size() < use.output(0).shape.size();
    };
    const bool is_pair = node.op->name.starts_with("tflite.") && node.op->shape_rule != nullptr &&
                         node.op->mac_rule == nullptr && batched.size() == 2;
    return (leads_with_batch(0) && works_along_first_axis(use)) ||
           (is_pair && (broadcasts_its_batch(0) || broadcasts_its_batch(1)));
  }
  // Within a formula, only an operand's own first axis is surely the batch's.
  return std::ranges::any_of(node.expansion->nodes(), [&](const Node& step) {
    return step.op->name == "core.reduce" && step.inputs[0] < batched.size() &&
           leads_with_batch(step.inputs[0]) && works_along_first_axis({*node.expansion, step});
  });
}

bool does_the_same(NodeOf before, NodeOf after, const Flags& batched, BatchChange change) {
  return batched_results(before, after, batched, change) == Flags(before.node.outputs.size(), true);
}

}  // namespace mlasim
