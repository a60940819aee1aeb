#include "sim/cli/commands.hpp"
#include "sim/cli/directed_checks.hpp"
#include "sim/cli/generation_request.hpp"
#include "sim/cli/language_options.hpp"
#include "sim/cli/quantize_commands.hpp"
#include "sim/cli/run_request.hpp"
#include "sim/cli/trace_option.hpp"

namespace mlasim::cli {
namespace {

ExitStatus run_network(const Arguments& arguments) {
  if (asks_for_generation(arguments)) {
    const GenerationRequest request(arguments);
    return request.publisher.publish(request.setup, request.run());
  }
  require_room_for_phase(arguments);
  std::vector<std::string> notes;
  const std::optional<ReadyModel> quantized = quantized_for_run(arguments, notes);
  RunRequest request(arguments, nullptr, quantized ? &*quantized : nullptr);
  request.setup.notes.insert(request.setup.notes.end(), notes.begin(), notes.end());
  return carry_out(arguments, request);
}

}  // namespace

ExitStatus carry_out(const Arguments& arguments, RunRequest& request) {
  const std::unique_ptr<Probe> tracer = chosen_tracer(arguments);
  if (tracer) request.options.probes.push_back(tracer.get());
  DirectedChecks checks(arguments, request);

  RunResult result = request.run();
  checks.judge(result);
  const ExitStatus status = request.publisher.publish(request.setup, result);
  checks.show();
  return status;
}

Command run_command() {
  return {.name = "run",
          .operand = "MODEL|PROGRAM",
          .summary = "Runs a network on the modelled chip, and checks it against the golden model.",
          .options = joined({run_options(), generation_options(), run_quantize_options(),
                             directed_options(), publish_options(), trace_options()}),
          .run = run_network};
}

}  // namespace mlasim::cli
