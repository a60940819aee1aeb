#include "models/datapath/control/audit.hpp"

#include "kernels/core/cancellation.hpp"
#include "models/datapath/control/untimed.hpp"

namespace mlasim {

Audit::Audit(const Program& program, const Machine& machine, std::int64_t loop_limit) {
  const auto on_retire = [this, token = cancellation_token()](const Retired& /*retired*/) {
    if (abandoned_ || token.stop_requested()) throw Cancelled();
  };
  found_ = std::async(std::launch::async, [&program, &machine, loop_limit, on_retire] {
    try {
      Execution execution(program, machine, nullptr, loop_limit, {on_retire});
      run_untimed(execution);
      execution.end_frame();
      return false;
    } catch (const Fault&) {
      return true;
    }
  });
}

}  // namespace mlasim
