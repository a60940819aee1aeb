// The QLinear operators, one element at a time.

#include <cmath>

#include "kernels/core/elements.hpp"
#include "kernels/core/fixed_point.hpp"
#include "kernels/golden/convolving.hpp"
#include "kernels/golden/indexing.hpp"
#include "kernels/golden/onnx/definitions.hpp"

namespace mlasim::golden::onnx {
namespace {

constexpr Rounding kEven = Rounding::kTiesToEven;

/// An operand's or a result's scale, which is input `position`, and the zero point after it.
struct Scaling {
  Scaling(const Call& call, std::size_t position)
      : scale(optional_input(call, position)->to<float>().front()),
        zero_point(optional_input(call, position + 1)->to<std::int32_t>().front()) {}

  float scale;
  std::int32_t zero_point;
};

/// Collects the elements of a result.
class Results {
 public:
  Results(const Call& call, std::size_t position)
      : scaling(call, position),
        fixed_point(call.node.choice<Method>("method") == Method::kFixedPoint),
        type_(call.result().type),
        least_(bounded(call, least_of(type_))),
        greatest_(bounded(call, greatest_of(type_))) {}

  /// `value` has its zero point.
  void add_stored(double value) {
    values_.push_back(std::clamp<double>(to_whole(type_, value), least_, greatest_));
  }
  void add_steps(float steps) { add_stored(round_float(steps, kEven) + scaling.zero_point); }
  void add_scaled(std::int64_t sum, Multiplier by) {
    add_stored(
        static_cast<double>(round_shift(sum * by.value, by.shift, kEven) + scaling.zero_point));
  }

  Tensor as(const Shape& shape) const { return Tensor::of_reals(type_, shape, values_); }

  const Scaling scaling;
  const bool fixed_point;

 private:
  ElementType type_;
  double least_;
  double greatest_;
  Reals values_;
};

/// Sums of wider integers could pass 64 bits when they are scaled.
bool is_of_bytes(const Call& call, std::size_t position) {
  return size_of(optional_input(call, position)->type()) == 1;
}

/// Whether a product is of the usual kind: bytes with one zero point each, to quantized results.
bool is_usual_product(const Call& call) {
  const Shape of_weights = call.inputs[5].integers();
  const Tensor* bias = optional_input(call, 8);
  return is_of_bytes(call, 0) && is_of_bytes(call, 3) && call.inputs[1].size() == 1 &&
         call.inputs[2].size() == 1 && call.inputs[4].shape().size() <= 1 &&
         std::ranges::count(of_weights, of_weights.front()) == std::ssize(of_weights) &&
         optional_input(call, 6) != nullptr && (bias == nullptr || !is_float(bias->type()));
}

Summing summing_of(const Call& call) {
  Summing summing{ElementType::kInt32, Scaling(call, 1).zero_point, Scaling(call, 4).zero_point};
  if (const Tensor* bias = optional_input(call, 8)) summing.bias = *bias;
  return summing;
}

/// `sums` have their channels last.
Tensor requantized(const Call& call, const Shape& sums, const Shape& shape) {
  Results results(call, 6);
  const float input = Scaling(call, 1).scale;
  std::vector<float> factors;
  std::vector<Multiplier> multipliers;
  for (const float weight : call.inputs[4].to<float>()) {
    factors.push_back(input * weight / results.scaling.scale);
    if (results.fixed_point) {
      multipliers.push_back(to_multiplier(double{input} * weight / results.scaling.scale));
    }
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (results.fixed_point) {
      results.add_scaled(sums[i], multipliers[i % factors.size()]);
    } else {
      results.add_steps(static_cast<float>(sums[i]) * factors[i % factors.size()]);
    }
  }
  return results.as(shape);
}

Tensors convolution(const Call& call) {
  if (!is_usual_product(call)) return call.expanded();
  const Tensor image = image_of(call);
  const Tensor filters = filters_of(call, call.inputs[3]);
  const bool transposed = call.node.attributes.contains("output_padding");
  const compose::Sliding sliding = (transposed ? rules::transposed_sliding_of : rules::sliding_of)(
      call.node, pixels_of(image), pixels_of(filters));
  const Tensor sums =
      (transposed ? convolve_transposed : convolve)(image, filters, sliding, summing_of(call));
  return {laid_out(call, requantized(call, sums.integers(), sums.shape()))};
}

/// By one matrix, it is a convolution of one tap along the rows.
Tensors matrix_product(const Call& call) {
  if (!is_usual_product(call) || call.inputs[3].shape().size() != 2) return call.expanded();
  const Tensor filters =
      with_axis_moved(call.inputs[3], integer_of(call, "transB") != 0 ? 0 : 1, 0);
  const std::int64_t depth = filters.shape()[1];
  const Tensor sums = convolve(call.inputs[0].reshaped({1, call.inputs[0].size() / depth, depth}),
                               filters.reshaped({filters.shape()[0], 1, depth}),
                               {{1}, {1}, {0}, {0}}, summing_of(call));
  return {requantized(call, sums.integers(), call.result().shape)};
}

/// The stored values of an operand, for each element of the result.
Shape broadcast(const Call& call, std::size_t position) {
  return spread(call.inputs[position].integers(), call.info(position).shape, call.result().shape);
}

template <int kSign>
Tensors sum(const Call& call) {
  if (!is_of_bytes(call, 0) || !is_of_bytes(call, 3)) return call.expanded();
  constexpr std::int32_t kFine = 1 << 22;
  Results results(call, 6);
  const Scaling of_a(call, 1);
  const Scaling of_b(call, 4);
  const Shape a = broadcast(call, 0);
  const Shape b = broadcast(call, 3);
  if (results.fixed_point) {
    const double unit = std::max(of_a.scale, of_b.scale);
    const Multiplier by_a = to_multiplier(of_a.scale / unit);
    const Multiplier by_b = to_multiplier(of_b.scale / unit);
    const Multiplier by = to_multiplier(unit / kFine / results.scaling.scale);
    for (std::size_t i = 0; i < a.size(); ++i) {
      results.add_scaled(scale((a[i] - of_a.zero_point) * kFine, by_a, kEven) +
                             kSign * scale((b[i] - of_b.zero_point) * kFine, by_b, kEven),
                         by);
    }
    return {results.as(call.result().shape)};
  }
  const float by_a = of_a.scale / results.scaling.scale;
  const float by_b = of_b.scale / results.scaling.scale * kSign;
  const float offset =
      results.scaling.zero_point - (by_a * of_a.zero_point + by_b * of_b.zero_point);
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto partial = static_cast<float>(b[i] * double{by_b} + offset);
    results.add_stored(static_cast<float>(a[i] * double{by_a} + partial));
  }
  return {results.as(call.result().shape)};
}

Tensors product(const Call& call) {
  if (!is_of_bytes(call, 0) || !is_of_bytes(call, 3)) return call.expanded();
  Results results(call, 6);
  const Scaling of_a(call, 1);
  const Scaling of_b(call, 4);
  const Shape a = broadcast(call, 0);
  const Shape b = broadcast(call, 3);
  const float factor = of_a.scale * of_b.scale / results.scaling.scale;
  const Multiplier by = results.fixed_point
                            ? to_multiplier(double{of_a.scale} * of_b.scale / results.scaling.scale)
                            : Multiplier{};
  for (std::size_t i = 0; i < a.size(); ++i) {
    const std::int64_t exact = (a[i] - of_a.zero_point) * (b[i] - of_b.zero_point);
    if (results.fixed_point) {
      results.add_scaled(exact, by);
    } else {
      results.add_stored(static_cast<float>(exact) * factor + results.scaling.zero_point);
    }
  }
  return {results.as(call.result().shape)};
}

Tensors average_pool(const Call& call) {
  Results results(call, 3);
  const Scaling input(call, 1);
  const Tensor image = image_of(call);
  const Shape divisors = rules::divisors_of(call.node, pixels_of(image));
  if (results.fixed_point && (divisors.size() > 1 || !is_of_bytes(call, 0))) return call.expanded();
  Reals values = image.reals();
  for (double& value : values) {
    value = static_cast<float>(value - input.zero_point) * (results.fixed_point ? 1 : input.scale);
  }
  const Reals sums =
      window_sums(call, image, values,
                  Working(results.fixed_point ? ElementType::kFloat64 : ElementType::kFloat32));
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const std::int64_t count = divisors[i / image.shape().back() % divisors.size()];
    const float steps = static_cast<float>(sums[i]) / count / results.scaling.scale;
    if (results.fixed_point) {
      results.add_scaled(static_cast<std::int64_t>(sums[i]),
                         to_multiplier(double{input.scale} / results.scaling.scale / count));
    } else if (call.node.get<std::string>("order") == "qoperator") {
      results.add_stored(steps + results.scaling.zero_point);
    } else {
      results.add_steps(steps);
    }
  }
  return {laid_out(call, results.as(pooled_shape(call)))};
}

