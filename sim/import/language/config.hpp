#pragma once

// What a Hugging Face config.json says of a decoder of the Llama family.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mlasim::language {

constexpr std::int64_t kMaxPositions = std::int64_t{1} << 23;

struct Config {
  std::string model_type;
  std::int64_t vocabulary = 0;
  std::int64_t hidden = 0;
  std::int64_t intermediate = 0;
  std::int64_t blocks = 0;
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  std::int64_t head_size = 0;
  double norm_epsilon = 0;
  /// The radians that each pair of a head's features turns by, from one position to the next.
  std::vector<double> rotary_frequencies;
  /// How many positions a token sees, its own included, if not all before it.
  std::optional<std::int64_t> window;
  std::optional<std::int64_t> trained_positions;

  bool tied_vocabulary = false;
  bool qkv_bias = false;
  bool output_bias = false;
  bool mlp_bias = false;
  bool normalizes_heads = false;  ///< Each head's queries and keys have an RMS norm.
};

/// Refuses, by name, an unknown architecture, a missing key, and any key that asks for a
/// computation which the networks do not do.
Config parse_config(std::string_view text);

}  // namespace mlasim::language
