// Arithmetic, activations and conversions.

#include <algorithm>
#include <cmath>
#include <map>

#include "kernels/core/real_math.hpp"
#include "kernels/golden/afe/definitions.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim::afe::definitions {
namespace {

using enum RealFunction;

/// `combine` of the two inputs' values, broadcast to the result.
template <class T, class Combine>
std::vector<T> pairwise(const Call& call, const std::vector<T>& a, const std::vector<T>& b,
                        const Combine& combine) {
  std::vector<T> left = spread(a, call.info(0).shape, call.result().shape);
  const std::vector<T> right = spread(b, call.info(1).shape, call.result().shape);
  for (std::size_t i = 0; i < left.size(); ++i) left[i] = combine(left[i], right[i]);
  return left;
}

bool subtracts(const Call& call) { return call.node.get<std::string>("op") == "sub"; }

Tensor add_sub(const Call& call) {
  const int sign = subtracts(call) ? -1 : 1;
  if (on_floats(call)) {
    const Working round(call.info(0).type);
    return finished(call, pairwise(call, call.inputs[0].reals(), call.inputs[1].reals(),
                                   [&](double a, double b) { return round(a + sign * b); }));
  }
  const double coarser = std::max(step_in(call, 0).scale, step_in(call, 1).scale);
  const double unit = coarser / (1 << operand_fraction_bits(call.info(0).type));
  const auto factor = [&](std::size_t side, std::string_view name) -> std::int64_t {
    if (!states_requant(call.node)) return std::llround(step_in(call, side).scale / unit);
    return has(call.node, name) ? call.node.get<std::int64_t>(name) : 1;
  };
  const std::int64_t left = factor(0, "lhs_scale");
  const std::int64_t right = sign * factor(1, "rhs_scale");
  return requantized(call,
                     pairwise(call, centered(call, 0), centered(call, 1),
                              [&](std::int64_t a, std::int64_t b) { return a * left + b * right; }),
                     {unit});
}

Tensor multiply(const Call& call) {
  if (on_floats(call)) return call.expanded().front();
  return requantized(call, pairwise(call, centered(call, 0), centered(call, 1), std::multiplies{}),
                     {step_in(call, 0).scale * step_in(call, 1).scale});
}

Tensor sloped(const Call& call, const Tensor& slopes) {
  if (on_floats(call)) return golden::leaky_relu(call.inputs[0], slopes);
  const auto [scale, zero_point] = step_of(call.info(0).quantization, call.node, {}, "zp");
  const std::int32_t one = 1 << operand_fraction_bits(call.info(0).type);
  const auto steepest = static_cast<std::int32_t>(kSteepestSlope * one);
  const Reals factors = spread(slopes.reals(), slopes.shape(), call.result().shape);
  Integers values = call.inputs[0].integers();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int32_t slope = to_integer(round_to(kFloat32, factors[i]) * one,
                                          Rounding::kTiesToEven, 0, {-steepest, steepest});
    values[i] = (values[i] - zero_point) * (values[i] < zero_point ? slope : one);
  }
  return requantized(call, values, {scale / one});
}

Tensor prelu(const Call& call) {
  const Tensor slopes = reals_of(call, 1);
  if (!has(call.node, "axis") || slopes.shape().size() != 1) return sloped(call, slopes);
  Shape shape(call.info(0).shape.size(), 1);
  shape[axis_of(call.graph, call.node)] = slopes.size();
  return sloped(call, slopes.reshaped(shape));
}

Tensor leaky_relu(const Call& call) {
  return sloped(call, Tensor::of_reals(kFloat64, {}, Reals{call.node.get<double>("alpha")}));
}

/// An activation, of a float32 or float64 tensor.
using Curve = Tensor (*)(const Node& node, const Tensor& x);

template <class Formula>
Tensor mapped(const Tensor& x, const Formula& formula) {
  Reals values = x.reals();
  for (double& value : values) value = formula(value);
  return Tensor::of_reals(x.type(), x.shape(), values);
}

template <RealFunction kFunction>
Tensor simple(const Node& /*node*/, const Tensor& x) {
  return mapped(x, [](double value) { return real_function(kFunction, value); });
}

Tensor gated(const Tensor& x, double slope) {
  const Working round(x.type());
  return mapped(x, [&](double value) {
    return value * round(real_function(kSigmoid, round(round(slope) * value)));
  });
}

