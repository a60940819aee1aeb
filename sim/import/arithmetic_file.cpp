#include "sim/import/arithmetic_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "kernels/core/error.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim {
namespace {

/// The attributes that say how an operator computes, and not what.
constexpr std::array kKeys{"rounding",         "multiplier_bits", "multiplier_rounding",
                           "accumulator_bits", "overflow",        "result_overflow",
                           "scale_precision",  "method",          "table"};

const AttributeDefinition* definition_of(const Operator& op, std::string_view key) {
  const auto found = std::ranges::find(op.attributes, key, &AttributeDefinition::name);
  return found == op.attributes.end() ? nullptr : &*found;
}

/// Refuses a key that `op` lacks, and a value that it cannot take.
void check_against(const Operator& op, const Setting& setting) {
  const AttributeDefinition* definition = definition_of(op, setting.key());
  if (definition != nullptr) {
    checked_attribute(setting.value, *definition);
    return;
  }
  std::vector<std::string_view> keys(kKeys.begin(), kKeys.end());
  std::erase_if(keys, [&](std::string_view key) { return definition_of(op, key) == nullptr; });
  require(!keys.empty(), "{} has no arithmetic to choose", op.name);
  refuse("{} has no '{}'; it has {}", op.name, setting.key(), fmt::join(keys, ", "));
}

/// The operator whose attribute a key above the first section stands for.
const Operator& first_with(std::string_view key) {
  return *std::ranges::find_if(
      operator_table(), [&](const Operator& op) { return definition_of(op, key) != nullptr; });
}

/// Other sets have attributes of the same names that mean something else.
bool shares_key(const Operator& op, std::string_view key) {
  const AttributeDefinition* own = definition_of(op, key);
  return own != nullptr &&
         (op.name.starts_with("tflite.") || own->help == definition_of(first_with(key), key)->help);
}

/// Those of its branches and loops too.
bool has_node(const Graph& graph, const auto& test) {
  for (const Node& node : graph.nodes()) {
    if (test(graph, node)) return true;
    for (const auto& [name, value] : node.attributes) {
      const auto* inner = std::get_if<Subgraph>(&value);
      if (inner != nullptr && *inner && has_node(**inner, test)) return true;
    }
  }
  return false;
}

/// As in "tflite.conv_2d", which TOML reads as a table within a table.
std::string section_of(const Setting& setting) {
  std::string name = setting.key(0);
  for (std::size_t i = 1; i + 1 < setting.path.size(); ++i) name += '.' + setting.key(i);
  return name;
}

const std::string& layer_name(const Graph& graph, const Node& node) {
  static const std::string none;
  return node.outputs.empty() ? none : graph.tensor(node.outputs.front()).name;
}

}  // namespace

ArithmeticProfile::ArithmeticProfile(std::string_view name_or_path) : name_(name_or_path) {
  const bool is_runtime = std::ranges::count(names(Arithmetic{}), name_) > 0;
  std::error_code ignored;
  const bool is_path =
      name_.find_first_of("./") != std::string::npos || std::filesystem::exists(name_, ignored);
  if (is_runtime || !is_path) {
    base_ = from_name<Arithmetic>("--arithmetic", name_);
    name_ = name_of(base_);
    return;
  }
  for (const Setting& setting : read_settings(name_)) within(setting.where, [&] { add(setting); });
  std::ranges::stable_sort(overrides_, {}, &Override::scope);
}

void ArithmeticProfile::add(const Setting& setting) {
  const std::string key = setting.key();
  if (key == "base") {
    require(setting.path.size() == 1, "'base' belongs above the first [section]");
    base_ = from_name<Arithmetic>("base", setting.text());
    return;
  }
  choose("key", key, kKeys);

  Override change{.setting = setting};
  if (setting.path.size() == 1) {
    require(key != "table", "a table belongs to one operator, as in [logistic]");
    check_against(first_with(key), setting);
  } else if (setting.key(0) == "layer") {
    require(setting.path.size() == 3, "a layer's section reads [layer.\"NAME\"]");
    change = {Scope::kLayer, setting.path[1], setting};
  } else {
    const Operator& op = find_operator_loosely(section_of(setting));
    check_against(op, setting);
    change = {Scope::kOperator, std::string(op.name), setting};
  }
  for (const Override& other : overrides_) {
    require(
        other.scope != change.scope || other.target != change.target || other.setting.key() != key,
        "'{}' is already set, at {}", key, other.setting.where);
  }
  overrides_.push_back(std::move(change));
}

bool ArithmeticProfile::Override::applies_to(const Graph& graph, const Node& node) const {
  if (scope == Scope::kAll) return shares_key(*node.op, setting.key());
  return target == (scope == Scope::kOperator ? node.op->name : layer_name(graph, node));
}

void ArithmeticProfile::apply(Graph& graph) const {
  for (const Override& change : overrides_) {
    const auto applies = [&](const Graph& in, const Node& node) {
      return change.applies_to(in, node);
    };
    require(change.scope != Scope::kLayer || has_node(graph, applies),
            "{}: the network has no layer \"{}\"", change.setting.where, change.target);
  }
  if (!overrides_.empty()) change_nodes(graph);
}

void ArithmeticProfile::change_nodes(Graph& graph) const {
  for (std::size_t i = 0; i < graph.nodes().size(); ++i) {
    const Node& node = graph.nodes()[i];
    Attributes attributes;
    for (const auto& [name, value] : node.attributes) {
      const auto* inner = std::get_if<Subgraph>(&value);
      if (inner == nullptr || !*inner) continue;
      const auto changed = std::make_shared<Graph>(**inner);
      change_nodes(*changed);
      attributes[name] = Subgraph(changed);
    }
    for (const Override& change : overrides_) {
      if (!change.applies_to(graph, node)) continue;
      within(change.setting.where, [&] { check_against(*node.op, change.setting); });
      attributes[change.setting.key()] = change.setting.value;
    }
    if (attributes.empty()) continue;
    within(fmt::format("{}: {} \"{}\"", name_, node.op->name, layer_name(graph, node)),
           [&] { graph.set_attributes(i, attributes); });
  }
}

Graph load_model(std::string_view name_or_path, const ArithmeticProfile& arithmetic,
                 const ShapeHints& hints) {
  Graph graph = load_model(name_or_path, arithmetic.base(), hints);
  arithmetic.apply(graph);
  return graph;
}

}  // namespace mlasim
