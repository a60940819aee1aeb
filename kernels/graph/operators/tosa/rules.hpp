#pragma once

// Checks and rows that the families of TOSA operators share. Refusals call an operand by its name
// in the operator's row.

#include <span>

#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/operators/rules.hpp"
#include "kernels/graph/operators/tosa/attributes.hpp"

namespace mlasim::tosa {

using namespace compose;
using operators::AttributeDefinitions;
using operators::Integers;
using operators::required_attribute;
using operators::required_choice;
using Rows = std::vector<Operator>;

/// That of TOSA's level 8K.
constexpr std::int64_t kGreatestRank = 6;

// A row's `types` are both what its page lists and what first() lets through.
constexpr std::string_view kFloats = "float16, bfloat16, float32";
constexpr std::string_view kNumbers = "int32, int64, float16, bfloat16, float32";
constexpr std::string_view kAnyType = "any";

Operator row(std::string_view name, std::string_view summary, std::vector<std::string_view> inputs,
             std::string_view types, decltype(Operator::expansion) expansion,
             AttributeDefinitions attributes = {}, std::vector<std::string_view> fixed = {});

AttributeDefinition nan_mode_attribute();
AttributeDefinition axis_attribute();
AttributeDefinition local_bound_attribute();

/// The first operand, or another that gives the operator its type.
Expr first(const Expansion& node, std::size_t position = 0);
/// An operand that must be of one of these types.
Expr operand_of(const Expansion& node, std::size_t position,
                std::initializer_list<ElementType> types);
/// Each of these refuses an operand that is otherwise.
void require_rank(const Expansion& node, std::size_t position, std::int64_t rank);
void require_axes(const Expansion& node, std::size_t position);
void require_shape(const Expansion& node, std::size_t position, const Shape& shape);
/// Refuses operands, from the first on, that differ in rank or do not broadcast.
void require_broadcast(const Expansion& node, std::size_t count);

/// The node's `axis`, which must be one of those of `x`.
std::int64_t axis_of(const Expansion& node, const Expr& x);
/// A shape operand of `count` entries, each of which fits 32 bits.
Shape shape_operand(const Expansion& node, std::size_t position, std::int64_t count);
/// Refuses a list that has not `count` entries of `least` or more.
void require_list(std::string_view name, const Shape& list, std::int64_t count, std::int64_t least);

/// What is taken from or added to a tensor's stored values.
struct ZeroPoint {
  std::int32_t fixed = 0;
  /// In its place if it is not constant: an int32 of rank 0.
  std::optional<Expr> computed;

  Expr value(Graph& graph) const {
    return computed ? *computed : scalar(graph, ElementType::kInt32, fixed);
  }
};

/// The operand at `position`, as the zero point of values of `type`. Only 8-bit integers and uint16
/// have one. For any other type a constant must be 0, and a computed one counts as 0.
ZeroPoint zero_point(const Expansion& node, std::size_t position, ElementType type);

/// The int32 or narrower `x` x `multiplier` / 2^`shift`, rounded, as an int64. All three broadcast.
Expr scale_elements(const Expr& x, const Expr& multiplier, const Expr& shift, RoundingMode mode);

Rows elementwise_rows();
Rows window_rows();
Rows scaling_rows();
Rows layout_rows();
Rows signal_rows();

}  // namespace mlasim::tosa
