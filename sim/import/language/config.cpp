#include "sim/import/language/config.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "kernels/core/error.hpp"
#include "kernels/core/real_math.hpp"
#include "sim/import/language/json_fields.hpp"

namespace mlasim::language {
namespace {

constexpr std::size_t kMaxText = std::size_t{1} << 20;
constexpr std::int64_t kMaxWidth = std::int64_t{1} << 20;
constexpr std::int64_t kMaxBlocks = 1024;
constexpr std::int64_t kMaxHeads = 1024;
constexpr std::int64_t kMaxHeadSize = 4096;

// What the `transformers` package takes for keys that are left out.
constexpr double kDefaultEpsilon = 1e-6;
constexpr double kDefaultTheta = 10'000;
constexpr std::int64_t kMistralWindow = 4096;

enum class Family : std::uint8_t { kLlama, kMistral, kQwen2, kQwen3 };
constexpr auto names(Family /*tag*/) { return std::array{"llama", "mistral", "qwen2", "qwen3"}; }
constexpr std::array kClasses = {"LlamaForCausalLM", "MistralForCausalLM", "Qwen2ForCausalLM",
                                 "Qwen3ForCausalLM"};

enum class RotaryScaling : std::uint8_t { kNone, kLinear, kLlama3 };
constexpr auto names(RotaryScaling /*tag*/) { return std::array{"default", "linear", "llama3"}; }

constexpr auto kForeignKeys = std::to_array<std::pair<const char*, const char*>>({
    {"quantization_config", "weights that are already quantized"},
    {"auto_map", "a model's own code"},
    {"num_local_experts", "a mixture of experts"},
    {"num_experts", "a mixture of experts"},
    {"attn_logit_softcapping", "capped scores"},
    {"final_logit_softcapping", "capped logits"},
    {"clip_qkv", "clipped queries, keys and values"},
    {"dual_chunk_attention_config", "attention in chunks"},
});
constexpr auto kForeignFlags = std::to_array<std::pair<const char*, const char*>>({
    {"rope_interleaved", "neighbouring features that turn together"},
    {"use_sliding_window", "a window in only some blocks"},
    {"add_cross_attention", "cross-attention"},
    {"is_encoder_decoder", "an encoder"},
});

/// Either key will do, but they must agree.
Family family_of(const JsonFields& fields) {
  std::optional<Family> family;
  const std::vector<std::string> classes = fields.texts("architectures");
  if (classes.empty() || fields.has("model_type")) {
    family = from_name<Family>("model_type", fields.text("model_type"));
  }
  for (const std::string& name : classes) {
    const auto named = static_cast<Family>(choose("architecture", name, kClasses));
    require(family.value_or(named) == named, "the architecture {} is not of the model_type {}",
            name, name_of(family.value_or(named)));
    family = named;
  }
  return family.value();
}

void require_whole_turns(const JsonFields& fields) {
  constexpr std::string_view kKey = "partial_rotary_factor";
  require(!fields.has(kKey) || fields.positive(kKey) == 1,
          "\"{}\" leaves some features unturned, which is not supported", kKey);
}

void refuse_other_computations(const JsonFields& fields) {
  for (const auto& [key, what] : kForeignKeys) {
    require(!fields.has(key), "\"{}\" asks for {}, which is not supported", key, what);
  }
  for (const auto& [key, what] : kForeignFlags) {
    require(!fields.flag(key), "\"{}\" asks for {}, which is not supported", key, what);
  }
  require(!fields.has("is_causal") || fields.flag("is_causal"),
          "\"is_causal\" is false, but a decoder cannot see later tokens");
  require_whole_turns(fields);
  if (fields.has("hidden_act")) {
    choose("hidden_act", fields.text("hidden_act"), std::array{"silu", "swish"});
  }
  for (const std::string& type : fields.texts("layer_types")) {
    choose("layer_types", type, std::array{"full_attention"});
  }
}

/// Waves that turn few times over the original context are slowed by the factor, those that turn
/// often are kept, and those between are blended.
double llama3_scaled(double frequency, const JsonFields& rope) {
  const double low = rope.positive("low_freq_factor");
  const double high = rope.positive("high_freq_factor");
  require(low < high, "\"high_freq_factor\" must be over \"low_freq_factor\"");
  const double turns =
      rope.positive("original_max_position_embeddings") * frequency / (2 * std::numbers::pi);
  const double kept = std::clamp((turns - low) / (high - low), 0.0, 1.0);
  return frequency * (kept + (1 - kept) / rope.positive("factor"));
}

/// Older files have "rope_theta" and "rope_scaling", and newer ones both in "rope_parameters".
std::vector<double> rotary_frequencies(const JsonFields& fields, std::int64_t head_size) {
  const char* key = fields.has("rope_scaling") ? "rope_scaling" : "rope_parameters";
  const JsonFields rope = fields.has(key) ? fields.object(key) : JsonFields("{}");
  require_whole_turns(rope);
  const JsonFields& with_theta = rope.has("rope_theta") ? rope : fields;
  const double theta =
      with_theta.has("rope_theta") ? with_theta.positive("rope_theta") : kDefaultTheta;

  RotaryScaling scaling = RotaryScaling::kNone;
  if (std::ssize(rope.keys()) > (rope.has("rope_theta") ? 1 : 0)) {
    const char* type = rope.has("type") && !rope.has("rope_type") ? "type" : "rope_type";
    scaling = from_name<RotaryScaling>(fmt::format("{}.{}", key, type), rope.text(type));
  }

  std::vector<double> frequencies;
  for (std::int64_t feature = 0; feature < head_size; feature += 2) {
    double frequency =
        real_power(theta, -static_cast<double>(feature) / static_cast<double>(head_size));
    if (scaling == RotaryScaling::kLinear) frequency /= rope.positive("factor");
    if (scaling == RotaryScaling::kLlama3) frequency = llama3_scaled(frequency, rope);
    frequencies.push_back(frequency);
  }
  return frequencies;
}

/// Where a family's default is the figure of one of its models, the key must be there.
void read_heads(const JsonFields& fields, Family family, Config& config) {
  config.heads = fields.integer("num_attention_heads", 1, kMaxHeads);
  config.kv_heads = family != Family::kLlama || fields.has("num_key_value_heads")
                        ? fields.integer("num_key_value_heads", 1, kMaxHeads)
                        : config.heads;
  require(config.heads % config.kv_heads == 0,
          "\"num_attention_heads\", {}, is no multiple of \"num_key_value_heads\", {}",
          config.heads, config.kv_heads);
  if (family == Family::kQwen3 || fields.has("head_dim")) {
    config.head_size = fields.integer("head_dim", 1, kMaxHeadSize);
  } else {
    require(config.hidden % config.heads == 0,
            "\"hidden_size\", {}, is no multiple of \"num_attention_heads\", {}", config.hidden,
            config.heads);
    config.head_size = config.hidden / config.heads;
  }
  require(config.head_size % 2 == 0,
          "a head's features turn in pairs, so \"head_dim\" cannot be {}", config.head_size);
}

std::optional<std::int64_t> window_of(const JsonFields& fields, Family family) {
  constexpr std::string_view kKey = "sliding_window";
  // Qwen's applies only with "use_sliding_window".
  if (family == Family::kQwen2 || family == Family::kQwen3) return std::nullopt;
  if (fields.has(kKey)) return fields.integer(kKey, 1, kMaxPositions);
  if (family == Family::kMistral && !fields.is_null(kKey)) return kMistralWindow;
  return std::nullopt;
}

}  // namespace

Config parse_config(std::string_view text) {
  require(text.size() <= kMaxText, "{} bytes, but a configuration has at most {}", text.size(),
          kMaxText);
  const JsonFields fields(text);
  const Family family = family_of(fields);
  refuse_other_computations(fields);

  Config config{.model_type = std::string(name_of(family)),
                .vocabulary = fields.integer("vocab_size", 1, kMaxWidth),
                .hidden = fields.integer("hidden_size", 1, kMaxWidth),
                .intermediate = fields.integer("intermediate_size", 1, kMaxWidth),
                .blocks = fields.integer("num_hidden_layers", 1, kMaxBlocks)};
  read_heads(fields, family, config);
  config.norm_epsilon =
      fields.has("rms_norm_eps") ? fields.positive("rms_norm_eps") : kDefaultEpsilon;
  config.rotary_frequencies = rotary_frequencies(fields, config.head_size);
  config.window = window_of(fields, family);
  if (fields.has("max_position_embeddings")) {
    config.trained_positions = fields.integer("max_position_embeddings", 1, kMaxPositions);
  }
  config.tied_vocabulary = fields.flag("tie_word_embeddings");
  config.output_bias =
      (family == Family::kLlama || family == Family::kQwen3) && fields.flag("attention_bias");
  config.qkv_bias = config.output_bias || family == Family::kQwen2;
  config.mlp_bias = family == Family::kLlama && fields.flag("mlp_bias");
  config.normalizes_heads = family == Family::kQwen3;
  return config;
}

}  // namespace mlasim::language
