#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/graph/operators/topi/approximations.hpp"
#include "kernels/graph/operators/topi/topi.hpp"

namespace mlasim::topi {
namespace {

using namespace compose;
using enum ElementType;

/// An operator that has no more to it than a formula.
template <class Function>
struct Formula {
  std::string_view name;
  std::string_view summary;
  Function* apply;
  Takes takes = Takes::kAny;
};

template <class Function, std::size_t N>
const Formula<Function>& formula_of(const Expansion& node, const Formula<Function> (&table)[N]) {
  return *std::ranges::find(table, node.node().op->name, &Formula<Function>::name);
}

// Of one operand.

template <RealFunction F>
Expr real(const Expr& x) {
  return function(F, x);
}

template <Rounding R>
Expr whole(const Expr& x) {
  return is_float(x.type()) ? round(x, R) : x;
}

Expr same(const Expr& x) { return x; }
Expr negated(const Expr& x) { return -x; }
Expr inverted(const Expr& x) { return ~x; }
Expr is_finite(const Expr& x) { return ~(is_nan(x) | is_infinite(x)); }
Expr sign_or_zero(const Expr& x) { return cast(x > 0, x.type()) - cast(x < 0, x.type()); }

Expr polynomial(const Expr& x, std::span<const double> coefficients) {
  Expr sum = x * coefficients[0] + coefficients[1];
  for (const double coefficient : coefficients.subspan(2)) sum = sum * x + coefficient;
  return sum;
}

template <const OddRational& F>
Expr rational(const Expr& input) {
  const Expr x = clamp(input, -F.limit, F.limit);
  const Expr square = x * x;
  return x * polynomial(square, F.numerator) / polynomial(square, F.denominator);
}

Expr exp_by_polynomial(const Expr& input) {
  constexpr int kExponentBias = 127;
  constexpr int kFractionBits = 23;
  const Expr x = clamp(input, -kExpLimit, kExpLimit);
  const Expr n = floor(x * std::numbers::log2e + 0.5);
  const Expr f = x - n * std::numbers::ln2;
  const Expr power = bitcast(cast(n + kExponentBias, kInt32) << kFractionBits, kFloat32);
  // The maximum carries infinity and NaN through.
  return maximum(power * (polynomial(f, kExpPolynomial) * f * f + f + 1), input);
}

Expr fast_exp(const Expr& x) { return x.type() == kFloat32 ? exp_by_polynomial(x) : exp(x); }
Expr fast_tanh(const Expr& x) { return x.type() == kFloat32 ? rational<kFastTanh>(x) : tanh(x); }
Expr fast_erf(const Expr& x) {
  return x.type() == kFloat32 || x.type() == kFloat16 ? rational<kFastErf>(x) : erf(x);
}

constexpr Formula<Expr(const Expr&)> kUnary[] = {
    {"topi.identity", "x.", same},
    {"topi.negative", "-x.", negated},
    {"topi.abs", "The magnitude of x.", abs},
    {"topi.sign", "-1, 0 or 1; 0 for NaN.", sign_or_zero},
    {"topi.logical_not", "Not x.", inverted, Takes::kBool},
    {"topi.bitwise_not", "Flips every bit.", inverted, Takes::kIntegers},
    {"topi.floor", "Rounds down.", whole<Rounding::kFloor>},
    {"topi.ceil", "Rounds up.", whole<Rounding::kCeiling>},
    {"topi.round", "Rounds to nearest, ties to even.", whole<Rounding::kTiesToEven>},
    {"topi.trunc", "Rounds toward zero.", whole<Rounding::kTowardZero>},
    {"topi.isnan", "Whether x is NaN.", is_nan},
    {"topi.isinf", "Whether x is infinite.", is_infinite},
    {"topi.isfinite", "Whether x is neither infinite nor NaN.", is_finite},
    {"topi.sqrt", "The square root.", sqrt, Takes::kFloats},
    {"topi.rsqrt", "1 / sqrt(x).", rsqrt, Takes::kFloats},
    {"topi.exp", "e^x.", exp, Takes::kFloats},
    {"topi.log", "The natural logarithm.", log, Takes::kFloats},
    {"topi.log2", "The logarithm to base 2.", real<RealFunction::kLog2>, Takes::kFloats},
    {"topi.log10", "The logarithm to base 10.", real<RealFunction::kLog10>, Takes::kFloats},
    {"topi.erf", "The error function.", erf, Takes::kFloats},
    {"topi.sigmoid", "1 / (1 + e^-x).", sigmoid, Takes::kFloats},
    {"topi.sin", "The sine.", real<RealFunction::kSin>, Takes::kFloats},
    {"topi.cos", "The cosine.", real<RealFunction::kCos>, Takes::kFloats},
    {"topi.tan", "The tangent.", real<RealFunction::kTan>, Takes::kFloats},
    {"topi.asin", "The inverse sine.", real<RealFunction::kAsin>, Takes::kFloats},
    {"topi.acos", "The inverse cosine.", real<RealFunction::kAcos>, Takes::kFloats},
    {"topi.atan", "The inverse tangent.", real<RealFunction::kAtan>, Takes::kFloats},
    {"topi.sinh", "The hyperbolic sine.", real<RealFunction::kSinh>, Takes::kFloats},
    {"topi.cosh", "The hyperbolic cosine.", real<RealFunction::kCosh>, Takes::kFloats},
    {"topi.tanh", "The hyperbolic tangent.", tanh, Takes::kFloats},
    {"topi.asinh", "The inverse hyperbolic sine.", real<RealFunction::kAsinh>, Takes::kFloats},
    {"topi.acosh", "The inverse hyperbolic cosine.", real<RealFunction::kAcosh>, Takes::kFloats},
    {"topi.atanh", "The inverse hyperbolic tangent.", real<RealFunction::kAtanh>, Takes::kFloats},
    {"topi.fast_exp", "fast_exp_float32 of a float32, and exp of any other.", fast_exp,
     Takes::kFloats},
    {"topi.fast_tanh", "fast_tanh_float of a float32, and tanh of any other.", fast_tanh,
     Takes::kFloats},
    {"topi.fast_erf", "fast_erf_float32 or fast_erf_float16 of those types, and erf of any other.",
     fast_erf, Takes::kFloats},
    {"topi.fast_exp_float32", "e^x as a power of two times a polynomial.", exp_by_polynomial,
     Takes::kFloat32},
    {"topi.fast_tanh_float", "tanh as a ratio of polynomials, in the input's type.",
     rational<kFastTanh>, Takes::kFloats},
    {"topi.fast_erf_float32", "erf as a ratio of polynomials.", rational<kFastErf>,
     Takes::kFloat32},
    {"topi.fast_erf_float16", "erf as a ratio of polynomials, each step rounded to float16.",
     rational<kFastErf>, Takes::kFloat16},
};

std::string_view unary_input(std::string_view name) {
  if (name == "topi.fast_exp_float32") return "_x";
  if (name == "topi.fast_tanh_float") return "in";
  return name.starts_with("topi.fast_erf_") ? "data" : "x";
}

Exprs unary(const Expansion& node) {
  const auto& formula = formula_of(node, kUnary);
  return {formula.apply(checked(node.operand(0), formula.takes))};
}

// Of two operands.

template <Binary Op>
Expr plain(const Expr& a, const Expr& b) {
  return binary(Op, a, b);
}

template <Binary Op>
Expr swapped(const Expr& a, const Expr& b) {
  return binary(Op, b, a);
}

Expr floor_quotient(const Expr& a, const Expr& b) { return floor_divide(a, b); }
Expr trunc_quotient(const Expr& a, const Expr& b) { return whole<Rounding::kTowardZero>(a / b); }
Expr floor_rest(const Expr& a, const Expr& b) {
  return is_float(a.type()) ? a - floor_quotient(a, b) * b : floor_mod(a, b);
}
Expr trunc_rest(const Expr& a, const Expr& b) {
  return is_float(a.type()) ? a - trunc_quotient(a, b) * b : a % b;
}
Expr log_add_exp(const Expr& a, const Expr& b) { return log(exp(a) + exp(b)); }

constexpr Formula<Expr(const Expr&, const Expr&)> kBinary[] = {
    {"topi.add", "A + B.", plain<Binary::kAdd>},
    {"topi.subtract", "A - B.", plain<Binary::kSub>},
    {"topi.multiply", "A x B.", plain<Binary::kMul>},
    {"topi.divide", "A / B; integers round toward zero.", plain<Binary::kDivide>},
    {"topi.floor_divide", "A / B, rounded down.", floor_quotient},
    {"topi.trunc_divide", "A / B, rounded toward zero.", trunc_quotient},
    {"topi.mod", "The exact remainder of A / B, with A's sign.", plain<Binary::kRemainder>},
    {"topi.floor_mod", "A - floor_divide(A, B) x B.", floor_rest},
    {"topi.trunc_mod", "A - trunc_divide(A, B) x B.", trunc_rest},
    {"topi.maximum", "The greater of A and B.", plain<Binary::kMax>},
    {"topi.minimum", "The lesser of A and B.", plain<Binary::kMin>},
    {"topi.power", "A to the power of B.", plain<Binary::kPower>},
    {"topi.log_add_exp", "log(e^A + e^B).", log_add_exp, Takes::kFloats},
    {"topi.equal", "Whether A = B.", plain<Binary::kEqual>},
    {"topi.not_equal", "Whether A differs from B.", plain<Binary::kNotEqual>},
    {"topi.less", "Whether A < B.", plain<Binary::kLess>},
    {"topi.less_equal", "Whether A <= B.", plain<Binary::kLessEqual>},
    {"topi.greater", "Whether A > B.", swapped<Binary::kLess>},
    {"topi.greater_equal", "Whether A >= B.", swapped<Binary::kLessEqual>},
    {"topi.logical_and", "A and B.", plain<Binary::kAnd>, Takes::kBool},
    {"topi.logical_or", "A or B.", plain<Binary::kOr>, Takes::kBool},
    {"topi.logical_xor", "A or B, but not both.", plain<Binary::kXor>, Takes::kIntegers},
    {"topi.bitwise_and", "The bits that A and B both have.", plain<Binary::kAnd>, Takes::kIntegers},
    {"topi.bitwise_or", "The bits that A or B has.", plain<Binary::kOr>, Takes::kIntegers},
    {"topi.bitwise_xor", "The bits in which A and B differ.", plain<Binary::kXor>,
     Takes::kIntegers},
    {"topi.left_shift", "A shifted left by B bits.", plain<Binary::kShiftLeft>, Takes::kIntegers},
    {"topi.right_shift", "A / 2^B, rounded down.", plain<Binary::kShiftRight>, Takes::kIntegers},
};

/// A scalar takes the tensor's type, but one with a fraction makes integers float32.
Expr side(const Expansion& node, std::string_view name, std::size_t position) {
  if (!node.given(name)) return node.operand(position);
  const ElementType type = node.operand(0).type();
  if (node.node().op->name.starts_with("topi.logical")) {
    return scalar(node.graph(), type, node.get<bool>(name));
  }
  const double value = node.get<double>(name);
  return number(node, name, is_float(type) || value == std::trunc(value) ? type : kFloat32);
}

Exprs of_two(const Expansion& node) {
  const std::size_t scalars = (node.given("A") ? 1 : 0) + (node.given("B") ? 1 : 0);
  require(node.has(0) && node.node().inputs.size() + scalars == 2,
          "A and B must each be given once: as two tensors, or as a tensor and a scalar");
  const auto& formula = formula_of(node, kBinary);
  const Expr left = side(node, "A", 0);
  const auto [a, b] = promoted(left, side(node, "B", 1 - scalars));
  return {formula.apply(checked(a, formula.takes), b)};
}

// The rest.

Exprs clip(const Expansion& node) {
  const Expr x = node.operand(0);
  const auto bound = [&](std::string_view name) {
    return is_float(x.type()) ? node.get<double>(name) : std::trunc(node.get<double>(name));
  };
  return {maximum(minimum(x, bound("a_max")), bound("a_min"))};
}

Exprs cast_to(const Expansion& node) {
  return {truncating_cast(node.operand(0), node.choice<ElementType>("type"))};
}

Exprs reinterpret(const Expansion& node) {
  return {bitcast(node.operand(0), node.choice<ElementType>("type"))};
}

Exprs elemwise_sum(const Expansion& node) {
  Expr sum = node.operand(0);
  for (std::size_t i = 1; node.has(i); ++i) {
    const auto [a, b] = promoted(sum, node.operand(i));
    require(a.shape() == b.shape(), "the operands are {} and {}, but must be of one shape",
            to_string(a.shape()), to_string(b.shape()));
    sum = a + b;
  }
  return {sum};
}

Exprs relu(const Expansion& node) {
  const Expr x = node.operand(0);
  return {maximum(x, number(node, "threshold", x.type()))};
}

Expr sloped(const Expr& input, const Expr& factor) {
  const auto [x, slope] = promoted(input, factor);
  return select(x > 0, x, x * slope);
}

Exprs leaky_relu(const Expansion& node) {
  return {sloped(node.operand(0), number(node, "alpha", node.operand(0).type()))};
}

Exprs prelu(const Expansion& node) {
  const Expr x = node.operand(0);
  const Expr slope = node.operand(1);
  const auto axis = node.get<std::int64_t>("axis");
  require(slope.shape() == Shape{x.extent(axis)}, "the slopes are {}, but axis {} has {} elements",
          to_string(slope.shape()), axis, x.extent(axis));
  return {sloped(x, along_axis(slope, axis, x.rank()))};
}

Exprs where(const Expansion& node) {
  const auto [x, y] = promoted(node.operand(1), node.operand(2));
  return {select(cast(node.operand(0), kBool), x, y)};
}

}  // namespace

void add_elementwise(Rows& rows) {
  for (const auto& [name, summary, formula, takes] : kUnary) {
    add_row(rows, name, summary, unary_input(name), unary, {}, takes);
  }
  for (const auto& [name, summary, formula, takes] : kBinary) {
    const Attribute kind = name.starts_with("topi.logical") ? Attribute(false) : Attribute(0.0);
    add_row(rows, name, summary, "A? B?", of_two,
            {optional_attribute("A", kind, "a scalar in place of the tensor A"),
             optional_attribute("B", kind, "a scalar in place of the tensor B")},
            takes);
  }
  add_row(rows, "topi.clip", "max(min(x, a_max), a_min).", "x", clip,
          {needed_number("a_min", "the lower bound"), needed_number("a_max", "the upper bound")});
  add_row(rows, "topi.cast", "Converts as C does: floats truncate, and integers wrap.", "x",
          cast_to, {needed_type("type")});
  add_row(rows, "topi.reinterpret", "The same bits, as another type of the same size.", "x",
          reinterpret, {needed_type("type")});
  add_row(rows, "topi.elemwise_sum", "Adds tensors of one shape, from left to right.", "xs...",
          elemwise_sum);
  add_row(rows, "topi.relu", "max(t, threshold).", "t", relu,
          {{"threshold", 0.0, "the least result"}});
  add_row(rows, "topi.leaky_relu", "t where it is positive, and alpha x t elsewhere.", "t",
          leaky_relu, {{"alpha", 0.1, "the slope below zero"}});
  add_row(rows, "topi.prelu", "x where it is positive, and its channel's slope times x elsewhere.",
          "x slope", prelu, {integer_attribute("axis", 1, "the axis of the channels")});
  add_row(rows, "topi.where", "x where the condition is not 0, and y elsewhere.", "condition x y",
          where);
}

}  // namespace mlasim::topi
