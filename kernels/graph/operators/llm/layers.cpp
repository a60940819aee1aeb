// What a language model does to each token by itself, between its matrices.

#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/llm/llm.hpp"
#include "kernels/graph/operators/rules.hpp"

namespace mlasim::operators {
namespace {

using namespace compose;
using enum ElementType;

void require_float_operands(const Expansion& node) {
  for (std::size_t i = 0; node.has(i); ++i) {
    require_type(node.node().op->inputs[i], node.info(i).type, {kBfloat16, kFloat16, kFloat32});
  }
  require_rank(node.node().op->inputs.front(), node.info(0), 2);
}

Exprs rms_norm(const Expansion& node) {
  require_float_operands(node);
  const Expr x = node.operand(0);
  const Expr gain = node.operand(1);
  require(gain.shape() == Shape{x.extent(1)}, "the gain is {}, but there are {} channels",
          to_string(gain.shape()), x.extent(1));
  const Expr factor =
      rsqrt(mean(binary(Binary::kMul, x, x, kFloat32), {1}) + node.get<double>("epsilon"));
  return {binary(Binary::kMul, binary(Binary::kMul, x, factor, x.type()), gain, x.type())};
}

Exprs rotary(const Expansion& node) {
  require_float_operands(node);
  const Expr x = node.operand(0);
  const Shape& angles = node.info(1).shape;
  require(angles.size() == 2 && angles == node.info(2).shape && angles.front() == x.extent(0) &&
              x.extent(1) % (2 * angles.back()) == 0,
          "cosines of {} and sines of {} do not suit heads that make up {}", to_string(angles),
          to_string(node.info(2).shape), to_string(x.shape()));
  const std::int64_t half = angles.back();
  const Expr heads = reshape(x, {x.extent(0), -1, 2 * half});
  const Expr cos = unsqueeze(node.operand(1), {1});
  const Expr sin = unsqueeze(node.operand(2), {1});
  const auto turned = [&](std::int64_t first, const Expr& factor) {
    return binary(Binary::kMul, slice_axis(heads, 2, first, half), factor, kFloat32);
  };
  const Exprs halves = {binary(Binary::kSub, turned(0, cos), turned(half, sin), x.type()),
                        binary(Binary::kAdd, turned(half, cos), turned(0, sin), x.type())};
  return {reshape(concat(halves, 2), x.shape())};
}

Exprs gate(const Expansion& node) {
  require_float_operands(node);
  const Expr up = node.operand(1);
  require(up.shape() == node.info(0).shape, "the gate is {}, but what it gates is {}",
          to_string(node.info(0).shape), to_string(up.shape()));
  const Expr x = widened(node.operand(0));
  return {binary(Binary::kMul, x * sigmoid(x), up, up.type())};
}

}  // namespace

std::vector<Operator> llm_layers() {
  constexpr auto kFloats = "bfloat16, float16, float32";
  return {
      {.name = "llm.rms_norm",
       .summary = "Each row over its root mean square, times a gain for each channel.",
       .inputs = {"x", "gain"},
       .attributes = {{"epsilon", 1e-5, "added to the mean square"}},
       .expansion = rms_norm,
       .types = kFloats},
      {.name = "llm.rotary",
       .summary = "Turns channel i of each head's first half with channel i of its second, by "
                  "the token's angle i.",
       .inputs = {"x", "cos", "sin"},
       .expansion = rotary,
       .types = kFloats},
      {.name = "llm.gate",
       .summary = "gate x sigmoid(gate) x up.",
       .inputs = {"gate", "up"},
       .expansion = gate,
       .types = kFloats},
  };
}

}  // namespace mlasim::operators
