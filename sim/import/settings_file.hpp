#pragma once

// TOML files as flat lists of settings.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/graph/graph.hpp"

namespace mlasim {

struct Setting {
  std::string where;  ///< The file and line.
  /// The tables that it is in, outermost first, and then its own key, all as they were typed.
  std::vector<std::string> path;
  Attribute value;

  /// The part of the path at `position`, in lower case and with underscores for dashes.
  std::string key(std::size_t position) const;
  std::string key() const { return key(path.size() - 1); }

  /// These refuse any other value.
  std::int64_t integer(std::int64_t min, std::int64_t max) const;
  const std::string& text() const;
};

/// All but `version`, in the file's order. Refuses a version other than 1, and an empty file.
std::vector<Setting> read_settings(const std::filesystem::path& file);

/// A value as TOML or JSON spell it. Any other text is a string, so names need no quotes.
Attribute parse_attribute(std::string_view text);

}  // namespace mlasim
