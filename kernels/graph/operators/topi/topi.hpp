#pragma once

// What TOPI's rows share. Each family has a file of its name.

#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/compose/topi.hpp"
#include "kernels/graph/operators/rules.hpp"

namespace mlasim::topi {

using compose::Expansion;
using operators::AttributeDefinitions;
using operators::choice_attribute;
using operators::integer_attribute;
using operators::optional_attribute;
using operators::required_attribute;
using operators::required_choice;
using Rows = std::vector<Operator>;

void add_elementwise(Rows& rows);
void add_combining(Rows& rows);
void add_moving(Rows& rows);
void add_indexing(Rows& rows);

/// Lists that the host works out for an operator are no longer than this.
constexpr std::int64_t kLongestList = std::int64_t{1} << 24;

/// The types that an operator takes.
enum class Takes : std::uint8_t { kAny, kFloats, kIntegers, kBool, kFloat32, kFloat16 };
constexpr auto names(Takes /*tag*/) {
  return std::array{"any", "floats", "integers", "bool", "float32", "float16"};
}
/// `x`, unless its type is refused.
Expr checked(const Expr& x, Takes takes);

/// Adds a row, and returns it. `inputs` are separated by spaces.
Operator& add_row(Rows& rows, std::string_view name, std::string_view summary,
                  std::string_view inputs, Exprs (*expansion)(const Expansion& node),
                  AttributeDefinitions attributes = {}, Takes takes = Takes::kAny);

/// These must be given.
AttributeDefinition needed_list(std::string_view name, std::string_view help);
AttributeDefinition needed_integer(std::string_view name, std::string_view help);
AttributeDefinition needed_number(std::string_view name, std::string_view help);
AttributeDefinition needed_text(std::string_view name, std::string_view help);
AttributeDefinition needed_type(std::string_view name);

/// Both in the type that TVM computes them in: a float before an integer, then the one of more
/// bits, then an unsigned integer, or float16 before bfloat16.
std::pair<Expr, Expr> promoted(const Expr& a, const Expr& b);
Exprs promoted(Exprs all);
std::int64_t int_of(const Expansion& node, std::string_view name);
/// The number that an attribute holds, converted. Refuses one that an integer type cannot hold.
Expr number(const Expansion& node, std::string_view name, ElementType type);
/// Integer indices in a type that holds any extent too.
Expr index_of(const Expr& indices);
void require_rank(std::string_view name, const Expr& x, std::int64_t rank);

/// The result's shape under an index map such as "i, j => i / 4, j, i % 4", and for each of its
/// elements the row-major position that it comes from. Refuses a map that is not one to one.
std::pair<Shape, Shape> invert_index_map(std::string_view map, const Shape& shape);

}  // namespace mlasim::topi
