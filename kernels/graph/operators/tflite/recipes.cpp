#include "kernels/graph/operators/tflite/recipes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/graph/operators/rules.hpp"

namespace mlasim::lite {
namespace {

using enum ElementType;
using operators::scale_ratio;

/// Replaces what one of onert-micro's pairs of fields gives of a multiplier.
Multiplier given_multiplier(const Use& use, const std::string& prefix,
                            const std::function<Multiplier()>& derive) {
  const std::string value = prefix + "_multiplier";
  const std::string shift = prefix + "_shift";
  const bool whole = use.node.given(value) && use.node.given(shift);
  Multiplier multiplier =
      whole ? Multiplier{} : within(fmt::format("without '{}' and '{}'", value, shift), derive);
  if (use.node.given(value)) multiplier.value = saturate(use.node.get<std::int64_t>(value));
  if (use.node.given(shift)) multiplier.shift = saturate(31 - use.node.get<std::int64_t>(shift));
  return multiplier;
}

/// Twice the coarser scale, so that neither operand's multiplier is over a half.
float common_scale(const Use& use) { return 2 * std::max(use.scale(0), use.scale(1)); }

int sum_fraction_bits(const Use& use) { return use.input().type == kInt16 ? 15 : 20; }

PairScaling onert_scaling(const Use& use) {
  const auto field = [&](const char* name, std::int32_t derived) {
    return use.node.given(name) ? saturate(use.node.get<std::int64_t>(name)) : derived;
  };
  PairScaling scaling{.zero_points = {-field("input1_offset", -use.zero_point(0)),
                                      -field("input2_offset", -use.zero_point(1))}};
  const bool multiplies = use.name() == "mul";
  if (!multiplies) {
    scaling.left_shift = field("left_shift", sum_fraction_bits(use));
    for (const std::size_t i : {0, 1}) {
      scaling.multipliers[i] = given_multiplier(use, fmt::format("input{}", i + 1), [&] {
        return to_multiplier(double{use.scale(i)} / common_scale(use));
      });
    }
  }
  const Multiplier last = given_multiplier(use, "output", [&] {
    const double unit = multiplies ? double{use.scale(0)} * use.scale(1)
                                   : std::ldexp(double{common_scale(use)}, -scaling.left_shift);
    return to_multiplier(unit / use.result_scale());
  });
  const IntegerRange derived = stored_range(use.node, use.result);
  const IntegerRange range{field("quantized_activation_min", derived.min),
                           field("quantized_activation_max", derived.max)};
  const IntegerRange whole = range_of(use.result.type);
  require(whole.min <= range.min && range.min <= range.max && range.max <= whole.max,
          "the activation's range is {} to {}, but must rise within {}", range.min, range.max,
          name_of(use.result.type));
  scaling.result = {std::vector{last}, Rounding::kDouble,
                    field("output_offset", use.result_zero_point()), range};
  return scaling;
}

/// The nearest power of two's exponent.
int exponent_of(float scale) {
  int exponent = 0;
  return std::frexp(scale, &exponent) < kRootOfHalf ? exponent - 1 : exponent;
}

/// As in "2^-16" if it is a power of two.
std::string spelled_scale(float scale) {
  const int exponent = exponent_of(scale);
  return scale == std::ldexp(1.0F, exponent) ? fmt::format("2^{}", exponent)
                                             : fmt::format("{}", scale);
}

IntegerRange narrowed_range(const TensorInfo& result, float least, float greatest,
                            IntegerRange whole) {
  operators::require_one_scale("the result", result.quantization);
  const auto stored = [&](float real) {
    return to_integer(real / operators::scale_of(result), Rounding::kTiesAway,
                      zero_point_of(result), whole);
  };
  return {stored(least), stored(greatest)};
}

}  // namespace

std::string_view Use::name() const { return node.op->name.substr(node.op->name.find('.') + 1); }

const GraphTensor& Use::input(std::size_t position) const {
  return operators::operand(graph, node, position);
}

bool Use::quantized() const {
  return size_of(input().type) <= 2 && !input().quantization.scales.empty();
}

float Use::scale(std::size_t position) const {
  const GraphTensor& tensor = input(position);
  operators::require_one_scale(position == 0 ? "the input" : fmt::format("\"{}\"", tensor.name),
                               tensor.quantization);
  return operators::scale_of(tensor);
}

float Use::result_scale() const {
  operators::require_one_scale("the result", result.quantization);
  return operators::scale_of(result);
}

bool Use::flag(std::string_view attribute) const {
  return node.attributes.contains(attribute) && node.given(attribute) && node.get<bool>(attribute);
}

double Use::ratio(float a, float b, float c) const {
  return scale_ratio(choice_or("scale_precision", ScalePrecision::kFloat64), a, b, c);
}

IntegerRange stored_range(const TensorInfo& result, float least, float greatest) {
  return narrowed_range(result, least, greatest, range_of(result.type));
}

IntegerRange stored_range(const Node& node, const TensorInfo& result) {
  const bool wraps = node.attributes.contains("result_overflow") &&
                     node.choice<ResultOverflow>("result_overflow") == ResultOverflow::kWrap;
  const IntegerRange whole = wraps ? IntegerRange{} : range_of(result.type);
  if (!node.attributes.contains("activation")) return whole;
  switch (node.choice<Activation>("activation")) {
    case Activation::kRelu:
      return narrowed_range(result, 0, HUGE_VALF, whole);
    case Activation::kReluN1To1:
      return narrowed_range(result, -1, 1, whole);
    case Activation::kRelu6:
      return narrowed_range(result, 0, 6, whole);
    case Activation::kNone:
      break;
  }
  return whole;
}

Multiplier cut_to_16_bits(Multiplier multiplier) {
  const std::int64_t high = round_shift(multiplier.value, 16, Rounding::kSingle);
  return {saturate(high, range_of(kInt16)) << 16, multiplier.shift};
}

Requantization requantization(const Use& use, const std::vector<double>& factors, bool wide) {
  const Node& node = use.node;
  const bool narrows = node.attributes.contains("multiplier_bits") &&
                       node.get<std::int64_t>("multiplier_bits") < operators::kMultiplierBits;
  std::vector<Multiplier> multipliers;
  for (const double factor : factors) {
    const Multiplier whole = to_multiplier(factor);
    const Multiplier usual = wide ? cut_to_16_bits(whole) : whole;
    multipliers.push_back(narrows ? operators::narrowed(node, whole) : usual);
  }
  const IntegerRange range = stored_range(node, use.result);
  if (!narrows && use.choice_or("method", Method::kFixedPoint) == Method::kFloat) {
    return {factors, one_step_rounding(node), use.result_zero_point(), range};
  }
  const Rounding rounding = use.choice_or("rounding", Rounding::kDouble);
  return {multipliers, wide && rounding == Rounding::kDouble ? Rounding::kSingle : rounding,
          use.result_zero_point(), range};
}

Requantization product_requantization(const Use& use, bool wide) {
  std::vector<double> factors;
  for (const float weight_scale : use.input(1).quantization.scales) {
    factors.push_back(use.ratio(use.scale(), weight_scale, use.result_scale()));
  }
  require(!factors.empty(), "the weights must be quantized");
  return requantization(use, factors, wide);
}

// It is first shifted left by floor(log2(count)), as far as the longest shift allows, so that it
// keeps its precision. The quotient is truncated.
Multiplier mean_multiplier(double factor, std::int64_t count) {
  const Multiplier scales = to_multiplier(factor);
  const int log2_count = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))) - 1;
  const int extra = std::min(log2_count, kMaxShift - scales.shift);
  return {static_cast<std::int32_t>((std::int64_t{scales.value} << extra) / count),
          scales.shift + extra};
}

