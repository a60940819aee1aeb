#pragma once

// The definitions of the float layers that kernels/graph/compose/floats.hpp has recipes for. Each
// works in float32, or for float64 in that, and rounds once to its input's type. A negative axis
// counts from the back.

#include <cstdint>
#include <vector>

#include "kernels/core/small_float.hpp"
#include "kernels/core/tensor.hpp"

namespace mlasim::golden {

/// Rounds each step of a formula to the type that it is worked out in.
class Working {
 public:
  explicit Working(ElementType input)
      : type_(input == ElementType::kFloat64 ? input : ElementType::kFloat32) {}

  double operator()(double value) const { return round_to(type_, value); }

 private:
  ElementType type_;
};

/// The sets of elements that differ only along some axes.
struct Groups {
  Groups(const Shape& input, const Shape& axes);

  /// Each group's sum, from 0 and in row-major order.
  std::vector<double> sums(const std::vector<double>& values, Working round) const;
  std::vector<double> means(const std::vector<double>& values, Working round) const;
  /// Each value less the greatest of its group.
  std::vector<double> below_peaks(std::vector<double> values, Working round) const;

  Shape shape;                   ///< The input's, with 1 along those axes.
  std::vector<std::int64_t> of;  ///< Each element's group: a row-major position in `shape`.
  std::int64_t count = 1;
  std::int64_t members = 1;  ///< In each group.
};

/// For each element of `to`, the position of the element of `from` that is broadcast to it.
std::vector<std::int64_t> broadcast_sources(const Shape& from, const Shape& to);

/// The axes stay, with an extent of 1.
Tensor mean(const Tensor& x, const Shape& axes);
Tensor softmax(const Tensor& x, std::int64_t axis);
Tensor standardize(const Tensor& x, const Shape& axes, double epsilon);
Tensor rms_normalize(const Tensor& x, const Shape& axes, double epsilon);
Tensor local_response_norm(const Tensor& x, std::int64_t before, std::int64_t after, double bias,
                           double alpha, double beta);

/// `slopes` broadcast to the shape of `x`.
Tensor leaky_relu(const Tensor& x, const Tensor& slopes);
Tensor elu(const Tensor& x, double alpha = 1);
Tensor gelu(const Tensor& x, bool by_tanh = false);
Tensor softplus(const Tensor& x);
Tensor hard_sigmoid(const Tensor& x, double alpha, double beta);
Tensor hard_swish(const Tensor& x);

}  // namespace mlasim::golden
