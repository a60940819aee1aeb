#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/graph/graph.hpp"
#include "kernels/graph/parameters.hpp"

namespace mlasim {

namespace compose {
class Expansion;
class Expr;
}  // namespace compose

/// What an attribute is when it is left out: its default, absent, or an error.
enum class Presence : std::uint8_t { kDefaulted, kOptional, kRequired };

struct AttributeDefinition {
  std::string_view name;
  Attribute default_value;  ///< Gives the type too.
  std::string_view help;
  std::span<const char* const> choices;  ///< The values that a string may take, if it is a name.
  std::optional<IntegerRange> range;     ///< The values that an integer may take, if not all.
  Presence presence = Presence::kDefaulted;
};

/// `value` in its one spelling. Refuses one that the attribute cannot take.
Attribute checked_attribute(const Attribute& value, const AttributeDefinition& definition);

/// The part of the chip that an operator runs on, if the machine has it.
enum class Home : std::uint8_t { kMla, kEv, kHost };

/// A row of the operator table. An operator is a primitive, with a shape rule or a results rule, a
/// golden function and a legalization; or else it has an expansion, which stands for all three.
struct Operator {
  std::string_view name;
  std::string_view summary;
  /// A name ending in "?" is optional, and one ending in "..." stands for one input or more.
  std::vector<std::string_view> inputs;
  std::vector<AttributeDefinition> attributes;
  /// Refuses operands, attributes or a result that break the operator's rules, and otherwise
  /// gives the result's shape. The node has no outputs yet.
  Shape (*shape_rule)(const Graph& graph, const Node& node, const ResultInfo& result);
  /// For an operator that ends in a requantization, its factors. Refuses scales that give none.
  Factors (*factor_rule)(const Graph& graph, const Node& node, const ResultInfo& result) = nullptr;
  /// For a convolution or matrix product, the multiply-accumulates in one element of its result.
  std::int64_t (*mac_rule)(const Graph& graph, const Node& node) = nullptr;
  /// For an operator with an accumulator, a magnitude that none of its partial sums can pass.
  std::int64_t (*sum_rule)(const Graph& graph, const Node& node) = nullptr;
  /// In place of the shape rule, for any number of results.
  std::vector<TensorInfo> (*results_rule)(const Graph& graph, const Node& node,
                                          std::span<const Declared> results) = nullptr;

  std::vector<compose::Expr> (*expansion)(const compose::Expansion& node) = nullptr;
  /// For an operator with both a shape rule and an expansion, which uses take the first.
  bool (*is_primitive)(const Graph& graph, const Node& node, const ResultInfo& result) = nullptr;

  /// The types of its first operand, or if it has none of its result, for the reference page.
  std::string_view types;
  /// Inputs whose values fix a shape or a table, so that they must be constant.
  std::vector<std::string_view> fixed;
  Home home = Home::kMla;
};

std::span<const Operator> operator_table();
/// Refuses an unknown name.
const Operator& find_operator(std::string_view name);

}  // namespace mlasim
