#pragma once

// The numbers that a sweep tells of each point.

#include <span>

#include "sim/explore/area.hpp"
#include "sim/explore/sweep.hpp"

namespace mlasim {

struct Metric {
  enum class Better : std::uint8_t { kLess, kMore };

  std::string key;
  std::string_view help;
  Better better = Better::kLess;
  /// Null for one that the run's report has under the same key.
  Cell (*of_machine)(const Machine& machine, const AreaTable& area) = nullptr;
};

constexpr std::string_view kAreaKey = "area_mm2";

/// Those that a sweep has a column for unasked, if it has a model that they suit.
std::span<const Metric> metrics();

/// Whether the machine alone gives this figure, with no run.
bool is_cost(std::string_view key);

/// The columns of one sweep.
class Figures {
 public:
  explicit Figures(const AreaTable& area = {}, bool has_language_model = false);

  /// Makes sure of a column for a metric, a number of the report or a machine parameter, and
  /// returns its key. That differs from `name` for short names such as "fps". Refuses any other.
  std::string add(std::string_view name);

  std::span<const Metric> columns() const { return columns_; }
  /// Nothing if the point has no such figure.
  Cell of(std::string_view key, const Point& point, const PointResult& result) const;

 private:
  AreaTable area_;
  bool has_language_model_;
  std::vector<Metric> columns_;
};

/// Nothing if `key` is no parameter.
Cell parameter_of(Machine machine, std::string_view key);

}  // namespace mlasim
