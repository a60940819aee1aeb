#include <deque>

#include "kernels/core/error.hpp"
#include "sim/trace/comparer.hpp"
#include "sim/trace/mapped_source.hpp"
#include "sim/trace/matching/masks.hpp"

namespace mlasim::trace {
namespace {

constexpr int kEvents = 10'000;

bool is_of_instruction(const Event& event) { return event.is_sequenced() && !event.name.empty(); }

/// A source whose first events have been looked at, to see what kinds it has.
class Preview {
 public:
  explicit Preview(EventSource& source)
      : has_instructions(has_retire_rule(source)), source_(source) {
    Event event;
    for (int seen = 0; seen < kEvents && source.next(event); seen += event.is_fact() ? 0 : 1) {
      if (event.is_transaction() && event.name.empty()) buses.insert(event.memory);
      if (event.kind == EventKind::kBus) buses.insert(event.name);
      has_instructions = has_instructions || is_of_instruction(event);
      has_items = has_items || event.kind == EventKind::kItem;
      ahead_.push_back(event);
    }
  }

  /// Gives `sink` one event, or says that the trace was cut.
  const Event& step(EventSink& sink) {
    if (!ahead_.empty()) {
      event_ = std::move(ahead_.front());
      ahead_.pop_front();
    } else if (!source_.next(event_)) {
      event_ = {.kind = EventKind::kEnd, .fields = {{"status", "cut"}}};
      has_ended = true;
    }
    sink.put(event_);
    return event_;
  }

  std::set<std::string> buses;
  bool has_instructions;
  bool has_items = false;
  bool has_ended = false;

 private:
  EventSource& source_;
  std::deque<Event> ahead_;
  Event event_;
};

}  // namespace

Comparison compare(EventSource& expected, EventSource& actual, const CompareOptions& options,
                   const Replay& replay) {
  Preview wanted(expected);
  Preview found(actual);
  CompareOptions planned = options;
  planned.buses.insert(wanted.buses.begin(), wanted.buses.end());
  planned.buses.insert(found.buses.begin(), found.buses.end());

  Scope scope;
  if (wanted.has_instructions != found.has_instructions) {
    const Preview& with = wanted.has_instructions ? wanted : found;
    const Preview& without = wanted.has_instructions ? found : wanted;
    scope = {.instructions = false,
             .items = with.has_items || !without.has_items,
             .all_memories = false};
  } else if (!wanted.has_instructions) {
    planned.buses.insert("*");
  }

  const Masks masks(options);
  Comparer comparer(planned, scope);
  while (!(wanted.has_ended && found.has_ended) && !comparer.expected().is_full()) {
    const bool is_expected = found.has_ended || (!wanted.has_ended && comparer.needs_expected());
    Preview& source = is_expected ? wanted : found;
    const Event& event = source.step(is_expected ? comparer.expected() : comparer.actual());
    if (scope.instructions || source.has_instructions || !is_of_instruction(event)) continue;
    require(masks.ignores(event.name),
            "the {} trace's first instruction, of '{}', comes after {} other events, too late to "
            "be compared; move it up, or give that unit to --ignore",
            is_expected ? "expected" : "actual", event.name, kEvents);
  }
  return comparer.finish(replay);
}

}  // namespace mlasim::trace
