#include "sim/run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "isa/lower/lower.hpp"
#include "kernels/core/cancellation.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/compose/suppression.hpp"
#include "kernels/graph/operator_table.hpp"
#include "kernels/graph/parameters.hpp"
#include "models/datapath/control/execution.hpp"
#include "sim/run/checker.hpp"
#include "sim/run/explain.hpp"
#include "sim/run/float_run.hpp"
#include "sim/run/foresight.hpp"
#include "sim/run/frame_stack.hpp"
#include "sim/run/golden_run.hpp"
#include "sim/run/ledger.hpp"
#include "sim/run/overlap.hpp"
#include "sim/run/recorder.hpp"

namespace mlasim {
namespace {

Fidelity fidelity_of(Mode mode) {
  if (!has_values(mode)) return Fidelity::kTimeOnly;
  return has_time(mode) ? Fidelity::kValuesAndTime : Fidelity::kValuesOnly;
}

std::vector<std::string> fused_tensors(const Program& program) {
  std::vector<std::string> names;
  for (const ProgramTensor& tensor : program.tensors) {
    if (tensor.fused) names.push_back(tensor.name);
  }
  return names;
}

std::int64_t turn_limit(const RunOptions& options) {
  return options.loop_limit / kInstructionsPerTurn;
}

/// By layer, the turns of each suppression's loop in timing mode: one for each box that it keeps.
std::map<std::uint32_t, std::int64_t> assumed_turns(const Graph* model, const RunOptions& options) {
  std::map<std::uint32_t, std::int64_t> turns;
  if (model == nullptr || has_values(options.mode)) return turns;
  for (std::uint32_t layer = 0; layer < model->nodes().size(); ++layer) {
    if (const auto most = compose::most_turns_of_suppression(model->nodes()[layer])) {
      turns[layer] = std::min(*most, options.candidates);
    }
  }
  return turns;
}

/// What the run's cycles take on trust.
std::vector<std::string> caveats_of(const Program& program, Mode mode) {
  if (!has_time(mode)) return {};
  std::vector<std::string> caveats;
  if (!has_values(mode) && timing_depends_on_values(program)) {
    caveats.emplace_back(
        "the time of gathers and scatters depends on values, which timing mode lacks: it takes "
        "their indices for 0, 1, 2 and so on");
  }
  if (program.custom_calls.empty()) return caveats;
  std::set<std::pair<std::string, std::uint32_t>> costs;
  for (const Stream& stream : program.streams) {
    for (const Instruction& instruction : stream.instructions) {
      const auto* op = std::get_if<HostCall>(&instruction.operation);
      if (op != nullptr) costs.emplace(program.custom_calls[op->call].name, op->cycles);
    }
  }
  for (const auto& [name, cycles] : costs) {
    caveats.push_back(fmt::format(
        "custom operator '{}' is not modelled: a call counts as {} cycles, {}", name, cycles,
        cycles > 0 ? "as stated" : "until its library or --custom-cycles states a cost"));
  }
  return caveats;
}

void require_possible(const RunOptions& options, bool has_model) {
  require(options.cycle_limit == 0 || has_time(options.mode),
          "--cycle-limit needs cycles, which {} mode does not give; --loop-limit does not",
          name_of(options.mode));
  require(!options.strict || has_values(options.mode),
          "--strict cannot tell what is unpredictable in timing mode, which has no values");
  require(!options.strict || has_model,
          "--strict cannot tell what is unpredictable without the model; name it with --against");
}

/// A stack for those of `outputs` that the run keeps: all or none.
FrameStack output_stack(std::vector<TensorInfo> outputs, const RunOptions& options) {
  require(options.frames >= 1, "{} frames, but a run needs at least 1", options.frames);
  if (!options.keep_outputs || !has_values(options.mode)) outputs.clear();
  return {std::move(outputs), options.frames};
}

RunResult interpret(const Graph& graph, const InputSource& inputs, const RunOptions& options) {
  require(options.probes.empty(), "{} mode runs no instructions, so none can be traced or watched",
          name_of(options.mode));
  require_possible(options, true);
  RunResult result{.mode = options.mode};
  std::optional<FloatRun> twin;
  if (options.mode == Mode::kFloat) twin.emplace(graph, turn_limit(options));
  FrameStack stack = output_stack(outputs_of(graph), options);
  golden::Interpreter interpreter(graph);
  std::vector<Tensor> values;
  for (int frame = 0; frame < options.frames; ++frame) {
    check_cancellation();
    values.clear();
    interpreter.turns_left = turn_limit(options);
    values = interpreter.next_frame(inputs(frame));
    if (options.strict && !interpreter.unpredictable().empty()) {
      refuse("{}a result is unpredictable, which --strict forbids: {}",
             options.frames > 1 ? fmt::format("in frame {}, ", frame) : "",
             fmt::join(interpreter.unpredictable(), "\n"));
    }
    if (twin) values = twin->next_frame(std::move(values), options.capture_tensors);
    std::vector<Tensor> outputs;
    for (const TensorId id : graph.outputs()) outputs.push_back(values[id]);
    stack.add(outputs);
    ++result.frames;
    if (options.on_progress) options.on_progress((frame + 1.0) / options.frames);
    if (options.on_outputs && !options.on_outputs(outputs)) break;
  }
  result.outputs = std::move(stack).take();
  result.unpredictable = interpreter.unpredictable();

  for (const Node& node : graph.nodes()) {
    result.layers.push_back({.name = node.outputs.empty() ? "" : graph.tensor(node.outputs[0]).name,
                             .op = std::string(node.op->name),
                             .macs = mac_count(graph, node) * result.frames});
  }
  if (twin) twin->close(result);
  if (options.capture_tensors) {
    for (TensorId id = 0; id < values.size(); ++id) {
      if (!graph.tensor(id).constant) {
        result.tensors.push_back({graph.tensor(id).info(), values[id]});
      }
    }
  }
  return result;
}

/// Comes with a program that the run has compiled itself.
struct JustCompiled {
  std::unique_ptr<GoldenRun> golden;  ///< If that has started on the first frame.
};

/// The host's side of one simulation: it feeds the frames in, and checks and books each.
class ProgramRun {
 public:
  ProgramRun(const Program& program, const Graph* against, const Machine& machine,
             const InputSource& inputs, const RunOptions& options,
             std::optional<JustCompiled> compiled)
      : program_(program),
        machine_(machine),
        source_(inputs),
        options_(options),
        simulation_{.fidelity = fidelity_of(options.mode),
                    .frames = options.frames,
                    .loop_limit = options.loop_limit,
                    .cycle_limit = Cycle{options.cycle_limit},
                    .assumed_turns = assumed_turns(against, options),
                    .may_audit = compiled.has_value()},
        ledger_(program, machine),
        stack_(output_stack(outputs_of(program), options)),
        result_{.mode = options.mode} {
    if (const auto ports = inputs_of(program); !ports.empty() && ports.front().shape.size() > 1) {
      result_.samples_per_frame = ports.front().shape.front();
    }
    if (against != nullptr && options.mode == Mode::kCheck) {
      checker_.emplace(program, *against);
      if (compiled) golden_ = std::move(compiled->golden);
      if (!golden_) golden_ = std::make_unique<GoldenRun>(*against, turn_limit(options));
    }
    if (checker_ || (options.capture_tensors && has_values(options.mode))) {
      recorder_.emplace(program);
    }
  }

