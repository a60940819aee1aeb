#include "sim/cli/generation_request.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"
#include "sim/cli/directed_checks.hpp"
#include "sim/cli/language_options.hpp"
#include "sim/cli/pipeline_options.hpp"
#include "sim/cli/progress.hpp"
#include "sim/cli/quantize_commands.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/cli/trace_option.hpp"
#include "sim/run/generation.hpp"

namespace mlasim::cli {
namespace {

RunOptions checked_options(const Arguments& arguments) {
  arguments.forbid(
      joined({directed_options(), trace_options(), {{"dram-trace"}, {"dump-tensors"}, {"strict"}}}),
      "follows one program, but a language model has two; choose with --phase");
  arguments.forbid(run_quantize_options(), "does not apply to a language model; see --weights");
  arguments.forbid(joined({camera_options(),
                           normalization_options(),
                           {no_overlap_option(), arithmetic_option(), batch_option()},
                           {{"against"}, {"labels"}, {"top"}, {"custom"}, {"custom-cycles"}}}),
                   "does not apply to a language model");
  return chosen_options(arguments);
}

language::Tokens prompt_of(const Arguments& arguments) {
  const std::span<const std::string> given = arguments.texts("input");
  require(given.size() == 1, "--input is given {} times, but a language model has one prompt",
          given.size());
  for (const std::string_view name : {"tokens=", "prompt=", "input_ids="}) {
    if (given[0].starts_with(name)) return language::read_prompt(given[0].substr(name.size()));
  }
  return language::read_prompt(given[0]);
}

language::Model chosen_language_model(const Arguments& arguments) {
  language::Request request = chosen_request(arguments);
  if (arguments.has("input")) request.prompt = prompt_of(arguments);
  require(!arguments.has("tokens") || !arguments.has("frames"),
          "a language model's frames are its tokens, so give --tokens or --frames");
  request.tokens =
      arguments.integer(arguments.has("frames") ? "frames" : "tokens", 1, language::kMaxPositions);
  for (const std::string& text : arguments.texts("stop-token")) {
    std::ranges::copy(within("--stop-token", [&] { return language::parse_tokens(text); }),
                      std::back_inserter(request.stop_tokens));
  }
  return language::read_model(arguments.operand(), request);
}

}  // namespace

bool asks_for_generation(const Arguments& arguments) {
  return language::names_model(arguments.operand()) && !arguments.has("phase");
}

GenerationRequest::GenerationRequest(const Arguments& arguments, const Machine* default_machine)
    : options(checked_options(arguments)),
      publisher(arguments, options),
      model(chosen_language_model(arguments)),
      setup{.network = arguments.operand(),
            .machine = chosen_machine(arguments, default_machine),
            .notes = model.notes} {
  configure_host(arguments);
  if (model.has_values && model.has_seeded_prompt) setup.seed = model.seed;
  setup.energy = chosen_energy(arguments);
  if (!model.has_values && options.keep_outputs) {
    setup.notes.emplace_back("timing mode computes no values, so no tensors are written");
  }
}

RunResult GenerationRequest::run() const {
  ProgressLine progress;
  RunOptions with_progress = options;
  with_progress.on_progress = [&](double done) { progress.update(done); };
  return within(setup.network, [&] { return generate(model, setup.machine, with_progress); });
}

}  // namespace mlasim::cli
