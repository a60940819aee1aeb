// Only the common conversions have a loop of their own. The others go through a second type.

#include "models/datapath/strip.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "kernels/core/elements.hpp"
#include "kernels/core/small_float.hpp"
#include "models/datapath/simd.hpp"

namespace mlasim::datapath {
namespace {

using enum ElementType;

template <class T>
constexpr auto kCast = [](auto value) { return static_cast<T>(value); };

/// into[i] = decode(the element i of `source`).
template <class Stored, class T, class Decode = decltype(kCast<T>)>
void load_all(Source source, int count, T* into, Decode decode = {}) {
  if (source.step != sizeof(Stored)) {
    if (source.step == 0 && count > 0) {
      vectorized([=, value = decode(load<Stored>(source.first))] {
#pragma omp simd
        for (int i = 0; i < count; ++i) into[i] = value;
      });
      return;
    }
    for (int i = 0; i < count; ++i) into[i] = decode(load<Stored>(source.at(i)));
    return;
  }
  vectorized([=, first = source.first] {
#pragma omp simd
    for (int i = 0; i < count; ++i) into[i] = decode(load<Stored>(first + i * sizeof(Stored)));
  });
}

/// The element i of `target` = encode(values[i]).
template <class Stored, class T, class Encode>
void store_all(const T* values, int count, Target target, Encode encode) {
  if (target.step != sizeof(Stored)) {
    for (int i = 0; i < count; ++i) store(static_cast<Stored>(encode(values[i])), target.at(i));
    return;
  }
  vectorized([=, first = target.first] {
#pragma omp simd
    for (int i = 0; i < count; ++i) {
      store(static_cast<Stored>(encode(values[i])), first + i * sizeof(Stored));
    }
  });
}

template <class From, class To, class Convert>
void convert_all(const From* values, int count, To* into, Convert convert) {
  vectorized([=] {
#pragma omp simd
    for (int i = 0; i < count; ++i) into[i] = convert(values[i]);
  });
}

template <class Middle, class T>
void widen_through(Source source, int count, T* into) {
  Strip<Middle> strip;
  for_each_strip(count, [&](std::int64_t start, int part) {
    convert_all(strip.read(source.from(start), part), part, into + start, kCast<T>);
  });
}

template <class Middle, class T, class Convert = decltype(kCast<Middle>)>
void narrow_through(const T* values, int count, Target target, Convert convert = {}) {
  Strip<Middle> strip;
  for_each_strip(count, [&](std::int64_t start, int part) {
    convert_all(values + start, part, strip.data(), convert);
    narrow(strip.data(), part, target.from(start));
  });
}

template <class T>
auto clamp_to(T least, T greatest) {
  return [=](T value) {
    const T raised = value < least ? least : value;
    return raised > greatest ? greatest : raised;
  };
}

template <class T>
void wrap_all(T* values, int count, ElementType type) {
  const int spare = static_cast<int>(8 * sizeof(T)) - bits_of(type);
  if (is_float(type) || spare <= 0) return;
  if (type == kBool) return convert_all(values, count, values, [](T x) -> T { return x != 0; });
  const auto mask = static_cast<T>(is_unsigned(type) ? greatest_of(type) : -1);
  convert_all(values, count, values, [=](T x) -> T { return ((x << spare) >> spare) & mask; });
}

constexpr std::uint32_t kSign = 0x8000'0000;
constexpr std::uint32_t kInfinity = 0x7F80'0000;

std::uint32_t as_bits(float value) { return std::bit_cast<std::uint32_t>(value); }
float as_float(std::uint32_t bits) { return std::bit_cast<float>(bits); }

/// A choice that is sure to stay free of branches.
std::uint32_t select(bool condition, std::uint32_t chosen, std::uint32_t other) {
  return other ^ ((chosen ^ other) & -static_cast<std::uint32_t>(condition));
}

/// `bits` / 2^`shift`, with ties to even.
std::uint32_t drop_bits(std::uint32_t bits, int shift) {
  return (bits + (1U << (shift - 1)) - 1 + ((bits >> shift) & 1)) >> shift;
}

/// Between the exponents of float32 and float16, in place in a float32.
constexpr std::uint32_t kHalfRebias = (127 - 15) << 23;

constexpr auto kFromHalf = [](std::uint32_t half) {
  const std::uint32_t magnitude = half & 0x7FFF;
  const std::uint32_t normal =
      (magnitude << 13) + select(magnitude >= 0x7C00, 2 * kHalfRebias, kHalfRebias);
  const float subnormal = static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F;
  return as_float(select(magnitude < 0x400, as_bits(subnormal), normal) | (half << 16 & kSign));
};

constexpr auto kToHalf = [](float value) {
  const std::uint32_t magnitude = as_bits(value) & ~kSign;
  const std::uint32_t normal = drop_bits(magnitude - kHalfRebias, 13);
  // A float32 just over 1/2 has steps of 2^-24, which are those of a subnormal float16.
  const std::uint32_t subnormal = as_bits(as_float(magnitude) + 0.5F) - as_bits(0.5F);
  const std::uint32_t rounded =
      select(magnitude < as_bits(0x1p-14F), subnormal, select(normal > 0x7C00, 0x7C00, normal));
  return select(magnitude > kInfinity, 0x7E00, rounded | (as_bits(value) & kSign) >> 16);
};

constexpr auto kFromBfloat = [](std::uint32_t bits) { return as_float(bits << 16); };

constexpr auto kToBfloat = [](float value) {
  return select((as_bits(value) & ~kSign) > kInfinity, 0x7FC0, drop_bits(as_bits(value), 16));
};

constexpr auto kOneNan = []<class T>(T value) {
  return std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value;
};

/// Rounds toward zero, and sets the last bit if that was inexact. Rounding this again, to a type
/// with two bits fewer or less, gives what rounding `value` would.
constexpr auto kToOddFloat = [](double value) {
  const auto nearest = static_cast<float>(value);
  const bool went_up = std::abs(double{nearest}) > std::abs(value);
  return as_float((as_bits(nearest) - went_up) | (double{nearest} != value));
};

/// The values of a float of one byte.
const std::array<float, 256>& values_of(ElementType type) {
  static const auto tables = [] {
    std::array<std::array<float, 256>, names(ElementType{}).size()> all{};
    for (std::size_t code = 0; code < all.size(); ++code) {
      const auto each = static_cast<ElementType>(code);
      if (!is_float(each) || size_of(each) != 1) continue;
      for (std::uint16_t bits = 0; bits < 256; ++bits) {
        all[code][bits] = static_cast<float>(decode_float(each, bits));
      }
    }
    return all;
  }();
  return tables[static_cast<std::size_t>(type)];
}

}  // namespace

void widen(Source source, int count, std::int32_t* into) {
  dispatch(source.type, [&]<class T>(T) {
    if constexpr (sizeof(T) <= 2 || std::is_same_v<T, std::int32_t>) {
      load_all<T>(source, count, into);
    } else {
      throw std::logic_error("int32 does not hold this type");
    }
  });
}

void widen(Source source, int count, std::int64_t* into) {
  if (!is_wide_integer(source.type)) return widen_through<std::int32_t>(source, count, into);
  if (source.type == kUint32) return load_all<std::uint32_t>(source, count, into);
  load_all<std::int64_t>(source, count, into);
}

void widen(Source source, int count, float* into) {
  if (source.type == kFloat32) return load_all<float>(source, count, into);
  if (source.type == kFloat16) return load_all<std::uint16_t>(source, count, into, kFromHalf);
  if (source.type == kBfloat16) return load_all<std::uint16_t>(source, count, into, kFromBfloat);
  const auto& values = values_of(source.type);
  for (int i = 0; i < count; ++i) into[i] = values[load<std::uint8_t>(source.at(i))];
}

void widen(Source source, int count, double* into) {
  if (source.type == kFloat64 || is_wide_integer(source.type)) {
    read_elements(source.type, source.first, source.step, std::span(into, count));
  } else if (is_float(source.type)) {
    widen_through<float>(source, count, into);
  } else {
    widen_through<std::int32_t>(source, count, into);
  }
}

void narrow(std::int32_t* values, int count, Target target) {
  const ElementType type = target.type;
  if (target.first == reinterpret_cast<std::byte*>(values)) return;
  if (type == kInt8) return store_all<std::uint8_t>(values, count, target, clamp_to(-128, 127));
  if (is_float(type)) return narrow_through<double>(values, count, target);
  if (is_wide_integer(type)) return narrow_through<std::int64_t>(values, count, target);
  if (type == kBool) wrap(values, count, type);
  const auto saturate = clamp_to(range_of(type).min, range_of(type).max);
  if (size_of(type) == 1) return store_all<std::uint8_t>(values, count, target, saturate);
  if (size_of(type) == 2) return store_all<std::uint16_t>(values, count, target, saturate);
  store_all<std::uint32_t>(values, count, target, saturate);
}

void narrow(std::int64_t* values, int count, Target target) {
  const ElementType type = target.type;
  if (target.first == reinterpret_cast<std::byte*>(values)) return;
  if (is_float(type)) return narrow_through<double>(values, count, target);
  if (type == kBool) wrap(values, count, type);
  const auto saturate = clamp_to(least_of(type), greatest_of(type));
  if (size_of(type) == 8) return store_all<std::uint64_t>(values, count, target, saturate);
  if (size_of(type) == 4) return store_all<std::uint32_t>(values, count, target, saturate);
  narrow_through<std::int32_t>(values, count, target, [=](std::int64_t value) {
    return static_cast<std::int32_t>(saturate(value));
  });
}

void narrow(float* values, int count, Target target) {
  const ElementType type = target.type;
  if (type == kFloat32) return store_all<float>(values, count, target, kOneNan);
  if (type == kFloat16) return store_all<std::uint16_t>(values, count, target, kToHalf);
  if (type == kBfloat16) return store_all<std::uint16_t>(values, count, target, kToBfloat);
  if (type == kBool) {
    return store_all<std::uint8_t>(values, count, target, [](float x) { return x != 0 ? 1 : 0; });
  }
  narrow_through<double>(values, count, target);
}

void narrow(double* values, int count, Target target) {
  const ElementType type = target.type;
  if (type == kFloat32) return narrow_through<float>(values, count, target);
  if (type == kFloat16 || type == kBfloat16 || type == kBool) {
    return narrow_through<float>(values, count, target, kToOddFloat);
  }
  if (is_float(type) || is_wide_integer(type)) {
    return write_elements(std::span<const double>(values, count), type, target.first, target.step);
  }
  // Near 1.5 x 2^52 the steps are 1, so the sum's low bits are the value, rounded to even.
  const auto saturate = clamp_to<double>(range_of(type).min, range_of(type).max);
  narrow_through<std::int32_t>(values, count, target, [=](double value) {
    const double shifted = saturate(std::isnan(value) ? 0 : value) + 0x1.8p52;
    return static_cast<std::int32_t>(std::bit_cast<std::uint64_t>(shifted));
  });
}

void wrap(std::int32_t* values, int count, ElementType type) { wrap_all(values, count, type); }
void wrap(std::int64_t* values, int count, ElementType type) { wrap_all(values, count, type); }

}  // namespace mlasim::datapath
