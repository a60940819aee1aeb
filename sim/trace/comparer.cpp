#include "sim/trace/comparer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/trace/diagnosis/diagnosis.hpp"
#include "sim/trace/ending.hpp"
#include "sim/trace/matching/bus_matcher.hpp"
#include "sim/trace/matching/instruction_matcher.hpp"
#include "sim/trace/matching/item_matcher.hpp"
#include "sim/trace/notes.hpp"

namespace mlasim::trace {
namespace {

constexpr std::int64_t kMaxHeld = std::int64_t{1} << 30;
/// Once one trace has ended, the other's unmatched events are dropped each time it holds this much.
constexpr std::int64_t kSweepStep = std::int64_t{16} << 20;
constexpr std::size_t kNamesShown = 3;

// Positions of the failures that make all others meaningless.
constexpr std::int64_t kWrongRun = -2;
constexpr std::int64_t kNoEvents = -1;

Ending ending_of(const Event& end) {
  if (end.field("status") == "cut") return Ending::kCut;
  return has_stopped(end) ? Ending::kStopped : Ending::kFinished;
}

}  // namespace

class Comparer::State {
 public:
  State(CompareOptions options, Scope scope) : options_(std::move(options)), scope_(scope) {}

  EventSink& sink(Side side) { return sinks_[side]; }
  bool has_diverged() const {
    return findings_.values.count + findings_.order.count > 0 || buses_.has_diverged() ||
           items_.has_diverged();
  }
  bool needs_expected() const { return findings_.held[kExpected] <= findings_.held[kActual]; }

  Comparison finish(const Replay& replay) {
    for (const Side side : {kExpected, kActual}) {
      if (findings_.endings[side] == Ending::kOpen) {
        close(side, gave_up_ ? Ending::kStopped : Ending::kCut);
      }
    }
    sweep(kExpected);
    sweep(kActual);
    buses_.finish();
    items_.finish();
    judge_endings();
    judge_emptiness();

    Comparison result = std::move(findings_.totals);
    const bool matched = result.instructions + result.items + result.bytes > 0;
    result.values = verdict(findings_.values, findings_.has_values, replay);
    result.order = verdict(findings_.order, matched, {});
    result.timing = verdict(findings_.timing, options_.tolerance && result.drift, {});
    require(!options_.tolerance || findings_.untimed == 0 || result.divergence() != nullptr,
            "timing cannot be held to a tolerance, since a trace has no cycle for {}",
            counted(findings_.untimed, "event"));
    result.notes = notes();
    if (result.values.first) note_absent_memory(*result.values.first, result.notes);
    return result;
  }

 private:
  class Sink : public EventSink {
   public:
    Sink(State& state, Side side) : state_(state), side_(side) {}
    void put(const Event& event) override { state_.put(side_, event); }
    bool is_full() const override { return state_.gave_up_; }

   private:
    State& state_;
    Side side_;
  };

  struct Progress {
    std::int64_t events = 0;  ///< Not counting facts or the end.
    std::int64_t last_cycle = kNone;
    std::string machine;
    std::string program;
    std::deque<std::string> inputs;  ///< Of the frames that the other trace has yet to reach.
  };

  void put(Side side, const Event& event) {
    if (gave_up_ || findings_.endings[side] != Ending::kOpen) return;
    if (event.is_fact()) return learn(side, event);
    if (event.kind == EventKind::kEnd) return close(side, ending_of(event));

    Progress& progress = progress_[side];
    progress.last_cycle = std::max(progress.last_cycle, event.cycle);
    const Stamp stamp{event.cycle, progress.events++};
    instructions_.move_to(side, event.cycle);
    route(side, event, stamp);
    limit_memory(side);
  }

  void route(Side side, const Event& event, Stamp stamp) {
    if (event.kind == EventKind::kStart) {
      if (side == kActual) return;
      notes_ = std::make_shared<Event>(event);
      if (scope_.instructions) instructions_.start(notes_);
      return;
    }
    if (event.is_transaction()) return transact(side, event, stamp);
    if (side == kActual) findings_.remember(event, stamp.ordinal);
    if (event.kind == EventKind::kUnknown) return report_unknown(side, event, stamp);
    if (event.kind == EventKind::kRetire && scope_.instructions) {
      instructions_.retire(side, event, stamp);
    } else if (event.kind == EventKind::kItem && scope_.items) {
      items_.add(side, event, stamp);
    }
  }

