#include "models/soc/simulate.hpp"

#include <algorithm>
#include <optional>

#include "isa/program/length.hpp"
#include "isa/program/verifier.hpp"
#include "kernels/core/cancellation.hpp"
#include "kernels/core/custom_operators.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/parallel.hpp"
#include "models/datapath/control/audit.hpp"
#include "models/datapath/control/untimed.hpp"
#include "models/soc/timed_driver.hpp"

namespace mlasim {
namespace {

bool reads_values(const Instruction& instruction) {
  const Operation& op = instruction.operation;
  return std::holds_alternative<Load>(op) || std::holds_alternative<Gather>(op) ||
         std::holds_alternative<Scatter>(op);
}

void require_no_loads(const Program& program, const SimulationOptions& options) {
  for (const Stream& stream : program.streams) {
    for (std::size_t i = 0; i < stream.instructions.size(); ++i) {
      const Instruction& instruction = stream.instructions[i];
      if (!std::holds_alternative<Load>(instruction.operation)) continue;
      const std::uint32_t layer = instruction.layer;
      if (options.assumed_turns.contains(layer)) continue;
      refuse(
          "its time depends on values, which timing mode lacks: {}{}, instruction {} (load) reads "
          "one for a branch or an address; use timed mode",
          layer == kNoIndex ? ""
                            : fmt::format("layer {} ({}), ", layer, program.layers[layer].name),
          to_string(stream.core), i);
    }
  }
}

/// An audit finds a fault late, so no write or instruction of the first frame may be observed.
bool is_worth_an_audit(const Program& program, const Host& host, const SimulationOptions& options) {
  constexpr std::int64_t kLeastInstructions = 10'000;
  return options.may_audit && !options.trusted && options.fidelity != Fidelity::kValuesOnly &&
         host_threads() > 1 && host.probes.empty() && !host.on_write &&
         program.custom_calls.empty() && length_of(program) >= kLeastInstructions;
}

/// The host's side of a run: it feeds each frame, and gathers what came of it.
class Simulator {
 public:
  Simulator(const Program& program, const Machine& machine, const Host& host,
            const SimulationOptions& options, Audit* audit = nullptr)
      : program_(program),
        host_(host),
        frames_(options.frames),
        cycle_limit_(options.cycle_limit),
        frame_size_(length_of(program)),
        audit_(audit),
        datapath_(options.fidelity == Fidelity::kTimeOnly
                      ? nullptr
                      : std::make_unique<Datapath>(program, machine, host.on_write)),
        execution_(program, machine, datapath_.get(), options.loop_limit, observers()) {
    if (options.fidelity != Fidelity::kValuesOnly) {
      timed_.emplace(program, machine, execution_, options.ideal_dram);
    }
    if (audit != nullptr) execution_.limit_checks(Execution::Checks::kAddresses);
    if (options.trusted) execution_.limit_checks(Execution::Checks::kNone);
    if (!datapath_) execution_.assume_turns(options.assumed_turns);
    for (Probe* probe : host.probes) probe->on_start(program, machine);
  }

  /// Gives nothing for a fault under an audit, which only a run without one can place in time.
  std::optional<Simulation> run() {
    try {
      for (int index = 0; index < frames_; ++index) {
        run_frame(index);
        if (host_.on_frame && !host_.on_frame(frame_)) break;
      }
    } catch (const Fault& fault) {
      if (audit_ != nullptr) return std::nullopt;
      result_.fault = execution_.first_cause(fault);
    } catch (const Stop&) {
      result_.stopped = true;
    }
    for (Probe* probe : host_.probes) probe->on_end(!result_.fault && !result_.stopped, execution_);
    result_.cycles = frame_.end;
    if (timed_) {
      result_.kernel_activations = timed_->activations();
      result_.links = timed_->links();
      result_.busiest_dram_window = timed_->busiest_dram_window();
    }
    return result_;
  }

 private:
  static constexpr std::int64_t kInstructionsPerReport = 1 << 14;

  struct Stop {};

  Execution::Observers observers() {
    Execution::Observers observers{[this](const Retired& retired) { note(retired); },
                                   host_.on_write};
    if (!host_.probes.empty()) observers.on_commit = std::bind_front(&Simulator::show, this);
    return observers;
  }

