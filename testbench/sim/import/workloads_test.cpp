#include <algorithm>
#include <catch2/catch.hpp>

#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/operator_table.hpp"
#include "kernels/graph/parameters.hpp"
#include "sim/import/model.hpp"
#include "testbench/support/dice.hpp"

namespace mlasim::testing {
namespace {

TEST_CASE("the workloads have as many multiply-accumulates as the trained networks") {
  const auto [name, expected] = GENERATE(table<std::string, std::int64_t>(
      {{"resnet50", 4'089'184'256}, {"mobilenet_v2", 300'774'272}}));
  const Graph graph = load_model(name);
  std::int64_t macs = 0;
  for (const Node& node : graph.nodes()) macs += mac_count(graph, node);
  CHECK(macs == expected);
  CHECK(with_batch(graph, 4).tensor(graph.outputs().front()).shape == Shape{4, 1000});
}

TEST_CASE("the transformer has an encoder's multiply-accumulates") {
  constexpr std::int64_t kTokens = 128;
  constexpr std::int64_t kWidth = 384;
  const Graph graph = load_model("transformer");
  std::int64_t macs = 0;
  for (const Node& node : graph.nodes()) macs += mac_count(graph, node);
  // Each layer has four square matrices and two of four times that, then scores and their use.
  CHECK(macs == 6 * kTokens * (12 * kWidth * kWidth + 2 * kTokens * kWidth));
  const Graph batched = with_batch(graph, 2);
  CHECK(batched.tensor(batched.outputs().front()).shape == Shape{2, kTokens, kWidth});
}

TEST_CASE("yolo has the parameters and operations that Ultralytics publishes for YOLOv8") {
  const auto [size, parameters, gigaflops] =
      GENERATE(table<int, std::int64_t, double>({{0, 3'157'200, 8.7},
                                                 {1, 11'166'560, 28.6},
                                                 {2, 25'902'640, 78.9},
                                                 {3, 43'691'520, 165.2},
                                                 {4, 68'229'648, 257.8}}));
  const Graph graph =
      load_model("yolo", Arithmetic::kTfliteMicro, {.dimensions = {{"size", size}}});
  std::int64_t counted = 16;  // The numbers of the head's bins.
  std::int64_t macs = 0;
  for (const Node& node : graph.nodes()) {
    macs += mac_count(graph, node);
    if (node.op->name != "tflite.conv_2d") continue;
    // Before batch normalization is folded into a bias, it has two parameters for each channel.
    const Shape& weights = graph.tensor(node.inputs[1]).shape;
    const bool is_normalized = !graph.tensor(node.outputs[0]).name.ends_with("logits");
    counted += element_count(weights) + weights[0] * (is_normalized ? 2 : 1);
  }
  CHECK(counted == parameters);
  // Their figure is rounded to a tenth, and also counts the upsampling and the bins' means.
  CHECK(2e-9 * static_cast<double>(macs) == Approx(gigaflops - 0.005).margin(0.05));
}

TEST_CASE("every layer of a workload uses its range, and depends on the input") {
  const std::string_view name = GENERATE(from_range(builtin_workloads()));
  ShapeHints hints;
  if (name == "yolo") hints.dimensions = {{"resolution", 320}};
  const Graph graph = load_model(name, Arithmetic::kTfliteMicro, hints);
  const Shape& shape = graph.tensor(graph.inputs().front()).shape;
  Dice dice(5);
  const auto run = [&] {
    return golden::interpret(graph, std::vector{dice.tensor(ElementType::kInt8, shape)});
  };
  const std::vector<Tensor> first = run();
  const std::vector<Tensor> second = run();
  for (const Node& node : graph.nodes()) {
    const TensorId id = node.outputs.front();
    if (graph.tensor(id).type != ElementType::kInt8) continue;
    CAPTURE(graph.tensor(id).name);
    const auto all = first[id].elements<std::int8_t>();
    const auto values = all.first(std::min<std::size_t>(all.size(), 10000));
    // Few of a detector's scores are far from 0, so it takes all of them to show their range.
    const auto spread = graph.tensor(id).name == "head/scores" ? all : values;
    CHECK(std::ranges::max(spread) - std::ranges::min(spread) > 16);
    CHECK(std::ranges::count(values, 127) < std::ssize(values) / 20);
    CHECK((first[id] != second[id]));
  }
}

TEST_CASE("a model that cannot be had is refused by name") {
  CHECK_THROWS_WITH(load_model("missing.tflite"), Catch::Contains("missing.tflite"));
  CHECK_THROWS_WITH(load_model(MLASIM_SOURCE_DIR "/LICENSE"),
                    Catch::Contains("LICENSE: not a TFLite model"));
}

}  // namespace
}  // namespace mlasim::testing
