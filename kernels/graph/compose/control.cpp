#include "kernels/graph/compose/control.hpp"

#include <memory>

#include "kernels/core/error.hpp"

namespace mlasim::compose {
namespace {

/// A block as it is being built. The values that are `fixed` are its constants, and the others its
/// inputs.
struct Draft {
  Draft(const Exprs& values, const std::vector<bool>& fixed, const Block& block) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const GraphTensor& outer = values[i].graph().tensor(values[i].id());
      given.emplace_back(*graph,
                         fixed[i] && outer.constant
                             ? graph->add_constant(outer.name, *outer.constant, outer.quantization)
                             : graph->add_input(outer.info()));
    }
    results = block(given);
    for (const Expr& result : results) {
      require(&result.graph() == graph.get(), "a block gives a value that is not its own");
    }
  }

  /// Makes outputs of the results, but for those that are `left_out`.
  Subgraph finish(const std::vector<bool>& left_out = {}) const {
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (i >= left_out.size() || !left_out[i]) graph->add_output(results[i].id());
    }
    return graph;
  }

  bool returns_unchanged(std::size_t i) const { return results[i].id() == given[i].id(); }

  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  Exprs given;
  Exprs results;
};

std::vector<bool> constants_among(const Exprs& values) {
  require(!values.empty(), "a block needs a value, to know its graph by");
  std::vector<bool> constant;
  for (const Expr& value : values) {
    constant.push_back(value.graph().tensor(value.id()).constant.has_value());
  }
  return constant;
}

std::vector<TensorId> operands_among(const Exprs& values, const std::vector<bool>& fixed) {
  std::vector<TensorId> ids;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!fixed[i]) ids.push_back(values[i].id());
  }
  return ids;
}

/// Takes every constant for fixed, and starts again without any that the body turns out to change.
Draft draft_body(const Exprs& values, std::vector<bool>& fixed, const Block& body) {
  for (;;) {
    Draft draft(values, fixed, body);
    require(draft.results.size() == values.size(), "a loop's body gives {} values for {}",
            draft.results.size(), values.size());
    const std::vector<bool> assumed = fixed;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!draft.returns_unchanged(i)) fixed[i] = false;
    }
    if (fixed == assumed) return draft;
  }
}

}  // namespace

Exprs branch(const Expr& condition, const Exprs& values, const Block& then,
             const Block& otherwise) {
  const std::vector<bool> fixed = constants_among(values);
  std::vector<TensorId> operands = operands_among(values, fixed);
  operands.insert(operands.begin(), condition.id());
  Attributes blocks{{"then", Draft(values, fixed, then).finish()},
                    {"else", Draft(values, fixed, otherwise).finish()}};

  Graph& graph = condition.graph();
  Exprs results;
  for (const TensorId id : graph.apply("core.if", std::move(operands), std::move(blocks))) {
    results.emplace_back(graph, id);
  }
  return results;
}

Exprs loop(const Exprs& values, const Block& condition, const Block& body) {
  std::vector<bool> fixed = constants_among(values);
  const Draft turn = draft_body(values, fixed, body);
  Attributes blocks{{"condition", Draft(values, fixed, condition).finish()},
                    {"body", turn.finish(fixed)}};

  Graph& graph = values.front().graph();
  const std::vector<TensorId> ids =
      graph.apply("core.while", operands_among(values, fixed), std::move(blocks));
  Exprs results = values;
  auto id = ids.begin();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (fixed[i]) continue;
    if (!turn.returns_unchanged(i)) results[i] = Expr(graph, *id);
    ++id;
  }
  return results;
}

}  // namespace mlasim::compose
