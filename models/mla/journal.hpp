#pragma once

#include <optional>
#include <vector>

#include "models/datapath/control/execution.hpp"
#include "models/mla/activity.hpp"

namespace mlasim {

/// Accounts for every cycle of every unit, and for what each layer's share of a frame went to.
class Journal {
 public:
  /// A frame with more instructions than this has no spans and no critical path.
  static constexpr Serial kMostSpans = 1 << 22;

  Journal(const Program& program, const Topology& topology);

  /// Where the modules count what the instruction under way does.
  Actions& actions() { return actions_; }
  void add(UnitId unit, const Retired& retired, const Stalls& stalls);
  /// Starts the next frame, too.
  FrameActivity end_frame();

 private:
  struct UnitRecord {
    UnitTime time;
    Cycle free_at;
    Serial last = 0;
    std::uint32_t visit = 0;
    Cycle in_visit;  ///< How long it has worked on that one.
  };

  /// A run of one layer's instructions. The nth in each stream are one visit.
  struct Visit {
    std::uint32_t layer = kNoIndex;
    Cycle start;
    Cycle end;
    Serial last = 0;  ///< The instruction that ends it.
    Cycle array_time;
    Actions actions;
  };

  /// Follows the causes back from the end of the instruction `last`, as far as `from`.
  std::optional<PathTime> path_to(Serial last, Cycle from) const;
  void share_out();

  Actions actions_;
  FrameActivity frame_;
  std::vector<UnitRecord> units_;
  std::vector<Visit> visits_;  ///< The first is for the instructions of no layer.
  std::vector<std::vector<std::uint32_t>> visit_at_;  ///< By core and position.
  std::size_t instructions_ = 0;                      ///< In the program.
  Serial last_to_end_ = 0;
};

}  // namespace mlasim
