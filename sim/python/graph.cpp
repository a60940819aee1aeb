#include "kernels/graph/graph.hpp"

#include <nanobind/stl/filesystem.h>

#include "kernels/graph/operator_table.hpp"
#include "sim/import/graph_text/import.hpp"
#include "sim/python/bindings.hpp"
#include "sim/python/conversions.hpp"
#include "sim/python/interruptible.hpp"

namespace mlasim::python {
namespace {

nb::list describe(const Graph& graph, const std::vector<TensorId>& ids) {
  return to_list(ids, [&](TensorId id) { return to_python(graph.tensor(id)); });
}

nb::list layers(const Graph& graph) {
  return to_list(graph.nodes(), [&](const Node& node) {
    return nb::make_tuple(to_str(node.op->name), describe(graph, node.inputs),
                          describe(graph, node.outputs));
  });
}

void save(const Graph& graph, const std::filesystem::path& path) {
  run_interruptibly([&] { graph_text::save_graph(graph, path); });
}

}  // namespace

// No method changes a graph, so threads may share one.
void bind_graph(nb::module_& module) {
  nb::class_<Graph>(module, "Graph")
      .def("inputs", [](const Graph& graph) { return describe(graph, graph.inputs()); })
      .def("outputs", [](const Graph& graph) { return describe(graph, graph.outputs()); })
      .def("layers", layers)
      .def("save", save);
}

}  // namespace mlasim::python
