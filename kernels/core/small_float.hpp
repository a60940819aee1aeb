#pragma once

// The values of the floats of 16 bits and fewer, and rounding to any float type.

#include <cstdint>

#include "kernels/core/element_type.hpp"

namespace mlasim {

/// Exact, and exact as a float32 too.
double decode_float(ElementType type, std::uint16_t bits);

/// Rounds to nearest, ties to even. Past the greatest value comes infinity if the type has it, else
/// NaN if it has that, else the greatest value. Every NaN becomes the type's one positive quiet
/// NaN, or 0 if it has none. float8e8m0 has no zero, so less than its least value gives that.
std::uint16_t encode_float(ElementType type, double value);

/// `value` as any float type would hold it, by the same rules.
double round_to(ElementType type, double value);

/// The greatest finite value of any float type.
double greatest_finite(ElementType type);

}  // namespace mlasim
