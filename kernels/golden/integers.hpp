#pragma once

// The first and last steps of quantized arithmetic.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/golden/functions.hpp"
#include "kernels/graph/parameters.hpp"

namespace mlasim::golden {

/// The usual accumulator, which is 32 bits wide and wraps. Loops over it vectorize.
struct PlainAdder {
  using Sum = std::int32_t;

  /// A sum that stays in this type from term to term compiles to the host's dot products.
  using Running = std::uint32_t;

  static Running add(Running sum, std::int32_t term) { return sum + term; }
  static Sum add(Sum sum, std::int32_t term) {
    return static_cast<Sum>(add(static_cast<Running>(sum), term));
  }
  static Sum finish(Sum sum) { return sum; }
};

/// Any accumulator. No tensor has terms enough to pass 64 bits, so until it saturates it is exact.
struct GeneralAdder {
  using Sum = std::int64_t;
  using Running = Sum;

  Accumulator accumulator;

  Sum add(Sum sum, std::int32_t term) const {
    return accumulator.overflow == Overflow::kSaturate ? finish(sum + term) : sum + term;
  }
  Sum finish(Sum sum) const {
    const int spare = 64 - accumulator.bits;
    if (accumulator.overflow == Overflow::kWrap) return sum << spare >> spare;
    return std::clamp(sum, accumulator.min(), accumulator.max());
  }
};

/// What `compute` makes with the adder of the call's accumulator.
Tensor with_adder(const Call& call, const auto& compute) {
  const Accumulator accumulator = accumulator_of(call.node);
  return accumulator == Accumulator{} ? compute(PlainAdder{}) : compute(GeneralAdder{accumulator});
}

/// The stored integers of one of the call's inputs, less its zero point, as int16 or int32.
template <class T>
std::vector<T> centered(const Call& call, std::size_t input);

/// Replaces each value v by scale(v, factor, rounding) + zero point, within the range. The values'
/// last axis has a factor for each index, or else there is one for all.
void rescale(std::span<std::int32_t> values, std::span<const Multiplier> factors, Rounding rounding,
             std::int32_t zero_point = 0, IntegerRange range = {});

/// Replaces each sum or product by its stored value. Channels are the last axis.
void requantize(std::vector<std::int64_t>& values, const Requantization& to);

/// The call's result, from a sum or product for each of its elements.
Tensor requantized(const Call& call, std::vector<std::int32_t> values);
Tensor requantized(const Call& call, std::vector<std::int64_t> values);

/// The same, from sums to which every term has been added.
template <class Adder>
Tensor requantized(const Call& call, const Adder& adder, std::vector<typename Adder::Sum> sums) {
  for (auto& sum : sums) sum = adder.finish(sum);
  return requantized(call, std::move(sums));
}

}  // namespace mlasim::golden
