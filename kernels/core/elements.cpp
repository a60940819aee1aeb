#include "kernels/core/elements.hpp"

#include <cmath>
#include <cstring>

#include "kernels/core/small_float.hpp"

namespace mlasim {
namespace {

template <class Stored, class Number, class Convert>
void read_each(const std::byte* from, std::int64_t step, std::span<Number> into, Convert convert) {
  for (Number& number : into) {
    Stored stored;
    std::memcpy(&stored, from, sizeof stored);
    number = static_cast<Number>(convert(stored));
    from += step;
  }
}

template <class Stored, class Number, class Convert>
void write_each(std::span<const Number> values, std::byte* to, std::int64_t step, Convert convert) {
  for (const Number number : values) {
    const auto stored = static_cast<Stored>(convert(number));
    std::memcpy(to, &stored, sizeof stored);
    to += step;
  }
}

}  // namespace

void read_elements(ElementType type, const std::byte* first, std::int64_t step,
                   std::span<std::int64_t> into) {
  if (is_float(type)) throw std::logic_error("floats are read as integers");
  dispatch(type, [&]<class T>(T) { read_each<T>(first, step, into, [](T x) { return x; }); });
}

void read_elements(ElementType type, const std::byte* first, std::int64_t step,
                   std::span<double> into) {
  const auto decode = [type](std::uint16_t bits) { return decode_float(type, bits); };
  if (!is_small_float(type)) {
    dispatch(type, [&]<class T>(T) { read_each<T>(first, step, into, [](T x) { return x; }); });
  } else if (size_of(type) == 1) {
    read_each<std::uint8_t>(first, step, into, decode);
  } else {
    read_each<std::uint16_t>(first, step, into, decode);
  }
}

void write_elements(std::span<const std::int64_t> values, ElementType type, std::byte* first,
                    std::int64_t step) {
  if (is_float(type)) throw std::logic_error("integers are written as floats");
  const bool fills_its_bytes = bits_of(type) == 8 * size_of(type);
  dispatch(type, [&]<class T>(T) {
    write_each<T>(values, first, step,
                  [=](std::int64_t x) { return fills_its_bytes ? x : wrap_to(type, x); });
  });
}

void write_elements(std::span<const double> values, ElementType type, std::byte* first,
                    std::int64_t step) {
  dispatch(type, [&]<class T>(T) {
    write_each<T>(values, first, step, [type](double x) {
      if constexpr (std::is_floating_point_v<T>) {
        return std::isnan(x) ? std::numeric_limits<T>::quiet_NaN() : static_cast<T>(x);
      } else {
        return is_small_float(type) ? std::int64_t{encode_float(type, x)} : to_whole(type, x);
      }
    });
  });
}

std::int64_t to_whole(ElementType type, double value) {
  if (type == ElementType::kBool) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  const std::int64_t greatest = greatest_of(type);
  const std::int64_t least = least_of(type);
  if (value >= static_cast<double>(greatest)) return greatest;
  if (value <= static_cast<double>(least)) return least;
  return std::llrint(value);  // Nothing changes the rounding mode.
}

}  // namespace mlasim
