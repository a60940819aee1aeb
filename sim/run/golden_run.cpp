#include "sim/run/golden_run.hpp"

#include <atomic>

#include "kernels/core/cancellation.hpp"
#include "kernels/core/parallel.hpp"

namespace mlasim {

GoldenRun::~GoldenRun() {
  stop_.request_stop();
  abandon_frame();
}

void GoldenRun::start_frame(const std::vector<Tensor>& inputs) {
  if (values_.valid() && graph_.states().empty() && inputs == inputs_) return;
  if (values_.valid()) values_.wait();
  inputs_ = inputs;
  interpreter_.turns_left = turn_limit_;
  values_ =
      std::async(host_threads() > 1 ? std::launch::async : std::launch::deferred,
                 [this, callers = cancellation_token()] {
                   const std::stop_callback pass_on(callers, [this] { stop_.request_stop(); });
                   const CancellationScope scope(stop_.get_token());
                   return interpreter_.next_frame(inputs_);
                 });
}

std::vector<std::string> GoldenRun::finish() {
  abandon_frame();
  return interpreter_.unpredictable();
}

void GoldenRun::abandon_frame() {
  std::atomic_ref(interpreter_.turns_left) = 0;
  if (values_.valid()) values_.wait();
}

}  // namespace mlasim
