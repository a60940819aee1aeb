#pragma once

// Which of a sweep's machines is the cheapest that does what is asked of it.

#include "sim/explore/metrics.hpp"
#include "sim/explore/requirement.hpp"

namespace mlasim {

struct Goal {
  std::vector<Requirement> requirements;
  std::string minimized{kAreaKey};  ///< Of machines that are equal in this, the smallest wins.
};

/// One machine, judged on some workloads.
struct Candidate {
  std::vector<std::size_t> points;  ///< One for each workload.
  bool passes = true;
  /// The greatest of the minimized figure over its points, and then its area.
  std::pair<double, double> cost;
  /// Of the requirement that it misses by most, and what it has for that. Infinite if a workload
  /// did not run.
  double shortfall = 1;
  std::string reason;
};

struct Sizing {
  std::vector<bool> point_passes;
  std::vector<Candidate> machines;     ///< On all workloads, in the order of the points.
  std::vector<Candidate> by_workload;  ///< The best_of() each workload on its own.
};

/// A machine passes if each workload runs on it and meets its requirements.
Sizing size_up(const Goal& goal, std::span<const Point> points,
               std::span<const PointResult> results, const Figures& figures);

/// The cheapest that passes, or if none does the nearest.
const Candidate& best_of(std::span<const Candidate> machines);

/// Refuses a goal with a figure that none of its workloads measured, as it would check nothing.
void require_measured(const Goal& goal, std::span<const Point> points,
                      std::span<const PointResult> results, const Figures& figures);

/// Puts each machine's points together, and the machines in the order of their cost, so that the
/// first to pass is the cheapest. Returns false, and does nothing, if only a run tells the cost.
bool sort_by_cost(const Goal& goal, std::vector<Point>& points, const Figures& figures);

}  // namespace mlasim
