#pragma once

// A sweep's table, and which of its points are worth having.

#include "sim/explore/figures.hpp"

namespace mlasim {

/// Speed against what the machine costs.
constexpr std::string_view kDefaultObjectives =
    "latency_us,samples_per_second,peak_tops,sram_bytes,dram_peak_gb_per_s";

/// Reads metrics' keys between commas.
std::vector<Metric> parse_objectives(std::string_view keys);

/// A record for each point: its model, varied keys, status, metrics, and whether it is on its
/// network's Pareto front, so that no point is as good in all objectives and better in one.
Sheet sweep_sheet(std::span<const Point> points, std::span<const PointResult> results,
                  std::span<const Metric> objectives, const Figures& figures = Figures());

/// A record for each varied key and metric, which tells a page or a script what they are.
Sheet column_sheet(const Point& any, std::span<const Metric> objectives,
                   const Figures& figures = Figures());

}  // namespace mlasim
