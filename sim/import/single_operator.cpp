#include "sim/import/single_operator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/import/arithmetic.hpp"
#include "sim/import/graph_text/import.hpp"
#include "sim/import/graph_text/literal.hpp"

namespace mlasim {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator)) {
    parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

template <class Number>
Number number_in(std::string_view text, std::string_view what) {
  const std::optional<Number> number = to_number<Number>(text);
  if (!number) refuse("'{}' is not a {}", text, what);
  return *number;
}

bool has_operand(const SingleOperator& use, const std::string& name) {
  return use.operands.contains(name) || (use.shapes.contains(name) && use.encodings.contains(name));
}

/// The names of the operands that are given, in the operator's order. Refuses any others.
std::vector<std::string> operand_names(const Operator& op, const SingleOperator& use) {
  std::vector<std::string> given;
  std::string left_out;
  for (const OperandSlot& slot : operand_slots(op)) {
    std::string name = slot.is_list ? slot.name + "_0" : slot.name;
    if (!has_operand(use, name)) {
      require(slot.is_optional, "the operand '{}' is missing", name);
      // An operator that may take it as an attribute instead knows which operands it then has.
      if (left_out.empty() && !use.attributes.contains(name)) left_out = name;
    }
    for (int next = 1; has_operand(use, name); ++next) {
      require(left_out.empty(), "'{}' needs the operand '{}' before it", name, left_out);
      given.push_back(name);
      name = slot.is_list ? fmt::format("{}_{}", slot.name, next) : "";
    }
  }
  const auto require_known = [&](const std::string& name) {
    require(std::ranges::count(given, name) > 0, "there is no operand '{}' among ({})", name,
            fmt::join(op.inputs, ", "));
  };
  for (const auto& [name, value] : use.operands) require_known(name);
  for (const auto& [name, encoding] : use.encodings) {
    if (!result_position(name)) require_known(name);
  }
  return given;
}

Quantization along_its_axis(Quantization quantization, const Shape& shape) {
  if (quantization.axis != kUnstatedAxis) return quantization;
  // Output channels are the first axis of weights, but the last of depthwise ones.
  const bool first = shape.empty() || shape.front() == std::ssize(quantization.scales);
  quantization.axis = first ? 0 : static_cast<std::int32_t>(shape.size()) - 1;
  return quantization;
}

TensorId add_operand(const SingleOperator& use, const std::string& name, Graph& graph) {
  const auto value = use.operands.find(name);
  if (!use.encodings.contains(name)) return graph.add_constant(name, value->second);
  const ResultInfo& encoding = use.encodings.at(name);
  if (value == use.operands.end()) {
    const Shape& shape = use.shapes.at(name);
    return graph.add_input(
        {name, encoding.type, shape, along_its_axis(encoding.quantization, shape)});
  }
  require(encoding.type == value->second.type(), "'{}' is said to be {}, but holds {}", name,
          name_of(encoding.type), name_of(value->second.type()));
  return graph.add_constant(name, value->second,
                            along_its_axis(encoding.quantization, value->second.shape()));
}

std::vector<Declared> declared_results(const SingleOperator& use,
                                       std::span<const std::string> operands) {
  std::vector<Declared> results{{kResultName}};
  const auto result_for = [&](const std::string& name) -> Declared* {
    const std::optional<std::size_t> position = result_position(name);
    if (!position || std::ranges::count(operands, name) > 0) return nullptr;
    while (results.size() <= *position) results.push_back({result_name(results.size())});
    return &results[*position];
  };
  for (const auto& [name, shape] : use.shapes) {
    if (Declared* result = result_for(name)) result->shape = shape;
  }
  for (const auto& [name, encoding] : use.encodings) {
    Declared* const result = result_for(name);
    if (result == nullptr) continue;
    result->type = encoding.type;
    result->quantization = along_its_axis(encoding.quantization, result->shape.value_or(Shape{}));
  }
  return results;
}

/// Naming the results takes their number, which may be none, and which only a trial tells.
std::vector<TensorId> apply_named(Graph& graph, const Operator& op,
                                  const std::vector<TensorId>& ids, const Attributes& attributes,
                                  std::vector<Declared> results) {
  const bool says_nothing = results.size() == 1 && !results[0].type && !results[0].shape;
  if (says_nothing && op.shape_rule == nullptr) {
    results.resize(Graph(graph).apply(op.name, ids, attributes).size());
    for (std::size_t i = 0; i < results.size(); ++i) results[i].name = result_name(i);
  }
  return graph.apply(op.name, ids, attributes, std::move(results));
}

std::optional<Attribute> attribute_value(const AttributeDefinition& definition,
                                         std::string_view text) {
  const bool is_bare = text != "null" && !text.starts_with('"') && !text.starts_with('\'');
  if (is_bare && std::holds_alternative<std::string>(definition.default_value)) {
    return std::string(text);
  }
  if (text != "null" && std::holds_alternative<Subgraph>(definition.default_value)) {
    const std::string path = is_bare ? std::string(text) : graph_text::Scanner(text).peek().value();
    return std::make_shared<const Graph>(graph_text::import_graph(path));
  }
  return graph_text::attribute_from(graph_text::parse_literal(text), definition);
}

}  // namespace

