#include "sim/import/model.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/graph_text/import.hpp"
#include "sim/import/language/model.hpp"
#include "sim/import/onnx/import.hpp"
#include "sim/import/scalesim/topology.hpp"
#include "sim/import/tflite/import.hpp"
#include "sim/import/tosa/import.hpp"
#include "sim/import/workloads/workloads.hpp"
#include "sim/import/workloads/yolo.hpp"

namespace mlasim {
namespace {

struct Workload {
  std::string_view name;
  Graph (*build)(Arithmetic arithmetic);
};

constexpr std::array kWorkloads = {Workload{"resnet50", workloads::resnet50},
                                   Workload{"mobilenet_v2", workloads::mobilenet_v2},
                                   Workload{"transformer", workloads::transformer}};

}  // namespace

std::vector<std::string_view> builtin_workloads() {
  std::vector<std::string_view> all(kWorkloads.size());
  std::ranges::transform(kWorkloads, all.begin(), &Workload::name);
  all.push_back(workloads::kYolo);
  return all;
}

Graph load_model(std::string_view name_or_path, Arithmetic arithmetic, const ShapeHints& hints) {
  const auto* workload = std::ranges::find(kWorkloads, name_or_path, &Workload::name);
  if (workload != kWorkloads.end()) return workload->build(arithmetic);
  if (name_or_path == workloads::kYolo) return workloads::yolo(arithmetic, hints);

  require(!language::names_model(name_or_path), "{}: {}", name_or_path, language::kTwoNetworks);
  if (boost::iends_with(name_or_path, ".graph")) return graph_text::import_graph(name_or_path);

  const SharedBytes bytes = map_file(name_or_path);
  return within(name_or_path, [&] {
    const auto is = [&](const char* extension) {
      return boost::iends_with(name_or_path, extension);
    };
    if (is(".tosa")) return tosa::import_flatbuffer(bytes, hints);
    if (is(".mlir")) return tosa::import_mlir(name_or_path, hints);
    if (is(".onnx")) return onnx::import_model(name_or_path, hints);
    if (scalesim::names_topology(name_or_path)) {
      return scalesim::import_topology(as_text(bytes.span()), arithmetic);
    }
    return tflite::import_model(bytes, arithmetic);
  });
}

}  // namespace mlasim
