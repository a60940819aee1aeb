// Convolutions, matrix products and pools.

#include <algorithm>
#include <bit>

#include "kernels/graph/compose/convolutions.hpp"
#include "kernels/graph/operators/afe/rows.hpp"

namespace mlasim::afe::rows {
namespace {

Sliding sliding_of(const std::vector<WindowAxis>& axes) {
  Sliding sliding;
  for (const WindowAxis& axis : axes) {
    sliding.stride.push_back(axis.stride);
    sliding.dilation.push_back(axis.dilation);
    sliding.before.push_back(axis.pad_before);
    sliding.after.push_back(axis.pad_after);
  }
  return sliding;
}

/// The second operand of a product. Floats take the first's type.
Expr second_factor(const Expansion& e) {
  const ElementType first = number(e).type();
  const Expr second = e.operand(1);
  const bool suits = is_float(first) ? is_float(second.type())
                                     : is_quantized(second.type()) || second.type() == kInt4;
  require(suits, "cannot multiply {} by {}", name_of(first), name_of(second.type()));
  return is_float(first) ? cast(second, first) : second;
}

/// A step at which random sums of so many products seldom saturate: it leaves room for the second
/// operand, and for the square root of their number.
Step product_step(const Expansion& e, const Reals& scales, std::int64_t terms) {
  const int growth = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(terms))) / 2;
  return {std::ldexp(std::ranges::max(scales), bits_of(e.info(1).type) - 1 + growth), 0};
}

Product product_of(const Expansion& e) {
  const auto& zero_points = e.info(1).quantization.zero_points;
  const ElementType type = e.info(0).type;
  const Step data = step_of(e.info(0).quantization, e.node(), {}, "input_zp");
  require_zero_point(data.zero_point, type);
  Product product{product_accumulator(type, e.info(1).type), data.zero_point,
                  zero_points.empty() ? 0 : zero_points.front()};
  if (e.has(2)) {
    require(is_float(e.info(2).type) == is_float(type), "a bias of {} does not suit data of {}",
            name_of(e.info(2).type), name_of(type));
    product.bias = cast(reshape(e.operand(2), {-1}), product.accumulator);
  }
  return product;
}

template <bool kOfFloats>
Expr convolution(const Expansion& e) {
  const Expr x = e.operand(0);
  require(kOfFloats ? is_float(x.type()) : is_quantized(x.type()), "takes {}, not {}",
          kOfFloats ? kFloats : kQuantized, name_of(x.type()));
  const Filters filters(x.shape(), e.info(1).shape);
  Shape shape = filters.taps;
  shape.insert(shape.end(), {filters.inputs, -1});
  const Expr weights = move_axis(reshape(second_factor(e), shape), -1, 0);

  const bool transposed = e.get<bool>("is_transposed");
  require(transposed || !e.given("output_padding"), "'output_padding' needs 'is_transposed'");
  const Sliding sliding = sliding_of(windows_of(e.node(), x.shape(), filters.taps));
  const Expr sums =
      (transposed ? convolve_transposed : convolve)(x, weights, sliding, product_of(e));
  if (kOfFloats) return finished(e, sums);
  Reals scales = filter_scales(e.info(1), filters);
  for (double& scale : scales) scale *= operand_step(e).scale;
  return requantized(e, sums, scales, product_step(e, scales, weights.size() / weights.extent(0)));
}

Expr batch_matmul(const Expansion& e) {
  const Expr lhs = e.get<bool>("transpose_a") ? move_axis(number(e), -1, -2) : number(e);
  const Expr sums = matmul(lhs, second_factor(e), product_of(e), e.get<bool>("transpose_b"));
  if (is_float(lhs.type())) return finished(e, sums);
  const Reals scales = {operand_step(e, 0).scale * operand_step(e, 1).scale};
  return requantized(e, sums, scales, product_step(e, scales, lhs.extent(-1)));
}

/// A pool whose padding holds `padding`, or else is left out.
Expr pooled(const Expansion& e, Fold op, std::optional<double> padding, ElementType type) {
  const Expr x = number(e);
  const Shape size = pool_size_of(e.node(), x.shape());
  const auto axes = windows_of(e.node(), x.shape(), size);
  Sliding sliding = sliding_of(axes);
  if (!padding) return pool(op, x, size, sliding, type);
  const auto around = [](const Shape& spatial) { return chained({{0}, spatial, {0}}); };
  const Expr padded = pad(x, around(sliding.before), around(sliding.after), *padding);
  return pool(op, padded, size, {sliding.stride, sliding.dilation}, type);
}

