#pragma once

#include <optional>

#include "sim/cli/command.hpp"
#include "sim/explore/cluster.hpp"

namespace mlasim::cli {

Option scheduler_option();
/// That of --scheduler, if it is given, limited by --jobs.
std::optional<Cluster> chosen_cluster(const Arguments& arguments);
/// That of --jobs, or else as many as suit this host or a cluster.
int chosen_jobs(const Arguments& arguments);

}  // namespace mlasim::cli
