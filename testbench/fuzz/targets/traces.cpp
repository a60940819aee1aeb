// Traces, and waveforms and logs with their maps. What is read is also compared.

#include "sim/trace/comparer.hpp"
#include "sim/trace/files.hpp"
#include "sim/trace/waveform/inventory.hpp"
#include "testbench/fuzz/targets/target.hpp"

namespace mlasim::fuzz {
namespace {

using trace::TraceFile;

void compare_files(const TraceFile& expected, const TraceFile& actual) {
  const trace::Comparison comparison =
      compare(*expected.open(), *actual.open(), {.tolerance = {{1, 10}}}, expected.replay());
  verdicts_text(comparison);
  comparison_json(comparison);
}

/// The expected trace, and the actual one.
void read_traces(std::string_view bytes) {
  const auto [expected, actual] = two_files(bytes);
  compare_files({scratch_file("expected.trace", expected)},
                {scratch_file("actual.trace", actual.empty() ? expected : actual)});
}

/// A waveform or a log, and its map. A waveform with none is only listed.
void read_waveform(std::string_view bytes) {
  const auto [waveform, map] = two_files(bytes);
  // FST is left to another program.
  if (waveform.starts_with('\0') || waveform.starts_with('\xFE')) return;
  const std::string path = scratch_file("waves.vcd", waveform);
  if (map.empty()) {
    const trace::Inventory inventory(trace::open_waveform(path));
    inventory.text();
    inventory.json();
    return;
  }
  const TraceFile file{path, scratch_file("map.toml", map)};
  compare_files(file, file);
}

}  // namespace

std::vector<Target> trace_targets() { return {{"trace", read_traces}, {"vcd", read_waveform}}; }

}  // namespace mlasim::fuzz
