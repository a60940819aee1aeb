#include <atomic>

#include "kernels/core/custom_operators.hpp"
#include "kernels/core/error.hpp"
#include "kernels/golden/functions.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/control.hpp"

namespace mlasim::golden {
namespace {

bool is_true(const Tensor& condition) { return condition.bytes().front() != std::byte{}; }

std::vector<Tensor> branch(const Call& call) {
  const auto& taken = call.node.get<Subgraph>(is_true(call.inputs.front()) ? "then" : "else");
  return call.run(*taken, call.inputs.subspan(1));
}

std::vector<Tensor> loop(const Call& call) {
  const Graph& condition = *call.node.get<Subgraph>("condition");
  const Graph& body = *call.node.get<Subgraph>("body");
  // Another thread may take the turns away, to end a loop whose result nobody wants any more.
  const std::atomic_ref turns_left(call.interpreter->turns_left);
  std::vector<Tensor> values(call.inputs.begin(), call.inputs.end());
  for (std::int64_t turns = 0; is_true(call.run(condition, values).front()); ++turns) {
    require(turns_left-- > 0,
            "a loop is still running after {} turns; if it does end, raise --loop-limit", turns);
    values = call.run(body, values);
  }
  return values;
}

std::vector<Tensor> custom(const Call& call) {
  return run_custom(custom_call_of(call.graph, call.node), call.inputs);
}

}  // namespace

std::vector<Definition> control_definitions() {
  return {{"core.if", branch}, {"core.while", loop}, {"core.custom", custom}};
}

}  // namespace mlasim::golden
