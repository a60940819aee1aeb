// The search for a precision for each layer.

#include <algorithm>
#include <functional>

#include "kernels/core/error.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/real_math.hpp"
#include "kernels/golden/interpreter.hpp"
#include "sim/quantize/quantizer.hpp"

namespace mlasim::quantize {
namespace {

/// A greedy descent from the fastest uniform precision that meets the goal. It tries each other
/// precision on each run of layers alone, and then takes those changes that save the most cycles
/// for their noise, as long as the goal still holds and the simulated cycles really fall.
class Search {
 public:
  Search(const Quantizer& quantizer, const Plan& given, double goal, std::size_t count,
         const CycleCount& cycles_of)
      : quantizer_(quantizer), given_(given), goal_(goal), cycles_of_(cycles_of) {
    const Graph& graph = quantizer.network().graph;
    for (std::size_t i = 0; i < count; ++i) {
      inputs_.push_back(quantizer.samples().read(i));
      references_.push_back(outputs_of(graph, inputs_.back()));
    }
  }

  Mix run() && {
    const Mask start = try_uniform();
    const std::vector<Change> changes = survey(start);
    for (std::size_t i = 0; i < changes.size(); ++i) {
      report("mixing", i, changes.size());
      Plan plan = changed(mix_.plan, changes[i]);
      const Graph graph = quantizer_.quantize(plan).graph;
      const std::int64_t cycles = cycles_of_(graph);
      if (cycles >= best_.cycles) continue;
      const double snr = snr_of(graph, inputs_.size());
      if (snr < goal_) continue;
      best_ = {{}, snr, cycles};
      mix_.plan = std::move(plan);
    }
    best_.name = "mix";
    mix_.trials.push_back(best_);
    return std::move(mix_);
  }

 private:
  static constexpr std::size_t kMostRuns = 24;
  static constexpr std::size_t kSurveySamples = 2;

  struct Change {
    std::size_t first = 0;
    std::size_t end = 0;
    Mask forbidden;
    double merit = 0;
  };

  static std::vector<Tensor> outputs_of(const Graph& graph, std::span<const Tensor> inputs) {
    const std::vector<Tensor> values = golden::interpret(graph, inputs);
    std::vector<Tensor> outputs;
    for (const TensorId id : graph.outputs()) outputs.push_back(values[id]);
    return outputs;
  }

  void report(std::string_view task, std::size_t done, std::size_t all) const {
    if (quantizer_.progress()) {
      quantizer_.progress()(task, static_cast<double>(done) / static_cast<double>(all));
    }
  }

  double snr_of(const Graph& graph, std::size_t count) const {
    std::vector<std::vector<Tensor>> outputs(std::min(count, inputs_.size()));
    parallel_for(outputs.size(),
                 [&](std::size_t i) { outputs[i] = outputs_of(graph, inputs_[i]); });
    Accuracy accuracy{.outputs = std::vector<Loss>(graph.outputs().size())};
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      for (std::size_t k = 0; k < outputs[i].size(); ++k) {
        add_loss(references_[i][k], outputs[i][k], {}, accuracy.outputs[k]);
      }
    }
    return accuracy.snr_db();
  }

  static Plan changed(Plan plan, const Change& change) {
    for (std::size_t i = change.first; i < change.end; ++i) {
      if (!plan[i].pinned) plan[i].forbidden = change.forbidden;
    }
    return plan;
  }

  /// Returns the mask of the precision to start from.
  Mask try_uniform() {
    std::optional<Mask> start;
    for (const Candidate& candidate : quantizer_.target().candidate_types()) {
      const Mask mask = quantizer_.only(candidate.name);
      Plan plan = changed(given_, {0, given_.size(), mask});
      const Graph graph = quantizer_.quantize(plan).graph;
      const Trial& trial = mix_.trials.emplace_back(
          Trial{candidate.name, snr_of(graph, inputs_.size()), cycles_of_(graph)});
      if (trial.snr_db < goal_ || (start && trial.cycles >= best_.cycles)) continue;
      start = mask;
      best_ = trial;
      mix_.plan = std::move(plan);
    }
    const Trial& finest = *std::ranges::max_element(mix_.trials, {}, &Trial::snr_db);
    require(start.has_value(), "no precision reaches {} dB: the best is {}, with {:.1f} dB", goal_,
            finest.name, finest.snr_db);
    return *start;
  }

  /// The changes that save cycles on their own, the best first.
  std::vector<Change> survey(const Mask& start) const {
    const auto noise_of = [&](const Graph& graph) {
      return real_power(10, -snr_of(graph, kSurveySamples) / 10);
    };
    const double base_noise = noise_of(quantizer_.quantize(mix_.plan).graph);
    const double allowance = real_power(10, -goal_ / 10);
    const std::size_t runs = std::min(kMostRuns, given_.size());
    std::vector<Change> changes;
    for (std::size_t run = 0; run < runs; ++run) {
      report("weighing layers", run, runs);
      for (const Candidate& candidate : quantizer_.target().candidate_types()) {
        Change change{run * given_.size() / runs, (run + 1) * given_.size() / runs,
                      quantizer_.only(candidate.name)};
        if (change.forbidden == start) continue;
        const Graph graph = quantizer_.quantize(changed(mix_.plan, change)).graph;
        const std::int64_t saved = best_.cycles - cycles_of_(graph);
        if (saved <= 0) continue;
        const double added = std::max(noise_of(graph) - base_noise, allowance / 1000);
        change.merit = static_cast<double>(saved) / added;
        changes.push_back(change);
      }
    }
    std::ranges::stable_sort(changes, std::greater{}, &Change::merit);
    return changes;
  }

  const Quantizer& quantizer_;
  const Plan& given_;
  double goal_;
  const CycleCount& cycles_of_;
  std::vector<std::vector<Tensor>> inputs_;
  std::vector<std::vector<Tensor>> references_;
  Mix mix_;
  Trial best_;
};

}  // namespace

Mix automatic_mix(const Quantizer& quantizer, const Plan& given, double snr_db, std::size_t count,
                  const CycleCount& cycles_of) {
  return Search(quantizer, given, snr_db, count, cycles_of).run();
}

}  // namespace mlasim::quantize