std::optional<double> pad_value(const Expansion& e) {
  return e.given("pad_value") ? std::optional(e.get<double>("pad_value")) : std::nullopt;
}

Expr maxpool(const Expansion& e) {
  const ElementType type = e.info(0).type;
  const Expr peaks = pooled(e, Fold::kMax, pad_value(e), type);
  if (is_float(type)) return finished(e, peaks);
  const Step step = operand_step(e);
  const bool same = !states_requant(e.node()) && result_type(e, "out_dtype", type) == type &&
                    result_step(e, step) == step;
  return same ? peaks
              : requantized(e, centered(peaks, step.zero_point, kInt32), {step.scale}, step);
}

Expr avgpool(const Expansion& e) {
  const ElementType type = e.info(0).type;
  const std::int64_t count = element_count(pool_size_of(e.node(), e.info(0).shape));
  if (is_float(type)) {
    return finished(e, pooled(e, Fold::kSum, pad_value(e), accumulator_for(type, type)) / count);
  }
  const Step step = operand_step(e);
  const double padding = pad_value(e).value_or(step.zero_point);
  const ElementType wide = count << bits_of(type) <= IntegerRange{}.max ? kInt32 : kInt64;
  const Expr sums =
      pooled(e, Fold::kSum, padding == 0 ? std::nullopt : std::optional(padding), wide);
  return requantized(e, centered(sums, count * step.zero_point, wide),
                     {step.scale / static_cast<double>(count)}, step);
}

}  // namespace

void add_products(Table& table) {
  const AttributeDefinitions window = {
      {"dilation", Shape{1}, "one, or one for each spatial axis"},
      {"padding", Shape{0}, "likewise, or before and after for each axis in turn"}};
  const AttributeDefinitions filter = joined(
      {{{"stride", Shape{1}, "one, or one for each spatial axis"}},
       window,
       {{"is_transposed", false, "spread each input over the outputs"},
        optional_attribute("output_padding", Shape{}, "more outputs, at the end of those")}});
  const AttributeDefinitions pooling =
      joined({{optional_attribute("pool_size", Shape{}, "the window; else the whole image"),
               {"strides", Shape{1}, "one, or one for each spatial axis"}},
              window,
              {{"ceil_mode", false, "pad further for a last window that starts inside"},
               mode_attribute()}});

  table.types = kFloats;
  table.add<convolution<true>>("afe.float_convolution",
                               "Convolves along 1 to 3 axes, with a weight as HWIGO or HWIO.",
                               {"data", "weight", "bias?"}, {mode_attribute()});
  table.with(filter).with(activation_attributes());
  table.add<convolution<true>>("afe.conv_tensorflow",
                               "Convolves floats, with no bias or activation.", {"data", "weight"});
  table.with(filter);
  table.types = kQuantized;
  table.add<convolution<false>>(
      "afe.quantized_convolution", "Convolves integers, adds the bias, and requantizes.",
      {"data", "weight", "bias?"},
      {mode_attribute(), optional_integer("input_zp", "in place of the data's zero point")});
  table.with(filter).with(activation_attributes()).with(requant_attributes());

  table.types = kNumbers;
  table.add<batch_matmul>("afe.batch_matmul", "[...,M,K] by [...,K,N]. The leading axes broadcast.",
                          {"lhs", "rhs"},
                          {{"transpose_a", false, "lhs is [...,K,M]"},
                           {"transpose_b", false, "rhs is [...,N,K]"},
                           mode_attribute("run_mode")});
  table.with(requant_attributes());
  table.add<maxpool>(
      "afe.maxpool", "The greatest of each window.", {"data"},
      {optional_attribute("pad_value", 0.0, "stored in the padding; else the least")});
  table.with(pooling).with(requant_attributes());
  table.add<avgpool>(
      "afe.avgpool", "The mean of each window, padding included.", {"data"},
      {optional_attribute("pad_value", 0.0, "stored in the padding; else a real 0")});
  table.with(pooling).with(requant_attributes("output_type"));
}

}  // namespace mlasim::afe::rows
