#pragma once

// NumPy's array files. NumPy lacks some of our types, so another stands in for each of those:
// float32 for a float, int8 for int4, uint8 for uint4, and int64 for int48.

#include <filesystem>
#include <optional>
#include <string>

#include "kernels/core/tensor.hpp"

namespace mlasim {

/// Whether `file` starts as an .npy file does.
bool is_npy(const SharedBytes& file);

/// Reads versions 1 to 3, in either byte order and either axis order.
Tensor parse_npy(const SharedBytes& file);

/// The same, but in the type of `wanted` if the file holds its stand-in, or its bits as ml_dtypes
/// or the TOSA tools save them. Bits may be packed only if `wanted` has a shape. Refuses a value
/// that the type cannot hold, but given a `note`, rounds floats within range and says so there.
Tensor parse_npy(const SharedBytes& file, const TensorInfo& wanted, std::string* note = nullptr);

/// The shape of an .npy file that has no elements, which a Tensor cannot be. Nothing for any other.
std::optional<Shape> empty_npy_shape(const SharedBytes& file);

void save_npy(const Tensor& tensor, const std::filesystem::path& path);
void save_empty_npy(const TensorInfo& array, const std::filesystem::path& path);

/// Refuses bytes that are no value of a type that is narrower than they are, naming the first.
void require_valid_elements(const Tensor& tensor);

/// Whether a float type has `value`, or else two values that it lies between.
bool within_range(ElementType type, double value);

}  // namespace mlasim
