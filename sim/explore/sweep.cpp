#include "sim/explore/sweep.hpp"

#include <algorithm>
#include <ostream>

#include "kernels/core/error.hpp"
#include "kernels/core/file.hpp"
#include "sim/explore/report_store.hpp"
#include "sim/report/saved_report.hpp"

namespace mlasim {
namespace {

/// The result of a point that needs no run. One whose report is missing or damaged does.
std::optional<PointResult> known_result(const Point& point, const std::filesystem::path& report) {
  if (!point.machine) return PointResult{PointStatus::kImpossible, point.refusal};
  try {
    return PointResult{
        .run = parse_report(read_text(report)).run, .report = report, .resumed = true};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

PointResult failure_of(const ProcessResult& process) {
  if (process.exited_with(1)) return {PointStatus::kMismatch, process.complaint()};
  if (process.exited_with(2)) return {PointStatus::kImpossible, process.complaint()};
  if (process.exited_with(3)) return {PointStatus::kFault, process.complaint()};
  const bool late = process.ending == ProcessResult::Ending::kTimedOut;
  return {late ? PointStatus::kTimeout : PointStatus::kCrash,
          process.describe() + (process.err.empty() ? "" : ": " + process.complaint())};
}

PointResult result_of(const ProcessResult& process, const std::filesystem::path& report) {
  if (!process.exited_with(0)) return failure_of(process);
  write_file(report, [&](std::ostream& out) { out << process.out; });
  return {.run = parse_report(process.out).run, .report = report};
}

void run_jobs(const std::vector<Job>& jobs, const SweepOptions& options,
              const std::function<bool(const ProcessResult&)>& on_result) {
  if (options.cluster) return run_on_cluster(*options.cluster, jobs, on_result);
  ProcessPool pool(options.jobs);
  for (const Job& job : jobs) {
    ProcessRequest request{job.words, job.timeout};
    request.words.insert(request.words.begin(), options.program);
    pool.add(std::move(request));
  }
  while (const std::optional<ProcessResult> process = pool.next()) {
    if (!on_result(*process)) return;
  }
}

/// Takes results in any order, and tells when the first few are enough.
class Results {
 public:
  Results(const std::vector<Point>& points, const SweepOptions& options)
      : points_(points), options_(options), results_(points.size()), known_(points.size()) {}

  bool wants_more() const { return !has_enough_; }

  void settle(std::size_t index, PointResult result) {
    results_[index] = std::move(result);
    known_[index] = true;
    if (options_.on_result) options_.on_result(points_[index], results_[index]);
    while (!has_enough_ && count_ < known_.size() && known_[count_]) {
      ++count_;
      has_enough_ = options_.is_enough && options_.is_enough(std::span(results_).first(count_));
    }
  }

  std::vector<PointResult> take() && {
    results_.resize(count_);
    return std::move(results_);
  }

 private:
  const std::vector<Point>& points_;
  const SweepOptions& options_;
  std::vector<PointResult> results_;
  std::vector<bool> known_;
  std::size_t count_ = 0;  ///< All before this one are known.
  bool has_enough_ = false;
};

}  // namespace

bool any_ran(std::span<const PointResult> results) {
  return std::ranges::count(results, PointStatus::kOk, &PointResult::status) > 0;
}

std::vector<PointResult> run_sweep(const std::vector<Point>& points, const SweepOptions& options) {
  const ReportStore store(options.folder, options.program, points);
  Results results(points, options);
  std::vector<Job> jobs;
  std::vector<std::size_t> point_of_job;
  for (std::size_t i = 0; i < points.size() && results.wants_more(); ++i) {
    if (std::optional<PointResult> known = known_result(points[i], store.path_of(points[i]))) {
      results.settle(i, std::move(*known));
      continue;
    }
    jobs.push_back({points[i].words, options.timeout, points[i].files, {points[i].model}});
    point_of_job.push_back(i);
  }
  run_jobs(jobs, options, [&](const ProcessResult& process) {
    const std::size_t index = point_of_job[process.id];
    store.check_unchanged(points[index]);
    results.settle(index, result_of(process, store.path_of(points[index])));
    return results.wants_more();
  });
  return std::move(results).take();
}

}  // namespace mlasim
