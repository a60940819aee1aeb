#include "kernels/golden/interpreter.hpp"

#include <map>

#include "kernels/core/cancellation.hpp"
#include "kernels/core/error.hpp"
#include "kernels/golden/detection.hpp"
#include "kernels/golden/functions.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim::golden {
namespace {

using Function = Tensor (*)(const Call&);

const std::map<std::string_view, Function>& functions() {
  static const std::map<std::string_view, Function> table = {
      {"tflite.conv_2d", conv_2d},
      {"tflite.depthwise_conv_2d", depthwise_conv_2d},
      {"tflite.fully_connected", fully_connected},
      {"tflite.add", add},
      {"tflite.sub", sub},
      {"tflite.mul", mul},
      {"tflite.average_pool_2d", average_pool_2d},
      {"tflite.max_pool_2d", max_pool_2d},
      {"tflite.mean", mean},
      {"tflite.softmax", softmax},
      {"tflite.logistic", logistic},
      {"tflite.pad", pad},
      {"tflite.concatenation", concatenation},
      {"tflite.reshape", reshape},
      {"tflite.quantize", quantize},
      {"tflite.dequantize", dequantize},
  };
  return table;
}

void require_fit(const Graph& graph, std::span<const TensorId> ids,
                 std::span<const Tensor> values) {
  require(values.size() == ids.size(), "{} inputs are given, but {} are needed", values.size(),
          ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const TensorInfo& wanted = graph.tensor(ids[i]);
    require(values[i].type() == wanted.type && values[i].shape() == wanted.shape,
            "input \"{}\" must be {} {}, not {} {}", wanted.name, name_of(wanted.type),
            to_string(wanted.shape), name_of(values[i].type()), to_string(values[i].shape()));
  }
}

const std::map<std::string_view, Definition>& definitions() {
  static const auto table = [] {
    std::map<std::string_view, Definition> all;
    for (const auto set : {core_definitions, control_definitions, tflite_definitions,
                           tosa_definitions, afe_definitions, topi_definitions, onnx_definitions,
                           llm_definitions, detection_definitions}) {
      for (const Definition& definition : set()) {
        all.emplace(find_operator(definition.op).name, definition);
      }
    }
    return all;
  }();
  return table;
}

std::vector<Tensor> apply(const Call& call) {
  const std::string_view op = call.node.op->name;
  require_fit(call.graph, call.node.inputs, call.inputs);
  if (!call.node.expansion && functions().contains(op)) return {functions().at(op)(call)};
  const auto own = definitions().find(op);
  require(own != definitions().end() || call.node.expansion, "{} has no golden function", op);
  std::vector<Tensor> results =
      own != definitions().end() ? own->second.results(call) : call.expanded();
  const auto fits = [&](const Tensor& result, TensorId id) {
    return result.type() == call.graph.tensor(id).type &&
           result.shape() == call.graph.tensor(id).shape;
  };
  if (!std::ranges::equal(results, call.node.outputs, fits)) {
    throw std::logic_error(fmt::format("the golden function of {} breaks its shape rule", op));
  }
  return results;
}

/// For each tensor, the last node that reads it; past the last for those that the graph gives.
std::vector<std::size_t> last_readers(const Graph& graph) {
  std::vector<std::size_t> last(graph.tensors().size());
  for (std::size_t i = 0; i < graph.nodes().size(); ++i) {
    for (const TensorId id : graph.nodes()[i].inputs) last[id] = i;
  }
  for (const TensorId id : graph.outputs()) last[id] = graph.nodes().size();
  return last;
}

}  // namespace

bool implements(std::string_view op) {
  const auto table = operator_table();
  const auto row = std::ranges::find(table, op, &Operator::name);
  return functions().contains(op) || definitions().contains(op) ||
         (row != table.end() && row->expansion != nullptr);
}

Tensor evaluate(const Graph& graph, const Node& node, std::span<const Tensor> inputs) {
  return evaluate_all(graph, node, inputs).at(0);
}

std::vector<Tensor> evaluate_all(const Graph& graph, const Node& node,
                                 std::span<const Tensor> inputs) {
  Interpreter interpreter(graph);
  return apply({graph, node, inputs, nullptr, &interpreter});
}

