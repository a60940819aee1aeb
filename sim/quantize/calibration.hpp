#pragma once

// What values a float network's tensors take, from samples that are seen one at a time.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "sim/quantize/network.hpp"

namespace mlasim::quantize {

struct Samples {
  std::size_t count = 0;
  /// A tensor for each input. It may be called from several threads at once.
  std::function<std::vector<Tensor>(std::size_t index)> read;
};

/// Is told what is under way, and the share of it that is done.
using Progress = std::function<void(std::string_view task, double done)>;

enum class Calibration : std::uint8_t { kMinMax, kMovingAverage, kPercentile, kEntropy, kMse };
constexpr auto names(Calibration /*tag*/) {
  return std::array{"min-max", "moving-average", "percentile", "entropy", "mse"};
}

struct CalibrationOptions {
  Calibration method = Calibration::kMse;
  double percentile = 99.99;  ///< At each end.
};

/// It always holds zero, which padding needs.
struct Interval {
  double least = 0;
  double greatest = 0;

  bool operator==(const Interval&) const = default;
};

Interval hull(const Interval& a, const Interval& b);

struct Range {
  Interval seen;
  Interval chosen;  ///< The part of that which is worth the steps of 8 bits.

  bool operator==(const Range&) const = default;
};

/// What a tensor's only reader makes of each of some values.
using Curve = std::function<std::vector<double>(std::span<const double> values)>;

/// Takes the same memory however much it sees. NaN and infinities are passed over.
class Observer {
 public:
  void observe(std::span<const float> values);
  /// Squared errors count as they come out of `curve`, if there is one.
  Range range(const CalibrationOptions& options, const Curve& curve = {}) const;

 private:
  void widen(double magnitude);
  double edge(std::size_t bin) const;
  Interval by_percentile(double percentile) const;
  Interval by_entropy() const;
  Interval by_squared_error(const Curve& curve) const;

  Interval seen_;
  std::optional<Interval> moving_;
  /// The bins span [-reach, reach), a power of two, so that doubling it merges them exactly. Zeros
  /// are not counted, since every scale holds them.
  double reach_ = 0;
  std::vector<double> bins_;
};

struct Statistics {
  std::map<TensorId, Range> ranges;  ///< Of each float32 operand and result of a layer.
  /// For each product, by its position among the layers: the mean of what each weight of a row
  /// meets, for each group of channels.
  std::map<std::size_t, std::vector<double>> mean_patches;
};

Statistics calibrate(const Network& network, const Samples& samples,
                     const CalibrationOptions& options, const Progress& progress = {});

}  // namespace mlasim::quantize