  void show(const Commit& commit) const {
    bool goes_on = true;
    for (Probe* probe : host_.probes) goes_on = probe->on_commit(commit, execution_) && goes_on;
    if (!goes_on) throw Stop{};
  }

  void run_frame(int index) {
    frame_ = {{.start = frame_.end, .end = frame_.end}, index};
    for (const Stream& stream : program_.streams) {
      frame_.finished_at.emplace_back(stream.instructions.size());
    }
    if (datapath_ && !program_.inputs.empty()) write_inputs(host_.inputs(index));

    execution_.start_frame();
    if (cycle_limit_ > Cycle{}) execution_.limit_cycles(frame_.start, cycle_limit_);
    for (Probe* probe : host_.probes) probe->on_frame(index, frame_.start, execution_);
    if (timed_) {
      static_cast<FrameActivity&>(frame_) = timed_->run_frame(frame_.start);
    } else {
      run_untimed(execution_);
    }
    execution_.end_frame();
    if (audit_ != nullptr && audit_->finds_fault()) throw Fault{};
    audit_ = nullptr;
    if (frames_ > 1 && index == 0 && !timing_depends_on_values(program_)) {
      execution_.limit_checks(Execution::Checks::kNone);
    }
    if (datapath_) read_outputs();
  }

  void write_inputs(const std::vector<Tensor>& inputs) {
    require(inputs.size() == program_.inputs.size(), "the program has {} inputs, but was given {}",
            program_.inputs.size(), inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const auto [tensor, offset] = program_.inputs[i];
      const std::int64_t size = program_.tensors[tensor].byte_size();
      require(std::ssize(inputs[i].bytes()) == size, "input {} has {} bytes, but must have {}", i,
              inputs[i].bytes().size(), size);
      datapath_->write(kDram, offset, inputs[i].bytes());
    }
  }

  void read_outputs() {
    datapath_->drain();
    for (const auto [tensor, offset] : program_.outputs) {
      const TensorInfo& info = program_.tensors[tensor];
      std::vector<std::byte> bytes(info.byte_size());
      datapath_->read(kDram, offset, bytes);
      frame_.outputs.emplace_back(info.type, info.shape, SharedBytes(std::move(bytes)));
    }
  }

  void note(const Retired& retired) {
    check_cancellation();
    frame_.end = std::max(frame_.end, retired.end);
    frame_.finished_at[retired.stream - program_.streams.data()][retired.position] = retired.end;
    if (++result_.instructions % kInstructionsPerReport == 0 && host_.on_progress) {
      const double done =
          static_cast<double>(result_.instructions) / static_cast<double>(frame_size_);
      host_.on_progress(std::min(done, frame_.index + 1.0) / frames_);
    }
  }

  const Program& program_;
  const Host& host_;
  int frames_;
  Cycle cycle_limit_;
  std::int64_t frame_size_;
  Audit* audit_;  ///< Until the first frame has passed it.
  std::unique_ptr<Datapath> datapath_;
  Execution execution_;
  std::optional<TimedDriver> timed_;
  Frame frame_;
  Simulation result_;
};

}  // namespace

bool timing_depends_on_values(const Program& program) {
  return std::ranges::any_of(program.streams, [](const Stream& stream) {
    return std::ranges::any_of(stream.instructions, reads_values);
  });
}

Simulation simulate(const Program& program, const Machine& machine, const Host& host,
                    const SimulationOptions& options) {
  if (!options.trusted) verify(program, machine);
  const bool needs_values = !options.trusted && timing_depends_on_values(program);
  if (needs_values && options.fidelity == Fidelity::kTimeOnly) require_no_loads(program, options);
  if (options.fidelity != Fidelity::kTimeOnly) {
    for (const CustomCall& call : program.custom_calls) require_custom_operator(call.name);
  }
  if (!needs_values && is_worth_an_audit(program, host, options)) {
    Audit audit(program, machine, options.loop_limit);
    const auto simulation = Simulator(program, machine, host, options, &audit).run();
    if (simulation) return *simulation;
  }
  return Simulator(program, machine, host, options).run().value();
}

}  // namespace mlasim
