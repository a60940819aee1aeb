#include "sim/cli/generation_request.hpp"
#include "sim/python/conversions.hpp"
#include "sim/python/finished_run.hpp"
#include "sim/python/interruptible.hpp"
#include "sim/python/options.hpp"

namespace mlasim::python {
namespace {

/// Gives the run, and what its outputs are.
nb::tuple generate_tokens(const Machine& machine, const nb::list& words) {
  const cli::Arguments arguments = parse_options("run", words);
  FinishedRun run = interruptibly([&] {
    cli::GenerationRequest request(arguments, &machine);
    request.options.keep_outputs = true;
    request.options.explain = !arguments.has("brief");
    RunResult result = request.run();
    return FinishedRun{std::move(request.setup), std::move(result)};
  });
  nb::list outputs;
  for (const Tensor& output : run.result.outputs) {
    const char* name = output.type() == ElementType::kInt32 ? "tokens" : "logits";
    outputs.append(to_python(TensorInfo{name, output.type(), output.shape()}));
  }
  return nb::make_tuple(std::move(run), outputs);
}

}  // namespace

void bind_language(nb::module_& module) { module.def("generate", generate_tokens); }

}  // namespace mlasim::python
