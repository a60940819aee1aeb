#include "sim/run/overlap.hpp"

#include <algorithm>
#include <map>

#include "isa/lower/lower.hpp"
#include "kernels/core/error.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/import/pipeline/steps.hpp"
#include "sim/run/frame_stack.hpp"
#include "sim/run/ledger.hpp"
#include "sim/run/totals.hpp"

namespace mlasim {
namespace {

using pipeline::Step;

constexpr int kLastStage = kStages - 1;
constexpr int number_of(Stage stage) { return static_cast<int>(stage); }

/// The tensors that the host holds between steps, by frame.
class Buffers {
 public:
  Buffers(const Graph& graph, const InputSource& source) : graph_(graph), source_(source) {
    for (const State& state : graph.states()) put(0, state.current, state.initial);
  }

  void put(int frame, TensorId id, const Tensor& value) { held_[frame].emplace(id, value); }

  Tensor get(int frame, TensorId id) const {
    if (const auto& constant = graph_.tensor(id).constant) return *constant;
    const std::vector<TensorId>& inputs = graph_.inputs();
    const auto input = std::ranges::find(inputs, id);
    if (input == inputs.end()) return held_.at(frame).at(id);
    const std::vector<Tensor> given = source_(frame);
    require_fit(given, inputs_of(graph_));
    return given[input - inputs.begin()];
  }

  void carry_states(int frame) {
    for (const State& state : graph_.states()) {
      put(frame + 1, state.current, get(frame, state.next));
    }
  }
  void release(int frame) { held_.erase(frame); }

 private:
  const Graph& graph_;
  const InputSource& source_;
  std::map<int, std::map<TensorId, Tensor>> held_;
};

class OverlappedRun {
 public:
  OverlappedRun(const Graph& graph, const Machine& machine, const InputSource& inputs,
                const RunOptions& options)
      : graph_(graph),
        machine_(machine),
        options_(options),
        buffers_(graph, inputs),
        keeps_outputs_(options.keep_outputs && has_values(options.mode)),
        stack_(keeps_outputs_ ? outputs_of(graph) : std::vector<TensorInfo>(), options.frames),
        result_{.mode = options.mode, .path = PathTime{}} {
    for (const Node& node : graph.nodes()) {
      result_.layers.push_back(
          {.name = node.outputs.empty() ? "" : graph.tensor(node.outputs[0]).name,
           .op = std::string(node.op->name),
           .path = PathTime{}});
    }
    if (const auto ports = inputs_of(graph); !ports.empty() && ports.front().shape.size() > 1) {
      result_.samples_per_frame = ports.front().shape.front();
    }
  }

  RunResult run() && {
    while (step() < options_.frames + kLastStage && !result_.mismatch && !result_.fault) {
      run_alike_steps();
    }
    summarize_layers(result_);
    for (StageResult& stage : result_.stages) {
      stage.frames = worked_[number_of(stage.stage)].frames;
      stage.time = worked_[number_of(stage.stage)].time;
    }
    // To a step's program, a state is an input and an output.
    for (const State& state : graph_.states()) {
      const Bytes size{graph_.tensor(state.current).byte_size()};
      result_.footprint.state += size;
      result_.footprint.activations = result_.footprint.activations - size;
    }
    find_occupancy();
    std::erase_if(result_.profile.timeline,
                  [&](const TimelineEntry& entry) { return entry.end > result_.latency; });
    if (result_.timed()) result_.overlap = Overlap{step(), period(), longest_latency_};
    result_.outputs = std::move(stack_).take();
    return std::move(result_);
  }

 private:
  /// How full the SRAMs were over a stretch of the run.
  struct Level {
    Cycle start;
    Cycle end;
    Occupancy occupancy;
  };

  int step() const { return static_cast<int>(starts_.size()) - 1; }
  Stage layer_stage(std::size_t layer) const { return stage_of(result_.layers[layer].op); }

  /// The steps in which every stage works have one program, and are one simulation.
  void run_alike_steps() {
    const int first = step();
    const bool full = first >= kLastStage && first < options_.frames;
    const Step kind(graph_, static_cast<Stage>(std::max(first - options_.frames + 1, 0)),
                    static_cast<Stage>(std::min(first, kLastStage)));
    RunOptions options = options_;
    options.frames = full ? options_.frames - kLastStage : 1;
    options.keep_outputs = options.strict = false;
    options.on_outputs = nullptr;
    options.on_frame = [&](const Frame& frame) { end_step(kind, frame); };
    if (options_.on_progress) {
      options.on_progress = [&](double done) {
        options_.on_progress((first + done * options.frames) / (options_.frames + kLastStage));
      };
    }
    const auto inputs = [&](int turn) {
      std::vector<Tensor> tensors;
      for (const auto [stage, tensor] : kind.inputs) {
        tensors.push_back(buffers_.get(first + turn - number_of(stage), tensor));
      }
      return tensors;
    };
    add(kind, first,
        mlasim::run(lower(kind.graph, machine_), kind.graph, machine_, inputs, options));
  }

  /// From a stage's first instruction to its last.
  std::pair<Cycle, Cycle> span_of(const Step& kind, const Frame& pass, Stage stage) const {
    Cycle start = pass.end;
    Cycle end = pass.start;
    for (std::size_t i = 0; i < kind.layers.size(); ++i) {
      const LayerActivity& layer = pass.layers[i];
      if (layer.end == layer.start || layer_stage(kind.layers[i]) != stage) continue;
      start = std::min(start, layer.start);
      end = std::max(end, layer.end);
    }
    return {std::min(start, end), end};
  }

