#pragma once

// The numbers that the runtimes work out from an operator's scales before they run it. The
// expansions and the golden functions both start from these.

#include <functional>

#include "kernels/graph/parameters.hpp"

namespace mlasim::lite {

using Integers = std::vector<std::int64_t>;

/// Whose kernel to follow, for an operator of which each runtime has its own.
enum class Runtime : std::uint8_t { kMicro, kLitert };
constexpr auto names(Runtime /*tag*/) { return std::array{"tflite-micro", "litert"}; }

/// A node, with the type and quantization of its first result.
struct Use {
  const Graph& graph;
  const Node& node;
  TensorInfo result;

  /// The operator's name without its set, as in "add".
  std::string_view name() const;
  const GraphTensor& input(std::size_t position = 0) const;
  /// Whether the first input is an integer of 8 or 16 bits with a scale.
  bool quantized() const;
  /// These two refuse a tensor that does not have one scale.
  float scale(std::size_t position = 0) const;
  float result_scale() const;
  std::int32_t zero_point(std::size_t position = 0) const { return zero_point_of(input(position)); }
  std::int32_t result_zero_point() const { return zero_point_of(result); }

  /// The attribute of this name, or `fallback` if the node has none.
  template <NamedEnum E>
  E choice_or(std::string_view attribute, E fallback) const {
    const bool given = node.attributes.contains(attribute) && node.given(attribute);
    return given ? node.choice<E>(attribute) : fallback;
  }
  bool flag(std::string_view attribute) const;
  bool follows_litert() const { return choice_or("runtime", Runtime::kMicro) == Runtime::kLitert; }
  /// a x b / c, in the node's `scale_precision`.
  double ratio(float a, float b, float c) const;
};

// Requantization.

/// As activation_range(), for a result that need not be in the graph yet.
IntegerRange stored_range(const Node& node, const TensorInfo& result);
/// The stored values of a result that lie from `least` to `greatest`.
IntegerRange stored_range(const TensorInfo& result, float least, float greatest);

/// For a 64-bit sum the runtimes keep 16 bits of a multiplier, so that the product fits.
Multiplier cut_to_16_bits(Multiplier multiplier);

/// To the node's result by `factors`, as the node's attributes say. `wide` is for a 64-bit sum.
Requantization requantization(const Use& use, const std::vector<double>& factors,
                              bool wide = false);
/// That of a sum of the products of the first two inputs.
Requantization product_requantization(const Use& use, bool wide);
/// That of a sum or, divided by `count`, of a mean.
Requantization sum_requantization(const Use& use, std::int64_t count);
/// The multiplier for the scales alone, divided by the count.
Multiplier mean_multiplier(double factor, std::int64_t count);
/// The type in which a layer whose third input is its bias adds up its products.
ElementType accumulator_type(const Use& use);

/// Each operand of an add, sub, mul, squared difference or comparison loses its zero point, is
/// shifted left and is scaled. What they combine into is then requantized.
struct PairScaling {
  std::array<std::int32_t, 2> zero_points{};
  int left_shift = 0;
  std::array<Multiplier, 2> multipliers;
  Rounding rounding = Rounding::kDouble;
  Requantization result;
};
PairScaling pair_scaling(const Use& use);

// Functions of one value.

/// A quantized function, from a stored value to a stored value. It takes any 8-bit one, and the
/// 16-bit ones that the runtimes have.
std::function<std::int32_t(std::int32_t)> stored_function(const Use& use);

/// A function of an int16, by its values at every 128th input and one more.
using Samples = std::array<std::int16_t, 513>;
std::int32_t interpolate(const Samples& samples, std::int32_t x);
/// Those of exp, log, gelu or rsqrt.
Samples function_samples(const Use& use);
/// A 16-bit softmax's e^x from -10 to 0, and its 1 / (1 + x) from 0 to 1.
std::array<Samples, 2> softmax_samples(const Use& use);
/// What brings a difference from a row's maximum to the first of those.
Multiplier softmax_multiplier(const Use& use);

/// The 16-bit logistic and tanh share one table, of 2^16 x the logistic of i / 24. An input is
/// brought to 512 or 256 steps an entry by a multiplier, with single rounding.
const std::array<std::int32_t, 256>& logistic_samples();
Multiplier curve_multiplier(float scale, bool is_tanh);
std::int32_t sampled_logistic(std::int32_t x, Multiplier multiplier);
std::int32_t sampled_tanh(std::int32_t x, Multiplier multiplier);

/// A factor that is worked out from a value: `multiplier` / 2^31 x 2^`exponent`.
template <class Number>
struct Scaled {
  Number multiplier;
  Number exponent;
};
/// 1 / sqrt(x), by five steps of Newton's method in Q3. It is 1 for an x of 1 or less.
Scaled<std::int32_t> inverse_root(std::int32_t x);
/// x times such a factor, with double rounding.
std::int32_t scaled(std::int32_t x, Scaled<std::int32_t> by);
/// An rsqrt keeps so many bits of that before it scales it to the result.
constexpr int kRsqrtFractionBits = 20;
Requantization rsqrt_requantization(const Use& use);

/// The factors of a leaky ReLU or PReLU: for inputs from zero up, and for the magnitude below.
std::array<Multiplier, 2> rectifier_multipliers(const Use& use);
/// That of a quotient, whose exponent is the power of two beside a Q0 multiplier.
Scaled<std::int32_t> quotient_factor(const Use& use);

/// As softmax_scaling_of(), for inputs whose step times beta is `step`.
SoftmaxScaling softmax_scaling(double step);
/// From a Q5 number back to such steps.
Multiplier reversed(const SoftmaxScaling& scaling);

// Constants of the fixed-point recipes, in Q0.

constexpr std::int32_t fixed(double real, int integer_bits = 0) {
  const double steps = real * static_cast<double>(std::int64_t{1} << (31 - integer_bits));
  return static_cast<std::int32_t>(steps + (steps < 0 ? -0.5 : 0.5));
}
/// The same in 16 bits.
constexpr std::int32_t fixed16(double real, int integer_bits = 0) {
  return static_cast<std::int32_t>(round_shift(fixed(real, integer_bits), 16, Rounding::kTiesAway));
}
constexpr double kRootOfHalf = 0.70710678118654752;
constexpr double kFourthRootOfTwo = 1.1892071150027211;
constexpr double kLogOfTwo = 0.69314718055994531;
constexpr double kExpOfMinusEighth = 0.8824969025845955;
/// e^-1/4, e^-1/2, e^-1, and so on to e^-16.
inline constexpr std::array kExpOfBits = {
    0.7788007830714049,  0.6065306597126334,    0.36787944117144233,  0.1353352832366127,
    0.01831563888873418, 3.3546262790251185e-4, 1.1253517471925912e-7};

// Geometry.

/// What a transposed convolution of images or volumes leaves off the start of each axis.
Shape transposed_padding(const Use& use);

/// Along one axis of a bilinear resize, the two inputs of each output and the second one's weight.
/// A signed integer's weights are in 1024ths.
struct Neighbours {
  Shape lower;
  Shape upper;
  std::vector<double> weights;
};
Neighbours bilinear_neighbours(const Use& use, std::size_t axis);

// Recurrent layers.

/// Where an LSTM's parameters are among its inputs. TFLite numbers them: each of these is the first
/// of a run, with one for each gate.
enum Slot : std::uint8_t {
  kInputWeights = 1,
  kRecurrentWeights = 5,
  kPeepholeWeights = 9,  ///< The cell gate has none.
  kGateBiases = 12,
  kProjectionWeights = 16,
  kProjectionBias = 17,
  kNormWeights = 20,
};
enum Gate : std::uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate };
std::optional<std::size_t> find_slot(const Node& node, int slot);
/// Refuses one that is absent.
std::size_t slot_position(const Node& node, int slot);

/// An integer LSTM's gates are Q3 before their curves and Q0 after, in 16 bits.
struct LstmScaling {
  std::array<Multiplier, 4> from_input;
  std::array<Multiplier, 4> from_state;
  Rounding sum_rounding = Rounding::kDouble;
  int cell_integer_bits = 0;
  Multiplier forgetting;  ///< Of forget gate x cell.
  Multiplier admitting;   ///< Of input gate x cell gate.
  Rounding cell_rounding = Rounding::kDouble;
  IntegerRange cell_range;
  Multiplier to_output;
};
LstmScaling lstm_scaling(const Use& use);
/// For sampled_tanh() of a number with so many integer bits; sampled_logistic() takes Q3.
Multiplier lstm_curve_multiplier(int integer_bits);

/// From an SVDF's features to its state, and from its sums over time to its result.
std::array<Multiplier, 2> svdf_multipliers(const Use& use);

}  // namespace mlasim::lite
