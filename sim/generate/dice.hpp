#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

#include "kernels/core/names.hpp"

namespace mlasim::generation {

/// Seeded choices that are the same on every host. To keep them so, no call may have two arguments
/// that both throw dice, since C++ leaves their order open.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) { state_ = bits(); }

  /// SplitMix64.
  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9E37'79B9'7F4A'7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58'476D'1CE4'E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D0'49BB'1331'11EB;
    return mixed ^ (mixed >> 31);
  }
  /// Both ends are included.
  std::int64_t between(std::int64_t min, std::int64_t max) {
    return min + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(max - min + 1));
  }
  bool one_in(std::int64_t odds) { return between(1, odds) == 1; }

  template <class Range>
  auto among(const Range& choices) {
    return std::begin(choices)[between(0, std::ssize(choices) - 1)];
  }
  template <class T = std::int64_t>
  T pick(std::initializer_list<std::type_identity_t<T>> choices) {
    return among(choices);
  }
  template <NamedEnum E>
  E any() {
    return static_cast<E>(between(0, std::ssize(names(E{})) - 1));
  }
  template <NamedEnum E>
  E any_up_to(E last) {
    return static_cast<E>(between(0, static_cast<std::int64_t>(last)));
  }
  template <class Range>
  void shuffle(Range& items) {
    for (auto i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[between(0, i)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace mlasim::generation
