#include <limits>

#include "isa/machine/description.hpp"
#include "kernels/core/error.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/run_request.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/cli/trace_option.hpp"
#include "sim/cosim/report.hpp"
#include "sim/trace/files.hpp"

namespace mlasim::cli {
namespace {

using namespace cosim;

constexpr std::int64_t kMaxSeed = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kMaxHangCycles = std::int64_t{1} << 42;

RtlTile chosen_tile(const Arguments& arguments) {
  for (const std::string& plusarg : arguments.texts("plusarg")) {
    require(plusarg.starts_with('+'), "--plusarg {} must start with +", plusarg);
  }
  return {arguments.text("plugin"), arguments.texts("plusarg")};
}

LockstepOptions chosen_lockstep(const Arguments& arguments, const RunOptions& run) {
  require(run.mode == Mode::kCheck || run.mode == Mode::kTimed,
          "cosim compares values and cycles, so --mode must be check or timed, not {}",
          name_of(run.mode));
  LockstepOptions options{.frames = run.frames,
                          .keep_outputs = run.keep_outputs,
                          .back_pressure = arguments.integer("back-pressure", 0, kMaxSeed)};
  if (const auto cycles = arguments.integer("hang-cycles", 1, kMaxHangCycles)) {
    options.hang_cycles = {*cycles};
  }
  return options;
}

/// Runs the model again, alone, for a diagnosis.
void replay(RunRequest& request, trace::EventSink& sink) {
  trace::Tracer tracer(sink);
  request.network.run(request.setup.machine, request.inputs,
                      {.mode = Mode::kTimed,
                       .frames = request.options.frames,
                       .loop_limit = request.options.loop_limit,
                       .keep_outputs = false,
                       .probes = {&tracer}});
}

ExitStatus cosimulate(const Arguments& arguments) {
  const Machine preset = load_preset("tile");
  RunRequest request(arguments, &preset);
  LockstepOptions options = chosen_lockstep(arguments, request.options);
  RtlTile tile = chosen_tile(arguments);
  tile.require_machine(request.setup.machine);
  const Program& program = request.network.program(request.setup.machine);
  within(arguments.operand(), [&] { tile.require_instructions(program); });

  const std::unique_ptr<trace::EventFile> trace = chosen_trace(arguments);
  options.trace = trace.get();
  Lockstep lockstep(tile, std::move(options));
  request.options.probes.push_back(&lockstep);
  const RunResult run = request.run();
  if (trace) trace->close();
  const LockstepResult rtl =
      std::move(lockstep).finish([&](trace::EventSink& sink) { replay(request, sink); });
  return request.publisher.publish(request.setup, run,
                                   {.text = run.stopped ? "" : lockstep_text(run, rtl),
                                    .failure = failure_text(rtl),
                                    .json = [&] { return lockstep_json(request.setup, run, rtl); },
                                    .outputs = &rtl.outputs});
}

}  // namespace

std::vector<Command> cosim_commands() {
  const std::vector<Option> own{
      {"trace", "FILE", "write the RTL's trace; FILE may end in .gz or .vcd"},
      {"back-pressure", "SEED", "stall each AXI channel at random"},
      {"plugin", "FILE", fmt::format("a Verilated tile (default our own, {})", RtlTile::kOurs)},
      {"plusarg", "+TEXT...", "for the RTL's $value$plusargs"},
      {"hang-cycles", "N",
       fmt::format("give up on an instruction after N cycles more than {} times the model's "
                   "(default {})",
                   LockstepOptions::kSlowdown, LockstepOptions{}.hang_cycles.count)}};
  return {{.name = "cosim",
           .operand = "MODEL|PROGRAM",
           .summary = "Runs the tile's RTL beside the model, and stops where they first differ.",
           .options = joined({run_options(), publish_options(), own}),
           .run = cosimulate}};
}

}  // namespace mlasim::cli
