#pragma once

// Where a run's results go: the terminal, and the files that options name.

#include <functional>
#include <iosfwd>

#include "sim/cli/destinations.hpp"
#include "sim/import/shape_hints.hpp"
#include "sim/report/dram_trace.hpp"
#include "sim/report/report.hpp"
#include "sim/run/run.hpp"

namespace mlasim::cli {

/// How many classes --labels names.
constexpr std::int64_t kDefaultTop = 5;

std::vector<Option> publish_options();

class Publisher {
 public:
  /// What a command with more to tell than `run` adds to a result, or puts in its place.
  struct Supplement {
    std::string text;                    ///< After the table.
    std::optional<std::string> failure;  ///< Unless the run has one of its own.
    std::function<std::string()> json;
    const std::vector<Tensor>* outputs;  ///< Null for the run's own.
  };

  /// Makes the run keep what those options will need. Refuses any that clash, before the run.
  Publisher(const Arguments& arguments, RunOptions& options);
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  /// --out gets these among the run's own.
  void add_empty_outputs(const EmptyOutputs& outputs) { empty_outputs_ = outputs; }
  /// What --boxes draws on.
  void set_picture(Tensor picture) { picture_ = std::move(picture); }

  /// Standard output, unless one of the files goes there.
  std::ostream& terminal() const;

  ExitStatus publish(const RunSetup& setup, const RunResult& result,
                     const Supplement& supplement = {}) const;

 private:
  const Arguments& arguments_;
  Destinations files_;
  DramTrace dram_trace_;
  EmptyOutputs empty_outputs_;
  std::optional<Tensor> picture_;
};

}  // namespace mlasim::cli
