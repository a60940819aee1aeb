// Convolutions, matrix products, pools, reductions and normalizations.

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/core/parallel.hpp"
#include "kernels/core/real_math.hpp"
#include "kernels/golden/afe/definitions.hpp"
#include "kernels/golden/arg_extreme.hpp"

namespace mlasim::afe::definitions {
namespace {

constexpr std::int64_t kPadding = -1;

/// Both are numbered in row-major order.
struct Term {
  std::int64_t tap = 0;
  std::int64_t pixel = 0;  ///< Of the input, or kPadding.
};

/// The terms of each output pixel of a window that slides over the call's first input.
class Windows {
 public:
  Windows(const Call& call, const Shape& size)
      : axes_(windows_of(call.node, call.info(0).shape, size)),
        input_(call.info(0).shape),
        output_(call.result().shape.begin(), call.result().shape.end() - 1),
        transposed_(has(call.node, "is_transposed") && call.node.get<bool>("is_transposed")) {}

  std::int64_t pixels() const { return element_count(output_); }

  /// By ascending input position.
  std::vector<Term> terms(std::int64_t pixel) const {
    const Shape at = unflatten(pixel, output_);
    std::vector<Term> all = {{0, at.front()}};
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const WindowAxis& window = axes_[axis];
      const std::int64_t inputs = input_[axis + 1];
      std::vector<Term> longer;
      for (const Term& term : all) {
        for (std::int64_t k = 0; k < window.size; ++k) {
          const std::int64_t tap = transposed_ ? window.size - 1 - k : k;
          const std::int64_t input = source(window, at[axis + 1], tap);
          const bool inside = term.pixel != kPadding && input >= 0 && input < inputs;
          longer.push_back(
              {term.tap * window.size + tap, inside ? term.pixel * inputs + input : kPadding});
        }
      }
      all = std::move(longer);
    }
    return all;
  }

 private:
  std::int64_t source(const WindowAxis& window, std::int64_t output, std::int64_t tap) const {
    if (!transposed_) return output * window.stride + tap * window.dilation - window.pad_before;
    const std::int64_t spaced = output + window.pad_before - tap * window.dilation;
    return spaced % window.stride == 0 ? spaced / window.stride : kPadding;
  }

  std::vector<WindowAxis> axes_;
  Shape input_;
  Shape output_;
  bool transposed_;
};

/// The two operands of a sum of products, in the type that they are multiplied in.
template <class T>
struct Operands {
  explicit Operands(const Call& call) {
    if constexpr (std::is_floating_point_v<T>) {
      a = call.inputs[0].to<T>();
      b = Tensor::of_reals(call.info(0).type, call.info(1).shape, call.inputs[1].reals()).to<T>();
    } else {
      const auto& zero_points = call.info(1).quantization.zero_points;
      const Step data = step_of(call.info(0).quantization, call.node, {}, "input_zp");
      a = call.inputs[0].integers();
      b = call.inputs[1].integers();
      for (T& value : a) value -= data.zero_point;
      for (T& value : b) value -= zero_points.empty() ? 0 : zero_points.front();
    }
  }

  std::vector<T> a;
  std::vector<T> b;
};

/// The call's result from `sum(operands)`. `scales` are the second operand's.
template <class Sum>
Tensor from_products(const Call& call, Reals scales, const Sum& sum) {
  const ElementType accumulator = product_accumulator(call.info(0).type, call.info(1).type);
  if (accumulator == kFloat64) return finished(call, sum(Operands<double>(call)));
  if (accumulator == kFloat32) {
    const std::vector<float> sums = sum(Operands<float>(call));
    return finished(call, {sums.begin(), sums.end()});
  }
  Integers sums = sum(Operands<std::int64_t>(call));
  for (std::int64_t& value : sums) value = wrap_to(accumulator, value);
  for (double& scale : scales) scale *= step_in(call).scale;
  return requantized(call, std::move(sums), scales);
}

template <class T>
std::vector<T> convolved(const Call& call, const Filters& filters, const Operands<T>& operands) {
  const Windows windows(call, filters.taps);
  const std::int64_t channels = filters.groups * filters.outputs;
  const std::vector<T> bias =
      call.inputs.size() > 2 ? call.inputs[2].to<T>() : std::vector<T>(channels);
  std::vector<T> sums(windows.pixels() * channels);
  parallel_for(windows.pixels(), [&](std::size_t pixel) {
    T* const own = &sums[pixel * channels];
    std::ranges::copy(bias, own);
    for (const auto [tap, source] : windows.terms(static_cast<std::int64_t>(pixel))) {
      for (std::int64_t c = 0; source != kPadding && c < filters.groups * filters.inputs; ++c) {
        const T x = operands.a[source * filters.groups * filters.inputs + c];
        const T* const weights =
            &operands.b[(tap * filters.inputs + c % filters.inputs) * channels];
        const std::int64_t first = c / filters.inputs * filters.outputs;
        for (std::int64_t o = first; o < first + filters.outputs; ++o) own[o] += x * weights[o];
      }
    }
  });
  return sums;
}

Tensor convolution(const Call& call) {
  const Filters filters(call.info(0).shape, call.info(1).shape);
  return from_products(call, filter_scales(call.info(1), filters),
                       [&](const auto& operands) { return convolved(call, filters, operands); });
}

/// An operand of batch_matmul, as matrices of the result's batch.
struct Matrices {
  Matrices(const Call& call, std::size_t input, std::string_view flag) {
    const Shape& shape = call.info(input).shape;
    const Shape& result = call.result().shape;
    sources = golden::broadcast_sources({shape.begin(), shape.end() - 2},
                                        {result.begin(), result.end() - 2});
    rows = shape[shape.size() - 2];
    columns = row_step = shape.back();
    if (call.node.get<bool>(flag)) {
      std::swap(rows, columns);
      std::swap(row_step, column_step);
    }
  }

