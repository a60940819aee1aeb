#pragma once

#include <memory>

#include "models/datapath/control/execution.hpp"
#include "models/memory/link_load.hpp"
#include "models/mla/activity.hpp"

namespace mlasim {

/// Drives an execution with the SystemC model. SystemC has one kernel for each process, so a second
/// driver waits in its constructor until the first is gone.
class TimedDriver {
 public:
  TimedDriver(const Program& program, const Machine& machine, Execution& execution,
              bool ideal_dram);
  ~TimedDriver();
  TimedDriver(const TimedDriver&) = delete;
  TimedDriver& operator=(const TimedDriver&) = delete;

  /// Runs from `start` until no unit can go on.
  FrameActivity run_frame(Cycle start);
  std::int64_t activations() const;
  std::vector<LinkLoad> links() const;
  Bytes busiest_dram_window() const;

 private:
  struct Model;
  std::unique_ptr<Model> model_;
};

}  // namespace mlasim
