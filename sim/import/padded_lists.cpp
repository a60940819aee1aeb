#include "sim/import/padded_lists.hpp"

#include <fmt/format.h>

#include "kernels/graph/operator_table.hpp"

namespace mlasim {

std::vector<std::string> padded_list_notes(const Graph& graph) {
  std::vector<bool> is_read(graph.tensors().size());
  for (const Node& node : graph.nodes()) {
    if (node.op->name == "onnx.Identity") continue;  // It only names an output.
    for (const TensorId id : node.inputs) is_read[id] = true;
  }
  std::vector<std::string> notes;
  for (const Node& node : graph.nodes()) {
    const std::string_view op = node.op->name;
    if (op != "onnx.NonZero" && op != "onnx.NonMaxSuppression") continue;
    if (!is_read[node.outputs.at(0)] || is_read[node.outputs.at(1)]) continue;
    notes.push_back(
        fmt::format("{} pads \"{}\" with zeros, which later layers take for entries; only a run of "
                    "the ONNX file on .npy inputs gives its true results",
                    op, graph.tensor(node.outputs[0]).name));
  }
  return notes;
}

}  // namespace mlasim
