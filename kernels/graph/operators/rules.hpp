#pragma once

// Attributes and checks that several families share. A `role` is what messages call a tensor.

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/error.hpp"
#include "kernels/graph/choices.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim::operators {

using Integers = std::vector<std::int64_t>;

template <NamedEnum E>
AttributeDefinition choice_attribute(std::string_view name, E fallback, std::string_view help) {
  static constexpr auto kChoices = names(E{});
  return {name, std::string(name_of(fallback)), help, kChoices};
}

template <NamedEnum E>
AttributeDefinition required_choice(std::string_view name, E kind, std::string_view help) {
  AttributeDefinition definition = choice_attribute(name, kind, help);
  definition.presence = Presence::kRequired;
  return definition;
}

/// Without a `range`, it takes any int32.
AttributeDefinition integer_attribute(std::string_view name, std::int64_t fallback,
                                      std::string_view help, IntegerRange range = {});

/// These have no default; `kind` is any value of their type.
AttributeDefinition required_attribute(std::string_view name, Attribute kind,
                                       std::string_view help);
AttributeDefinition optional_attribute(std::string_view name, Attribute kind,
                                       std::string_view help);

using AttributeDefinitions = std::vector<AttributeDefinition>;

AttributeDefinitions joined(std::initializer_list<AttributeDefinitions> groups);
/// Those of an operator that has a factor rule, and of one that has a sum rule.
AttributeDefinitions requantization_attributes();
AttributeDefinitions accumulator_attributes();

AttributeDefinition activation_attribute();
AttributeDefinition rounding_attribute();
AttributeDefinition scale_precision_attribute();
AttributeDefinition padding_attribute();
AttributeDefinition stride_attribute();

inline Operator on_ev(Operator row) {
  row.home = Home::kEv;
  return row;
}

/// The names in a list that has spaces between them.
std::vector<std::string_view> input_names(std::string_view list);

/// Whether the row's `types` are "any", or name `type` itself.
bool lists_type(const Operator& row, ElementType type);

inline const GraphTensor& operand(const Graph& graph, const Node& node, std::size_t position) {
  return graph.tensor(node.inputs.at(position));
}

/// Of a TensorInfo or ResultInfo that is quantized per tensor.
float scale_of(const auto& tensor) { return tensor.quantization.scales.front(); }

void require_type(std::string_view role, ElementType type,
                  std::initializer_list<ElementType> allowed);
void require_rank(std::string_view role, const TensorInfo& tensor, std::size_t rank);
void require_one_scale(std::string_view role, const Quantization& quantization);

/// Refuses `pair` unless it is two numbers from 1 to `limit`.
Integers checked_pair(std::string_view name, const Integers& pair, std::int64_t limit);

/// The node's first input, which must be int8 or uint8 with one scale.
const GraphTensor& quantized_input(const Graph& graph, const Node& node);
/// Refuses `other` unless it has the type of `input`, and one scale.
void require_like(const TensorInfo& input, std::string_view role, const auto& other) {
  require_type(role, other.type, {input.type});
  require_one_scale(role, other.quantization);
}

/// `axis` counted from the front, where a negative one counts from the back.
std::size_t resolve_axis(std::int64_t axis, const Shape& shape);

/// `wanted`, with an extent of -1 worked out. Refuses one with other than `shape`'s elements.
Shape reshaped(const Shape& shape, const Shape& wanted);
/// With the node's `before` and `after` added.
Shape padded_shape(const Node& node, Shape shape);

/// The NHWC result of sliding the node's window over its first input.
Shape windowed_shape(const Graph& graph, const Node& node, std::int64_t channels);

constexpr int kMultiplierBits = 32;
/// `multiplier` with as many of its leading bits as `bits` hold beside a sign. Nothing if its
/// factor is too great for them.
std::optional<Multiplier> narrowed(Multiplier multiplier, int bits, Rounding rounding);
/// The same by the node's attributes, and refusing such a factor.
Multiplier narrowed(const Node& node, Multiplier multiplier);

/// The greatest magnitude of a stored value of `type` less `zero_point`.
std::int64_t reach_of(ElementType type, std::int64_t zero_point);

inline ScalePrecision precision_of(const Node& node) {
  return node.choice<ScalePrecision>("scale_precision");
}
/// a x b / c.
double scale_ratio(ScalePrecision precision, float a, float b, float c);

}  // namespace mlasim::operators
