#include "sim/export/layer_vectors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "kernels/core/overloaded.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim::stimulus {
namespace {

/// C, NC, NWC, NHWC, NDHWC, and so on.
std::string activation_axes(std::size_t rank) {
  constexpr std::string_view kInner = "GFEDHWC";
  if (rank < 2) return std::string(rank, 'C');
  return 'N' + std::string(kInner.substr(kInner.size() - (rank - 1)));
}

std::string numbered(std::string_view role, std::size_t position) {
  return position == 0 ? std::string(role) : fmt::format("{}_{}", role, position);
}

class Collector {
 public:
  Collector(const Graph& graph, const Node& node, std::span<const Tensor> values)
      : graph_(graph), node_(node) {
    for (const TensorId id : node.inputs) operands_.push_back(values[id]);
    add_operands();
    if (has_parameters()) add_parameters();
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const GraphTensor& output = graph.tensor(node.outputs[i]);
      add_tensor(numbered("output", i), output, values[node.outputs[i]],
                 activation_axes(output.shape.size()));
    }
    if (has_parameters() && !is_float(result().type)) add_range();
  }

  LayerVectors take() && { return std::move(layer_); }

 private:
  /// Only TFLite's primitives have steps that a datapath is built from. Any other layer is given
  /// as its operands and results.
  bool has_parameters() const {
    return !node_.expansion && node_.op->shape_rule != nullptr &&
           node_.op->name.starts_with("tflite.");
  }
  bool has_weights() const { return has_parameters() && node_.op->mac_rule != nullptr; }
  const GraphTensor& result() const { return graph_.tensor(node_.outputs.front()); }
  const GraphTensor& operand(std::size_t i) const { return graph_.tensor(node_.inputs[i]); }
  std::int64_t channels() const { return has_weights() ? result().shape.back() : 1; }

  void note(std::string name, std::int64_t value) {
    layer_.parameters.push_back({std::move(name), value});
  }

  void add_tensor(const std::string& role, const TensorInfo& info, const Tensor& value,
                  const std::string& axes) {
    layer_.vectors.push_back({info, role, axes, value});
    for (std::size_t i = 0; i < axes.size(); ++i) {
      note(fmt::format("{}_{}", role, static_cast<char>(std::tolower(axes[i]))), info.shape[i]);
    }
    const std::vector<std::int32_t>& zero_points = info.quantization.zero_points;
    if (std::ranges::count(zero_points, zero_point_of(info)) == std::ssize(zero_points)) {
      note(role + "_zero_point", zero_point_of(info));
    }
  }

  void add_derived(const std::string& role, const Tensor& value, std::string axes = "C") {
    layer_.vectors.push_back({{role, value.type(), value.shape()}, role, std::move(axes), value});
  }

  template <class T>
  void add_list(const std::string& role, ElementType type, const std::vector<T>& values) {
    add_derived(role, Tensor::from(type, {std::ssize(values)}, values));
  }

  void add_parameters() {
    const std::string_view op = node_.op->name;
    if (has_weights() && op != "tflite.fully_connected") add_window();
    if (node_.attributes.contains("window")) add_window();
    if (node_.op->factor_rule != nullptr) add_factors();
    if (op == "tflite.add" || op == "tflite.sub") add_operand_scaling();
    if (op == "tflite.softmax") add_softmax_scaling();
    if (op == "tflite.logistic") add_table();
    if (const auto sums = golden::accumulators(graph_, node_, operands_)) {
      add_derived("accumulators", *sums, activation_axes(result().shape.size()));
    }
  }

  void add_operands() {
    for (std::size_t i = 0; i < (has_weights() ? 1 : operands_.size()); ++i) {
      add_tensor(numbered("input", i), operand(i), operands_[i],
                 activation_axes(operand(i).shape.size()));
    }
    if (!has_weights()) return;
    const bool depthwise = node_.op->name == "tflite.depthwise_conv_2d";
    const std::string_view axes = operand(1).shape.size() == 2 ? "OI" : "OHWI";
    add_tensor("weights", operand(1), operands_[1], std::string(depthwise ? "IHWO" : axes));
    add_biases(depthwise ? 1 : operands_[1].size() / channels());
  }

