#pragma once

// For sources that write JSON. Keep it out of widely included headers, as it brings Boost.

#include <boost/json/value.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/core/names.hpp"

namespace mlasim {

namespace json = boost::json;

/// Raised when a key is removed or changes its meaning; not when one is added.
constexpr int kSchemaVersion = 1;

/// In quotes. Bytes that are not UTF-8 are spelled out.
std::string json_string(std::string_view text);

/// A document with its `schema_version` first and a line for each of the members' members.
std::string json_document(const json::object& members);

template <class T>
json::value or_null(const std::optional<T>& value) {
  if (!value) return nullptr;
  if constexpr (NamedEnum<T>) {
    return json::value(name_of(*value));
  } else {
    return json::value(*value);
  }
}

/// `value` if the run measured it; a zero would pass for a measurement.
template <class T>
json::value if_measured(bool measured, const T& value) {
  return measured ? json::value(value) : json::value(nullptr);
}

template <class Range>
json::array array_of(const Range& values) {
  return json::array(values.begin(), values.end());
}

}  // namespace mlasim
