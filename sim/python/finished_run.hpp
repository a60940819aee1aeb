#pragma once

#include "sim/report/report.hpp"

namespace mlasim::python {

/// mlasim._core.Run, from which a mlasim.Result is made.
struct FinishedRun {
  RunSetup setup;
  RunResult result;
};

}  // namespace mlasim::python
