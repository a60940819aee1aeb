#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <type_traits>

#include "kernels/core/names.hpp"

namespace mlasim {

/// An element takes 1, 2, 4 or 8 whole bytes. An integer that is narrower than those is stored
/// extended, and such a float in the low bits.
enum class ElementType : std::uint8_t {
  kInt8,
  kUint8,
  kInt16,
  kInt32,
  kInt64,
  kFloat32,
  kFloat64,
  kBool,
  kInt4,
  kUint4,
  kUint16,
  kUint32,
  kInt48,
  kFloat16,
  kBfloat16,
  kFloat8E4M3,
  kFloat8E5M2,
  kFloat6E2M3,
  kFloat6E3M2,
  kFloat4E2M1,
  kFloat8E8M0,  ///< A power of two: the scale of a block.
  kMxInt8,      ///< An int8 over 64, so it counts as a float.
};

constexpr auto names(ElementType /*tag*/) {
  return std::array{"int8",       "uint8",      "int16",      "int32",      "int64",
                    "float32",    "float64",    "bool",       "int4",       "uint4",
                    "uint16",     "uint32",     "int48",      "float16",    "bfloat16",
                    "float8e4m3", "float8e5m2", "float6e2m3", "float6e3m2", "float4e2m1",
                    "float8e8m0", "mxint8"};
}

/// The floats that C++ has no type for. small_float.hpp gives their values.
constexpr bool is_small_float(ElementType type) { return type >= ElementType::kFloat16; }

constexpr bool is_float(ElementType type) {
  return type == ElementType::kFloat32 || type == ElementType::kFloat64 || is_small_float(type);
}

/// Calls `visit` with a zero of the C++ type that holds `type`. For a small float, that is the
/// unsigned integer that holds its bits.
template <class Visit>
constexpr decltype(auto) dispatch(ElementType type, Visit visit) {
  using enum ElementType;
  switch (type) {
    case kInt8:
    case kInt4:
      return visit(std::int8_t{});
    case kUint8:
    case kBool:
    case kUint4:
    case kFloat8E4M3:
    case kFloat8E5M2:
    case kFloat6E2M3:
    case kFloat6E3M2:
    case kFloat4E2M1:
    case kFloat8E8M0:
    case kMxInt8:
      return visit(std::uint8_t{});
    case kInt16:
      return visit(std::int16_t{});
    case kUint16:
    case kFloat16:
    case kBfloat16:
      return visit(std::uint16_t{});
    case kInt32:
      return visit(std::int32_t{});
    case kUint32:
      return visit(std::uint32_t{});
    case kInt64:
    case kInt48:
      return visit(std::int64_t{});
    case kFloat32:
      return visit(float{});
    case kFloat64:
      return visit(double{});
  }
  throw std::logic_error("not an element type");
}

/// Bytes in one element.
constexpr int size_of(ElementType type) {
  return dispatch(type, [](auto zero) { return static_cast<int>(sizeof zero); });
}

/// Bits that carry its value.
constexpr int bits_of(ElementType type) {
  using enum ElementType;
  if (type == kBool) return 1;
  if (type == kInt4 || type == kUint4 || type == kFloat4E2M1) return 4;
  if (type == kFloat6E2M3 || type == kFloat6E3M2) return 6;
  return type == kInt48 ? 48 : 8 * size_of(type);
}

/// Bool counts as an unsigned integer of one bit.
constexpr bool is_unsigned(ElementType type) {
  return !is_float(type) && dispatch(type, []<class T>(T) { return std::is_unsigned_v<T>; });
}

/// The limits of an integer type.
constexpr std::int64_t greatest_of(ElementType type) {
  return std::numeric_limits<std::int64_t>::max() >>
         (64 - bits_of(type) - (is_unsigned(type) ? 1 : 0));
}
constexpr std::int64_t least_of(ElementType type) {
  return is_unsigned(type) ? 0 : -greatest_of(type) - 1;
}

/// The value of an integer type that has the low bits of `value`. For bool, whether it is not 0.
constexpr std::int64_t wrap_to(ElementType type, std::int64_t value) {
  if (type == ElementType::kBool) return value != 0 ? 1 : 0;
  const int spare = 64 - bits_of(type);
  return is_unsigned(type) ? value & greatest_of(type) : (value << spare) >> spare;
}

/// Both ends are included.
struct IntegerRange {
  std::int32_t min = std::numeric_limits<std::int32_t>::min();
  std::int32_t max = std::numeric_limits<std::int32_t>::max();

  bool operator==(const IntegerRange&) const = default;
};

/// The 32-bit integers that `type` can hold.
constexpr IntegerRange range_of(ElementType type) {
  constexpr IntegerRange kAll;
  if (is_float(type)) return kAll;
  return {static_cast<std::int32_t>(std::max<std::int64_t>(least_of(type), kAll.min)),
          static_cast<std::int32_t>(std::min<std::int64_t>(greatest_of(type), kAll.max))};
}

/// An integer type with values that int32 lacks, so that arithmetic on it takes 64 bits.
constexpr bool is_wide_integer(ElementType type) {
  return !is_float(type) && greatest_of(type) > IntegerRange{}.max;
}

}  // namespace mlasim
