#include "kernels/core/tensor.hpp"

#include <fmt/format.h>

#include <cstring>
#include <functional>
#include <numeric>

#include "kernels/core/elements.hpp"
#include "kernels/core/error.hpp"

namespace mlasim {
namespace {

template <class Number>
Tensor written(ElementType type, Shape shape, std::span<const Number> values) {
  std::vector<std::byte> bytes(values.size() * size_of(type));
  write_elements(values, type, bytes.data(), size_of(type));
  return {type, std::move(shape), SharedBytes(std::move(bytes))};
}

template <class Number>
std::vector<Number> read(const Tensor& tensor) {
  std::vector<Number> values(tensor.size());
  read_elements(tensor.type(), tensor.bytes().data(), size_of(tensor.type()), values);
  return values;
}

}  // namespace

void validate(const Shape& shape) {
  require(shape.size() <= kMaxRank, "{} dimensions, but the limit is {}", shape.size(), kMaxRank);
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 1) refuse("shape {} has an extent under 1", to_string(shape));
    if (extent > kMaxElements / count) {
      refuse("shape {} is past the limit of {} elements", to_string(shape), kMaxElements);
    }
    count *= extent;
  }
}

std::int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

Shape without_unit_axes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

Shape unflatten(std::int64_t position, const Shape& shape) {
  Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    index[axis] = position % shape[axis];
  }
  return index;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

SharedBytes::SharedBytes(std::vector<std::byte> bytes) {
  const auto owner = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
  owner_ = owner;
  bytes_ = *owner;
}

SharedBytes::SharedBytes(std::shared_ptr<const void> owner, std::span<const std::byte> bytes)
    : owner_(std::move(owner)), bytes_(bytes) {}

SharedBytes SharedBytes::slice(std::size_t offset, std::size_t size) const {
  require(offset <= bytes_.size() && size <= bytes_.size() - offset,
          "cut short: {} bytes are expected at offset {}, but there are {} in all", size, offset,
          bytes_.size());
  return {owner_, bytes_.subspan(offset, size)};
}

Tensor::Tensor(ElementType type, Shape shape, SharedBytes bytes)
    : type_(type), shape_(std::move(shape)), bytes_(std::move(bytes)) {
  validate(shape_);
  const auto needed = static_cast<std::size_t>(size() * size_of(type_));
  if (bytes_.size() != needed) {
    refuse("{} bytes, but {} {} takes {}", bytes_.size(), name_of(type_), to_string(shape_),
           needed);
  }
  // Files may hold their arrays at any offset, but elements() needs them aligned.
  const auto source = bytes_.span();
  if (reinterpret_cast<std::uintptr_t>(source.data()) % size_of(type_) != 0) {
    bytes_ = SharedBytes(std::vector(source.begin(), source.end()));
  }
}

Tensor Tensor::of_integers(ElementType type, Shape shape, std::span<const std::int64_t> values) {
  if (!is_float(type)) return written(type, std::move(shape), values);
  return of_reals(type, std::move(shape), std::vector<double>(values.begin(), values.end()));
}

Tensor Tensor::of_reals(ElementType type, Shape shape, std::span<const double> values) {
  return written(type, std::move(shape), values);
}

std::vector<std::int64_t> Tensor::integers() const {
  require(!is_float(type_), "integers are needed, not {}", name_of(type_));
  return read<std::int64_t>(*this);
}

std::vector<double> Tensor::reals() const { return read<double>(*this); }

bool Tensor::operator==(const Tensor& other) const {
  return type_ == other.type_ && shape_ == other.shape_ &&
         std::memcmp(bytes().data(), other.bytes().data(), bytes().size()) == 0;
}

}  // namespace mlasim
