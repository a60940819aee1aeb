#include "sim/cli/publish.hpp"

#include <iostream>

#include "kernels/core/error.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/report/run_views.hpp"
#include "sim/report/tensor_files.hpp"
#include "sim/run/drawing.hpp"

namespace mlasim::cli {

std::vector<Option> publish_options() {
  return {
      {"out", "DIR", "write output_0.npy, output_1.npy, ... here"},
      {"labels", "FILE",
       "name a classifier's top classes or a detector's boxes, from a line for each class"},
      {"top", "N", fmt::format("how many (default {} classes, or all boxes)", kDefaultTop)},
      {"boxes", "FILE", "write the camera's first frame as a PNG, with its detections drawn on it"},
      {"dump-tensors", "DIR", "write every tensor of the last frame here"},
      {"json", "FILE", "write the report as JSON too; with -, instead of the table"},
      {"report", "FILE", "write a self-contained HTML page with charts"},
      {"csv", "FILE", "write a row for each layer, for a spreadsheet"},
      {"timeline", "FILE", "write the first frame's instructions as JSON that Perfetto opens"},
      {"dram-trace", "FILE", "write each DRAM burst's address, for Ramulator 2"},
      {"brief", "",
       "leave out of the JSON and CSV what needs a second simulation, and SRAM's peaks"},
      energy_option(),
  };
}

Publisher::Publisher(const Arguments& arguments, RunOptions& options)
    : arguments_(arguments),
      files_(arguments, {"json", "report", "csv", "timeline", "dram-trace", "trace", "boxes"}) {
  require(has_time(options.mode) || !arguments.has("timeline"),
          "--timeline needs cycles, which {} mode does not give", name_of(options.mode));
  require(has_program(options.mode) || !arguments.has("dram-trace"),
          "--dram-trace needs a program, which {} mode does not run", name_of(options.mode));
  options.keep_outputs = arguments.has("out") || arguments.has("labels");
  options.capture_tensors = arguments.has("dump-tensors");
  options.explain = (arguments.has("json") || arguments.has("csv")) && !arguments.has("brief");
  options.explain |= arguments.has("report") || arguments.has("timeline");
  if (arguments.has("dram-trace")) options.probes.push_back(&dram_trace_);
}

std::ostream& Publisher::terminal() const {
  return files_.take_standard_output() ? std::cerr : std::cout;
}

// The terminal comes first, so that a long run is not lost to a file that cannot be written.
ExitStatus Publisher::publish(const RunSetup& setup, const RunResult& result,
                              const Supplement& supplement) const {
  if (!files_.take_standard_output()) std::cout << report_text(setup, result) << supplement.text;
  std::optional<std::string> failure = failure_text(result);
  if (!failure) failure = supplement.failure;
  if (failure) std::cerr << *failure << '\n';

  const bool finished = !result.fault && !result.stopped;
  if (finished && has_values(result.mode)) {
    if (const auto folder = arguments_.text("out")) {
      save_outputs(supplement.outputs != nullptr ? *supplement.outputs : result.outputs, *folder,
                   empty_outputs_);
    }
    if (const auto folder = arguments_.text("dump-tensors")) dump_tensors(result.tensors, *folder);
  }
  files_.write("json", [&](std::ostream& out) {
    out << (supplement.json ? supplement.json() : report_json(setup, result));
  });
  files_.write("report", [&](std::ostream& out) { out << report_page(setup, result); });
  if (finished) {
    files_.write("csv", [&](std::ostream& out) { out << layers_csv(setup, result); });
    files_.write("dram-trace", [&](std::ostream& out) { dram_trace_.write(out); });
    files_.write("timeline", [&](std::ostream& out) { write_timeline(setup, result, out); });
  }
  if (finished && picture_ && setup.detector) {
    files_.write("boxes", [&](std::ostream& out) {
      write_with_boxes(*picture_, setup.detector->list(result.outputs), out);
    });
  }
  if (result.fault) return ExitStatus::kFault;
  return failure ? ExitStatus::kMismatch : ExitStatus::kSuccess;
}

}  // namespace mlasim::cli
