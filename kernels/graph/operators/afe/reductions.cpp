// Operators that combine the elements along some axes, and the normalizations made of those.

#include <algorithm>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/afe/rows.hpp"

namespace mlasim::afe::rows {
namespace {

Shape axes(const Expansion& e) { return axes_of(e.node(), std::ssize(e.info(0).shape)); }

Expr kept(const Expansion& e, const Expr& reduced) {
  return e.get<bool>("keepdims") ? reduced : squeeze(reduced, axes(e));
}

template <Fold kOp>
Expr extreme(const Expansion& e) {
  return like_operand(e, kept(e, reduce(kOp, e.operand(0), axes(e))));
}

template <bool kMean>
Expr sum(const Expansion& e) {
  const Expr x = kMean ? number(e) : e.operand(0);
  if (is_float(x.type())) {
    const Expr wide = widened(x);
    return finished(e, kept(e, kMean ? mean(wide, axes(e)) : reduce(Fold::kSum, wide, axes(e))));
  }
  if (!is_quantized(x.type())) {
    require(!states_requant(e.node()) && !e.given("out_dtype") && operand_step(e).zero_point == 0,
            "only {} are requantized", kQuantized);
    return extreme<Fold::kSum>(e);
  }
  std::int64_t count = 1;
  for (const std::int64_t axis : axes(e)) count *= x.extent(axis);
  const ElementType wide = count << bits_of(x.type()) <= IntegerRange{}.max ? kInt32 : kInt64;
  const Step step = operand_step(e);
  const Expr sums = centered(reduce(Fold::kSum, x, axes(e), wide), count * step.zero_point, wide);
  return requantized(e, kept(e, sums), {step.scale / static_cast<double>(kMean ? count : 1)}, step);
}

Expr prod(const Expansion& e) {
  if (is_quantized(e.info(0).type)) {
    return from_reals(e, kept(e, reduce(Fold::kProduct, real_operand(e), axes(e))),
                      operand_step(e));
  }
  require(operand_step(e) == Step{}, "takes no quantized {}", name_of(e.info(0).type));
  return kept(e, reduce(Fold::kProduct, e.operand(0), axes(e)));
}

Expr argmax(const Expansion& e) {
  const Attributes options = {{"axis", axes(e)},
                              {"keepdims", e.get<bool>("keepdims")},
                              {"select_last_index", e.get<bool>("select_last_index")}};
  return compose::apply("topi.argmax", {e.operand(0)}, options).front();
}

/// An operand with a value for each sample and channel of the data.
Expr statistic(const Expansion& e, std::size_t position, std::string_view role) {
  const Expr x = number(e);
  Shape shape = x.shape();
  for (const std::int64_t axis : spatial_axes(shape)) shape[axis] = 1;
  operators::require_type(role, e.info(position).type, {x.type()});
  const Shape& given = e.info(position).shape;
  require(given == shape || given == Shape{shape.front(), shape.back()}, "{} must be {}, not {}",
          role, to_string(shape), to_string(given));
  return reshape(e.operand(position), shape);
}

Expr variance(const Expansion& e) {
  const Expr x = number(e);
  const Expr means = statistic(e, 1, "the mean");
  const Shape along = spatial_axes(x.shape());
  if (is_float(x.type())) {
    const Expr deviation = widened(x) - widened(means);
    return finished(e, mean(deviation * deviation, along));
  }
  const Step step = operand_step(e);
  require(e.info(1).quantization.scales.empty() || operand_step(e, 1) == step,
          "the mean must have the data's scale and zero point");
  const std::int64_t count = x.size() / means.size();
  const Expr deviation = binary(Binary::kSub, x, means, size_of(x.type()) == 1 ? kInt32 : kInt64);
  const double half_range = std::ldexp(step.scale, bits_of(x.type()) - 1);
  return requantized(e, reduce(Fold::kSum, deviation * deviation, along, kInt64),
                     {step.scale * step.scale / static_cast<double>(count)},
                     covering(0, half_range * half_range, x.type()));
}

/// e^(-step x index) as a Q0 number, for a byte's indices.
Expr decay(const Expr& index, double step) {
  Reals entries;
  for (int i = 0; i < 256; ++i) {
    entries.push_back(0x1p31 * real_function(RealFunction::kExp, -step * i));
  }
  return look_up(index, Tensor::of_reals(kInt32, {std::ssize(entries)}, entries));
}

Expr softmax_along_axis(const Expansion& e) {
  const Expr x = number(e);
  const std::int64_t axis = x.axis(e.get<std::int64_t>("axis"));
  if (is_float(x.type())) return finished(e, softmax(widened(x), axis));
  const double step = operand_step(e).scale;
  const Expr below = binary(Binary::kSub, reduce(Fold::kMax, x, {axis}), x, kInt32);
  // e^-(256 a + b) = e^-256a x e^-b, so two small tables serve 16 bits with no interpolation.
  const Expr powers = x.type() == kInt16 ? binary(Binary::kMulHigh, decay(below >> 8, 256 * step),
                                                  decay(below & 255, step))
                                         : decay(below, step);
  const Expr inverse = (std::int64_t{1} << 61) / reduce(Fold::kSum, powers, {axis}, kInt64);
  return requantized(e, binary(Binary::kMulHigh, powers, cast(inverse, kInt32)), {0x1p-30},
                     {std::ldexp(1, -bits_of(x.type())), range_of(x.type()).min});
}

/// Normalized values, with room for 8 standard deviations either way.
Expr normalized(const Expansion& e, const Expr& reals) {
  const ElementType type = number(e).type();
  return from_reals(e, reals, {std::ldexp(16, -bits_of(type)), type == kUint8 ? 128 : 0});
}

Expr layer_norm(const Expansion& e) {
  return normalized(e, standardize(real_operand(e), axes(e), e.get<double>("epsilon")));
}

Expr rms_norm(const Expansion& e) {
  return normalized(e, rms_normalize(real_operand(e), axes(e), e.get<double>("epsilon")));
}

Expr instance_norm(const Expansion& e) {
  const Expr means = to_reals(statistic(e, 1, "the mean"), operand_step(e, 1));
  const Expr variances = to_reals(statistic(e, 2, "the variance"), operand_step(e, 2));
  return normalized(e, (real_operand(e) - means) / sqrt(variances + e.get<double>("epsilon")));
}

Expr lrn(const Expansion& e) {
  const std::int64_t axis = number(e).axis(e.get<std::int64_t>("axis"));
  const std::int64_t size = e.get<std::int64_t>("size");
  const Expr result = local_response_norm(
      move_axis(real_operand(e), axis, -1), (size - 1) / 2, size / 2, e.get<double>("bias"),
      e.get<double>("alpha") / static_cast<double>(size), e.get<double>("beta"));
  return from_reals(e, move_axis(result, -1, axis), operand_step(e));
}

void add_normalizations(Table& table) {
  const AttributeDefinition epsilon = {"epsilon", 1e-5, "added under the root"};
  const AttributeDefinition channels = {"axis", Shape{-1}, "the axes to normalize over"};
  const auto axis = integer_attribute("axis", -1, "the channels' axis");
  table.add<softmax_along_axis>("afe.softmax", "e^x, over its sum along an axis.", {"data"},
                                {axis, mode_attribute()});
  table.with(requant_attributes());
  table.add<lrn>("afe.lrn", "x / (bias + alpha x the mean square of nearby channels)^beta.",
                 {"data"},
                 {integer_attribute("size", 5, "channels in the window", {.min = 1}),
                  axis,
                  {"bias", 2.0, "in the formula"},
                  {"alpha", 1e-5, "likewise"},
                  {"beta", 0.75, "likewise"}});
  table.add<layer_norm>("afe.layer_norm", "(x - mean) / sqrt(variance + epsilon).", {"data"},
                        {channels, epsilon, mode_attribute("run_mode")});
  table.add<rms_norm>("afe.rms_norm", "x / sqrt(mean square + epsilon).", {"data"},
                      {channels, epsilon, mode_attribute()});
  table.add<instance_norm>(
      "afe.instance_norm",
      "(x - mean) / sqrt(variance + epsilon), with those of each channel given.",
      {"data", "mean", "variance"}, {epsilon});
  table.add<variance>("afe.variance", "The mean of (x - mean)^2 over each channel's pixels.",
                      {"data", "mean"});
  table.with(requant_attributes());
}

}  // namespace

void add_reductions(Table& table) {
  add_normalizations(table);
  const AttributeDefinitions options = {{"exclude", false, "reduce all the other axes instead"},
                                        {"keepdims", false, "keep them, with an extent of 1"}};
  const AttributeDefinitions over =
      joined({{optional_attribute("axis", Shape{}, "the axes to reduce; else all")}, options});
  table.add<sum<true>>("afe.mean", "The mean along some axes.", {"data"},
                       {{"quantized", false, "changes nothing; the data's type says that"}});
  table.with(over).with(requant_attributes());
  table.types = "floats, integers";
  table.add<sum<false>>("afe.sum_op", "The sum along some axes.", {"data"});
  table.with(over).with(requant_attributes());
  table.add<prod>("afe.prod", "The product along some axes.", {"data"});
  table.with(over);
  table.add<extreme<Fold::kMin>>("afe.min_op", "The least along some axes.", {"data"});
  table.with(over);
  table.add<extreme<Fold::kMax>>("afe.max_op", "The greatest along some axes.", {"data"});
  table.with(over);
  table.add<argmax>("afe.argmax", "The int32 position of the greatest along some axes.", {"data"},
                    {{"axis", Shape{-1}, "the axes to search, in row-major order"},
                     {"select_last_index", false, "of equal ones, take the last"}});
  table.with(options);
}

}  // namespace mlasim::afe::rows
