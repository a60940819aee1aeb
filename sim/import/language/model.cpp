#include "sim/import/language/model.hpp"

#include <unistd.h>

#include <algorithm>
#include <random>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/rounding.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/language/safetensors.hpp"

namespace mlasim::language {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfigFile = "config.json";
constexpr std::int64_t kDefaultPrompt = 32;
constexpr std::int64_t kDefaultTokens = 8;
/// A prefill and one decode step. Every step takes the same time.
constexpr std::int64_t kFewestTokens = 2;
constexpr std::int64_t kContextMultiple = 128;
constexpr std::int64_t kDefaultChunk = 512;

class Dimensions {
 public:
  explicit Dimensions(const Request& request) {
    for (const auto& [name, extent] : request.dimensions) {
      const char* known = kDimensions.at(choose("dimension", name, kDimensions));
      require(extent >= 1 && extent <= kMaxPositions, "{} is {}, but must be from 1 to {}", known,
              extent, kMaxPositions);
      require(extents_.emplace(known, extent).second, "{} is given twice", known);
    }
  }

  std::optional<std::int64_t> operator[](std::string_view name) const {
    return extents_.contains(name) ? std::optional(extents_.at(name)) : std::nullopt;
  }

 private:
  std::map<std::string_view, std::int64_t> extents_;
};

void require_known(const Tokens& tokens, std::string_view what, const Config& config) {
  for (const std::int64_t token : tokens) {
    require(token >= 0 && token < config.vocabulary,
            "{} has the id {}, but the vocabulary's are from 0 to {}", what, token,
            config.vocabulary - 1);
  }
}

Tokens prompt_of(const Request& request, const Dimensions& given, const Config& config) {
  if (request.prompt) {
    const std::int64_t length = std::ssize(*request.prompt);
    require(length > 0, "the prompt has no tokens");
    require(given["prompt"].value_or(length) == length, "prompt is {}, but {} tokens are given",
            given["prompt"].value_or(length), length);
    require_known(*request.prompt, "the prompt", config);
    return *request.prompt;
  }
  const std::int64_t room = ceil_div(given["context"].value_or(kMaxPositions), std::int64_t{2});
  Tokens tokens(given["prompt"].value_or(std::min(kDefaultPrompt, room)));
  std::seed_seq seeds{request.seed, request.seed >> 32};
  std::mt19937_64 engine(seeds);
  std::ranges::generate(tokens,
                        [&] { return static_cast<std::int64_t>(engine() % config.vocabulary); });
  return tokens;
}

/// The last token to be generated is not fed back, so it needs no position.
void settle_lengths(const Request& request, const Dimensions& given, Model& model) {
  const Config& config = model.config;
  const std::int64_t prompt = std::ssize(model.prompt);
  const std::int64_t room = given["context"].value_or(kMaxPositions) - prompt + 1;
  model.tokens = request.tokens.value_or(
      request.has_values ? std::clamp(room, kFewestTokens, kDefaultTokens) : kFewestTokens);
  require(model.tokens >= 1, "{} tokens, but at least 1 is generated", model.tokens);
  require(model.tokens <= room, "a context of {} cannot hold a prompt of {} and {} more to decode",
          room + prompt - 1, prompt, model.tokens - 1);

  const std::int64_t needed = prompt + model.tokens - 1;
  const std::int64_t usual =
      std::min({round_up(needed, kContextMultiple), config.window.value_or(kMaxPositions),
                config.trained_positions.value_or(kMaxPositions)});
  model.context = given["context"].value_or(std::max(usual, needed));
  require(model.context <= config.window.value_or(model.context),
          "a context of {} is past the \"sliding_window\" of {}, which is not supported",
          model.context, config.window.value_or(0));
  // A pass's program grows with its tokens times the keys before them.
  constexpr std::int64_t kMostPairs = 1 << 19;
  model.chunk =
      given["chunk"].value_or(std::clamp(kMostPairs / prompt, kDefaultChunk / 4, kDefaultChunk));
}

WeightFormat format_of(const Request& request, const Dimensions& given) {
  require(request.weights == WeightType::kInt4 || !given["group"],
          "group is for int4 weights, not {}", name_of(request.weights));
  const std::int64_t group = given["group"].value_or(WeightFormat{}.group);
  require(group % 2 == 0, "group is {}, but int4 weights are packed in pairs", group);
  return {request.weights, group};
}

std::int64_t bytes_of(const std::vector<TensorInfo>& parts) {
  std::int64_t bytes = 0;
  for (const TensorInfo& part : parts) bytes += part.byte_size();
  return bytes;
}

Sizes sizes_of(const Model& model) {
  const Config& config = model.config;
  Sizes sizes;
  for (const auto& [name, shape] : parameters_of(config)) {
    within(name, [&, &matrix = shape] { validate(matrix); });
    const std::int64_t bytes = bytes_of(stored_parts(name, shape, model.format));
    sizes.parameters += element_count(shape);
    sizes.weight_bytes += bytes;
    if (name != kEmbedding || config.tied_vocabulary) sizes.streamed_bytes += bytes;
  }
  const std::vector<TensorInfo> parts = cache_parts(config, model.context, model.cache);
  within("a block's cache", [&] { validate(parts.front().shape); });
  sizes.cache_bytes = 2 * config.blocks * bytes_of(parts);
  return sizes;
}

std::vector<std::string> notes_of(const Model& model) {
  std::vector<std::string> notes;
  if (model.has_values && !model.weights_file) {
    notes.push_back(
        fmt::format("no model.safetensors beside the configuration: using seeded weights, seed {}",
                    model.seed));
  }
  if (const auto trained = model.config.trained_positions; trained && model.context > *trained) {
    notes.push_back(fmt::format("the context of {} is past the max_position_embeddings of {}",
                                model.context, *trained));
  }
  return notes;
}

}  // namespace

bool names_model(const fs::path& path) {
  std::error_code missing;
  if (fs::is_directory(path, missing)) return fs::exists(path / kConfigFile, missing);
  return lower_case(path.extension().string()) == ".json";
}

Model read_model(const fs::path& path, const Request& request) {
  std::error_code missing;
  const fs::path file = fs::is_directory(path, missing) ? path / kConfigFile : path;
  const SharedBytes text = map_file(file);
  return within(file.string(), [&] {
    const Dimensions given(request);
    Model model{.config = parse_config(as_text(text.span())),
                .format = format_of(request, given),
                .cache = request.cache,
                .has_seeded_prompt = !request.prompt,
                .stop_tokens = request.stop_tokens,
                .seed = request.seed,
                .has_values = request.has_values};
    require_known(model.stop_tokens, "a stop token", model.config);
    model.prompt = prompt_of(request, given, model.config);
    settle_lengths(request, given, model);
    if (model.has_values) model.weights_file = find_safetensors(file.parent_path());
    model.sizes = sizes_of(model);
    model.notes = notes_of(model);
    return model;
  });
}

Weights weights_of(const Model& model) {
  if (!model.has_values) return blank_weights(model.config, model.format);
  // The kernel would grant more than there is, and kill the process later.
  const std::int64_t memory = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  require(
      model.sizes.weight_bytes + model.sizes.cache_bytes <= memory,
      "its weights and cache are past this host's {} bytes of memory; timing mode needs neither",
      memory);
  if (model.weights_file) return read_weights(*model.weights_file, model.config, model.format);
  return seeded_weights(model.seed, model.config, model.format);
}

}  // namespace mlasim::language
