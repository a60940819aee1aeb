#include "sim/report/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/core/overloaded.hpp"
#include "sim/report/table.hpp"
#include "sim/report/text.hpp"

namespace mlasim {
namespace {

std::string csv_field(std::string_view original) {
  std::string text = printable(original);
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && first == text.find_first_of("=+-@")) text.insert(0, "'");
  // Where the comma is the decimal sign, a spreadsheet splits at semicolons whatever is quoted.
  for (std::size_t at = text.find(';'); at != std::string::npos; at = text.find(';', at + 1)) {
    const std::size_t next = text.find_first_not_of(" \"", at + 1);
    if (next != std::string::npos && next == text.find_first_of("=+-@", at)) {
      text.insert(at + 1, "'");
    }
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string field = "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

std::string table_cell(const Cell& cell) {
  if (std::holds_alternative<std::monostate>(cell)) return "-";
  const auto* measure = std::get_if<double>(&cell);
  if (measure == nullptr) return printable(text_in(cell));
  return fmt::format("{:.{}f}", *measure, std::abs(*measure) < 1 && *measure != 0 ? 3 : 1);
}

}  // namespace

Cell if_finite(double number) { return std::isfinite(number) ? Cell(number) : Cell(); }

std::optional<double> number_in(const Cell& cell) {
  if (const auto* count = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*count);
  if (const auto* measure = std::get_if<double>(&cell)) return *measure;
  return std::nullopt;
}

std::string text_in(const Cell& cell) {
  return std::visit(Overloaded{[](std::monostate) { return std::string(); },
                               [](double measure) { return fmt::format("{:.10g}", measure); },
                               [](const auto& other) { return fmt::format("{}", other); }},
                    cell);
}

const Cell& Record::operator[](std::string_view key) const {
  static const Cell nothing;
  const auto found = std::ranges::find(cells, key, &std::pair<std::string, Cell>::first);
  return found == cells.end() ? nothing : found->second;
}

std::vector<std::string> columns_of(const Sheet& sheet) {
  std::vector<std::string> columns;
  for (const Record& record : sheet) {
    for (const auto& [key, cell] : record.cells) {
      if (std::ranges::find(columns, key) == columns.end()) columns.push_back(key);
    }
  }
  return columns;
}

std::string short_name(std::string_view name) {
  constexpr std::size_t kLongest = 44;
  constexpr std::string_view kEllipsis = "...";
  std::string text = printable(name.substr(0, name.find(';', 1)));
  if (text.size() <= kLongest) return text;
  std::size_t start = text.size() - kLongest + kEllipsis.size();
  while ((text[start] & 0xC0) == 0x80) ++start;  // Not in the middle of a UTF-8 character.
  return text.replace(0, start, kEllipsis);
}

std::string table_text(const Sheet& sheet) {
  const std::vector<std::string> keys = columns_of(sheet);
  std::vector<TextTable::Column> columns;
  for (const std::string& key : keys) {
    const bool numeric = std::ranges::any_of(
        sheet, [&](const Record& record) { return number_in(record[key]).has_value(); });
    columns.push_back(
        {printable(key), numeric ? TextTable::Align::kRight : TextTable::Align::kLeft});
  }
  TextTable table(std::move(columns));
  for (const Record& record : sheet) {
    std::vector<std::string> cells;
    for (const std::string& key : keys) cells.push_back(table_cell(record[key]));
    table.add_row(std::move(cells));
  }
  return table.text();
}

std::string csv_text(const Sheet& sheet) {
  const std::vector<std::string> keys = columns_of(sheet);
  std::vector<std::string> fields(keys.size());
  std::ranges::transform(keys, fields.begin(), csv_field);
  std::string text = fmt::format("{}\n", fmt::join(fields, ","));
  for (const Record& record : sheet) {
    std::ranges::transform(keys, fields.begin(), [&](const std::string& key) {
      const Cell& cell = record[key];
      return number_in(cell) ? text_in(cell) : csv_field(text_in(cell));
    });
    text += fmt::format("{}\n", fmt::join(fields, ","));
  }
  return text;
}

}  // namespace mlasim
