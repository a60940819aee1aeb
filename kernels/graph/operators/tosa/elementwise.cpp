// TOSA's elementwise operators and reductions.

#include <cmath>

#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/operators/tosa/rules.hpp"

namespace mlasim::tosa {
namespace {

using enum ElementType;

constexpr std::string_view kIntegers = "int8, int16, int32, int64";
constexpr std::string_view kSigned = "int8, int16, int32, int64, float16, bfloat16, float32";

/// The two operands, which are of one type and broadcast.
std::pair<Expr, Expr> both(const Expansion& node) {
  const Expr a = first(node);
  const Expr b = operand_of(node, 1, {a.type()});
  require_broadcast(node, 2);
  return {a, b};
}

template <RealFunction kFunction>
Exprs of_each(const Expansion& node) {
  return {function(kFunction, first(node))};
}

template <Binary kOp>
Exprs of_both(const Expansion& node) {
  const auto [a, b] = both(node);
  return {binary(kOp, a, b)};
}

template <Binary kOp>
Exprs of_both_swapped(const Expansion& node) {
  const auto [a, b] = both(node);
  return {binary(kOp, b, a)};
}

bool skips_nan(const Expansion& node) {
  return ignores_nan(node.node()) && is_float(node.info(0).type);
}

template <Binary kOp, Binary kOfNumbers>
Exprs extreme(const Expansion& node) {
  const auto [a, b] = both(node);
  return {binary(skips_nan(node) ? kOfNumbers : kOp, a, b)};
}

Exprs invert(const Expansion& node) { return {~first(node)}; }

Exprs count_leading_zeros(const Expansion& node) {
  const auto of_word = [](const Expr& word) { return binary(Binary::kLeadingZeros, word, 0); };
  const Expr x = first(node);
  if (x.type() == kInt32) return {of_word(x)};
  const Expr high = of_word(cast(x >> 32, kInt32));
  return {cast(select(high < 32, high, high + of_word(cast(x, kInt32))), kInt64)};
}

Expr shift_count(const Expr& count) { return clamp(count, 0, bits_of(count.type()) - 1); }

Exprs shift_left(const Expansion& node) {
  const auto [a, b] = both(node);
  return {a << (bits_of(a.type()) < 32 ? shift_count(b) : b)};
}

Exprs shift_right_arithmetic(const Expansion& node) {
  const auto [a, b] = both(node);
  if (!node.get<bool>("round")) return {a >> b};
  // The last bit to go is added back, if any went.
  const Expr count = shift_count(b);
  return {(a >> count) + ((a >> (count - 1)) & minimum(count, 1))};
}

Exprs shift_right_logical(const Expansion& node) {
  const auto [a, b] = both(node);
  const Expr count = shift_count(b);
  if (bits_of(a.type()) < 32) {
    return {binary(Binary::kShiftRight, bitcast(a, unsigned_like(a.type())), count, a.type())};
  }
  const Expr sign_copies = (least_of(a.type()) >> count) << 1;
  return {(a >> count) & ~sign_copies};
}

Exprs multiply(const Expansion& node) {
  const auto [a, b] = both(node);
  const Expr given = operand_of(node, 2, {kInt8});
  require_shape(node, 2, {1});
  if (is_float(a.type()) || a.type() == kInt64) return {a * b};
  const bool known = node.info(2).constant.has_value();
  const std::int64_t places = known ? node.integers(2).front() : 0;
  if (a.type() != kInt32 || (known && places <= 0)) return {binary(Binary::kMul, a, b, kInt32)};
  if (places == 31) return {binary(Binary::kMulHigh, a, b)};

  const Expr shift = minimum(cast(reshape(given, {}), kInt64), 63);
  const Expr product = binary(Binary::kMul, a, b, kInt64);
  const Expr rounded = cast(((product >> (shift - 1)) + 1) >> 1, kInt32, ResultOverflow::kSaturate);
  return {known ? rounded : select(shift > 0, rounded, cast(product, kInt32))};
}

Exprs negate(const Expansion& node) {
  const Expr x = first(node);
  const ZeroPoint from = zero_point(node, 1, x.type());
  const ZeroPoint to = zero_point(node, 2, x.type());
  if (x.type() != kInt8 && x.type() != kInt16) return {-x};
  const Expr offset = from.value(node.graph()) + to.value(node.graph());
  return {cast(binary(Binary::kSub, offset, x, kInt32), x.type(), ResultOverflow::kSaturate)};
}

Exprs clamp_between(const Expansion& node) {
  const Expr x = first(node);
  const auto least = node.get<double>("min_val");
  const auto greatest = node.get<double>("max_val");
  require(least <= greatest, "'min_val' must be at most 'max_val', but they are {} and {}", least,
          greatest);
  for (const double bound : {least, greatest}) {
    const IntegerRange range = range_of(x.type());
    require(is_float(x.type()) ||
                (bound == std::floor(bound) && bound >= range.min && bound <= range.max),
            "the bound {} is not a value of {}", bound, name_of(x.type()));
  }
  if (!skips_nan(node)) return {clamp(x, least, greatest)};
  return {minimum(binary(Binary::kMaxNumber, x, least), greatest)};
}

Exprs choose_between(const Expansion& node) {
  const Expr a = first(node, 1);
  const Expr b = operand_of(node, 2, {a.type()});
  require_broadcast(node, 3);
  return {select(operand_of(node, 0, {kBool}), a, b)};
}

Exprs look_up_table(const Expansion& node) {
  const Expr x = first(node);
  const Expr table = operand_of(node, 1, {x.type()});
  require_shape(node, 1, {x.type() == kInt8 ? 256 : 513});
  const bool fixed = node.info(1).constant.has_value();
  if (x.type() == kInt8) {
    if (fixed) return {look_up(x, node.value(1))};
    return {take(table, binary(Binary::kAdd, x, 128, kInt32), 0, OutOfRange::kClamp)};
  }
  // The high 9 bits pick two neighbours, and the low 7 a point on the line between them.
  const Expr index = binary(Binary::kAdd, x, 32768, kInt32) >> 7;
  const auto entry = [&](const Expr& at) {
    return fixed ? look_up(at, node.value(1)) : take(table, at, 0, OutOfRange::kClamp);
  };
  const Expr base = cast(entry(index), kInt32);
  const Expr slope = binary(Binary::kSub, entry(index + 1), base, kInt32);
  return {(base << 7) + slope * binary(Binary::kAnd, x, 127, kInt32)};
}

template <Fold kOp>
Exprs fold(const Expansion& node) {
  const Expr x = first(node);
  return {reduce(kOp, x, {axis_of(node, x)})};
}

template <Fold kOp, Fold kOfNumbers>
Exprs fold_extreme(const Expansion& node) {
  return skips_nan(node) ? fold<kOfNumbers>(node) : fold<kOp>(node);
}

Exprs argmax(const Expansion& node) {
  const Expr x = first(node);
  const std::int64_t axis = axis_of(node, x);
  const Expr at = arg_extreme(skips_nan(node) ? Fold::kMaxNumber : Fold::kMax, x, axis);
  const bool wide = node.declared().type == kInt64 || x.type() == kInt32 || x.type() == kInt64;
  return {cast(squeeze(at, {axis}), wide ? kInt64 : kInt32)};
}

void add_unary_rows(Rows& rows) {
  using enum RealFunction;
  const auto add = [&](std::string_view name, std::string_view summary, std::string_view types,
                       decltype(Operator::expansion) expansion, std::string_view input = "input1") {
    rows.push_back(row(name, summary, {input}, types, expansion));
  };
  add("tosa.abs", "The magnitude of each element.", kNumbers,
      [](const Expansion& node) -> Exprs { return {abs(first(node))}; });
  add("tosa.bitwise_not", "Flips every bit.", kIntegers, invert);
  add("tosa.logical_not", "Negates each bool.", "bool", invert);
  add("tosa.clz", "Counts the zeros above the highest set bit.", "int32, int64",
      count_leading_zeros);
  add("tosa.ceil", "Rounds up to a whole number.", kFloats, of_each<kCeil>);
  add("tosa.floor", "Rounds down to a whole number.", kFloats, of_each<kFloor>);
  add("tosa.cos", "The cosine, in radians.", kFloats, of_each<kCos>);
  add("tosa.sin", "The sine, in radians.", kFloats, of_each<kSin>);
  add("tosa.exp", "e^x.", kFloats, of_each<kExp>);
  add("tosa.log", "The natural logarithm.", kFloats, of_each<kLog>);
  add("tosa.rsqrt", "1 / sqrt(x).", kFloats, of_each<kRsqrt>);
  add("tosa.reciprocal", "1 / x.", kFloats,
      [](const Expansion& node) -> Exprs { return {1 / first(node)}; });
  add("tosa.erf", "The error function.", kFloats, of_each<kErf>, "input");
  add("tosa.sigmoid", "1 / (1 + e^-x).", kFloats, of_each<kSigmoid>, "input");
  add("tosa.tanh", "The hyperbolic tangent.", kFloats, of_each<kTanh>, "input");
}

void add_binary_rows(Rows& rows) {
  using enum Binary;
  const auto add = [&](std::string_view name, std::string_view summary, std::string_view types,
                       decltype(Operator::expansion) expansion,
                       AttributeDefinitions attributes = {}) {
    rows.push_back(
        row(name, summary, {"input1", "input2"}, types, expansion, std::move(attributes)));
  };
  add("tosa.add", "input1 + input2.", kNumbers, of_both<kAdd>);
  add("tosa.sub", "input1 - input2.", kNumbers, of_both<kSub>);
  add("tosa.intdiv", "input1 / input2, rounded toward zero.", "int32, int64", of_both<kDivide>);
  add("tosa.pow", "input1 to the power input2.", kFloats, of_both<kPower>);
  add("tosa.maximum", "The greater of each pair.", kNumbers, extreme<kMax, kMaxNumber>,
      {nan_mode_attribute()});
  add("tosa.minimum", "The lesser of each pair.", kNumbers, extreme<kMin, kMinNumber>,
      {nan_mode_attribute()});
  add("tosa.equal", "Whether input1 = input2.", kNumbers, of_both<kEqual>);
  add("tosa.greater", "Whether input1 > input2.", kNumbers, of_both_swapped<kLess>);
  add("tosa.greater_equal", "Whether input1 >= input2.", kNumbers, of_both_swapped<kLessEqual>);
  add("tosa.bitwise_and", "The bits that both have.", kIntegers, of_both<kAnd>);
  add("tosa.bitwise_or", "The bits that either has.", kIntegers, of_both<kOr>);
  add("tosa.bitwise_xor", "The bits that just one has.", kIntegers, of_both<kXor>);
  add("tosa.logical_and", "Whether both hold.", "bool", of_both<kAnd>);
  add("tosa.logical_or", "Whether either holds.", "bool", of_both<kOr>);
  add("tosa.logical_xor", "Whether just one holds.", "bool", of_both<kXor>);
  add("tosa.logical_left_shift", "Shifts input1 left by input2 bits.", kIntegers, shift_left);
  add("tosa.logical_right_shift", "Shifts input1 right by input2 bits, bringing in zeros.",
      kIntegers, shift_right_logical);
  add("tosa.arithmetic_right_shift", "Shifts input1 right by input2 bits, keeping its sign.",
      kIntegers, shift_right_arithmetic,
      {required_attribute("round", false, "to nearest with ties upward, rather than down")});
}

void add_reduction_rows(Rows& rows) {
  using enum Fold;
  const auto add = [&](std::string_view name, std::string_view summary, std::string_view types,
                       decltype(Operator::expansion) expansion, bool with_nan_mode = false) {
    rows.push_back(row(name, summary, {"input"}, types, expansion, {axis_attribute()}));
    if (with_nan_mode) rows.back().attributes.push_back(nan_mode_attribute());
  };
  add("tosa.reduce_all", "Whether all hold along an axis.", "bool", fold<kMin>);
  add("tosa.reduce_any", "Whether any holds along an axis.", "bool", fold<kMax>);
  add("tosa.reduce_sum", "The sum along an axis.", kNumbers, fold<kSum>);
  add("tosa.reduce_product", "The product along an axis.", kFloats, fold<kProduct>);
  add("tosa.reduce_max", "The greatest along an axis.", kSigned, fold_extreme<kMax, kMaxNumber>,
      true);
  add("tosa.reduce_min", "The least along an axis.", kSigned, fold_extreme<kMin, kMinNumber>, true);
  add("tosa.argmax", "Where the greatest first lies along an axis, which goes.",
      "int8, int16, int32, int64, float8e4m3, float8e5m2, float16, bfloat16, float32", argmax,
      true);
}

}  // namespace

Rows elementwise_rows() {
  Rows rows;
  add_unary_rows(rows);
  add_binary_rows(rows);
  add_reduction_rows(rows);
  rows.push_back(row("tosa.mul", "input1 x input2. For int32, that over 2^shift, rounded.",
                     {"input1", "input2", "shift"}, kSigned, multiply));
  rows.push_back(row("tosa.negate", "Changes each element's sign, about the zero points.",
                     {"input1", "input1_zp", "output_zp"}, kSigned, negate));
  rows.push_back(
      row("tosa.clamp", "Holds each element between two bounds.", {"input"},
          "int8, int16, float16, bfloat16, float32", clamp_between,
          {required_attribute("min_val", 0.0, "the least result"),
           required_attribute("max_val", 0.0, "the greatest result"), nan_mode_attribute()}));
  rows.push_back(row("tosa.select", "input2 where the bool input1 holds, and input3 elsewhere.",
                     {"input1", "input2", "input3"},
                     "bool, int8, int16, int32, int64, float16, bfloat16, float32",
                     choose_between));
  rows.push_back(row("tosa.table",
                     "Looks an int8 up among 256 entries, or interpolates an int16 among 513.",
                     {"input1", "table"}, "int8, int16", look_up_table));
  return rows;
}

}  // namespace mlasim::tosa
