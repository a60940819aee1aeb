#pragma once

// Functions of float64 numbers that give the same bits on every host. A narrower float takes the
// float64 result, rounded.

#include <array>
#include <cstdint>

#include "kernels/core/names.hpp"

namespace mlasim {

enum class RealFunction : std::uint8_t {
  kAbs,
  kNegate,
  kFloor,
  kCeil,
  kTrunc,
  kRoundEven,
  kRoundAway,
  kSqrt,  ///< This and those below take the vector unit longer.
  kRsqrt,
  kExp,
  kExp2,
  kExpm1,
  kLog,
  kLog2,
  kLog10,
  kLog1p,
  kErf,
  kSigmoid,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kTanh,
  kAsinh,
  kAcosh,
  kAtanh,
};
constexpr auto names(RealFunction /*tag*/) {
  return std::array{"abs",        "negate", "floor", "ceil",  "trunc", "round-even",
                    "round-away", "sqrt",   "rsqrt", "exp",   "exp2",  "expm1",
                    "log",        "log2",   "log10", "log1p", "erf",   "sigmoid",
                    "sin",        "cos",    "tan",   "asin",  "acos",  "atan",
                    "sinh",       "cosh",   "tanh",  "asinh", "acosh", "atanh"};
}

double real_function(RealFunction function, double x);
double real_power(double base, double exponent);

/// IEEE 754's: NaN if either is, and -0 is less than +0.
double real_minimum(double a, double b);
double real_maximum(double a, double b);
/// The same, but NaN only if both are.
double real_minimum_number(double a, double b);
double real_maximum_number(double a, double b);

}  // namespace mlasim
