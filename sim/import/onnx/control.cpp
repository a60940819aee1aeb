// If, Loop and Scan. What constants decide is written out; the rest the machine decides.

#include "kernels/graph/compose/control.hpp"

#include <algorithm>

#include "sim/import/onnx/walk.hpp"

namespace mlasim::onnx {
namespace {

using compose::Expr;
using compose::Exprs;
using enum ElementType;

/// A loop that has to be written out may turn this often, and one that need not is, up to that.
constexpr std::int64_t kMaxWrittenTurns = 4096;
constexpr std::int64_t kShortLoop = 16;

const FileGraph& graph_of(const FileAttributes& attributes, const std::string& name) {
  require(attributes.graphs.contains(name), "it needs the graph '{}'", name);
  return *attributes.graphs.at(name);
}

Exprs exprs_of(Builder& builder, const Values& values) {
  Exprs exprs;
  for (const Value& value : values) exprs.emplace_back(builder.graph(), builder.tensor_of(value));
  return exprs;
}

Values values_of(const Builder& builder, const Exprs& exprs) {
  Values values;
  for (const Expr& expr : exprs) values.push_back(builder.value_of(expr.id()));
  return values;
}

/// The computed values that graphs read from around them, which are handed in as last operands.
class Captures {
 public:
  Captures(const Scope& scope, const std::vector<const FileGraph*>& graphs) : scope_(scope) {
    for (const FileGraph* graph : graphs) {
      for (const std::string& name : graph->captures) {
        const Value value = scope.builder.decoded(scope.at(name));
        require(!value.items, "a sequence cannot enter a graph that is decided at run time");
        (value.id ? computed_ : constant_)[name] = value;
      }
    }
  }

  Exprs after(Values own) const {
    for (const auto& [name, value] : computed_) own.push_back(value);
    return exprs_of(scope_.builder, own);
  }

  Scope scope_within(Builder& inner, const Exprs& operands) const {
    Scope scope = scope_.nested(inner);
    scope.values.insert(constant_.begin(), constant_.end());
    auto operand = operands.end() - std::ssize(computed_);
    for (const auto& [name, value] : computed_) {
      scope.values[name] = inner.value_of(operand++->id());
    }
    return scope;
  }

