// SLEEF's "cinz" functions are within one unit in the last place, and use no fused multiply-add, so
// they give the same bits on every processor. What IEEE 754 defines exactly is left to the host.

#include "kernels/core/real_math.hpp"

#include <sleef.h>

#include <cmath>
#include <limits>

namespace mlasim {
namespace {

/// The smaller term is the one that is rounded, whatever the sign.
double sigmoid(double x) {
  const double small = Sleef_cinz_expd1_u10purec(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

/// SLEEF's overflow past the root of the greatest float64, where these are log(2 |x|).
double inverse_hyperbolic(double x, double near) {
  if (std::abs(x) < 0x1p100) return near;
  return std::copysign(Sleef_cinz_logd1_u10purec(std::abs(x)) + Sleef_cinz_logd1_u10purec(2), x);
}

}  // namespace

double real_function(RealFunction function, double x) {
  using enum RealFunction;
  switch (function) {
    case kAbs:
      return std::abs(x);
    case kNegate:
      return -x;
    case kFloor:
      return std::floor(x);
    case kCeil:
      return std::ceil(x);
    case kTrunc:
      return std::trunc(x);
    case kRoundEven:
      return std::rint(x);
    case kRoundAway:
      return std::round(x);
    case kSqrt:
      return std::sqrt(x);
    case kRsqrt:
      return 1 / std::sqrt(x);
    case kExp:
      return Sleef_cinz_expd1_u10purec(x);
    case kExp2:
      return Sleef_cinz_exp2d1_u10purec(x);
    case kExpm1:
      return Sleef_cinz_expm1d1_u10purec(x);
    case kLog:
      return Sleef_cinz_logd1_u10purec(x);
    case kLog2:
      return Sleef_cinz_log2d1_u10purec(x);
    case kLog10:
      return Sleef_cinz_log10d1_u10purec(x);
    case kLog1p:
      return Sleef_cinz_log1pd1_u10purec(x);
    case kErf:
      return Sleef_cinz_erfd1_u10purec(x);
    case kSigmoid:
      return sigmoid(x);
    case kSin:
      return Sleef_cinz_sind1_u10purec(x);
    case kCos:
      return Sleef_cinz_cosd1_u10purec(x);
    case kTan:
      return Sleef_cinz_tand1_u10purec(x);
    case kAsin:
      return Sleef_cinz_asind1_u10purec(x);
    case kAcos:
      return Sleef_cinz_acosd1_u10purec(x);
    case kAtan:
      return Sleef_cinz_atand1_u10purec(x);
    case kSinh:
      return Sleef_cinz_sinhd1_u10purec(x);
    case kCosh:
      return Sleef_cinz_coshd1_u10purec(x);
    case kTanh:
      return Sleef_cinz_tanhd1_u10purec(x);
    case kAsinh:
      return inverse_hyperbolic(x, Sleef_cinz_asinhd1_u10purec(x));
    case kAcosh:
      return x < 1 ? std::numeric_limits<double>::quiet_NaN()
                   : inverse_hyperbolic(x, Sleef_cinz_acoshd1_u10purec(x));
    case kAtanh:
      break;
  }
  return Sleef_cinz_atanhd1_u10purec(x);
}

double real_power(double base, double exponent) {
  return Sleef_cinz_powd1_u10purec(base, exponent);
}

double real_minimum(double a, double b) {
  return std::isnan(a) || a < b || (a == b && std::signbit(a)) ? a : b;
}

double real_maximum(double a, double b) { return -real_minimum(-a, -b); }

double real_minimum_number(double a, double b) {
  if (std::isnan(a)) return b;
  return std::isnan(b) ? a : real_minimum(a, b);
}

double real_maximum_number(double a, double b) { return -real_minimum_number(-a, -b); }

}  // namespace mlasim
