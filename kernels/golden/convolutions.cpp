// Each result is bias + the sum of (input - zero point) x (weight - zero point), requantized.
// Padding stands for real zero, so it adds nothing. Terms are added in the weights' order, after
// the bias, which shows if the accumulator saturates.

#include <algorithm>

#include "kernels/core/parallel.hpp"
#include "kernels/core/vectorize.hpp"
#include "kernels/golden/indexing.hpp"
#include "kernels/golden/integers.hpp"

namespace mlasim::golden {
namespace {

/// Wide enough for an 8-bit value less its zero point, and narrow enough to vectorize well.
using Operand = std::int16_t;

/// Rows of inputs and rows of weights, all of one length, and a sum for each pair of them.
template <class Adder>
struct Products {
  Adder adder;
  std::int64_t length = 0;
  std::span<const Operand> rows;
  std::span<const Operand> filters;
  typename Adder::Sum* sums = nullptr;
  std::int64_t sums_in_row = 0;

  /// For `kSide` rows and as many filters, which share each operand that is loaded.
  template <int kSide>
  void add_square(std::int64_t row, std::int64_t filter) const {
    const Operand* const a = &rows[row * length];
    const Operand* const b = &filters[filter * length];
    const auto sum_of = [&](int pair) -> auto& {
      return sums[(row + pair / kSide) * sums_in_row + filter + pair % kSide];
    };
    std::array<typename Adder::Running, kSide * kSide> square;
    for (int pair = 0; pair < kSide * kSide; ++pair) square[pair] = sum_of(pair);
    for (std::int64_t i = 0; i < length; ++i) {
#pragma GCC unroll 16
      for (int pair = 0; pair < kSide * kSide; ++pair) {
        square[pair] =
            adder.add(square[pair], a[pair / kSide * length + i] * b[pair % kSide * length + i]);
      }
    }
    for (int pair = 0; pair < kSide * kSide; ++pair)
      sum_of(pair) = static_cast<typename Adder::Sum>(square[pair]);
  }
};

template <class Adder>
MLASIM_FOR_EACH_HOST void add_products(const Products<Adder> products) {
  constexpr int kSide = 4;
  const std::int64_t rows = std::ssize(products.rows) / products.length;
  const std::int64_t filters = std::ssize(products.filters) / products.length;
  for (std::int64_t filter = 0; filter < filters; ++filter) {
    // Squares cover what they can, and the rest is done pair by pair.
    const std::int64_t covered = filter < filters / kSide * kSide ? rows / kSide * kSide : 0;
    for (std::int64_t row = 0; row < covered && filter % kSide == 0; row += kSide) {
      products.template add_square<kSide>(row, filter);
    }
    for (std::int64_t row = covered; row < rows; ++row) {
      products.template add_square<1>(row, filter);
    }
  }
}

/// Calls `work(first, end)` on the host's threads for short runs that cover [0, count). A run
/// shares each filter among its pixels while the filter is in the cache.
template <class Work>
void in_runs(std::int64_t count, Work work) {
  constexpr std::int64_t kRun = 16;
  parallel_for(ceil_div(count, kRun), [&](std::size_t run) {
    const std::int64_t first = static_cast<std::int64_t>(run) * kRun;
    work(first, std::min(first + kRun, count));
  });
}

/// A sum for each element of the result, holding its channel's bias.
template <class Adder>
std::vector<typename Adder::Sum> biases(const Call& call, const Adder& adder) {
  std::vector<typename Adder::Sum> sums(element_count(call.result().shape));
  if (call.inputs.size() <= 2) return sums;
  const auto bias = call.inputs[2].elements<std::int32_t>();
  for (auto sum = sums.begin(); sum != sums.end();) {
    sum = std::ranges::transform(bias, sum, [&](auto value) { return adder.add(0, value); }).out;
  }
  return sums;
}

template <class Adder>
Tensor convolve(const Call& call, const Adder& adder) {
  const auto input = centered<Operand>(call, 0);
  const auto weights = centered<Operand>(call, 1);
  const std::int64_t channels = call.info(0).shape[3];
  const std::int64_t filters = call.info(1).shape[0];
  const std::int64_t group_channels = call.info(1).shape[3];
  const std::int64_t groups = channels / group_channels;
  const std::int64_t group_filters = filters / groups;
  const std::int64_t length = std::ssize(weights) / filters;
  const SlidingWindow window(call.graph, call.node);

  auto sums = biases(call, adder);
  in_runs(window.output_pixels(), [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t group = 0; group < groups; ++group) {
      // What each pixel's window covers, laid out as a filter is.
      std::vector<Operand> patches((end - first) * length);
      const auto patch = [&](std::int64_t pixel) { return &patches[(pixel - first) * length]; };
      for (std::int64_t pixel = first; pixel < end; ++pixel) {
        window.for_each_tap(pixel, [&](std::int64_t tap, std::int64_t source) {
          std::copy_n(&input[source * channels + group * group_channels], group_channels,
                      patch(pixel) + tap * group_channels);
        });
      }
      const std::int64_t filter = group * group_filters;
      add_products<Adder>({adder, length, patches,
                           std::span(weights).subspan(filter * length, group_filters * length),
                           &sums[first * filters + filter], filters});
    }
  });
  return requantized(call, adder, std::move(sums));
}

Tensor convolve_channels(const Call& call, const auto& adder) {
  const auto weights = centered<Operand>(call, 1);
  const std::int64_t filters = call.info(1).shape[3];
  const SlidingWindow window(call.graph, call.node);
  // Consecutive filters share an input channel. Repeating it lines the input up with them.
  const std::int64_t multiplier = filters / call.info(0).shape[3];
  std::vector<Operand> input(call.inputs[0].size() * multiplier);
  auto next = input.begin();
  for (const Operand value : centered<Operand>(call, 0)) {
    next = std::fill_n(next, multiplier, value);
  }

  auto sums = biases(call, adder);
  in_runs(window.output_pixels(), [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t pixel = first; pixel < end; ++pixel) {
      window.for_each_tap(pixel, [&](std::int64_t tap, std::int64_t source) {
        for (std::int64_t f = 0; f < filters; ++f) {
          auto& sum = sums[pixel * filters + f];
          sum = adder.add(sum, input[source * filters + f] * weights[tap * filters + f]);
        }
      });
    }
  });
  return requantized(call, adder, std::move(sums));
}

template <class Adder>
Tensor multiply_rows(const Call& call, const Adder& adder) {
  const auto input = centered<Operand>(call, 0);
  const auto weights = centered<Operand>(call, 1);
  const std::int64_t filters = call.info(1).shape[0];
  const std::int64_t length = call.info(1).shape[1];
  const std::int64_t rows = std::ssize(input) / length;

  auto sums = biases(call, adder);
  in_runs(rows, [&](std::int64_t first, std::int64_t end) {
    add_products<Adder>({adder, length,
                         std::span(input).subspan(first * length, (end - first) * length), weights,
                         &sums[first * filters], filters});
  });
  return requantized(call, adder, std::move(sums));
}

}  // namespace

Tensor conv_2d(const Call& call) {
  return with_adder(call, [&](const auto& adder) { return convolve(call, adder); });
}

Tensor depthwise_conv_2d(const Call& call) {
  return with_adder(call, [&](const auto& adder) { return convolve_channels(call, adder); });
}

Tensor fully_connected(const Call& call) {
  return with_adder(call, [&](const auto& adder) { return multiply_rows(call, adder); });
}

}  // namespace mlasim::golden
