#pragma once

// Kinds of fault that show in the wrong values alone. Each answer is a short name and a sentence.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/core/element_type.hpp"
#include "sim/trace/diagnosis/evidence.hpp"

namespace mlasim::trace {

/// An integer that both traces have in full.
struct ValuePair {
  std::int64_t index = 0;  ///< Among the elements of its instruction.
  std::int64_t expected = 0;
  std::int64_t actual = 0;
};

/// Tries words of each width from `narrowest` bytes to `widest`, as a bus may have.
std::optional<Field> stuck_bit(std::span<const BytePair> pairs, int narrowest, int widest);

/// A shifted address, a stuck bit, or bytes that are reversed in each word.
std::optional<Field> wiring_pattern(std::span<const BytePair> pairs);

/// Saturation, a narrow accumulator, a constant offset or a rounding. `clamp` is the range that the
/// expected values were held to.
std::optional<Field> arithmetic_pattern(std::span<const ValuePair> values, IntegerRange clamp);

}  // namespace mlasim::trace
