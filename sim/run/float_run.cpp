#include "sim/run/float_run.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/core/real_math.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim {
namespace {

Tensor rounded(const Tensor& value, ElementType type) {
  return value.type() == type ? value : Tensor::of_reals(type, value.shape(), value.reals());
}

/// What stands for a real zero in each run of elements. Integers with no zero point of their own
/// may have one elsewhere, so they are measured from their mean.
std::vector<double> origins_of(const TensorInfo& tensor, const std::vector<double>& exact) {
  const std::vector<std::int32_t>& zero_points = tensor.quantization.zero_points;
  if (!zero_points.empty()) return {zero_points.begin(), zero_points.end()};
  if (is_float(tensor.type)) return {0};
  return {std::accumulate(exact.begin(), exact.end(), 0.0) / static_cast<double>(exact.size())};
}

void measure(Deviation& sum, const TensorInfo& tensor, const Tensor& twin, const Tensor& exact) {
  const std::vector<double> actual = twin.reals();
  const std::vector<double> expected = exact.reals();
  const std::vector<double> origins = origins_of(tensor, expected);
  const std::int64_t run = origins.size() > 1
                               ? compose::dense_strides(tensor.shape)[tensor.quantization.axis]
                               : exact.size();
  sum.in_steps = !is_float(tensor.type);
  for (std::int64_t first = 0; first < exact.size(); first += run) {
    const double origin = origins[first / run % origins.size()];
    for (std::int64_t i = first; i < first + run; ++i) {
      const double error = std::abs(actual[i] - expected[i]);
      if (!std::isfinite(error)) continue;
      sum.signal += (expected[i] - origin) * (expected[i] - origin);
      sum.noise += error * error;
      sum.largest = std::max(sum.largest, error);
    }
  }
}

}  // namespace

FloatRun::FloatRun(const Graph& graph, std::int64_t turn_limit)
    : graph_(graph),
      turn_limit_(turn_limit),
      last_readers_(graph.tensors().size()),
      outputs_(graph.outputs().size()) {
  std::vector<bool> unrounded(graph.tensors().size());
  const auto holds_floats = [&](TensorId id) { return is_float(graph.tensor(id).type); };
  for (const Node& node : graph.nodes()) {
    for (const TensorId id : node.inputs) last_readers_[id] = forms_.size();
    const auto& form = forms_.emplace_back(float_form(graph, node, unrounded));
    bool in_floats = !node.outputs.empty() && holds_floats(node.outputs.front()) &&
                     (node.inputs.empty() || holds_floats(node.inputs.front()));
    for (std::size_t i = 0; form && i < node.outputs.size(); ++i) {
      const ElementType type = form->graph.tensor(form->graph.outputs()[i]).type;
      unrounded[node.outputs[i]] = type != graph.tensor(node.outputs[i]).type;
      in_floats = true;
    }
    layers_.push_back({in_floats});
  }
  for (const TensorId id : graph.outputs()) last_readers_[id] = forms_.size();
  for (const State& state : graph.states()) {
    last_readers_[state.next] = forms_.size();
    states_.push_back(state.initial);
  }
}

std::vector<Tensor> FloatRun::evaluate(std::size_t layer, const Values& values) const {
  const Node& node = graph_.nodes()[layer];
  const std::optional<FloatForm>& form = forms_[layer];
  const auto is_real = [&](const TensorInfo& tensor) {
    return form && form->in_reals && !tensor.quantization.scales.empty();
  };
  std::vector<Tensor> operands;
  for (const TensorId id : node.inputs) {
    const GraphTensor& tensor = graph_.tensor(id);
    if (form && tensor.constant) continue;
    const Tensor& value = tensor.constant ? *tensor.constant : values[id].value();
    if (is_real(tensor)) {
      operands.push_back(to_reals(value, tensor.quantization));
    } else {
      operands.push_back(form && !form->in_reals ? value : rounded(value, tensor.type));
    }
  }
  if (!form) return golden::evaluate_all(graph_, node, operands);

  golden::Interpreter interpreter(form->graph);
  interpreter.turns_left = turn_limit_;
  const std::vector<Tensor> all = interpreter.next_frame(operands);
  std::vector<Tensor> results;
  for (const TensorId id : form->graph.outputs()) {
    const GraphTensor& result = graph_.tensor(node.outputs[results.size()]);
    results.push_back(is_real(result) ? to_steps(all[id], result) : all[id]);
  }
  return results;
}

std::vector<Tensor> FloatRun::next_frame(std::vector<Tensor> values, bool all) {
  Values twin(values.size());
  for (const TensorId id : graph_.inputs()) twin[id] = values[id];
  for (std::size_t i = 0; i < states_.size(); ++i) twin[graph_.states()[i].current] = states_[i];
  const auto stored = [&](TensorId id) {
    return twin[id] ? rounded(*twin[id], graph_.tensor(id).type) : values[id];
  };

  for (std::size_t layer = 0; layer < forms_.size(); ++layer) {
    const Node& node = graph_.nodes()[layer];
    // While its operands are the exact ones, so is a layer that has no other form.
    const auto is_exact = [&](TensorId id) { return !twin[id] || *twin[id] == values[id]; };
    const bool repeats = !forms_[layer] && std::ranges::all_of(node.inputs, is_exact);
    const std::vector<Tensor> results = repeats ? std::vector<Tensor>() : evaluate(layer, twin);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const TensorId id = node.outputs[i];
      const Tensor& result = twin[id].emplace(repeats ? values[id] : results[i]);
      if (i == 0) measure(layers_[layer], graph_.tensor(id), result, values[id]);
    }
    for (const TensorId id : node.inputs) {
      if (!all && last_readers_[id] == layer) twin[id].reset();
    }
  }

  for (std::size_t i = 0; i < states_.size(); ++i) states_[i] = stored(graph_.states()[i].next);
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const TensorId id = graph_.outputs()[i];
    measure(outputs_[i], graph_.tensor(id), stored(id), values[id]);
  }
  for (TensorId id = 0; id < values.size(); ++id) values[id] = stored(id);
  return values;
}

void FloatRun::close(RunResult& result) const {
  for (std::size_t i = 0; i < layers_.size(); ++i) result.layers[i].deviation = layers_[i];
  result.output_deviations = outputs_;
}

std::optional<double> snr_decibels(const Deviation& deviation) {
  if (deviation.signal == 0 || deviation.noise == 0) return std::nullopt;
  return 10 * real_function(RealFunction::kLog10, deviation.signal / deviation.noise);
}

}  // namespace mlasim