  void transact(Side side, const Event& event, Stamp stamp) {
    const Space& space = spaces_.find(event.memory, event.kind == EventKind::kRead);
    if (space.ignored) return;
    if (side == kActual) actual_spaces_.insert(&space);
    if (!space.is_bus) {
      require(!event.name.empty(),
              "the {} trace has a transaction of no instruction on '{}', too late to be foreseen; "
              "give --bus {}, or start that trace with a line 'bus {}'",
              side_name(side), event.memory, event.memory, event.memory);
      return instructions_.transact(side, event, space, stamp);
    }
    if (side == kActual) findings_.remember(event, stamp.ordinal);
    const bool noted = side == kExpected && notes_ && notes_->sequence == event.sequence &&
                       notes_->name == event.name;
    buses_.transact(side, event, space, stamp, noted ? notes_ : nullptr);
  }

  void report_unknown(Side side, const Event& event, Stamp stamp) {
    if (event.field("input") == kNeverWrittenInput) {
      return report_unwritten_read(side, event, stamp);
    }
    if (masks_.ignores(event.name)) return;
    findings_.values.add(side == kExpected ? stamp.ordinal : findings_.last_matched, [&] {
      Finding finding{side == kExpected ? findings_.begin(DivergenceKind::kUnknown, stamp, {})
                                        : findings_.begin(DivergenceKind::kUnknown, {}, stamp)};
      finding.divergence.unit = event.name;
      finding.divergence.message = fmt::format("the {} trace has X or Z on", side_name(side));
      for (const auto& [key, value] : event.fields) {
        finding.divergence.message += fmt::format(" {}={}", key, value);
      }
      return finding;
    });
  }

  /// It ends that trace early, so a wrong value before it is still the first thing to report.
  void report_unwritten_read(Side side, const Event& event, Stamp stamp) {
    findings_.past_end.add(kNoEvents, [&] {
      return Finding{
          {.kind = DivergenceKind::kNeverWritten,
           .message = fmt::format("in the {} trace it reads data that was never written, "
                                  "so nothing after it is defined",
                                  side_name(side)),
           .cycle = stamp.cycle,
           .unit = event.name},
          {side == kExpected ? notes_ : nullptr}};
    });
  }

  void learn(Side side, const Event& fact) {
    if (side == kExpected) catalog_.learn(fact);
    Progress& mine = progress_[side];
    Progress& theirs = progress_[other(side)];
    if (fact.kind == EventKind::kMachine) mine.machine = fact.name;
    if (fact.kind == EventKind::kProgram) {
      mine.program = fact.name;
      if (!theirs.program.empty() && theirs.program != mine.program) {
        give_up(DivergenceKind::kOtherProgram,
                fmt::format("the traces are of different programs: expected {}, actual {}",
                            progress_[kExpected].program, progress_[kActual].program));
      }
    }
    if (fact.kind != EventKind::kInputs) return;
    if (fact.name == "none") {
      findings_.has_values = false;
    } else if (theirs.inputs.empty()) {
      mine.inputs.push_back(fact.name);
    } else if (theirs.inputs.front() == fact.name) {
      theirs.inputs.pop_front();
    } else {
      give_up(DivergenceKind::kOtherInputs, "the traces are of runs with different inputs");
    }
  }

  void give_up(DivergenceKind kind, const std::string& message) {
    gave_up_ = true;
    findings_.values.add(kWrongRun, [&] { return Finding{{.kind = kind, .message = message}}; });
  }

  void close(Side side, Ending ending) {
    instructions_.move_to(side, kNone);
    findings_.endings[side] = ending;
  }

  void sweep(Side side) {
    instructions_.sweep(side);
    buses_.sweep(side);
    items_.sweep(side);
  }

  void limit_memory(Side side) {
    if (findings_.endings[other(side)] != Ending::kOpen && findings_.held[side] > next_sweep_) {
      sweep(side);
      next_sweep_ = findings_.held[side] + kSweepStep;
    }
    if (findings_.held[kExpected] + findings_.held[kActual] <= kMaxHeld) return;
    require(has_diverged(),
            "over {} MiB of events wait for their match; if one trace lacks a unit, a stream or a "
            "memory, give it to --ignore",
            kMaxHeld >> 20);
    gave_up_ = overflowed_ = true;
  }

  /// What an early end explains is reported as that, and only if nothing else is wrong.
  void judge_endings() {
    Tally& values = findings_.values;
    if (values.first || gave_up_) return;
    values = std::move(findings_.past_end);
    for (const Side side : {kActual, kExpected}) {
      if (findings_.endings[side] != Ending::kCut) continue;
      Divergence cut =
          values.first ? values.first->divergence : findings_.begin(DivergenceKind::kCut, {}, {});
      const std::int64_t last = progress_[side].last_cycle;
      cut.kind = DivergenceKind::kCut;
      cut.position = 2 * kAfterAll;
      cut.message = fmt::format("the {} trace is cut: it has no 'end' after its {}{}",
                                side_name(side), counted(progress_[side].events, "event"),
                                last == kNone ? "" : fmt::format(", the last in cycle {}", last));
      values = {std::max<std::int64_t>(values.count, 1),
                Finding{cut, {values.first ? values.first->evidence.notes : nullptr}}};
      return;
    }
    if (findings_.endings == std::array{Ending::kFinished, Ending::kStopped}) {
      values.add(2 * kAfterAll, [&] {
        Finding finding{findings_.begin(DivergenceKind::kCut, {}, {})};
        finding.divergence.message = "the actual run stopped early, but the expected one finished";
        return finding;
      });
    }
  }

