#include "sim/import/operator_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

int lower(char letter) { return std::tolower(static_cast<unsigned char>(letter)); }

std::string_view without_set(std::string_view name) { return name.substr(name.find('.') + 1); }

/// The nearest first.
std::vector<std::string_view> operators_near(std::string_view name) {
  constexpr std::size_t kMostSuggestions = 6;
  const std::string_view stem = without_set(name);
  const std::size_t reach = 1 + stem.size() / 5;
  std::multimap<std::pair<std::size_t, std::size_t>, std::string_view> ranked;
  for (const Operator& op : operator_table()) {
    const std::string_view other = without_set(op.name);
    const std::size_t distance = edit_distance(stem, other);
    const bool is_part = stem.size() >= 3 && other.find(stem) != std::string_view::npos;
    if (distance > reach && !is_part) continue;
    ranked.emplace(std::pair(distance, edit_distance(name, op.name)), op.name);
  }
  std::vector<std::string_view> nearest;
  for (const auto& [rank, near] : ranked) {
    if (nearest.size() < kMostSuggestions) nearest.push_back(near);
  }
  return nearest;
}

/// Of records with names. Null if there is none.
template <class Record>
const Record* find_by_name(std::span<const Record> records, std::string_view name) {
  auto found = std::ranges::find(records, name, &Record::name);
  if (found != records.end()) return &*found;
  found = std::ranges::find_if(
      records, [&](const Record& record) { return same_but_for_case(record.name, name); });
  return found == records.end() ? nullptr : &*found;
}

}  // namespace

bool same_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

const Operator& find_operator_loosely(std::string_view name) {
  constexpr std::size_t kLongestName = 80;
  const Operator* op = find_by_name(operator_table(), name);
  if (op == nullptr) op = find_by_name(operator_table(), fmt::format("tflite.{}", name));
  // As Python has one whose name is a keyword, such as tosa.yield_.
  if (op == nullptr && name.ends_with('_')) {
    op = find_by_name(operator_table(), name.substr(0, name.size() - 1));
  }
  if (op != nullptr) return *op;
  name = name.substr(0, kLongestName);
  const std::vector<std::string_view> near = operators_near(name);
  require(!near.empty(), "unknown operator '{}'; 'mlasim ops' lists them", name);
  refuse("unknown operator '{}'; the nearest {} {}", name, near.size() == 1 ? "is" : "are",
         fmt::join(near, ", "));
}

const AttributeDefinition* find_attribute(const Operator& op, std::string_view name) {
  return find_by_name(std::span(op.attributes), name);
}

const AttributeDefinition& attribute_named(const Operator& op, std::string_view name) {
  if (const AttributeDefinition* found = find_attribute(op, name)) return *found;
  std::vector<std::string_view> all(op.attributes.size());
  std::ranges::transform(op.attributes, all.begin(), &AttributeDefinition::name);
  refuse("{} has no attribute '{}'; it has {}{}", op.name, name, all.empty() ? "none" : "",
         fmt::join(all, ", "));
}

std::vector<OperandSlot> operand_slots(const Operator& op) {
  std::vector<OperandSlot> slots;
  for (const std::string_view declared : op.inputs) {
    const std::string_view name = declared.substr(0, declared.find_first_of("?."));
    slots.push_back({.name = std::string(name),
                     .is_list = declared.find("...") != std::string_view::npos,
                     .is_optional = declared.ends_with('?'),
                     .is_fixed = std::ranges::count(op.fixed, name) > 0});
  }
  return slots;
}

ElementType type_named(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kShortForms{
      {{"bf", "bfloat"},
       {"fp", "float"},
       {"f", "float"},
       {"ui", "uint"},
       {"u", "uint"},
       {"si", "int"},
       {"i", "int"}}};
  if (name == "i1") return ElementType::kBool;
  // MLIR and ml_dtypes mark the floats that are finite, or unsigned too.
  const std::size_t mark = name.find_last_of("0123456789") + 1;
  if (same_but_for_case(name.substr(mark), "fn") || same_but_for_case(name.substr(mark), "fnu")) {
    name = name.substr(0, mark);
  }
  const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  for (const auto& [brief, whole] : kShortForms) {
    if (!same_but_for_case(name.substr(0, digits), brief)) continue;
    return from_name<ElementType>("type", fmt::format("{}{}", whole, name.substr(digits)));
  }
  return from_name<ElementType>("type", name);
}

}  // namespace mlasim
