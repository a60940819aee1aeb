#include "sim/import/language/weights.hpp"

#include <cmath>
#include <random>

#include "kernels/core/error.hpp"
#include "kernels/core/small_float.hpp"
#include "sim/import/language/safetensors.hpp"
#include "sim/import/zeros.hpp"

namespace mlasim::language {
namespace {

void add_block(const Config& config, const std::string& prefix, std::vector<Parameter>& all) {
  const auto norm = [&](const char* name, std::int64_t width) {
    all.push_back({prefix + name + ".weight", {width}});
  };
  const auto linear = [&](const char* name, std::int64_t outputs, std::int64_t inputs, bool bias) {
    all.push_back({prefix + name + ".weight", {outputs, inputs}});
    if (bias) all.push_back({prefix + name + ".bias", {outputs}});
  };
  const std::int64_t queries = config.heads * config.head_size;
  const std::int64_t keys = config.kv_heads * config.head_size;
  norm("input_layernorm", config.hidden);
  linear("self_attn.q_proj", queries, config.hidden, config.qkv_bias);
  linear("self_attn.k_proj", keys, config.hidden, config.qkv_bias);
  linear("self_attn.v_proj", keys, config.hidden, config.qkv_bias);
  if (config.normalizes_heads) {
    norm("self_attn.q_norm", config.head_size);
    norm("self_attn.k_norm", config.head_size);
  }
  linear("self_attn.o_proj", config.hidden, queries, config.output_bias);
  norm("post_attention_layernorm", config.hidden);
  linear("mlp.gate_proj", config.intermediate, config.hidden, config.mlp_bias);
  linear("mlp.up_proj", config.intermediate, config.hidden, config.mlp_bias);
  linear("mlp.down_proj", config.hidden, config.intermediate, config.mlp_bias);
}

/// Leaves out what only repeats the configuration or another tensor.
void drop_copies(const Config& config, NamedTensors& tensors) {
  std::erase_if(tensors,
                [](const auto& each) { return each.first.ends_with("rotary_emb.inv_freq"); });
  if (!config.tied_vocabulary || !tensors.contains(kVocabulary)) return;
  const Tensor vocabulary = tensors.extract(kVocabulary).mapped();
  require(tensors.try_emplace(kEmbedding, vocabulary).first->second == vocabulary,
          "\"{}\" differs from \"{}\", but the configuration has \"tie_word_embeddings\"",
          kVocabulary, kEmbedding);
}

void require_parameters(const std::vector<Parameter>& parameters, NamedTensors tensors) {
  for (const auto& [name, shape] : parameters) {
    const auto found = tensors.extract(name);
    require(!found.empty(), "the tensor \"{}\" is missing", name);
    require(found.mapped().shape() == shape, "\"{}\" is {}, but the configuration makes it {}",
            name, to_string(found.mapped().shape()), to_string(shape));
  }
  if (tensors.empty()) return;
  refuse("the configuration has no use for the tensor \"{}\"", tensors.begin()->first);
}

/// One of 256 evenly spaced values for each byte of noise. A matrix keeps its input's variance,
/// and a gain is near 1.
Tensor seeded(const Parameter& parameter, std::mt19937_64& engine) {
  constexpr double kSpreadOfLists = 0.25;
  const Shape& shape = parameter.shape;
  const double middle = parameter.name.ends_with("norm.weight") ? 1 : 0;
  const double spread =
      shape.size() == 1 ? kSpreadOfLists : std::sqrt(3 / static_cast<double>(shape.back()));
  std::array<std::uint16_t, 256> levels{};
  for (int i = 0; i < std::ssize(levels); ++i) {
    levels[i] = encode_float(ElementType::kBfloat16, middle + spread * (i / 127.5 - 1));
  }
  const auto bits = std::make_shared<std::vector<std::uint16_t>>(element_count(shape));
  std::uint64_t noise = 0;
  for (std::size_t i = 0; i < bits->size(); ++i) {
    noise = i % sizeof noise == 0 ? engine() : noise >> 8;
    (*bits)[i] = levels[noise % levels.size()];
  }
  return {ElementType::kBfloat16, shape, {bits, std::as_bytes(std::span(*bits))}};
}

}  // namespace

std::string block_prefix(std::int64_t block) { return fmt::format("model.layers.{}.", block); }

std::vector<Parameter> parameters_of(const Config& config) {
  std::vector<Parameter> all = {{kEmbedding, {config.vocabulary, config.hidden}}};
  for (std::int64_t i = 0; i < config.blocks; ++i) add_block(config, block_prefix(i), all);
  all.push_back({"model.norm.weight", {config.hidden}});
  if (!config.tied_vocabulary) all.push_back({kVocabulary, {config.vocabulary, config.hidden}});
  return all;
}

Weights read_weights(const std::filesystem::path& file, const Config& config, WeightFormat format) {
  NamedTensors tensors = load_safetensors(file);
  return within(file.string(), [&] {
    drop_copies(config, tensors);
    require_parameters(parameters_of(config), tensors);
    Weights weights;
    for (const auto& each : tensors) {
      weights[each.first] = within(each.first, [&] { return stored(each.second, format); });
    }
    return weights;
  });
}

Weights seeded_weights(std::uint64_t seed, const Config& config, WeightFormat format) {
  std::mt19937_64 engine(seed);
  Weights weights;
  for (const Parameter& parameter : parameters_of(config)) {
    weights[parameter.name] = stored(seeded(parameter, engine), format);
  }
  return weights;
}

Weights blank_weights(const Config& config, WeightFormat format) {
  Weights weights;
  for (const auto& [name, shape] : parameters_of(config)) {
    for (const TensorInfo& part : stored_parts(name, shape, format)) {
      weights[name].push_back(untouched_zeros(part));
    }
  }
  return weights;
}

}  // namespace mlasim::language