Requantization sum_requantization(const Use& use, std::int64_t count) {
  const double factor = double{use.scale()} / use.result_scale();
  Requantization to = requantization(use, {factor});
  to.factors = std::vector{operators::narrowed(use.node, mean_multiplier(factor, count))};
  return to;
}

ElementType accumulator_type(const Use& use) {
  if (is_float(use.input().type)) return kFloat32;
  const bool narrow_bias = use.node.inputs.size() > 2 && use.input(2).type == kInt32;
  return use.input().type == kInt16 && !narrow_bias ? kInt64 : kInt32;
}

PairScaling pair_scaling(const Use& use) {
  if (use.node.op->name.starts_with("onert.")) return onert_scaling(use);
  PairScaling scaling{.zero_points = {use.zero_point(0), use.zero_point(1)},
                      .rounding = use.choice_or("rounding", Rounding::kDouble)};
  if (use.result.type == kBool) {
    scaling.left_shift = 8;
    scaling.multipliers = {to_multiplier(use.scale(0)), to_multiplier(use.scale(1))};
    return scaling;
  }
  if (use.name() == "mul") {
    scaling.result =
        requantization(use, {use.ratio(use.scale(0), use.scale(1), use.result_scale())});
    return scaling;
  }
  if (use.flag("by_shifts")) {
    for (const std::size_t i : {0, 1}) {
      const int shift = exponent_of(use.result_scale()) - exponent_of(use.scale(i));
      require(shift >= 0 && shift <= kMaxShift,
              "an operand is coarser than the result, or far finer");
      scaling.multipliers[i] = {1, shift};
    }
    scaling.rounding = one_step_rounding(use.node);
    scaling.result = requantization(use, {1});
    return scaling;
  }
  const float common = common_scale(use);
  const bool squares = use.name() == "squared_difference";
  const int bits_to_square = use.input().type == kInt16 ? 0 : 7;
  scaling.left_shift = squares ? bits_to_square : sum_fraction_bits(use);
  for (const std::size_t i : {0, 1}) {
    scaling.multipliers[i] =
        operators::narrowed(use.node, to_multiplier(use.ratio(use.scale(i), 1, common)));
  }
  const float unit = std::ldexp(common, -scaling.left_shift);
  scaling.result = requantization(use, {use.ratio(unit, squares ? unit : 1, use.result_scale())});
  return scaling;
}

