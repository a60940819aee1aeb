#include "sim/trace/section.hpp"

#include <algorithm>

#include <set>
#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "kernels/core/names.hpp"
#include "kernels/core/text.hpp"
#include "kernels/core/toml.hpp"
#include "sim/trace/numbers.hpp"

namespace mlasim::trace {
namespace {

std::string text_of(const TomlNode& node) {
  const std::optional<std::string> text = node.text();
  if (!text) refuse("takes text, a number, or a list of those");
  return *text;
}

Section convert(const TomlNode& table, const std::string& key) {
  Section section{key, table.where};
  std::set<std::string> keys_of_entries;
  for (const TomlNode& node : table.items) {
    const std::string lower = lower_case(node.key);
    require(!keys_of_entries.contains(lower), "{}: '{}' is set twice", section.where, lower);
    const std::span items = node.is_list() ? std::span(node.items) : std::span(&node, 1);
    if (!items.empty() && std::ranges::all_of(items, &TomlNode::is_table)) {
      for (const TomlNode& inner : items) section.sections.push_back(convert(inner, lower));
      continue;
    }
    Section::Entry entry{lower, {}, node.is_list()};
    within(node.where + ": " + lower,
           [&] { std::ranges::transform(items, std::back_inserter(entry.values), text_of); });
    section.entries.push_back(std::move(entry));
    keys_of_entries.insert(lower);
  }
  return section;
}

}  // namespace

Section Section::load(const std::filesystem::path& path, int latest_version) {
  return convert(parse_toml(read_text(path), path.string(), latest_version), "");
}

void Section::allow_only(std::span<const char* const> keys) const {
  for (const Entry& entry : entries) choose("key", entry.key, keys);
  for (const Section& section : sections) choose("table", section.key, keys);
}

const Section::Entry* Section::find(std::string_view wanted) const {
  const auto found = std::ranges::find(entries, wanted, &Entry::key);
  return found == entries.end() ? nullptr : &*found;
}

std::vector<std::string> Section::texts(std::string_view wanted) const {
  require(std::ranges::count(sections, wanted, &Section::key) == 0, "'{}' cannot be a table",
          wanted);
  const Entry* entry = find(wanted);
  return entry == nullptr ? std::vector<std::string>{} : entry->values;
}

std::optional<std::string> Section::text(std::string_view wanted) const {
  const std::vector<std::string> values = texts(wanted);
  require(values.size() <= 1, "'{}' takes one value, not a list", wanted);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

std::string Section::required_text(std::string_view wanted) const {
  std::string value = text(wanted).value_or("");
  require(!value.empty(), "'{}' is needed", wanted);
  return value;
}

std::optional<std::uint64_t> Section::number(std::string_view wanted) const {
  const std::optional<std::string> digits = text(wanted);
  if (!digits) return std::nullopt;
  const std::optional<std::uint64_t> value = to_unsigned(*digits);
  require(value.has_value(), "'{}' takes a whole number of 0 or more, not '{}'", wanted, *digits);
  return value;
}

std::vector<Section> Section::tables(std::string_view wanted) const {
  require(find(wanted) == nullptr, "'{}' must be a table", wanted);
  std::vector<Section> found;
  std::ranges::copy_if(sections, std::back_inserter(found),
                       [&](const Section& section) { return section.key == wanted; });
  return found;
}

Section Section::over(const Section& defaults) const {
  Section merged = *this;
  std::ranges::copy_if(defaults.entries, std::back_inserter(merged.entries),
                       [&](const Entry& entry) { return find(entry.key) == nullptr; });
  return merged;
}

}  // namespace mlasim::trace