  void end_step(const Step& kind, const Frame& pass) {
    const int now = step();
    const Cycle start = starts_.back();
    starts_.push_back(start + (pass.end - pass.start));
    if (has_values(options_.mode)) pass_buffers_on(kind, pass.outputs, now);
    std::array<Cycle, kStages> ends{};
    for (int stage = std::max(now - options_.frames + 1, 0); stage <= std::min(now, kLastStage);
         ++stage) {
      const auto [from, to] = span_of(kind, pass, static_cast<Stage>(stage));
      ++worked_[stage].frames;
      worked_[stage].time += to - from;
      ends[stage] = to - pass.start;
    }
    if (now < kLastStage) return;

    const Cycle latency = start + ends[kLastStage] - starts_[result_.frames];
    if (result_.frames++ == 0) result_.latency = latency;
    longest_latency_ = std::max(longest_latency_, latency);
  }

  void pass_buffers_on(const Step& kind, const std::vector<Tensor>& values, int now) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      buffers_.put(now - number_of(kind.outputs[i].stage), kind.outputs[i].tensor, values[i]);
    }
    const int in_network = now - number_of(Stage::kNetwork);
    if (in_network >= 0 && in_network < options_.frames) buffers_.carry_states(in_network);
    const int finished = now - kLastStage;
    if (finished < 0) return;
    if (keeps_outputs_) {
      std::vector<Tensor> outputs;
      for (const TensorId id : graph_.outputs()) outputs.push_back(buffers_.get(finished, id));
      stack_.add(outputs);
    }
    // The run with ideal DRAM may ask for every step's inputs again.
    if (!options_.explain) buffers_.release(finished);
  }

  /// `part` is of the steps from `first` on.
  void add(const Step& kind, int first, const RunResult& part) {
    add_totals(result_, part);
    for (std::size_t i = 0; i < kind.layers.size(); ++i) {
      add_cost(result_.layers[kind.layers[i]], part.layers[i]);
    }
    if (first <= kLastStage) follow_first_frame(kind, first, part);
    add_verdict(kind, first, part);
  }

  void follow_first_frame(const Step& kind, int first, const RunResult& part) {
    const Cycle start = starts_[first];
    for (std::size_t i = 0; i < kind.layers.size(); ++i) {
      if (number_of(layer_stage(kind.layers[i])) != first) continue;
      LayerResult& layer = result_.layers[kind.layers[i]];
      layer.start = start + part.layers[i].start;
      layer.end = start + part.layers[i].end;
      layer.peak = part.layers[i].peak;
    }
    for (TimelineEntry entry : part.profile.timeline) {
      if (entry.layer != kNoIndex) entry.layer = kind.layers[entry.layer];
      entry.start += start;
      entry.end += start;
      result_.profile.timeline.push_back(entry);
    }
    const std::int64_t parts = std::ssize(part.profile.occupancy);
    for (std::int64_t i = 0; i < parts; ++i) {
      levels_.push_back({start + Cycle{i * part.latency.count / parts},
                         start + Cycle{(i + 1) * part.latency.count / parts},
                         part.profile.occupancy[i]});
    }
  }

  void add_verdict(const Step& kind, int first, const RunResult& part) {
    // Between them, these two steps have each stage once.
    if (first == 0 || first == options_.frames) {
      result_.tensors_checked += part.tensors_checked;
      std::ranges::copy(part.fused_tensors, std::back_inserter(result_.fused_tensors));
    }
    result_.fault = part.fault;
    if (result_.fault) {
      result_.fault->message = fmt::format("in step {}: {}", step(), part.fault->message);
    }
    if (!part.mismatch) return;
    Mismatch& mismatch = result_.mismatch.emplace(*part.mismatch);
    Stage stage = mismatch.output ? kind.outputs[*mismatch.output].stage : Stage::kNetwork;
    if (mismatch.layer) {
      mismatch.layer = kind.layers[*mismatch.layer];
      stage = layer_stage(*mismatch.layer);
    }
    mismatch.frame += first - number_of(stage);
    mismatch.output.reset();
    if (mismatch.writer) mismatch.writer->finished_at += starts_[first];
  }

  /// Cuts the first frame into equal parts again.
  void find_occupancy() {
    const std::int64_t cycles = result_.latency.count;
    const std::int64_t parts = std::min(cycles, std::ssize(levels_) / kStages);
    result_.profile.occupancy.resize(parts);
    for (const auto& [start, end, occupancy] : levels_) {
      for (std::int64_t i = parts > 0 ? start.count * parts / cycles : 0;
           i < parts && i * cycles / parts < end.count; ++i) {
        result_.profile.occupancy[i].raise_to(occupancy);
      }
    }
  }

  double period() const {
    const int end = std::min(step(), options_.frames);
    if (end > kLastStage) {
      return static_cast<double>((starts_[end] - starts_[kLastStage]).count) / (end - kLastStage);
    }
    Cycle longest;
    for (int i = 0; i < step(); ++i) longest = std::max(longest, starts_[i + 1] - starts_[i]);
    return static_cast<double>(longest.count);
  }

  const Graph& graph_;
  const Machine& machine_;
  const RunOptions& options_;
  Buffers buffers_;
  bool keeps_outputs_;
  FrameStack stack_;
  std::vector<Cycle> starts_{Cycle{}};  ///< Of each step so far, and of the next.
  std::array<StageResult, kStages> worked_;
  std::vector<Level> levels_;
  Cycle longest_latency_;
  RunResult result_;
};

}  // namespace

bool overlaps(const Graph& graph, const RunOptions& options) {
  return options.overlap && options.frames > 1 && has_time(options.mode) &&
         options.probes.empty() && !options.capture_tensors && pipeline::has_stages(graph);
}

RunResult run_overlapped(const Graph& pipeline, const Machine& machine, const InputSource& inputs,
                         const RunOptions& options) {
  return OverlappedRun(pipeline, machine, inputs, options).run();
}

}  // namespace mlasim
