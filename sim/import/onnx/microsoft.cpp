// ONNX Runtime's fused float operators, of domain com.microsoft, taken apart into ONNX's own.

#include "kernels/graph/operators/onnx/geometry.hpp"
#include "sim/import/onnx/step.hpp"

namespace mlasim::onnx {
namespace {

using enum ElementType;

/// Applies operators on behalf of one step, whose name the results between them start with.
struct Parts {
  Builder& builder;
  const Step& step;

  Value operator()(const std::string& op, Operands inputs, Attributes attributes = {}) const {
    return call(builder, op, std::move(inputs), step.name() + "/" + op, std::move(attributes));
  }
  Value last(const std::string& op, Operands inputs, Attributes attributes = {}) const {
    return call(builder, op, std::move(inputs), step.name(), std::move(attributes));
  }
  /// `x` plus the step's input at `position`, if it has that.
  Value plus(const Value& x, std::size_t position) const {
    return step.has(position) ? (*this)("Add", {x, step.input(position)}) : x;
  }
  Value cast(const Value& x, ElementType type) const {
    return (*this)("Cast", {x}, {{"to", operators::onnx::number_of(type)}});
  }
  Values split(const Value& x, const Shape& sizes) const {
    Step inner{"Split",
               {x, list_value(sizes)},
               {{"axis", std::int64_t{-1}}},
               std::vector(sizes.size(), step.name() + "/part")};
    return translate(builder, inner);
  }
};

/// first, first + 1, ... for each sample of `like`, which is [batch, steps, ...].
Value positions_from(const Parts& parts, const Value& first, const Value& like) {
  const Value steps = parts("Add", {list_value(plain_order(like.extent(1))), first});
  return parts("Expand", {steps, list_value({like.extent(0), like.extent(1)})});
}

Values biased_gelu(Builder& builder, Step& step) {
  const Parts parts{builder, step};
  return {parts.last("Gelu", {parts.plus(step.input(0), 1)},
                     {{"approximate", std::string(step.op == "FastGelu" ? "tanh" : "none")}})};
}

Values quick_gelu(Builder& builder, Step& step) {
  return {call(builder, "Swish", {step.input(0)}, step.name(),
               {{"alpha", step.find<double>("alpha").value_or(1.702)}})};
}

Values rms_norm(Builder& builder, Step& step) {
  return {call(builder, "RMSNormalization", step.inputs, step.name(), step.attributes)};
}

Attributes epsilon_of(const Step& step) {
  return {{"epsilon", step.find<double>("epsilon").value_or(1e-12)}};
}

/// The second and third outputs are statistics for training, which no model reads.
Values skip_norm(Builder& builder, Step& step) {
  const Parts parts{builder, step};
  const bool centres = step.op == "SkipLayerNormalization";
  const Value sum = parts.plus(parts.plus(step.input(0), 1), centres ? 4 : 3);
  const Value y = centres ? parts.last("LayerNormalization", {sum, step.input(2), step.optional(3)},
                                       epsilon_of(step))
                          : parts.last("RMSNormalization", {sum, step.input(2)}, epsilon_of(step));
  return {y, empty_value(kFloat32, {0}), empty_value(kFloat32, {0}), sum};
}

Values embedding_norm(Builder& builder, Step& step) {
  const Parts parts{builder, step};
  const Value& words = step.input(0);
  const Value places = step.optional(8).value_or(list_value(plain_order(words.extent(1))));
  Value sum = parts(
      "Add", {parts("Gather", {step.input(2), words}), parts("Gather", {step.input(3), places})});
  if (step.has(1)) sum = parts("Add", {sum, parts("Gather", {step.input(4), step.input(1)})});
  const Value lengths =
      step.has(7)
          ? parts("ReduceSum", {step.input(7), list_value({1})}, {{"keepdims", std::int64_t{0}}})
          : parts("Expand", {scalar_value(kInt32, 0), list_value({words.extent(0)})});
  return {parts.last("LayerNormalization", {sum, step.input(5), step.input(6)}, epsilon_of(step)),
          lengths, sum};
}

Values fused_product(Builder& builder, Step& step) {
  const auto operand = [&](std::size_t position, const char* of_batch, const char* key) {
    Shape order = plain_order(step.input(position).rank());
    // The first axis is then the matrices' rows.
    if (step.integer(of_batch, 0) != 0) {
      require(order.size() >= 3, "{} needs 3 axes or more", of_batch);
      std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    }
    if (step.integer(key, 0) != 0 && order.size() >= 2) {
      std::swap(order[order.size() - 2], order.back());
    }
    return builder.transposed(step.input(position), order);
  };
  const Parts parts{builder, step};
  const Operands operands = {operand(0, "transBatchA", "transA"),
                             operand(1, "transBatchB", "transB")};
  const double alpha = step.find<double>("alpha").value_or(1);
  if (alpha == 1) return {parts.last("MatMul", operands)};
  return {parts.last("Mul", {parts("MatMul", operands), scalar_value(step.input(0).type, alpha)})};
}

/// FusedConv and FusedGemm.
Values with_activation(Builder& builder, Step& step) {
  const std::string activation = step.take<std::string>("activation").value_or("Identity");
  const auto listed =
      step.take<std::vector<double>>("activation_params").value_or(std::vector<double>{});
  Attributes attributes;
  if (const auto alpha = step.take<double>("activation_alpha")) attributes["alpha"] = *alpha;
  if (const auto beta = step.take<double>("activation_beta")) attributes["beta"] = *beta;
  const Parts parts{builder, step};
  const Value product = parts(step.op == "FusedConv" ? "Conv" : "Gemm",
                              {step.input(0), step.input(1), step.optional(2)}, step.attributes);
  Operands operands = {parts.plus(product, 3)};
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (activation == "Clip") {
      operands.emplace_back(scalar_value(product.type, listed[i]));
    } else {
      attributes[i == 0 ? "alpha" : "beta"] = listed[i];
    }
  }
  return {parts.last(activation, operands, attributes)};
}

/// What is added to the scores: input `bias`, and a large negative number where input `mask`, which
/// is a length for each sample or a flag for each key, hides a key.
std::optional<Value> score_bias(const Parts& parts, std::size_t mask, std::size_t bias,
                                std::int64_t keys) {
  if (!parts.step.has(mask)) return parts.step.optional(bias);
  const Value& x = parts.step.input(0);
  const Value& given = parts.step.input(mask);
  const Value shown =
      given.rank() == 1
          ? parts("Less", {list_value(plain_order(keys)),
                           parts.builder.reshaped(parts.cast(given, kInt64), {x.extent(0), 1})})
          : parts.cast(given, kBool);
  const double hidden = parts.step.find<double>("mask_filter_value").value_or(-10000);
  const Value by_sample = parts.builder.reshaped(
      shown, {x.extent(0), 1, shown.rank() == 3 ? shown.extent(1) : 1, keys});
  return parts.plus(
      parts("Where", {by_sample, scalar_value(x.type, 0), scalar_value(x.type, hidden)}), bias);
}

/// ONNX's Attention, with the step's heads and scale.
Values attend(Builder& builder, const Step& step, Operands inputs, Attributes attributes) {
  const std::int64_t heads = step.integer("num_heads", 0);
  attributes["q_num_heads"] = heads;
  attributes["kv_num_heads"] = step.integer("kv_num_heads", heads);
  attributes.try_emplace("is_causal", step.integer("unidirectional", 0));
  if (const double scale = step.find<double>("scale").value_or(0); scale != 0) {
    attributes["scale"] = scale;
  }
  Step inner{"Attention", std::move(inputs), std::move(attributes), step.outputs};
  inner.outputs.resize(std::min<std::size_t>(inner.outputs.size(), 3));
  return translate(builder, inner);
}

/// Attention and QAttention, whose first product makes the queries, keys and values.
Values projected_attention(Builder& builder, Step& step) {
  const bool quantized = step.op == "QAttention";
  require(
      !step.has(quantized ? 8 : 4) && step.outputs.size() == 1 && step.integer("do_rotary", 0) == 0,
      "a past, a present and do_rotary are not supported");
  const Parts parts{builder, step};
  const auto zero_point = [&](std::size_t operand) {
    return step.optional(6 + operand).value_or(scalar_value(step.input(operand).type, 0));
  };
  const Value all =
      parts.plus(quantized ? parts("QLinearMatMul", {step.input(0), step.input(3), zero_point(0),
                                                     step.input(1), step.input(4), zero_point(1)})
                           : parts("MatMul", {step.input(0), step.input(1)}),
                 2);
  step.inputs = {all, step.optional(quantized ? 5 : 3),
                 quantized ? std::nullopt : step.optional(5)};
  const Shape sizes = step.find<Shape>("qkv_hidden_sizes").value_or(Shape(3, all.extent(-1) / 3));
  require(sizes.size() == 3, "qkv_hidden_sizes needs three numbers");
  const Values qkv = parts.split(all, sizes);
  return attend(builder, step, {qkv[0], qkv[1], qkv[2], score_bias(parts, 1, 2, all.extent(1))},
                {});
}

Values multi_head_attention(Builder& builder, Step& step) {
  require(!step.has(8), "a cache that is shared with the present is not supported");
  const Parts parts{builder, step};
  Operands inputs = {step.input(0), step.input(1), step.input(2)};
  if (step.has(3)) {
    const std::int64_t width = step.input(0).extent(-1);
    const Values biases =
        parts.split(step.input(3), {width, width, step.input(3).size() - 2 * width});
    for (std::size_t i = 0; i < biases.size(); ++i) {
      if (inputs[i]->rank() == 3) inputs[i] = parts("Add", {inputs[i], biases[i]});
    }
  }
  const std::int64_t keys = step.input(1).extent(-2) + (step.has(6) ? step.input(6).extent(2) : 0);
  inputs.insert(inputs.end(), {score_bias(parts, 4, 5, keys), step.optional(6), step.optional(7)});
  return attend(builder, step, inputs, {});
}

Value rotated(const Parts& parts, const Value& x, const Value& positions, std::size_t cosines,
              std::int64_t heads, std::int64_t interleaved) {
  const Value& cache = parts.step.input(cosines);
  return parts("RotaryEmbedding", {x, cache, parts.step.input(cosines + 1), positions},
               {{"num_heads", heads},
                {"interleaved", interleaved},
                {"rotary_embedding_dim", 2 * cache.extent(-1)}});
}

Values rotary(Builder& builder, Step& step) {
  const Parts parts{builder, step};
  const Value& x = step.input(0);
  Value positions = step.input(1);
  if (positions.size() == 1) {
    positions =
        positions_from(parts, positions, x.rank() == 4 ? builder.transposed(x, {0, 2, 1, 3}) : x);
  }
  std::int64_t heads = step.integer("num_heads", 0);
  if (heads == 0) heads = x.extent(-1) / std::max<std::int64_t>(2 * step.input(2).extent(-1), 1);
  return {rotated(parts, x, positions, 2, heads, step.integer("interleaved", 0))};
}

Values grouped_attention(Builder& builder, Step& step) {
  const Parts parts{builder, step};
  const std::int64_t heads = step.integer("num_heads", 0);
  const std::int64_t shared = step.integer("kv_num_heads", 0);
  require(
      heads >= 1 && shared >= 1 && heads <= kMaxElements && shared <= heads && !step.has(9) &&
          !step.has(10) && !step.has(11) && step.integer("smooth_softmax", 0) <= 0,
      "it needs its heads, and takes no position_ids, attention_bias, head_sink or smooth_softmax");
  const Value& x = step.input(0);
  const std::int64_t size = x.extent(-1) / (heads + 2 * shared);
  Values qkv = step.has(1) ? Values{x, step.input(1), step.input(2)}
                           : parts.split(x, {heads * size, shared * size, shared * size});
  const std::int64_t past = step.has(3) ? step.input(3).extent(2) : 0;
  if (builder.can_settle(step.input(6))) {
    require(builder.integers(step.input(6)) == Shape{past + x.extent(1)},
            "a cache that is shared with the present is not supported");
  }
  if (step.integer("do_rotary", 0) != 0) {
    const Value positions = positions_from(parts, list_value({past}), x);
    const std::int64_t interleaved = step.integer("rotary_interleaved", 0);
    qkv[0] = rotated(parts, qkv[0], positions, 7, heads, interleaved);
    qkv[1] = rotated(parts, qkv[1], positions, 7, shared, interleaved);
  }
  const Value last_key =
      builder.reshaped(parts.cast(step.input(5), kInt64), {x.extent(0), 1, 1, 1});
  const Value shown = parts("LessOrEqual", {list_value(plain_order(past + x.extent(1))), last_key});
  const std::int64_t window = step.integer("local_window_size", -1);
  return attend(builder, step, {qkv[0], qkv[1], qkv[2], shown, step.optional(3), step.optional(4)},
                {{"is_causal", std::int64_t{1}},
                 {"softcap", step.find<double>("softcap").value_or(0)},
                 {"left_window_size", window > 0 ? window - 1 : -1}});
}

}  // namespace

std::span<const Translation> microsoft_translations() {
  static constexpr Translation kAll[] = {
      {"BiasGelu", biased_gelu},
      {"FastGelu", biased_gelu},
      {"QuickGelu", quick_gelu},
      {"SimplifiedLayerNormalization", rms_norm},
      {"SkipLayerNormalization", skip_norm},
      {"SkipSimplifiedLayerNormalization", skip_norm},
      {"EmbedLayerNormalization", embedding_norm},
      {"FusedMatMul", fused_product},
      {"FusedConv", with_activation},
      {"FusedGemm", with_activation},
      {"Attention", projected_attention},
      {"QAttention", projected_attention},
      {"MultiHeadAttention", multi_head_attention},
      {"GroupQueryAttention", grouped_attention},
      {"RotaryEmbedding", rotary},
  };
  return kAll;
}

}  // namespace mlasim::onnx
