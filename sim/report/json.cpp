#include "sim/report/json.hpp"

#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <cmath>
#include <vector>

#include "sim/report/text.hpp"

// Boost.JSON itself writes one long line, with 612.5 as 6.125E2.

namespace mlasim {
namespace {

constexpr int kDeepestOnOwnLine = 2;

std::string enclosed(char open, const std::vector<std::string>& items, char close, int depth) {
  if (items.empty() || depth >= kDeepestOnOwnLine) {
    return fmt::format("{}{}{}", open, fmt::join(items, ", "), close);
  }
  const std::string outer = '\n' + std::string(2 * static_cast<std::size_t>(depth), ' ');
  const std::string inner = outer + "  ";
  return fmt::format("{}{}{}{}{}", open, inner, fmt::join(items, ',' + inner), outer, close);
}

std::string text_of(const json::value& value, int depth) {
  std::vector<std::string> items;
  switch (value.kind()) {
    case json::kind::object:
      for (const auto& member : value.get_object()) {
        items.push_back(json_string(member.key()) + ": " + text_of(member.value(), depth + 1));
      }
      return enclosed('{', items, '}', depth);
    case json::kind::array:
      for (const json::value& item : value.get_array()) items.push_back(text_of(item, depth + 1));
      return enclosed('[', items, ']', depth);
    case json::kind::string:
      return json_string(value.get_string());
    case json::kind::double_:
      return std::isfinite(value.get_double()) ? fmt::to_string(value.get_double()) : "null";
    default:
      return json::serialize(value);
  }
}

}  // namespace

std::string json_string(std::string_view text) {
  return json::serialize(json::string(as_utf8(text)));
}

std::string json_document(const json::object& members) {
  json::object document{{"schema_version", kSchemaVersion}};
  document.insert(members.begin(), members.end());
  return text_of(document, 0) + '\n';
}

}  // namespace mlasim
