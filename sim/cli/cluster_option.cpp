#include "sim/cli/cluster_option.hpp"

#include <iostream>

#include "kernels/core/parallel.hpp"

namespace mlasim::cli {
namespace {

constexpr std::int64_t kMaxLocalJobs = 256;
constexpr std::int64_t kMaxClusterJobs = 100'000;

}  // namespace

Option scheduler_option() {
  return {"scheduler", "ADDRESS", "run on this Dask cluster, as in tcp://host:8786"};
}

std::optional<Cluster> chosen_cluster(const Arguments& arguments) {
  const std::optional<std::string> scheduler = arguments.text("scheduler");
  if (!scheduler) return std::nullopt;
  return Cluster{*scheduler, chosen_jobs(arguments),
                 [](std::string_view text) { std::cerr << "note: " << text << '\n'; }};
}

int chosen_jobs(const Arguments& arguments) {
  const bool is_local = !arguments.has("scheduler");
  return static_cast<int>(arguments.integer("jobs", 1, is_local ? kMaxLocalJobs : kMaxClusterJobs)
                              .value_or(is_local ? host_threads() : Cluster{}.jobs));
}

}  // namespace mlasim::cli
