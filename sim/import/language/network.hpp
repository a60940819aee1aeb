#pragma once

// A decoder as graphs. Each has the cache as its states, and unless it stops short of the prompt's
// end, gives first the next token, int32 [1], and then its logits, float32 [1, vocabulary].

#include <cstdint>

#include "kernels/graph/graph.hpp"
#include "sim/import/language/model.hpp"

namespace mlasim::language {

enum class Phase : std::uint8_t { kPrefill, kDecode };
constexpr auto names(Phase /*tag*/) { return std::array{"prefill", "decode"}; }

/// Consecutive positions of the prompt.
struct Chunk {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// Takes the chunk's `tokens`. Its last outputs are what it added to each tensor of the cache.
Graph prefill_network(const Model& model, const Weights& weights, const Cache& cache, Chunk chunk);

/// Takes one of `tokens` and one of `positions`, and attends over the whole context, masked.
Graph decode_network(const Model& model, const Weights& weights, const Cache& cache);

/// One of the two on its own, with an empty cache. The prefill takes the whole prompt.
Graph network_of(const Model& model, Phase phase);

}  // namespace mlasim::language
