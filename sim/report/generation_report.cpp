#include "sim/report/generation_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sim/run/generation.hpp"
#include "sim/run/ledger.hpp"
#include "sim/run/totals.hpp"

namespace mlasim {
namespace {

/// None unless a decode step was timed.
std::optional<double> tokens_per_second(const RunSetup& setup, const RunResult& result) {
  if (!result.timed() || result.generation->decode_steps == 0) return std::nullopt;
  return frames_per_second(setup, result);
}

struct StepCost {
  double microjoules = 0;
  double gb_per_s = 0;
};

/// The mean of the decode steps, if any was timed.
std::optional<StepCost> step_cost(const RunSetup& setup, const RunResult& result) {
  if (!tokens_per_second(setup, result)) return std::nullopt;
  const LayerResult& decode = result.generation->decode;
  const auto bytes = decode.actions[Action::kDramRead] + decode.actions[Action::kDramWritten];
  return StepCost{setup.energy.microjoules(decode.actions) / result.generation->decode_steps,
                  static_cast<double>(bytes) / setup.microseconds(decode.share) / 1e3};
}

double megabytes(std::int64_t bytes) { return static_cast<double>(bytes) / 1e6; }

std::string model_line(const language::Model& model) {
  const language::Sizes& sizes = model.sizes;
  return fmt::format(
      "{} of {:.1f} M parameters: {:.1f} MB of {} weights, {:.1f} MB of {} cache for {} tokens\n",
      model.config.model_type, static_cast<double>(sizes.parameters) / 1e6,
      megabytes(sizes.weight_bytes), name_of(model.format.type), megabytes(sizes.cache_bytes),
      name_of(model.cache), model.context);
}

std::string limit_phrase(const LayerResult& phase) {
  return phase.bound ? fmt::format(", limited by {}", name_of(*phase.bound)) : "";
}

std::string without_block_number(std::string name) {
  constexpr std::string_view kBlocks = "layers.";
  const std::size_t found = name.find(kBlocks);
  if (found == std::string::npos) return name;
  const std::size_t number = found + kBlocks.size();
  name.replace(number, name.find('.', number) - number, "*");
  return name;
}

void add_deviation(Deviation& sum, const Deviation& part) {
  sum.signal += part.signal;
  sum.noise += part.noise;
  sum.largest = std::max(sum.largest, part.largest);
}

}  // namespace

void add_generation(json::object& report, const RunSetup& setup, const RunResult& result) {
  const Generation& generation = *result.generation;
  const language::Model& model = generation.model;
  report["time_to_first_token_us"] =
      if_measured(result.timed(), setup.microseconds(result.latency));
  report["tokens_per_second"] = or_null(tokens_per_second(setup, result));
  report["dram_bound_tokens_per_second"] =
      if_measured(result.timed(), dram_bound_tokens_per_second(model.sizes, setup.machine));
  const std::optional<StepCost> step = step_cost(setup, result);
  report["energy_per_token_uj"] = step ? json::value(step->microjoules) : nullptr;
  report["decode_gb_per_s"] = step ? json::value(step->gb_per_s) : nullptr;
  report["decode_bound"] = or_null(generation.decode.bound);
  report["model_type"] = model.config.model_type;
  report["parameters"] = model.sizes.parameters;
  report["weight_type"] = name_of(model.format.type);
  report["weight_bytes"] = model.sizes.weight_bytes;
  report["weight_bytes_per_token"] = model.sizes.streamed_bytes;
  report["weights_file"] =
      if_measured(model.weights_file.has_value(), model.weights_file.value_or("").string());
  report["kv_cache_type"] = name_of(model.cache);
  report["kv_cache_bytes"] = model.sizes.cache_bytes;
  report["prompt_tokens"] = model.prompt.size();
  report["context_tokens"] = model.context;
  report["prompt_ids"] = if_measured(model.has_values, array_of(model.prompt));
  report["token_ids"] = if_measured(model.has_values, array_of(generation.tokens));
}

std::string generation_lines(const RunSetup& setup, const RunResult& result) {
  const Generation& generation = *result.generation;
  const language::Model& model = generation.model;
  std::string text = model_line(model);
  if (model.has_values) text += fmt::format("token ids: {}\n", fmt::join(generation.tokens, " "));
  if (result.timed()) {
    text += fmt::format("prefill: {:.1f} us to the first token, after a prompt of {}{}\n",
                        setup.microseconds(result.latency), model.prompt.size(),
                        limit_phrase(generation.prefill));
  }
  if (const std::optional<double> rate = tokens_per_second(setup, result)) {
    const double most = dram_bound_tokens_per_second(model.sizes, setup.machine);
    text +=
        fmt::format("decode: {:.1f} tokens/s, {:.1f}% of the {:.1f} that DRAM's peak allows{}\n",
                    *rate, 100 * *rate / most, most, limit_phrase(generation.decode));
  }
  if (const std::optional<StepCost> step = step_cost(setup, result)) {
    text += fmt::format("decode moves {:.1f} GB/s, and takes an estimated {:.1f} uJ a token\n",
                        step->gb_per_s, step->microjoules);
  }
  return text;
}

RunResult with_blocks_folded(const RunResult& result) {
  RunResult folded{.mode = result.mode,
                   .frames = result.frames,
                   .cycles = result.cycles,
                   .actions = result.actions,
                   .path = result.path};
  std::map<std::string, std::size_t> rows;
  for (const LayerResult& layer : result.layers) {
    const auto [row, is_new] = rows.emplace(without_block_number(layer.name), rows.size());
    if (is_new) {
      folded.layers.emplace_back(layer).name = row->first;
      continue;
    }
    LayerResult& sum = folded.layers[row->second];
    add_cost(sum, layer);
    if (sum.deviation && layer.deviation) add_deviation(*sum.deviation, *layer.deviation);
  }
  summarize_layers(folded);
  return folded;
}

}  // namespace mlasim
