#pragma once

// A suite on a cluster. A worker takes a test through all its steps, so only the traces that are
// kept ever travel.

#include <span>

#include "sim/explore/cluster.hpp"
#include "sim/trace/regress/runner.hpp"

namespace mlasim::trace {

/// As run_suite(), with the same results and the same files left behind.
std::vector<TestResult> run_suite_on(const Cluster& cluster, const Suite& suite,
                                     const RegressOptions& options);

/// The command that a worker is given. It is not for users, so no help lists it.
constexpr std::string_view kWorkerCommand = "regress-worker";

/// Runs the test that that command's words describe, and returns its summary as JSON.
std::string run_described_test(std::span<const std::string> words);

}  // namespace mlasim::trace
