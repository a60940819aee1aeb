#pragma once

// Runs of stored elements of any type, as the 64-bit numbers that hold all their values. Elements
// lie `step` bytes apart, and need not be aligned.

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/element_type.hpp"

namespace mlasim {

/// `type` is an integer type.
void read_elements(ElementType type, const std::byte* first, std::int64_t step,
                   std::span<std::int64_t> into);
/// `type` is any type.
void read_elements(ElementType type, const std::byte* first, std::int64_t step,
                   std::span<double> into);

/// `type` is an integer type. Values wrap to it, as by wrap_to().
void write_elements(std::span<const std::int64_t> values, ElementType type, std::byte* first,
                    std::int64_t step);
/// Values are rounded to a float type as by round_to(), and to an integer type as by to_whole().
void write_elements(std::span<const double> values, ElementType type, std::byte* first,
                    std::int64_t step);

/// Rounds with ties to even, and saturates to an integer type. NaN gives 0. For bool, whether
/// `value` is not 0.
std::int64_t to_whole(ElementType type, double value);

}  // namespace mlasim
