// A model that imports, and is small, is also compiled and run against the golden model.

#include "isa/machine/description.hpp"
#include "sim/import/model.hpp"
#include "sim/import/scalesim/topology.hpp"
#include "sim/import/tflite/import.hpp"
#include "sim/import/tosa/import.hpp"
#include "sim/run/run.hpp"
#include "testbench/fuzz/targets/target.hpp"

namespace mlasim::fuzz {
namespace {

/// Elements and multiply-accumulates that a sanitized run gets through in a fraction of a second.
constexpr double kMostWork = 20'000;

double size_of_shape(const Shape& shape) {
  double size = 1;
  for (const std::int64_t extent : shape) size *= static_cast<double>(extent);
  return size;
}

/// A node costs as much as some hundred elements, since it must be compiled.
double work_of(const Graph& graph) {
  constexpr double kNode = 100;
  double work = 0;
  for (const GraphTensor& tensor : graph.tensors()) work += size_of_shape(tensor.shape);
  for (const Node& node : graph.nodes()) {
    work += kNode + (node.expansion ? work_of(*node.expansion) : 0);
    for (const auto& [name, value] : node.attributes) {
      const auto* inner = std::get_if<Subgraph>(&value);
      if (inner != nullptr && *inner) work += work_of(**inner);
    }
  }
  return work;
}

void exercise(const Graph& graph) {
  if (work_of(graph) > kMostWork) return;
  static const Machine machine = load_preset("small");
  const InputSource inputs = random_inputs_for(graph, 0);
  const auto run_in = [&](Mode mode) {
    return run(graph, machine, inputs, {.mode = mode, .loop_limit = 2000});
  };
  const RunResult golden = run_in(Mode::kGolden);
  const RunResult compiled = run_in(Mode::kFunctional);
  if (!golden.unpredictable.empty()) return;
  if (compiled.fault) {
    return expect(compiled.fault->kind == FaultKind::kRunaway,
                  "a compiled program has no fault: " + compiled.fault->message);
  }
  expect(compiled.outputs == golden.outputs, "the program agrees with the golden model");
}

void read_topology(std::string_view text) {
  double work = 0;
  for (const auto& [line, layer] : scalesim::read_layers(text)) {
    work += size_of_shape(layer.input) + size_of_shape(layer.weights);
  }
  if (work <= kMostWork) exercise(scalesim::import_topology(text, Arithmetic::kTfliteMicro));
}

void read_tflite(std::string_view bytes) {
  const auto arithmetic = static_cast<Arithmetic>(bytes.size() % names(Arithmetic{}).size());
  exercise(tflite::import_model(copy_of(bytes), arithmetic));
}

void read_tosa(std::string_view bytes) { exercise(tosa::import_flatbuffer(copy_of(bytes), {})); }

void read_onnx(std::string_view bytes) {
  exercise(load_model(scratch_file("model.onnx", bytes).string()));
}

void read_graph(std::string_view text) {
  exercise(load_model(scratch_file("model.graph", text).string()));
}

}  // namespace

std::vector<Target> model_targets() {
  return {{"graph", read_graph},
          {"topology", read_topology},
          {"tflite", read_tflite},
          {"onnx", read_onnx},
          {"tosa", read_tosa}};
}

}  // namespace mlasim::fuzz
