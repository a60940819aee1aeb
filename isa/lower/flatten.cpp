#include "isa/lower/flatten.hpp"

#include <algorithm>

#include "isa/lower/memory_map.hpp"
#include "kernels/core/error.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/control.hpp"
#include "kernels/graph/live_nodes.hpp"
#include "kernels/graph/operators/pipeline.hpp"

namespace mlasim::lowering {
namespace {

/// A tensor of some graph, as the flat one has it. A folded value joins that only if it is used.
struct Binding {
  std::optional<TensorId> id;
  std::optional<Tensor> known;
};
using Bindings = std::vector<Binding>;
using Moves = std::vector<FlatGraph::Move>;

Declared declared_as(const TensorInfo& tensor) {
  return {tensor.name, tensor.type, tensor.shape, tensor.quantization};
}

/// A long broadcast is cheaper made than stored, and loops and users' code are for the run.
bool is_worth_folding(const Graph& graph, const Node& node) {
  constexpr std::int64_t kShort = 4096;
  const std::string_view op = node.op->name;
  if (op != "core.view") return op != "core.while" && op != "core.if" && op != "core.custom";
  return element_count(graph.tensor(node.outputs.front()).shape) <=
         std::max(kShort, element_count(graph.tensor(node.inputs.front()).shape));
}

class Flattener {
 public:
  Flattener(const Graph& source, const Machine& machine)
      : source_(source), machine_(machine), bindings_(constants_of(source)) {}

  FlatGraph run() && {
    Graph& graph = flat_.graph;
    for (const TensorId id : source_.inputs()) {
      bindings_[id].id = graph.add_input(source_.tensor(id).info());
    }
    flat_.ports = graph.inputs().size();
    for (const auto& [current, next, initial] : source_.states()) {
      const GraphTensor& state = source_.tensor(current);
      bindings_[current].id = graph.add_state(state.name, initial, state.quantization);
    }
    for (const Node& node : source_.nodes()) {
      add_layer(node);
      ++origin_.layer;
    }
    for (const TensorId id : source_.outputs()) graph.add_output(id_of(source_, id, bindings_));
    for (const State& state : source_.states()) {
      graph.set_next(*bindings_[state.current].id, id_of(source_, state.next, bindings_));
    }
    flat_.sources.resize(graph.tensors().size());
    for (TensorId id = 0; id < bindings_.size(); ++id) {
      if (bindings_[id].id) flat_.sources[*bindings_[id].id] = id;
    }
    return std::move(flat_);
  }

 private:
  static Bindings constants_of(const Graph& graph) {
    Bindings bindings;
    for (const GraphTensor& tensor : graph.tensors()) bindings.push_back({{}, tensor.constant});
    return bindings;
  }

  TensorId id_of(const Graph& graph, TensorId id, Bindings& bindings) {
    Binding& binding = bindings[id];
    if (!binding.id) {
      const GraphTensor& tensor = graph.tensor(id);
      binding.id =
          flat_.graph.add_constant(tensor.name, binding.known.value(), tensor.quantization);
    }
    return *binding.id;
  }

  void add_layer(const Node& node) {
    origin_.home = Home::kMla;
    if (node.op->name == "core.expect") return;
    if (!node.expansion) return add_primitive(source_, node, bindings_);
    Bindings operands = operands_of(node, bindings_);
    // The hardware computes every layer, so one that has only constants must not fold away.
    const auto is_known = [](const Binding& operand) { return operand.known.has_value(); };
    if (!operands.empty() && std::ranges::all_of(operands, is_known)) {
      operands.front() = {id_of(source_, node.inputs.front(), bindings_)};
    }
    const auto bands = machine_.ev.cores == 0
                           ? std::nullopt
                           : operators::in_bands(source_, node, MemoryMap(machine_).ev_band.size(),
                                                 machine_.ev.cores);
    add_expansion(source_, node, std::move(operands), bindings_, bands ? &*bands : nullptr);
  }

  static Bindings operands_of(const Node& node, const Bindings& bindings) {
    Bindings operands;
    for (const TensorId id : node.inputs) operands.push_back(bindings[id]);
    return operands;
  }

  void add_expansion(const Graph& graph, const Node& node, Bindings operands, Bindings& outer,
                     const operators::Bands* bands = nullptr) {
    const Home home = origin_.home;
    if (home == Home::kMla) origin_.home = node.op->home;
    const Graph& body = bands != nullptr ? bands->graph : *node.expansion;
    Bindings inner = constants_of(body);
    std::ranges::move(operands, inner.begin());
    for (const Node* step : live_nodes(body)) {
      if (bands != nullptr) origin_.band = bands->by_node[step - body.nodes().data()];
      add_step(body, *step, inner);
    }
    if (bands != nullptr) origin_.band.reset();
    // A constant that has joined the flat graph is the same one for later nodes.
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (!outer[node.inputs[i]].id) outer[node.inputs[i]].id = inner[i].id;
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const TensorId given = body.outputs()[i];
      const GraphTensor& result = graph.tensor(node.outputs[i]);
      if (inner[given].known && &graph != &source_) {
        outer[node.outputs[i]].known = inner[given].known;
      } else {
        outer[node.outputs[i]].id = renamed(id_of(body, given, inner), result);
      }
    }
    origin_.home = home;
  }

