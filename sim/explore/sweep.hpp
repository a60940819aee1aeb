#pragma once

// Runs a sweep's points, each in a process of its own.

#include <array>
#include <functional>

#include "sim/explore/cluster.hpp"
#include "sim/explore/plan.hpp"
#include "sim/report/sheet.hpp"

namespace mlasim {

enum class PointStatus : std::uint8_t { kOk, kImpossible, kMismatch, kFault, kTimeout, kCrash };
constexpr auto names(PointStatus /*tag*/) {
  return std::array{"ok", "impossible", "mismatch", "fault", "timeout", "crash"};
}

struct PointResult {
  PointStatus status = PointStatus::kOk;
  std::string message;  ///< Unless it is ok.

  // These are set if it is ok.
  Record run;  ///< As in SavedReport.
  std::filesystem::path report;
  bool resumed = false;  ///< An earlier sweep ran it.
};

bool any_ran(std::span<const PointResult> results);

struct SweepOptions {
  std::filesystem::path program;  ///< The mlasim command.
  std::filesystem::path folder;   ///< Keeps the points' reports, from which a sweep resumes.
  int jobs = 1;
  std::optional<Cluster> cluster;  ///< In place of processes of our own.
  std::optional<Seconds> timeout;  ///< For each point.
  /// Called for each point as soon as its result is known.
  std::function<void(const Point&, const PointResult&)> on_result;
  /// Asked of the results of the first point, of the first two, and so on. The sweep ends with the
  /// first that are enough.
  std::function<bool(std::span<const PointResult>)> is_enough;
};

/// A result for each point, or for as many as were enough, in their order. Only those that are ok
/// are kept for the next sweep.
std::vector<PointResult> run_sweep(const std::vector<Point>& points, const SweepOptions& options);

}  // namespace mlasim