const std::map<std::string_view, Curve>& curves() {
  static const std::map<std::string_view, Curve> all = {
      {"afe.exp", simple<kExp>},
      {"afe.log", simple<kLog>},
      {"afe.log2", simple<kLog2>},
      {"afe.log10", simple<kLog10>},
      {"afe.sqrt", simple<kSqrt>},
      {"afe.rsqrt", simple<kRsqrt>},
      {"afe.erf", simple<kErf>},
      {"afe.tanh", simple<kTanh>},
      {"afe.sigmoid", simple<kSigmoid>},
      {"afe.reciprocal",
       [](const Node&, const Tensor& x) { return mapped(x, [](double v) { return 1 / v; }); }},
      {"afe.swish", [](const Node&, const Tensor& x) { return gated(x, 1); }},
      {"afe.quick_gelu", [](const Node&, const Tensor& x) { return gated(x, 1.702); }},
      {"afe.gelu", [](const Node&, const Tensor& x) { return golden::gelu(x); }},
      {"afe.elu", [](const Node&, const Tensor& x) { return golden::elu(x); }},
      {"afe.softplus", [](const Node&, const Tensor& x) { return golden::softplus(x); }},
      {"afe.hard_swish", [](const Node&, const Tensor& x) { return golden::hard_swish(x); }},
      {"afe.hard_sigmoid", [](const Node& node, const Tensor& x) {
         return golden::hard_sigmoid(x, node.get<double>("alpha"), node.get<double>("beta"));
       }}};
  return all;
}

/// What the curve makes of these stored inputs, in float64, as stored results.
Integers on_curve(const Call& call, Integers stored) {
  const Step input = step_in(call);
  const Step result = step_out(call);
  Reals reals;
  for (const std::int64_t value : stored) {
    reals.push_back(input.scale * static_cast<double>(value - input.zero_point));
  }
  const Curve curve = curves().at(call.node.op->name);
  reals = curve(call.node, Tensor::of_reals(kFloat64, call.result().shape, reals)).reals();
  for (std::size_t i = 0; i < stored.size(); ++i) {
    stored[i] = to_integer(reals[i] / result.scale, Rounding::kTiesToEven, result.zero_point,
                           {-kTableLimit, kTableLimit});
  }
  return stored;
}

Tensor activation(const Call& call) {
  if (on_floats(call)) {
    return from_reals(call, curves().at(call.node.op->name)(call.node, reals_of(call)).reals());
  }
  Integers values = call.inputs[0].integers();
  if (call.info(0).type != kInt16) return saturated(call, on_curve(call, values));
  constexpr std::int64_t kSpacing = 1 << kTableSpacingBits;
  const auto at_knot = [&](std::int64_t ahead) {
    Integers knots = values;
    for (std::int64_t& knot : knots) knot = ((knot >> kTableSpacingBits) + ahead) * kSpacing;
    return on_curve(call, knots);
  };
  const Integers before = at_knot(0);
  const Integers after = at_knot(1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t way = values[i] & (kSpacing - 1);
    values[i] = round_shift(before[i] * (kSpacing - way) + after[i] * way, kTableSpacingBits,
                            Rounding::kSingle);
  }
  return saturated(call, values);
}

Step qnn_step(const Call& call, std::size_t side) {
  const std::string name = side == 0 ? "lhs" : "rhs";
  return step_of(call.info(side).quantization, call.node, name + "_scale", name + "_zero_point");
}

Tensor qnn_add(const Call& call) {
  const Step result = step_out(call);
  const auto term = [&](std::size_t side) {
    const Step step = qnn_step(call, side);
    const auto [factor, shift] = to_multiplier(step.scale / result.scale);
    Integers values = call.inputs[side].integers();
    for (std::int64_t& value : values) {
      value =
          saturate(rounded(__int128{value - step.zero_point} * factor, shift, Rounding::kSingle));
    }
    return values;
  };
  const int sign = subtracts(call) ? -1 : 1;
  return saturated(call, pairwise(call, term(0), term(1), [&](std::int64_t a, std::int64_t b) {
                     return a + sign * b + result.zero_point;
                   }));
}

Tensor qnn_mul(const Call& call) {
  const Step lhs = qnn_step(call, 0);
  const Step rhs = qnn_step(call, 1);
  const Step result = step_out(call);
  const Multiplier by = to_multiplier(lhs.scale * rhs.scale / result.scale);
  const auto product = [&](std::int64_t a, std::int64_t b) {
    const __int128 exact = __int128{a - lhs.zero_point} * (b - rhs.zero_point) * by.value;
    return rounded(exact, by.shift, Rounding::kSingle) + result.zero_point;
  };
  return saturated(call,
                   pairwise(call, call.inputs[0].integers(), call.inputs[1].integers(), product));
}

