#include "kernels/golden/interpreter.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <set>

#include "kernels/core/parallel.hpp"
#include "kernels/graph/operator_table.hpp"
#include "testbench/support/one_node.hpp"
#include "testbench/support/random_graph.hpp"

namespace mlasim::testing {
namespace {

TEST_CASE("inputs that do not fit are refused") {
  const Graph graph = one_node("quantize", {int8({2})});
  CHECK_THROWS_WITH(golden::interpret(graph, {}), "0 inputs are given, but 1 are needed");
  CHECK_THROWS_WITH(golden::interpret(graph, std::vector{uint8({3}).tensor()}),
                    "input \"x\" must be int8 [2], not uint8 [3]");
}

TEST_CASE("random graphs use every operator, and few of their results are flat") {
  std::set<std::string_view> used;
  int results = 0;
  int flat = 0;
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    const Graph graph = random_graph(seed, {.float_edges = true});
    const std::vector<Tensor> values = golden::interpret(graph, random_inputs(graph, seed));
    for (const Node& node : graph.nodes()) {
      used.insert(node.op->name);
      const auto result = values[node.outputs.front()].to<float>();
      if (result.size() < 16) continue;
      ++results;
      if (std::ranges::min(result) == std::ranges::max(result)) ++flat;
    }
  }
  const auto is_tflite_primitive = [](const Operator& op) {
    return op.name.starts_with("tflite.") && op.shape_rule != nullptr;
  };
  CHECK(std::ssize(used) == std::ranges::count_if(operator_table(), is_tflite_primitive));
  CHECK(flat < results / 20);
}

TEST_CASE("results do not depend on the number of threads") {
  const Graph graph = random_graph(GENERATE(range(0U, 4U)), {.size = 24});
  const std::vector<Tensor> inputs = random_inputs(graph, 1);
  set_host_threads(1);
  const std::vector<Tensor> alone = golden::interpret(graph, inputs);
  set_host_threads(3);
  CHECK((golden::interpret(graph, inputs) == alone));
  set_host_threads(0);
}

TEST_CASE("a batch gives what its samples give one by one") {
  Dice dice(3);
  Graph graph;
  const Quantization unit{{1}, {0}};
  const auto constant = [&](const Shape& shape) {
    return graph.add_constant("c", dice.tensor(ElementType::kInt8, shape), {{1.0F / 256}, {0}});
  };
  const ResultInfo result{"y", ElementType::kInt8, unit};
  TensorId x = graph.add_input({"x", ElementType::kInt8, {1, 4, 4, 2}, unit});
  x = graph.add_node("tflite.conv_2d", {x, constant({3, 3, 3, 2})}, {}, result);
  x = graph.add_node("tflite.mul", {x, constant({3})}, {}, result);
  x = graph.add_node("tflite.reshape", {x}, {{"shape", Shape{1, 12}}}, result);
  x = graph.add_node("tflite.fully_connected", {x, constant({5, 12})}, {}, result);

  const Graph batched = with_batch(graph, 3);
  const Tensor samples = random_inputs(batched, 1).front();
  const Tensor together = golden::interpret(batched, std::vector{samples})[x];
  REQUIRE(together.shape() == Shape{3, 5});
  for (std::size_t i = 0; i < 3; ++i) {
    const Tensor sample(ElementType::kInt8, {1, 4, 4, 2}, samples.storage().slice(32 * i, 32));
    const Tensor alone = golden::interpret(graph, std::vector{sample})[x];
    CHECK(std::ranges::equal(alone.bytes(), together.bytes().subspan(5 * i, 5)));
  }
}

}  // namespace
}  // namespace mlasim::testing
