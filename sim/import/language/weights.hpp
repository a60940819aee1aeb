#pragma once

// A decoder's parameters, by the names that Hugging Face's checkpoints give them.

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/import/language/config.hpp"
#include "sim/import/language/storage.hpp"

namespace mlasim::language {

constexpr const char* kEmbedding = "model.embed_tokens.weight";
constexpr const char* kVocabulary = "lm_head.weight";
/// As in "model.layers.3.".
std::string block_prefix(std::int64_t block);

struct Parameter {
  std::string name;
  Shape shape;  ///< A matrix has a row for each output.
};

/// A tied vocabulary is there once, as the embedding.
std::vector<Parameter> parameters_of(const Config& config);

/// The stored_parts() of each parameter.
using Weights = std::map<std::string, std::vector<Tensor>, std::less<>>;

/// From a file that find_safetensors() gave. Refuses one that lacks a parameter, has it in another
/// shape, or has a tensor that the configuration gives no use.
Weights read_weights(const std::filesystem::path& file, const Config& config, WeightFormat format);
/// The same on every host, and the same values in every format before they are quantized.
Weights seeded_weights(std::uint64_t seed, const Config& config, WeightFormat format);
/// For a run that will not read them.
Weights blank_weights(const Config& config, WeightFormat format);

}  // namespace mlasim::language
