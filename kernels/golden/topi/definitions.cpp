// TOPI's arithmetic recipes. Operands of mixed types are left to the expansions, which convert
// them.

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "kernels/core/small_float.hpp"
#include "kernels/golden/arg_extreme.hpp"
#include "kernels/golden/topi/topi.hpp"
#include "kernels/graph/compose/einsum.hpp"
#include "kernels/graph/compose/topi.hpp"
#include "kernels/graph/operators/topi/approximations.hpp"

namespace mlasim::golden {
namespace {

using enum ElementType;
using Results = std::vector<Tensor>;

Results real_results(const Call& call, const std::vector<double>& values) {
  return {Tensor::of_reals(call.result().type, call.result().shape, values)};
}

// The fast functions.

/// Arithmetic in which every number, constants too, is rounded to one type.
struct Rounded {
  ElementType type;

  double operator()(double x) const { return round_to(type, x); }

  double polynomial(double x, std::span<const double> coefficients) const {
    double sum = round_to(type, coefficients.front());
    for (const double coefficient : coefficients.subspan(1)) {
      sum = round_to(type, round_to(type, sum * x) + round_to(type, coefficient));
    }
    return sum;
  }
};

Results odd_rational(const Call& call, const topi::OddRational& function) {
  const Rounded in{call.result().type};
  std::vector<double> values = call.inputs[0].reals();
  for (double& value : values) {
    const double x = std::clamp(value, in(-function.limit), in(function.limit));
    const double square = in(x * x);
    value = in(x * in.polynomial(square, function.numerator)) /
            in.polynomial(square, function.denominator);
  }
  return real_results(call, values);
}

Results fast_tanh_float(const Call& call) { return odd_rational(call, topi::kFastTanh); }

Results fast_tanh(const Call& call) {
  return call.result().type == kFloat32 ? fast_tanh_float(call) : call.expanded();
}

Results fast_erf(const Call& call) {
  const ElementType type = call.result().type;
  return type == kFloat32 || type == kFloat16 ? odd_rational(call, topi::kFastErf)
                                              : call.expanded();
}

Results fast_exp(const Call& call) {
  if (call.result().type != kFloat32) return call.expanded();
  constexpr auto kLimit = static_cast<float>(topi::kExpLimit);
  std::vector<double> values = call.inputs[0].reals();
  for (double& value : values) {
    if (std::isnan(value)) continue;
    const float x = std::clamp(static_cast<float>(value), -kLimit, kLimit);
    const float n = std::floor(x * std::numbers::log2e_v<float> + 0.5F);
    const float f = x - n * std::numbers::ln2_v<float>;
    const auto p = static_cast<float>(Rounded{kFloat32}.polynomial(f, topi::kExpPolynomial));
    // The power of two is made as an exponent field, so it is never subnormal.
    const float power = n < -126 ? 0 : std::ldexp(1.0F, static_cast<int>(n));
    value = std::max<double>(power * (p * f * f + f + 1), value);
  }
  return real_results(call, values);
}

// Sums of products.

bool of_one_type(const Call& call) {
  return std::ranges::all_of(call.inputs,
                             [&](const Tensor& x) { return x.type() == call.result().type; });
}

/// Calls `work` with the operands' values in the type that their sums are kept in. Unsigned
/// integers wrap, and the low bits of a sum of products depend on no higher ones.
template <class Work>
Results in_accumulators(const Call& call, Work work) {
  if (!of_one_type(call)) return call.expanded();
  const auto with = [&]<class T>(T) {
    std::vector<std::vector<T>> operands;
    for (const Tensor& input : call.inputs) {
      if constexpr (std::is_integral_v<T>) {
        const Shape values = input.integers();
        operands.emplace_back(values.begin(), values.end());
      } else {
        const std::vector<double> values = input.reals();
        operands.emplace_back(values.begin(), values.end());
      }
    }
    return work(operands);
  };
  const TensorInfo& result = call.result();
  if (result.type == kFloat64) return real_results(call, with(double{}));
  if (is_float(result.type)) {
    const std::vector<float> sums = with(float{});
    return real_results(call, {sums.begin(), sums.end()});
  }
  const std::vector<std::uint64_t> sums = with(std::uint64_t{});
  return {Tensor::of_integers(result.type, result.shape, Shape(sums.begin(), sums.end()))};
}

/// Each axis of the image, the weights and the result is named by a letter: n sample, g group,
/// c channel and o output within a group, y row, x column, and O for g and o together.
struct ConvolutionLayout {
  std::string_view image;
  std::string_view weights;
  std::string_view result;
};

/// A tensor's extent and stride for each letter. One that it lacks has 1 and 0.
struct Lettered {
  Lettered(std::string_view letters, const Shape& shape) {
    extent.fill(1);
    std::int64_t step = 1;
    for (std::size_t axis = letters.size(); axis-- > 0; step *= shape[axis]) {
      extent.at(letters[axis]) = shape[axis];
      stride.at(letters[axis]) = step;
    }
  }

