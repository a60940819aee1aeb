#pragma once

// TOML as a plain tree, so that one source sees toml++ and all our files follow the same rules.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mlasim {

struct TomlNode {
  enum class Kind : std::uint8_t { kValue, kList, kTable };
  /// The first stands for a date or a time, which none of our files takes.
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

  Kind kind = Kind::kValue;
  std::string key;    ///< As it was typed. Empty for an item of a list.
  std::string where;  ///< Its source and line.
  std::uint32_t line = 0;
  Value value;
  std::vector<TomlNode> items;  ///< A list's in their order, and a table's by key.

  bool is_table() const { return kind == Kind::kTable; }
  bool is_list() const { return kind == Kind::kList; }
  /// A string, a number in decimal, or true or false. Nothing for any other node.
  std::optional<std::string> text() const;
};

/// The outermost table of a file, without its `version`. Refuses what is not TOML, a file that
/// sets nothing, and a version past `latest_version`.
TomlNode parse_toml(std::string_view text, std::string_view source, int latest_version);

/// Nothing if `text` could not stand after a key's equals sign.
std::optional<TomlNode> parse_toml_value(std::string_view text);

/// In quotes, with whatever needs it escaped.
std::string toml_string(std::string_view text);

}  // namespace mlasim