  RunResult run() && {
    result_.footprint = dram_footprint(program_);
    if (is_compiled(program_)) require_room(result_.footprint, machine_);
    start_frame(0);
    const Simulation simulation = simulate(program_, machine_, host(), simulation_);
    result_.fault = simulation.fault;
    result_.stopped = simulation.stopped;
    result_.instructions = simulation.instructions;
    result_.kernel_activations = simulation.kernel_activations;
    result_.profile.links = simulation.links;
    result_.busiest_dram_window = simulation.busiest_dram_window;
    result_.caveats = caveats_of(program_, options_.mode);
    if (!simulation_.assumed_turns.empty()) {
      result_.assumed_candidates = options_.candidates;
      result_.caveats.push_back(
          fmt::format("non-maximum suppression is timed for {} candidates, of which none overlap; "
                      "--candidates sets their number",
                      options_.candidates));
    }
    if (golden_) result_.unpredictable = golden_->finish();
    ledger_.close(result_);
    if (explains() && result_.timed() && !result_.fault && !result_.stopped) {
      add_occupancy(occupancy_, result_);
      add_stall_free(program_, machine_, source_, simulation_, result_);
    }
    result_.outputs = std::move(stack_).take();
    if (recorder_ && options_.capture_tensors) result_.tensors = recorder_->capture();
    result_.fused_tensors =
        checker_ && recorder_ ? checker_->unseen(*recorder_) : fused_tensors(program_);
    return std::move(result_);
  }

 private:
  bool explains() const { return options_.explain && has_time(options_.mode); }

  Host host() {
    Host host{.inputs = [this](int /*frame*/) { return inputs_; },
              .on_frame = std::bind_front(&ProgramRun::end_frame, this),
              .on_progress = options_.on_progress,
              .probes = options_.probes};
    if (recorder_) host.on_write = std::bind_front(&Recorder::record, &*recorder_);
    if (explains()) host.probes.push_back(&occupancy_);
    return host;
  }

  void start_frame(int frame) {
    if (!has_values(options_.mode)) return;
    inputs_ = source_(frame);
    require_fit(inputs_, inputs_of(program_));
    if (golden_) golden_->start_frame(inputs_);
    if (recorder_) recorder_->start_frame(inputs_);
  }

  bool end_frame(const Frame& frame) {
    if (frame.index == 0) result_.latency = frame.end - frame.start;
    if (frame.index == 0 && explains()) {
      result_.profile.timeline = timeline_of(frame, program_, machine_);
    }
    ++result_.frames;
    ledger_.add(frame);
    stack_.add(frame.outputs);
    if (options_.on_frame) options_.on_frame(frame);
    if (checker_ && recorder_) {
      const auto [tensors_checked, mismatch] =
          checker_->check(frame, *recorder_, golden_->values());
      result_.tensors_checked = std::max(result_.tensors_checked, tensors_checked);
      result_.mismatch = mismatch;
    }
    if (has_values(options_.mode) && options_.on_outputs && !options_.on_outputs(frame.outputs)) {
      return false;
    }
    if (result_.mismatch) return false;
    if (result_.frames < options_.frames) start_frame(result_.frames);
    return true;
  }

