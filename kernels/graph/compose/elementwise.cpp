// The elementwise formulas of expr.hpp.

#include <limits>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/expr.hpp"

namespace mlasim::compose {
namespace {

using enum ElementType;

template <NamedEnum E>
std::string spelled(E value) {
  return std::string(name_of(value));
}

/// Whichever of the two is not a plain number.
const Expr& either(const Arg& a, const Arg& b) {
  return std::get<Expr>(std::holds_alternative<Expr>(a.value) ? a.value : b.value);
}

Expr as_expr(const Arg& arg, Graph& graph, ElementType type) {
  const Expr* expr = std::get_if<Expr>(&arg.value);
  return expr != nullptr ? *expr : scalar(graph, type, arg);
}

/// Whether a division by `b` that left `rest` rounded up.
Expr rounded_up(const Expr& rest, const Expr& b) {
  return not_equal(rest, 0) & ((rest < 0) ^ (b < 0));
}

}  // namespace

Expr binary(Binary op, const Arg& a, const Arg& b, std::optional<ElementType> result) {
  const Expr& known = either(a, b);
  const bool of_result = result && !compares(op) && is_float(*result) == is_float(known.type());
  const ElementType of_numbers = of_result ? *result : known.type();
  const Exprs operands{as_expr(a, known.graph(), of_numbers),
                       as_expr(b, known.graph(), of_numbers)};
  require(result || operands[0].type() == operands[1].type(),
          "the operands of {} are {} and {}, but must be of one type", name_of(op),
          name_of(operands[0].type()), name_of(operands[1].type()));
  return apply_as("core.binary", operands, {{"op", spelled(op)}},
                  result.value_or(compares(op) ? kBool : known.type()));
}

Expr operator+(const Arg& a, const Arg& b) { return binary(Binary::kAdd, a, b); }
Expr operator-(const Arg& a, const Arg& b) { return binary(Binary::kSub, a, b); }
Expr operator*(const Arg& a, const Arg& b) { return binary(Binary::kMul, a, b); }
Expr operator/(const Arg& a, const Arg& b) { return binary(Binary::kDivide, a, b); }
Expr operator%(const Arg& a, const Arg& b) { return binary(Binary::kRemainder, a, b); }
Expr operator&(const Arg& a, const Arg& b) { return binary(Binary::kAnd, a, b); }
Expr operator|(const Arg& a, const Arg& b) { return binary(Binary::kOr, a, b); }
Expr operator^(const Arg& a, const Arg& b) { return binary(Binary::kXor, a, b); }
Expr operator<<(const Arg& a, const Arg& b) { return binary(Binary::kShiftLeft, a, b); }
Expr operator>>(const Arg& a, const Arg& b) { return binary(Binary::kShiftRight, a, b); }
Expr operator<(const Arg& a, const Arg& b) { return binary(Binary::kLess, a, b); }
Expr operator>(const Arg& a, const Arg& b) { return b < a; }
Expr operator<=(const Arg& a, const Arg& b) { return binary(Binary::kLessEqual, a, b); }
Expr operator>=(const Arg& a, const Arg& b) { return b <= a; }
Expr equal(const Arg& a, const Arg& b) { return binary(Binary::kEqual, a, b); }
Expr not_equal(const Arg& a, const Arg& b) { return binary(Binary::kNotEqual, a, b); }
Expr minimum(const Arg& a, const Arg& b) { return binary(Binary::kMin, a, b); }
Expr maximum(const Arg& a, const Arg& b) { return binary(Binary::kMax, a, b); }

Expr clamp(const Expr& x, const Arg& least, const Arg& greatest) {
  return minimum(maximum(x, least), greatest);
}

Expr operator-(const Expr& x) {
  return is_float(x.type()) ? function(RealFunction::kNegate, x) : 0 - x;
}

Expr operator~(const Expr& x) { return x ^ wrap_to(x.type(), -1); }

Expr abs(const Expr& x) {
  if (is_float(x.type())) return function(RealFunction::kAbs, x);
  return is_unsigned(x.type()) ? x : maximum(x, -x);
}

Expr sign(const Expr& x) {
  if (!is_float(x.type())) return clamp(x, -1, 1);
  return select(x > 0, 1, select(x < 0, -1, x));
}

Expr is_nan(const Expr& x) { return not_equal(x, x); }

Expr is_infinite(const Expr& x) {
  return equal(abs(cast(x, x.type() == kFloat64 ? kFloat64 : kFloat32)),
               std::numeric_limits<double>::infinity());
}

Expr floor_divide(const Expr& a, const Arg& b) {
  if (is_float(a.type())) return floor(a / b);
  if (is_unsigned(a.type())) return a / b;
  return a / b - cast(rounded_up(a % b, as_expr(b, a.graph(), a.type())), a.type());
}

Expr floor_mod(const Expr& a, const Arg& b) {
  Expr rest = a % b;
  if (is_unsigned(a.type())) return rest;
  return select(rounded_up(rest, as_expr(b, a.graph(), a.type())), rest + b, rest);
}

Expr select(const Expr& condition, const Arg& a, const Arg& b) {
  const ElementType type = either(a, b).type();
  Graph& graph = condition.graph();
  return apply_as("core.select", {condition, as_expr(a, graph, type), as_expr(b, graph, type)}, {},
                  type);
}

Expr function(RealFunction function, const Expr& x) {
  return apply_as("core.function", {x}, {{"function", spelled(function)}}, x.type());
}

Expr exp(const Expr& x) { return function(RealFunction::kExp, x); }
Expr log(const Expr& x) { return function(RealFunction::kLog, x); }
Expr sqrt(const Expr& x) { return function(RealFunction::kSqrt, x); }
Expr rsqrt(const Expr& x) { return function(RealFunction::kRsqrt, x); }
Expr tanh(const Expr& x) { return function(RealFunction::kTanh, x); }
Expr sigmoid(const Expr& x) { return function(RealFunction::kSigmoid, x); }
Expr erf(const Expr& x) { return function(RealFunction::kErf, x); }
Expr floor(const Expr& x) { return function(RealFunction::kFloor, x); }

Expr round(const Expr& x, Rounding rounding) {
  switch (rounding) {
    case Rounding::kTiesToEven:
      return function(RealFunction::kRoundEven, x);
    case Rounding::kTiesAway:
      return function(RealFunction::kRoundAway, x);
    case Rounding::kTowardZero:
      return function(RealFunction::kTrunc, x);
    case Rounding::kFloor:
      return floor(x);
    case Rounding::kCeiling:
      return function(RealFunction::kCeil, x);
    default:
      break;
  }
  // Adding a half first would round the sum.
  const Expr away = function(RealFunction::kRoundAway, x);
  return select(equal(x - away, 0.5), function(RealFunction::kCeil, x), away);
}

Expr cast(const Expr& x, ElementType type, ResultOverflow overflow) {
  if (x.type() == type) return x;
  return apply_as("core.cast", {x}, {{"overflow", spelled(overflow)}}, type);
}

Expr truncating_cast(const Expr& x, ElementType type) {
  const bool truncates = is_float(x.type()) && !is_float(type) && type != kBool;
  return cast(truncates ? round(x, Rounding::kTowardZero) : x, type);
}

Expr bitcast(const Expr& x, ElementType type) {
  return x.type() == type ? x : apply_as("core.bitcast", {x}, {}, type);
}

Expr rescale(const Expr& x, const FixedScaling& scaling, ElementType type) {
  Shape multipliers;
  Shape shifts;
  for (const auto [value, shift] : scaling.multipliers) {
    multipliers.push_back(value);
    shifts.push_back(shift);
  }
  return apply_as("core.rescale", {x},
                  {{"multipliers", multipliers},
                   {"shifts", shifts},
                   {"rounding", spelled(scaling.rounding)},
                   {"left_shift", std::int64_t{scaling.left_shift}},
                   {"input_zero_point", std::int64_t{scaling.input_zero_point}},
                   {"output_zero_point", std::int64_t{scaling.output_zero_point}},
                   {"min", std::int64_t{scaling.range.min}},
                   {"max", std::int64_t{scaling.range.max}}},
                  type);
}

Expr look_up(const Expr& index, const Tensor& entries) {
  return apply_as("core.table",
                  {index, constant(index.graph(), entries.reshaped({entries.size()}))}, {},
                  entries.type());
}

}  // namespace mlasim::compose