  void judge_emptiness() {
    const auto fail = [&](const std::string& message) {
      findings_.values.add(
          kNoEvents, [&] { return Finding{{.kind = DivergenceKind::kEmpty, .message = message}}; });
    };
    for (const Side side : {kActual, kExpected}) {
      if (progress_[side].events > 0) continue;
      return fail(fmt::format("the {} trace is empty: it has no events", side_name(side)));
    }
    const Comparison& totals = findings_.totals;
    if (findings_.values.first || totals.items + totals.bytes > 0) return;
    if (findings_.unknown_bytes > 0 || (findings_.expects_unknown && totals.instructions == 0)) {
      fail("nothing was compared: all the data of the expected trace is X or Z");
    } else if (totals.instructions == 0) {
      fail("nothing was compared: the traces share no unit, stream or memory that is not left out");
    }
  }

  Verdict verdict(Tally& tally, bool checked, const Replay& replay) const {
    if (!tally.first) return {checked};
    diagnose(tally.first->divergence, tally.first->evidence, catalog_, replay);
    return {true, tally.count, std::move(tally.first->divergence)};
  }

  void note_absent_memory(const Divergence& first, std::vector<std::string>& notes) const {
    const auto is_it = [&](const Space* space) { return space->name == first.memory; };
    if (first.kind != DivergenceKind::kNeverWritten || first.memory.empty() ||
        std::ranges::any_of(actual_spaces_, is_it)) {
      return;
    }
    notes.push_back(fmt::format(
        "the actual trace never names '{}'; if it cannot show that memory, give it to --ignore",
        first.memory));
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> notes;
    const auto note = [&](bool applies, std::string text) {
      if (applies) notes.push_back(std::move(text));
    };
    const auto& [expected, actual] = progress_;
    note(!expected.machine.empty() && !actual.machine.empty() && expected.machine != actual.machine,
         "the traces are of different machines");
    note(!findings_.has_values, "a trace is of timing mode, so has no values");
    note(findings_.expects_unknown, kUnknownBitsNote);
    note(overflowed_, "the comparison stopped early, with too many events unmatched");
    note(!scope_.items, "only one trace has items, so they were not compared");
    note(findings_.endings[kExpected] == Ending::kStopped && !gave_up_, kExpectedStoppedNote);
    note(findings_.endings[kActual] == Ending::kStopped && !gave_up_,
         "the actual trace is of a run that stopped early");
    const std::vector<std::string> unseen = spaces_.out_of_scope();
    const std::span shown = std::span(unseen).first(std::min(unseen.size(), kNamesShown));
    note(!unseen.empty(),
         fmt::format("one trace shows only buses, so instructions and {}{} were not compared",
                     fmt::join(shown, ", "), shown.size() < unseen.size() ? ", ..." : ""));
    return notes;
  }

  CompareOptions options_;
  Scope scope_;
  Masks masks_{options_};
  Spaces spaces_{options_, masks_, !scope_.all_memories};
  Findings findings_{options_};
  InstructionMatcher instructions_{findings_, masks_};
  BusMatcher buses_{findings_};
  ItemMatcher items_{findings_, masks_};
  Catalog catalog_;
  std::array<Sink, 2> sinks_{Sink(*this, kExpected), Sink(*this, kActual)};
  std::array<Progress, 2> progress_;
  std::set<const Space*> actual_spaces_;
  Notes notes_;  ///< The latest.
  std::int64_t next_sweep_ = kSweepStep;
  bool gave_up_ = false;
  bool overflowed_ = false;
};

Comparer::Comparer(const CompareOptions& options, Scope scope)
    : state_(std::make_unique<State>(options, scope)) {}
Comparer::~Comparer() = default;

EventSink& Comparer::expected() { return state_->sink(kExpected); }
EventSink& Comparer::actual() { return state_->sink(kActual); }
bool Comparer::has_diverged() const { return state_->has_diverged(); }
bool Comparer::needs_expected() const { return state_->needs_expected(); }
Comparison Comparer::finish(const Replay& replay) { return state_->finish(replay); }

}  // namespace mlasim::trace