  std::int64_t at(std::int64_t matrix, std::int64_t row, std::int64_t column) const {
    return sources[matrix] * rows * columns + row * row_step + column * column_step;
  }

  Integers sources;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_step = 0;
  std::int64_t column_step = 1;
};

Tensor batch_matmul(const Call& call) {
  const Matrices lhs(call, 0, "transpose_a");
  const Matrices rhs(call, 1, "transpose_b");
  return from_products(call, {step_in(call, 1).scale}, [&]<class T>(const Operands<T>& operands) {
    std::vector<T> sums(element_count(call.result().shape));
    for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
      const std::int64_t matrix = i / rhs.columns / lhs.rows;
      const std::int64_t row = i / rhs.columns % lhs.rows;
      for (std::int64_t k = 0; k < lhs.columns; ++k) {
        sums[i] +=
            operands.a[lhs.at(matrix, row, k)] * operands.b[rhs.at(matrix, k, i % rhs.columns)];
      }
    }
    return sums;
  });
}

/// Folds each window's stored values into `start`. Padding holds `pad_value`, or else `padding`.
template <class Combine>
Reals pooled(const Call& call, double start, double padding, const Combine& combine) {
  const ElementType type = call.info(0).type;
  if (has(call.node, "pad_value")) padding = call.node.get<double>("pad_value");
  padding = Tensor::of_reals(type, {}, Reals{padding}).reals().front();
  const Windows windows(call, pool_size_of(call.node, call.info(0).shape));
  const std::int64_t channels = call.result().shape.back();
  const Reals x = call.inputs[0].reals();
  Reals totals(windows.pixels() * channels, start);
  for (std::int64_t pixel = 0; pixel < windows.pixels(); ++pixel) {
    for (const Term& term : windows.terms(pixel)) {
      for (std::int64_t c = 0; c < channels; ++c) {
        double& total = totals[pixel * channels + c];
        total = combine(total, term.pixel == kPadding ? padding : x[term.pixel * channels + c]);
      }
    }
  }
  return totals;
}

/// The call's result from sums of `count` stored values, divided by `divisor`.
Tensor from_sums(const Call& call, Reals sums, std::int64_t count, std::int64_t divisor) {
  const Working round(call.info(0).type);
  if (on_floats(call)) {
    for (double& sum : sums) sum = round(sum / round(static_cast<double>(divisor)));
    return finished(call, std::move(sums));
  }
  const auto [scale, zero_point] = step_in(call);
  Integers whole(sums.begin(), sums.end());
  for (std::int64_t& sum : whole) sum -= count * zero_point;
  return requantized(call, std::move(whole), {scale / static_cast<double>(divisor)});
}

/// float64 holds any sum of a tensor's 16-bit integers exactly.
Working sum_rounding(const Call& call) {
  return Working(on_floats(call) ? call.info(0).type : kFloat64);
}

Tensor maxpool(const Call& call) {
  constexpr double kLeast = -std::numeric_limits<double>::infinity();
  return from_sums(call, pooled(call, kLeast, kLeast, real_maximum), 1, 1);
}

Tensor avgpool(const Call& call) {
  const Working round = sum_rounding(call);
  const std::int64_t count = element_count(pool_size_of(call.node, call.info(0).shape));
  const auto add = [&](double sum, double term) { return round(sum + term); };
  return from_sums(call, pooled(call, 0, step_in(call).zero_point, add), count, count);
}

Shape axes(const Call& call) { return axes_of(call.node, std::ssize(call.info(0).shape)); }

template <bool kMean>
Tensor sum(const Call& call) {
  if (!on_floats(call) && !is_quantized(call.info(0).type)) return call.expanded().front();
  const Groups groups(call.info(0).shape, axes(call));
  return from_sums(call, groups.sums(call.inputs[0].reals(), sum_rounding(call)), groups.members,
                   kMean ? groups.members : 1);
}