  std::array<std::int64_t, 128> extent{};
  std::array<std::int64_t, 128> stride{};
};

Results convolution(const Call& call, const ConvolutionLayout& layout) {
  const Lettered image(layout.image, call.info(0).shape);
  const Lettered kernel(layout.weights, call.info(1).shape);
  const Shape& shape = call.result().shape;
  const auto attribute = [&](std::string_view name) { return call.node.get<std::int64_t>(name); };
  const Shape pad{attribute("pad_h"), attribute("pad_w")};
  const Shape stride{attribute("stride_h"), attribute("stride_w")};

  return in_accumulators(call, [&]<class T>(const std::vector<std::vector<T>>& operands) {
    std::vector<T> sums(element_count(shape));
    for (std::int64_t position = 0; position < std::ssize(sums); ++position) {
      const Shape index = unflatten(position, shape);
      const auto at = [&](char letter) {
        const std::size_t axis = layout.result.find(letter);
        return axis < index.size() ? index[axis] : 0;
      };
      const std::int64_t group = at('g') + at('O') / kernel.extent['o'];
      const std::int64_t output = at('o') + at('O') % kernel.extent['o'];
      const T* x = &operands[0][at('n') * image.stride['n'] + group * image.stride['g']];
      const T* w = &operands[1][group * kernel.stride['g'] + output * kernel.stride['o']];
      for (std::int64_t tap = 0; tap < kernel.extent['y'] * kernel.extent['x']; ++tap) {
        const std::int64_t i = tap / kernel.extent['x'];
        const std::int64_t j = tap % kernel.extent['x'];
        const std::int64_t row = at('y') * stride[0] - pad[0] + i;
        const std::int64_t column = at('x') * stride[1] - pad[1] + j;
        if (row < 0 || row >= image.extent['y'] || column < 0 || column >= image.extent['x']) {
          continue;
        }
        for (std::int64_t c = 0; c < kernel.extent['c']; ++c) {
          sums[position] +=
              x[row * image.stride['y'] + column * image.stride['x'] + c * image.stride['c']] *
              w[i * kernel.stride['y'] + j * kernel.stride['x'] + c * kernel.stride['c']];
        }
      }
    }
    return sums;
  });
}

/// A factor of an Einstein sum: its values, and how far a step along each label moves in them.
template <class T>
struct Factor {
  std::vector<T> values;
  std::map<std::int64_t, std::int64_t> strides;
};

template <class T>
Factor<T> factor_of(std::vector<T> values, const Shape& labels, const Shape& shape) {
  Factor<T> factor{std::move(values)};
  std::int64_t step = 1;
  for (std::size_t axis = labels.size(); axis-- > 0; step *= shape[axis]) {
    if (shape[axis] > 1) factor.strides[labels[axis]] += step;
  }
  return factor;
}

/// Where in a factor each index of these labels lies, in row-major order.
Shape offsets_of(const std::map<std::int64_t, std::int64_t>& strides, const Shape& labels,
                 const compose::EinsumEquation& equation) {
  Shape offsets{0};
  for (const std::int64_t label : labels) {
    const std::int64_t stride = strides.contains(label) ? strides.at(label) : 0;
    Shape longer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < equation.extents.at(label); ++i) {
        longer.push_back(offset + i * stride);
      }
    }
    offsets = std::move(longer);
  }
  return offsets;
}

/// The product of two factors, summed over their labels that are not `needed`.
template <class T>
Factor<T> sum_of_products(const Factor<T>& a, const Factor<T>& b,
                          const std::set<std::int64_t>& needed,
                          const compose::EinsumEquation& equation) {
  auto labels = a.strides;
  labels.insert(b.strides.begin(), b.strides.end());
  Shape kept;
  Shape summed;
  for (const auto& [label, stride] : labels) {
    (needed.contains(label) ? kept : summed).push_back(label);
  }
  const Shape a_kept = offsets_of(a.strides, kept, equation);
  const Shape b_kept = offsets_of(b.strides, kept, equation);
  const Shape a_summed = offsets_of(a.strides, summed, equation);
  const Shape b_summed = offsets_of(b.strides, summed, equation);
  std::vector<T> sums(a_kept.size());
  for (std::size_t i = 0; i < sums.size(); ++i) {
    for (std::size_t k = 0; k < a_summed.size(); ++k) {
      const T product = a.values[a_kept[i] + a_summed[k]] * b.values[b_kept[i] + b_summed[k]];
      sums[i] = summed.empty() ? product : sums[i] + product;
    }
  }
  return factor_of(std::move(sums), kept, equation.shape_of(kept));
}

