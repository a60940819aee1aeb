#pragma once

// From a float model to a quantized one, and what that loses.
//
//     const MlaConfiguration target(machine);
//     const Quantizer quantizer(model, target, samples);
//     const Graph graph = quantizer.quantize(quantizer.uniform("int8")).graph;

#include "sim/quantize/rewrite.hpp"
#include "sim/quantize/target.hpp"

namespace mlasim::quantize {

struct Options {
  CalibrationOptions calibration;
  RewriteOptions rewrite;  ///< Its rounding is replaced by the target's.
  Progress progress;
};

/// What is asked of one layer.
struct Request {
  Mask forbidden;
  /// Whether the user named the layer. If not, one that only moves values follows its neighbours.
  bool pinned = false;
};
/// By the layers' positions.
using Plan = std::vector<Request>;

struct Loss {
  double signal = 0;  ///< The sum of the float values' squares.
  double noise = 0;   ///< The sum of the errors' squares.
  std::int64_t values = 0;
  std::int64_t clipped = 0;  ///< Float values beyond what the type and scale can hold.

  /// Infinite if there is no error.
  double snr_db() const;
};

struct Accuracy {
  std::vector<Loss> steps;
  std::vector<Loss> outputs;

  /// That of the worst output.
  double snr_db() const;
};

class Quantizer {
 public:
  /// Calibrates. The model and the target must outlive it. Refuses a model without float32 layers.
  Quantizer(const Graph& model, const TargetConfiguration& target, Samples samples,
            Options options = {});

  const Network& network() const { return network_; }
  const TargetConfiguration& target() const { return target_; }
  const Samples& samples() const { return samples_; }
  const Progress& progress() const { return options_.progress; }

  /// Forbids all but the candidate of this name. Refuses any other name.
  Mask only(std::string_view precision) const;
  Plan uniform(std::string_view precision) const;

  ConstraintGraph constraints(const Plan& plan) const;
  Quantized quantize(const Plan& plan) const;
  /// Against the float model, on the first `count` samples.
  Accuracy measure(const Quantized& quantized, std::size_t count) const;

 private:
  Network network_;
  const TargetConfiguration& target_;
  Samples samples_;
  Options options_;
  Statistics statistics_;
};

/// Adds one sample's errors.
void add_loss(const Tensor& reference, const Tensor& stored, const Encoding& encoding, Loss& loss);

/// The simulated cycles of one frame.
using CycleCount = std::function<std::int64_t(const Graph& graph)>;

struct Trial {
  std::string name;
  double snr_db = 0;
  std::int64_t cycles = 0;
};

struct Mix {
  Plan plan;
  std::vector<Trial> trials;  ///< Each uniform precision, and then the mix.
};

/// Searches for the fastest plan whose every output has `snr_db` on the first `count` samples. The
/// pinned requests of `given` are kept. Refuses a goal that no uniform precision meets.
Mix automatic_mix(const Quantizer& quantizer, const Plan& given, double snr_db, std::size_t count,
                  const CycleCount& cycles_of);

}  // namespace mlasim::quantize
