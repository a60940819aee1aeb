// Functions of one real number: computed for floats, and looked up for integers.

#include <algorithm>
#include <numbers>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/afe/rows.hpp"

namespace mlasim::afe::rows {
namespace {

using enum RealFunction;

struct Curve {
  std::string_view name;
  std::string_view summary;
  Expr (*recipe)(const Node& node, const Expr& x);
  double (*real)(const Node& node, double x);
};

template <RealFunction kFunction>
constexpr Curve simple(std::string_view name, std::string_view summary) {
  return {name, summary, [](const Node&, const Expr& x) { return function(kFunction, x); },
          [](const Node&, double x) { return real_function(kFunction, x); }};
}

constexpr double kQuickGeluSlope = 1.702;

constexpr std::array kCurves = {
    simple<kExp>("afe.exp", "e^x."),
    simple<kLog>("afe.log", "The natural logarithm."),
    simple<kLog2>("afe.log2", "The logarithm to base 2."),
    simple<kLog10>("afe.log10", "The logarithm to base 10."),
    simple<kSqrt>("afe.sqrt", "The square root."),
    simple<kRsqrt>("afe.rsqrt", "1 over the square root."),
    simple<kErf>("afe.erf", "The error function."),
    simple<kTanh>("afe.tanh", "The hyperbolic tangent."),
    simple<kSigmoid>("afe.sigmoid", "1 / (1 + e^-x)."),
    Curve{"afe.reciprocal", "1 / x.", [](const Node&, const Expr& x) { return 1 / x; },
          [](const Node&, double x) { return 1 / x; }},
    Curve{"afe.swish", "x sigmoid(x).", [](const Node&, const Expr& x) { return x * sigmoid(x); },
          [](const Node&, double x) { return x * real_function(kSigmoid, x); }},
    Curve{"afe.quick_gelu", "x sigmoid(1.702 x).",
          [](const Node&, const Expr& x) { return x * sigmoid(x * kQuickGeluSlope); },
          [](const Node&, double x) { return x * real_function(kSigmoid, x * kQuickGeluSlope); }},
    Curve{"afe.gelu", "x (1 + erf(x / sqrt 2)) / 2.",
          [](const Node&, const Expr& x) { return gelu(x); },
          [](const Node&, double x) {
            return x / 2 * (1 + real_function(kErf, x * (std::numbers::sqrt2 / 2)));
          }},
    Curve{"afe.elu", "x, or e^x - 1 below 0.", [](const Node&, const Expr& x) { return elu(x); },
          [](const Node&, double x) { return x < 0 ? real_function(kExpm1, x) : x; }},
    Curve{"afe.softplus", "log(1 + e^x).", [](const Node&, const Expr& x) { return softplus(x); },
          [](const Node&, double x) {
            return std::max(x, 0.0) + real_function(kLog1p, real_function(kExp, -std::abs(x)));
          }},
    Curve{"afe.hard_swish", "x clamp(x + 3, 0, 6) / 6.",
          [](const Node&, const Expr& x) { return hard_swish(x); },
          [](const Node&, double x) { return x * (std::clamp(x + 3, 0.0, 6.0) / 6); }},
    Curve{"afe.hard_sigmoid", "alpha x + beta, clamped to [0, 1].",
          [](const Node& node, const Expr& x) {
            return hard_sigmoid(x, node.get<double>("alpha"), node.get<double>("beta"));
          },
          [](const Node& node, double x) {
            return std::clamp(node.get<double>("alpha") * x + node.get<double>("beta"), 0.0, 1.0);
          }},
};

/// The step that spans those of `values` that a float32 scale can.
Step spanning(const Reals& values, ElementType type) {
  double least = 0;
  double greatest = 0;
  for (const double value : values) {
    if (!(std::abs(value) < 0x1p100)) continue;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  return covering(least, greatest, type);
}

/// The stored result at every `spacing`th stored input, from the least. `count` of them.
Shape table_of(const Expansion& e, const Curve& curve, std::int64_t spacing, std::int64_t count,
               IntegerRange limits) {
  const ElementType type = e.info(0).type;
  const Step input = operand_step(e);
  Reals values;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t stored = least_of(type) + i * spacing;
    values.push_back(
        curve.real(e.node(), static_cast<double>(stored - input.zero_point) * input.scale));
  }
  const Step result = result_step(e, spanning(values, type));
  Shape entries;
  for (const double value : values) {
    entries.push_back(
        to_integer(value / result.scale, Rounding::kTiesToEven, result.zero_point, limits));
  }
  return entries;
}

/// The entries are not saturated to int16, so that the lines between them are right up to there.
Expr interpolated(const Expansion& e, const Curve& curve) {
  constexpr std::int64_t kSpacing = 1 << kTableSpacingBits;
  constexpr std::int64_t kSegments = (1 << 16) / kSpacing;
  Shape starts = table_of(e, curve, kSpacing, kSegments + 1, {-kTableLimit, kTableLimit});
  Shape rises;
  for (std::int64_t i = 0; i < kSegments; ++i) {
    rises.push_back(starts[i + 1] - starts[i]);
    starts[i] *= kSpacing;
  }
  starts.pop_back();
  const Expr offset = centered(e.operand(0), least_of(kInt16), kInt32);
  const Expr segment = offset >> kTableSpacingBits;
  const auto entry = [&](const Shape& entries) {
    return look_up(segment, Tensor::of_integers(kInt32, {kSegments}, entries));
  };
  return rescale(entry(starts) + entry(rises) * (offset & (kSpacing - 1)),
                 {{{1, kTableSpacingBits}}}, kInt16);
}

Expr activation(const Expansion& e) {
  constexpr std::int64_t kEntries = 256;
  const Curve& curve = *std::ranges::find(kCurves, e.node().op->name, &Curve::name);
  const Expr x = number(e);
  if (is_float(x.type())) return cast(curve.recipe(e.node(), widened(x)), x.type());
  if (x.type() == kInt16) return interpolated(e, curve);
  const Shape entries = table_of(e, curve, 1, kEntries, range_of(x.type()));
  return look_up(x, Tensor::of_integers(x.type(), {kEntries}, entries));
}

}  // namespace

void add_activations(Table& table) {
  for (const Curve& curve : kCurves) {
    table.add<activation>(curve.name, curve.summary, {curve.name == "afe.gelu" ? "x" : "data"});
    if (curve.name == "afe.sigmoid") table.with({mode_attribute()});
    if (curve.name == "afe.hard_sigmoid") {
      table.with({{"alpha", 0.2, "the slope"}, {"beta", 0.5, "the value at 0"}});
    }
  }
}

}  // namespace mlasim::afe::rows
