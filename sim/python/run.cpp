#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <ostream>

#include "kernels/core/file.hpp"
#include "kernels/core/parallel.hpp"
#include "sim/cli/directed_checks.hpp"
#include "sim/cli/trace_option.hpp"
#include "sim/python/conversions.hpp"
#include "sim/python/finished_run.hpp"
#include "sim/python/interruptible.hpp"
#include "sim/python/options.hpp"
#include "sim/report/run_views.hpp"
#include "sim/run/input_files.hpp"
#include "sim/run/overlap.hpp"

namespace mlasim::python {
namespace {

/// What Python asks for that no option of the command says.
struct Wishes {
  std::optional<std::vector<Tensor>> arrays;
  std::optional<std::string> arithmetic;
  bool keep_tensors = false;
};

void grant(const Wishes& wishes, const cli::Arguments& arguments, cli::RunRequest& request) {
  RunOptions& options = request.options;
  const Graph* model = request.network.model();
  // Keeping tensors would stop a pipeline's frames from overlapping, and so change its cycles.
  const bool overlapped = request.network.compiled_for() == nullptr && overlaps(*model, options);
  options.capture_tensors = wishes.keep_tensors && !overlapped;
  options.keep_outputs = true;
  options.explain |= !arguments.has("brief");
  request.setup.arithmetic = wishes.arithmetic;
  if (wishes.arrays) {
    request.inputs = array_inputs(*wishes.arrays, request.network.inputs(), options.frames);
    request.setup.seed.reset();
  }
}

FinishedRun carry_out(const cli::Arguments& arguments, cli::RunRequest& request) {
  const std::unique_ptr<Probe> tracer = cli::chosen_tracer(arguments);
  if (tracer) request.options.probes.push_back(tracer.get());
  const cli::DirectedChecks checks(arguments, request);
  RunResult result = request.run();
  checks.judge(result);
  if (const auto path = arguments.text("timeline"); path && !result.fault) {
    write_file(*path, [&](std::ostream& out) { write_timeline(request.setup, result, out); });
  }
  return {std::move(request.setup), std::move(result)};
}

FinishedRun run_network(const Graph* graph, const Listing* program, const Machine& machine,
                        const std::optional<nb::list>& arrays, const nb::list& words,
                        std::optional<std::string> arithmetic, bool keep_tensors) {
  const cli::Arguments arguments = parse_options("run", words);
  Wishes wishes{.arithmetic = std::move(arithmetic), .keep_tensors = keep_tensors};
  if (arrays) {
    std::vector<Tensor>& tensors = wishes.arrays.emplace();
    for (const TensorInfo& input :
         program != nullptr ? inputs_of(program->program) : inputs_of(*graph)) {
      tensors.push_back(to_input((*arrays)[tensors.size()], input));
    }
  }
  return interruptibly([&] {
    const std::string name = arguments.operand();
    const auto model = graph != nullptr ? std::optional(*graph) : std::nullopt;
    cli::RunRequest request(
        arguments,
        program != nullptr ? cli::Network(name, *program, model) : cli::Network(name, *graph),
        machine);
    grant(wishes, arguments, request);
    return carry_out(arguments, request);
  });
}

template <auto kView>
nb::str view(const FinishedRun& run) {
  return to_str(interruptibly([&] { return kView(run.setup, run.result); }));
}

nb::object failure(const FinishedRun& run) {
  const std::optional<std::string> text = failure_text(run.result);
  return text ? nb::object(to_str(*text)) : nb::none();
}

nb::list tensors(const FinishedRun& run) {
  return to_list(run.result.tensors, [](const CapturedTensor& tensor) {
    return nb::make_tuple(to_python(tensor.info), to_array(tensor.value));
  });
}

}  // namespace

void bind_run(nb::module_& module) {
  nb::class_<FinishedRun>(module, "Run")
      .def("outputs", [](const FinishedRun& run) { return to_list(run.result.outputs, to_array); })
      .def("tensors", tensors)
      .def("machine", [](const FinishedRun& run) { return run.setup.machine; })
      .def("faulted", [](const FinishedRun& run) { return run.result.fault.has_value(); })
      .def("failure", failure)
      .def("json", view<report_json>)
      .def("text", view<report_text>)
      .def("html", view<report_page>)
      .def("csv", view<layers_csv>);
  module.def("run", run_network, nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg().none(),
             nb::arg(), nb::arg().none(), nb::arg());
  module.def("write_text", [](const std::filesystem::path& path, const std::string& text) {
    run_interruptibly([&] { write_file(path, [&](std::ostream& out) { out << text; }); });
  });
  module.def("set_threads", set_host_threads);
}

}  // namespace mlasim::python