 private:
  const Scope& scope_;
  std::map<std::string, Value> computed_;
  std::map<std::string, Value> constant_;
};

bool holds(Builder& builder, const Value& condition) {
  require(condition.size() == 1, "the condition has {} elements, not one", condition.size());
  return builder.integers(condition).front() != 0;
}

Values machine_branch(const Scope& scope, const Value& condition, const FileGraph& then,
                      const FileGraph& otherwise) {
  const Captures captures(scope, {&then, &otherwise});
  const auto block = [&](const FileGraph& graph) {
    return [&](const Exprs& operands) {
      Builder inner(operands.front().graph());
      return exprs_of(inner, walk(captures.scope_within(inner, operands), graph, {}));
    };
  };
  const Exprs operands = captures.after({condition});
  return values_of(scope.builder,
                   compose::branch(operands.front(), operands, block(then), block(otherwise)));
}

Values branch(const Scope& scope, const Step& step, const FileAttributes& attributes) {
  const FileGraph& then = graph_of(attributes, "then_branch");
  const FileGraph& otherwise = graph_of(attributes, "else_branch");
  const Value condition = scope.builder.reshaped(step.input(0), {});
  try {
    if (!condition.constant) return machine_branch(scope, condition, then, otherwise);
  } catch (const InputError&) {
    // The branches differ in shape, or only one suits the inputs. So the condition fixes shapes.
    if (!scope.builder.can_settle(condition)) throw;
  }
  return walk(scope.nested(scope.builder), holds(scope.builder, condition) ? then : otherwise, {});
}

/// The turn's number, whether to go on, and what the loop carries.
Values first_state(const Scope& scope, const Step& step) {
  Values state = {scalar_value(kInt64, 0),
                  scope.builder.reshaped(step.optional(1).value_or(scalar_value(kBool, 1)), {})};
  for (std::size_t i = 2; i < step.inputs.size(); ++i) state.push_back(step.input(i));
  return state;
}

/// The state after one turn, and then what the turn adds to the scanned outputs.
Values turn(const Scope& scope, const Step& step, const FileGraph& body, const Values& state) {
  Values made = walk(scope, body, {state.begin(), state.end()});
  require(made.size() + 1 >= state.size(), "the body has too few outputs");
  made.front() = step.has(1) ? scope.builder.reshaped(made.front(), {}) : state[1];
  made.insert(made.begin(), call(scope.builder, "Add", {state[0], scalar_value(kInt64, 1)},
                                 step.name() + "/turn"));
  return made;
}

Value stacked(Builder& builder, const Values& parts, std::int64_t axis, const std::string& name) {
  require(!parts.empty(), "it never turns, so \"{}\" has no shape", name);
  Operands slices;
  for (const Value& part : parts) {
    slices.emplace_back(call(builder, "Unsqueeze", {part, list_value({axis})}, part.name));
  }
  return call(builder, "Concat", slices, name, {{"axis", axis}});
}

Values written_out_loop(const Scope& scope, const Step& step, const FileGraph& body) {
  Builder& builder = scope.builder;
  const std::int64_t limit = step.has(0)
                                 ? builder.integers(builder.reshaped(step.input(0), {})).at(0)
                                 : kMaxWrittenTurns + 1;
  Values state = first_state(scope, step);
  std::vector<Values> scanned(body.outputs.size() + 1 - state.size());
  for (std::int64_t i = 0; i < limit && holds(builder, state[1]); ++i) {
    require(i < kMaxWrittenTurns, "it must be written out, but turns over {} times",
            kMaxWrittenTurns);
    const Values made = turn(scope.nested(builder), step, body, state);
    std::copy_n(made.begin(), state.size(), state.begin());
    for (std::size_t j = 0; j < scanned.size(); ++j) scanned[j].push_back(made[state.size() + j]);
  }
  Values results(state.begin() + 2, state.end());
  for (std::size_t j = 0; j < scanned.size() && results.size() < step.outputs.size(); ++j) {
    results.push_back(stacked(builder, scanned[j], 0, step.outputs[results.size()]));
  }
  return results;
}

Values machine_loop(const Scope& scope, const Step& step, const FileGraph& body) {
  const Captures captures(scope, {&body});
  Values own = first_state(scope, step);
  const std::int64_t count = std::ssize(own);
  if (step.has(0)) own.push_back(scope.builder.reshaped(step.input(0), {}));
  const auto goes_on = [&](const Exprs& values) {
    return Exprs{step.has(0) ? values[1] & (values[0] < values[count]) : values[1]};
  };
  const auto next = [&](const Exprs& values) {
    Builder inner(values.front().graph());
    const Values state = values_of(inner, {values.begin(), values.begin() + count});
    Exprs made = exprs_of(inner, turn(captures.scope_within(inner, values), step, body, state));
    made.insert(made.end(), values.begin() + count, values.end());
    return made;
  };
  const Exprs last = compose::loop(captures.after(own), goes_on, next);
  return values_of(scope.builder, {last.begin() + 2, last.begin() + count});
}

/// Whether the body hands its condition on, or gives a constant.
bool keeps_going(const FileGraph& body) {
  const std::string& condition = body.outputs.front();
  return condition == body.inputs.at(1) || body.initializers.contains(condition) ||
         std::ranges::any_of(body.nodes, [&](const FileNode& node) {
           return node.outputs == std::vector{condition} &&
                  (node.op == "Constant" || node.inputs == std::vector{body.inputs[1]});
         });
}

Values loop(const Scope& scope, const Step& step, const FileAttributes& attributes) {
  const FileGraph& body = graph_of(attributes, "body");
  const Values state = first_state(scope, step);
  require(body.inputs.size() == state.size() && body.outputs.size() + 1 >= state.size(),
          "the body's inputs and outputs do not fit the loop's");
  const bool scans = body.outputs.size() + 1 > state.size();
  const bool changes_shape = std::ranges::any_of(
      state, [](const Value& value) { return value.items != nullptr || value.empty(); });
  const bool is_short = step.has(0) && step.input(0).constant && state[1].constant &&
                        step.input(0).constant->reals().front() <= kShortLoop &&
                        (!step.has(1) || keeps_going(body));
  if (scans || changes_shape || is_short) return written_out_loop(scope, step, body);
  try {
    return machine_loop(scope, step, body);
  } catch (const InputError&) {
    // Its shapes may depend on the turn.
    if (!scope.builder.can_settle(state[1])) throw;
  }
  return written_out_loop(scope, step, body);
}

Values scan(const Scope& scope, const Step& step, const FileAttributes& attributes) {
  require(scope.opset >= 9, "the Scan of opset 8, with its batch, is not supported");
  Builder& builder = scope.builder;
  const FileGraph& body = graph_of(attributes, "body");
  const std::int64_t sources = step.integer("num_scan_inputs", 0);
  const std::int64_t carried = std::ssize(step.inputs) - sources;
  require(sources >= 1 && carried >= 0 && std::ssize(body.outputs) >= carried &&
              step.outputs.size() <= body.outputs.size(),
          "the body's inputs and outputs do not fit the scan's");
  const auto setting = [&](const char* key, std::size_t i) {
    const Shape values = step.find<Shape>(key).value_or(Shape{});
    return i < values.size() ? values[i] : 0;
  };
  const std::int64_t turns = step.input(carried).extent(setting("scan_input_axes", 0));
  require(turns <= kMaxWrittenTurns, "it turns over {} times", kMaxWrittenTurns);

  Values state;
  for (std::int64_t i = 0; i < carried; ++i) state.push_back(step.input(i));
  std::vector<Values> scanned(body.outputs.size() - carried);
  for (std::int64_t t = 0; t < turns; ++t) {
    Operands arguments(state.begin(), state.end());
    for (std::int64_t i = 0; i < sources; ++i) {
      const std::int64_t at = setting("scan_input_directions", i) != 0 ? turns - 1 - t : t;
      arguments.emplace_back(
          call(builder, "Gather", {step.input(carried + i), scalar_value(kInt64, at)},
               step.name() + "/slice", {{"axis", setting("scan_input_axes", i)}}));
    }
    const Values made = walk(scope.nested(builder), body, arguments);
    std::copy_n(made.begin(), carried, state.begin());
    for (std::size_t j = 0; j < scanned.size(); ++j) scanned[j].push_back(made[carried + j]);
  }
  for (std::size_t j = 0; state.size() < step.outputs.size(); ++j) {
    if (setting("scan_output_directions", j) != 0) std::ranges::reverse(scanned[j]);
    state.push_back(
        stacked(builder, scanned[j], setting("scan_output_axes", j), step.outputs[state.size()]));
  }
  return state;
}

}  // namespace

Values translate_control(const Scope& scope, Step& step, const FileAttributes& attributes) {
  if (step.op == "If") return branch(scope, step, attributes);
  return step.op == "Loop" ? loop(scope, step, attributes) : scan(scope, step, attributes);
}

}  // namespace mlasim::onnx