Tensor normalization(const Call& call) {
  const Working round(kFloat32);
  const Shape& shape = call.result().shape;
  const auto [divisors, means, deviations] =
      normalization_of(call.node, shape.empty() ? 1 : shape.back());
  Reals values = call.inputs[0].reals();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double scaled = round(round(values[i]) / for_channel(divisors, i));
    values[i] = round(scaled - for_channel(means, i)) / for_channel(deviations, i);
  }
  return from_reals(call, values);
}

/// The scale and the zero point of each stored element of a conversion.
struct Steps {
  Reals scales;
  Reals zero_points;
  std::int64_t run = 1;  ///< Neighbouring elements that share an entry.

  double scale(std::size_t i) const { return round_to(kFloat32, for_channel(scales, i / run)); }
  double zero_point(std::size_t i) const { return for_channel(zero_points, i / run); }
};

/// Its scales are steps per unit.
Steps ev_steps(const Call& call, const TensorInfo& stored) {
  const auto [steps, zero_points] = ev_quantization_of(
      call.node, stored.quantization, stored.shape.empty() ? 1 : stored.shape.back());
  return {steps, zero_points};
}

Steps qnn_steps(const Call& call, const TensorInfo& stored) {
  const auto& [scales, zero_points, own_axis] = stored.quantization;
  Steps steps{{1}, {0}};
  if (!scales.empty()) {
    steps = {{scales.begin(), scales.end()}, {zero_points.begin(), zero_points.end()}};
  }
  if (call.inputs.size() > 1) steps.scales = call.inputs[1].reals();
  if (call.inputs.size() > 2) steps.zero_points = call.inputs[2].reals();
  if (steps.scales.size() == 1 && steps.zero_points.size() == 1) return steps;
  const std::size_t axis = call.inputs.size() > 1 ? axis_of(call.graph, call.node) : own_axis;
  for (std::size_t later = axis + 1; later < stored.shape.size(); ++later) {
    steps.run *= stored.shape[later];
  }
  return steps;
}

/// `scaled(x, scale)` is an element in steps. The result saturates at `bits`.
template <class Scaled>
Tensor quantized(const Call& call, const Steps& steps, Rounding rounding, std::int64_t bits,
                 const Scaled& scaled) {
  const ElementType type = call.result().type;
  const std::int64_t least = is_unsigned(type) ? 0 : -(std::int64_t{1} << (bits - 1));
  const IntegerRange range{saturate(least), saturate(least + (std::int64_t{1} << bits) - 1)};
  Integers stored;
  for (const double x : call.inputs[0].reals()) {
    const std::size_t i = stored.size();
    stored.push_back(to_integer(round_to(kFloat32, scaled(round_to(kFloat32, x), steps.scale(i))),
                                rounding, static_cast<std::int32_t>(steps.zero_point(i)), range));
  }
  return saturated(call, std::move(stored));
}

template <class Scaled>
Tensor dequantized(const Call& call, const Steps& steps, const Scaled& scaled) {
  const Working round(kFloat32);
  Reals values = call.inputs[0].reals();
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = round(scaled(round(values[i] - steps.zero_point(i)), steps.scale(i)));
  }
  return from_reals(call, values);
}

Tensor ev_quantize(const Call& call) {
  const std::int64_t bits = has(call.node, "num_bits") ? call.node.get<std::int64_t>("num_bits")
                                                       : bits_of(call.result().type);
  return quantized(call, ev_steps(call, call.result()), call.node.choice<Rounding>("rounding"),
                   bits, std::multiplies{});
}

Tensor qnn_quantize(const Call& call) {
  return quantized(call, qnn_steps(call, call.result()), Rounding::kTiesAway,
                   bits_of(call.result().type), std::divides{});
}

Tensor ev_dequantize(const Call& call) {
  return dequantized(call, ev_steps(call, call.info(0)), std::divides{});
}

Tensor qnn_dequantize(const Call& call) {
  return dequantized(call, qnn_steps(call, call.info(0)), std::multiplies{});
}

}  // namespace

Definitions elementwise() {
  Definitions all = {{"afe.ml_kernels_add_sub", one<add_sub>},
                     {"afe.ml_kernels_multiply", one<multiply>},
                     {"afe.prelu", one<prelu>},
                     {"afe.leaky_relu", one<leaky_relu>},
                     {"afe.qnn_add", one<qnn_add>},
                     {"afe.qnn_mul", one<qnn_mul>},
                     {"afe.qnn_quantize", one<qnn_quantize>},
                     {"afe.qnn_dequantize", one<qnn_dequantize>},
                     {"afe.ev_quantize", one<ev_quantize>},
                     {"afe.ev_dequantize", one<ev_dequantize>},
                     {"afe.normalization", one<normalization>}};
  for (const auto& [name, curve] : curves()) all.push_back({name, one<activation>});
  return all;
}

}  // namespace mlasim::afe::definitions