  TensorId renamed(TensorId id, const TensorInfo& as) {
    return append("core.reshape", {id}, {{"shape", as.shape}}, {declared_as(as)}).front();
  }

  void add_branch(const Graph& graph, const Node& node, Bindings& bindings) {
    Bindings operands = operands_of(node, bindings);
    operands.erase(operands.begin());
    Bindings results;
    for (const TensorId id : node.outputs) results.push_back(variable_like(graph.tensor(id)));

    add_junction(Control::kIf, {}, id_of(graph, node.inputs.front(), bindings));
    for (const auto& [name, end] : {std::pair("then", Control::kElse), {"else", Control::kEnd}}) {
      const Graph& block = *node.get<Subgraph>(name);
      Bindings inner = add_block(block, operands);
      Moves moves;
      for (std::size_t i = 0; i < results.size(); ++i) {
        moves.push_back({id_of(block, block.outputs()[i], inner), *results[i].id});
      }
      add_junction(end, std::move(moves));
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      bindings[node.outputs[i]].id = renamed(*results[i].id, graph.tensor(node.outputs[i]));
    }
  }

  /// An operand that the body passes through needs no variable, and stays known if it is.
  void add_loop(const Graph& graph, const Node& node, Bindings& bindings) {
    const Graph& condition = *node.get<Subgraph>("condition");
    const Graph& body = *node.get<Subgraph>("body");
    Bindings values = operands_of(node, bindings);
    Moves moves;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (passes_through(body, i)) continue;
      values[i] = variable_like(graph.tensor(node.inputs[i]));
      moves.push_back({id_of(graph, node.inputs[i], bindings), *values[i].id});
    }
    add_junction(Control::kLoop, moves);

    Bindings inner = add_block(condition, values);
    add_junction(Control::kTest, {}, id_of(condition, condition.outputs().front(), inner));

    inner = add_block(body, values);
    auto move = moves.begin();
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!passes_through(body, i)) move++->from = id_of(body, body.outputs()[i], inner);
    }
    add_junction(Control::kRepeat, std::move(moves));

    for (std::size_t i = 0; i < values.size(); ++i) {
      Binding& result = bindings[node.outputs[i]];
      if (values[i].known && &graph != &source_) {
        result.known = values[i].known;
      } else {
        const TensorId last = values[i].id ? *values[i].id : id_of(graph, node.inputs[i], bindings);
        result.id = renamed(last, graph.tensor(node.outputs[i]));
      }
    }
  }

  /// The block sees each operand with the quantization that it declares itself.
  Bindings add_block(const Graph& block, const Bindings& operands) {
    Bindings inner = constants_of(block);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const TensorId input = block.inputs()[i];
      inner[input].known = operands[i].known;
      if (!operands[i].known) inner[input].id = renamed(*operands[i].id, block.tensor(input));
    }
    for (const Node* step : live_nodes(block)) add_step(block, *step, inner);
    return inner;
  }

  Binding variable_like(const GraphTensor& tensor) {
    return {flat_.graph.add_input(tensor.info())};
  }

  void add_junction(Control control, Moves moves, std::optional<TensorId> condition = {}) {
    flat_.junctions.push_back(
        {flat_.origins.size(), origin_.layer, control, std::move(moves), condition, origin_.home});
  }

  void add_step(const Graph& graph, const Node& node, Bindings& bindings) {
    if (node.expansion) return add_expansion(graph, node, operands_of(node, bindings), bindings);
    const auto is_known = [&](TensorId id) { return bindings[id].known.has_value(); };
    if (!std::ranges::all_of(node.inputs, is_known) || !is_worth_folding(graph, node)) {
      return add_primitive(graph, node, bindings);
    }
    std::vector<Tensor> operands;
    for (const TensorId id : node.inputs) operands.push_back(*bindings[id].known);
    auto id = node.outputs.begin();
    for (Tensor& result : golden::evaluate_all(graph, node, operands)) {
      bindings[*id++].known = std::move(result);
    }
  }

  void add_primitive(const Graph& graph, const Node& node, Bindings& bindings) {
    if (node.op->name == "core.if") return add_branch(graph, node, bindings);
    if (node.op->name == "core.while") return add_loop(graph, node, bindings);
    std::vector<TensorId> inputs;
    for (const TensorId id : node.inputs) inputs.push_back(id_of(graph, id, bindings));
    std::vector<Declared> results;
    for (const TensorId id : node.outputs) results.push_back(declared_as(graph.tensor(id)));
    auto id = node.outputs.begin();
    for (const TensorId result : append(node.op->name, inputs, node.attributes, results)) {
      bindings[*id++].id = result;
    }
  }

  std::vector<TensorId> append(std::string_view op, std::vector<TensorId> inputs,
                               Attributes attributes, std::vector<Declared> results) {
    flat_.origins.push_back(origin_);
    return flat_.graph.apply(op, std::move(inputs), std::move(attributes), std::move(results));
  }

  const Graph& source_;
  const Machine& machine_;
  Bindings bindings_;  ///< Of the source's tensors.
  FlatGraph flat_;
  FlatGraph::Origin origin_;
};

}  // namespace

FlatGraph flatten(const Graph& source, const Machine& machine) {
  return Flattener(source, machine).run();
}

}  // namespace mlasim::lowering
