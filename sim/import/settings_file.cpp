#include "sim/import/settings_file.hpp"

#include <algorithm>
#include <map>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/text.hpp"
#include "kernels/core/toml.hpp"

namespace mlasim {
namespace {

constexpr int kVersion = 1;

Attribute value_of(const TomlNode& node) {
  constexpr auto kWanted = "must be a number, a string or a list of whole numbers";
  if (!node.is_list()) {
    require(node.text().has_value(), kWanted);
    return std::visit([](const auto& plain) { return Attribute(plain); }, node.value);
  }
  std::vector<std::int64_t> numbers;
  for (const TomlNode& item : node.items) {
    require(std::holds_alternative<std::int64_t>(item.value), kWanted);
    numbers.push_back(std::get<std::int64_t>(item.value));
  }
  return numbers;
}

using SettingsByLine = std::multimap<std::uint32_t, Setting>;

void flatten(const TomlNode& table, const std::vector<std::string>& outer,
             SettingsByLine& settings) {
  for (const TomlNode& node : table.items) {
    Setting setting{node.where, outer};
    setting.path.push_back(node.key);
    if (node.is_table()) {
      flatten(node, setting.path, settings);
      continue;
    }
    setting.value = within(setting.where + ": " + setting.key(), [&] { return value_of(node); });
    // A whole number may be in quotes, as in a machine file.
    const auto* text = std::get_if<std::string>(&setting.value);
    if (text != nullptr &&
        text->find_first_not_of("-0123456789abcdefABCDEFx") == std::string::npos) {
      setting.value = parse_attribute(*text);
    }
    settings.emplace(node.line, std::move(setting));
  }
}

}  // namespace

std::string Setting::key(std::size_t position) const {
  std::string name = lower_case(path.at(position));
  std::ranges::replace(name, '-', '_');
  return name;
}

std::int64_t Setting::integer(std::int64_t min, std::int64_t max) const {
  const auto* number = std::get_if<std::int64_t>(&value);
  require(number != nullptr && *number >= min && *number <= max,
          "'{}' must be a whole number from {} to {}", key(), min, max);
  return *number;
}

const std::string& Setting::text() const {
  require(std::holds_alternative<std::string>(value), "'{}' must be a string", key());
  return std::get<std::string>(value);
}

std::vector<Setting> read_settings(const std::filesystem::path& file) {
  SettingsByLine all;
  flatten(parse_toml(read_text(file), file.string(), kVersion), {}, all);
  std::vector<Setting> settings;
  for (auto& [line, setting] : all) settings.push_back(std::move(setting));
  return settings;
}

Attribute parse_attribute(std::string_view text) {
  const std::optional<TomlNode> node = parse_toml_value(text);
  return node ? value_of(*node) : std::string(text);
}

}  // namespace mlasim
