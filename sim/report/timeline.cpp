// A core is a process of the trace, each of its units a thread, and each instruction a slice.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ostream>
#include <utility>

#include "isa/program/program.hpp"
#include "isa/program/topology.hpp"
#include "kernels/core/error.hpp"
#include "sim/report/json.hpp"
#include "sim/report/run_views.hpp"

namespace mlasim {
namespace {

struct Track {
  int process = 0;
  int thread = 0;
};

class TraceWriter {
 public:
  TraceWriter(std::ostream& out, std::int64_t clock_mhz) : out_(out), clock_mhz_(clock_mhz) {
    out_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
  }
  void finish() { out_ << "\n]}\n"; }

  int add_process(std::string_view name) {
    const Track track{++ids_, 0};
    event('M', track, "process_name", "", R"("name":)" + json_string(name));
    event('M', track, "process_sort_index", "", fmt::format(R"("sort_index":{})", ids_));
    return track.process;
  }

  Track add_thread(int process, std::string_view name) {
    const Track track{process, ++ids_};
    event('M', track, "thread_name", "", R"("name":)" + json_string(name));
    return track;
  }

  void slice(Track track, std::string_view name, Cycle start, Cycle end, std::string_view args) {
    const std::int64_t from = nanoseconds(start);
    event('X', track, name,
          fmt::format(R"("ts":{},"dur":{},)", in_us(from), in_us(nanoseconds(end) - from)),
          fmt::format(R"("start_cycle":{},"cycles":{}{})", start.count, (end - start).count, args));
  }

  void counter(int process, std::string_view name, Cycle at, std::int64_t value) {
    event('C', {process, 0}, name, fmt::format(R"("ts":{},)", in_us(nanoseconds(at))),
          fmt::format(R"("value":{})", value));
  }

 private:
  /// Perfetto counts whole nanoseconds. If it did the rounding, neighbours could overlap.
  std::int64_t nanoseconds(Cycle time) const { return time.count * 1000 / clock_mhz_; }
  static std::string in_us(std::int64_t ns) {
    return fmt::format("{}.{:03}", ns / 1000, ns % 1000);
  }

  void event(char phase, Track track, std::string_view name, std::string_view time,
             std::string_view args) {
    out_ << std::exchange(separator_, ",\n")
         << fmt::format(R"({{"ph":"{}","pid":{},"tid":{},"name":{},{}"args":{{{}}}}})", phase,
                        track.process, track.thread, json_string(name), time, args);
  }

  std::ostream& out_;
  std::int64_t clock_mhz_;
  int ids_ = 0;  ///< Processes and threads are numbered together, as an operating system's are.
  const char* separator_ = "\n";
};

/// Layers overlap without nesting, which one track cannot show, so each takes the first free one.
void write_layers(const std::vector<LayerResult>& layers, TraceWriter& trace) {
  struct Row {
    Track track;
    Cycle free_at;
  };
  const int process = trace.add_process("layers");
  std::vector<Row> rows;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const LayerResult& layer = layers[i];
    auto row = std::ranges::find_if(rows, [&](const Row& it) { return it.free_at <= layer.start; });
    if (row == rows.end()) row = rows.insert(row, {trace.add_thread(process, "layers")});
    row->free_at = layer.end;
    trace.slice(row->track, layer.name, layer.start, layer.end,
                fmt::format(R"(,"layer":{},"op":{})", i, json_string(layer.op)));
  }
}

void write_occupancy(const RunResult& result, TraceWriter& trace) {
  const std::vector<Occupancy>& parts = result.profile.occupancy;
  const int process = trace.add_process("memory");
  for (std::int64_t i = 0; i < std::ssize(parts); ++i) {
    const Cycle start{i * result.latency.count / std::ssize(parts)};
    for (const auto& [counter, member] : kOccupancyCounters) {
      trace.counter(process, counter.name, start, (parts[i].*member).count);
    }
  }
}

void write_instructions(const Profile& profile, TraceWriter& trace) {
  std::map<Place, int> processes;
  std::map<std::pair<Place, UnitKind>, Track> tracks;
  for (const UnitProfile& unit : profile.units) {
    int& process = processes[unit.core];
    if (process == 0) process = trace.add_process(to_string(unit.core));
    tracks[{unit.core, unit.kind}] = trace.add_thread(process, name_of(unit.kind));
  }
  for (const TimelineEntry& entry : profile.timeline) {
    std::string args = fmt::format(R"(,"position":{})", entry.position);
    if (entry.layer != kNoIndex) args += fmt::format(R"(,"layer":{})", entry.layer);
    for (const Level level : Stalls::kKeys) {
      if (entry.stalls[level] == 0) continue;
      args += fmt::format(R"(,"{}_stall_cycles":{})", name_of(level), entry.stalls[level]);
    }
    trace.slice(tracks.at({entry.core, entry.unit}), entry.mnemonic, entry.start, entry.end, args);
  }
}

}  // namespace

void write_timeline(const RunSetup& setup, const RunResult& result, std::ostream& out) {
  require(!result.profile.timeline.empty() || result.instructions == 0,
          "a frame has too many instructions for a timeline");
  TraceWriter trace(out, setup.machine.clock_mhz);
  write_layers(result.layers, trace);
  write_occupancy(result, trace);
  write_instructions(result.profile, trace);
  trace.finish();
}

}  // namespace mlasim
