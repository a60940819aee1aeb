#include "kernels/core/toml.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "kernels/core/error.hpp"
#include "kernels/core/overloaded.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

constexpr std::size_t kMaxBytes = std::size_t{16} << 20;
constexpr int kMaxDepth = 32;
/// toml++ recurses at each dot of a key, with no limit of its own.
constexpr int kMaxDotsOnALine = 500;

/// Text that was pasted from a page has no-break spaces, which count as plain ones up to a string.
std::string with_plain_spaces(std::string_view line) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  std::string plain;
  for (std::size_t at = 0; (at = line.find_first_of("\"'\xC2")) != std::string_view::npos &&
                           line.substr(at).starts_with(kNoBreakSpace);) {
    plain.append(line.substr(0, at)) += ' ';
    line.remove_prefix(at + kNoBreakSpace.size());
  }
  return plain.append(line);
}

/// With LF alone at the end of each line.
std::string plain_lines(std::string_view text, std::string_view source) {
  require(text.size() <= kMaxBytes, "{}: is past the limit of {} MiB", source, kMaxBytes >> 20);
  require(text.find('\0') == std::string_view::npos,
          "{}: is UTF-16 or not text at all; save it as UTF-8", source);
  std::string plain;
  for (int number = 1; const std::string_view line : split_lines(text)) {
    require(std::ranges::count(line, '.') <= kMaxDotsOnALine, "{}:{}: has over {} dots", source,
            number++, kMaxDotsOnALine);
    plain.append(with_plain_spaces(line)) += '\n';
  }
  return plain;
}

TomlNode converted(const toml::node& node, std::string_view source, int depth) {
  const std::uint32_t line = node.source().begin.line;
  TomlNode made{.where = fmt::format("{}:{}", source, line), .line = line};
  require(depth <= kMaxDepth, "{}: tables and lists nest over {} deep", made.where, kMaxDepth);
  if (const auto* table = node.as_table()) {
    made.kind = TomlNode::Kind::kTable;
    for (const auto& [key, item] : *table) {
      made.items.emplace_back(converted(item, source, depth + 1)).key = key.str();
    }
  } else if (const auto* list = node.as_array()) {
    made.kind = TomlNode::Kind::kList;
    for (const toml::node& item : *list) made.items.push_back(converted(item, source, depth + 1));
  }
  if (const auto* text = node.as_string()) made.value = text->get();
  if (const auto* whole = node.as_integer()) made.value = whole->get();
  if (const auto* real = node.as_floating_point()) made.value = real->get();
  if (const auto* on = node.as_boolean()) made.value = on->get();
  return made;
}

bool is_version(const TomlNode& node) { return lower_case(node.key) == "version"; }

void require_version(const TomlNode& node, int latest) {
  const std::string text = node.text().value_or("?");
  const int version = to_number<int>(text).value_or(0);
  require(version >= 1 && version <= latest,
          "{}: the file has version {}, but this mlasim reads up to version {}", node.where, text,
          latest);
}

}  // namespace

std::optional<std::string> TomlNode::text() const {
  using Text = std::optional<std::string>;
  return std::visit(Overloaded{[](std::monostate) { return Text(); },
                               [](const auto& plain) { return Text(fmt::format("{}", plain)); }},
                    value);
}

TomlNode parse_toml(std::string_view text, std::string_view source, int latest_version) {
  TomlNode root;
  try {
    root = converted(toml::parse(plain_lines(text, source)), source, 0);
  } catch (const toml::parse_error& error) {
    refuse("{}:{}: not valid TOML: {} (a line reads key = 16, or key = \"text\")", source,
           error.source().begin.line, error.description());
  }
  root.where = source;
  require(!root.items.empty(), "{}: the file sets nothing", source);
  for (const TomlNode& item : root.items) {
    if (is_version(item)) require_version(item, latest_version);
  }
  std::erase_if(root.items, is_version);
  return root;
}

std::optional<TomlNode> parse_toml_value(std::string_view text) {
  constexpr std::string_view kSource = "the value";
  try {
    const toml::table document = toml::parse("value = " + plain_lines(text, kSource));
    return converted(document.at("value"), kSource, 0);
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

std::string toml_string(std::string_view text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value(std::string(text)), toml::format_flags::none);
  return out.str();
}

}  // namespace mlasim