std::array<Multiplier, 2> rectifier_multipliers(const Use& use) {
  const float slope = use.name() == "prelu"
                          ? use.scale(1)
                          : std::abs(static_cast<float>(use.node.get<double>("alpha")));
  return {to_multiplier(use.ratio(use.scale(), 1, use.result_scale())),
          to_multiplier(use.ratio(use.scale(), slope, use.result_scale()))};
}

Scaled<std::int32_t> quotient_factor(const Use& use) {
  const Multiplier factor =
      to_multiplier(use.scale(0) / (double{use.scale(1)} * use.result_scale()));
  return {factor.value, 31 - factor.shift};
}

SoftmaxScaling softmax_scaling(double step) {
  constexpr int kFractionBits = 26;
  const double factor = std::ldexp(step, kFractionBits);
  require(factor >= 1, "beta x the input's scale is {}, but must be at least 2^-{}", step,
          kFractionBits);
  // From 2^30 up the radius is zero, so every greater factor gives the same results.
  const Multiplier multiplier = to_multiplier(std::min(factor, 0x1p30));
  const int left_shift = 31 - multiplier.shift;
  // The greatest difference that is at most 31 in Q5 once shifted.
  return {multiplier.value, left_shift, (31 << kFractionBits) >> left_shift};
}

Multiplier reversed(const SoftmaxScaling& scaling) {
  return to_multiplier(std::ldexp(1, 31 - scaling.left_shift) / scaling.multiplier);
}

// It is the padding of the convolution that goes the other way.
Shape transposed_padding(const Use& use) {
  const auto& size = use.node.get<Integers>("size");
  const auto& stride = use.node.get<Integers>("stride");
  const bool same = use.node.choice<PaddingScheme>("padding") == PaddingScheme::kSame;
  Shape before;
  const bool is_volume = use.input().shape.size() == 5;
  for (std::size_t axis = 0; axis < (is_volume ? 3 : 2); ++axis) {
    const Shape& weights = use.input(1).shape;
    const std::int64_t taps =
        is_volume ? (weights[axis] - 1) * use.node.get<Integers>("dilation")[axis] + 1
                  : weights[axis + 1];
    const std::int64_t steps = (size[axis] + stride[axis] - (same ? 1 : taps)) / stride[axis];
    before.push_back(std::max<std::int64_t>((steps - 1) * stride[axis] + taps - size[axis], 0) / 2);
  }
  return before;
}

