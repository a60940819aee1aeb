// The operators that hold a language model's weights.

#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/operators/llm/llm.hpp"
#include "kernels/graph/operators/rules.hpp"

namespace mlasim::operators {
namespace {

using namespace compose;
using enum ElementType;

Shape linear_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& x = operand(graph, node, 0);
  require_rank("the input", x, 2);
  require_type("the input", x.type, {kBfloat16, kFloat16, kFloat32});
  require_type("the result", result.type, {kBfloat16, kFloat16, kFloat32});
  const MatrixForm form = matrix_form_of(graph, node);
  require(x.shape.back() == form.columns, "{} input channels, but the weights have {}",
          x.shape.back(), form.columns);
  return {x.shape.front(), form.rows};
}

std::int64_t linear_macs(const Graph& graph, const Node& node) {
  return operand(graph, node, 0).shape.back();
}

/// Rows of nibbles, each times its group's step.
Expr stepped(const Expr& bytes, const Expr& steps) {
  const Expr to_top = constant(bytes.graph(), Tensor::of_integers(kInt32, {2}, Shape{28, 24}));
  const Expr nibbles = (cast(unsqueeze(bytes, {-1}), kInt32) << to_top) >> 28;
  const Expr groups = reshape(nibbles, {steps.extent(0), steps.extent(1), -1});
  const Expr products = binary(Binary::kMul, groups, unsqueeze(steps, {-1}), kInt32);
  return reshape(cast(products, kInt8, ResultOverflow::kSaturate), {bytes.extent(0), -1});
}

Exprs embedding(const Expansion& node) {
  require_rank("the list of tokens", node.info(0), 1);
  require_type("the list of tokens", node.info(0).type, {kInt32});
  const MatrixForm form = matrix_form_of(node.outer(), node.node());
  const ElementType type = node.declared().type.value_or(kBfloat16);
  require_type("the result", type, {kBfloat16, kFloat16, kFloat32});
  const Expr ids = clamp(node.operand(0), 0, form.rows - 1);
  Expr rows = gather_rows(node.operand(1), ids);
  if (!form.is_scaled) return {cast(rows, type)};
  if (form.group > 0) rows = stepped(rows, gather_rows(node.operand(3), ids));
  return {binary(Binary::kMul, cast(rows, kFloat32), gather_rows(node.operand(2), ids), type)};
}

}  // namespace

MatrixForm matrix_form_of(const Graph& graph, const Node& node) {
  const GraphTensor& weights = operand(graph, node, 1);
  require_rank("the weights", weights, 2);
  require_type("the weights", weights.type, {kBfloat16, kFloat16, kFloat32, kInt8, kUint8});
  const bool has_nibbles = weights.type == kUint8;
  MatrixForm form{weights.shape.front(), weights.shape.back() * (has_nibbles ? 2 : 1),
                  !is_float(weights.type)};
  const std::size_t extras = has_nibbles ? 2 : form.is_scaled ? 1 : 0;
  require(
      node.inputs.size() == 2 + extras, "weights of {} take {}", name_of(weights.type),
      std::array{"neither scales nor steps", "scales, but no steps", "scales and steps"}[extras]);
  if (!form.is_scaled) return form;

  const GraphTensor& scales = operand(graph, node, 2);
  require_type("the scales", scales.type, {kFloat32});
  require(scales.shape == Shape{form.rows, 1}, "the scales are {}, but must be [{},1]",
          to_string(scales.shape), form.rows);
  if (!has_nibbles) return form;

  const GraphTensor& steps = operand(graph, node, 3);
  require_type("the steps", steps.type, {kInt8});
  require_rank("the steps", steps, 2);
  require(steps.shape.front() == form.rows && weights.shape.back() % steps.shape.back() == 0,
          "the steps are {}, which does not cut {} rows of {} bytes into equal groups",
          to_string(steps.shape), form.rows, weights.shape.back());
  form.group = form.columns / steps.shape.back();
  return form;
}

std::vector<Operator> llm_weights() {
  return {
      {.name = "llm.linear",
       .summary = "Multiplies each row by a constant matrix of floats, of int8 with a scale for "
                  "each output, or of packed int4 with a step for each group too.",
       .inputs = {"x", "weights", "scales?", "steps?"},
       .shape_rule = linear_shape,
       .mac_rule = linear_macs,
       .types = "bfloat16, float16, float32",
       .fixed = {"weights", "scales", "steps"}},
      {.name = "llm.embedding",
       .summary = "Each token's row of such a matrix, as floats. Tokens are clamped to its rows.",
       .inputs = {"tokens", "weights", "scales?", "steps?"},
       .expansion = embedding,
       .types = "int32"},
  };
}

}  // namespace mlasim::operators
