#pragma once

// Runs a language model: its prefill, which gives the first token, and then a decode step for each
// of the others. Every token is the likeliest.

#include <optional>

#include "sim/import/language/model.hpp"
#include "sim/run/run.hpp"

namespace mlasim {

/// What RunResult::generation holds.
struct Generation {
  language::Model model;
  language::Tokens tokens;  ///< Empty without values.
  /// Each phase as if it were one layer, over all its passes.
  LayerResult prefill;
  LayerResult decode;
  int decode_steps = 0;
};

/// A frame of the result is a token, so its latency is the prefill's. Its layers' names start with
/// "prefill/" or "decode/", and its outputs are the tokens, int32 [N], and their logits, float32
/// [N, vocabulary]. Of `options`, those that follow one program are not used: frames, probes,
/// captured tensors and strictness. Refuses a model that is too large for the DRAM before it makes
/// any weights.
RunResult generate(const language::Model& model, const Machine& machine, const RunOptions& options);

/// Refuses weights and a cache that are past the DRAM's capacity on their own.
void require_room(const language::Sizes& sizes, const Machine& machine);

/// The rate at which the DRAM's peak would deliver the weights and the cache that a step reads.
double dram_bound_tokens_per_second(const language::Sizes& sizes, const Machine& machine);

}  // namespace mlasim
