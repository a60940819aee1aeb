// Attention and rotary position embedding, as single operators.

#include <cmath>
#include <limits>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();

/// [batch, heads, steps, size], from that or from [batch, steps, heads x size].
Expr by_head(const Expansion& node, const Expr& x, std::string_view heads) {
  if (x.rank() == 4) return x;
  require(x.rank() == 3 && node.given(heads) && integer_of(node, heads) > 0,
          "an input of {} needs four axes, or three and {}", to_string(x.shape()), heads);
  return transpose(reshape(x, {x.extent(0), x.extent(1), integer_of(node, heads), -1}),
                   {0, 2, 1, 3});
}

Expr by_step(const Expr& x) {
  return reshape(transpose(x, {0, 2, 1, 3}), {x.extent(0), x.extent(2), -1});
}

/// Keys or values, after those of the past.
Expr with_past(const Expansion& node, std::size_t position) {
  Expr present = by_head(node, node.operand(position), "kv_num_heads");
  const std::optional<Expr> past = optional_operand(node, position + 3);
  return past ? concat({*past, present}, 2) : present;
}

/// Whether each query may see each key, by their positions. Nothing if all may.
std::optional<Expr> visible(const Expansion& node, std::int64_t queries, std::int64_t keys) {
  const Expr key = iota(node.graph(), kInt32, keys);
  Expr query = reshape(iota(node.graph(), kInt32, queries), {-1, 1});
  std::optional<Expr> allowed;
  const auto also = [&](const Expr& more) { allowed = allowed ? *allowed & more : more; };
  if (const auto past = optional_operand(node, 4)) query = query + past->extent(2);
  if (const auto given = optional_operand(node, 6)) {
    const Expr lengths = reshape(cast(*given, kInt32), {-1, 1, 1, 1});
    query = query + lengths - queries;
    also(key < lengths);
  }
  if (is_set(node, "is_causal")) also(key <= query);
  if (const auto left = integer_of(node, "left_window_size"); left >= 0) also(query - key <= left);
  if (const auto right = integer_of(node, "right_window_size"); right >= 0) {
    also(key - query <= right);
  }
  return allowed;
}

/// What is added to the scores. Nothing if they are left alone.
std::optional<Expr> bias_of(const Expansion& node, const Expr& scores) {
  const Expr zero = scalar(node.graph(), scores.type(), 0);
  std::optional<Expr> bias = optional_operand(node, 3);
  if (bias) {
    bias = bias->type() == kBool ? select(*bias, zero, kHidden) : cast(*bias, scores.type());
    Shape after(bias->rank());
    if (!after.empty()) after.back() = scores.extent(-1) - bias->extent(-1);
    bias = pad(*bias, Shape(after.size()), after, kHidden);
  }
  const std::optional<Expr> allowed = visible(node, scores.extent(-2), scores.extent(-1));
  return allowed ? select(*allowed, bias.value_or(zero), kHidden) : bias;
}

Exprs attention(const Expansion& node) {
  const Expr input = float_operand(node);
  const Expr q = by_head(node, input, "q_num_heads");
  const Expr k = with_past(node, 1);
  const Expr v = with_past(node, 2);
  require(q.extent(1) % k.extent(1) == 0, "{} heads of queries cannot share {} of keys",
          q.extent(1), k.extent(1));
  // The heads that share their keys are more rows of one product.
  const auto times = [&](const Expr& a, const Expr& b, bool transposed) {
    const Expr rows = reshape(a, {q.extent(0), k.extent(1), -1, a.extent(-1)});
    return reshape(matmul(rows, b, product_for(a.type()), transposed),
                   {q.extent(0), q.extent(1), q.extent(2), -1});
  };
  Expr scores = times(q, k, true) * (node.given("scale") ? node.get<double>("scale")
                                                         : 1 / std::sqrt(q.extent(3) * 1.0));
  Exprs stages = {scores};
  if (const double cap = node.get<double>("softcap"); cap > 0) scores = tanh(scores / cap) * cap;
  stages.push_back(scores);
  const std::optional<Expr> bias = bias_of(node, scores);
  stages.push_back(bias ? scores + *bias : scores);
  Expr weights = softmax(stages.back(), -1);
  if (bias && bias->rank() > 0) {
    weights = select(equal(reduce(Fold::kMax, *bias, {bias->rank() - 1}), kHidden), 0, weights);
  }
  stages.push_back(weights);

  const Expr y = cast(times(cast(weights, v.type()), v, false), input.type());
  const std::int64_t stage = integer_of(node, "qk_matmul_output_mode");
  require(stage >= 0 && stage < std::ssize(stages), "qk_matmul_output_mode is {}", stage);
  return as_asked(node,
                  {input.rank() == 3 ? by_step(y) : y, k, v, cast(stages[stage], input.type())});
}

