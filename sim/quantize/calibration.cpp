#include "sim/quantize/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/core/real_math.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim::quantize {
namespace {

constexpr std::size_t kBins = 8192;
constexpr std::size_t kMiddle = kBins / 2;
constexpr int kSteps = 255;

/// Of the first `count` magnitudes, with the rest piled on the last, from those merged to `levels`.
double divergence(std::span<const double> magnitudes, std::size_t count, std::size_t levels) {
  const double kept = std::accumulate(magnitudes.begin(), magnitudes.begin() + count, 0.0);
  const double beyond = std::accumulate(magnitudes.begin() + count, magnitudes.end(), 0.0);
  double sum = 0;
  for (std::size_t level = 0; level < levels; ++level) {
    const std::size_t first = level * count / levels;
    const auto merged = magnitudes.subspan(first, (level + 1) * count / levels - first);
    const auto filled = std::ranges::count_if(merged, [](double bin) { return bin > 0; });
    const double mass = std::accumulate(merged.begin(), merged.end(), 0.0);
    for (std::size_t i = 0; i < merged.size(); ++i) {
      const double p = (merged[i] + (first + i + 1 == count ? beyond : 0)) / (kept + beyond);
      if (p == 0) continue;
      if (filled == 0) return HUGE_VAL;
      sum += p * real_function(RealFunction::kLog, p * kept * static_cast<double>(filled) / mass);
    }
  }
  return sum;
}

/// By bin.
struct Histogram {
  std::vector<double> values;
  std::vector<double> results;  ///< Of the curve.
  std::vector<double> counts;
  std::vector<double> weights;  ///< Count x slope^2.
};

struct Clipping {
  double bound = 0;
  double weight = 0;  ///< Of the values beyond it.
  double error = 0;
};

/// For bounds from `end`, which clips nothing, towards zero.
std::vector<Clipping> clippings(const Histogram& histogram, double end, const Curve& curve) {
  constexpr int kTrials = 100;
  if (end == 0) return {{}};
  std::vector<double> bounds;
  for (int trial = kTrials - 1; trial > 0; --trial) bounds.push_back(end * trial / kTrials);
  const std::vector<double> limits = curve(bounds);
  std::vector<Clipping> all = {{end}};
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    Clipping& clipping = all.emplace_back(Clipping{bounds[i]});
    for (std::size_t k = 0; k < kBins; ++k) {
      const std::size_t bin = end < 0 ? k : kBins - 1 - k;
      if (histogram.values[bin] / bounds[i] <= 1) break;
      if (histogram.counts[bin] == 0) continue;
      const double distance = histogram.results[bin] - limits[i];
      clipping.weight += histogram.weights[bin];
      clipping.error += histogram.counts[bin] * distance * distance;
    }
  }
  return all;
}

/// For each tensor that one function alone reads.
std::map<TensorId, Curve> curves_of(const Network& network) {
  std::map<TensorId, int> readers;
  for (const TensorId id : network.graph.outputs()) ++readers[id];
  for (const State& state : network.graph.states()) ++readers[state.next];
  for (const Layer& layer : network.layers) {
    for (const TensorId id : layer.operands) ++readers[id];
  }
  std::map<TensorId, Curve> curves;
  for (const Layer& layer : network.layers) {
    if (layer.kind != Kind::kFunction || readers[layer.operands.front()] > 1) continue;
    curves[layer.operands.front()] = [&network, &layer](std::span<const double> values) {
      return function_values(network, layer, values).reals();
    };
  }
  return curves;
}

/// Adds the pixel under each tap of the window of the result's `pixel`.
void add_window(const Node& conv, const Shape& weights, const Shape& shape,
                std::span<const double> image, const Shape& pixel, std::vector<double>& taps) {
  const auto place = [&](std::size_t axis, std::int64_t tap) {
    return pixel[axis + 1] * conv.get<Shape>("stride")[axis] +
           tap * conv.get<Shape>("dilation")[axis] - conv.get<Shape>("before")[axis];
  };
  const std::int64_t channels = shape[3];
  const std::int64_t count = weights[1] * weights[2];
  for (std::int64_t tap = 0; tap < count; ++tap) {
    const std::int64_t y = place(0, tap / weights[2]);
    const std::int64_t x = place(1, tap % weights[2]);
    if (y < 0 || y >= shape[1] || x < 0 || x >= shape[2]) continue;
    const auto values = image.subspan(((pixel[0] * shape[1] + y) * shape[2] + x) * channels);
    for (std::int64_t c = 0; c < channels; ++c) {
      taps[(c / weights[3] * count + tap) * weights[3] + c % weights[3]] += values[c];
    }
  }
}

