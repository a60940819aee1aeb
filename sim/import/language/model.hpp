#pragma once

// A language model, and what it is asked to do. Reading one makes nothing large.

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/import/language/cache.hpp"
#include "sim/import/language/prompt.hpp"
#include "sim/import/language/weights.hpp"

namespace mlasim::language {

/// Whether `path` is a .json file, or a folder that has a config.json.
bool names_model(const std::filesystem::path& path);

/// Why one cannot be loaded as a graph.
constexpr std::string_view kTwoNetworks =
    "a language model is two networks; run, compile, convert, export and cosim take one with "
    "--phase prefill or --phase decode";

constexpr std::array kDimensions = {"prompt", "context", "chunk", "group"};

struct Request {
  /// Any of kDimensions.
  std::map<std::string, std::int64_t> dimensions;
  WeightType weights = WeightType::kBfloat16;
  CacheType cache = CacheType::kBfloat16;
  /// Without one, the prompt is seeded.
  std::optional<Tokens> prompt;
  /// How many to generate.
  std::optional<std::int64_t> tokens;
  /// Generating ends early after any of these.
  Tokens stop_tokens;
  std::uint64_t seed = 0;
  /// If not, no weights are read or made.
  bool has_values = true;
};

struct Sizes {
  std::int64_t parameters = 0;
  std::int64_t weight_bytes = 0;
  /// Those that every token needs: all but an untied embedding, of which it reads one row.
  std::int64_t streamed_bytes = 0;
  std::int64_t cache_bytes = 0;
};

struct Model {
  Config config;
  WeightFormat format;
  CacheType cache = CacheType::kBfloat16;
  std::int64_t context = 0;  ///< How many positions the cache holds.
  std::int64_t chunk = 0;    ///< The most tokens of the prompt that one pass takes.
  Tokens prompt;
  bool has_seeded_prompt = false;
  std::int64_t tokens = 0;
  Tokens stop_tokens;
  std::uint64_t seed = 0;
  bool has_values = true;
  std::optional<std::filesystem::path> weights_file;  ///< None without values.
  Sizes sizes;
  std::vector<std::string> notes;  ///< What a reader of the results should know.
};

/// Gives what `request` leaves open its defaults, and refuses what does not fit together.
Model read_model(const std::filesystem::path& path, const Request& request);

/// Those of its file, or else seeded ones; blank ones if it has no values.
Weights weights_of(const Model& model);

}  // namespace mlasim::language
