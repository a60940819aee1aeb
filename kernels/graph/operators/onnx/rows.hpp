#pragma once

// What ONNX's rows share. They follow the newest opset, and the importer adapts older ones.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/operators/onnx/geometry.hpp"
#include "kernels/graph/operators/rules.hpp"

namespace mlasim::operators::onnx {

using namespace compose;  // Every file of this folder is formulas.
using enum ElementType;

using Rows = std::vector<Operator>;
using Expand = Exprs (*)(const Expansion& node);

constexpr std::string_view kAnyType = "any";
constexpr std::string_view kNumbers = "integers, floats";
constexpr std::string_view kFloats = "floats";
constexpr std::string_view kIntegers = "integers";
constexpr std::string_view kBools = "bool";
constexpr std::string_view kQuantized = "int8, uint8, int16, uint16";

/// `inputs` are names with spaces between, of which those that start with "=" must be constant.
Operator row(std::string_view name, std::string_view summary, std::string_view inputs,
             std::string_view types, Expand expansion, AttributeDefinitions attributes = {});

/// An integer that is 0 or 1.
AttributeDefinition flag(std::string_view name, bool fallback, std::string_view help);
AttributeDefinition real(std::string_view name, double fallback, std::string_view help);
/// Of integers, and empty by default.
AttributeDefinition list(std::string_view name, std::string_view help);
/// The first of `choices` is the default.
AttributeDefinition word(std::string_view name, std::span<const char* const> choices,
                         std::string_view help);
AttributeDefinition axis_attribute(std::int64_t fallback);
/// Ours: lets the importer keep images as the machine wants them.
AttributeDefinition channels_last_attribute();
/// Ours: `min` and `max`, a Relu or Clip that is fused into the operator.
AttributeDefinitions bound_attributes();

std::int64_t integer_of(const Expansion& node, std::string_view name);
bool is_set(const Expansion& node, std::string_view name);
bool says(const Expansion& node, std::string_view name, std::string_view value);

std::optional<Expr> optional_operand(const Expansion& node, std::size_t position);
/// Empty if the input is left out.
Shape optional_integers(const Expansion& node, std::size_t position);
std::vector<double> optional_reals(const Expansion& node, std::size_t position);
/// Refuses an input that is not one constant.
std::int64_t one_integer(const Expansion& node, std::size_t position);

/// Refuses an operand of another type.
Expr float_operand(const Expansion& node, std::size_t position = 0);
/// `axes` counted from the front, or all of them for none. Refuses one that comes twice.
Shape resolved_axes(const Shape& axes, std::int64_t rank);
/// The product of the extents from `first` to before `end`.
std::int64_t extent_of(const Shape& shape, std::int64_t first, std::int64_t end);
/// As many of `results` as the node asks for, and at least one.
Exprs as_asked(const Expansion& node, Exprs results);
Expr reals(Graph& graph, ElementType type, const Shape& shape, const std::vector<double>& values);

/// `x` within the node's `min` and `max`.
Expr bounded(const Expansion& node, const Expr& x);
/// An image with its channels last, and the way back to the node's layout.
Expr image_of(const Expansion& node, const Expr& x);
Expr laid_out(const Expansion& node, const Expr& image);

/// As Cast does it: a float is cut toward zero, and an 8-bit float may saturate.
Expr converted(const Expr& x, ElementType type, bool saturates = true);
/// NumPy's matmul, which also takes vectors. With `transposed`, b's last two axes are swapped.
Expr matrix_product(const Expr& a, const Expr& b, const Product& product, bool transposed = false);
/// A sum of products of `type`, in the type that it needs.
Product product_for(ElementType type);
/// The node's convolution, or transposed convolution, of `image` by weights in ONNX's order.
Expr convolution(const Expansion& node, const Expr& image, const Expr& weights,
                 const Product& product);
AttributeDefinitions convolution_attributes(bool transposed);
AttributeDefinitions average_pool_attributes();
/// log(sum(e^x)) along `axes`, of floats from which their maximum has been taken.
Expr log_sum_exp_from_peak(const Expr& shifted, const Shape& axes);
/// Sums along `axis`, or products, of each element and those before it.
Expr running(Binary op, const Expr& x, std::int64_t axis);

/// Keys's cubic kernel at a distance of at most 1, and at one from 1 to 2.
template <class Real>
Real cubic_near(const Real& d, double a) {
  return ((a + 2) * d - (a + 3)) * d * d + 1;
}
template <class Real>
Real cubic_far(const Real& d, double a) {
  return ((a * d - 5 * a) * d + 8 * a) * d - 4 * a;
}

Rows elementwise_rows();
Rows reduction_rows();
Rows normalization_rows();
Rows movement_rows();
Rows indexing_rows();
Rows window_rows();
Rows resize_rows();
Rows sampling_rows();
Rows recurrent_rows();
Rows signal_rows();
Rows attention_rows();
Rows conversion_rows();
Rows quantized_rows();

}  // namespace mlasim::operators::onnx
