// Arithmetic, logic and activations, element by element.

#include <limits>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <RealFunction kFunction>
Exprs of_real(const Expansion& node) {
  return {function(kFunction, float_operand(node))};
}

template <Binary kOp>
Exprs of_two(const Expansion& node) {
  return {binary(kOp, node.operand(0), node.operand(1))};
}

template <Binary kOp>
Exprs of_two_swapped(const Expansion& node) {
  return {binary(kOp, node.operand(1), node.operand(0))};
}

template <Binary kOp>
Exprs of_all(const Expansion& node) {
  Expr result = node.operand(0);
  for (std::size_t i = 1; node.has(i); ++i) result = binary(kOp, result, node.operand(i));
  return {result};
}

/// `kFormula` in float32 or float64, rounded once to the input's type.
template <Expr (*kFormula)(const Expansion&, const Expr&)>
Exprs widely(const Expansion& node) {
  const Expr x = float_operand(node);
  return {cast(kFormula(node, widened(x)), x.type())};
}

double alpha_of(const Expansion& node) { return node.get<double>("alpha"); }

Exprs absolute(const Expansion& node) { return {abs(node.operand(0))}; }
Exprs negated(const Expansion& node) { return {-node.operand(0)}; }
Exprs signum(const Expansion& node) { return {sign(node.operand(0))}; }
Exprs flipped(const Expansion& node) { return {~node.operand(0)}; }
Exprs reciprocal(const Expansion& node) { return {1 / float_operand(node)}; }
Exprs nan_test(const Expansion& node) { return {is_nan(float_operand(node))}; }
Exprs add(const Expansion& node) { return {bounded(node, node.operand(0) + node.operand(1))}; }

Exprs infinity_test(const Expansion& node) {
  const Expr x = widened(float_operand(node));
  const bool positive = is_set(node, "detect_positive");
  const bool negative = is_set(node, "detect_negative");
  if (positive == negative) return {positive ? is_infinite(x) : x < x};
  return {equal(x, positive ? kInfinity : -kInfinity)};
}

Exprs power(const Expansion& node) {
  const Expr x = node.operand(0);
  const Expr y = node.operand(1);
  const std::optional<Tensor>& exponent = node.info(1).constant;
  // Exporters write a variance so, and a product gives the same bits sooner.
  if (exponent && y.size() == 1 && y.rank() <= x.rank() && exponent->reals().front() == 2) {
    return {x * x};
  }
  if (is_float(x.type()) == is_float(y.type())) return {binary(Binary::kPower, x, y, x.type())};
  return {converted(binary(Binary::kPower, cast(x, kFloat64), cast(y, kFloat64)), x.type())};
}

Exprs modulo(const Expansion& node) {
  const Expr a = node.operand(0);
  return {is_set(node, "fmod") ? a % node.operand(1) : floor_mod(a, node.operand(1))};
}

/// A count that is negative, or the width or more, shifts every bit out.
Exprs shift(const Expansion& node) {
  const Expr x = node.operand(0);
  const Expr count = node.operand(1);
  const Expr inside = (count >= 0) & (count < bits_of(x.type()));
  if (says(node, "direction", "LEFT")) return {select(inside, x << count, 0)};
  if (is_unsigned(x.type())) return {select(inside, x >> count, 0)};
  return {x >> select(inside, count, bits_of(x.type()) - 1)};
}

Exprs average(const Expansion& node) {
  Expr sum = widened(float_operand(node));
  for (std::size_t i = 1; node.has(i); ++i) sum = sum + widened(float_operand(node, i));
  return {cast(sum / std::ssize(node.node().inputs), node.operand(0).type())};
}

Exprs where(const Expansion& node) {
  return {select(node.operand(0), node.operand(1), node.operand(2))};
}

Exprs clip(const Expansion& node) {
  Expr x = node.operand(0);
  if (const auto least = optional_operand(node, 1)) x = maximum(x, reshape(*least, {}));
  if (const auto greatest = optional_operand(node, 2)) x = minimum(x, reshape(*greatest, {}));
  return {x};
}

Exprs relu(const Expansion& node) { return {maximum(node.operand(0), 0)}; }
Exprs leaky(const Expansion& node) { return {leaky_relu(float_operand(node), alpha_of(node))}; }
Exprs exponential_unit(const Expansion& node) { return {elu(float_operand(node), alpha_of(node))}; }
Exprs soft_plus(const Expansion& node) { return {softplus(float_operand(node))}; }
Exprs hard_swished(const Expansion& node) { return {hard_swish(float_operand(node))}; }

Exprs parametric_relu(const Expansion& node) {
  const Expr x = node.operand(0);
  return {select(x < 0, x * node.operand(1), x)};
}

Exprs gaussian_unit(const Expansion& node) {
  return {gelu(float_operand(node), says(node, "approximate", "tanh"))};
}

