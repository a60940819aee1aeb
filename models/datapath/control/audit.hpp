#pragma once

#include <atomic>
#include <cstdint>
#include <future>

#include "isa/program/program.hpp"

namespace mlasim {

/// Looks for faults on a thread of its own, by running a frame without time or values. If each wait
/// is sure of its signals, races and unwritten reads are the same in any order, so a timed run
/// beside this can leave those checks to it. The program must not load, gather or scatter.
class Audit {
 public:
  Audit(const Program& program, const Machine& machine, std::int64_t loop_limit);
  ~Audit() { abandoned_ = true; }

  /// Waits for the end. Call it once.
  bool finds_fault() { return found_.get(); }

 private:
  std::atomic<bool> abandoned_ = false;
  std::future<bool> found_;  ///< Waits for the thread as it is destroyed.
};

}  // namespace mlasim
