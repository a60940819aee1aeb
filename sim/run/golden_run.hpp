#pragma once

#include <cstdint>
#include <future>
#include <stop_token>
#include <string>
#include <vector>

#include "kernels/golden/interpreter.hpp"

namespace mlasim {

/// The golden model, at work on a thread of its own, a frame at a time.
class GoldenRun {
 public:
  /// Its loops may make `turn_limit` turns in each frame.
  GoldenRun(const Graph& graph, std::int64_t turn_limit)
      : graph_(graph), turn_limit_(turn_limit), interpreter_(graph) {}
  /// Cancels the frame under way.
  ~GoldenRun();
  GoldenRun(const GoldenRun&) = delete;
  GoldenRun& operator=(const GoldenRun&) = delete;

  /// Does nothing if the frame before had the same inputs, and the graph has no states.
  void start_frame(const std::vector<Tensor>& inputs);
  /// Waits for the frame's values, by TensorId.
  const std::vector<Tensor>& values() const { return values_.get(); }
  /// Cuts short any loop that it is in. Gives what it has found unpredictable, in a frame that the
  /// program did not finish too.
  std::vector<std::string> finish();

 private:
  void abandon_frame();

  const Graph& graph_;
  std::int64_t turn_limit_;
  golden::Interpreter interpreter_;
  std::stop_source stop_;
  std::vector<Tensor> inputs_;
  std::shared_future<std::vector<Tensor>> values_;  ///< Of inputs_.
};

}  // namespace mlasim
