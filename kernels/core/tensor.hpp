#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/element_type.hpp"

namespace mlasim {

/// Extents, outermost first.
using Shape = std::vector<std::int64_t>;

constexpr std::size_t kMaxRank = 8;
constexpr std::int64_t kMaxElements = (std::int64_t{1} << 31) - 1;

/// Refuses an extent under 1, and a shape past kMaxRank or kMaxElements.
void validate(const Shape& shape);
std::int64_t element_count(const Shape& shape);
Shape without_unit_axes(Shape shape);
/// The index of the element at `position` in row-major order.
Shape unflatten(std::int64_t position, const Shape& shape);
/// As in "[1,224,224,3]".
std::string to_string(const Shape& shape);

/// Read-only bytes that keep alive whatever holds them: a vector, or a mapped file.
class SharedBytes {
 public:
  SharedBytes() = default;
  explicit SharedBytes(std::vector<std::byte> bytes);
  SharedBytes(std::shared_ptr<const void> owner, std::span<const std::byte> bytes);

  std::span<const std::byte> span() const { return bytes_; }
  std::size_t size() const { return bytes_.size(); }
  SharedBytes slice(std::size_t offset, std::size_t size) const;

 private:
  std::shared_ptr<const void> owner_;
  std::span<const std::byte> bytes_;
};

/// A dense, row-major array that never changes, so copies share their elements.
class Tensor {
 public:
  /// Refuses bytes of the wrong size.
  Tensor(ElementType type, Shape shape, SharedBytes bytes);

  /// Values wrap to an integer type, and are rounded to a float type.
  static Tensor of_integers(ElementType type, Shape shape, std::span<const std::int64_t> values);
  /// Values are rounded with ties to even, and saturate to an integer type.
  static Tensor of_reals(ElementType type, Shape shape, std::span<const double> values);

  /// Converts each of `values` to `type`, which must be able to hold it.
  template <class T>
  static Tensor from(ElementType type, Shape shape, const std::vector<T>& values) {
    if (is_small_float(type)) {
      return of_reals(type, std::move(shape), std::vector<double>(values.begin(), values.end()));
    }
    return dispatch(type, [&]<class Element>(Element) {
      const auto owner = std::make_shared<std::vector<Element>>(values.begin(), values.end());
      return Tensor(type, std::move(shape), {owner, std::as_bytes(std::span(*owner))});
    });
  }

  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return element_count(shape_); }
  const SharedBytes& storage() const { return bytes_; }
  std::span<const std::byte> bytes() const { return bytes_.span(); }
  Tensor reshaped(Shape shape) const { return {type_, std::move(shape), bytes_}; }

  /// The elements in place. `T` must be the C++ type of type().
  template <class T>
  std::span<const T> elements() const {
    return {reinterpret_cast<const T*>(bytes().data()), bytes().size() / sizeof(T)};
  }

  /// Each element's value. Only an integer type has integers(). These compile faster than to().
  std::vector<std::int64_t> integers() const;
  std::vector<double> reals() const;

  /// Each element converted to `T`.
  template <class T>
  std::vector<T> to() const {
    if (is_small_float(type_)) {
      const std::vector<double> values = reals();
      return std::vector<T>(values.begin(), values.end());
    }
    return dispatch(type_, [&]<class Element>(Element) {
      const auto source = elements<Element>();
      return std::vector<T>(source.begin(), source.end());
    });
  }

  /// The same type, shape and bits.
  bool operator==(const Tensor& other) const;

 private:
  ElementType type_;
  Shape shape_;
  SharedBytes bytes_;
};

/// real = scale x (stored - zero point), for the whole tensor or for each index along `axis`.
struct Quantization {
  std::vector<float> scales;  ///< Empty if the tensor is not quantized.
  std::vector<std::int32_t> zero_points;
  std::int32_t axis = 0;

  bool operator==(const Quantization&) const = default;
};

/// What is known of a tensor before it has values.
struct TensorInfo {
  std::string name;
  ElementType type = ElementType::kInt8;
  Shape shape;
  Quantization quantization;

  std::int64_t byte_size() const { return element_count(shape) * size_of(type); }
  /// Of a record that extends this one, only this part.
  const TensorInfo& info() const { return *this; }
  bool operator==(const TensorInfo&) const = default;
};

}  // namespace mlasim