Results einsum(const Call& call) {
  std::vector<Shape> shapes;
  for (const Tensor& input : call.inputs) shapes.push_back(input.shape());
  const auto equation = compose::parse_einsum(call.node.get<std::string>("subscripts_str"), shapes);

  return in_accumulators(call, [&]<class T>(const std::vector<std::vector<T>>& operands) {
    std::vector<Factor<T>> factors;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      factors.push_back(factor_of(operands[i], equation.operands[i], shapes[i]));
    }
    const Factor<T> one{{T{1}}};
    Factor<T> product = one;
    for (std::size_t i = 0; i < factors.size(); ++i) {
      std::set later(equation.result.begin(), equation.result.end());
      for (const Factor<T>& factor : std::span(factors).subspan(i + 1)) {
        for (const auto& [label, stride] : factor.strides) later.insert(label);
      }
      std::set elsewhere = later;
      for (const auto& [label, stride] : product.strides) elsewhere.insert(label);
      product = sum_of_products(product, sum_of_products(factors[i], one, elsewhere, equation),
                                later, equation);
    }
    std::vector<T> result;
    for (const std::int64_t offset : offsets_of(product.strides, equation.result, equation)) {
      result.push_back(product.values[offset]);
    }
    return result;
  });
}

// Reductions.

template <Fold Op>
Results position_of(const Call& call) {
  const Tensor& x = call.inputs[0];
  const Shape axes = topi::get_real_axis(std::ssize(x.shape()),
                                         topi::array_or_int(call.node.attributes.at("axis")));
  const Shape kept = topi::make_reduce_target_shape(axes, x.shape(), true, false);
  // The candidates for each result, in row-major order.
  std::vector<std::vector<std::byte>> lines(element_count(kept));
  const int size = size_of(x.type());
  for (std::int64_t position = 0; position < x.size(); ++position) {
    const auto element = x.bytes().subspan(position * size, size);
    auto& line = lines[position_in(kept, unflatten(position, x.shape()))];
    line.insert(line.end(), element.begin(), element.end());
  }
  const bool last = call.node.get<bool>("select_last_index");
  Shape positions;
  for (std::vector<std::byte>& line : lines) {
    const Tensor values(x.type(), {x.size() / std::ssize(lines)}, SharedBytes(std::move(line)));
    positions.push_back(arg_extreme(Op, values, 0, last).integers().front());
  }
  return {Tensor::of_integers(kInt32, call.result().shape, positions)};
}

Results nll_loss(const Call& call) {
  const ElementType type = call.result().type;
  if (call.info(0).type != type || call.info(2).type != type) return call.expanded();
  const Rounded in{type};
  const Rounded summing{accumulator_for(type, type)};
  const std::vector<double> predictions = call.inputs[0].reals();
  const Shape targets = call.inputs[1].integers();
  const std::vector<double> weights = call.inputs[2].reals();
  const std::int64_t classes = std::ssize(weights);
  const Shape& shape = call.info(1).shape;
  const std::int64_t inner = shape.empty() ? 1 : std::ssize(targets) / shape.front();

  std::vector<double> losses(targets.size());
  double loss = 0;
  double weight = 0;
  for (std::int64_t i = 0; i < std::ssize(targets); ++i) {
    if (targets[i] == call.node.get<std::int64_t>("ignore_index")) continue;
    const std::int64_t target = std::clamp<std::int64_t>(targets[i], 0, classes - 1);
    if (target != targets[i]) call.unpredictable("a target is not one of the classes");
    losses[i] =
        in(-predictions[(i / inner * classes + target) * inner + i % inner] * weights[target]);
    // A lone target's loss is no sum, so a zero keeps its sign.
    loss = shape.empty() ? losses[i] : summing(loss + losses[i]);
    weight = shape.empty() ? weights[target] : summing(weight + weights[target]);
  }
  const auto& reduction = call.node.get<std::string>("reduction");
  if (reduction == "none") return real_results(call, losses);
  return real_results(call, {reduction == "sum" ? loss : in(loss) / in(weight)});
}

}  // namespace

std::vector<Definition> topi_definitions() {
  std::vector<Definition> all = {
      {"topi.fast_exp", fast_exp},
      {"topi.fast_exp_float32", fast_exp},
      {"topi.fast_tanh", fast_tanh},
      {"topi.fast_tanh_float", fast_tanh_float},
      {"topi.fast_erf", fast_erf},
      {"topi.fast_erf_float32", fast_erf},
      {"topi.fast_erf_float16", fast_erf},
      {"topi.conv2d_nchw", [](const Call& c) { return convolution(c, {"ncyx", "ocyx", "noyx"}); }},
      {"topi.conv2d_hwcn", [](const Call& c) { return convolution(c, {"yxcn", "yxco", "yxon"}); }},
      {"topi.depthwise_conv2d_nchw",
       [](const Call& c) { return convolution(c, {"ngyx", "goyx", "nOyx"}); }},
      {"topi.depthwise_conv2d_nhwc",
       [](const Call& c) { return convolution(c, {"nyxg", "yxgo", "nyxO"}); }},
      {"topi.group_conv2d_ngchw",
       [](const Call& c) { return convolution(c, {"ngcyx", "gcoyx", "ngoyx"}); }},
      {"topi.einsum", einsum},
      {"topi.argmin", position_of<Fold::kMin>},
      {"topi.argmax", position_of<Fold::kMax>},
      {"topi.nll_loss", nll_loss},
  };
  std::ranges::copy(topi_indexing(), std::back_inserter(all));
  return all;
}

}  // namespace mlasim::golden
