#include "sim/export/placement.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"

namespace mlasim::stimulus {
namespace {

constexpr int kWidest = 64;

/// The low `bits` of `value`, as an element of `type` reads them.
std::int64_t narrowed(std::uint64_t value, int bits, ElementType type) {
  const int spare = kWidest - bits;
  if (is_unsigned(type) || is_small_float(type)) {
    return static_cast<std::int64_t>(value << spare >> spare);
  }
  return static_cast<std::int64_t>(value << spare) >> spare;
}

void store(std::int64_t value, const Placement& placement, std::byte* at) {
  const int size = placement.element_bytes();
  const auto bits =
      static_cast<std::uint64_t>(narrowed(value, placement.element_bits, ElementType::kUint8));
  for (int i = 0; i < size; ++i) at[i] = static_cast<std::byte>(bits >> (8 * i));
  if (placement.word.order == ByteOrder::kBig) std::reverse(at, at + size);
}

/// Calls `visit` with the offset of every place for an element, whether the tensor has one or not.
void for_each_place(std::span<const Placement::Loop> loops, std::int64_t offset,
                    const auto& visit) {
  if (loops.empty()) return visit(offset);
  for (std::int64_t i = 0; i < loops.front().extent; ++i) {
    for_each_place(loops.subspan(1), offset + i * loops.front().stride, visit);
  }
}

}  // namespace

std::vector<std::int64_t> Placement::addresses(const Shape& shape) const {
  std::vector<std::int64_t> outer{base};
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    std::vector<std::int64_t> offsets(shape[axis]);
    for (const Loop& loop : loops) {
      if (loop.axis != axis) continue;
      for (std::int64_t i = 0; i < shape[axis]; ++i) {
        offsets[i] += i / loop.step % loop.extent * loop.stride;
      }
    }
    std::vector<std::int64_t> inner;
    inner.reserve(outer.size() * offsets.size());
    for (const std::int64_t start : outer) {
      for (const std::int64_t offset : offsets) inner.push_back(start + offset);
    }
    outer = std::move(inner);
  }
  return outer;
}

Placement dense_placement(const TensorInfo& tensor, std::int64_t base, WordFormat word) {
  Placement placement{base, tensor.byte_size(), 8 * size_of(tensor.type), word};
  std::int64_t stride = placement.bytes;
  for (std::int64_t axis = 0; axis < std::ssize(tensor.shape); ++axis) {
    stride /= tensor.shape[axis];
    placement.loops.push_back({axis, 1, tensor.shape[axis], stride});
  }
  return placement;
}

std::vector<std::int64_t> integers_of(const Tensor& tensor) {
  if (!is_float(tensor.type())) return tensor.to<std::int64_t>();
  using enum ElementType;
  const int size = size_of(tensor.type());
  const ElementType bits = size == 1 ? kUint8 : size == 2 ? kUint16 : size == 4 ? kInt32 : kInt64;
  return Tensor(bits, tensor.shape(), tensor.storage()).to<std::int64_t>();
}

SharedBytes place(const Tensor& tensor, const Placement& placement, std::int64_t fill) {
  const auto fits = [&](std::int64_t value) {
    return narrowed(value, placement.element_bits, tensor.type()) == value;
  };
  require(fits(fill), "the fill of {} does not fit in {} bits", fill, placement.element_bits);
  std::vector<std::byte> bytes(placement.bytes);
  if (fill != 0) {
    for_each_place(placement.loops, 0,
                   [&](std::int64_t at) { store(fill, placement, &bytes[at]); });
  }

  const std::vector<std::int64_t> values = integers_of(tensor);
  const std::vector<std::int64_t> addresses = placement.addresses(tensor.shape());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    if (!fits(values[i])) {
      refuse("element {} is {}, which does not fit in {} bits",
             to_string(unflatten(i, tensor.shape())), values[i], placement.element_bits);
    }
    store(values[i], placement, &bytes[addresses[i] - placement.base]);
  }
  return SharedBytes(std::move(bytes));
}

std::int64_t element_from(std::span<const std::byte> bytes, ElementType type,
                          const Placement& placement) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const std::size_t at = placement.word.order == ByteOrder::kBig ? i : bytes.size() - 1 - i;
    bits = bits << 8 | std::to_integer<std::uint64_t>(bytes[at]);
  }
  return narrowed(bits, placement.element_bits, type);
}

}  // namespace mlasim::stimulus
