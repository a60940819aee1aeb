// The key-value cache, and attention over it. A cache is [heads, positions, channels]. One of
// mxint8 has a float32 scale for each head and position.

#include <cmath>

#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/llm/llm.hpp"
#include "kernels/graph/operators/rules.hpp"

namespace mlasim::operators {
namespace {

using namespace compose;
using enum ElementType;

/// Positions are compared as float32, which has 24 bits, and the mask needs one of them.
constexpr std::int64_t kMostPositions = 1 << 23;

/// The scales of the cache that is operand `position`, which are operand `scales` if it has any.
std::optional<Expr> checked_cache(const Expansion& node, std::size_t position, std::size_t scales) {
  const GraphTensor& cache = node.info(position);
  require_rank("a cache", cache, 3);
  require_type("a cache", cache.type, {kBfloat16, kFloat16, kFloat32, kMxInt8});
  require(cache.shape[1] <= kMostPositions, "a cache has {} positions, but the limit is {}",
          cache.shape[1], kMostPositions);
  require(node.has(scales) == (cache.type == kMxInt8),
          "a cache has scales if it is mxint8, and only then");
  if (!node.has(scales)) return std::nullopt;
  const Shape wanted{cache.shape[0], cache.shape[1]};
  require_type("a cache's scales", node.info(scales).type, {kFloat32});
  require(node.info(scales).shape == wanted, "a cache's scales are {}, but must be {}",
          to_string(node.info(scales).shape), to_string(wanted));
  return node.operand(scales);
}

void check_tokens(const GraphTensor& x, const GraphTensor& positions) {
  require_rank("the input", x, 2);
  require_type("the input", x.type, {kBfloat16, kFloat16, kFloat32});
  require_type("the positions", positions.type, {kInt32});
  require(positions.shape == Shape{x.shape.front()},
          "the positions are {}, but there are {} tokens", to_string(positions.shape),
          x.shape.front());
}

Exprs store(const Expansion& node) {
  const std::optional<Expr> scales = checked_cache(node, 0, 3);
  check_tokens(node.info(1), node.info(2));
  const Expr cache = node.operand(0);
  const std::int64_t heads = cache.extent(0);
  const std::int64_t length = cache.extent(1);
  require(node.info(1).shape.back() == heads * cache.extent(2),
          "a token has {} channels, but the cache is {}", node.info(1).shape.back(),
          to_string(cache.shape()));

  const Expr positions = unsqueeze(clamp(node.operand(2), 0, length - 1), {1});
  const Expr indices = reshape(positions + iota(node.graph(), kInt32, heads) * length, {-1});
  const auto stored = [&](const Expr& table, const Expr& rows) {
    return reshape(scatter_rows(reshape(table, {heads * length, -1}), indices, rows),
                   table.shape());
  };
  const Expr rows = reshape(node.operand(1), {-1, cache.extent(2)});
  if (!scales) return {stored(cache, cast(rows, cache.type()))};
  const Expr greatest = widened(reduce(Fold::kMax, abs(rows), {1}));
  const Expr scale = maximum(greatest * (MatrixForm::kMxInt8Factor / greatest_of(kInt8)),
                             std::numeric_limits<float>::min());
  return {stored(cache, binary(Binary::kDivide, rows, scale, kMxInt8)), stored(*scales, scale)};
}

/// The heads that share keys make one matrix, which has a row for each token and each of them.
class Attention {
 public:
  explicit Attention(const Expansion& node)
      : keys_(node.operand(1)),
        values_(node.operand(2)),
        key_scales_(checked_cache(node, 1, 4)),
        value_scales_(checked_cache(node, 2, 5)),
        heads_(keys_.extent(0)),
        depth_(keys_.extent(2)) {
    check_tokens(node.info(0), node.info(3));
    require(keys_.shape() == values_.shape(), "the keys are {}, but the values are {}",
            to_string(keys_.shape()), to_string(values_.shape()));
    require(node.info(0).shape.back() % (heads_ * depth_) == 0,
            "a query has {} channels, which is no multiple of {} heads of {}",
            node.info(0).shape.back(), heads_, depth_);
  }