Tensors reduce_mean(const Call& call) {
  const auto& axes = call.node.get<Shape>("axes");
  if (axes.empty() || !is_of_bytes(call, 0)) return call.expanded();
  Results results(call, 3);
  const Scaling input(call, 1);
  const Groups groups(call.inputs[0].shape(), axes);
  for (const double total : groups.sums(call.inputs[0].reals(), Working(ElementType::kFloat64))) {
    const auto centred = static_cast<std::int64_t>(total) - input.zero_point * groups.members;
    if (results.fixed_point) {
      results.add_scaled(
          centred, to_multiplier(double{input.scale} / results.scaling.scale / groups.members));
    } else {
      results.add_steps(static_cast<float>(centred) *
                        (input.scale / (results.scaling.scale * groups.members)));
    }
  }
  return {results.as(call.result().shape)};
}

Tensors soft_maximum(const Call& call) {
  const Scaling input(call, 1);
  const Scaling output(call, 3);
  std::vector<float> reals = call.inputs[0].to<float>();
  for (float& value : reals) value = (value - input.zero_point) * input.scale;
  Reals values =
      softmax(Tensor::from(ElementType::kFloat32, call.result().shape, reals), axis_of(call))
          .reals();
  for (double& value : values) {
    value = bounded(
        call, round_float(static_cast<float>(value) / output.scale, kEven) + output.zero_point);
  }
  return {Tensor::of_reals(call.result().type, call.result().shape, values)};
}

}  // namespace

std::vector<Definition> quantized_definitions() {
  return {{"onnx.QLinearConv", convolution},
          {"onnx.QLinearConvTranspose", convolution},
          {"onnx.QLinearMatMul", matrix_product},
          {"onnx.QLinearAdd", sum<1>},
          {"onnx.QLinearSub", sum<-1>},
          {"onnx.QLinearMul", product},
          {"onnx.QLinearAveragePool", average_pool},
          {"onnx.QLinearReduceMean", reduce_mean},
          {"onnx.QLinearSoftmax", soft_maximum}};
}

}  // namespace mlasim::golden::onnx
