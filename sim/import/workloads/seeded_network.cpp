#include "sim/import/workloads/seeded_network.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/core/real_math.hpp"
#include "kernels/core/rounding.hpp"
#include "sim/import/arithmetic.hpp"

namespace mlasim::workloads {
namespace {

constexpr auto kInt8 = ElementType::kInt8;
constexpr std::size_t kSampleSize = 2048;
/// The noise grows to a multiple of this for a layer that has more weights.
constexpr std::size_t kNoiseSize = std::size_t{3} << 20;
/// Of integers spread evenly from -127 to 127.
constexpr float kWeightDeviation = 73.6F;
/// Of a layer's sums. ReLU6 then clips four deviations out.
constexpr float kSumDeviation = 1.5F;

SharedBytes symmetric_noise(std::mt19937_64& bits, std::size_t size) {
  std::vector<std::byte> bytes(size);
  for (auto next = bytes.begin(); next != bytes.end();) {
    const std::uint64_t word = bits();
    for (int shift = 0; shift < 64; shift += 8) *next++ = static_cast<std::byte>(word >> shift);
  }
  // TFLite's weights are never -128.
  std::ranges::replace(bytes, std::byte{0x80}, std::byte{0});
  return SharedBytes(std::move(bytes));
}

float mean_of(const std::vector<float>& sample) {
  return std::accumulate(sample.begin(), sample.end(), 0.0F) / static_cast<float>(sample.size());
}

float deviation_of(std::vector<float> sample) {
  const float mean = mean_of(sample);
  for (float& value : sample) value = (value - mean) * (value - mean);
  return std::sqrt(mean_of(sample));
}

/// Spreads int8 over the sample and zero.
Quantization covering(const std::vector<float>& sample) {
  const float low = std::min(std::ranges::min(sample), 0.0F);
  const float step = (std::ranges::max(sample) - low) / 255;
  return {{step}, {-128 - static_cast<std::int32_t>(low / step)}};
}

/// Filters lie along the first axis of the weights, or along the last.
std::vector<std::int32_t> filter_sums(const Tensor& weights, int channel_axis) {
  const auto values = weights.elements<std::int8_t>();
  std::vector<std::int32_t> sums(weights.shape()[channel_axis]);
  const std::size_t run = channel_axis == 0 ? values.size() / sums.size() : 1;
  for (std::size_t start = 0; start < values.size(); start += run) {
    const auto part = values.subspan(start, run);
    sums[start / run % sums.size()] += std::reduce(part.begin(), part.end(), 0);
  }
  return sums;
}

/// Zeroes weights along each filter, as filter_sums() lays them out.
Tensor pruned(const Tensor& weights, int channel_axis, Sparsity sparsity) {
  if (sparsity.kept == sparsity.of) return weights;
  const auto dense = weights.elements<std::int8_t>();
  std::vector<std::int8_t> values(dense.begin(), dense.end());
  const std::int64_t count = weights.shape()[channel_axis];
  for (std::int64_t i = 0; i < weights.size(); ++i) {
    const std::int64_t tap = channel_axis == 0 ? i % (weights.size() / count) : i / count;
    if (tap % sparsity.of >= sparsity.kept) values[i] = 0;
  }
  return Tensor::from(kInt8, weights.shape(), values);
}

}  // namespace

SeededNetwork::SeededNetwork(Arithmetic arithmetic)
    : arithmetic_(arithmetic), noise_(symmetric_noise(bits_, kNoiseSize)) {}

Attributes SeededNetwork::sliding(Window window) {
  return {{"stride", Shape{window.stride, window.stride}}, {"padding", "same"}};
}

/// From -1 to 1.
float SeededNetwork::uniform() { return static_cast<float>(bits_() >> 40) * 0x1p-23F - 1; }

/// Twelve uniform numbers add up to a nearly normal one, of deviation 2.
SeededNetwork::Sample SeededNetwork::bell_curve(float gain) {
  Sample sample(kSampleSize);
  for (float& value : sample) {
    for (int term = 0; term < 12; ++term) value += uniform() * kSumDeviation * gain / 2;
  }
  return sample;
}

float SeededNetwork::draw(TensorId x) { return samples_.at(x)[bits_() % kSampleSize]; }

/// Each value is the mean of so many draws.
SeededNetwork::Sample SeededNetwork::means(TensorId x, int terms) {
  Sample sample(kSampleSize);
  for (float& value : sample) {
    for (int term = 0; term < terms; ++term) value += draw(x) / static_cast<float>(terms);
  }
  return sample;
}

Tensor SeededNetwork::weights(const Shape& shape) {
  const auto size = static_cast<std::size_t>(element_count(shape));
  if (size >= noise_.size()) noise_ = symmetric_noise(bits_, (size / kNoiseSize + 1) * kNoiseSize);
  return {kInt8, shape, noise_.slice(bits_() % (noise_.size() - size), size)};
}

TensorId SeededNetwork::activated(Layer layer, std::vector<TensorId> inputs, Sample sample) {
  for (float& value : sample) {
    if (layer.activation != Activation::kNone) value = std::max(value, 0.0F);
    if (layer.activation == Activation::kRelu6) value = std::min(value, 6.0F);
  }
  layer.attributes["activation"] = std::string(name_of(layer.activation));
  return computed(std::move(layer), std::move(inputs), std::move(sample));
}

TensorId SeededNetwork::computed(Layer layer, std::vector<TensorId> inputs, Sample sample) {
  layer.attributes.merge(arithmetic_attributes(arithmetic_, layer.op, kInt8));
  const TensorId id =
      graph_.add_node(layer.op, std::move(inputs), std::move(layer.attributes),
                      {layer.name, kInt8, layer.quantization.value_or(covering(sample))});
  samples_[id] = std::move(sample);
  return id;
}

TensorId SeededNetwork::weighted(Layer layer, TensorId x, const Shape& shape, int channel_axis) {
  const Tensor filters = pruned(weights(shape), channel_axis, layer.sparsity);
  const std::int64_t count = shape[channel_axis];
  const std::int64_t depth =
      ceil_div(filters.size() / count * layer.sparsity.kept, layer.sparsity.of);
  const float gain = std::sqrt(static_cast<float>(depth)) * kWeightDeviation;
  const float step = kSumDeviation * layer.gain / (gain * deviation_of(samples_.at(x)));
  Quantization quantization{std::vector<float>(count), {0}, channel_axis};
  for (float& scale : quantization.scales) scale = step * (1 + uniform() / 8);

  const float input_step = graph_.tensor(x).quantization.scales.front();
  const float mean_steps = mean_of(samples_.at(x)) / input_step;
  std::vector<std::int32_t> bias = filter_sums(filters, channel_axis);
  for (std::int64_t i = 0; i < count; ++i) {
    bias[i] = static_cast<std::int32_t>(layer.mean / (input_step * quantization.scales[i]) -
                                        mean_steps * static_cast<float>(bias[i]));
  }
  std::vector inputs{
      x, graph_.add_constant(layer.name + "/weights", filters, quantization),
      graph_.add_constant(layer.name + "/bias", Tensor::from(ElementType::kInt32, {count}, bias))};
  Sample sample = bell_curve(layer.gain);
  for (float& value : sample) value += layer.mean;
  return activated(std::move(layer), std::move(inputs), std::move(sample));
}

TensorId SeededNetwork::input(const std::string& name, const Shape& shape) {
  const TensorId id = graph_.add_input({name, kInt8, shape, {{1.0F / 128}, {0}}});
  samples_[id].resize(kSampleSize);
  for (float& value : samples_[id]) value = uniform();
  return id;
}

TensorId SeededNetwork::image(std::int64_t size) { return input("image", {1, size, size, 3}); }

void SeededNetwork::lone(const LoneLayer& layer) {
  Layer node{.name = layer.name, .sparsity = layer.sparsity};
  const bool is_depthwise = layer.kind == LoneLayer::Kind::kDepthwise;
  if (layer.kind == LoneLayer::Kind::kFullyConnected) {
    node.op = "tflite.fully_connected";
    node.attributes = {{"keep_dims", true}};
  } else {
    node.op = is_depthwise ? "tflite.depthwise_conv_2d" : "tflite.conv_2d";
    node.attributes = {{"stride", layer.stride}, {"padding", "valid"}};
  }
  const TensorId x = input(layer.name + "/input", layer.input);
  graph_.add_output(weighted(std::move(node), x, layer.weights, is_depthwise ? 3 : 0));
}

TensorId SeededNetwork::conv(const std::string& name, TensorId x, std::int64_t filters,
                             Window window, Activation activation) {
  return weighted({name, "tflite.conv_2d", sliding(window), activation}, x,
                  {filters, window.size, window.size, channels(x)}, 0);
}

TensorId SeededNetwork::depthwise(const std::string& name, TensorId x, Window window,
                                  Activation activation) {
  return weighted({name, "tflite.depthwise_conv_2d", sliding(window), activation}, x,
                  {1, window.size, window.size, channels(x)}, 3);
}

TensorId SeededNetwork::max_pool(const std::string& name, TensorId x, Window window) {
  Attributes attributes = sliding(window);
  attributes["window"] = Shape{window.size, window.size};
  const TensorId id = moved({name, "tflite.max_pool_2d", std::move(attributes)}, x);
  for (float& value : samples_.at(id)) {
    for (int tap = 1; tap < window.size * window.size; ++tap) value = std::max(value, draw(x));
  }
  return id;
}

TensorId SeededNetwork::add(const std::string& name, TensorId a, TensorId b,
                            Activation activation) {
  Sample sample = samples_.at(a);
  for (float& value : sample) value += draw(b);
  return activated({name, "tflite.add", {}, activation}, {a, b}, std::move(sample));
}

/// Its values are spread evenly, up to `reach` from `middle`.
TensorId SeededNetwork::constant(const std::string& name, const Shape& shape, float middle,
                                 float reach) {
  const float step = (std::abs(middle) + reach) / 127;
  std::vector<std::int8_t> values(element_count(shape));
  for (std::int8_t& value : values) {
    value = static_cast<std::int8_t>((middle + reach * uniform()) / step);
  }
  const TensorId id = graph_.add_constant(name, Tensor::from(kInt8, shape, values), {{step}, {0}});
  samples_[id].resize(kSampleSize);
  for (float& value : samples_[id]) value = middle + reach * uniform();
  return id;
}

TensorId SeededNetwork::moved(Layer layer, TensorId x) {
  const TensorId id = graph_.add_node(layer.op, {x}, std::move(layer.attributes),
                                      {layer.name, kInt8, graph_.tensor(x).quantization});
  samples_[id] = samples_.at(x);
  return id;
}

/// The operands are taken to be independent, unless they are the same.
TensorId SeededNetwork::combined(const std::string& name, std::string_view op, TensorId a,
                                 TensorId b, float (*combine)(float, float)) {
  Sample sample = samples_.at(a);
  for (float& value : sample) value = combine(value, a == b ? value : draw(b));
  return computed({name, op}, {a, b}, std::move(sample));
}

TensorId SeededNetwork::mean_of_channels(const std::string& name, TensorId x) {
  // Fewer terms than there are channels leave room for what the sample of `x` has wrong.
  constexpr int kTerms = 96;
  return computed({name, "tflite.mean", {{"axes", Shape{-1}}, {"keep_dims", true}}}, {x},
                  means(x, kTerms));
}

TensorId SeededNetwork::embeddings(std::int64_t tokens, std::int64_t width) {
  const TensorId x = input("embeddings", {1, tokens, width});
  return add("embeddings/add", x, constant("positions", {tokens, width}, 0, 0.5F),
             Activation::kNone);
}

TensorId SeededNetwork::dense(const std::string& name, TensorId x, std::int64_t width, float gain) {
  return weighted({.name = name,
                   .op = "tflite.fully_connected",
                   .attributes = {{"keep_dims", true}},
                   .gain = gain},
                  x, {width, channels(x)}, 0);
}

TensorId SeededNetwork::gelu(const std::string& name, TensorId x) {
  Sample sample = samples_.at(x);
  for (float& value : sample) {
    value *=
        static_cast<float>(1 + real_function(RealFunction::kErf, value / std::numbers::sqrt2)) / 2;
  }
  return computed({name, "tflite.gelu"}, {x}, std::move(sample));
}

// TFLite has no operator for it, so converters write it out like this.
TensorId SeededNetwork::layer_norm(const std::string& name, TensorId x) {
  const auto times = [](float a, float b) { return a * b; };
  const TensorId centered =
      combined(name + "/center", "tflite.sub", x, mean_of_channels(name + "/mean", x),
               [](float a, float b) { return a - b; });
  const TensorId variance = mean_of_channels(
      name + "/variance", combined(name + "/square", "tflite.mul", centered, centered, times));
  const TensorId positive = add(name + "/add_epsilon", variance,
                                constant(name + "/epsilon", {1}, 1e-5F, 0), Activation::kNone);
  Sample sample = samples_.at(positive);
  for (float& value : sample) value = 1 / std::sqrt(value);
  const TensorId factor =
      computed({name + "/rsqrt", "tflite.rsqrt"}, {positive}, std::move(sample));

  x = combined(name + "/normalize", "tflite.mul", centered, factor, times);
  x = combined(name + "/scale", "tflite.mul", x, constant(name + "/gamma", {channels(x)}, 1, 0.2F),
               times);
  return add(name + "/shift", x, constant(name + "/beta", {channels(x)}, 0, 0.1F),
             Activation::kNone);
}

TensorId SeededNetwork::self_attention(const std::string& name, TensorId x, std::int64_t heads) {
  const Shape shape = graph_.tensor(x).shape;
  const std::int64_t depth = shape[2] / heads;
  const Attributes swap{{"perm", Shape{0, 2, 1, 3}}};
  const auto by_head = [&](const std::string& part) {
    const TensorId split =
        moved({part + "/split", "tflite.reshape", {{"shape", Shape{1, shape[1], heads, depth}}}},
              dense(part, x, shape[2]));
    return moved({part + "/transpose", "tflite.transpose", swap}, split);
  };
  const TensorId query = by_head(name + "/query");
  const TensorId key = by_head(name + "/key");
  const TensorId value = by_head(name + "/value");

  const float root = std::sqrt(static_cast<float>(depth));
  const TensorId scores = computed({name + "/scores", "tflite.batch_matmul", {{"adj_y", true}}},
                                   {query, key}, bell_curve(kSumDeviation * root));
  const TensorId shares = graph_.add_node("tflite.softmax", {scores}, {{"beta", 1.0 / root}},
                                          {name + "/softmax", kInt8, {{1.0F / 256}, {-128}}});
  // A few tokens get most of each share, so their mean keeps about half of the values' deviation.
  x = computed({name + "/context", "tflite.batch_matmul"}, {shares, value}, bell_curve(0.5F));
  x = moved({name + "/transpose", "tflite.transpose", swap}, x);
  return moved({name + "/join", "tflite.reshape", {{"shape", shape}}}, x);
}

Graph SeededNetwork::classify(TensorId x, std::int64_t classes) && {
  // A channel's pixels are alike, so their mean varies as that of a few independent values does.
  constexpr int kIndependentPixels = 8;
  const TensorId mean = computed({"head/mean", "tflite.mean", {{"axes", Shape{1, 2}}}}, {x},
                                 means(x, kIndependentPixels));

  // Sharp enough for a few classes to stand out, as they do in a trained network.
  constexpr double kBeta = 4;
  const TensorId logits =
      weighted({"head/logits", "tflite.fully_connected"}, mean, {classes, channels(x)}, 0);
  graph_.add_output(graph_.add_node("tflite.softmax", {logits}, {{"beta", kBeta}},
                                    {"head/softmax", kInt8, {{1.0F / 256}, {-128}}}));
  return std::move(graph_);
}

}  // namespace mlasim::workloads
