#pragma once

// Convolutions with one to three axes between the batch and the channels, straight from their
// definitions. They give the bits that compose/convolutions.hpp's formulas should, and expect
// operands that those have accepted.

#include <optional>

#include "kernels/core/tensor.hpp"
#include "kernels/graph/compose/expr.hpp"

namespace mlasim::golden {

/// As compose::Product, with the bias's values.
struct Summing {
  ElementType accumulator = ElementType::kInt32;
  std::int64_t input_zero_point = 0;
  std::int64_t weight_zero_point = 0;
  /// One for each output channel, or one for all.
  std::optional<Tensor> bias;
};

/// `weights` are [outputs, taps along each axis..., channels / groups].
Tensor convolve(const Tensor& x, const Tensor& weights, const compose::Sliding& sliding,
                const Summing& summing);
Tensor convolve_transposed(const Tensor& x, const Tensor& weights, const compose::Sliding& sliding,
                           const Summing& summing);

}  // namespace mlasim::golden
