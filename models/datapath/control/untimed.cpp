#include "models/datapath/control/untimed.hpp"

namespace mlasim {
namespace {

bool try_to_run(Execution& execution, UnitId unit) {
  static const Execution::Timing kNoTime = [](const Operation&, const Footprint&) {
    return Cycle{};
  };
  if (execution.ready_at(unit) == kNever) return false;
  const Retired retired = execution.run(unit, {}, kNoTime);
  const Signal& signal = retired.instruction().signal;
  if (signal.count > 0) {
    execution.topology().for_each_index(
        core_of(unit), signal.cores, [&](int core) { execution.signal(unit, signal, core, {}); });
  }
  return true;
}

}  // namespace

void run_untimed(Execution& execution) {
  std::vector<int> cores;
  for (int core = 0; core < execution.topology().cores(); ++core) {
    if (execution.has_stream(core)) cores.push_back(core);
  }
  for (bool moved = true; moved;) {
    moved = false;
    for (const int core : cores) {
      while (execution.issue(core, {})) moved = true;
      for (int kind = 0; kind < kUnitKinds; ++kind) {
        if (try_to_run(execution, unit_id(core, static_cast<UnitKind>(kind)))) moved = true;
      }
    }
  }
}

}  // namespace mlasim
