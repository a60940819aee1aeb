#include "sim/explore/axis.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "isa/machine/bound_parameter.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

using enum KeyKind;

std::map<std::string_view, KeyKind> named_keys() {
  std::map<std::string_view, KeyKind> keys{
      {"name", kParameter}, {"machine", kMachine}, {"batch", kAmount}, {"frames", kAmount},
      {"weights", kOption}, {"cache", kOption},    {"phase", kOption}, {"candidates", kOption},
      {"camera", kOption},  {"tokens", kOption}};
  Machine machine;
  for (const BoundParameter& parameter : bind_parameters(machine)) keys[parameter.key] = kParameter;
  return keys;
}

std::vector<std::string> trimmed_parts(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto range : std::views::split(text, separator)) {
    const std::string_view part = trimmed({range.begin(), range.end()});
    if (!part.empty()) parts.emplace_back(part);
  }
  return parts;
}

/// Letter case matters only in a dimension's name.
std::string plain_key(const std::string& typed) {
  std::string lower = lower_case(typed);
  if (kind_of(lower) != kDimension) return lower;
  if (lower.starts_with(kDimensionPrefix)) {
    return fmt::format("{}{}", kDimensionPrefix, typed.substr(kDimensionPrefix.size()));
  }
  if (typed.find('.') != std::string::npos) refuse("{}", why_no_parameter(typed));
  return typed;
}

}  // namespace

KeyKind kind_of(std::string_view key) {
  static const std::map<std::string_view, KeyKind> keys = named_keys();
  const auto found = keys.find(key);
  return found == keys.end() ? kDimension : found->second;
}

bool is_of_machine(std::string_view key) {
  return kind_of(key) == kParameter || kind_of(key) == kMachine;
}

std::string full_key(std::string_view key) {
  const bool is_bare = kind_of(key) == kDimension && !key.starts_with(kDimensionPrefix);
  return fmt::format("{}{}", is_bare ? kDimensionPrefix : "", key);
}

std::string why_no_parameter(std::string_view key) {
  try {
    Machine machine;
    set_parameter(machine, key, "");
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

Axis parse_axis(std::string_view text) {
  const std::size_t equals = text.find('=');
  require(equals != std::string_view::npos, "'{}' is not KEY=A,B,C", text);
  Axis axis{trimmed_parts(text.substr(0, equals), '+'),
            trimmed_parts(text.substr(equals + 1), ',')};
  require(!axis.keys.empty() && !axis.values.empty(), "'{}' is not KEY=A,B,C", text);
  std::ranges::transform(axis.keys, axis.keys.begin(), plain_key);
  return axis;
}

}  // namespace mlasim
