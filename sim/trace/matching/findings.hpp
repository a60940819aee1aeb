#pragma once

// What the matchers share: where each trace stands, and the first failure of each verdict.

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "sim/trace/comparison.hpp"
#include "sim/trace/matching/blocks.hpp"

namespace mlasim::trace {

enum Side : std::uint8_t { kExpected, kActual };
constexpr Side other(Side side) { return side == kExpected ? kActual : kExpected; }
constexpr const char* side_name(Side side) { return side == kExpected ? "expected" : "actual"; }

/// When an event happened, and how many came before it in its trace.
struct Stamp {
  std::int64_t cycle = kNone;
  std::int64_t ordinal = kNone;
};

/// The position of what follows all that the expected trace has.
constexpr std::int64_t kAfterAll = std::int64_t{1} << 60;

struct Finding {
  Divergence divergence;
  Evidence evidence;
};

/// Counts failures and keeps the first.
struct Tally {
  std::int64_t count = 0;
  std::optional<Finding> first;

  /// `describe` gives a Finding, and is called only if that is the first so far.
  template <class Describe>
  void add(std::int64_t position, Describe describe, std::int64_t failures = 1) {
    count += failures;
    if (first && first->divergence.position <= position) return;
    first = describe();
    first->divergence.position = position;
  }
  void merge(Tally&& from) {
    if (!from.first) return;
    add(from.first->divergence.position, [&] { return std::move(*from.first); }, from.count);
  }
};

enum class Ending : std::uint8_t { kOpen, kFinished, kStopped, kCut };

class Findings {
 public:
  explicit Findings(const CompareOptions& options) : options_(options) {}

  /// Keeps an event of the actual trace, to show before a divergence.
  void remember(const Event& event, std::int64_t ordinal);
  /// A divergence with its cycles and context. Either stamp may be blank.
  Divergence begin(DivergenceKind kind, Stamp expected, Stamp actual) const;
  /// For a byte that does not agree. Its message speaks of `wrong` bytes.
  Divergence begin(const Space& space, const BytePair& pair, std::int64_t wrong, Stamp expected,
                   Stamp actual) const;

  /// Counts the bytes in `which` as compared, but for those that `expected` has X or Z in.
  void count_bytes(const Block& expected, std::uint64_t which);
  /// Notes any X or Z in a field that is compared. Returns whether it has none.
  bool note_field(const Field& expected);

  /// Counts what only the trace `side` has. If the other ended early, that explains it.
  template <class Describe>
  void unmatched(Side side, Stamp stamp, Describe describe, std::int64_t failures = 1) {
    const std::int64_t position = side == kExpected ? stamp.ordinal : kAfterAll + stamp.ordinal;
    (endings[other(side)] == Ending::kFinished ? values : past_end)
        .add(position, describe, failures);
  }

  /// Judges an event that was expected from cycle `earliest` to that of `expected`. `locate` is
  /// given the Finding, to say which event it is.
  template <class Locate>
  void time(std::int64_t earliest, Stamp expected, Stamp actual, Locate locate) {
    last_matched = expected.ordinal;
    const std::int64_t late = excess_lateness(earliest, expected.cycle, actual.cycle);
    if (late == 0) return;
    timing.add(expected.ordinal, [&] {
      Finding finding{late_event(late, expected, actual)};
      locate(finding);
      return finding;
    });
  }

  Tally values;
  Tally order;
  Tally timing;
  Tally past_end;
  Comparison totals;
  std::array<Ending, 2> endings{};
  /// Roughly the host's bytes that wait for a match, by side.
  std::array<std::int64_t, 2> held{};
  std::int64_t last_matched = 0;
  bool has_values = true;  ///< False if either trace is of a run without them.
  bool expects_unknown = false;
  std::int64_t unknown_bytes = 0;  ///< Matched, but X or Z in the expected trace.
  std::int64_t untimed = 0;        ///< Matches in which an event has no cycle.

 private:
  struct Remembered {
    std::int64_t ordinal = 0;
    Event event;
  };

  /// The lateness, or 0 if it is tolerated.
  std::int64_t excess_lateness(std::int64_t earliest, std::int64_t latest, std::int64_t actual);
  std::int64_t allowance(std::int64_t cycle) const;
  Divergence late_event(std::int64_t late, Stamp expected, Stamp actual) const;

  const CompareOptions& options_;
  std::vector<Remembered> recent_;  ///< A ring.
  std::size_t remembered_ = 0;
  std::optional<std::int64_t> offset_;  ///< Of the actual trace's time.
};

/// Whether two values of a field are the same number, or the same text in any letter case.
bool same_value(const std::string& expected, const std::string& actual);
/// Says that this field differs.
void blame_field(const Field& expected, std::string_view actual, Divergence& divergence);

}  // namespace mlasim::trace
