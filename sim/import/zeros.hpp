#pragma once

#include "kernels/core/tensor.hpp"

namespace mlasim {

/// Zeros that take no memory until they are read.
Tensor untouched_zeros(const TensorInfo& tensor);

}  // namespace mlasim
