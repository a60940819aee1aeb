#pragma once

// A node's attributes and its tensors' scales, as the integers that its arithmetic works with.

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <variant>
#include <vector>

#include "kernels/core/fixed_point.hpp"
#include "kernels/graph/choices.hpp"
#include "kernels/graph/graph.hpp"

namespace mlasim {

/// How a window slides along one axis. Tap k of output i is input i x stride + k x dilation -
/// pad_before, and taps outside the input are padding.
struct WindowAxis {
  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad_before = 0;
  std::int64_t pad_after = 0;

  /// The inputs from a window's first tap to its last.
  std::int64_t span() const { return (size - 1) * dilation + 1; }
};

/// Rows, then columns, of a convolution or pool.
std::array<WindowAxis, 2> window_of(const Graph& graph, const Node& node);

/// One factor, or one for each channel. Doubles are applied in float64.
using Factors = std::variant<std::vector<Multiplier>, std::vector<double>>;

/// Those of the operator's rule, cut to the node's `multiplier_bits`.
Factors factors_of(const Graph& graph, const Node& node, const ResultInfo& result);

/// The node's `rounding`, for a quotient or a float. These are rounded once, so of `double` only
/// its second step is left: ties away from zero.
Rounding one_step_rounding(const Node& node);

struct Accumulator {
  int bits = 32;  ///< With the sign.
  Overflow overflow = Overflow::kWrap;

  std::int64_t max() const { return std::numeric_limits<std::int64_t>::max() >> (64 - bits); }
  std::int64_t min() const { return -max() - 1; }
  bool operator==(const Accumulator&) const = default;
};

/// Of a convolution, fully connected layer, mean or average pool.
Accumulator accumulator_of(const Node& node);

/// From a sum or product to a stored value: scale and round, add the zero point, clamp. If the
/// range is wider than the result's type, the value then wraps.
struct Requantization {
  Factors factors;
  Rounding rounding = Rounding::kDouble;
  std::int32_t zero_point = 0;
  IntegerRange range;
};

/// The last step of a convolution, fully connected layer, add, sub, mul, mean (whose factor
/// includes the division) or integer-to-integer quantize.
Requantization requantization_of(const Graph& graph, const Node& node);

/// The result type's range, or int32's for a result that wraps, narrowed by the node's fused
/// activation if it has one.
IntegerRange activation_range(const Graph& graph, const Node& node);

/// Of a tensor whose channels all have the same one; 0 if it is not quantized.
std::int32_t zero_point_of(const TensorInfo& tensor);

/// Add and sub bring both operands to one scale: each loses its zero point, is shifted left, and
/// is scaled by its multiplier with the rounding of requantization_of().
struct OperandScaling {
  int left_shift = 0;
  std::array<Multiplier, 2> multipliers;
};
OperandScaling operand_scaling_of(const Graph& graph, const Node& node);

/// Softmax scales each difference from its row's maximum to a Q5 number, as multiply_high(
/// difference << left_shift, multiplier). Differences beyond `radius` count as minus infinity.
struct SoftmaxScaling {
  std::int32_t multiplier = 0;
  int left_shift = 0;
  std::int32_t radius = 0;
};
SoftmaxScaling softmax_scaling_of(const Graph& graph, const Node& node);

/// A concatenation takes a uint8 input to its result's quantization as stored x factor + offset,
/// each step in float32, rounded with ties away from zero; then come zero point and clamp.
struct Rescaling {
  float factor = 1;
  float offset = 0;
};
/// Nothing if the two are quantized alike, so that the input is copied.
std::optional<Rescaling> rescaling_of(const TensorInfo& input, const TensorInfo& result);

/// A node's `axis`, counted from the front of its first input.
std::size_t axis_of(const Graph& graph, const Node& node);

/// For each axis of a mean's input, whether it is averaged over.
std::vector<bool> reduced_axes(const Graph& graph, const Node& node);

/// Multiply-accumulates that the node needs by definition; 0 but for convolutions and matrix
/// products.
std::int64_t mac_count(const Graph& graph, const Node& node);

}  // namespace mlasim