ResultInfo parse_encoding(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  require(!parts.empty() && parts.size() <= 4, "'{}' is not TYPE[:SCALE,...[:ZERO_POINT]]", text);
  ResultInfo encoding{kResultName, type_named(parts[0])};
  if (parts.size() == 1) return encoding;
  auto& [scales, zero_points, axis] = encoding.quantization;
  for (const std::string_view scale : split(parts[1], ',')) {
    scales.push_back(number_in<float>(scale, "scale"));
  }
  for (const std::string_view zero_point : split(parts.size() > 2 ? parts[2] : "0", ',')) {
    zero_points.push_back(number_in<std::int32_t>(zero_point, "zero point"));
  }
  if (scales.size() > 1) axis = kUnstatedAxis;
  if (parts.size() > 3) axis = number_in<std::uint8_t>(parts[3], "number of an axis");
  return encoding;
}

Declared parse_declaration(std::string_view text) {
  Declared declared;
  std::string rest(text);
  if (const std::size_t start = text.find('['); start != std::string_view::npos) {
    const std::string_view extents = text.substr(start, text.find(':', start) - start);
    validate(
        declared.shape.emplace(graph_text::parse_literal(extents).each(graph_text::integer_in)));
    if (rest.erase(start, extents.size()).empty()) return declared;
  }
  const ResultInfo encoding = parse_encoding(rest);
  declared.type = encoding.type;
  declared.quantization = encoding.quantization;
  return declared;
}

std::string result_name(std::size_t position) {
  return position == 0 ? kResultName : fmt::format("{}_{}", kResultName, position);
}

std::optional<std::size_t> result_position(std::string_view name) {
  constexpr std::size_t kMostResults = 256;
  for (std::size_t position = 0; position < kMostResults; ++position) {
    if (name == result_name(position)) return position;
  }
  return std::nullopt;
}

bool SingleOperator::set_attribute(std::string_view name, std::string_view text) {
  const AttributeDefinition& definition = attribute_named(find_operator_loosely(op), name);
  const std::string key(definition.name);
  const std::optional<Attribute> value = attribute_value(definition, text);
  const bool is_new = attributes.erase(key) == 0;
  if (value) attributes[key] = *value;
  return is_new;
}

Graph SingleOperator::graph(const ArithmeticProfile& arithmetic) const {
  const Operator& row = find_operator_loosely(op);
  return within(row.name, [&] {
    Graph graph;
    const std::vector<std::string> names = operand_names(row, *this);
    std::vector<TensorId> ids;
    ids.reserve(names.size());
    for (const std::string& name : names) ids.push_back(add_operand(*this, name, graph));

    Attributes all = attributes;
    if (!ids.empty()) {
      all.merge(arithmetic_attributes(arithmetic.base(), row.name, graph.tensor(ids[0]).type));
    }
    for (const TensorId id : apply_named(graph, row, ids, all, declared_results(*this, names))) {
      graph.add_output(id);
    }
    // What is stated for this use outweighs the profile, which still reaches into its graphs.
    arithmetic.apply(graph);
    Attributes stated = attributes;
    std::erase_if(stated,
                  [](const auto& entry) { return std::holds_alternative<Subgraph>(entry.second); });
    if (!stated.empty()) graph.set_attributes(0, stated);
    return graph;
  });
}

}  // namespace mlasim
