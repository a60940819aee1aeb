#pragma once

// The reference's arithmetic on single values. Integers are exact in 128 bits, and only then cut.

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "isa/program/vector_instructions.hpp"

namespace mlasim::test {

using Huge = __int128;

inline std::int64_t low_bits(Huge value, bool is_wide) {
  return is_wide ? static_cast<std::int64_t>(value) : static_cast<std::int32_t>(value);
}

/// `value` / 2^`shift`, from its floor and what that leaves.
inline Huge shifted(Huge value, std::int64_t shift, Rounding rounding) {
  using enum Rounding;
  if (rounding == kDouble && shift > 31) {
    return shifted(shifted(value, 31, kSingle), shift - 31, kTiesAway);
  }
  const Huge floor = value >> shift;
  const Huge step = Huge{1} << shift;
  const Huge rest = value - floor * step;
  if (rest == 0 || rounding == kFloor) return floor;
  if (rounding == kCeiling) return floor + 1;
  if (rounding == kTowardZero) return floor + (value < 0 ? 1 : 0);
  if (2 * rest != step) return floor + (2 * rest > step ? 1 : 0);
  if (rounding == kTiesToEven) return floor + (floor & 1);
  return floor + (rounding == kTiesAway && value < 0 ? 0 : 1);
}

inline std::int64_t power_of(std::int64_t base, std::int64_t exponent) {
  if (exponent == 0) return 1;
  if (exponent < 0) return base == 1 || base == -1 ? power_of(base, exponent & 1) : 0;
  const Huge root = power_of(base, exponent / 2);
  return low_bits(Huge{low_bits(root * root, true)} * (exponent % 2 == 1 ? base : 1), true);
}

inline std::int64_t integer_alu(AluOp op, std::int64_t left, std::int64_t right, bool is_wide) {
  const Huge a = left;
  const Huge b = right;
  const Huge power = Huge{1} << std::clamp<Huge>(b, 0, is_wide ? 63 : 31);
  const Huge rest = b == 0 ? 0 : a % b;
  const Huge quotient = b == 0 ? 0 : a / b;
  const Huge nearest = quotient + (2 * std::max(rest, -rest) < b ? 0 : a < 0 ? -1 : 1);
  Huge zeros = 0;
  while (zeros < 32 && ((a >> (31 - zeros)) & 1) == 0) ++zeros;
  // clang-format off
  const std::array<Huge, names(AluOp{}).size() - 1> results{
      a + b, a - b, a * b, std::min(a, b), std::max(a, b), a & b, a | b, a ^ b,
      a * power, (a - (a & (power - 1))) / power, a == b, a < b,
      shifted(a, std::clamp<std::int64_t>(right, 0, 62), Rounding::kTiesAway),
      std::min<Huge>((a * b + (1 << 30)) >> 31, IntegerRange{}.max), b > 0 ? nearest : 0, zeros,
      a != b, a <= b, quotient, rest, std::min(a, b), std::max(a, b),
      op == AluOp::kPower ? power_of(left, right) : 0, a};
  // clang-format on
  return low_bits(results.at(static_cast<std::size_t>(op)), is_wide);
}

inline double real_alu(AluOp op, double a, double b) {
  using enum AluOp;
  // clang-format off
  switch (op) {
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return a * b;
    case kQuotient: return a / b;
    case kRemainder: return std::fmod(a, b);
    case kPower: return real_power(a, b);
    case kMin: return real_minimum(a, b);
    case kMax: return real_maximum(a, b);
    case kMinNumber: return real_minimum_number(a, b);
    case kMaxNumber: return real_maximum_number(a, b);
    case kEqual: return a == b ? 1 : 0;
    case kNotEqual: return a != b ? 1 : 0;
    case kLess: return a < b ? 1 : 0;
    case kLessEqual: return a <= b ? 1 : 0;
    case kMove: return a;
    default: throw std::logic_error("floats do not have this op");
  }
  // clang-format on
}

/// How a reduction takes in each element, and what it starts from.
struct ReductionSteps {
  AluOp op;
  double real_start;
  std::int64_t integer_start;
};

inline ReductionSteps steps_of(Reduction reduction) {
  using Reals = std::numeric_limits<double>;
  using Integers = std::numeric_limits<std::int64_t>;
  constexpr std::array<ReductionSteps, 6> kSteps{{
      {AluOp::kAdd, 0, 0},
      {AluOp::kMax, -Reals::infinity(), Integers::min()},
      {AluOp::kMin, Reals::infinity(), Integers::max()},
      {AluOp::kMul, 1, 1},
      {AluOp::kMaxNumber, Reals::quiet_NaN(), Integers::min()},
      {AluOp::kMinNumber, Reals::quiet_NaN(), Integers::max()},
  }};
  return kSteps.at(static_cast<std::size_t>(reduction));
}

}  // namespace mlasim::test
