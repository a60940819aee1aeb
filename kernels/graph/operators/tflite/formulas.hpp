#pragma once

// What the expansions of TFLite's operators are written with.

#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/operators/rules.hpp"
#include "kernels/graph/operators/tflite/expansions.hpp"
#include "kernels/graph/operators/tflite/recipes.hpp"

namespace mlasim::lite {

using namespace compose;
using enum ElementType;
using operators::AttributeDefinitions;
using operators::integer_attribute;
using operators::require_rank;
using operators::require_type;

// Rows.

using Rows = std::vector<Operator>;
using Expand = Exprs (*)(const Expansion& node);

Operator& add_row(Rows& rows, std::string_view name, std::string_view summary,
                  std::initializer_list<std::string_view> inputs, std::string_view types,
                  Expand expansion, const AttributeDefinitions& attributes = {});
AttributeDefinition runtime_attribute();
AttributeDefinition list_attribute(std::string_view name, std::string_view help);
AttributeDefinition flag_attribute(std::string_view name, std::string_view help);

// Each of these has a file of its name.
void add_detections(Rows& rows);
void add_elementwise(Rows& rows);
void add_functions(Rows& rows);
void add_movements(Rows& rows);
void add_normalizations(Rows& rows);
void add_products(Rows& rows);
void add_recurrent(Rows& rows);
void add_reductions(Rows& rows);
void add_vision(Rows& rows);

// Operands and results.

/// Refuses a first operand of a type that the row does not list. A result that is not declared
/// gets that operand's type, and its quantization unless `quantization` is given.
Use use_of(const Expansion& node, const Quantization& quantization = {});
/// Results that hold the stored values of an operand, and so its quantization.
Exprs moved(const Expansion& node, Exprs results, std::size_t operand = 0);
/// Refuses a result that is not quantized so, since the operator's recipe assumes it.
void require_result(const Use& use, float scale, std::int32_t zero_point);
/// Two numbers from 1 to `limit`.
Integers pair_of(const Expansion& node, std::string_view name, std::int64_t limit);
Expr floats(Graph& graph, const std::vector<float>& values);
Tensor table_of(ElementType type, const Integers& entries);

// Quantized arithmetic.

/// `x` less its zero point, as int32.
Expr centered(const Expr& x, std::int32_t zero_point);
/// A float or a plain integer, clamped by the node's fused activation.
Expr activated(const Use& use, const Expr& x);
/// A sum as the node's accumulator holds it, if its attributes name another than the runtimes'.
Expr accumulated(const Use& use, const Expr& sum);
Expr requantize(const Expr& x, const Requantization& to, ElementType type);
Expr rescaled(const Expr& x, Multiplier by, Rounding rounding, ElementType type = kInt32);
/// The real values of a quantized tensor.
Expr dequantized(const Expr& x, const Quantization& quantization);
/// A sum of products of the float32 `x` by integer `weights`, which `multiply` forms. Each part of
/// `x` that spans `axes` is first quantized to int8 by its own range.
Expr hybrid_product(const Expr& x, const Shape& axes, bool asymmetric, const TensorInfo& weights,
                    const std::function<Expr(const Expr&)>& multiply);

// Fixed point, in int32, as recipes.hpp and kernels/core/fixed_point_math.hpp have it for numbers.

Expr mul_high(const Arg& a, const Arg& b);
Expr round_right(const Expr& x, const Arg& count);
Expr leading_zeros(const Expr& x);
/// 1 / d in Q0, from d / 2 in [1/2, 1).
Expr reciprocal_of_double(const Expr& half);
Scaled<Expr> inverse_root(const Expr& x);
Expr scaled(const Expr& x, const Arg& multiplier, const Expr& exponent);
Expr interpolate(const Samples& samples, const Expr& x);
Expr sampled_logistic(const Expr& x, Multiplier multiplier);
Expr sampled_tanh(const Expr& x, Multiplier multiplier);

}  // namespace mlasim::lite