Neighbours bilinear_neighbours(const Use& use, std::size_t axis) {
  constexpr std::int64_t kOne = 1024;
  const std::int64_t inputs = use.input().shape[axis];
  const std::int64_t outputs = use.node.get<Integers>("size")[axis - 1];
  const std::int64_t corner = use.flag("align_corners") && outputs > 1 ? 1 : 0;
  const bool centres = use.flag("half_pixel_centers");
  const bool in_float = use.input().type == kFloat32 || use.input().type == kUint8;
  const float step = static_cast<float>(inputs - corner) / static_cast<float>(outputs - corner);
  const std::int64_t fixed_step = divide_to_nearest(kOne * (inputs - corner), outputs - corner);

  Neighbours all;
  for (std::int64_t i = 0; i < outputs; ++i) {
    const float offset = centres ? 0.5F : 0;
    const std::int64_t steps = i * fixed_step + (centres ? (fixed_step / 2) - (kOne / 2) : 0);
    const double position = in_float ? (static_cast<float>(i) + offset) * step - offset
                                     : static_cast<double>(steps) / kOne;
    const double lower = std::max(std::floor(position), 0.0);
    const auto inside = [&](double at) {
      return std::clamp<std::int64_t>(static_cast<std::int64_t>(at), 0, inputs - 1);
    };
    all.lower.push_back(inside(lower));
    all.upper.push_back(inside(std::ceil(position)));
    all.weights.push_back((position - lower) * (in_float ? 1 : kOne));
  }
  return all;
}

std::optional<std::size_t> find_slot(const Node& node, int slot) {
  constexpr std::size_t kBeforeParameters = 3;
  const auto& slots = node.get<Integers>("slots");
  const auto found = std::ranges::find(slots, slot);
  if (found == slots.end()) return std::nullopt;
  return kBeforeParameters + (found - slots.begin());
}

std::size_t slot_position(const Node& node, int slot) {
  const auto position = find_slot(node, slot);
  if (!position) refuse("it lacks its input {}", slot);
  return *position;
}

Multiplier lstm_curve_multiplier(int integer_bits) {
  return {3 << std::max(integer_bits - 3, 0), std::max(3 - integer_bits, 0)};
}

LstmScaling lstm_scaling(const Use& use) {
  constexpr float kGateStep = 0x1p-12F;
  const bool litert = use.follows_litert();
  const bool wide = use.input().type == kInt16;
  const auto to_gate = [&](std::size_t operand, int slot) {
    const Multiplier multiplier = to_multiplier(
        use.ratio(use.scale(operand), use.scale(slot_position(use.node, slot)), kGateStep));
    return wide ? cut_to_16_bits(multiplier) : multiplier;
  };
  LstmScaling scaling{.sum_rounding = wide ? Rounding::kSingle : Rounding::kDouble};
  for (int gate = find_slot(use.node, kInputWeights) ? 0 : 1; gate < 4; ++gate) {
    scaling.from_input[gate] = to_gate(0, kInputWeights + gate);
    scaling.from_state[gate] = to_gate(1, kRecurrentWeights + gate);
  }
  const float cell_step = use.scale(2);
  const int bits = 15 + exponent_of(cell_step);
  require(bits >= 0 && bits <= 6, "the cell state's scale is {}, but must be from 2^-15 to 2^-9",
          spelled_scale(cell_step));
  scaling.cell_integer_bits = bits;
  scaling.forgetting = litert ? Multiplier{1, 15} : to_multiplier(0x1p-15);
  scaling.admitting = litert ? Multiplier{1, 15 + bits} : to_multiplier(0x1p-30 / cell_step);
  scaling.cell_rounding = litert ? Rounding::kTiesAway : Rounding::kDouble;
  scaling.to_output = to_multiplier(use.ratio(0x1p-15F, 0x1p-15F, use.scale(1)));
  scaling.cell_range = range_of(kInt16);
  if (const auto clip = static_cast<float>(use.node.get<double>("cell_clip")); clip > 0) {
    const std::int32_t bound =
        to_integer(use.ratio(clip, 1, cell_step), Rounding::kTowardZero, 0, range_of(kInt16));
    scaling.cell_range = {-bound, bound};
  }
  return scaling;
}

std::array<Multiplier, 2> svdf_multipliers(const Use& use) {
  return {to_multiplier(use.ratio(use.scale(0), use.scale(2), use.scale(1))),
          to_multiplier(use.ratio(use.scale(1), use.scale(3), use.result_scale()))};
}

}  // namespace mlasim::lite
