#include "sim/run/foresight.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "isa/program/length.hpp"
#include "kernels/core/error.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/live_nodes.hpp"
#include "kernels/graph/operator_table.hpp"
#include "models/datapath/control/registers.hpp"

namespace mlasim {
namespace {

/// How many instructions a core runs before its end or its first load, but no more than `most`.
std::int64_t certain_instructions(const Stream& stream, std::int64_t most) {
  Registers registers;
  std::int64_t count = 0;
  for (std::size_t next = 0; next < stream.instructions.size() && count < most; ++count) {
    const Operation& operation = stream.instructions[next++].operation;
    if (std::holds_alternative<Load>(operation)) break;
    if (const auto* scalar = std::get_if<Scalar>(&operation)) registers.execute(*scalar);
    const auto* branch = std::get_if<Branch>(&operation);
    if (branch != nullptr && registers.takes(*branch)) next = branch->target;
  }
  return count;
}

bool has_branch(const Stream& stream) {
  return std::ranges::any_of(stream.instructions, [](const Instruction& instruction) {
    return std::holds_alternative<Branch>(instruction.operation);
  });
}

bool has_loop(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node& node) {
    return node.op->name == "core.while" || (node.expansion && has_loop(*node.expansion));
  });
}

/// Interprets a graph in which most values are unknown.
class Rehearsal {
 public:
  using Values = std::vector<std::optional<Tensor>>;

  explicit Rehearsal(std::int64_t turn_limit) : turns_left_(turn_limit) {}

  bool has_overrun() const { return turns_left_ < 0; }

  Values outputs_of(const Graph& graph, const Values& inputs) {
    Values values(graph.tensors().size());
    for (std::size_t i = 0; i < inputs.size(); ++i) values[graph.inputs()[i]] = inputs[i];
    return evaluate(graph, std::move(values));
  }

 private:
  static constexpr std::int64_t kMostElements = 64;

  static bool is_true(const std::optional<Tensor>& value) {
    return value && value->bytes().front() != std::byte{};
  }

  Values evaluate(const Graph& graph, Values values) {
    const auto pick = [&](const std::vector<TensorId>& ids) {
      Values picked;
      for (const TensorId id : ids) {
        picked.push_back(values[id] ? values[id] : graph.tensor(id).constant);
      }
      return picked;
    };
    if (!live_.contains(&graph)) live_[&graph] = live_nodes(graph);
    for (const Node* node : live_.at(&graph)) {
      const Values results = results_of(graph, *node, pick(node->inputs));
      for (std::size_t i = 0; i < results.size(); ++i) values[node->outputs[i]] = results[i];
    }
    return pick(graph.outputs());
  }

  /// Empty if all are unknown.
  Values results_of(const Graph& graph, const Node& node, Values operands) {
    if (node.expansion) {
      operands.resize(node.expansion->tensors().size());
      return evaluate(*node.expansion, std::move(operands));
    }
    if (node.op->name == "core.while") return loop(node, std::move(operands));
    if (node.op->name == "core.if" || node.op->name == "core.custom") return {};
    std::vector<Tensor> known;
    for (const std::optional<Tensor>& operand : operands) {
      if (!operand || operand->size() > kMostElements) return {};
      known.push_back(*operand);
    }
    const auto is_large = [&](TensorId id) {
      return element_count(graph.tensor(id).shape) > kMostElements;
    };
    if (std::ranges::any_of(node.outputs, is_large)) return {};
    const std::vector<Tensor> results = golden::evaluate_all(graph, node, known);
    return {results.begin(), results.end()};
  }

  Values loop(const Node& node, Values values) {
    while (!has_overrun()) {
      const std::optional<Tensor> goes_on =
          outputs_of(*node.get<Subgraph>("condition"), values).front();
      if (!is_true(goes_on)) return goes_on ? values : Values();
      Values next = outputs_of(*node.get<Subgraph>("body"), values);
      // If nothing that is known has changed, every turn will be like this one.
      turns_left_ = next == values ? -1 : turns_left_ - 1;
      values = std::move(next);
    }
    return {};
  }

  std::int64_t turns_left_;
  std::map<const Graph*, std::vector<const Node*>> live_;
};

}  // namespace

bool is_sure_to_overrun(const Program& program, std::int64_t loop_limit) {
  if (std::ranges::none_of(program.streams, has_branch)) return false;
  std::int64_t left = loop_limit + length_of(program);
  for (const Stream& stream : program.streams) left -= certain_instructions(stream, left + 1);
  return left < 0;
}

bool is_sure_to_overrun(const Graph& graph, std::int64_t turn_limit) {
  if (!has_loop(graph)) return false;
  Rehearsal rehearsal(turn_limit);
  try {
    rehearsal.outputs_of(graph, {});
  } catch (const InputError&) {
    return false;  // The run will say what is wrong.
  }
  return rehearsal.has_overrun();
}

}  // namespace mlasim
