#pragma once

#include <optional>
#include <vector>

#include "sim/run/float_form.hpp"
#include "sim/run/result.hpp"

namespace mlasim {

/// Runs a network's float twin frame after frame, and measures how far it is from the exact run.
class FloatRun {
 public:
  /// `turn_limit` is as golden::Interpreter::turns_left, for each layer.
  FloatRun(const Graph& graph, std::int64_t turn_limit);

  /// Takes a frame's exact value of every tensor, by TensorId. Gives them back with the twin's,
  /// rounded to the model's types, in place of the outputs or of `all`.
  std::vector<Tensor> next_frame(std::vector<Tensor> values, bool all);
  /// Gives the layers and the outputs of `result` their deviations.
  void close(RunResult& result) const;

 private:
  /// An operand of the twin that is in its tensor's type, or in float32 for steps with fractions.
  using Values = std::vector<std::optional<Tensor>>;

  std::vector<Tensor> evaluate(std::size_t layer, const Values& values) const;

  const Graph& graph_;
  std::int64_t turn_limit_;
  std::vector<std::optional<FloatForm>> forms_;  ///< By layer.
  std::vector<std::size_t> last_readers_;        ///< By tensor.
  std::vector<Tensor> states_;
  std::vector<Deviation> layers_;
  std::vector<Deviation> outputs_;
};

/// Nothing if there is no signal or no noise.
std::optional<double> snr_decibels(const Deviation& deviation);

}  // namespace mlasim
