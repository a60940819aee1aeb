// Softmax, the norms, and the losses that are made of them.

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

double epsilon_of(const Expansion& node) { return node.get<double>("epsilon"); }

Exprs soft_maximum(const Expansion& node) {
  return {softmax(float_operand(node), integer_of(node, "axis"))};
}

Expr log_probabilities(const Expr& x, std::int64_t axis) {
  const Shape axes = {x.axis(axis)};
  const Expr wide = widened(x);
  const Expr shifted = wide - reduce(Fold::kMax, wide, axes);
  return cast(shifted - log_sum_exp_from_peak(shifted, axes), x.type());
}

Exprs log_soft_maximum(const Expansion& node) {
  return {log_probabilities(float_operand(node), integer_of(node, "axis"))};
}

/// One value for each channel of `x`, to broadcast against it.
Expr by_channel(const Expansion& node, std::size_t position, const Expr& x) {
  const std::int64_t axis = is_set(node, "channels_last") || x.rank() < 2 ? x.rank() - 1 : 1;
  const Expr values = float_operand(node, position);
  require(values.shape() == Shape{x.extent(axis)}, "{} is {}, but there are {} channels",
          node.node().op->inputs[position], to_string(values.shape()), x.extent(axis));
  return along_axis(cast(values, x.type()), axis, x.rank());
}

/// The batch's own statistics replace the stored ones, which move toward them.
Exprs batch_norm_in_training(const Expansion& node, const Expr& x) {
  Shape axes = counting(0, x.rank());
  axes.erase(axes.begin() + x.axis(is_set(node, "channels_last") ? -1 : 1));
  const Expr centre = mean(x, axes);
  const Expr centred = x - centre;
  const Expr variance = mean(centred * centred, axes);
  const Expr y = centred * rsqrt(variance + epsilon_of(node)) * by_channel(node, 1, x) +
                 by_channel(node, 2, x);
  const auto moved = [&](std::size_t position, const Expr& now) {
    const double momentum = node.get<double>("momentum");
    const Expr mixed = by_channel(node, position, x) * momentum + now * (1 - momentum);
    return cast(reshape(mixed, {-1}), node.operand(position).type());
  };
  return as_asked(node, {cast(y, node.operand(0).type()), moved(3, centre), moved(4, variance)});
}

Exprs batch_norm(const Expansion& node) {
  const Expr x = widened(float_operand(node));
  if (is_set(node, "training_mode")) return batch_norm_in_training(node, x);
  const Expr factor = by_channel(node, 1, x) / sqrt(by_channel(node, 4, x) + epsilon_of(node));
  const Expr offset = by_channel(node, 2, x) - by_channel(node, 3, x) * factor;
  return {cast(bounded(node, x * factor + offset), node.operand(0).type())};
}

Exprs in_groups(const Expansion& node, std::optional<std::int64_t> count) {
  const Expr x = widened(float_operand(node));
  const bool last = is_set(node, "channels_last");
  const std::int64_t channels = x.extent(last ? -1 : 1);
  const std::int64_t groups = count.value_or(channels);
  require(groups >= 1 && channels % groups == 0, "{} channels do not make {} groups", channels,
          groups);
  const Expr grouped = last ? reshape(x, {x.extent(0), -1, groups, channels / groups})
                            : reshape(x, {x.extent(0), groups, channels / groups, -1});
  const Expr standard = standardize(grouped, {last ? 1 : 2, 3}, epsilon_of(node));
  const Expr y = reshape(standard, x.shape()) * by_channel(node, 1, x) + by_channel(node, 2, x);
  return {cast(y, node.operand(0).type())};
}

Exprs instance_norm(const Expansion& node) { return in_groups(node, std::nullopt); }
Exprs group_norm(const Expansion& node) { return in_groups(node, integer_of(node, "num_groups")); }

Shape trailing_axes(const Expansion& node, const Expr& x) {
  return counting(x.axis(integer_of(node, "axis")), x.rank());
}

Expr stretched(const Expansion& node, std::size_t position, const Expr& x) {
  Expr values = cast(float_operand(node, position), x.type());
  require(broadcast_shape(values.shape(), x.shape()) == x.shape(), "{} does not broadcast to {}",
          to_string(values.shape()), to_string(x.shape()));
  return values;
}

Exprs layer_norm(const Expansion& node) {
  const Expr x = widened(float_operand(node));
  const Shape axes = trailing_axes(node, x);
  Expr y = standardize(x, axes, epsilon_of(node)) * stretched(node, 1, x);
  if (node.has(2)) y = y + stretched(node, 2, x);
  y = cast(y, node.operand(0).type());
  if (node.declared_count() <= 1) return {y};
  const ElementType stash = type_numbered(integer_of(node, "stash_type"));
  const Expr centre = mean(x, axes);
  const Expr centred = x - centre;
  const Expr inverse = rsqrt(mean(centred * centred, axes) + epsilon_of(node));
  return as_asked(node, {y, cast(centre, stash), cast(inverse, stash)});
}

Exprs rms_norm(const Expansion& node) {
  const Expr x = widened(float_operand(node));
  const Expr y = rms_normalize(x, trailing_axes(node, x), epsilon_of(node)) * stretched(node, 1, x);
  return {cast(y, node.operand(1).type())};
}

Exprs lp_norm(const Expansion& node) {
  const Expr x = widened(float_operand(node));
  const Shape axes = {x.axis(integer_of(node, "axis"))};
  const std::int64_t p = integer_of(node, "p");
  require(p == 1 || p == 2, "p is {}, not 1 or 2", p);
  const Expr norm =
      p == 1 ? reduce(Fold::kSum, abs(x), axes) : sqrt(reduce(Fold::kSum, x * x, axes));
  return {cast(select(equal(norm, 0), 0, x / norm), node.operand(0).type())};
}

