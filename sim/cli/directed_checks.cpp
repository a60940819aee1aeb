#include "sim/cli/directed_checks.hpp"

#include <fmt/format.h>

#include <ostream>

#include "kernels/core/error.hpp"
#include "sim/report/text.hpp"

namespace mlasim::cli {
namespace {

/// Calls `use` with each value of the option, which a refusal then names.
void for_each_value(const Arguments& arguments, const char* option, const auto& use) {
  for (const std::string& value : arguments.texts(option)) {
    within(fmt::format("--{} {}", option, value), [&] { use(value); });
  }
}

}  // namespace

std::vector<Option> directed_options() {
  return {
      {"expect", "[NAME=]FILE...", "what an output or a named buffer must hold: .npy or raw bytes"},
      {"stop-at", "WHERE...",
       "stop after a LINE, a LABEL, CORE:INSTRUCTION or cycle:N; then #N for the Nth time"},
      {"watch", "WHAT...", "show each change to a buffer, s3, r1, dram:0x40..0x7f, or all"},
      {"dump", "WHAT[=FILE]...",
       "show the same as the run ends, stops or faults, or write it as .npy", "all"},
  };
}

DirectedChecks::DirectedChecks(const Arguments& arguments, RunRequest& request) {
  if (const Mode mode = request.options.mode; !has_program(mode)) {
    arguments.forbid(directed_options(),
                     fmt::format("needs a program, which {} mode does not run", name_of(mode)));
  }
  const bool against = arguments.has("against") && request.options.mode == Mode::kCheck;
  if (against || arguments.has("expect")) add_expectations(arguments, request);
  if (arguments.has("stop-at") || arguments.has("watch") || arguments.has("dump")) {
    add_inspector(arguments, request);
  }
}

void DirectedChecks::add_expectations(const Arguments& arguments, RunRequest& request) {
  const Mode mode = request.options.mode;
  require(has_values(mode), "--expect needs values, which {} mode does not give", name_of(mode));
  Expectations& expectations =
      expectations_.emplace(request.network.program(request.setup.machine));
  std::vector<std::string>& notes = request.setup.notes;
  if (arguments.has("against") && mode == Mode::kCheck) {
    const auto unmatched = within("--against", [&] {
      return expectations.expect_model(*request.network.model(), request.inputs);
    });
    if (!unmatched.empty()) {
      notes.push_back(fmt::format(
          "the model has no tensor for these buffers, so they are not compared with it: {}",
          fmt::join(unmatched, ", ")));
    }
  }
  if (arguments.has("expect")) {
    within("--expect",
           [&] { expectations.expect_files(arguments.texts("expect"), request.options.frames); });
    notes.emplace_back(kComparedWithFiles);
  }
  request.options.probes.push_back(&expectations);
}

void DirectedChecks::add_inspector(const Arguments& arguments, RunRequest& request) {
  const Mode mode = request.options.mode;
  const Machine& machine = request.setup.machine;
  const Program& program = request.network.program(machine);
  Inspector& inspector =
      inspector_.emplace(program, [&out = request.publisher.terminal()](const std::string& line) {
        out << printable(line) << '\n';
      });
  const auto subjects = [&](std::string_view text) {
    Subjects found = find_subjects(text, program, machine);
    if (!has_values(mode) && text == "all") found.arrays.clear();
    require(has_values(mode) || found.arrays.empty(), "{} mode has no values", name_of(mode));
    return found;
  };

  for_each_value(arguments, "stop-at", [&](const std::string& text) {
    StopPoint point(text, program, request.network.labels());
    require(has_time(mode) || !point.needs_time(), "{} mode has no cycles", name_of(mode));
    inspector.stop_at(std::move(point));
  });
  for_each_value(arguments, "watch",
                 [&](const std::string& text) { inspector.watch(subjects(text)); });
  for_each_value(arguments, "dump", [&](const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) return inspector.dump(subjects(text));
    Subjects found = subjects(text.substr(0, equals));
    require(!text.starts_with("all=") && !found.arrays.empty() && equals + 1 < text.size(),
            "a file takes one buffer or one range of bytes, as in NAME=FILE.npy");
    inspector.dump(std::move(found), text.substr(equals + 1));
  });
  if (arguments.has("stop-at") && !arguments.has("dump")) inspector.dump(subjects("all"));
  request.options.probes.push_back(&inspector);
}

void DirectedChecks::judge(RunResult& result) const {
  if (expectations_) expectations_->report(result);
}

void DirectedChecks::show() const {
  if (inspector_) inspector_->report();
}

}  // namespace mlasim::cli
