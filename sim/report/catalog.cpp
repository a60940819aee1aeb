#include "sim/report/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "isa/lower/lower.hpp"
#include "isa/machine/description.hpp"
#include "isa/machine/parameters.hpp"
#include "isa/machine/peaks.hpp"
#include "kernels/core/error.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/import/graph_text/literal.hpp"
#include "sim/import/operator_names.hpp"
#include "sim/report/json.hpp"
#include "sim/report/table.hpp"
#include "sim/run/result.hpp"

namespace mlasim {
namespace {

constexpr auto kRight = TextTable::Align::kRight;

std::optional<std::string> default_unit(const Operator& op) {
  if (op.home == Home::kHost) return "host";
  const std::optional<PlaceKind> core = default_core(op.name);
  if (core) return std::string(name_of(processor_of(*core)));
  if (op.expansion == nullptr) return std::nullopt;
  return op.home == Home::kEv ? "ev" : "mla";
}

/// In the order of their names.
std::vector<const Operator*> operators_with(std::string_view word) {
  std::vector<const Operator*> chosen;
  for (const Operator& op : operator_table()) {
    for (std::size_t start = 0; start < op.name.size(); ++start) {
      if (!same_but_for_case(op.name.substr(start, word.size()), word)) continue;
      chosen.push_back(&op);
      break;
    }
  }
  require(!chosen.empty(), "no operator has '{}' in its name", word);
  std::ranges::sort(chosen, {}, &Operator::name);
  return chosen;
}

std::string kind_of(const AttributeDefinition& attribute) {
  static constexpr std::array<const char*, std::variant_size_v<Attribute>> kKinds{
      "bool", "integer", "number", "string", "integers", "numbers", "graph", "null"};
  return kKinds.at(attribute.default_value.index());
}

std::string default_of(const AttributeDefinition& attribute) {
  if (attribute.presence == Presence::kRequired) return "(required)";
  if (attribute.presence == Presence::kOptional) return "null";
  return graph_text::attribute_text(attribute.default_value);
}

std::string meaning_of(const AttributeDefinition& attribute) {
  std::string values = fmt::to_string(fmt::join(attribute.choices, ", "));
  if (attribute.range && *attribute.range != IntegerRange{}) {
    values = fmt::format("{} to {}", attribute.range->min, attribute.range->max);
  }
  return fmt::format("{}{}{}", attribute.help, attribute.help.empty() || values.empty() ? "" : ": ",
                     values);
}

std::string operand_text(const OperandSlot& slot) {
  std::vector<std::string_view> traits;
  if (slot.is_list) traits.emplace_back("a list");
  if (slot.is_optional) traits.emplace_back("optional");
  if (slot.is_fixed) traits.emplace_back("constant");
  return traits.empty() ? slot.name : fmt::format("{} ({})", slot.name, fmt::join(traits, ", "));
}

template <NamedEnum E>
std::string name_or_dash(std::optional<E> value) {
  return std::string(value ? name_of(*value) : "-");
}

}  // namespace

std::string operators_text(std::string_view word) {
  TextTable table({{"operator"}, {"golden"}, {"unit"}, {"summary"}});
  for (const Operator* op : operators_with(word)) {
    table.add_row({std::string(op->name), golden::implements(op->name) ? "yes" : "no",
                   default_unit(*op).value_or("-"), std::string(op->summary)});
  }
  return table.text();
}

std::string operators_json(std::string_view word) {
  json::array operators;
  for (const Operator* op : operators_with(word)) {
    operators.push_back(json::object{{"name", op->name},
                                     {"golden", golden::implements(op->name)},
                                     {"unit", or_null(default_unit(*op))},
                                     {"types", op->types},
                                     {"summary", op->summary}});
  }
  return json_document({{"operators", operators}});
}

std::string operator_help(std::string_view name) {
  const Operator& op = find_operator_loosely(name);
  std::vector<std::string> operands;
  for (const OperandSlot& slot : operand_slots(op)) operands.push_back(operand_text(slot));
  if (operands.empty()) operands.emplace_back("none");

  std::string text = fmt::format(
      "usage: mlasim op {} [--input OPERAND=FILE]... [--attr ATTRIBUTE=VALUE]... [options]\n\n"
      "{}\n\noperands: {}\nunit:     {}\n",
      op.name, op.summary, fmt::join(operands, ", "), default_unit(op).value_or("none"));
  if (!op.types.empty()) text += fmt::format("types:    {}\n", op.types);
  TextTable table({{"attribute"}, {"kind"}, {"default"}, {"meaning"}});
  for (const AttributeDefinition& attribute : op.attributes) {
    table.add_row({std::string(attribute.name), kind_of(attribute), default_of(attribute),
                   meaning_of(attribute)});
  }
  if (!op.attributes.empty()) text += '\n' + table.text();
  return text + "\n'mlasim op --help' has the options.\n";
}

std::string presets_text() {
  TextTable table(
      {{"machine"}, {"tiles", kRight}, {"MHz", kRight}, {"int8 TOPS", kRight}, {"description"}});
  for (const std::string_view name : preset_names()) {
    const Machine machine = load_preset(name);
    table.add_row({std::string(name), fmt::format("{}x{}", machine.mesh.rows, machine.mesh.columns),
                   std::to_string(machine.clock_mhz), fmt::format("{:.1f}", peak_tops(machine)),
                   preset_description(name)});
  }
  return table.text();
}

std::string parameters_text(const Machine& machine) {
  TextTable table({{"key"}, {"value", kRight}, {"unit"}, {"source"}, {"meaning"}});
  for (const MachineParameter& parameter : list_parameters(machine)) {
    table.add_row({std::string(parameter.key), parameter.text, std::string(parameter.unit),
                   name_or_dash(parameter.provenance), std::string(parameter.help)});
  }
  return table.text();
}

}  // namespace mlasim