Exprs hard_logistic(const Expansion& node) {
  return {hard_sigmoid(float_operand(node), alpha_of(node), node.get<double>("beta"))};
}

Exprs thresholded(const Expansion& node) {
  const Expr x = float_operand(node);
  return {select(x > alpha_of(node), x, 0)};
}

Exprs shrink(const Expansion& node) {
  const Expr input = node.operand(0);
  const Expr x = is_float(input.type()) ? widened(input) : cast(input, kFloat64);
  const double limit = node.get<double>("lambd");
  const double bias = node.get<double>("bias");
  return {converted(select(x < -limit, x + bias, select(x > limit, x - bias, 0)), input.type())};
}

Expr celu(const Expansion& node, const Expr& x) {
  return select(x > 0, x, alpha_of(node) * function(RealFunction::kExpm1, x / alpha_of(node)));
}

Expr selu(const Expansion& node, const Expr& x) {
  return node.get<double>("gamma") * elu(x, alpha_of(node));
}

Expr softsign(const Expansion& /*node*/, const Expr& x) { return x / (abs(x) + 1); }
Expr mish(const Expansion& /*node*/, const Expr& x) { return x * tanh(softplus(x)); }
Expr swish(const Expansion& node, const Expr& x) { return x * sigmoid(x * alpha_of(node)); }

struct Plain {
  const char* name;
  const char* summary;
  const char* inputs;
  std::string_view types;
  Expand expansion;
};

using enum RealFunction;

/// Those without attributes.
constexpr Plain kPlain[] = {
    {"onnx.Abs", "absolute value", "X", kNumbers, absolute},
    {"onnx.Neg", "negation", "X", kNumbers, negated},
    {"onnx.Sign", "-1, 0 or 1", "input", kNumbers, signum},
    {"onnx.Floor", "rounds down", "X", kFloats, of_real<kFloor>},
    {"onnx.Ceil", "rounds up", "X", kFloats, of_real<kCeil>},
    {"onnx.Round", "rounds with ties to even", "X", kFloats, of_real<kRoundEven>},
    {"onnx.Sqrt", "square root", "X", kFloats, of_real<kSqrt>},
    {"onnx.Reciprocal", "1 / x", "X", kFloats, reciprocal},
    {"onnx.Exp", "e^x", "input", kFloats, of_real<kExp>},
    {"onnx.Expm1", "e^x - 1", "input", kFloats, of_real<kExpm1>},
    {"onnx.Log", "natural logarithm", "input", kFloats, of_real<kLog>},
    {"onnx.Log1p", "log(1 + x)", "input", kFloats, of_real<kLog1p>},
    {"onnx.Erf", "error function", "input", kFloats, of_real<kErf>},
    {"onnx.Sigmoid", "1 / (1 + e^-x)", "X", kFloats, of_real<kSigmoid>},
    {"onnx.Sin", "sine", "input", kFloats, of_real<kSin>},
    {"onnx.Cos", "cosine", "input", kFloats, of_real<kCos>},
    {"onnx.Tan", "tangent", "input", kFloats, of_real<kTan>},
    {"onnx.Asin", "inverse sine", "input", kFloats, of_real<kAsin>},
    {"onnx.Acos", "inverse cosine", "input", kFloats, of_real<kAcos>},
    {"onnx.Atan", "inverse tangent", "input", kFloats, of_real<kAtan>},
    {"onnx.Sinh", "hyperbolic sine", "input", kFloats, of_real<kSinh>},
    {"onnx.Cosh", "hyperbolic cosine", "input", kFloats, of_real<kCosh>},
    {"onnx.Tanh", "hyperbolic tangent", "input", kFloats, of_real<kTanh>},
    {"onnx.Asinh", "inverse hyperbolic sine", "input", kFloats, of_real<kAsinh>},
    {"onnx.Acosh", "inverse hyperbolic cosine", "input", kFloats, of_real<kAcosh>},
    {"onnx.Atanh", "inverse hyperbolic tangent", "input", kFloats, of_real<kAtanh>},
    {"onnx.IsNaN", "whether it is NaN", "X", kFloats, nan_test},
    {"onnx.Not", "logical negation", "X", kBools, flipped},
    {"onnx.BitwiseNot", "flips every bit", "X", kIntegers, flipped},
    {"onnx.Sub", "A - B", "A B", kNumbers, of_two<Binary::kSub>},
    {"onnx.Mul", "A x B", "A B", kNumbers, of_two<Binary::kMul>},
    {"onnx.Div", "A / B; integers round toward zero", "A B", kNumbers, of_two<Binary::kDivide>},
    {"onnx.Pow", "X to the power of Y", "X Y", kNumbers, power},
    {"onnx.And", "logical and", "A B", kBools, of_two<Binary::kAnd>},
    {"onnx.Or", "logical or", "A B", kBools, of_two<Binary::kOr>},
    {"onnx.Xor", "logical exclusive or", "A B", kBools, of_two<Binary::kXor>},
    {"onnx.BitwiseAnd", "and of the bits", "A B", kIntegers, of_two<Binary::kAnd>},
    {"onnx.BitwiseOr", "or of the bits", "A B", kIntegers, of_two<Binary::kOr>},
    {"onnx.BitwiseXor", "exclusive or of the bits", "A B", kIntegers, of_two<Binary::kXor>},
    {"onnx.Equal", "A = B", "A B", kAnyType, of_two<Binary::kEqual>},
    {"onnx.Less", "A < B", "A B", kNumbers, of_two<Binary::kLess>},
    {"onnx.LessOrEqual", "A <= B", "A B", kNumbers, of_two<Binary::kLessEqual>},
    {"onnx.Greater", "A > B", "A B", kNumbers, of_two_swapped<Binary::kLess>},
    {"onnx.GreaterOrEqual", "A >= B", "A B", kNumbers, of_two_swapped<Binary::kLessEqual>},
    {"onnx.Min", "the least of the inputs", "data_0...", kNumbers, of_all<Binary::kMin>},
    {"onnx.Max", "the greatest of the inputs", "data_0...", kNumbers, of_all<Binary::kMax>},
    {"onnx.Sum", "the sum of the inputs", "data_0...", kNumbers, of_all<Binary::kAdd>},
    {"onnx.Mean", "the mean of the inputs", "data_0...", kFloats, average},
    {"onnx.Where", "X where the condition holds, else Y", "condition X Y", kBools, where},
    {"onnx.Clip", "clamps to bounds", "input min? max?", kNumbers, clip},
    {"onnx.Relu", "max(x, 0)", "X", kNumbers, relu},
    {"onnx.PRelu", "x, times a slope below zero", "X slope", kNumbers, parametric_relu},
    {"onnx.Softplus", "log(1 + e^x)", "X", kFloats, soft_plus},
    {"onnx.Softsign", "x / (1 + abs(x))", "input", kFloats, widely<softsign>},
    {"onnx.HardSwish", "x times a hard sigmoid of x", "X", kFloats, hard_swished},
    {"onnx.Mish", "x tanh(softplus(x))", "X", kFloats, widely<mish>},
};

}  // namespace

