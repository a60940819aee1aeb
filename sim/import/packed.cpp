#include "sim/import/packed.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

namespace mlasim {
namespace {

static_assert(std::endian::native == std::endian::little);

std::size_t packed_bits(ElementType type) { return type == ElementType::kBool ? 8 : bits_of(type); }

}  // namespace

std::size_t packed_size(ElementType type, const Shape& shape) {
  validate(shape);
  return (element_count(shape) * packed_bits(type) + 7) / 8;
}

Tensor unpack_elements(ElementType type, const Shape& shape, const SharedBytes& bytes) {
  const SharedBytes packed = bytes.slice(0, packed_size(type, shape));
  if (bits_of(type) == 8 * size_of(type)) return {type, shape, packed};

  const std::size_t count = element_count(shape);
  const std::size_t bits = packed_bits(type);
  const std::size_t size = size_of(type);
  std::vector<std::byte> elements(count * size);
  for (std::size_t i = 0; i < count; ++i) {
    const std::span<const std::byte> rest = packed.span().subspan(i * bits / 8);
    std::int64_t word = 0;
    std::memcpy(&word, rest.data(), std::min(sizeof word, rest.size()));
    const std::int64_t field = (word >> (i * bits % 8)) & ((std::int64_t{1} << bits) - 1);
    const std::int64_t element = is_float(type) ? field : wrap_to(type, field);
    std::memcpy(&elements[i * size], &element, size);
  }
  return {type, shape, SharedBytes(std::move(elements))};
}

}  // namespace mlasim
