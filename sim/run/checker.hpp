#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/graph/graph.hpp"
#include "models/soc/simulate.hpp"
#include "sim/run/mismatch.hpp"
#include "sim/run/recorder.hpp"

namespace mlasim {

/// Compares what a program writes with what the golden model makes of the same inputs.
class Checker {
 public:
  struct Verdict {
    std::int64_t tensors_checked = 0;
    std::optional<Mismatch> mismatch;
  };

  /// Refuses a graph whose tensors do not correspond to the program's.
  Checker(const Program& program, const Graph& graph);

  /// Goes through the tensors in layer order, as far as the first that differs.
  /// The `golden` values are by TensorId.
  Verdict check(const Frame& frame, const Recorder& recorder,
                const std::vector<Tensor>& golden) const;
  /// The names of the model's results that the program keeps nowhere, whether it says so or not.
  std::vector<std::string> unseen(const Recorder& recorder) const;

 private:
  const Program& program_;
  const Graph& graph_;
};

}  // namespace mlasim