  /// Hardware that multiplies inputs as they are stored starts from the folded bias:
  /// bias - the input's zero point x the sum of a channel's weights, which come `run` at a time.
  void add_biases(std::int64_t run) {
    auto bias = operands_.size() > 2 ? operands_[2].to<std::int64_t>()
                                     : std::vector<std::int64_t>(channels());
    add_list("bias", ElementType::kInt32, bias);
    const std::int64_t input_zero = zero_point_of(operand(0));
    const std::int64_t weight_zero = zero_point_of(operand(1));
    std::int64_t position = 0;
    for (const std::int16_t weight : operands_[1].to<std::int16_t>()) {
      bias[position++ / run % std::ssize(bias)] -= input_zero * (weight - weight_zero);
    }
    add_list("folded_bias", ElementType::kInt32, bias);
  }

  void add_window() {
    const auto [rows, columns] = window_of(graph_, node_);
    for (const auto& [letter, axis] : {std::pair{'h', rows}, std::pair{'w', columns}}) {
      note(fmt::format("window_{}", letter), axis.size);
      note(fmt::format("stride_{}", letter), axis.stride);
      note(fmt::format("dilation_{}", letter), axis.dilation);
      note(fmt::format("pad_before_{}", letter), axis.pad_before);
      note(fmt::format("pad_after_{}", letter), axis.pad_after);
    }
  }

  /// A layer with weights has one for each channel, even if they are all alike.
  void add_factors() {
    const auto add_multipliers = [&](const std::vector<Multiplier>& factors) {
      if (factors.empty()) return;
      std::vector<std::int32_t> values;
      std::vector<std::int32_t> shifts;
      for (std::int64_t channel = 0; channel < channels(); ++channel) {
        values.push_back(factors[channel % std::ssize(factors)].value);
        shifts.push_back(factors[channel % std::ssize(factors)].shift);
      }
      add_list("multipliers", ElementType::kInt32, values);
      add_list("shifts", ElementType::kUint8, shifts);
      layer_.rounding = node_.get<std::string>("rounding");
    };
    const auto add_reals = [&](std::vector<double> factors) {
      factors.resize(channels(), double{factors.front()});
      add_list("factors", ElementType::kFloat64, factors);
    };
    std::visit(Overloaded{add_multipliers, add_reals}, requantization_of(graph_, node_).factors);
  }

  void add_operand_scaling() {
    const auto [left_shift, multipliers] = operand_scaling_of(graph_, node_);
    note("left_shift", left_shift);
    note("input_multiplier", multipliers[0].value);
    note("input_shift", multipliers[0].shift);
    note("input_1_multiplier", multipliers[1].value);
    note("input_1_shift", multipliers[1].shift);
  }

  void add_softmax_scaling() {
    const auto [multiplier, left_shift, radius] = softmax_scaling_of(graph_, node_);
    note("left_shift", left_shift);
    note("input_multiplier", multiplier);
    note("radius", radius);
  }

  /// The result for each stored input, from the least.
  void add_table() {
    const TensorInfo& input = operand(0);
    std::vector<std::int32_t> stored(range_of(input.type).max - range_of(input.type).min + 1);
    std::iota(stored.begin(), stored.end(), range_of(input.type).min);
    const Tensor all = Tensor::from(input.type, {std::ssize(stored)}, stored);
    Graph graph;
    graph.add_node(node_.op->name, {graph.add_constant(input.name, all, input.quantization)},
                   node_.attributes, {result().name, result().type, result().quantization});
    add_derived("table", golden::evaluate(graph, graph.nodes().front(), {&all, 1}));
  }

  void add_range() {
    const IntegerRange range = activation_range(graph_, node_);
    note("output_min", range.min);
    note("output_max", range.max);
    if (layer_.rounding.empty() && node_.attributes.contains("rounding")) {
      layer_.rounding = name_of(one_step_rounding(node_));
    }
  }

  const Graph& graph_;
  const Node& node_;
  std::vector<Tensor> operands_;
  LayerVectors layer_;
};

}  // namespace

LayerVectors vectors_of(const Graph& graph, const Node& node, std::span<const Tensor> values) {
  return Collector(graph, node, values).take();
}

}  // namespace mlasim::stimulus
