// The table, and the operators that work on single elements or reduce them.

#include "kernels/golden/tflite/definitions.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/core/fixed_point_math.hpp"
#include "kernels/core/real_math.hpp"
#include "kernels/golden/arg_extreme.hpp"
#include "kernels/golden/floats.hpp"
#include "kernels/golden/indexing.hpp"
#include "kernels/golden/integers.hpp"

namespace mlasim::golden::tflite {
namespace {

using enum ElementType;

std::int32_t wrapped(std::int64_t value) { return static_cast<std::int32_t>(value); }

/// `combine` of the two stored values that go with each element of the result.
Integers pairwise(const Call& call, const auto& combine) {
  Integers a = spread(call.inputs[0].integers(), call.info(0).shape, call.result().shape);
  const Integers b = spread(call.inputs[1].integers(), call.info(1).shape, call.result().shape);
  std::ranges::transform(a, b, a.begin(), combine);
  return a;
}

Results scaled_pair(const Call& call) {
  const Use use = use_of(call);
  const std::string_view name = use.name();
  const lite::PairScaling scaling = lite::pair_scaling(use);
  const auto common = [&](std::int64_t stored, std::size_t i) -> std::int64_t {
    const std::int32_t shifted = wrapped((stored - scaling.zero_points[i]) << scaling.left_shift);
    return scale(shifted, scaling.multipliers[i], scaling.rounding);
  };
  const Integers values = pairwise(call, [&](std::int64_t first, std::int64_t second) {
    const std::int64_t a = common(first, 0);
    const std::int64_t b = common(second, 1);
    if (name == "squared_difference") return wrapped((a - b) * (a - b));
    if (name == "mul") return wrapped(a * b);
    return wrapped(name == "add" ? a + b : a - b);
  });
  return requantized(call, values, scaling.result);
}

Results arithmetic(const Call& call) {
  return use_of(call).quantized() ? scaled_pair(call) : call.expanded();
}

Results divide(const Call& call) {
  const Use use = use_of(call);
  if (!use.quantized()) return call.expanded();
  const lite::Scaled<std::int32_t> factor = lite::quotient_factor(use);
  const Integers values = pairwise(call, [&](std::int64_t first, std::int64_t second) {
    const std::int64_t b = second - use.zero_point(1);
    const std::int32_t a = wrapped((first - use.zero_point(0)) * (b < 0 ? -1 : 1));
    const auto divisor = static_cast<std::uint32_t>(std::max<std::int64_t>(std::abs(b), 1));
    if (b == 0) call.unpredictable("a divisor is zero");
    const int octave = static_cast<int>(std::bit_width(divisor)) - 1;
    const int room = std::countl_zero(static_cast<std::uint32_t>(a < 0 ? ~a : a)) - 1;
    const std::int32_t quotient = multiply_high(a << room, reciprocal(divisor << (31 - octave)));
    return lite::scaled(quotient,
                        {factor.multiplier, std::min(factor.exponent - octave - room, 0)});
  });
  return requantized(call, values, lite::requantization(use, {1}));
}

Results prelu(const Call& call) {
  const Use use = use_of(call);
  if (!use.quantized()) return call.expanded();
  const auto by = lite::rectifier_multipliers(use);
  const Integers values = pairwise(call, [&](std::int64_t stored, std::int64_t slope) {
    const std::int32_t x = wrapped(stored - use.zero_point(0));
    return saturate(
        x >= 0 ? scale(x, by[0], Rounding::kDouble)
               : scale(wrapped(x * (slope - use.zero_point(1))), by[1], Rounding::kDouble));
  });
  return requantized(call, values, lite::requantization(use, {1}));
}

Results function_of_one(const Call& call) {
  const Use use = use_of(call);
  if (!use.quantized()) {
    const Tensor& x = call.inputs[0];
    if (use.name() == "gelu") return {gelu(x, use.flag("approximate"))};
    if (use.name() == "elu") return {elu(x)};
    return use.name() == "hard_swish" ? Results{hard_swish(x)} : call.expanded();
  }
  const auto function = lite::stored_function(use);
  Integers values = call.inputs[0].integers();
  for (std::int64_t& value : values) value = function(wrapped(value));
  return result_of(call, values);
}

Results average_pool(const Call& call) {
  const Use use = use_of(call);
  const bool in_float = call.info(0).type == kFloat32;
  const bool usual =
      has_usual_accumulator(call.node) && one_step_rounding(call.node) == Rounding::kTiesAway;
  if (!in_float && !usual) return call.expanded();
  const std::vector<double> input = call.inputs[0].reals();
  const std::int64_t channels = call.info(0).shape[3];
  const SlidingWindow window(call.graph, call.node);
  const IntegerRange range = in_float ? IntegerRange{} : activation_range(call.graph, call.node);
  std::vector<float> averages;
  for (std::int64_t i = 0; i < window.output_pixels() * channels; ++i) {
    double sum = 0;
    std::int64_t taps = 0;
    window.for_each_tap(i / channels, [&](std::int64_t /*tap*/, std::int64_t pixel) {
      sum += input[pixel * channels + i % channels];
      if (in_float) sum = static_cast<float>(sum);
      ++taps;
    });
    averages.push_back(in_float ? activated(use, static_cast<float>(sum) / static_cast<float>(taps))
                                : static_cast<float>(saturate(
                                      divide_to_nearest(wrapped(std::llround(sum)), taps), range)));
  }
  return result_of(call, averages);
}

Results sum_or_mean(const Call& call) {
  const Use use = use_of(call);
  if (!use.quantized() || !has_usual_accumulator(call.node)) return call.expanded();
  Shape kept = call.info(0).shape;
  const std::vector<bool> reduced = reduced_axes(call.graph, call.node);
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    kept[axis] = reduced[axis] ? 1 : kept[axis];
  }
  const Integers targets = broadcast_sources(kept, call.info(0).shape);
  const Integers steps = steps_of(call, 0);
  Integers sums(element_count(kept));
  for (std::size_t i = 0; i < steps.size(); ++i) {
    sums[targets[i]] = wrapped(sums[targets[i]] + steps[i]);
  }
  const std::int64_t count = use.name() == "mean" ? std::ssize(steps) / std::ssize(sums) : 1;
  return requantized(call, sums, lite::sum_requantization(use, count));
}

template <Fold kOp>
Results position_of(const Call& call) {
  return result_of(
      call, arg_extreme(kOp, call.inputs[0], call.node.get<std::int64_t>("axis")).integers());
}

Results top_k(const Call& call) {
  const Tensor& x = call.inputs[0];
  const std::int64_t length = x.shape().back();
  const Integers whole = is_float(x.type()) ? Integers{} : x.integers();
  std::vector<double> reals = x.reals();
  for (double& real : reals) real = real_maximum_number(real, -HUGE_VAL);
  const auto before = [&](std::int64_t a, std::int64_t b) {
    return whole.empty() ? reals[a] > reals[b] : whole[a] > whole[b];
  };
  std::vector<std::byte> values;
  Integers positions;
  Integers order(length);
  for (std::int64_t first = 0; first < x.size(); first += length) {
    std::iota(order.begin(), order.end(), first);
    std::ranges::stable_sort(order, before);
    for (const std::int64_t i : std::span(order).first(call.result().shape.back())) {
      const auto bytes = x.bytes().subspan(i * size_of(x.type()), size_of(x.type()));
      values.insert(values.end(), bytes.begin(), bytes.end());
      positions.push_back(i - first);
    }
  }
  const TensorInfo& second = call.graph.tensor(call.node.outputs[1]);
  return {Tensor(x.type(), second.shape, SharedBytes(std::move(values))),
          Tensor::of_integers(second.type, second.shape, positions)};
}

template <class T>
std::vector<T> running_sums(const Call& call, std::vector<T> values, const auto& add) {
  const Use use = use_of(call);
  const Shape& shape = call.info(0).shape;
  const std::size_t axis = axis_of(call.graph, call.node);
  const std::int64_t stride =
      element_count(Shape(shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end()));
  const bool backward = use.flag("reverse");
  const bool exclusive = use.flag("exclusive");
  for (std::int64_t line = 0; line < std::ssize(values) / shape[axis]; ++line) {
    T sum = 0;
    for (std::int64_t step = 0; step < shape[axis]; ++step) {
      const std::int64_t at = backward ? shape[axis] - 1 - step : step;
      T& value = values[(line / stride * shape[axis] + at) * stride + line % stride];
      const T next = add(sum, value);
      value = exclusive ? sum : next;
      sum = next;
    }
  }
  return values;
}

Results cumulative_sum(const Call& call) {
  const Use use = use_of(call);
  if (call.info(0).type == kFloat32) {
    return result_of(call, running_sums(call, reals_of(call, 0), std::plus{}));
  }
  Integers sums = running_sums(
      call, use.quantized() ? steps_of(call, 0) : call.inputs[0].integers(),
      [](std::uint64_t a, std::uint64_t b) { return static_cast<std::int64_t>(a + b); });
  if (!use.quantized()) return result_of(call, sums);
  for (std::int64_t& sum : sums) sum = wrapped((sum - use.zero_point()) << 19);
  return requantized(call, sums,
                     lite::requantization(use, {0x1p-19 * use.scale() / use.result_scale()}));
}

}  // namespace

