#include "kernels/golden/arg_extreme.hpp"

#include <cmath>

namespace mlasim::golden {
namespace {

template <class T>
bool beats(Fold op, T a, T b) {
  if (std::isnan(a) != std::isnan(b)) {
    return std::isnan(a) == (op == Fold::kMin || op == Fold::kMax);
  }
  return op == Fold::kMin || op == Fold::kMinNumber ? a < b : a > b;
}

/// `values` are [outer, extent, inner].
template <class T>
Shape winners(Fold op, const std::vector<T>& values, std::int64_t extent, std::int64_t inner,
              bool last) {
  Shape positions(values.size() / extent);
  for (std::int64_t at = 0; at < std::ssize(positions); ++at) {
    const T* line = &values[at / inner * extent * inner + at % inner];
    std::int64_t& best = positions[at];
    for (std::int64_t i = 1; i < extent; ++i) {
      const T holder = line[best * inner];
      const T challenger = line[i * inner];
      if (last ? !beats(op, holder, challenger) : beats(op, challenger, holder)) best = i;
    }
  }
  return positions;
}

}  // namespace

Tensor arg_extreme(Fold op, const Tensor& x, std::int64_t axis, bool last) {
  Shape shape = x.shape();
  if (axis < 0) axis += std::ssize(shape);
  const std::int64_t extent = shape.at(axis);
  const std::int64_t inner = element_count({shape.begin() + axis + 1, shape.end()});
  shape[axis] = 1;
  return Tensor::of_integers(ElementType::kInt32, shape,
                             is_float(x.type()) ? winners(op, x.reals(), extent, inner, last)
                                                : winners(op, x.integers(), extent, inner, last));
}

}  // namespace mlasim::golden