std::optional<Tensor> accumulators(const Graph& graph, const Node& node,
                                   std::span<const Tensor> inputs) {
  std::vector<std::int64_t> sums;
  if (node.expansion || !functions().contains(node.op->name)) return std::nullopt;
  const Tensor result = apply({graph, node, inputs, &sums}).front();
  if (sums.empty()) return std::nullopt;
  const bool wide = node.op->sum_rule != nullptr && accumulator_of(node).bits > Accumulator{}.bits;
  return Tensor::from(wide ? ElementType::kInt64 : ElementType::kInt32, result.shape(), sums);
}

std::vector<Tensor> interpret(const Graph& graph, std::span<const Tensor> inputs) {
  return Interpreter(graph).next_frame(inputs);
}

Interpreter::Interpreter(const Graph& graph) : graph_(graph) {
  for (const State& state : graph.states()) states_.push_back(state.initial);
}

std::vector<Tensor> Interpreter::next_frame(std::span<const Tensor> inputs) {
  std::vector<Tensor> values = values_of(graph_, inputs);
  for (std::size_t i = 0; i < states_.size(); ++i) states_[i] = values[graph_.states()[i].next];
  return values;
}

// Of a graph within a node only the outputs are wanted, so its other values are let go early.
std::vector<Tensor> Interpreter::values_of(const Graph& graph, std::span<const Tensor> inputs) {
  require_fit(graph, graph.inputs(), inputs);
  const bool outermost = &graph == &graph_;
  require(outermost || graph.states().empty(), "only the outermost graph may have states");
  static const Tensor nothing = Tensor::of_integers(ElementType::kBool, {}, Shape{0});
  std::vector<Tensor> values;
  for (const GraphTensor& tensor : graph.tensors()) {
    values.push_back(tensor.constant.value_or(nothing));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) values[graph.inputs()[i]] = inputs[i];
  for (std::size_t i = 0; i < graph.states().size(); ++i) {
    values[graph.states()[i].current] = states_[i];
  }

  const std::vector<std::size_t> last = last_readers(graph);
  for (std::size_t i = 0; i < graph.nodes().size(); ++i) {
    check_cancellation();
    const Node& node = graph.nodes()[i];
    if (outermost) outermost_ = &node;
    std::vector<Tensor> operands;
    for (const TensorId id : node.inputs) operands.push_back(values[id]);
    for (const TensorId id : node.inputs) {
      if (!outermost && last[id] == i) values[id] = nothing;
    }
    auto id = node.outputs.begin();
    for (Tensor& result : apply({graph, node, operands, nullptr, this})) {
      values[*id++] = std::move(result);
    }
  }
  return values;
}

void Call::unpredictable(std::string_view why) const {
  const Node* outer = interpreter->outermost_;
  if (outer == nullptr) return;
  const std::string name =
      outer->outputs.empty() ? "" : interpreter->graph_.tensor(outer->outputs.front()).name;
  const std::string layer = fmt::format("{} \"{}\": ", outer->op->name, name);
  std::vector<std::string>& all = interpreter->unpredictable_;
  // A loop can find new values to complain of on every turn.
  constexpr std::ptrdiff_t kMostForALayer = 3;
  const auto of_layer = [&](const std::string& text) { return text.starts_with(layer); };
  if (std::ranges::count_if(all, of_layer) >= kMostForALayer) return;
  if (std::string text = layer + std::string(why); std::ranges::count(all, text) == 0) {
    all.push_back(std::move(text));
  }
}

std::vector<Tensor> Call::run(const Graph& subgraph, std::span<const Tensor> operands) const {
  const std::vector<Tensor> values = interpreter->values_of(subgraph, operands);
  std::vector<Tensor> outputs;
  for (const TensorId id : subgraph.outputs()) outputs.push_back(values[id]);
  return outputs;
}

std::vector<Tensor> Call::expanded() const {
  std::vector<Tensor> operands;
  for (const TensorId id : node.expansion->inputs()) operands.push_back(inputs[id]);
  return run(*node.expansion, operands);
}

}  // namespace mlasim::golden
