#pragma once

// For this folder's sources only, so that Boost stays out of everyone else's.

#include <boost/json/object.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mlasim::language {

/// The members of a JSON object. One that is missing, or of the wrong kind, is refused by its key.
/// A null counts as missing.
class JsonFields {
 public:
  /// Refuses text that is no JSON object.
  explicit JsonFields(std::string_view text);

  std::vector<std::string> keys() const;
  bool has(std::string_view key) const;
  bool is_null(std::string_view key) const;

  std::int64_t integer(std::string_view key, std::int64_t min, std::int64_t max) const;
  /// Finite, and over 0.
  double positive(std::string_view key) const;
  /// False if it is missing.
  bool flag(std::string_view key) const;
  std::string text(std::string_view key) const;
  /// Empty if it is missing.
  std::vector<std::string> texts(std::string_view key) const;
  /// None is negative.
  std::vector<std::int64_t> counts(std::string_view key) const;
  JsonFields object(std::string_view key) const;

 private:
  JsonFields(boost::json::object members, std::string prefix);

  const boost::json::value& at(std::string_view key) const;
  [[noreturn]] void reject(std::string_view key, std::string_view wanted) const;

  boost::json::object members_;
  std::string prefix_;  ///< As in "rope_scaling.".
};

}  // namespace mlasim::language
