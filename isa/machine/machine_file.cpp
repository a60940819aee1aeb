#include "isa/machine/machine_file.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "isa/machine/bound_parameter.hpp"
#include "isa/machine/description.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "kernels/core/toml.hpp"

namespace mlasim {
namespace {

using Entry = MachineFile::Entry;

std::string text_of(const TomlNode& node) {
  const std::optional<std::string> text = node.text();
  if (!text) refuse("takes one number, name or switch");
  return *text;
}

/// Whether `table` is a value with its provenance, as in { fitted = 52, note = "..." }.
bool is_marked_value(const TomlNode& table) {
  return std::ranges::any_of(table.items, [](const TomlNode& item) {
    return std::ranges::count(names(Provenance{}), lower_case(item.key)) > 0;
  });
}

void read_value(const TomlNode& node, Entry& entry) {
  if (!node.is_table()) {
    entry.value = text_of(node);
    return;
  }
  for (const TomlNode& part : node.items) {
    if (lower_case(part.key) == "note") {
      entry.note = text_of(part);
    } else {
      require(!entry.provenance, "has more than one value");
      entry.provenance = from_name<Provenance>("marking", part.key);
      entry.value = text_of(part);
    }
  }
}

void flatten(const TomlNode& table, const std::string& prefix, std::vector<Entry>& entries) {
  for (const TomlNode& node : table.items) {
    Entry entry{node.where, prefix + lower_case(node.key)};
    if (node.is_table() && !is_marked_value(node)) {
      flatten(node, entry.key + ".", entries);
      continue;
    }
    within(entry.where + ": " + entry.key, [&] { read_value(node, entry); });
    entries.push_back(std::move(entry));
  }
}

std::string toml_without(const Machine& machine, std::span<const std::string_view> omitted) {
  // The base matters only to a later release, for the parameters that it adds.
  std::string text = fmt::format("version = {}\nname = {}\nbase = {}\n", MachineFile::kVersion,
                                 toml_string(machine.name), toml_string(base_preset(machine)));
  Machine copy = machine;
  std::string_view open_section;
  for (const BoundParameter& parameter : bind_parameters(copy)) {
    std::string_view key = parameter.key;
    if (std::ranges::count(omitted, key) > 0) continue;
    if (const std::size_t dot = key.rfind('.'); dot != std::string_view::npos) {
      const std::string_view section = key.substr(0, dot);
      if (std::exchange(open_section, section) != section) text += fmt::format("\n[{}]\n", section);
      key.remove_prefix(dot + 1);
    }
    const std::string value = parameter.text();
    const bool bare = std::holds_alternative<bool>(parameter.value()) ||
                      value.find_first_not_of("-0123456789") == std::string::npos;
    text += fmt::format("{} = {}\n", key, bare ? value : toml_string(value));
  }
  return text;
}

}  // namespace

MachineFile::MachineFile(std::string_view toml, std::string_view source) {
  std::vector<Entry> entries;
  flatten(parse_toml(toml, source, kVersion), "", entries);
  std::set<std::string> keys;
  for (Entry& entry : entries) {
    require(keys.insert(entry.key).second, "{}: {} is set twice", entry.where, entry.key);
    if (entry.key == "base") {
      base = std::move(entry);
    } else if (entry.key == "description") {
      description = std::move(entry.value);
    } else {
      settings.push_back(std::move(entry));
    }
  }
}

const Entry* MachineFile::find(std::string_view key) const {
  const auto found = std::ranges::find(settings, key, &Entry::key);
  return found == settings.end() ? nullptr : &*found;
}

std::string to_toml(const Machine& machine) { return toml_without(machine, {}); }

std::string identity_toml(const Machine& machine) {
  constexpr std::array<std::string_view, 11> kLaterKeys{
      "array.int16_cycles",    "array.int32_cycles",      "array.float8_cycles",
      "array.bfloat16_cycles", "array.float16_cycles",    "array.float32_cycles",
      "array.float64_cycles",  "vector.function_cycles",  "ev.vector.function_cycles",
      "compiler.fuse_chains",  "dram.background_mb_per_s"};
  Machine copy = machine;
  Machine base = load_preset(base_preset(machine));
  const std::vector<BoundParameter> actual = bind_parameters(copy);
  const std::vector<BoundParameter> usual = bind_parameters(base);
  std::vector<std::string_view> omitted;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::ranges::count(kLaterKeys, actual[i].key) > 0 &&
        actual[i].value() == usual[i].value()) {
      omitted.push_back(actual[i].key);
    }
  }
  return toml_without(machine, omitted);
}

}  // namespace mlasim
