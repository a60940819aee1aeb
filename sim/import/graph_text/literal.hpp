#pragma once

// Values as a .graph file and the command line spell them: JSON's, with inf, nan and bare words.

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/import/graph_text/scanner.hpp"
#include "sim/import/operator_names.hpp"

namespace mlasim::graph_text {

/// One word, number or string, or nested lists of them. What it means depends on what it is for.
struct Literal {
  std::vector<std::string_view> items;  ///< In row-major order, as typed.
  Shape shape;

  /// What `convert`, such as integer_in(), makes of each item.
  template <class Number>
  std::vector<Number> each(Number (*convert)(std::string_view)) const {
    std::vector<Number> numbers(items.size());
    std::ranges::transform(items, numbers.begin(), convert);
    return numbers;
  }
};

Literal read_literal(Scanner& scanner);
/// All of `text`, whose outermost list needs no brackets. `text` outlives the result.
Literal parse_literal(std::string_view text);

std::int64_t integer_in(std::string_view item);
double real_in(std::string_view item);
/// Rounded once, and not by way of a double.
float float_in(std::string_view item);

bool is_null(const Literal& literal);
/// In the kind that the attribute takes, with nested lists flattened. Nothing for null.
std::optional<Attribute> attribute_from(const Literal& literal,
                                        const AttributeDefinition& definition);
/// The inverse, for all but a graph.
std::string attribute_text(const Attribute& value);

/// Floats are rounded. Refuses a value outside the range of `type`.
Tensor tensor_from(const Literal& literal, ElementType type);
/// The first of bool, int32, int64 and float32 that holds it.
ElementType natural_type(const Literal& literal);

/// What is known of a node as one of its operands is settled.
struct Surroundings {
  const Operator& op;
  std::span<const TensorInfo> earlier;  ///< The operands before it.
  const Attributes& attributes;
  std::optional<ElementType> result;
};

/// Gives a literal operand the type and the shape that `said` lacks, as the operator takes them.
void imply(const Literal& literal, const OperandSlot& slot, const Surroundings& node,
           Declared& said);

}  // namespace mlasim::graph_text