/// From the sum of a product's input over all samples.
std::vector<double> mean_patch(const Graph& graph, const Node& node, std::span<const double> sum,
                               std::size_t samples) {
  const Shape& shape = graph.tensor(node.inputs[0]).shape;
  Shape pixels = graph.tensor(node.outputs[0]).shape;
  pixels.pop_back();
  const std::int64_t count = element_count(pixels);
  std::vector<double> patch(shape.back());
  if (node.op->name == "core.conv") {
    const Shape& weights = graph.tensor(node.inputs[1]).shape;
    patch.resize(shape.back() * weights[1] * weights[2]);
    for (std::int64_t i = 0; i < count; ++i) {
      add_window(node, weights, shape, sum, unflatten(i, pixels), patch);
    }
  } else {
    for (std::size_t i = 0; i < sum.size(); ++i) patch[i % patch.size()] += sum[i];
  }
  for (double& value : patch) value /= static_cast<double>(count * samples);
  return patch;
}

void accumulate(std::span<const float> values, std::vector<double>& sum) {
  sum.resize(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    sum[i] += std::isfinite(values[i]) ? values[i] : 0;
  }
}

}  // namespace

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.least, b.least), std::max(a.greatest, b.greatest)};
}

void Observer::widen(double magnitude) {
  if (reach_ == 0) {
    reach_ = std::ldexp(1.0, std::ilogb(magnitude) + 1);
    bins_.resize(kBins);
  }
  while (reach_ <= magnitude) {
    std::vector<double> merged(kBins);
    for (std::size_t bin = 0; bin < kBins; ++bin) merged[kBins / 4 + bin / 2] += bins_[bin];
    bins_ = std::move(merged);
    reach_ *= 2;
  }
}

void Observer::observe(std::span<const float> values) {
  constexpr double kMomentum = 0.9;
  Interval now;
  for (const float value : values) {
    if (std::isfinite(value)) now = hull(now, {value, value});
  }
  seen_ = hull(seen_, now);
  const Interval before = moving_.value_or(now);
  moving_ = {std::lerp(now.least, before.least, kMomentum),
             std::lerp(now.greatest, before.greatest, kMomentum)};
  if (now == Interval{}) return;

  widen(std::max(-now.least, now.greatest));
  const double per_unit = kMiddle / reach_;
  for (const float value : values) {
    if (value == 0 || !std::isfinite(value)) continue;
    ++bins_[std::min(static_cast<std::size_t>(value * per_unit + kMiddle), kBins - 1)];
  }
}

double Observer::edge(std::size_t bin) const {
  return (static_cast<double>(bin) - kMiddle) * reach_ / kMiddle;
}

Interval Observer::by_percentile(double percentile) const {
  const double spare = std::accumulate(bins_.begin(), bins_.end(), 0.0) * (1 - percentile / 100);
  std::size_t first = 0;
  std::size_t end = kBins;
  for (double cut = 0; first < kMiddle && (cut += bins_[first]) <= spare;) ++first;
  for (double cut = 0; end > kMiddle && (cut += bins_[end - 1]) <= spare;) --end;
  return {edge(first), edge(end)};
}

Interval Observer::by_entropy() const {
  constexpr std::size_t kTrials = 64;
  std::vector<double> magnitudes(kMiddle);
  for (std::size_t i = 0; i < kMiddle; ++i) {
    magnitudes[i] = bins_[kMiddle + i] + bins_[kMiddle - 1 - i];
  }
  while (magnitudes.back() == 0) magnitudes.pop_back();
  const std::size_t levels = seen_.least < 0 && seen_.greatest > 0 ? 128 : 256;
  std::pair best(HUGE_VAL, magnitudes.size());
  for (std::size_t trial = kTrials; trial >= kTrials / 8; --trial) {
    const std::size_t count = magnitudes.size() * trial / kTrials;
    const double loss = divergence(magnitudes, count, levels);
    if (loss < best.first) best = {loss, count};
  }
  return {edge(kMiddle - best.second), edge(kMiddle + best.second)};
}

