#include "sim/run/generation.hpp"

#include <algorithm>
#include <cmath>

#include "isa/machine/peaks.hpp"
#include "kernels/core/error.hpp"
#include "sim/import/language/network.hpp"
#include "sim/run/ledger.hpp"
#include "sim/run/totals.hpp"

namespace mlasim {
namespace {

using language::Chunk;
using language::Phase;

/// A token and its logits come first among a network's outputs.
constexpr std::size_t kPredictions = 2;

Tensor id_list(std::span<const std::int64_t> ids) {
  return Tensor::of_integers(ElementType::kInt32, {std::ssize(ids)}, ids);
}

class Generator {
 public:
  Generator(const language::Model& model, const Machine& machine, const RunOptions& options)
      : model_(model),
        machine_(machine),
        options_(options),
        weights_(weights_of(model)),
        cache_(empty_cache(model.config, model.context, model.cache)),
        chunks_(ceil_div(std::ssize(model.prompt), model.chunk)),
        generation_{
            .model = model, .prefill = {.path = PathTime{}}, .decode = {.path = PathTime{}}},
        result_{.mode = options.mode, .path = PathTime{}} {}

  RunResult run() && {
    for (std::int64_t chunk = 0; chunk < chunks_ && !failed(); ++chunk) prefill(chunk);
    if (!failed() && wants_more()) decode();
    summarize_layers(result_);
    for (LayerResult* phase : {&generation_.prefill, &generation_.decode}) {
      if (phase->path && phase->path->total() > 0) phase->bound = phase->path->largest();
    }
    if (!logits_.empty()) {
      const Shape shape = {std::ssize(generation_.tokens), model_.config.vocabulary};
      result_.outputs = {id_list(generation_.tokens),
                         {ElementType::kFloat32, shape, SharedBytes(std::move(logits_))}};
    }
    result_.generation = std::make_shared<const Generation>(std::move(generation_));
    return std::move(result_);
  }

 private:
  bool failed() const { return result_.fault || result_.mismatch; }

  bool wants_more() const {
    const language::Tokens& tokens = generation_.tokens;
    if (tokens.empty()) return model_.tokens > 1;
    return std::ssize(tokens) < model_.tokens &&
           std::ranges::count(model_.stop_tokens, tokens.back()) == 0;
  }

  /// For `count` passes through a network, which follow `before` others.
  RunOptions options_for(std::int64_t before, std::int64_t count) const {
    RunOptions options{.mode = options_.mode,
                       .frames = static_cast<int>(count),
                       .loop_limit = options_.loop_limit,
                       .keep_outputs = false,
                       .explain = options_.explain,
                       .cycle_limit = options_.cycle_limit};
    if (!options_.on_progress) return options;
    options.on_progress = [=, this](double done) {
      options_.on_progress((static_cast<double>(before) + done * static_cast<double>(count)) /
                           static_cast<double>(chunks_ + model_.tokens - 1));
    };
    return options;
  }

  void take_prediction(std::span<const Tensor> outputs) {
    const auto is_nan = [](float logit) { return std::isnan(logit); };
    require(std::ranges::none_of(outputs[1].elements<float>(), is_nan),
            "the logits of new token {} are not numbers; a weight is NaN or far too large",
            generation_.tokens.size());
    generation_.tokens.push_back(outputs[0].integers().front());
    const std::span<const std::byte> logits = outputs[1].bytes();
    if (options_.keep_outputs) logits_.insert(logits_.end(), logits.begin(), logits.end());
  }

  /// On a chip the programs would share one cache. Here each has its own DRAM, so the host carries
  /// the new rows over, in no time.
  void prefill(std::int64_t index) {
    const std::int64_t length = std::ssize(model_.prompt);
    const std::int64_t first = index * length / chunks_;
    const Chunk chunk{first, (index + 1) * length / chunks_ - first};
    const bool is_last = index + 1 == chunks_;
    RunOptions options = options_for(index, 1);
    options.on_outputs = [&](std::span<const Tensor> outputs) {
      if (is_last) take_prediction(outputs);
      language::write_rows(cache_, first, outputs.last(cache_.size()));
      return true;
    };
    const Tensor tokens = id_list(std::span(model_.prompt).subspan(first, chunk.count));
    RunResult part = within(name_of(Phase::kPrefill), [&] {
      return mlasim::run(prefill_network(model_, weights_, cache_, chunk), machine_,
                         fixed_inputs({tokens}), options);
    });
    if (!is_last) part.frames = 0;
    add(Phase::kPrefill, std::move(part));
    result_.latency = result_.cycles;
  }

