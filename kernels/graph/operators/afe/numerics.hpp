#pragma once

// An AFE node's attributes and scales, as the numbers that its arithmetic works with. The recipes
// and the golden functions both start from these. docs/afe.md states the arithmetic.

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/core/fixed_point.hpp"
#include "kernels/graph/graph.hpp"
#include "kernels/graph/parameters.hpp"

namespace mlasim::afe {

using Reals = std::vector<double>;

/// Whether the node's operator has this attribute, and it has a value.
bool has(const Node& node, std::string_view name);

/// The integers that have quantized forms of the operators.
constexpr bool is_quantized(ElementType type) {
  return type == ElementType::kInt8 || type == ElementType::kUint8 || type == ElementType::kInt16;
}

/// real = scale x (stored - zero point). The default is that of a tensor with no quantization.
struct Step {
  double scale = 1;
  std::int32_t zero_point = 0;

  bool operator==(const Step&) const = default;
};
/// Refuses a scale for each channel.
Step step_of(const Quantization& quantization);
/// The same, but for whichever of the two attributes has a value.
Step step_of(const Quantization& quantization, const Node& node, std::string_view scale,
             std::string_view zero_point);

/// Bits below the point in a factor on one operand of add or prelu.
constexpr int operand_fraction_bits(ElementType type) { return size_of(type) == 1 ? 15 : 22; }
/// The greatest magnitude of prelu's slope on integers.
constexpr std::int64_t kSteepestSlope = 128;
/// An int16 table has an entry for every 2^7 inputs, of a magnitude up to this limit.
constexpr int kTableSpacingBits = 7;
constexpr std::int32_t kTableLimit = 1 << 22;

enum class RequantMode : std::uint8_t {
  kSima,    ///< round((x x factor + correction) / 2^shift)
  kTflite,  ///< round(x x factor / 2^shift) + correction
};
constexpr auto names(RequantMode /*tag*/) { return std::array{"sima", "tflite"}; }

/// The two lists are equally long: one entry, or one for each channel.
struct Requant {
  RequantMode mode = RequantMode::kSima;
  std::vector<Multiplier> factors;
  std::vector<std::int64_t> corrections;
  Rounding rounding = Rounding::kSingle;
};
/// Whether the attributes state the integers, so that no scale matters.
bool states_requant(const Node& node);
/// Those that the node states, or else those that take sums of these scales to `result`.
Requant requant_of(const Node& node, const Reals& scales, Step result);

enum class FusedActivation : std::uint8_t { kNone, kRelu, kClip };
constexpr auto names(FusedActivation /*tag*/) { return std::array{"none", "relu", "clip"}; }

/// The least and the greatest real result that `activation`, `a_min` and `a_max` allow.
std::array<double, 2> bounds_of(const Node& node);
/// The same as stored values, rounded with ties to even.
IntegerRange bounds_of(const Node& node, Step step, ElementType type);

/// The axes that `axis` and `exclude` pick, ascending.
Shape axes_of(const Node& node, std::int64_t rank);
/// Those between the batch and the channels. Refuses a shape that has none.
Shape spatial_axes(const Shape& shape);

/// How a window of `size` slides along each spatial axis. With `ceil_mode`, the padding after
/// includes what the last window needs.
std::vector<WindowAxis> windows_of(const Node& node, const Shape& input, const Shape& size);
Shape pool_size_of(const Node& node, const Shape& input);

/// Weights of shape [taps..., inputs, groups, outputs], or [taps..., inputs, all outputs].
struct Filters {
  Filters(const Shape& data, const Shape& weights);

  Shape taps;
  std::int64_t inputs = 1;  ///< This and the next are for each group.
  std::int64_t outputs = 1;
  std::int64_t groups = 1;
};
/// The weights' scale for each output channel, or one for all. Refuses unequal zero points.
Reals filter_scales(const TensorInfo& weights, const Filters& filters);
/// int32 for operands of 8 bits, int48 for wider ones, and float32 or float64 for floats.
ElementType product_accumulator(ElementType a, ElementType b);

/// The lists of the EV's transforms, each with one entry or one for each channel.
struct Normalization {
  Reals divisors;
  Reals means;
  Reals deviations;
};
Normalization normalization_of(const Node& node, std::int64_t channels);

struct EvQuantization {
  Reals steps_per_unit;  ///< float32 numbers.
  Reals zero_points;
};
/// `tensor` is the quantization to fall back on.
EvQuantization ev_quantization_of(const Node& node, const Quantization& tensor,
                                  std::int64_t channels);

/// The entry for `channel` of a list that has one for each, or one for all.
template <class T>
const T& for_channel(const std::vector<T>& list, std::size_t channel) {
  return list[channel % list.size()];
}

}  // namespace mlasim::afe
