#pragma once

// The answer to a Goal, for a terminal, a page or a script.

#include <optional>

#include "sim/explore/sizing.hpp"

namespace mlasim {

class SizingReport {
 public:
  /// `sheet` is the sweep's, with a column for each figure that the goal names.
  SizingReport(Goal goal, std::span<const Point> points, std::span<const PointResult> results,
               Sheet sheet, Sizing sizing);

  bool has_winner() const { return best().passes; }

  /// The winner with its figures, or else that there is none, and which machine came nearest.
  std::string text() const;
  /// The sweep's sheet, with the columns `passes` and `cheapest`.
  const Sheet& points() const { return sheet_; }
  /// The sweep's JSON, with the members that docs/sizing.md describes.
  std::string json(const Sheet& columns) const;

 private:
  const Candidate& best() const { return best_of(sizing_.machines); }
  const Point& point_of(const Candidate& machine) const { return points_[machine.points.front()]; }
  Record record_of(const Candidate& machine) const;
  std::string costs_text() const;
  std::string doubt_text() const;
  std::string assumptions_text() const;
  Sheet figures_sheet() const;
  Sheet workload_sheet() const;

  Goal goal_;
  std::span<const Point> points_;
  std::span<const PointResult> results_;
  Sheet sheet_;
  Sizing sizing_;
};

/// Nothing without a goal, or if no point ran. Refuses as require_measured() does.
std::optional<SizingReport> answer_to(const std::optional<Goal>& goal,
                                      std::span<const Point> points,
                                      std::span<const PointResult> results, const Sheet& sheet,
                                      const Figures& figures);

}  // namespace mlasim
