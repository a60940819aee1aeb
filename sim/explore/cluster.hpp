#pragma once

// Runs copies of this program on the workers of a Dask cluster, with no shared disk.

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/explore/processes.hpp"

namespace mlasim {

struct Cluster {
  std::string scheduler;  ///< Its address, or the file that it wrote.
  /// Jobs that the scheduler has at a time. An adaptive cluster grows to suit them.
  int jobs = 1024;
  /// Called with what the user should know while waiting.
  std::function<void(std::string_view)> on_notice;
};

struct Job {
  std::vector<std::string> words;  ///< What follows `mlasim`.
  std::optional<Seconds> timeout;
  /// All that it reads. It finds each under this name, and any that it writes comes back.
  std::vector<std::string> files;
  /// Other paths of ours that the words hold. An absolute path that starts with none of these, and
  /// is not one of the files, means the worker's own disk. Those that are folders here are empty
  /// folders there.
  std::vector<std::string> places;
  bool may_alter_files = false;  ///< So it gets copies, and not links to the worker's only one.
};

/// Calls `on_result` as each job ends, with its index as the id. The rest are cancelled if that
/// returns false, or if this process dies. A job whose worker dies runs again on another. Refuses
/// if the cluster cannot be used.
void run_on_cluster(const Cluster& cluster, std::span<const Job> jobs,
                    const std::function<bool(const ProcessResult&)>& on_result);

}  // namespace mlasim
