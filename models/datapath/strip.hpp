#pragma once

// Instructions work on a strip of a row at a time: widen it to one of four types, compute, and
// narrow the results. So an operation is compiled for those, and not for each combination of types
// and strides.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "kernels/core/element_type.hpp"

namespace mlasim::datapath {

/// Addresses need not be aligned.
template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(T value, std::byte* to) {
  std::memcpy(to, &value, sizeof value);
}

/// Elements `step` bytes apart. Small enough to be passed in two registers.
template <class Byte>
struct Elements {
  Byte* first;
  std::int32_t step;
  ElementType type;

  Byte* at(std::int64_t index) const { return first + index * step; }
  Elements from(std::int64_t index) const { return {at(index), step, type}; }
};
using Source = Elements<const std::byte>;
using Target = Elements<std::byte>;

template <class Byte>
Elements<Byte> contiguous(Byte* first, ElementType type) {
  return {first, size_of(type), type};
}

/// Reads `count` elements as a type that holds all their values. Any type may be read as double.
void widen(Source source, int count, std::int32_t* into);
void widen(Source source, int count, std::int64_t* into);
void widen(Source source, int count, float* into);
void widen(Source source, int count, double* into);

/// Stores `values`, which it may overwrite, as any type. Integers saturate, but for bool, which is
/// whether a value is not 0. Floats are rounded as by write_elements().
void narrow(std::int32_t* values, int count, Target target);
void narrow(std::int64_t* values, int count, Target target);
void narrow(float* values, int count, Target target);
void narrow(double* values, int count, Target target);

/// Applies wrap_to(), after which narrow() has nothing to saturate. Does nothing for a float type.
void wrap(std::int32_t* values, int count, ElementType type);
void wrap(std::int64_t* values, int count, ElementType type);

constexpr int kStripLength = 512;

/// Room for values of one of those four types, few enough to stay in the host's nearest cache.
template <class T>
class Strip {
 public:
  T* data() { return values_.data(); }

  /// The first `count` elements of `source`: in place if they are an array of T, or else here.
  const T* read(Source source, int count) {
    if (is_array(source)) return reinterpret_cast<const T*>(source.first);
    widen(source, count, data());
    return data();
  }

  /// Where to compute the results that narrow() will then be given.
  T* room_for(Target target) {
    return is_array(target) ? reinterpret_cast<T*>(target.first) : data();
  }

 private:
  static constexpr ElementType kType =
      std::is_integral_v<T> ? (sizeof(T) == 4 ? ElementType::kInt32 : ElementType::kInt64)
                            : (sizeof(T) == 4 ? ElementType::kFloat32 : ElementType::kFloat64);

  template <class Byte>
  static bool is_array(Elements<Byte> elements) {
    return elements.type == kType && elements.step == sizeof(T) &&
           reinterpret_cast<std::uintptr_t>(elements.first) % alignof(T) == 0;
  }

  alignas(64) std::array<T, kStripLength> values_;
};

/// Calls `visit(start, count)` for each strip of a row.
template <class Visit>
void for_each_strip(std::int64_t length, Visit visit) {
  for (std::int64_t start = 0; start < length; start += kStripLength) {
    visit(start, static_cast<int>(std::min<std::int64_t>(kStripLength, length - start)));
  }
}

/// At least `count` elements, from a cache line's start. `buffer` only grows.
template <class T>
T* scratch(std::vector<std::byte>& buffer, std::int64_t count) {
  constexpr std::size_t kLine = 64;
  const std::size_t size = count * sizeof(T);
  if (buffer.size() < size + kLine) buffer.resize(size + kLine);
  void* first = buffer.data();
  std::size_t room = buffer.size();
  return static_cast<T*>(std::align(kLine, size, first, room));
}

/// Calls `visit` with a zero of the type in which elements of `a` and `b` are summed. They are both
/// floats or both integers.
template <class Visit>
void dispatch_sum(ElementType a, ElementType b, Visit visit) {
  if (is_wide_integer(a) || is_wide_integer(b)) return visit(std::int64_t{});
  if (!is_float(a)) return visit(std::int32_t{});
  if (a == ElementType::kFloat64 || b == ElementType::kFloat64) return visit(double{});
  visit(float{});
}

}  // namespace mlasim::datapath
