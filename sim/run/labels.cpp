#include "sim/run/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <optional>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

constexpr std::size_t kMostLabels = 1'000'000;

/// As CSV and Python quote it. CSV doubles the quotes within.
std::string unquoted(std::string_view text) {
  const bool quoted =
      text.size() > 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  if (!quoted) return std::string(text);
  std::string plain;
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    plain += text[i];
    if (text[i] == '"' && text[i + 1] == '"') ++i;
  }
  return plain;
}

/// Those that are not blank.
Labels lines_of(std::string_view text) {
  require(text.find('\0') == std::string_view::npos, "it is not UTF-8 text; save it as that");
  Labels lines;
  for (const std::string_view whole : split_lines(text)) {
    const std::string_view line = trimmed(whole);
    if (!line.empty() && line != R"("")") lines.emplace_back(line);
    require(lines.size() <= kMostLabels, "it is past the limit of {} labels", kMostLabels);
  }
  return lines;
}

/// The number and the label of a line such as `7 cat`, `7. cat`, `"7","cat"` or `{7: 'cat',`.
std::optional<std::pair<std::size_t, std::string>> numbered(std::string_view line) {
  if (line.ends_with("'}") || line.ends_with("\"}")) line.remove_suffix(1);
  const bool is_one_cell =
      line.size() > 1 && line[0] == '"' && line.find('"', 1) == line.size() - 1;
  if (is_one_cell) line.remove_suffix(1);
  line.remove_prefix(std::min(line.find_first_not_of("{\"'"), line.size()));
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(line.begin(), line.end(), number);
  std::string_view rest(end, line.end());
  if (rest.find_first_of("\"'.") == 0) rest.remove_prefix(1);
  const std::string_view label = trimmed(rest, " \t:,;");
  if (error != std::errc{} || label.empty() || label.data() == rest.data()) return std::nullopt;
  return std::pair(number, unquoted(label));
}

/// The labels by number, if every line but a heading has its own and one of them is 0. A number
/// that is left out has an empty label. If most are, the numbers are part of the labels, as in
/// "90 degrees".
std::optional<Labels> by_number(const Labels& lines) {
  constexpr std::size_t kMostHeadingLines = 2;  // A title, and the columns' names.
  std::map<std::size_t, std::string> labels;
  std::size_t headings = 0;
  for (const std::string& line : lines) {
    if (trimmed(line, " \t,;{}").empty()) continue;  // An empty row, or a dictionary's brace.
    const auto entry = numbered(line);
    if (!entry && labels.empty() && ++headings <= kMostHeadingLines) continue;
    if (!entry || !labels.insert(*entry).second) return std::nullopt;
  }
  if (labels.size() < 2 || !labels.contains(0) || labels.rbegin()->first >= 2 * labels.size()) {
    return std::nullopt;
  }
  Labels all(labels.rbegin()->first + 1);
  for (const auto& [number, label] : labels) all[number] = label;
  return all;
}

bool names_background(std::string_view label) {
  constexpr std::array kNames = {"background", "dummy", "unlabeled", "unlabelled", "???"};
  return std::ranges::count(kNames, lower_case(trimmed(label, "_"))) > 0;
}

}  // namespace

Labels labels_of(std::string_view text) {
  Labels lines = lines_of(text);
  require(!lines.empty(), "it has no labels");
  if (std::optional<Labels> labels = by_number(lines)) return std::move(*labels);
  for (std::string& line : lines) line = unquoted(line);
  return lines;
}

bool drop_background(Labels& labels, std::int64_t classes) {
  if (std::ssize(labels) != classes + 1 || !names_background(labels.front())) return false;
  labels.erase(labels.begin());
  return true;
}

void refuse_labels(const Labels& labels, std::span<const std::int64_t> class_counts) {
  refuse(
      "it has {} labels, from \"{}\" on, but the network has {} classes; it needs a line for each, "
      "and no title",
      labels.size(), labels.front().substr(0, 40), fmt::join(class_counts, " or "));
}

}  // namespace mlasim
