#pragma once

// Rows of named values, for a terminal, a spreadsheet or a script.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace mlasim {

/// Nothing, a switch, a count, a measure or a text.
using Cell = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

/// Empty for an infinity or a NaN.
Cell if_finite(double number);
std::optional<double> number_in(const Cell& cell);
/// Empty for nothing. A measure has ten significant digits.
std::string text_in(const Cell& cell);

struct Record {
  std::vector<std::pair<std::string, Cell>> cells;

  void add(std::string_view key, Cell cell) { cells.emplace_back(key, std::move(cell)); }
  /// Nothing if the record lacks the key.
  const Cell& operator[](std::string_view key) const;
};

/// Its columns are its records' keys, in the order that they first appear.
using Sheet = std::vector<Record>;

std::vector<std::string> columns_of(const Sheet& sheet);

/// A layer's name for a terminal: the end of the first of those that a converter joined.
std::string short_name(std::string_view name);

/// Aligned columns, with numbers to the right and measures rounded.
std::string table_text(const Sheet& sheet);

/// A header and a line for each record. A text that a spreadsheet would take for a formula gets an
/// apostrophe in front.
std::string csv_text(const Sheet& sheet);

/// A versioned document with an array of objects for each sheet.
std::string json_text(const std::vector<std::pair<std::string, Sheet>>& sheets);
/// With an object for each record before those, or null for an empty one.
std::string json_text(const std::vector<std::pair<std::string, Record>>& records,
                      const std::vector<std::pair<std::string, Sheet>>& sheets);

}  // namespace mlasim
