#include "kernels/graph/operator_table.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "kernels/core/error.hpp"
#include "kernels/graph/operators/detection.hpp"
#include "kernels/graph/operators/families.hpp"
#include "kernels/graph/operators/llm/llm.hpp"
#include "kernels/graph/operators/pipeline.hpp"

namespace mlasim {
namespace {

std::optional<std::vector<double>> as_numbers(const Attribute& value) {
  if (const auto* one = std::get_if<double>(&value)) return std::vector{*one};
  if (const auto* one = std::get_if<std::int64_t>(&value)) {
    return std::vector{static_cast<double>(*one)};
  }
  if (const auto* list = std::get_if<Shape>(&value)) {
    return std::vector<double>(list->begin(), list->end());
  }
  return std::nullopt;
}

}  // namespace

Attribute checked_attribute(const Attribute& value, const AttributeDefinition& definition) {
  static constexpr std::array<const char*, std::variant_size_v<Attribute>> kKinds = {
      "true or false",      "an integer",        "a number", "a string",
      "a list of integers", "a list of numbers", "a graph",  "null"};
  const auto* whole = std::get_if<std::int64_t>(&value);
  if (whole != nullptr && std::holds_alternative<double>(definition.default_value)) {
    return static_cast<double>(*whole);
  }
  if (std::holds_alternative<std::monostate>(value) && definition.presence == Presence::kOptional) {
    return value;
  }
  if (std::holds_alternative<Shape>(definition.default_value) && whole != nullptr) {
    return Shape{*whole};
  }
  if (std::holds_alternative<std::vector<double>>(definition.default_value)) {
    if (const auto numbers = as_numbers(value)) return *numbers;
  }
  require(value.index() == definition.default_value.index(), "'{}' must be {}, not {}",
          definition.name, kKinds.at(definition.default_value.index()), kKinds.at(value.index()));
  if (whole != nullptr && definition.range) {
    const auto [min, max] = *definition.range;
    require(*whole >= min && *whole <= max, "'{}' must be from {} to {}, not {}", definition.name,
            min, max, *whole);
  }
  if (definition.choices.empty()) return value;
  const auto& choices = definition.choices;
  return choices[choose(definition.name, std::get<std::string>(value), choices)];
}

std::span<const Operator> operator_table() {
  static const std::vector<Operator> table = [] {
    using namespace operators;
    std::vector<Operator> rows;
    for (const auto family :
         {convolutions, elementwise, reductions, activations, movements, conversions, tflite_rows,
          tosa_rows, afe_rows, topi_rows, onnx_rows, llm_weights, llm_layers, llm_attention,
          core_rows, control_rows, detection_rows}) {
      std::ranges::move(family(), std::back_inserter(rows));
    }
    std::ranges::move(pipeline_rows(rows), std::back_inserter(rows));
    return rows;
  }();
  return table;
}

const Operator& find_operator(std::string_view name) {
  static const auto index = [] {
    std::map<std::string_view, const Operator*> rows;
    for (const Operator& row : operator_table()) {
      if (!rows.emplace(row.name, &row).second) {
        throw std::logic_error(fmt::format("{} has two rows", row.name));
      }
    }
    return rows;
  }();
  const auto found = index.find(name);
  require(found != index.end(), "unknown operator '{}'", name);
  return *found->second;
}

}  // namespace mlasim
