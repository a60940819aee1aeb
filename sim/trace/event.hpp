#pragma once

// One line of a trace. docs/traces.md gives each kind's meaning.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mlasim::trace {

/// What the first line of a trace says. Earlier ones are still read.
constexpr int kTraceVersion = 1;
constexpr std::string_view kTraceMagic = "mlasim-trace";

/// The absence of a cycle or of a sequence number.
constexpr std::int64_t kNone = -1;

/// Both are under this, which leaves room to add and subtract them.
constexpr std::uint64_t kMaxCount = std::uint64_t{1} << 58;

enum class EventKind : std::uint8_t {
  kWrite,
  kRetire,
  kStart,  ///< The model's notes on an instruction, which are never compared.
  kRead,
  kItem,     ///< A transfer on any stream of the user's own.
  kUnknown,  ///< X or Z on a signal that says whether or where something happens.
  kEnd,
  // These have only a name and fields.
  kMachine,
  kProgram,
  kInputs,
  kTensor,
  kBus,
  kLayer,
};
constexpr auto names(EventKind /*tag*/) {
  return std::array{"write",   "retire",  "start",  "read",   "item", "unknown", "end",
                    "machine", "program", "inputs", "tensor", "bus",  "layer"};
}

/// The `input` field of the model's kUnknown, when an instruction reads memory that has no value.
constexpr std::string_view kNeverWrittenInput = "never-written";

struct TraceByte {
  std::uint8_t value = 0;
  std::uint8_t unknown = 0;  ///< The bits that are X or Z.
  bool enabled = true;       ///< Its strobe.

  bool operator==(const TraceByte&) const = default;
};

struct Field {
  std::string key;
  std::string value;  ///< A decimal number, a hexadecimal one after 0x, or text.

  bool operator==(const Field&) const = default;
};

struct Event {
  EventKind kind = EventKind::kEnd;
  std::int64_t cycle = kNone;
  /// A unit, as in "tile(0,0).vector", or a stream. Empty for a transaction of no known unit.
  std::string name;
  /// How many instructions the unit ran before this one. kNone means its next to retire.
  std::int64_t sequence = kNone;
  std::string memory;  ///< As in "dram", "l2" or "tile(0,0)".
  std::uint64_t address = 0;
  std::vector<TraceByte> bytes;  ///< From `address` upward.
  std::vector<Field> fields;

  /// Empty if there is no such field.
  std::string_view field(std::string_view key) const {
    for (const Field& candidate : fields) {
      if (candidate.key == key) return candidate.value;
    }
    return {};
  }
  bool is_fact() const { return kind >= EventKind::kMachine; }
  /// Whether its line has a sequence number.
  bool is_sequenced() const { return kind <= EventKind::kRead; }
  bool is_transaction() const { return kind == EventKind::kWrite || kind == EventKind::kRead; }

  /// Makes it a blank event that keeps its buffers.
  void reset(EventKind new_kind) {
    kind = new_kind;
    cycle = sequence = kNone;
    address = 0;
    name.clear();
    memory.clear();
    bytes.clear();
    fields.clear();
  }

  bool operator==(const Event&) const = default;
};

/// Turns a transaction into the news that one of its signals was X or Z.
inline void make_unknown(std::string_view signal, std::string_view value, Event& event) {
  event.kind = EventKind::kUnknown;
  if (event.name.empty()) event.name = event.memory;
  event.fields.push_back({std::string(signal), std::string(value)});
}

/// Gives events in turn. One that was not cut short gives a kEnd last.
class EventSource {
 public:
  virtual ~EventSource() = default;
  /// False, with `event` undefined, once there are no more. Refuses what it cannot read.
  virtual bool next(Event& event) = 0;
};

class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void put(const Event& event) = 0;
  /// Whether it has no use for any more.
  virtual bool is_full() const { return false; }
};

inline void copy_events(EventSource& source, EventSink& sink) {
  Event event;
  while (!sink.is_full() && source.next(event)) sink.put(event);
}

}  // namespace mlasim::trace