Results result_of(const Call& call, const Integers& values) {
  return {Tensor::of_integers(call.result().type, call.result().shape, values)};
}

Results result_of(const Call& call, const std::vector<float>& values) {
  const std::vector<double> reals(values.begin(), values.end());
  return {Tensor::of_reals(call.result().type, call.result().shape, reals)};
}

Integers steps_of(const Call& call, std::size_t input) {
  const std::int32_t zero_point = zero_point_of(call.info(input));
  Integers values = call.inputs[input].integers();
  for (std::int64_t& value : values) value -= zero_point;
  return values;
}

std::vector<float> reals_of(const Call& call, std::size_t input) {
  const std::vector<double> stored = call.inputs[input].reals();
  std::vector<float> reals(stored.begin(), stored.end());
  if (is_float(call.info(input).type)) return reals;
  const float step = use_of(call).scale(input);
  const auto zero_point = static_cast<float>(zero_point_of(call.info(input)));
  for (float& real : reals) real = (real - zero_point) * step;
  return reals;
}

Results requantized(const Call& call, Integers values, const Requantization& to) {
  requantize(values, to);
  return result_of(call, values);
}

float activated(const Use& use, float x) {
  const auto activation = use.choice_or("activation", Activation::kNone);
  if (activation == Activation::kNone) return x;
  const double above = real_maximum(x, activation == Activation::kReluN1To1 ? -1 : 0);
  if (activation == Activation::kRelu) return static_cast<float>(above);
  return static_cast<float>(real_minimum(above, activation == Activation::kRelu6 ? 6 : 1));
}