Exprs rotary(const Expansion& node) {
  const Expr input = float_operand(node);
  require(input.rank() == 4 || (input.rank() == 3 && node.given("num_heads")),
          "X of {} needs four axes, or three and num_heads", to_string(input.shape()));
  const Expr x = widened(input.rank() == 4 ? input
                                           : reshape(input, {input.extent(0), input.extent(1),
                                                             integer_of(node, "num_heads"), -1}));
  const std::int64_t stated = integer_of(node, "rotary_embedding_dim");
  const std::int64_t half = (stated == 0 ? x.extent(3) : stated) / 2;
  const auto angles = [&](std::size_t position) {
    Expr cache = node.operand(position);
    if (node.has(3)) cache = take(cache, node.operand(3), 0, OutOfRange::kClamp);
    return unsqueeze(cast(slice_axis(cache, -1, 0, half), x.type()), {input.rank() == 4 ? 1 : 2});
  };
  const Expr c = angles(1);
  const Expr s = angles(2);
  const bool interleaved = is_set(node, "interleaved");
  const Expr a = slice_axis(x, 3, 0, half, interleaved ? 2 : 1);
  const Expr b = slice_axis(x, 3, interleaved ? 1 : half, half, interleaved ? 2 : 1);
  Exprs parts = {c * a - s * b, s * a + c * b};
  if (interleaved) parts = {reshape(stack(parts, -1), {x.extent(0), x.extent(1), x.extent(2), -1})};
  if (2 * half < x.extent(3)) parts.push_back(slice_axis(x, 3, 2 * half, x.extent(3) - 2 * half));
  return {cast(reshape(concat(parts, 3), input.shape()), input.type())};
}

}  // namespace

Rows attention_rows() {
  const auto heads = [](std::string_view name) {
    return optional_attribute(name, std::int64_t{}, "heads, for inputs of three axes");
  };
  return {
      row("onnx.Attention", "softmax(scale Q K' + mask) V, for each head",
          "Q K V attn_mask? past_key? past_value? nonpad_kv_seqlen?", kFloats, attention,
          {heads("q_num_heads"), heads("kv_num_heads"),
           flag("is_causal", false, "a query sees no later key"),
           integer_attribute("left_window_size", -1, "how far back a query sees; -1 for no limit"),
           integer_attribute("right_window_size", -1,
                             "how far ahead a query sees; -1 for no limit"),
           optional_attribute("scale", 0.0, "one over the root of a head's size by default"),
           real("softcap", 0, "if positive, scores become softcap tanh(score / softcap)"),
           integer_attribute("softmax_precision", 1, "has no effect: it is float32 or more"),
           integer_attribute(
               "qk_matmul_output_mode", 0,
               "the fourth result: scores (0), capped (1), masked (2) or weights (3)")}),
      row("onnx.RotaryEmbedding", "turns pairs of features by their position's angles",
          "X cos_cache sin_cache position_ids?", kFloats, rotary,
          {heads("num_heads"), flag("interleaved", false, "pairs are neighbours, not halves"),
           integer_attribute("rotary_embedding_dim", 0, "how many features turn; 0 for all")}),
  };
}

}  // namespace mlasim::operators::onnx
