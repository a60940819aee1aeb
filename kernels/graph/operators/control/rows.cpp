// Branches, loops, and operators whose code the user supplies.

#include <fmt/format.h>

#include "kernels/core/custom_operators.hpp"
#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/control.hpp"
#include "kernels/graph/operators/families.hpp"
#include "kernels/graph/operators/rules.hpp"

namespace mlasim {

CustomCall custom_call_of(const Graph& graph, const Node& node) {
  CustomCall call{node.get<std::string>("name"), node.get<std::string>("attributes")};
  for (const TensorId id : node.inputs) call.inputs.push_back(graph.tensor(id).info());
  for (const TensorId id : node.outputs) call.outputs.push_back(graph.tensor(id).info());
  return call;
}

namespace operators {
namespace {

using compose::Expansion;
using compose::Exprs;
using Infos = std::vector<TensorInfo>;

/// Blocks may share a graph, so a small file can stand for any number of operators.
constexpr std::int64_t kMostNestedNodes = std::int64_t{1} << 20;

Infos infos_of(const Graph& graph, std::span<const TensorId> ids) {
  Infos infos;
  for (const TensorId id : ids) infos.push_back(graph.tensor(id).info());
  return infos;
}

std::string describe(const TensorInfo& tensor) {
  return fmt::format("{} {}", name_of(tensor.type), to_string(tensor.shape));
}

void require_alike(std::string_view these, const Infos& a, std::string_view those, const Infos& b) {
  require(a.size() == b.size(), "{} must match {}, but there are {} and {}", these, those, a.size(),
          b.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    require(a[i].type == b[i].type && a[i].shape == b[i].shape,
            "{} must match {}, but at position {} they have {} and {}", these, those, i,
            describe(a[i]), describe(b[i]));
  }
}

void require_predicate(std::string_view role, const TensorInfo& tensor) {
  require(tensor.type == ElementType::kBool && element_count(tensor.shape) == 1,
          "{} must be a single bool, not {}", role, describe(tensor));
}

void require_bounded(const Graph& graph, int depth, std::int64_t& nodes) {
  require(depth <= kMostNesting, "branches and loops are nested more than {} deep", kMostNesting);
  nodes += std::ssize(graph.nodes());
  require(nodes <= kMostNestedNodes, "its blocks hold more than {} operators", kMostNestedNodes);
  for (const Node& node : graph.nodes()) {
    if (node.expansion) {
      require_bounded(*node.expansion, depth, nodes);
      continue;
    }
    for (const auto& [name, attribute] : node.attributes) {
      const auto* inner = std::get_if<Subgraph>(&attribute);
      if (inner != nullptr && *inner) require_bounded(**inner, depth + 1, nodes);
    }
  }
}

/// The outputs of the block in the attribute `name`, which must take `operands`.
Infos block_outputs(const Node& node, std::string_view name, const Infos& operands) {
  const auto& block = node.get<Subgraph>(name);
  require(block != nullptr, "'{}' must be a graph", name);
  require(block->states().empty(), "'{}' cannot have states of its own; pass them in and out",
          name);
  std::int64_t nodes = 0;
  require_bounded(*block, 1, nodes);
  require_alike(fmt::format("the inputs of '{}'", name), infos_of(*block, block->inputs()),
                "the operands", operands);
  return infos_of(*block, block->outputs());
}

Infos branch_results(const Graph& graph, const Node& node, std::string_view then,
                     std::string_view otherwise) {
  require_predicate("the condition", operand(graph, node, 0));
  const Infos operands = infos_of(graph, std::span(node.inputs).subspan(1));
  Infos results = block_outputs(node, then, operands);
  require_alike(fmt::format("the outputs of '{}'", then), results,
                fmt::format("those of '{}'", otherwise), block_outputs(node, otherwise, operands));
  return results;
}

Infos loop_results(const Graph& graph, const Node& node, std::string_view condition,
                   std::string_view body) {
  Infos operands = infos_of(graph, node.inputs);
  const Infos verdict = block_outputs(node, condition, operands);
  require(verdict.size() == 1, "'{}' must have one output, not {}", condition, verdict.size());
  require_predicate(fmt::format("the output of '{}'", condition), verdict.front());
  require_alike(fmt::format("the outputs of '{}'", body), block_outputs(node, body, operands),
                "the operands", operands);
  return operands;
}

Infos if_rule(const Graph& graph, const Node& node, std::span<const Declared> /*declared*/) {
  return branch_results(graph, node, "then", "else");
}

Infos while_rule(const Graph& graph, const Node& node, std::span<const Declared> /*declared*/) {
  return loop_results(graph, node, "condition", "body");
}

/// What is not declared of a result is as in the first input.
Infos custom_rule(const Graph& graph, const Node& node, std::span<const Declared> declared) {
  require(!node.get<std::string>("name").empty(), "a custom operator needs a name");
  if (node.given("cycles")) {
    const auto cycles = node.get<std::int64_t>("cycles");
    require(cycles >= 0 && cycles <= kMostCustomCycles, "'cycles' must be from 0 to {}, not {}",
            kMostCustomCycles, cycles);
  }
  Infos results;
  for (std::size_t i = 0; i < std::max<std::size_t>(declared.size(), 1); ++i) {
    const Declared said = i < declared.size() ? declared[i] : Declared{};
    require(!node.inputs.empty() || (said.type && said.shape),
            "with no inputs, the type and shape of result {} must be declared", i);
    results.push_back({said.name, said.type ? *said.type : operand(graph, node, 0).type,
                       said.shape ? *said.shape : operand(graph, node, 0).shape,
                       said.quantization});
  }
  return results;
}

/// Applies a core operator to the node's own operands, of which there may be none.
Exprs forward(const Expansion& node, std::string_view op, Attributes attributes,
              std::vector<Declared> results = {}) {
  std::vector<TensorId> operands;
  for (const compose::Expr& value : node.operands()) operands.push_back(value.id());
  Exprs values;
  for (const TensorId id :
       node.graph().apply(op, std::move(operands), std::move(attributes), std::move(results))) {
    values.emplace_back(node.graph(), id);
  }
  return values;
}

// These two check the blocks first, so that a refusal calls them what the model does.
Exprs expand_branch(const Expansion& node, std::string_view then, std::string_view otherwise) {
  branch_results(node.outer(), node.node(), then, otherwise);
  return forward(node, "core.if",
                 {{"then", node.get<Subgraph>(then)}, {"else", node.get<Subgraph>(otherwise)}});
}

Exprs expand_loop(const Expansion& node, std::string_view condition, std::string_view body) {
  loop_results(node.outer(), node.node(), condition, body);
  return forward(
      node, "core.while",
      {{"condition", node.get<Subgraph>(condition)}, {"body", node.get<Subgraph>(body)}});
}

/// `output_shape` and `output_type` declare the first result where a model does not.
Exprs expand_custom(const Expansion& node, const std::string& name, std::string_view text) {
  std::vector<Declared> results(std::max<std::size_t>(node.declared_count(), 1));
  for (std::size_t i = 0; i < node.declared_count(); ++i) results[i] = node.declared(i);
  if (node.given("output_shape")) results.front().shape = node.get<Integers>("output_shape");
  if (node.given("output_type")) results.front().type = node.choice<ElementType>("output_type");
  Attributes attributes{{"name", name}, {"attributes", node.get<std::string>(text)}};
  if (node.given("cycles")) attributes["cycles"] = node.get<std::int64_t>("cycles");
  return forward(node, "core.custom", std::move(attributes), std::move(results));
}

Exprs tosa_custom(const Expansion& node) {
  const auto& domain = node.get<std::string>("domain_name");
  const auto& name = node.get<std::string>("operator_name");
  require(!name.empty(), "'operator_name' is empty");
  return expand_custom(node, domain.empty() ? name : domain + "." + name, "implementation_attrs");
}

Exprs afe_execute_custom_op(const Expansion& node) {
  require(node.declared_count() <= 1, "it has one result, not {}", node.declared_count());
  return expand_custom(node, node.get<std::string>("func_name"), "custom_op_attrs");
}

Exprs afe_init_custom_op(const Expansion& node) {
  require_custom_operator(node.get<std::string>("func_name"));
  return {};
}

AttributeDefinitions blocks(std::string_view first, std::string_view first_help,
                            std::string_view second, std::string_view second_help) {
  return {required_attribute(first, Subgraph{}, first_help),
          required_attribute(second, Subgraph{}, second_help)};
}

Operator branch_row(std::string_view name, std::string_view operands, std::string_view then,
                    std::string_view otherwise, decltype(Operator::expansion) expansion) {
  return {.name = name,
          .summary = "Runs one of two graphs on the operands, as a single bool says.",
          .inputs = {"condition", operands},
          .attributes = blocks(then, "the graph for a true condition", otherwise,
                               "the graph for a false one, with outputs like the other's"),
          .results_rule = expansion == nullptr ? if_rule : nullptr,
          .expansion = expansion,
          .types = "any"};
}

Operator loop_row(std::string_view name, std::string_view operands, std::string_view condition,
                  std::string_view body, decltype(Operator::expansion) expansion) {
  return {.name = name,
          .summary = "Replaces the operands by what a graph makes of them, while another says so.",
          .inputs = {operands},
          .attributes = blocks(condition, "the graph that gives a single bool: whether to go on",
                               body, "the graph that gives the operands' next values"),
          .results_rule = expansion == nullptr ? while_rule : nullptr,
          .expansion = expansion,
          .types = "any"};
}

Operator custom_row(std::string_view name, std::string_view operands, std::string_view callee,
                    std::string_view text, decltype(Operator::expansion) expansion) {
  Operator row{.name = name,
               .summary = "Has the host run an operator that --custom has loaded.",
               .inputs = {operands},
               .results_rule = expansion == nullptr ? custom_rule : nullptr,
               .expansion = expansion,
               .types = "any",
               .home = Home::kHost};
  row.attributes = {
      required_attribute(callee, std::string(), "the name that the operator is registered under"),
      {text, std::string(), "text that the operator is given"},
      optional_attribute("cycles", std::int64_t{}, "its cost, in place of its library's")};
  if (expansion == nullptr) return row;
  row.attributes.push_back(optional_attribute(
      "output_shape", Integers{}, "of the first result; else as declared, or the first input's"));
  row.attributes.push_back(
      optional_attribute("output_type", std::string(), "the same for its type"));
  return row;
}

/// The body's nodes, in place.
Exprs expand_fused(const Expansion& node) {
  require(node.get<Subgraph>("body") != nullptr, "'body' must be a graph");
  const Graph& body = *node.get<Subgraph>("body");
  std::int64_t nodes = 0;
  require_bounded(body, 1, nodes);
  require(body.states().empty(), "only the outermost graph may have states");
  require(!body.outputs().empty(), "the body has no output");
  require_alike("the operands", infos_of(node.outer(), node.node().inputs), "the body's inputs",
                infos_of(body, body.inputs()));
  Graph& graph = node.graph();
  std::vector<TensorId> ids(body.tensors().size());
  for (TensorId id = 0; id < ids.size(); ++id) {
    const GraphTensor& tensor = body.tensor(id);
    if (tensor.constant) {
      ids[id] = graph.add_constant(tensor.name, *tensor.constant, tensor.quantization);
    }
  }
  for (TensorId i = 0; i < body.inputs().size(); ++i) ids[body.inputs()[i]] = i;
  for (const Node& inner : body.nodes()) {
    std::vector<TensorId> operands;
    for (const TensorId id : inner.inputs) operands.push_back(ids[id]);
    std::vector<Declared> declared;
    for (const TensorInfo& info : infos_of(body, inner.outputs)) {
      declared.push_back({info.name, info.type, info.shape, info.quantization});
    }
    auto output = inner.outputs.begin();
    for (const TensorId id : graph.apply(inner.op->name, operands, inner.attributes, declared)) {
      ids[*output++] = id;
    }
  }
  Exprs results;
  for (const TensorId id : body.outputs()) results.emplace_back(graph, ids[id]);
  return results;
}

Operator fused_row(std::string_view name, std::string_view summary, Home home) {
  return {.name = name,
          .summary = summary,
          .inputs = {"operands..."},
          .attributes = {required_attribute("body", Subgraph{}, "the graph to apply")},
          .expansion = expand_fused,
          .types = "any",
          .home = home};
}

}  // namespace

std::vector<Operator> control_rows() {
  Operator tosa = custom_row("tosa.custom", "input_list...?", "operator_name",
                             "implementation_attrs", tosa_custom);
  tosa.attributes.push_back({"domain_name", std::string(), "goes before the name, with a dot"});
  return {
      branch_row("core.if", "operands...?", "then", "else", nullptr),
      loop_row("core.while", "operands...?", "condition", "body", nullptr),
      custom_row("core.custom", "inputs...?", "name", "attributes", nullptr),
      fused_row("core.fused", "Applies a graph as one layer, so that its steps can fuse.",
                Home::kMla),
      fused_row("core.fused_ev", "The same as core.fused, on the EV.", Home::kEv),

      branch_row(
          "tosa.cond_if", "input_list...?", "then_graph", "else_graph",
          [](const Expansion& node) { return expand_branch(node, "then_graph", "else_graph"); }),
      loop_row("tosa.while_loop", "input_list...?", "cond_graph", "body_graph",
               [](const Expansion& node) { return expand_loop(node, "cond_graph", "body_graph"); }),
      std::move(tosa),

      branch_row("tflite.if", "inputs...?", "then", "else",
                 [](const Expansion& node) { return expand_branch(node, "then", "else"); }),
      loop_row("tflite.while", "inputs...?", "condition", "body",
               [](const Expansion& node) { return expand_loop(node, "condition", "body"); }),

      custom_row("afe.external", "input_dict...?", "name", "attributes",
                 [](const Expansion& node) {
                   return expand_custom(node, node.get<std::string>("name"), "attributes");
                 }),
      custom_row("afe.execute_custom_op", "input_dict...?", "func_name", "custom_op_attrs",
                 afe_execute_custom_op),
      {.name = "afe.init_custom_op",
       .summary = "Refuses a custom operator that --custom has not loaded. It has no result.",
       .inputs = {"input_dict...?"},
       .attributes = {required_attribute("func_name", std::string(), "the operator's name"),
                      optional_attribute("output_shape", Integers{},
                                         "changes nothing: each call declares its own"),
                      {"force_compile", true,
                       "changes nothing: source is compiled whenever it has changed"}},
       .expansion = afe_init_custom_op,
       .types = "any",
       .home = Home::kHost}};
}

}  // namespace operators
}  // namespace mlasim