  const Program& program_;
  const Machine& machine_;
  const InputSource& source_;
  const RunOptions& options_;
  SimulationOptions simulation_;
  Ledger ledger_;
  OccupancyProbe occupancy_;
  FrameStack stack_;
  std::optional<Recorder> recorder_;
  std::optional<Checker> checker_;
  std::unique_ptr<GoldenRun> golden_;  ///< If there is a checker.
  std::vector<Tensor> inputs_;         ///< Of the frame under way.
  RunResult result_;
};

void require_runnable(const Graph* model, const InputSource& inputs, const RunOptions& options) {
  require(has_program(options.mode), "{} mode runs a model, not a program", name_of(options.mode));
  require_possible(options, model != nullptr);
  if (!options.strict) return;
  interpret(*model, inputs,
            {.mode = Mode::kGolden,
             .frames = options.frames,
             .loop_limit = options.loop_limit,
             .keep_outputs = false,
             .strict = true});
}

/// A run that is sure to pass the loop limit gets only this one. It is enough to meet any other
/// fault of the first turns, which says more.
constexpr std::int64_t kShortLoopLimit = 100'000;

/// A probe may want all of the run, or stop it in time; and a raised limit is taken at its word.
bool may_cut_short(const RunOptions& options) {
  return options.probes.empty() && options.cycle_limit == 0 &&
         options.loop_limit == RunOptions{}.loop_limit;
}

RunResult cut_short(RunOptions options, const std::function<RunResult(const RunOptions&)>& run) {
  const std::int64_t limit = std::exchange(options.loop_limit, kShortLoopLimit);
  RunResult result = run(options);
  if (result.fault && result.fault->kind == FaultKind::kRunaway) {
    result.fault->message += fmt::format(
        "\n  It was stopped early, as it is sure to pass the full --loop-limit of {}.", limit);
  }
  return result;
}

RunResult run_program(const Program& program, const Graph* against, const Machine& machine,
                      const InputSource& inputs, const RunOptions& options,
                      std::optional<JustCompiled> compiled = {}) {
  require_runnable(against, inputs, options);
  const auto run_with = [&](const RunOptions& chosen) {
    return ProgramRun(program, against, machine, inputs, chosen, std::move(compiled)).run();
  };
  const bool is_doomed =
      may_cut_short(options) &&
      (is_sure_to_overrun(program, options.loop_limit) ||
       (against != nullptr && is_sure_to_overrun(*against, turn_limit(options))));
  return is_doomed ? cut_short(options, run_with) : run_with(options);
}

/// Whether the golden model may start before the compiler has accepted the graph.
bool is_worth_a_head_start(const Graph& graph, const RunOptions& options) {
  constexpr std::int64_t kMostBytes = 64 << 20;
  std::int64_t bytes = 0;
  for (const GraphTensor& tensor : graph.tensors()) {
    if (!tensor.constant) bytes += tensor.byte_size();
  }
  return options.mode == Mode::kCheck && host_threads() > 1 && graph.states().empty() &&
         bytes <= kMostBytes;
}

/// Compiling leaves the host's other cores idle, so the golden model has them.
RunResult check_with_head_start(const Graph& graph, const Machine& machine,
                                const InputSource& inputs, const RunOptions& options) {
  const std::vector<Tensor> first = inputs(0);
  auto golden = std::make_unique<GoldenRun>(graph, turn_limit(options));
  golden->start_frame(first);
  const InputSource all = [&](int frame) { return frame == 0 ? first : inputs(frame); };
  return run_program(lower(graph, machine), &graph, machine, all, options,
                     JustCompiled{std::move(golden)});
}

}  // namespace

RunResult run(const Graph& graph, const Machine& machine, const InputSource& inputs,
              const RunOptions& options) {
  if (!has_program(options.mode)) {
    const auto run_with = [&](const auto& chosen) { return interpret(graph, inputs, chosen); };
    const bool is_doomed = may_cut_short(options) && is_sure_to_overrun(graph, turn_limit(options));
    return is_doomed ? cut_short(options, run_with) : run_with(options);
  }
  if (overlaps(graph, options)) {
    require_runnable(&graph, inputs, options);
    return run_overlapped(graph, machine, inputs, options);
  }
  if (is_worth_a_head_start(graph, options)) {
    return check_with_head_start(graph, machine, inputs, options);
  }
  return run_program(lower(graph, machine), &graph, machine, inputs, options, JustCompiled{});
}

RunResult run(const Program& program, const Machine& machine, const InputSource& inputs,
              const RunOptions& options) {
  return run_program(program, nullptr, machine, inputs, options);
}

RunResult run(const Program& program, const Graph& against, const Machine& machine,
              const InputSource& inputs, const RunOptions& options) {
  return run_program(program, &against, machine, inputs, options);
}

}  // namespace mlasim