Rows elementwise_rows() {
  static constexpr std::array kDirections = {"LEFT", "RIGHT"};
  static constexpr std::array kApproximations = {"none", "tanh"};
  const auto alpha = [](double fallback) { return real("alpha", fallback, "the formula's alpha"); };
  Rows rows = {
      row("onnx.Add", "A + B", "A B", kNumbers, add, bound_attributes()),
      row("onnx.IsInf", "whether it is infinite", "X", kFloats, infinity_test,
          {flag("detect_negative", true, "count minus infinity"),
           flag("detect_positive", true, "count plus infinity")}),
      row("onnx.Mod", "what a division leaves", "A B", kNumbers, modulo,
          {flag("fmod", false, "it has A's sign, not B's")}),
      row("onnx.BitShift", "shifts X by Y bits", "X Y", kIntegers, shift,
          {word("direction", kDirections, "which way")}),
      row("onnx.LeakyRelu", "x, or alpha x below zero", "X", kFloats, leaky, {alpha(0.01)}),
      row("onnx.Elu", "x, or alpha (e^x - 1) below zero", "X", kFloats, exponential_unit,
          {alpha(1)}),
      row("onnx.Celu", "x, or alpha (e^(x / alpha) - 1) below zero", "X", kFloats, widely<celu>,
          {alpha(1)}),
      row("onnx.Selu", "gamma times Elu", "X", kFloats, widely<selu>,
          {alpha(1.6732632423543772), real("gamma", 1.0507009873554805, "the formula's gamma")}),
      row("onnx.Gelu", "x times the normal distribution's integral", "X", kFloats, gaussian_unit,
          {word("approximate", kApproximations, "how that is approximated")}),
      row("onnx.HardSigmoid", "alpha x + beta, clamped to [0, 1]", "X", kFloats, hard_logistic,
          {alpha(0.2), real("beta", 0.5, "the formula's beta")}),
      row("onnx.Swish", "x sigmoid(alpha x)", "X", kFloats, widely<swish>, {alpha(1)}),
      row("onnx.ThresholdedRelu", "x above alpha, else 0", "X", kFloats, thresholded, {alpha(1)}),
      row("onnx.Shrink", "0 near zero, and elsewhere nearer to it", "input", kNumbers, shrink,
          {real("lambd", 0.5, "how near"), real("bias", 0, "how much nearer")}),
  };
  for (const Plain& plain : kPlain) {
    rows.push_back(row(plain.name, plain.summary, plain.inputs, plain.types, plain.expansion));
  }
  return rows;
}

}  // namespace mlasim::operators::onnx
