#include "sim/explore/sizing_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/report/text.hpp"

namespace mlasim {

SizingReport::SizingReport(Goal goal, std::span<const Point> points,
                           std::span<const PointResult> results, Sheet sheet, Sizing sizing)
    : goal_(std::move(goal)),
      points_(points),
      results_(results),
      sheet_(std::move(sheet)),
      sizing_(std::move(sizing)) {
  const Candidate& winner = best();
  for (std::size_t i = 0; i < sheet_.size(); ++i) {
    sheet_[i].add("passes", static_cast<bool>(sizing_.point_passes[i]));
    sheet_[i].add("cheapest", winner.passes && std::ranges::count(winner.points, i) > 0);
  }
}

std::string SizingReport::text() const {
  std::string text = "\n";
  for (const Requirement& each : goal_.requirements) {
    text += fmt::format("required: {}\n", printable(each.text()));
  }
  const std::string label = printable(point_of(best()).machine_label());
  const std::size_t tried = sizing_.machines.size();
  if (has_winner()) {
    text += fmt::format("{} of the {} machines tried pass; the cheapest by {}:\n  {}\n",
                        std::ranges::count(sizing_.machines, true, &Candidate::passes), tried,
                        goal_.minimized, label);
  } else {
    text += fmt::format("none of the {} machines tried passes; the nearest:\n  {}\n  {}\n", tried,
                        label, printable(best().reason));
  }
  text += fmt::format("  {}\n{}\n{}", costs_text(), doubt_text(), table_text(figures_sheet()));
  text += assumptions_text();
  if (sizing_.by_workload.size() > 1) {
    text += "\nfor each workload alone:\n" + table_text(workload_sheet());
  }
  return text;
}

std::string SizingReport::json(const Sheet& columns) const {
  Sheet requirements;
  for (const Requirement& each : goal_.requirements) {
    requirements.push_back({{{"model", each.model.empty() ? Cell() : Cell(each.model)},
                             {"key", each.key},
                             {"relation", std::string(name_of(each.relation))},
                             {"bound", each.bound}}});
  }
  Sheet machines;
  for (const Candidate& machine : sizing_.machines) machines.push_back(record_of(machine));
  Record cheapest = record_of(best());
  Record nearest;
  if (!has_winner()) std::swap(cheapest, nearest);
  return json_text(
      {{"goal", {{{"minimize", goal_.minimized}}}}, {"cheapest", cheapest}, {"nearest", nearest}},
      {{"requirements", requirements},
       {"workloads", workload_sheet()},
       {"machines", machines},
       {"columns", columns},
       {"points", sheet_}});
}

Record SizingReport::record_of(const Candidate& machine) const {
  Record record{{{"label", point_of(machine).machine_label()}}};
  for (const auto& [key, cell] : sheet_[machine.points.front()].cells) {
    if (is_of_machine(key) || is_cost(key)) record.add(key, cell);
  }
  record.add("cost", if_finite(machine.cost.first));
  record.add("passes", machine.passes);
  record.add("shortfall", machine.passes ? Cell() : if_finite(machine.shortfall));
  record.add("reason", machine.passes ? Cell() : Cell(machine.reason));
  return record;
}

std::string SizingReport::costs_text() const {
  std::vector<std::string> costs;
  for (const Metric& metric : metrics()) {
    const std::optional<double> cost = number_in(sheet_[best().points.front()][metric.key]);
    if (!cost || !is_cost(metric.key)) continue;
    costs.push_back(fmt::format("{} {}", metric.key, std::round(*cost * 100) / 100));
  }
  return fmt::to_string(fmt::join(costs, ", "));
}

/// A machine that was given up on has not been shown to fail.
std::string SizingReport::doubt_text() const {
  const auto is_open = [&](std::size_t point) {
    const std::string status = text_in(sheet_[point]["status"]);
    return status == name_of(PointStatus::kTimeout) || status == name_of(PointStatus::kCrash);
  };
  const Candidate& winner = best();
  const auto doubts = std::ranges::count_if(sizing_.machines, [&](const Candidate& machine) {
    return std::ranges::any_of(machine.points, is_open) &&
           (!winner.passes || machine.cost < winner.cost);
  });
  return doubts == 0 ? "" : fmt::format("  {} that might have won timed out or crashed\n", doubts);
}

/// These have defaults, and can decide the answer.
std::string SizingReport::assumptions_text() const {
  std::string text;
  for (const std::size_t point : best().points) {
    std::vector<std::string> assumed;
    for (const char* key : {"weight_type", "kv_cache_type", "prompt_tokens", "context_tokens",
                            "assumed_candidates"}) {
      const Cell& value = results_[point].run[key];
      if (value != Cell()) assumed.push_back(fmt::format("{} {}", key, text_in(value)));
    }
    if (assumed.empty()) continue;
    text += fmt::format("{} is timed with {}\n", printable(points_[point].workload_label()),
                        fmt::join(assumed, ", "));
  }
  return text;
}

Sheet SizingReport::figures_sheet() const {
  Sheet sheet;
  for (const std::size_t point : best().points) {
    Record& row = sheet.emplace_back();
    row.add("workload", points_[point].workload_label());
    for (const Requirement& each : goal_.requirements) row.add(each.key, sheet_[point][each.key]);
    row.add(goal_.minimized, sheet_[point][goal_.minimized]);
  }
  return sheet;
}

Sheet SizingReport::workload_sheet() const {
  Sheet sheet;
  for (const Candidate& each : sizing_.by_workload) {
    const Point& point = point_of(each);
    sheet.push_back({{{"workload", point.workload_label()},
                      {"cheapest", each.passes ? Cell(point.machine_label()) : Cell()},
                      {"cost", each.passes ? sheet_[each.points[0]][goal_.minimized] : Cell()}}});
  }
  return sheet;
}

std::optional<SizingReport> answer_to(const std::optional<Goal>& goal,
                                      std::span<const Point> points,
                                      std::span<const PointResult> results, const Sheet& sheet,
                                      const Figures& figures) {
  if (!goal || !any_ran(results)) return std::nullopt;
  require_measured(*goal, points, results, figures);
  return SizingReport(*goal, points, results, sheet, size_up(*goal, points, results, figures));
}

}  // namespace mlasim
