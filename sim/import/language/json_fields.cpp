#include "sim/import/language/json_fields.hpp"

#include <algorithm>
#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>
#include <cmath>
#include <utility>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"

namespace mlasim::language {

namespace json = boost::json;

JsonFields::JsonFields(std::string_view text) {
  json::error_code error;
  json::parser parser;
  const std::string_view plain = without_byte_order_mark(text);
  const std::string_view taken = plain.substr(0, parser.write(plain, error));
  if (error) {
    refuse("it is not JSON: {} in line {}", error.message(), std::ranges::count(taken, '\n') + 1);
  }
  json::value document = parser.release();
  require(document.is_object(), "it is not a JSON object");
  members_ = std::move(document.get_object());
}

JsonFields::JsonFields(json::object members, std::string prefix)
    : members_(std::move(members)), prefix_(std::move(prefix)) {}

std::vector<std::string> JsonFields::keys() const {
  std::vector<std::string> all;
  for (const auto& member : members_) all.emplace_back(member.key());
  return all;
}

bool JsonFields::has(std::string_view key) const { return members_.contains(key) && !is_null(key); }

bool JsonFields::is_null(std::string_view key) const {
  return members_.contains(key) && members_.at(key).is_null();
}

const json::value& JsonFields::at(std::string_view key) const {
  require(has(key), "the key \"{}{}\" is missing or null", prefix_, key);
  return members_.at(key);
}

void JsonFields::reject(std::string_view key, std::string_view wanted) const {
  refuse("\"{}{}\" must be {}, not {}", prefix_, key, wanted,
         json::serialize(at(key)).substr(0, 60));
}

std::int64_t JsonFields::integer(std::string_view key, std::int64_t min, std::int64_t max) const {
  const std::int64_t* value = at(key).if_int64();
  if (value == nullptr || *value < min || *value > max) {
    reject(key, fmt::format("a whole number from {} to {}", min, max));
  }
  return *value;
}

double JsonFields::positive(std::string_view key) const {
  const double value = at(key).is_number() ? at(key).to_number<double>() : 0;
  if (!std::isfinite(value) || value <= 0) reject(key, "a positive number");
  return value;
}

bool JsonFields::flag(std::string_view key) const {
  if (!has(key)) return false;
  if (!at(key).is_bool()) reject(key, "true or false");
  return at(key).get_bool();
}

std::string JsonFields::text(std::string_view key) const {
  if (!at(key).is_string()) reject(key, "a string");
  return std::string(at(key).get_string());
}

std::vector<std::string> JsonFields::texts(std::string_view key) const {
  if (!has(key)) return {};
  const json::array* items = at(key).if_array();
  if (items == nullptr || !std::ranges::all_of(*items, &json::value::is_string)) {
    reject(key, "a list of strings");
  }
  std::vector<std::string> all;
  for (const json::value& item : *items) all.emplace_back(item.get_string());
  return all;
}

std::vector<std::int64_t> JsonFields::counts(std::string_view key) const {
  const auto is_count = [](const json::value& item) {
    return item.is_int64() && item.get_int64() >= 0;
  };
  const json::array* items = at(key).if_array();
  if (items == nullptr || !std::ranges::all_of(*items, is_count)) {
    reject(key, "a list of whole numbers from 0");
  }
  std::vector<std::int64_t> all;
  for (const json::value& item : *items) all.push_back(item.get_int64());
  return all;
}

JsonFields JsonFields::object(std::string_view key) const {
  if (!at(key).is_object()) reject(key, "an object");
  return {at(key).get_object(), fmt::format("{}{}.", prefix_, key)};
}

}  // namespace mlasim::language
