// The layers of a SeededNetwork that only a detector has.

#include <cmath>

#include "kernels/core/fixed_point.hpp"
#include "kernels/core/real_math.hpp"
#include "sim/import/workloads/seeded_network.hpp"

namespace mlasim::workloads {
namespace {

constexpr auto kInt8 = ElementType::kInt8;

/// Sums this wide make SiLU nearly proportional, so that an error in one layer's deviation does not
/// grow in the next.
constexpr float kSiluGain = 2;
/// From -2 to 24, which holds SiLU's least value and the sum of a few of its results.
constexpr float kFeatureStep = 0.1F;
constexpr std::int32_t kFeatureZero = -108;

Quantization of_features() { return {{kFeatureStep}, {kFeatureZero}}; }

float logistic(float x) { return static_cast<float>(real_function(RealFunction::kSigmoid, x)); }
float silu(float x) { return x * logistic(x); }

}  // namespace

// A compiler makes one table of the logistic function and the product that a converter writes.
TensorId SeededNetwork::conv_silu(const std::string& name, TensorId x, std::int64_t filters,
                                  Window window) {
  x = weighted(
      {.name = name, .op = "tflite.conv_2d", .attributes = sliding(window), .gain = kSiluGain}, x,
      {filters, window.size, window.size, channels(x)}, 0);
  const Quantization of_sums = graph_.tensor(x).quantization;
  std::vector<std::int8_t> entries;
  for (int stored = -128; stored < 128; ++stored) {
    const float sum = static_cast<float>(stored - of_sums.zero_points[0]) * of_sums.scales[0];
    entries.push_back(static_cast<std::int8_t>(
        saturate(std::lround(silu(sum) / kFeatureStep) + kFeatureZero, range_of(kInt8))));
  }
  Sample sample = samples_.at(x);
  for (float& value : sample) value = silu(value);
  const TensorId table = graph_.add_constant(name + "/table", Tensor::from(kInt8, {256}, entries));
  return computed({.name = name + "/silu", .op = "core.table", .quantization = of_features()},
                  {x, table}, std::move(sample));
}

TensorId SeededNetwork::residual(const std::string& name, TensorId a, TensorId b) {
  Sample sample = samples_.at(a);
  for (float& value : sample) value += draw(b);
  return computed({.name = name, .op = "tflite.add", .quantization = of_features()}, {a, b},
                  std::move(sample));
}

std::pair<TensorId, TensorId> SeededNetwork::halves(const std::string& name, TensorId x) {
  const std::vector<TensorId> parts = graph_.apply(
      "tflite.split", {x}, {{"axis", std::int64_t{3}}, {"sizes", Shape(2, channels(x) / 2)}},
      {{name + "/first"}, {name + "/second"}});
  for (const TensorId part : parts) samples_[part] = samples_.at(x);
  return {parts[0], parts[1]};
}

TensorId SeededNetwork::upsample(const std::string& name, TensorId x) {
  const Shape size{2 * shape(x)[1], 2 * shape(x)[2]};
  return moved({name, "tflite.resize_nearest_neighbor", {{"size", size}}}, x);
}

TensorId SeededNetwork::concat(const std::string& name, const std::vector<TensorId>& parts,
                               std::int64_t axis) {
  const TensorId id = graph_.add_node("tflite.concatenation", parts, {{"axis", axis}},
                                      {name, kInt8, graph_.tensor(parts.front()).quantization});
  // Each part has its share of the sample.
  Sample sample = samples_.at(parts.front());
  std::int64_t end = 0;
  std::int64_t next = 0;
  for (const TensorId part : parts) {
    end += shape(part)[axis];
    for (; next < std::ssize(sample) * end / shape(id)[axis]; ++next) sample[next] = draw(part);
  }
  samples_[id] = std::move(sample);
  return id;
}

TensorId SeededNetwork::logits(const std::string& name, TensorId x, std::int64_t count,
                               float mean) {
  // Eight deviations each way, since only the outliers among a detector's scores matter.
  constexpr float kStep = 12.0F / 128;
  x = weighted({.name = name,
                .op = "tflite.conv_2d",
                .attributes = sliding({}),
                .mean = mean,
                .quantization = Quantization{{kStep}, {static_cast<std::int32_t>(-mean / kStep)}}},
               x, {count, 1, 1, channels(x)}, 0);
  const Shape listed{shape(x)[0], shape(x)[1] * shape(x)[2], count};
  return moved({name + "/list", "tflite.reshape", {{"shape", listed}}}, x);
}

TensorId SeededNetwork::sigmoid(const std::string& name, TensorId x) {
  Sample sample = samples_.at(x);
  for (float& value : sample) value = logistic(value);
  return computed(
      {.name = name, .op = "tflite.logistic", .quantization = Quantization{{1.0F / 256}, {-128}}},
      {x}, std::move(sample));
}

}  // namespace mlasim::workloads
