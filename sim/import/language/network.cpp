#include "sim/import/language/network.hpp"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "kernels/core/real_math.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "sim/import/zeros.hpp"

namespace mlasim::language {
namespace {

using enum ElementType;
using Ids = std::vector<TensorId>;

Ids joined(Ids first, const Ids& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

/// A row for each position: the cosine or the sine of each pair's angle.
Tensor rotary_table(const Model& model, RealFunction function) {
  const std::vector<double>& frequencies = model.config.rotary_frequencies;
  const Shape shape = {model.context, std::ssize(frequencies)};
  if (!model.has_values) return untouched_zeros({{}, kFloat32, shape});
  std::vector<double> values;
  for (std::int64_t position = 0; position < model.context; ++position) {
    for (const double frequency : frequencies) {
      values.push_back(real_function(function, static_cast<double>(position) * frequency));
    }
  }
  return Tensor::of_reals(kFloat32, shape, values);
}

/// Activations are bfloat16 [tokens, width]. Layers are named as the parameters that they use.
class Builder {
 public:
  /// Without a chunk, it builds a decode step.
  Builder(const Model& model, const Weights& weights, const Cache& cache,
          std::optional<Chunk> chunk)
      : model_(model),
        config_(model.config),
        weights_(weights),
        next_state_(cache.begin()),
        chunk_(chunk),
        count_(chunk ? chunk->count : 1) {}

  Graph build() && {
    const TensorId tokens = graph_.add_input({"tokens", kInt32, {count_}});
    add_positions();
    const Ids table = parameter(kEmbedding);
    TensorId x = layer("embed_tokens", "llm.embedding", joined({tokens}, table));
    for (std::int64_t block = 0; block < config_.blocks; ++block) {
      parameter_prefix_ = block_prefix(block);
      layer_prefix_ = fmt::format("layers.{}.", block);
      x = layer("self_attn.residual", "core.binary", {x, attention(norm("input_layernorm", x))});
      x = layer("mlp.residual", "core.binary", {x, mlp(norm("post_attention_layernorm", x))});
    }
    parameter_prefix_ = "model.";
    layer_prefix_ = "";
    if (!chunk_ || chunk_->first + count_ == std::ssize(model_.prompt)) {
      predict(x, config_.tied_vocabulary ? table : parameter(kVocabulary));
    }
    for (const TensorId rows : new_rows_) graph_.add_output(rows);
    return std::move(graph_);
  }

 private:
  TensorId layer(std::string_view name, std::string_view op, Ids inputs, Attributes attributes = {},
                 std::optional<ElementType> type = {}) {
    return graph_
        .apply(op, std::move(inputs), std::move(attributes),
               {{layer_prefix_ + std::string(name), type}})
        .front();
  }

  Ids parameter(const std::string& name) {
    constexpr std::array kSuffixes = {"", ".scales", ".steps"};
    Ids ids;
    for (const Tensor& part : weights_.at(name)) {
      ids.push_back(graph_.add_constant(name + kSuffixes.at(ids.size()), part));
    }
    return ids;
  }

  TensorId reshaped(std::string_view name, TensorId x, const Shape& shape) {
    return layer(name, "core.reshape", {x}, {{"shape", shape}});
  }

  TensorId sliced(std::string_view name, TensorId x, std::size_t axis, Chunk part) {
    Shape shape = graph_.tensor(x).shape;
    const Shape strides = compose::dense_strides(shape);
    shape[axis] = part.count;
    return layer(name, "core.view", {x},
                 {{"shape", shape}, {"strides", strides}, {"offset", part.first * strides[axis]}});
  }

  void add_positions() {
    if (chunk_) {
      Shape positions(count_);
      std::iota(positions.begin(), positions.end(), chunk_->first);
      positions_ =
          graph_.add_constant("positions", Tensor::of_integers(kInt32, {count_}, positions));
    } else {
      positions_ = graph_.add_input({"positions", kInt32, {1}});
    }
    for (const RealFunction function : {RealFunction::kCos, RealFunction::kSin}) {
      const std::string name = fmt::format("rotary_emb.{}", name_of(function));
      const TensorId table = graph_.add_constant(name + ".table", rotary_table(model_, function));
      angles_.push_back(layer(name, "core.gather", {table, positions_}));
    }
  }

  TensorId norm(const std::string& name, TensorId x) {
    return layer(name, "llm.rms_norm", joined({x}, parameter(parameter_prefix_ + name + ".weight")),
                 {{"epsilon", config_.norm_epsilon}});
  }

  /// A bias is added before the sum is rounded to bfloat16.
  TensorId linear(const std::string& name, TensorId x) {
    const Ids operands = joined({x}, parameter(parameter_prefix_ + name + ".weight"));
    const std::string bias = parameter_prefix_ + name + ".bias";
    if (!weights_.contains(bias)) return layer(name, "llm.linear", operands);
    const TensorId sums = layer(name, "llm.linear", operands, {}, kFloat32);
    const Tensor& biases = weights_.at(bias).front();
    return layer(name + ".add_bias", "core.binary",
                 {sums, graph_.add_constant(bias, biases.reshaped({1, biases.size()}))}, {},
                 kBfloat16);
  }

  /// Queries for "self_attn.q", or keys for "self_attn.k".
  TensorId turned(const std::string& stem, TensorId x) {
    TensorId heads = linear(stem + "_proj", x);
    if (config_.normalizes_heads) {
      const Shape shape = graph_.tensor(heads).shape;
      const Shape by_head = {element_count(shape) / config_.head_size, config_.head_size};
      heads = norm(stem + "_norm", reshaped(stem + "_heads", heads, by_head));
      heads = reshaped(stem + "_rows", heads, shape);
    }
    return layer(stem + "_rotary", "llm.rotary", joined({heads}, angles_));
  }

  /// Puts keys or values into the next tensors of the cache, and returns those as they then are.
  Ids store(const std::string& stem, TensorId x) {
    Ids states;
    std::vector<Declared> results;
    for (const TensorInfo& part : cache_parts(config_, model_.context, model_.cache)) {
      results.push_back({fmt::format("{}{}_{}", layer_prefix_, stem, part.name)});
      states.push_back(graph_.add_state(results.back().name + ".before", *next_state_++));
    }
    Ids operands = {states.front(), x, positions_};
    operands.insert(operands.end(), states.begin() + 1, states.end());
    Ids updated = graph_.apply("llm.store", operands, {}, results);
    for (std::size_t i = 0; i < states.size(); ++i) {
      graph_.set_next(states[i], updated[i]);
      if (!chunk_) continue;
      const std::string name = results[i].name.substr(layer_prefix_.size()) + ".added";
      new_rows_.push_back(sliced(name, updated[i], 1, *chunk_));
    }
    return updated;
  }

  TensorId attention(TensorId x) {
    const TensorId queries = turned("self_attn.q", x);
    const Ids keys = store("self_attn.k", turned("self_attn.k", x));
    const Ids values = store("self_attn.v", linear("self_attn.v_proj", x));
    Ids operands = {queries, keys.front(), values.front(), positions_};
    if (keys.size() > 1) operands = joined(operands, {keys.back(), values.back()});
    Attributes attributes;
    if (chunk_) attributes["past"] = chunk_->first;
    return linear("self_attn.o_proj",
                  layer("self_attn.attention", "llm.attention", operands, attributes));
  }

  TensorId mlp(TensorId x) {
    const Ids halves = {linear("mlp.gate_proj", x), linear("mlp.up_proj", x)};
    return linear("mlp.down_proj", layer("mlp.gate", "llm.gate", halves));
  }

  /// Only the last token needs the vocabulary.
  void predict(TensorId x, const Ids& vocabulary) {
    if (count_ > 1) x = sliced("last_token", x, 0, {count_ - 1, 1});
    const TensorId logits =
        layer("lm_head", "llm.linear", joined({norm("norm", x)}, vocabulary), {}, kFloat32);
    graph_.add_output(layer("next_token", "topi.argmax", {logits}, {{"axis", Shape{1}}}));
    graph_.add_output(logits);
  }

  const Model& model_;
  const Config& config_;
  const Weights& weights_;
  Cache::const_iterator next_state_;
  std::optional<Chunk> chunk_;
  std::int64_t count_;  ///< Of the tokens that it takes.
  Graph graph_;
  std::string parameter_prefix_;
  std::string layer_prefix_;
  TensorId positions_ = 0;
  Ids angles_;  ///< The positions' cosines and sines.
  Ids new_rows_;
};

}  // namespace

Graph prefill_network(const Model& model, const Weights& weights, const Cache& cache, Chunk chunk) {
  return Builder(model, weights, cache, chunk).build();
}

Graph decode_network(const Model& model, const Weights& weights, const Cache& cache) {
  return Builder(model, weights, cache, std::nullopt).build();
}

Graph network_of(const Model& model, Phase phase) {
  const Weights weights = weights_of(model);
  const Cache cache = empty_cache(model.config, model.context, model.cache);
  if (phase == Phase::kDecode) return decode_network(model, weights, cache);
  return prefill_network(model, weights, cache, {0, std::ssize(model.prompt)});
}

}  // namespace mlasim::language