  void decode() {
    RunOptions options = options_for(chunks_, model_.tokens - 1);
    options.on_outputs = [&](std::span<const Tensor> outputs) {
      take_prediction(outputs);
      return wants_more();
    };
    const auto inputs = [&](int step) {
      return std::vector{id_list(std::array{generation_.tokens.at(step)}),
                         id_list(std::array{std::ssize(model_.prompt) + step})};
    };
    RunResult part = within(name_of(Phase::kDecode), [&] {
      return mlasim::run(decode_network(model_, weights_, cache_), machine_, inputs, options);
    });
    generation_.decode_steps = part.frames;
    add(Phase::kDecode, std::move(part));
  }

  void add(Phase phase, RunResult part) {
    add_cost(phase == Phase::kPrefill ? generation_.prefill : generation_.decode,
             total_of(part, machine_));
    place_after_the_rest(phase, part);
    add_totals(result_, part);
    result_.frames += part.frames;
    result_.tensors_checked += part.tensors_checked;
    result_.mismatch = part.mismatch;
    result_.fault = part.fault;
    result_.output_deviations = part.output_deviations;
    if (!part.output_deviations.empty()) result_.output_deviations.resize(kPredictions);
    std::ranges::move(part.layers, std::back_inserter(result_.layers));
    std::ranges::move(part.fused_tensors, std::back_inserter(result_.fused_tensors));
    std::ranges::move(part.profile.timeline, std::back_inserter(result_.profile.timeline));
    // The report's occupancy is that of the first frame, in equal parts, which chunks are nearly.
    if (phase == Phase::kDecode) return;
    std::ranges::move(part.profile.occupancy, std::back_inserter(result_.profile.occupancy));
  }

  /// Moves the names, layer numbers, frames and times of `part` to where they lie in the whole.
  void place_after_the_rest(Phase phase, RunResult& part) const {
    const std::string prefix = fmt::format("{}/", name_of(phase));
    const auto layers = static_cast<std::uint32_t>(result_.layers.size());
    const Cycle start = result_.cycles;
    for (LayerResult& layer : part.layers) {
      layer.name.insert(0, prefix);
      layer.start += start;
      layer.end += start;
    }
    for (std::string& name : part.fused_tensors) name.insert(0, prefix);
    for (TimelineEntry& entry : part.profile.timeline) {
      if (entry.layer != kNoIndex) entry.layer += layers;
      entry.start += start;
      entry.end += start;
    }
    if (part.fault) part.fault->message.insert(0, fmt::format("in the {}: ", name_of(phase)));
    if (!part.mismatch) return;
    Mismatch& mismatch = *part.mismatch;
    mismatch.frame += result_.frames;
    mismatch.tensor.insert(0, prefix);
    if (mismatch.layer) *mismatch.layer += layers;
    if (mismatch.writer) mismatch.writer->finished_at += start;
  }

  const language::Model& model_;
  const Machine& machine_;
  const RunOptions& options_;
  language::Weights weights_;
  language::Cache cache_;
  std::int64_t chunks_;  ///< Their lengths differ by at most 1.
  Generation generation_;
  std::vector<std::byte> logits_;
  RunResult result_;
};

}  // namespace

RunResult generate(const language::Model& model, const Machine& machine,
                   const RunOptions& options) {
  require(model.has_values == has_values(options.mode), "the model was not read for {} mode",
          name_of(options.mode));
  if (has_program(options.mode)) require_room(model.sizes, machine);
  return Generator(model, machine, options).run();
}

void require_room(const language::Sizes& sizes, const Machine& machine) {
  require(sizes.weight_bytes + sizes.cache_bytes <= machine.dram.bytes.count,
          "its {} bytes of weights and {} of cache do not fit in DRAM, since dram.bytes is {}",
          sizes.weight_bytes, sizes.cache_bytes, machine.dram.bytes.count);
}

double dram_bound_tokens_per_second(const language::Sizes& sizes, const Machine& machine) {
  return peak_dram_mb_per_s(machine) * 1e6 /
         static_cast<double>(sizes.streamed_bytes + sizes.cache_bytes);
}

}  // namespace mlasim