Tensor variance(const Call& call) {
  const Groups groups(call.info(0).shape, spatial_axes(call.info(0).shape));
  const Working round = sum_rounding(call);
  const Reals means = call.inputs[1].reals();
  Reals squares = call.inputs[0].reals();
  for (std::size_t i = 0; i < squares.size(); ++i) {
    const double deviation = round(squares[i] - means[groups.of[i]]);
    squares[i] = round(deviation * deviation);
  }
  if (on_floats(call)) return finished(call, groups.means(squares, round));
  Integers sums(groups.count);
  for (std::size_t i = 0; i < squares.size(); ++i) sums[groups.of[i]] += std::llround(squares[i]);
  const double scale = step_in(call).scale;
  return requantized(call, std::move(sums), {scale * scale / static_cast<double>(groups.members)});
}

Tensor argmax(const Call& call) {
  const Groups groups(call.info(0).shape, axes(call));
  const Tensor& x = call.inputs[0];
  const int size = size_of(x.type());
  Integers filled(groups.count);
  std::vector<std::byte> rows(x.bytes().size());
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const std::int64_t place = groups.of[i] * groups.members + filled[groups.of[i]]++;
    std::ranges::copy(x.bytes().subspan(i * size, size), &rows[place * size]);
  }
  const Tensor table(x.type(), {groups.count, groups.members}, SharedBytes(std::move(rows)));
  return golden::arg_extreme(Fold::kMax, table, 1, call.node.get<bool>("select_last_index"))
      .reshaped(call.result().shape);
}

Tensor softmax(const Call& call) {
  const std::int64_t axis = call.node.get<std::int64_t>("axis");
  if (on_floats(call)) return finished(call, golden::softmax(reals_of(call), axis).reals());
  const Groups groups(call.info(0).shape, {axis});
  Integers values = call.inputs[0].integers();
  Integers peaks(groups.count, IntegerRange{}.min);
  for (std::size_t i = 0; i < values.size(); ++i) {
    peaks[groups.of[i]] = std::max(peaks[groups.of[i]], values[i]);
  }
  const double scale = step_in(call).scale;
  const auto power = [&](std::int64_t steps) {
    const double real = real_function(RealFunction::kExp, -scale * static_cast<double>(steps));
    return to_integer(0x1p31 * real, Rounding::kTiesToEven, 0, {});
  };
  const bool wide = call.info(0).type == kInt16;
  Integers sums(groups.count);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t below = peaks[groups.of[i]] - values[i];
    values[i] = wide ? multiply_high(power(below / 256 * 256), power(below % 256)) : power(below);
    sums[groups.of[i]] += values[i];
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t inverse = (std::int64_t{1} << 61) / sums[groups.of[i]];
    values[i] = round_shift(values[i] * inverse, 31, Rounding::kSingle);
  }
  return requantized(call, std::move(values), {0x1p-30});
}

template <Tensor (*kNormalize)(const Tensor&, const Shape&, double)>
Tensor normalized(const Call& call) {
  return from_reals(
      call, kNormalize(reals_of(call), axes(call), call.node.get<double>("epsilon")).reals());
}

Tensor instance_norm(const Call& call) {
  const Groups groups(call.info(0).shape, spatial_axes(call.info(0).shape));
  const Working round(call.info(0).type);
  const Reals means = reals_of(call, 1).reals();
  const Reals variances = reals_of(call, 2).reals();
  const double epsilon = round(call.node.get<double>("epsilon"));
  Reals values = reals_of(call).reals();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double root = round(std::sqrt(round(variances[groups.of[i]] + epsilon)));
    values[i] = round(round(values[i] - means[groups.of[i]]) / root);
  }
  return from_reals(call, values);
}

Tensor lrn(const Call& call) {
  const Tensor x = reals_of(call);
  const Groups groups(x.shape(), {call.node.get<std::int64_t>("axis")});
  Integers filled(groups.count);
  Integers places;
  for (const std::int64_t group : groups.of) {
    places.push_back(group * groups.members + filled[group]++);
  }
  Reals values = x.reals();
  Reals rows(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) rows[places[i]] = values[i];
  const std::int64_t size = call.node.get<std::int64_t>("size");
  rows =
      golden::local_response_norm(Tensor::of_reals(x.type(), {groups.count, groups.members}, rows),
                                  (size - 1) / 2, size / 2, call.node.get<double>("bias"),
                                  call.node.get<double>("alpha") / static_cast<double>(size),
                                  call.node.get<double>("beta"))
          .reals();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = rows[places[i]];
  return from_reals(call, values);
}

}  // namespace

Definitions sums() {
  return {{"afe.float_convolution", one<convolution>},
          {"afe.conv_tensorflow", one<convolution>},
          {"afe.quantized_convolution", one<convolution>},
          {"afe.batch_matmul", one<batch_matmul>},
          {"afe.maxpool", one<maxpool>},
          {"afe.avgpool", one<avgpool>},
          {"afe.mean", one<sum<true>>},
          {"afe.sum_op", one<sum<false>>},
          {"afe.variance", one<variance>},
          {"afe.argmax", one<argmax>},
          {"afe.softmax", one<softmax>},
          {"afe.layer_norm", one<normalized<golden::standardize>>},
          {"afe.rms_norm", one<normalized<golden::rms_normalize>>},
          {"afe.instance_norm", one<instance_norm>},
          {"afe.lrn", one<lrn>}};
}

}  // namespace mlasim::afe::definitions
