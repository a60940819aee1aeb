#pragma once

// The core operators, which the others expand into, and which alone have to be lowered.
// operators/core has their rows, and compose/expr.hpp applies them.
//
//   core.function  x                    function
//   core.binary    a, b                 op
//   core.select    condition, a, b
//   core.cast      x                    overflow
//   core.bitcast   x
//   core.rescale   x                    multipliers, shifts, rounding, left_shift,
//                                       input_zero_point, output_zero_point, min, max
//   core.table     index, entries
//   core.reduce    x                    op, axes
//   core.pool      x                    op, size, stride, dilation, before, after
//   core.conv      x, weights, bias?    stride, dilation, before, after,
//                                       input_zero_point, weight_zero_point
//   core.matmul    a, b, bias?          transposed, input_zero_point, weight_zero_point
//   core.reshape   x                    shape
//   core.view      x                    shape, strides, offset
//   core.concat    inputs...            axis
//   core.pad       x, value             before, after
//   core.gather    table, indices
//   core.scatter   table, indices, rows
//   core.expect    condition            message
//   core.if        condition, operands...   then, else
//   core.while     operands...              condition, body
//   core.custom    inputs...                name, attributes, cycles

#include <array>
#include <cstdint>

#include "kernels/core/element_type.hpp"

namespace mlasim {

/// Floats are computed in float64, and rounded to the result's type. Integers are computed in 32
/// bits, or in 64 if an operand or the result is a wide integer, and wrap to the result's type.
enum class Binary : std::uint8_t {
  kAdd,
  kSub,
  kMul,
  kDivide,     ///< Integers round toward zero, and give 0 for a divisor of 0.
  kRemainder,  ///< What that leaves, so it has a's sign. Integers give 0 for a divisor of 0.
  kMin,        ///< NaN if either is.
  kMax,
  kMinNumber,  ///< NaN only if both are.
  kMaxNumber,
  kPower,  ///< A negative power of an integer is 0, unless that is 1 or -1.
  kEqual,  ///< This and the next three give bool.
  kNotEqual,
  kLess,
  kLessEqual,
  kAnd,  ///< This and those below take only integers.
  kOr,
  kXor,
  kShiftLeft,        ///< The count is clamped to 0..31, or to 0..63.
  kShiftRight,       ///< The same, and arithmetic.
  kRoundShiftRight,  ///< Ties away from zero. The count is clamped to 0..62.
  kMulHigh,          ///< multiply_high(). This and those below take no wide integers.
  kDivideToNearest,  ///< divide_to_nearest(); 0 unless b is positive.
  kLeadingZeros,     ///< Of a's 32 bits; b is ignored.
};
constexpr auto names(Binary /*tag*/) {
  return std::array{"add",          "sub",
                    "mul",          "divide",
                    "remainder",    "min",
                    "max",          "min-number",
                    "max-number",   "power",
                    "equal",        "not-equal",
                    "less",         "less-equal",
                    "and",          "or",
                    "xor",          "shift-left",
                    "shift-right",  "round-shift-right",
                    "mul-high",     "divide-to-nearest",
                    "leading-zeros"};
}
constexpr bool compares(Binary op) { return op >= Binary::kEqual && op <= Binary::kLessEqual; }

/// How a reduction or a pool combines elements, in row-major order, into one accumulator. That
/// starts from 0, from 1, or from nothing. Padding is left out.
enum class Fold : std::uint8_t { kSum, kProduct, kMin, kMax, kMinNumber, kMaxNumber };
constexpr auto names(Fold /*tag*/) {
  return std::array{"sum", "product", "min", "max", "min-number", "max-number"};
}

/// The type of that accumulator, from whose last value the result is cast, wrapping.
constexpr ElementType accumulator_for(ElementType input, ElementType result) {
  using enum ElementType;
  if (is_float(input)) return input == kFloat64 ? kFloat64 : kFloat32;
  return is_wide_integer(input) || is_wide_integer(result) ? kInt64 : kInt32;
}

}  // namespace mlasim
