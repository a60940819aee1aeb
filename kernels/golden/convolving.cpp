#include "kernels/golden/convolving.hpp"

#include <algorithm>

#include "kernels/core/parallel.hpp"
#include "kernels/core/vectorize.hpp"

namespace mlasim::golden {
namespace {

/// A tap of the kernel, and the input position that it meets.
struct Term {
  std::int64_t tap = 0;
  std::int64_t input = 0;
};

/// The terms of each output along one axis, by ascending input position.
using AxisTerms = std::vector<std::vector<Term>>;

AxisTerms axis_terms(std::int64_t inputs, std::int64_t taps, const compose::Sliding& sliding,
                     std::size_t axis, bool transposed) {
  const auto at = [&](const Shape& list, std::int64_t usual) {
    return list.empty() ? usual : list[axis];
  };
  const std::int64_t stride = at(sliding.stride, 1);
  const std::int64_t dilation = at(sliding.dilation, 1);
  const std::int64_t before = at(sliding.before, 0);
  const std::int64_t slack = before + at(sliding.after, 0) - (taps - 1) * dilation - 1;
  AxisTerms terms(transposed ? (inputs - 1) * stride - slack : (inputs + slack) / stride + 1);

  // Position i of the strided side meets position j of the other.
  const std::int64_t outputs = std::ssize(terms);
  for (std::int64_t i = 0; i < (transposed ? inputs : outputs); ++i) {
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      const std::int64_t j = i * stride + tap * dilation - before;
      if (j < 0 || j >= (transposed ? outputs : inputs)) continue;
      terms[transposed ? j : i].push_back({tap, transposed ? i : j});
    }
  }
  return terms;
}

/// Which taps and input pixels each output pixel sums. All three are numbered in row-major order.
class Geometry {
 public:
  Geometry(const Shape& input, const Shape& weights, const compose::Sliding& sliding,
           bool transposed)
      : channels(input.back()),
        group_channels(weights.back()),
        filters(weights.front()),
        group_filters(filters / (channels / group_channels)),
        filter_size(element_count(weights) / filters),
        shape{input.front()},
        input_(input),
        weights_(weights) {
    for (std::size_t axis = 0; axis + 2 < input.size(); ++axis) {
      axes_.push_back(axis_terms(input[axis + 1], weights[axis + 1], sliding, axis, transposed));
      shape.push_back(std::ssize(axes_.back()));
    }
    shape.push_back(filters);
  }

  std::vector<Term> terms_of(std::int64_t pixel) const {
    const Shape index = unflatten(pixel * filters, shape);
    std::vector<Term> terms = {{0, index.front()}};
    for (std::size_t axis = 1; axis <= axes_.size(); ++axis) {
      std::vector<Term> longer;
      for (const Term& outer : terms) {
        for (const Term& inner : axes_[axis - 1][index[axis]]) {
          longer.push_back(
              {outer.tap * weights_[axis] + inner.tap, outer.input * input_[axis] + inner.input});
        }
      }
      terms = std::move(longer);
    }
    return terms;
  }

  std::int64_t channels;
  std::int64_t group_channels;
  std::int64_t filters;
  std::int64_t group_filters;
  std::int64_t filter_size;
  Shape shape;

