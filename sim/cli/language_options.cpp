#include "sim/cli/language_options.hpp"

#include "kernels/core/error.hpp"
#include "sim/cli/run_request.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/run/generation.hpp"

namespace mlasim::cli {

std::vector<Option> language_options() {
  const language::Request defaults;
  return {{"weights", "TYPE", "of a language model: " + choices_help(defaults.weights)},
          {"cache", "TYPE", "of its keys and values: " + choices_help(defaults.cache)},
          {"phase", "NAME", "take only its prefill or decode, as an ordinary network"}};
}

std::vector<Option> generation_options() {
  return {{"tokens", "N", "how many a language model generates (default 8; in timing mode 2)"},
          {"stop-token", "ID...", "end early after this one"}};
}

language::Request chosen_request(const Arguments& arguments) {
  const language::Request defaults;
  return {.dimensions = chosen_dimensions(arguments),
          .weights = arguments.choice("weights", defaults.weights),
          .cache = arguments.choice("cache", defaults.cache),
          .seed = chosen_seed(arguments),
          .has_values = has_values(chosen_mode(arguments))};
}

std::optional<Graph> chosen_phase(const Arguments& arguments, const std::string& path) {
  if (!language::names_model(path)) {
    arguments.forbid(joined({language_options(), generation_options()}),
                     fmt::format("is for a language model, which {} is not", path));
    return std::nullopt;
  }
  require(arguments.has("phase"), "{}: {}", path, language::kTwoNetworks);
  arguments.forbid({"tokens", "stop-token", "batch", "arithmetic", "camera", "quantize"},
                   "does not apply to a language model's --phase");
  const auto phase = arguments.choice("phase", language::Phase::kDecode);
  return network_of(language::read_model(path, chosen_request(arguments)), phase);
}

void require_room_for_phase(const Arguments& arguments) {
  const std::string path = arguments.operand();
  if (!language::names_model(path) || !has_program(chosen_mode(arguments))) return;
  const language::Sizes sizes = language::read_model(path, chosen_request(arguments)).sizes;
  const Machine machine = chosen_machine(arguments);
  within(path, [&] { require_room(sizes, machine); });
}

}  // namespace mlasim::cli