  /// Tokens go in blocks, so that the scores stay small, and early ones read few keys.
  Expr of(const Expr& queries, const Expr& positions, std::int64_t past) const {
    constexpr std::int64_t kMostScores = 1 << 20;
    const std::int64_t tokens = queries.extent(0);
    const std::int64_t sharers = queries.extent(1) / heads_ / depth_;
    const auto keys_before = [&](std::int64_t token) {
      return std::min(past + token, keys_.extent(1));
    };
    const Expr rows =
        reshape(transpose(reshape(queries, {tokens, heads_, -1}), {1, 0, 2}), {heads_, -1, depth_});
    Expr horizons = (cast(positions, kFloat32) + 0.5) * kFar;
    if (tokens > 1) horizons = repeat(horizons, 0, sharers);
    const std::int64_t block =
        std::max<std::int64_t>(kMostScores / (heads_ * sharers * keys_before(tokens)), 1);
    Exprs blocks;
    for (std::int64_t first = 0; first < tokens; first += block) {
      const std::int64_t count = std::min(block, tokens - first);
      const Shape scores{heads_, count * sharers, keys_before(first + count)};
      const Expr mixed = attend(
          slice_axis(rows, 1, first * sharers, count * sharers),
          view(unsqueeze(horizons, {1}), scores, {0, tokens > 1 ? 1 : 0, 0}, first * sharers));
      blocks.push_back(transpose(reshape(mixed, {heads_, count, -1}), {1, 0, 2}));
    }
    return reshape(concat(blocks, 0), queries.shape());
  }

 private:
  /// (position + 1/2 - key) x kFar is above any score for a key that is seen, and below any for one
  /// that is not. So the mask takes two vector instructions, where a select would take five.
  static constexpr double kFar = 0x1p100;

  /// `horizons` has the shape of the scores.
  Expr attend(const Expr& rows, const Expr& horizons) const {
    const std::int64_t length = horizons.extent(2);
    const auto product = [&](const Expr& a, const Expr& cache, bool transposed) {
      return apply_as("core.matmul", {a, slice_axis(cache, 1, 0, length)},
                      {{"transposed", transposed}}, kFloat32);
    };
    const auto for_each_score = [&](const Expr& scales) {
      return view(unsqueeze(scales, {1}), horizons.shape(), {scales.extent(1), 0, 1});
    };
    Expr scores = product(rows, keys_, true);
    if (key_scales_) scores = scores * for_each_score(*key_scales_);
    scores = minimum(scores, horizons - iota(rows.graph(), kFloat32, length) * kFar);

    const Expr distance = scores - reduce(Fold::kMax, scores, {2});
    Expr weights = cast(exp(distance * (1 / std::sqrt(static_cast<double>(depth_)))), rows.type());
    const Expr total = reduce(Fold::kSum, weights, {2}, kFloat32);
    if (value_scales_) {
      weights = binary(Binary::kMul, weights, for_each_score(*value_scales_), rows.type());
    }
    return binary(Binary::kDivide, product(weights, values_, false), total, rows.type());
  }

  Expr keys_;
  Expr values_;
  std::optional<Expr> key_scales_;
  std::optional<Expr> value_scales_;
  std::int64_t heads_;
  std::int64_t depth_;
};

Exprs attention(const Expansion& node) {
  const std::int64_t past = node.given("past") ? node.get<std::int64_t>("past") : kMostPositions;
  require(past >= 0 && past <= kMostPositions, "'past' must be from 0 to {}, not {}",
          kMostPositions, past);
  return {Attention(node).of(node.operand(0), node.operand(3), past)};
}

}  // namespace

std::vector<Operator> llm_attention() {
  return {
      {.name = "llm.store",
       .summary = "A cache with each token's heads at its position, which is clamped. For a cache "
                  "of mxint8, its scales too.",
       .inputs = {"cache", "x", "positions", "scales?"},
       .expansion = store,
       .types = "bfloat16, float16, float32, mxint8"},
      {.name = "llm.attention",
       .summary = "Scaled dot-product attention with grouped heads, over caches up to each token's "
                  "position.",
       .inputs = {"queries", "keys", "values", "positions", "key_scales?", "value_scales?"},
       .attributes = {optional_attribute("past", std::int64_t{0},
                                         "token t sees no key after past + t, so none is read")},
       .expansion = attention,
       .types = "bfloat16, float16, float32"},
  };
}

}  // namespace mlasim::operators
