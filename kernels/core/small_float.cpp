#include "kernels/core/small_float.hpp"

#include <bit>
#include <cmath>

#include "kernels/core/elements.hpp"
#include "kernels/core/rounding.hpp"

namespace mlasim {
namespace {

using enum ElementType;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kDoubleFraction = 52;
constexpr int kDoubleBias = 1023;
constexpr double kMxInt8One = 64;
constexpr int kE8M0Bias = 127;
constexpr int kE8M0Nan = 255;

/// A sign, an exponent and a fraction. The codes here are without the sign.
struct Format {
  int exponent_bits;
  int fraction_bits;
  int greatest;  ///< The last finite code.
  int overflow;  ///< What a greater value becomes.
  int nan;       ///< 0 if there is none.

  int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  int sign() const { return 1 << (exponent_bits + fraction_bits); }
};

Format format_of(ElementType type) {
  switch (type) {
    case kFloat16:
      return {5, 10, 0x7BFF, 0x7C00, 0x7E00};
    case kBfloat16:
      return {8, 7, 0x7F7F, 0x7F80, 0x7FC0};
    case kFloat8E4M3:
      return {4, 3, 0x7E, 0x7F, 0x7F};
    case kFloat8E5M2:
      return {5, 2, 0x7B, 0x7C, 0x7E};
    case kFloat6E2M3:
      return {2, 3, 0x1F, 0x1F, 0};
    case kFloat6E3M2:
      return {3, 2, 0x1F, 0x1F, 0};
    case kFloat4E2M1:
      return {2, 1, 0x7, 0x7, 0};
    default:
      throw std::logic_error("not a small float with a sign");
  }
}

double two_to_the(int exponent) {
  return std::bit_cast<double>(std::int64_t{exponent + kDoubleBias} << kDoubleFraction);
}

/// The code of a magnitude, were there no greatest. Codes count the steps from zero, so rounding a
/// fraction up carries into the exponent by itself.
std::int64_t nearest_code(double magnitude, int least_exponent, int fraction_bits) {
  constexpr std::int64_t kOne = std::int64_t{1} << kDoubleFraction;
  const auto bits = std::bit_cast<std::int64_t>(magnitude);
  const auto exponent = static_cast<int>(bits >> kDoubleFraction) - kDoubleBias;
  const int shift = kDoubleFraction - fraction_bits + std::max(least_exponent - exponent, 0);
  const std::int64_t steps =
      round_shift(kOne | (bits % kOne), std::min(shift, 62), Rounding::kTiesToEven);
  return (std::int64_t{std::max(exponent - least_exponent, 0)} << fraction_bits) + steps;
}

}  // namespace

double decode_float(ElementType type, std::uint16_t bits) {
  if (type == kMxInt8) return static_cast<std::int8_t>(bits) / kMxInt8One;
  if (type == kFloat8E8M0) return bits == kE8M0Nan ? kNan : two_to_the(bits - kE8M0Bias);
  const Format format = format_of(type);
  const int code = bits & (format.sign() - 1);
  const double sign = (bits & format.sign()) != 0 ? -1 : 1;
  if (code > format.greatest) {
    return code == format.overflow && code != format.nan ? sign * kInfinity : kNan;
  }
  const int binades = std::max((code >> format.fraction_bits) - 1, 0);
  return sign * (code - (binades << format.fraction_bits)) *
         two_to_the(format.least_exponent() + binades - format.fraction_bits);
}

std::uint16_t encode_float(ElementType type, double value) {
  if (type == kMxInt8) return static_cast<std::uint8_t>(to_whole(kInt8, value * kMxInt8One));
  if (type == kFloat8E8M0) {
    if (std::isnan(value) || value < 0) return kE8M0Nan;
    return std::clamp<std::int64_t>(nearest_code(std::abs(value), -kE8M0Bias, 0) - 1, 0, kE8M0Nan);
  }
  const Format format = format_of(type);
  if (std::isnan(value)) return format.nan;
  const int sign = std::signbit(value) ? format.sign() : 0;
  const std::int64_t code =
      nearest_code(std::abs(value), format.least_exponent(), format.fraction_bits);
  if (code <= format.greatest) return sign | code;
  return format.overflow == format.nan ? format.nan : sign | format.overflow;
}

double round_to(ElementType type, double value) {
  if (is_small_float(type)) return decode_float(type, encode_float(type, value));
  if (std::isnan(value)) return kNan;
  return type == kFloat32 ? static_cast<float>(value) : value;
}

double greatest_finite(ElementType type) {
  if (type == kFloat32) return std::numeric_limits<float>::max();
  if (type == kFloat64) return std::numeric_limits<double>::max();
  if (type == kMxInt8) return decode_float(type, greatest_of(kInt8));
  return decode_float(type, type == kFloat8E8M0 ? kE8M0Nan - 1 : format_of(type).greatest);
}

}  // namespace mlasim