bool has_usual_accumulator(const Node& node) {
  return !node.attributes.contains("accumulator_bits") || accumulator_of(node) == Accumulator{};
}

}  // namespace mlasim::golden::tflite

namespace mlasim::golden {

std::vector<Definition> tflite_definitions() {
  using namespace tflite;
  std::vector<Definition> all = {
      {"tflite.div", divide},
      {"tflite.prelu", prelu},
      {"tflite.average_pool_2d", average_pool},
      {"tflite.mean", sum_or_mean},
      {"tflite.sum", sum_or_mean},
      {"tflite.arg_max", position_of<Fold::kMax>},
      {"tflite.arg_min", position_of<Fold::kMin>},
      {"tflite.topk_v2", top_k},
      {"tflite.cumsum", cumulative_sum},
      {"tflite.softmax", tflite::softmax},
      {"tflite.log_softmax", tflite::log_softmax},
      {"tflite.l2_normalization", l2_normalization},
      {"tflite.local_response_normalization", local_response_normalization},
      {"tflite.transpose_conv", transpose_conv},
      {"tflite.conv_3d_transpose", transpose_conv},
      {"tflite.resize_bilinear", resize_bilinear},
      {"tflite.detection_postprocess", detection_postprocess},
      {"tflite.unidirectional_sequence_lstm", lstm},
      {"tflite.svdf", svdf}};
  for (const char* op : {"tflite.add", "tflite.sub", "tflite.mul", "tflite.squared_difference"}) {
    all.push_back({op, arithmetic});
  }
  for (const char* op : {"onert.add", "onert.sub", "onert.mul"}) all.push_back({op, scaled_pair});
  for (const char* op :
       {"tflite.leaky_relu", "tflite.tanh", "tflite.logistic", "tflite.hard_swish", "tflite.elu",
        "tflite.gelu", "tflite.exp", "tflite.log", "tflite.sqrt", "tflite.rsqrt"}) {
    all.push_back({op, function_of_one});
  }
  return all;
}

}  // namespace mlasim::golden
