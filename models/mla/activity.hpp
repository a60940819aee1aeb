#pragma once

// What a timed run measures.

#include <optional>
#include <vector>

#include "isa/machine/units.hpp"
#include "isa/program/vector_clock.hpp"
#include "models/memory/counters.hpp"

namespace mlasim {

/// A sum of paths is unknown if any of them is.
inline void add_path(std::optional<PathTime>& sum, const std::optional<PathTime>& part) {
  sum = sum && part ? std::optional(*sum += *part) : std::nullopt;
}

/// One instruction's run.
struct Span {
  UnitId unit = 0;
  std::uint32_t position = 0;  ///< In its core's stream.
  Cycle start;
  Cycle end;
  Stalls stalls;  ///< The rest of its time is its own.
  /// The instruction that it could not start without; 0 at the start of a frame.
  Serial cause = 0;
  /// Whether that one's start let it be fetched. If not, it waited for that one's end.
  bool fetched_late = false;
};

/// What one frame cost one layer.
struct LayerActivity {
  /// When a tile or EV core first worked on it, and when any core last did. A layer with no
  /// instructions starts and ends where the one before it ends.
  Cycle start;
  Cycle end;
  /// The longest that any one array worked on it.
  Cycle array_time;
  /// The time up to its end, from the last end of any layer before that.
  Cycle share;
  Actions actions;
  std::optional<PathTime> path{std::in_place};  ///< What its share went to, on the way to its end.
};

/// Times count from the start of the run.
struct FrameActivity {
  Cycle start;
  Cycle end;
  Actions actions;
  std::optional<PathTime> path;       ///< The layers' paths, end to end.
  std::vector<LayerActivity> layers;  ///< As Program::layers.
  std::vector<UnitTime> units;        ///< By UnitId.
  std::vector<Span> spans;            ///< In the order of their starts, so by Serial less 1.
};

}  // namespace mlasim
