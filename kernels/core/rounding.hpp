#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/core/names.hpp"

namespace mlasim {

enum class Rounding : std::uint8_t {
  kSingle,  ///< To nearest, ties upward.
  kDouble,  ///< As kSingle at bit 31, then ties away from zero for the rest of a longer shift.
  kTiesToEven,
  kTiesAway,
  kTowardZero,
  kFloor,
  kCeiling,
};

constexpr auto names(Rounding /*tag*/) {
  return std::array{"single",      "double", "ties-to-even", "ties-away",
                    "toward-zero", "floor",  "ceiling"};
}

/// The bits that a right shift of 0 to 62 drops.
constexpr std::int64_t dropped_by(int shift) { return (std::int64_t{1} << shift) - 1; }

/// As round_shift(), given the `mask` that is dropped_by(shift). A loop over this vectorizes.
///
/// Every mode adds a nudge and floors. For kDouble, the first rounding adds 2^30, and the second
/// adds half a step, less one unit of 2^31 below zero; floors nest, so the two nudges just add.
constexpr std::int64_t round_off(std::int64_t value, int shift, std::int64_t mask,
                                 Rounding rounding) {
  const std::int64_t half = (mask + 1) >> 1;
  const std::int64_t under_half = mask >> 1;
  const std::int64_t first = (mask >> 1) & (std::int64_t{1} << 30);  // For a shift past 31.
  switch (rounding) {
    case Rounding::kSingle:
      return (value + half) >> shift;
    case Rounding::kDouble:
      return (value + half + (value < 0 ? -first : first)) >> shift;
    case Rounding::kTiesToEven:
      return (value + (((value >> shift) & 1) != 0 ? half : under_half)) >> shift;
    case Rounding::kTiesAway:
      return (value + (value < 0 ? under_half : half)) >> shift;
    case Rounding::kTowardZero:
      return (value + (value < 0 ? mask : 0)) >> shift;
    case Rounding::kCeiling:
      return (value + mask) >> shift;
    case Rounding::kFloor:
      break;
  }
  return value >> shift;
}

/// `value` / 2^`shift`, rounded. Needs |value| <= 2^62 and a shift of 0 to 62.
constexpr std::int64_t round_shift(std::int64_t value, int shift, Rounding rounding) {
  return round_off(value, shift, dropped_by(shift), rounding);
}

/// `value` rounded to a whole number. A float is rounded once, so kDouble is kSingle here.
inline double round_float(double value, Rounding rounding) {
  const double below = std::floor(value);
  switch (rounding) {
    case Rounding::kSingle:
    case Rounding::kDouble:
      return value >= below + 0.5 ? std::ceil(value) : below;
    case Rounding::kTiesToEven:
      return value - below == 0.5 ? 2 * std::round(value / 2) : std::round(value);
    case Rounding::kTiesAway:
      return std::round(value);
    case Rounding::kTowardZero:
      return std::trunc(value);
    case Rounding::kCeiling:
      return std::ceil(value);
    case Rounding::kFloor:
      break;
  }
  return below;
}

/// For a `count` of zero or more and a positive `step`.
constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t step) {
  return (count + step - 1) / step;
}

constexpr std::int64_t round_up(std::int64_t count, std::int64_t step) {
  return ceil_div(count, step) * step;
}

}  // namespace mlasim
