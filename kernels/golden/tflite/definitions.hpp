#pragma once

// The golden functions of TFLite's recipes, for the uses that are not primitive. A use whose
// expansion only restates its definition, such as a float sum, is left to that.

#include "kernels/core/real_math.hpp"
#include "kernels/core/rounding.hpp"
#include "kernels/golden/functions.hpp"
#include "kernels/graph/operators/tflite/recipes.hpp"

namespace mlasim::golden::tflite {

using lite::Integers;
using lite::Use;
using Results = std::vector<Tensor>;

inline Use use_of(const Call& call) { return {call.graph, call.node, call.result()}; }

inline float in_float32(RealFunction function, float x) {
  return static_cast<float>(real_function(function, x));
}

/// `value` / 2^`times`, with ties away from zero.
inline std::int32_t halved(std::int64_t value, int times) {
  return saturate(round_shift(value, times, Rounding::kTiesAway));
}

Results result_of(const Call& call, const Integers& values);
Results result_of(const Call& call, const std::vector<float>& values);
/// The stored values of an input, less its zero point.
Integers steps_of(const Call& call, std::size_t input);
/// The real values of a float or quantized input.
std::vector<float> reals_of(const Call& call, std::size_t input);
/// A sum or product for each element, as the call's result. Channels are the last axis.
Results requantized(const Call& call, Integers values, const Requantization& to);
/// A float, clamped by the node's fused activation.
float activated(const Use& use, float x);
/// Whether the node's accumulator is as the runtimes' is.
bool has_usual_accumulator(const Node& node);

Results softmax(const Call& call);
Results log_softmax(const Call& call);
Results l2_normalization(const Call& call);
Results local_response_normalization(const Call& call);

Results transpose_conv(const Call& call);
Results resize_bilinear(const Call& call);
Results detection_postprocess(const Call& call);

Results lstm(const Call& call);
Results svdf(const Call& call);

}  // namespace mlasim::golden::tflite
