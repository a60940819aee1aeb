#include "sim/explore/metrics.hpp"

#include <algorithm>
#include <ranges>

#include "isa/machine/parameters.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"

namespace mlasim {
namespace {

using enum Metric::Better;

/// As the machine holds it, so that "1MiB" sorts and plots as 1048576. What no machine can hold
/// stays as it was typed.
Cell varied_value(const std::string& key, const std::string& typed) {
  if (typed.empty()) return {};
  if (const auto number = to_number<std::int64_t>(typed)) return *number;

  Machine machine;
  try {
    set_parameter(machine, key, typed);
  } catch (const InputError&) {
    return typed;
  }
  return key == "name" ? typed : parameter_of(machine, key);
}

/// Less is better in each. Empty for a point that did not run.
using Costs = std::vector<double>;

Costs costs_of(const Point& point, const PointResult& result, std::span<const Metric> objectives,
               const Figures& figures) {
  Costs costs;
  if (result.status != PointStatus::kOk) return costs;
  for (const Metric& metric : objectives) {
    const double value = number_in(figures.of(metric.key, point, result)).value_or(0);
    costs.push_back(metric.better == kLess ? value : -value);
  }
  return costs;
}

std::vector<bool> pareto_front(std::span<const Point> points, const std::vector<Costs>& costs) {
  std::vector<std::string> networks;
  for (const Point& point : points) networks.push_back(point.network_label());
  std::vector<bool> on_front(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto dominates = [&](std::size_t other) {
      return std::ranges::equal(costs[other], costs[i], std::less_equal{}) &&
             costs[other] != costs[i] && networks[other] == networks[i];
    };
    on_front[i] = !costs[i].empty() &&
                  std::ranges::none_of(std::views::iota(std::size_t{0}, points.size()), dominates);
  }
  return on_front;
}

/// A varied key has its column already.
auto unvaried(const Point& point, const Figures& figures) {
  return figures.columns() | std::views::filter([&](const Metric& metric) {
           return std::ranges::count(point.choices | std::views::keys, metric.key) == 0;
         });
}

Record record_of(const Point& point, const PointResult& result, bool on_front,
                 const Figures& figures) {
  Record record;
  record.add("model", point.model);
  for (const auto& [key, typed] : point.choices) record.add(key, varied_value(key, typed));
  const bool ran = result.status == PointStatus::kOk;
  record.add("status", std::string(name_of(result.status)));
  record.add("pareto", on_front);
  for (const Metric& metric : unvaried(point, figures)) {
    record.add(metric.key, figures.of(metric.key, point, result));
  }
  record.add("network", point.network_label());
  record.add("message", ran ? Cell() : Cell(result.message));
  record.add("report", ran ? Cell(result.report.string()) : Cell());
  return record;
}

}  // namespace

std::vector<Metric> parse_objectives(std::string_view keys) {
  std::vector<const char*> known;
  for (const Metric& metric : metrics()) known.push_back(metric.key.data());
  std::vector<Metric> objectives;
  for (const auto key : std::views::split(keys, ',')) {
    const std::string_view name = trimmed({key.begin(), key.end()});
    objectives.push_back(metrics()[choose("objective", name, known)]);
  }
  return objectives;
}

Sheet sweep_sheet(std::span<const Point> points, std::span<const PointResult> results,
                  std::span<const Metric> objectives, const Figures& figures) {
  std::vector<Costs> costs;
  for (std::size_t i = 0; i < points.size(); ++i) {
    costs.push_back(costs_of(points[i], results[i], objectives, figures));
  }
  const std::vector<bool> on_front = pareto_front(points, costs);
  Sheet sheet;
  for (std::size_t i = 0; i < points.size(); ++i) {
    sheet.push_back(record_of(points[i], results[i], on_front[i], figures));
  }
  return sheet;
}

Sheet column_sheet(const Point& any, std::span<const Metric> objectives, const Figures& figures) {
  Sheet sheet;
  for (const auto& [key, typed] : any.choices) {
    sheet.push_back({{{"key", key}, {"kind", "varied"}}});
  }
  for (const Metric& metric : unvaried(any, figures)) {
    sheet.push_back(
        {{{"key", metric.key},
          {"kind", is_cost(metric.key) ? "cost" : "result"},
          {"help", std::string(metric.help)},
          {"better", metric.better == kLess ? "less" : "more"},
          {"objective", std::ranges::count(objectives, metric.key, &Metric::key) > 0}}});
  }
  return sheet;
}

}  // namespace mlasim