Exprs mean_variance_norm(const Expansion& node) {
  const Expr x = widened(float_operand(node));
  Shape axes = resolved_axes(node.get<Shape>("axes"), x.rank());
  std::ranges::sort(axes);
  const Expr centred = x - mean(x, axes);
  const Expr deviation = sqrt(mean(centred * centred, axes));
  return {cast(centred / (deviation + epsilon_of(node)), node.operand(0).type())};
}

Exprs response_norm(const Expansion& node) {
  const std::int64_t size = integer_of(node, "size");
  require(size >= 1, "size is {}", size);
  const Expr y = local_response_norm(image_of(node, float_operand(node)), (size - 1) / 2, size / 2,
                                     node.get<double>("bias"), node.get<double>("alpha") / size,
                                     node.get<double>("beta"));
  return {laid_out(node, y)};
}

Expr likelihood_loss(const Expansion& node, const Expr& logarithms) {
  const Expr x = widened(logarithms);
  const Expr target = node.operand(1);
  const Expr picked = squeeze(take_along(x, unsqueeze(target, {1}), 1, OutOfRange::kClamp), {1});
  Expr weights = node.has(2) ? take(cast(node.operand(2), x.type()), target, 0, OutOfRange::kClamp)
                             : full(node.graph(), x.type(), target.shape(), 1);
  Expr losses = -picked * weights;
  if (node.given("ignore_index")) {
    const Expr ignored = equal(target, integer_of(node, "ignore_index"));
    weights = select(ignored, 0, weights);
    losses = select(ignored, 0, losses);
  }
  const auto total = [](const Expr& terms) {
    return reshape(reduce(Fold::kSum, reshape(terms, {-1}), {0}), {});
  };
  if (!says(node, "reduction", "none")) losses = total(losses);
  if (says(node, "reduction", "mean")) losses = losses / total(weights);
  return cast(losses, logarithms.type());
}

Exprs negative_log_likelihood(const Expansion& node) {
  return {likelihood_loss(node, float_operand(node))};
}

Exprs cross_entropy(const Expansion& node) {
  const Expr logarithms = log_probabilities(float_operand(node), 1);
  return as_asked(node, {likelihood_loss(node, logarithms), logarithms});
}

}  // namespace

Rows normalization_rows() {
  static constexpr std::array kReductions = {"mean", "sum", "none"};
  const AttributeDefinition epsilon = real("epsilon", 1e-5, "added to the variance");
  const AttributeDefinition stash =
      integer_attribute("stash_type", 1, "the type of the statistics that are results");
  const AttributeDefinition layout = channels_last_attribute();
  const AttributeDefinitions of_loss = {
      word("reduction", kReductions, "how the losses are combined"),
      optional_attribute("ignore_index", std::int64_t{}, "a target that does not count")};
  return {
      row("onnx.Softmax", "e^x over its sum along an axis", "input", kFloats, soft_maximum,
          {axis_attribute(-1)}),
      row("onnx.LogSoftmax", "the logarithm of Softmax", "input", kFloats, log_soft_maximum,
          {axis_attribute(-1)}),
      row("onnx.BatchNormalization", "standardizes each channel by stored statistics",
          "X scale B input_mean input_var", kFloats, batch_norm,
          joined({{epsilon, layout, flag("training_mode", false, "use the batch's statistics"),
                   real("momentum", 0.9, "the stored statistics' share of the new ones")},
                  bound_attributes()})),
      row("onnx.InstanceNormalization", "standardizes each channel of each sample", "input scale B",
          kFloats, instance_norm, {epsilon, layout}),
      row("onnx.GroupNormalization", "standardizes groups of channels of each sample",
          "X scale bias", kFloats, group_norm,
          {required_attribute("num_groups", std::int64_t{}, "how many"), epsilon, stash, layout}),
      row("onnx.LayerNormalization", "standardizes over the axes from one on", "X Scale B?",
          kFloats, layer_norm, {axis_attribute(-1), epsilon, stash}),
      row("onnx.RMSNormalization", "divides by the root mean square of the axes from one on",
          "X scale", kFloats, rms_norm, {axis_attribute(-1), epsilon, stash}),
      row("onnx.LpNormalization", "divides by the norm along an axis", "input", kFloats, lp_norm,
          {axis_attribute(-1), integer_attribute("p", 2, "which norm: 1 or 2")}),
      row("onnx.MeanVarianceNormalization", "standardizes over axes", "X", kFloats,
          mean_variance_norm,
          {{"axes", Shape{0, 2, 3}, "the axes"}, real("epsilon", 1e-9, "added to the deviation")}),
      row("onnx.LRN", "divides by (bias + alpha x the mean square of nearby channels)^beta", "X",
          kFloats, response_norm,
          {integer_attribute("size", 1, "how many channels"),
           real("alpha", 1e-4, "the formula's alpha"), real("beta", 0.75, "the formula's beta"),
           real("bias", 1, "the formula's bias"), layout}),
      row("onnx.NegativeLogLikelihoodLoss", "minus the input at each target",
          "input target weight?", kFloats, negative_log_likelihood, of_loss),
      row("onnx.SoftmaxCrossEntropyLoss", "minus LogSoftmax at each label",
          "scores labels weights?", kFloats, cross_entropy, of_loss),
  };
}

}  // namespace mlasim::operators::onnx