 private:
  Shape input_;
  Shape weights_;
  std::vector<AxisTerms> axes_;
};

/// Adds one pixel's terms to its `sums`. Several filters go side by side, since each step of a
/// float sum has to wait for the one before.
template <std::int64_t kFilters, class Operand, class Sum>
MLASIM_FOR_EACH_HOST void add_terms(const Geometry& geometry, const std::vector<Term>& terms,
                                    const Operand* x, const Operand* weights, Sum* sums) {
  std::array<Sum, kFilters> running{};
  std::copy_n(sums, kFilters, running.begin());
  for (const Term& term : terms) {
    const Operand* values = x + term.input * geometry.channels;
    const Operand* factors = weights + term.tap * geometry.group_channels;
    for (std::int64_t c = 0; c < geometry.group_channels; ++c) {
      for (std::int64_t f = 0; f < kFilters; ++f) {
        running[f] += static_cast<Sum>(values[c] * factors[f * geometry.filter_size + c]);
      }
    }
  }
  std::copy_n(running.begin(), kFilters, sums);
}

template <class Operand, class Number>
std::vector<Operand> less(const std::vector<Number>& values, std::int64_t zero_point) {
  std::vector<Operand> operands(values.begin(), values.end());
  if constexpr (std::is_integral_v<Operand>) {
    for (Operand& value : operands) value = static_cast<Operand>(value - zero_point);
  }
  return operands;
}

/// Integers are summed as unsigned ones, which wrap.
template <class Operand, class Sum>
Tensor sum_up(const Geometry& geometry, const Tensor& x, const Tensor& weights,
              const Summing& summing) {
  const auto numbers = [](const Tensor& tensor) {
    if constexpr (std::is_integral_v<Sum>) {
      return tensor.integers();
    } else {
      return tensor.reals();
    }
  };
  const auto values = less<Operand>(numbers(x), summing.input_zero_point);
  const auto factors = less<Operand>(numbers(weights), summing.weight_zero_point);
  const auto bias = summing.bias ? less<Sum>(numbers(*summing.bias), 0) : std::vector<Sum>(1);

  decltype(numbers(x)) results(element_count(geometry.shape));
  parallel_for(results.size() / geometry.filters, [&](std::size_t pixel) {
    constexpr std::int64_t kTogether = 4;
    const std::vector<Term> terms = geometry.terms_of(static_cast<std::int64_t>(pixel));
    std::vector<Sum> sums = bias;
    sums.resize(geometry.filters, bias.front());
    for (std::int64_t f = 0; f < geometry.filters;) {
      const bool many = f % geometry.group_filters + kTogether <= geometry.group_filters;
      (many ? add_terms<kTogether, Operand, Sum>
            : add_terms<1, Operand, Sum>)(geometry, terms,
                                          &values[f / geometry.group_filters *
                                                  geometry.group_channels],
                                          &factors[f * geometry.filter_size], &sums[f]);
      f += many ? kTogether : 1;
    }
    std::copy(sums.begin(), sums.end(), &results[pixel * geometry.filters]);
  });
  if constexpr (std::is_integral_v<Sum>) {
    return Tensor::of_integers(summing.accumulator, geometry.shape, results);
  } else {
    return Tensor::of_reals(summing.accumulator, geometry.shape, results);
  }
}

Tensor convolve_either(const Tensor& x, const Tensor& weights, const compose::Sliding& sliding,
                       const Summing& summing, bool transposed) {
  using enum ElementType;
  const Geometry geometry(x.shape(), weights.shape(), sliding, transposed);
  // A product of float32 numbers is exact in float64, so it is rounded only once.
  if (summing.accumulator == kFloat32) return sum_up<double, float>(geometry, x, weights, summing);
  if (summing.accumulator == kFloat64) return sum_up<double, double>(geometry, x, weights, summing);
  if (summing.accumulator == kInt32 && size_of(x.type()) == 1 && size_of(weights.type()) == 1) {
    return sum_up<std::int16_t, std::uint32_t>(geometry, x, weights, summing);
  }
  return sum_up<std::uint64_t, std::uint64_t>(geometry, x, weights, summing);
}

}  // namespace

Tensor convolve(const Tensor& x, const Tensor& weights, const compose::Sliding& sliding,
                const Summing& summing) {
  return convolve_either(x, weights, sliding, summing, false);
}

Tensor convolve_transposed(const Tensor& x, const Tensor& weights, const compose::Sliding& sliding,
                           const Summing& summing) {
  return convolve_either(x, weights, sliding, summing, true);
}

}  // namespace mlasim::golden
