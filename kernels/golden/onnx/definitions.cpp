// What the definitions share, and those of the operators on images.

#include "kernels/golden/onnx/definitions.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "kernels/core/real_math.hpp"
#include "kernels/golden/convolving.hpp"
#include "kernels/golden/indexing.hpp"

namespace mlasim::golden {
namespace onnx {
namespace {

template <class T>
void move_entry(std::vector<T>& values, std::int64_t from, std::int64_t to) {
  const T moved = values[from];
  values.erase(values.begin() + from);
  values.insert(values.begin() + to, moved);
}

Tensors conv_transpose(const Call& call) {
  const Tensor image = image_of(call);
  const Tensor filters = filters_of(call, call.inputs[1]);
  Summing summing{accumulator_for(image.type(), image.type())};
  if (const Tensor* bias = optional_input(call, 2)) {
    summing.bias = Tensor::of_reals(summing.accumulator, bias->shape(), bias->reals());
  }
  const Tensor sums = convolve_transposed(
      image, filters, rules::transposed_sliding_of(call.node, pixels_of(image), pixels_of(filters)),
      summing);
  Reals values = sums.reals();
  for (double& value : values) value = Working(image.type())(bounded(call, value));
  return {laid_out(call, Tensor::of_reals(image.type(), sums.shape(), values))};
}

Tensors average_pool(const Call& call) {
  const Tensor image = image_of(call);
  const Working round(image.type());
  const Shape divisors = rules::divisors_of(call.node, pixels_of(image));
  Reals values = window_sums(call, image, image.reals(), round);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = round(values[i] / divisors[i / image.shape().back() % divisors.size()]);
  }
  return {laid_out(call, Tensor::of_reals(image.type(), pooled_shape(call), values))};
}

Tensors global_average(const Call& call) {
  const std::int64_t first = integer_of(call, "channels_last") != 0 ? 1 : 2;
  Shape axes;
  for (std::size_t i = 2; i < call.inputs[0].shape().size(); ++i) {
    axes.push_back(first + std::ssize(axes));
  }
  return {mean(call.inputs[0], axes)};
}

Tensors response_norm(const Call& call) {
  const std::int64_t size = integer_of(call, "size");
  const Node& node = call.node;
  return {laid_out(
      call, local_response_norm(image_of(call), (size - 1) / 2, size / 2, node.get<double>("bias"),
                                node.get<double>("alpha") / size, node.get<double>("beta")))};
}

/// One element of a Resize's result, from the axes up to `steps.back()`. `index` is the result's
/// along those, and the input's along the others.
double resized(std::span<const rules::AxisResize> steps, Shape& index, const Reals& input,
               const Strides& strides, Working round) {
  if (steps.empty()) {
    return input[std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0})];
  }
  const rules::AxisResize& step = steps.back();
  const std::int64_t output = index[step.axis];
  double sum = -0.0;
  for (const compose::Tap& tap : step.taps) {
    index[step.axis] = tap.positions[output];
    const double value = resized(steps.first(steps.size() - 1), index, input, strides, round);
    sum =
        tap.weights.empty() ? value : round(sum + round(round(value) * round(tap.weights[output])));
  }
  index[step.axis] = output;
  return sum;
}

/// The weighted corners around the result's element at `index`, added up in float32.
float corner_sum(const std::vector<rules::AxisResize>& steps, const Shape& index,
                 const Reals& input, const Strides& strides) {
  const std::int64_t y = index[steps[0].axis];
  const std::int64_t x = index[steps[1].axis];
  Shape source = index;
  float sum = -0.0F;
  for (const compose::Tap& row : steps[0].taps) {
    for (const compose::Tap& column : steps[1].taps) {
      source[steps[0].axis] = row.positions[y];
      source[steps[1].axis] = column.positions[x];
      const std::int64_t at =
          std::inner_product(source.begin(), source.end(), strides.begin(), std::int64_t{0});
      sum += static_cast<float>(row.weights[y]) * static_cast<float>(column.weights[x]) *
             static_cast<float>(input[at]);
    }
  }
  return sum;
}

Tensors resize(const Call& call) {
  const Tensor& x = call.inputs[0];
  // A float64 cannot hold every one of these.
  if (x.type() == ElementType::kInt64) return call.expanded();
  const std::vector<rules::AxisResize> steps = rules::resizes_of(call.graph, call.node);
  const Shape& shape = call.result().shape;
  const Strides strides = strides_of(x.shape(), shape.size());
  const Reals input = x.reals();
  Reals values(element_count(shape));
  Shape index(shape.size());
  for (double& value : values) {
    const bool outside = std::ranges::any_of(
        steps, [&](const rules::AxisResize& step) { return step.outside[index[step.axis]] != 0; });
    if (outside) {
      value = call.node.get<double>("extrapolation_value");
    } else if (!steps.empty() && steps.front().by_corner) {
      value = corner_sum(steps, index, input, strides);
      if (!is_float(x.type())) value = std::trunc(value);
    } else {
      value = resized(steps, index, input, strides, Working(x.type()));
    }
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) break;
      index[axis] = 0;
    }
  }
  return {Tensor::of_reals(x.type(), shape, values)};
}

}  // namespace

