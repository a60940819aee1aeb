// Graphs from files, and from other graphs.

#include <nanobind/stl/optional.h>

#include <algorithm>

#include "kernels/core/error.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/custom_options.hpp"
#include "sim/cli/pipeline_options.hpp"
#include "sim/cli/quantize_commands.hpp"
#include "sim/cli/sample_folder.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/python/conversions.hpp"
#include "sim/python/interruptible.hpp"
#include "sim/python/options.hpp"
#include "sim/report/page.hpp"

namespace mlasim::python {
namespace {

std::optional<GivenArray> given_array(nb::handle array, const TensorInfo& input) {
  if (array.is_none()) return std::nullopt;
  GivenArray given;
  for (const nb::handle extent : array.attr("shape")) {
    given.shape.push_back(nb::cast<std::int64_t>(extent));
  }
  if (std::ranges::count(given.shape, 0) == 0) given.values = to_input(array, input);
  return given;
}

/// `arrange` takes the inputs' descriptions, and gives an array or None for each.
cli::GivenArrays arrays_from(nb::handle arrange) {
  if (arrange.is_none()) return {};
  return [arrange](std::span<const TensorInfo> inputs) {
    const nb::gil_scoped_acquire locked;
    std::vector<std::optional<GivenArray>> arrays;
    for (const nb::handle array : arrange(to_list(inputs, to_python))) {
      arrays.push_back(given_array(array, inputs[arrays.size()]));
    }
    return arrays;
  };
}

nb::tuple load_graph(const nb::list& words, nb::handle arrange) {
  const cli::Arguments arguments = parse_options("run", words);
  const cli::GivenArrays given = arrays_from(arrange);
  EmptyOutputs empty;
  Graph graph = interruptibly([&] {
    cli::load_custom_operators(arguments);
    if (arguments.has("camera")) return cli::chosen_pipeline(arguments, arguments.operand());
    cli::require_camera(arguments);
    return cli::chosen_model(arguments, arguments.operand(), &empty, given);
  });
  nb::dict empty_outputs;
  for (const auto& [position, output] : empty) {
    empty_outputs[nb::int_(position)] = to_python(output);
  }
  return nb::make_tuple(std::move(graph), to_str(cli::arithmetic_name(arguments)), empty_outputs);
}

nb::list load_option_names() {
  return to_list(cli::convert_command().options,
                 [](const cli::Option& option) { return to_str(option.name); });
}

quantize::Samples samples_from(const nb::list& stacks, const Graph& graph) {
  std::vector<std::vector<Tensor>> all;
  for (const nb::handle stack : stacks) {
    std::vector<Tensor>& arrays = all.emplace_back();
    for (const nb::handle array : stack) arrays.push_back(to_tensor(array));
  }
  return interruptibly([&] { return cli::samples_of(all, inputs_of(graph)); });
}

nb::tuple quantize_graph(const Graph& graph, const Machine& machine,
                         const std::optional<nb::list>& stacks, const nb::list& words) {
  const cli::Arguments arguments = parse_options("quantize", words);
  std::optional<quantize::Samples> samples;
  if (stacks) samples = within("samples", [&] { return samples_from(*stacks, graph); });
  cli::QuantizedModel model = interruptibly([&] {
    return cli::quantize_as_asked(arguments, graph, machine, samples ? &*samples : nullptr);
  });
  return nb::make_tuple(std::move(model.graph), to_str(model.json),
                        to_str(model.text + model.explanations),
                        to_str(page_text(Page::kQuantize, {model.json})), to_str(model.csv));
}

}  // namespace

void bind_model(nb::module_& module) {
  module.def("load_graph", load_graph, nb::arg(), nb::arg().none());
  module.def("load_option_names", load_option_names);
  module.def("quantize", quantize_graph, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("with_batch", [](const Graph& graph, std::int64_t batch) {
    return interruptibly([&] { return with_batch(graph, batch); });
  });
}

}  // namespace mlasim::python
