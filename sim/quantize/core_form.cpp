#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/compose/expr.hpp"
#include "kernels/graph/live_nodes.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/quantize/network.hpp"

namespace mlasim::quantize {
namespace {

using Ids = std::vector<TensorId>;
using enum ElementType;

constexpr std::size_t kMostNodes = 32;

/// Takes tensors of one graph to another, and copies a constant when it is first asked for.
class Renaming {
 public:
  Renaming(const Graph& from, Graph& to) : from_(from), to_(to) {}

  void bind(std::span<const TensorId> old_ids, std::span<const TensorId> new_ids) {
    for (std::size_t i = 0; i < old_ids.size(); ++i) ids_[old_ids[i]] = new_ids[i];
  }

  Ids operator()(std::span<const TensorId> old_ids) {
    Ids ids;
    for (const TensorId id : old_ids) {
      if (!ids_.contains(id)) {
        const GraphTensor& tensor = from_.tensor(id);
        ids_[id] = to_.add_constant(tensor.name, tensor.constant.value(), tensor.quantization);
      }
      ids.push_back(ids_[id]);
    }
    return ids;
  }

 private:
  const Graph& from_;
  Graph& to_;
  std::map<TensorId, TensorId> ids_;
};

/// The node's results as constants of `to`; none unless its operands are constants too.
Ids folded(const Graph& from, const Node& node, Graph& to, const Ids& operands) {
  std::vector<Tensor> values;
  for (const TensorId id : operands) {
    if (!to.tensor(id).constant) return {};
    values.push_back(*to.tensor(id).constant);
  }
  if (node.op->home == Home::kHost || node.op->name == "core.custom") return {};
  Ids ids;
  for (Tensor& value : golden::evaluate_all(from, node, values)) {
    const GraphTensor& result = from.tensor(node.outputs[ids.size()]);
    ids.push_back(to.add_constant(result.name, std::move(value), result.quantization));
  }
  return ids;
}

/// Three of TFLite's operators are primitives on floats too, so have no expansion.
Ids as_core(const Graph& from, const Node& node, Graph& to, const Ids& operands) {
  compose::Exprs parts;
  for (const TensorId id : operands) parts.emplace_back(to, id);
  const std::string_view op = node.op->name;
  if (op == "tflite.reshape") return {reshape(parts[0], from.tensor(node.outputs[0]).shape).id()};
  if (op == "tflite.concatenation") return {concat(parts, node.get<std::int64_t>("axis")).id()};
  if (op == "tflite.pad") {
    return {pad(parts[0], node.get<Shape>("before"), node.get<Shape>("after"), 0).id()};
  }
  if (op == "core.reshape" && parts[0].shape() == from.tensor(node.outputs[0]).shape) {
    return operands;
  }
  return copy_node(from, node, to, operands);
}

Ids expand(const Graph& from, const Node& node, Graph& to, const Ids& operands) {
  if (Ids constants = folded(from, node, to, operands); !constants.empty()) return constants;
  if (!node.expansion) return as_core(from, node, to, operands);
  const Graph& body = *node.expansion;
  Renaming renamed(body, to);
  for (const TensorId id : body.inputs()) renamed.bind({&id, 1}, {&operands[id], 1});
  for (const Node* inner : live_nodes(body)) {
    renamed.bind(inner->outputs, expand(body, *inner, to, renamed(inner->inputs)));
  }
  return renamed(body.outputs());
}

/// Each layer rounds its result, so a long formula stays whole, as does one that blends moved
/// copies of its operand, like a resize.
bool is_better_whole(const Graph& parts) {
  const auto count = [&](std::initializer_list<std::string_view> ops) {
    return static_cast<std::size_t>(std::ranges::count_if(parts.nodes(), [&](const Node& part) {
      return std::ranges::count(ops, part.op->name) > 0;
    }));
  };
  const std::size_t copies = count({"core.view", "core.concat", "core.gather", "core.pad"});
  if (copies + count({"core.reshape"}) == parts.nodes().size()) return false;
  const bool sums = count({"core.conv", "core.matmul", "core.pool", "core.reduce"}) > 0;
  return parts.nodes().size() > kMostNodes || (copies > 0 && !sums && parts.outputs().size() == 1);
}

/// One node in core operators, on inputs that stand for its operands that are not constant. Nothing
/// unless that is short, and plain arithmetic on floats.
std::optional<Graph> taken_apart(const Graph& model, const Node& node, const Graph& flat,
                                 const Ids& operands) {
  const auto is_real = [&](TensorId id) { return model.tensor(id).type == kFloat32; };
  if (!std::ranges::all_of(node.outputs, is_real)) return std::nullopt;
  Graph parts;
  Ids own;
  for (const TensorId id : operands) {
    const GraphTensor& tensor = flat.tensor(id);
    if (!tensor.constant && tensor.type != kFloat32) return std::nullopt;
    own.push_back(tensor.constant
                      ? parts.add_constant(tensor.name, *tensor.constant, tensor.quantization)
                      : parts.add_input(tensor.info()));
  }
  for (const TensorId id : expand(model, node, parts, own)) parts.add_output(id);
  const auto is_plain = [&](const Node& part) {
    const ElementType type = parts.tensor(part.outputs.front()).type;
    return is_simple(part) && (type == kFloat32 || type == kFloat64 || type == kBool);
  };
  if (is_better_whole(parts)) return std::nullopt;
  if (!std::ranges::all_of(parts.nodes(), is_plain)) return std::nullopt;
  return parts;
}

Ids splice(const Graph& model, const Node& node, const Graph& parts, Graph& flat, Ids operands) {
  std::erase_if(operands, [&](TensorId id) { return flat.tensor(id).constant.has_value(); });
  Renaming renamed(parts, flat);
  renamed.bind(parts.inputs(), operands);
  int count = 0;
  for (const Node& part : parts.nodes()) {
    const auto output = std::ranges::find(parts.outputs(), part.outputs.front());
    const std::string name =
        output != parts.outputs().end()
            ? model.tensor(node.outputs[output - parts.outputs().begin()]).name
            : fmt::format("{}/{}", model.tensor(node.outputs.front()).name, ++count);
    renamed.bind(part.outputs, copy_node(parts, part, flat, renamed(part.inputs), name));
  }
  return renamed(parts.outputs());
}

}  // namespace

bool is_simple(const Node& node) {
  constexpr std::array<std::string_view, 13> kNames = {
      "core.function", "core.binary", "core.select", "core.cast",    "core.reduce",
      "core.pool",     "core.conv",   "core.matmul", "core.reshape", "core.view",
      "core.concat",   "core.pad",    "core.gather"};
  return std::ranges::count(kNames, node.op->name) > 0;
}

std::vector<TensorId> copy_node(const Graph& from, const Node& node, Graph& to,
                                std::vector<TensorId> operands, const std::string& name) {
  std::vector<Declared> results;
  for (const TensorId id : node.outputs) {
    const GraphTensor& result = from.tensor(id);
    results.push_back({result.name, result.type, result.shape, result.quantization});
  }
  if (!name.empty()) results.front().name = name;
  return to.apply(node.op->name, std::move(operands), node.attributes, std::move(results));
}

compose::Expr replayed(const Network& network, const Layer& layer, const compose::Exprs& operands) {
  const Graph& from = network.graph;
  Graph& to = operands.front().graph();
  Renaming renamed(from, to);
  Ids ids;
  for (const compose::Expr& operand : operands) ids.push_back(operand.id());
  renamed.bind(layer.operands, ids);
  for (const std::size_t position : layer.nodes) {
    const Node& node = from.nodes()[position];
    const ResultInfo result{{}, from.tensor(node.outputs.front()).type};
    renamed.bind(node.outputs,
                 Ids{to.add_node(node.op->name, renamed(node.inputs), node.attributes, result)});
  }
  return {to, renamed(layer.results).front()};
}

Tensor function_values(const Network& network, const Layer& layer,
                       std::span<const double> numbers) {
  const Tensor x = Tensor::of_reals(kFloat32, {std::ssize(numbers)}, numbers);
  Graph graph;
  const compose::Expr y =
      replayed(network, layer, {{graph, graph.add_input({"x", kFloat32, x.shape()})}});
  return golden::interpret(graph, {&x, 1})[y.id()].reshaped(x.shape());
}

Network in_core_operators(const Graph& model) {
  Network network;
  Graph& flat = network.graph;
  Renaming renamed(model, flat);
  for (const TensorId id : model.inputs()) {
    renamed.bind({&id, 1}, Ids{flat.add_input(model.tensor(id).info())});
  }
  for (const State& state : model.states()) {
    const GraphTensor& tensor = model.tensor(state.current);
    renamed.bind({&state.current, 1},
                 Ids{flat.add_state(tensor.name, state.initial, tensor.quantization)});
  }
  for (const Node* node : live_nodes(model)) {
    const Ids operands = renamed(node->inputs);
    Ids results = folded(model, *node, flat, operands);
    if (results.empty()) {
      const std::optional<Graph> parts = taken_apart(model, *node, flat, operands);
      results = parts ? splice(model, *node, *parts, flat, operands)
                      : copy_node(model, *node, flat, operands);
    }
    renamed.bind(node->outputs, results);
    network.origins.resize(flat.nodes().size(), node);
  }
  for (const State& state : model.states()) {
    const Ids ends = renamed(Ids{state.current, state.next});
    flat.set_next(ends[0], ends[1]);
  }
  for (const TensorId id : renamed(model.outputs())) flat.add_output(id);
  for (const TensorId id : model.outputs()) network.output_names.push_back(model.tensor(id).name);
  return network;
}

}  // namespace mlasim::quantize