std::int64_t integer_of(const Call& call, std::string_view name) {
  return call.node.get<std::int64_t>(name);
}

std::int64_t axis_of(const Call& call) {
  const std::int64_t axis = integer_of(call, "axis");
  return axis < 0 ? axis + std::ssize(call.inputs[0].shape()) : axis;
}

const Tensor* optional_input(const Call& call, std::size_t position) {
  const std::optional<std::size_t> place = rules::place_of(call.node, position);
  return place ? &call.inputs[*place] : nullptr;
}

Tensor with_axis_moved(const Tensor& x, std::int64_t from, std::int64_t to) {
  if (from == to) return x;
  Shape shape = x.shape();
  Strides strides = strides_of(shape, shape.size());
  move_entry(shape, from, to);
  move_entry(strides, from, to);
  const std::size_t size = size_of(x.type());
  std::vector<std::byte> bytes(x.bytes().size());
  std::byte* next = bytes.data();
  for_each_offset(shape, strides, 0, [&](std::int64_t offset) {
    std::memcpy(std::exchange(next, next + size), &x.bytes()[offset * size], size);
  });
  return {x.type(), shape, SharedBytes(std::move(bytes))};
}

Tensor image_of(const Call& call) {
  const Tensor& x = call.inputs[0];
  return integer_of(call, "channels_last") != 0 ? x
                                                : with_axis_moved(x, 1, std::ssize(x.shape()) - 1);
}

Tensor laid_out(const Call& call, const Tensor& image) {
  if (integer_of(call, "channels_last") != 0) return image;
  return with_axis_moved(image, std::ssize(image.shape()) - 1, 1);
}

Shape pixels_of(const Tensor& image) {
  return {image.shape().begin() + 1, image.shape().end() - 1};
}

double bounded(const Call& call, double value) {
  if (call.node.given("min")) value = real_maximum(value, call.node.get<double>("min"));
  return call.node.given("max") ? real_minimum(value, call.node.get<double>("max")) : value;
}

Tensor filters_of(const Call& call, const Tensor& weights) {
  Shape shape = weights.shape();
  if (!call.node.attributes.contains("output_padding")) {
    return with_axis_moved(weights, 1, std::ssize(shape) - 1);
  }
  const std::int64_t groups = integer_of(call, "group");
  const std::int64_t each = shape[0] / groups;
  const Tensor moved =
      with_axis_moved(weights.reshaped({groups, each, weights.size() / shape[0]}), 1, 2);
  shape.erase(shape.begin());
  shape.front() *= groups;
  shape.push_back(each);
  return moved.reshaped(shape);
}

Shape pooled_shape(const Call& call) {
  Shape shape = call.result().shape;
  if (integer_of(call, "channels_last") == 0) move_entry(shape, 1, std::ssize(shape) - 1);
  return shape;
}

Reals window_sums(const Call& call, const Tensor& image, const Reals& values, Working round) {
  const Shape pixels = pixels_of(image);
  const auto& size = call.node.get<Shape>("kernel_shape");
  const compose::Sliding sliding = rules::sliding_of(call.node, pixels, size);
  Shape shape = pooled_shape(call);
  Reals sums(element_count(shape));
  const std::int64_t channels = std::exchange(shape.back(), 1);
  const bool by_column =
      call.node.attributes.contains("order") && call.node.get<std::string>("order") == "columns";
  for (std::int64_t output = 0; output < element_count(shape); ++output) {
    const Shape index = unflatten(output, shape);
    std::vector<Shape> runs(by_column ? size.back() : 1);
    for (std::int64_t tap = 0; tap < element_count(size); ++tap) {
      const Shape offset = unflatten(tap, size);
      std::int64_t pixel = index[0];
      bool inside = true;
      for (std::size_t i = 0; i < pixels.size(); ++i) {
        const std::int64_t at =
            index[i + 1] * sliding.stride[i] + offset[i] * sliding.dilation[i] - sliding.before[i];
        inside = inside && at >= 0 && at < pixels[i];
        pixel = pixel * pixels[i] + at;
      }
      if (inside) runs[tap % runs.size()].push_back(pixel);
    }
    for (std::int64_t c = 0; c < channels; ++c) {
      for (const Shape& run : runs) {
        double sum = 0;
        for (const std::int64_t pixel : run) sum = round(sum + values[pixel * channels + c]);
        sums[output * channels + c] = round(sums[output * channels + c] + sum);
      }
    }
  }
  return sums;
}

}  // namespace onnx

std::vector<Definition> onnx_definitions() {
  std::vector<Definition> all = {{"onnx.ConvTranspose", onnx::conv_transpose},
                                 {"onnx.AveragePool", onnx::average_pool},
                                 {"onnx.GlobalAveragePool", onnx::global_average},
                                 {"onnx.LRN", onnx::response_norm},
                                 {"onnx.Resize", onnx::resize}};
  for (const auto family :
       {onnx::layer_definitions, onnx::ordering_definitions, onnx::quantized_definitions}) {
    std::ranges::copy(family(), std::back_inserter(all));
  }
  return all;
}

}  // namespace mlasim::golden