// A value that is kept errs by slope^2 x step^2 / 12 on average, and one that is clipped by its
// distance. The slope is taken over a step, since a curve may be infinitely steep at a point.
Interval Observer::by_squared_error(const Curve& curve) const {
  const double half_step = (seen_.greatest - seen_.least) / kSteps / 2;
  const auto around = [&](double offset) {
    std::vector<double> values;
    for (std::size_t bin = 0; bin < kBins; ++bin) {
      const double middle = (edge(bin) + edge(bin + 1)) / 2;
      values.push_back(std::clamp(middle + offset, seen_.least, seen_.greatest));
    }
    return values;
  };
  const Curve shape =
      curve ? curve : [](std::span<const double> x) { return std::vector(x.begin(), x.end()); };
  const std::vector<double> below = shape(around(-half_step));
  const std::vector<double> above = shape(around(half_step));
  Histogram histogram{around(0), shape(around(0)), bins_};
  double total = 0;
  for (std::size_t bin = 0; bin < kBins; ++bin) {
    const double slope = curve ? (above[bin] - below[bin]) / (2 * half_step) : 1;
    total += histogram.weights.emplace_back(bins_[bin] == 0 ? 0 : bins_[bin] * slope * slope);
  }

  const std::vector<Clipping> highs = clippings(histogram, seen_.greatest, shape);
  Interval best = seen_;
  double least_error = HUGE_VAL;
  for (const Clipping& low : clippings(histogram, seen_.least, shape)) {
    for (const Clipping& high : highs) {
      const double step = (high.bound - low.bound) / kSteps;
      const double error =
          (total - low.weight - high.weight) * step * step / 12 + low.error + high.error;
      if (error < least_error) {
        least_error = error;
        best = {low.bound, high.bound};
      }
    }
  }
  return best;
}

Range Observer::range(const CalibrationOptions& options, const Curve& curve) const {
  if (bins_.empty()) return {};
  Interval chosen = seen_;
  if (options.method == Calibration::kMovingAverage) chosen = moving_.value_or(seen_);
  if (options.method == Calibration::kPercentile) chosen = by_percentile(options.percentile);
  if (options.method == Calibration::kEntropy) chosen = by_entropy();
  if (options.method == Calibration::kMse) chosen = by_squared_error(curve);
  return {seen_, {std::max(chosen.least, seen_.least), std::min(chosen.greatest, seen_.greatest)}};
}

Statistics calibrate(const Network& network, const Samples& samples,
                     const CalibrationOptions& options, const Progress& progress) {
  const Graph& graph = network.graph;
  std::map<TensorId, Observer> observers;
  std::map<TensorId, std::vector<double>> sums;
  for (const Layer& layer : network.layers) {
    for (const auto* ids : {&layer.operands, &layer.results}) {
      for (const TensorId id : *ids) {
        if (graph.tensor(id).type == ElementType::kFloat32) observers.try_emplace(id);
      }
    }
    if (layer.kind == Kind::kProduct) sums.try_emplace(layer.operands.front());
  }

  golden::Interpreter interpreter(graph);
  for (std::size_t i = 0; i < samples.count; ++i) {
    const std::vector<Tensor> values = interpreter.next_frame(samples.read(i));
    for (auto& [id, observer] : observers) observer.observe(values[id].elements<float>());
    for (auto& [id, sum] : sums) accumulate(values[id].elements<float>(), sum);
    if (progress) {
      progress("calibrating", static_cast<double>(i + 1) / static_cast<double>(samples.count));
    }
  }

  Statistics statistics;
  std::map<TensorId, Curve> curves = curves_of(network);
  for (const auto& [id, observer] : observers) {
    const bool is_known = graph.tensor(id).constant.has_value();
    statistics.ranges[id] =
        observer.range(is_known ? CalibrationOptions{Calibration::kMinMax} : options, curves[id]);
  }
  for (std::size_t i = 0; i < network.layers.size(); ++i) {
    const Layer& layer = network.layers[i];
    if (layer.kind != Kind::kProduct) continue;
    statistics.mean_patches[i] =
        mean_patch(graph, network.first_node(layer), sums[layer.operands.front()], samples.count);
  }
  return statistics;
}

}  // namespace mlasim::quantize
