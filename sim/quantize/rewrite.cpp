#include "sim/quantize/rewrite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/core/error.hpp"
#include "sim/quantize/forms.hpp"

namespace mlasim::quantize {
namespace {

using enum ElementType;

class Rewriter {
 public:
  Rewriter(const ConstraintGraph& constraints, std::span<const Decision> decisions,
           const Statistics& statistics, const RewriteOptions& options)
      : constraints_(constraints),
        decisions_(decisions),
        statistics_(statistics),
        options_(options),
        network_(constraints.network()),
        from_(network_.graph) {}

  Quantized rewrite() && {
    Graph& graph = out_.graph;
    for (const TensorId id : from_.inputs()) {
      forms_[id] = {graph.add_input(from_.tensor(id).info())};
    }
    for (const State& state : from_.states()) {
      const GraphTensor& tensor = from_.tensor(state.current);
      forms_[state.current] = {graph.add_state(tensor.name, state.initial, tensor.quantization)};
    }
    for (std::size_t i = 0; i < network_.layers.size(); ++i) {
      const Layer& layer = network_.layers[i];
      within(fmt::format("{} \"{}\"", layer.op, layer.name), [&] { add(i); });
    }
    for (const State& state : from_.states()) {
      const TensorId next = value(state.next, {});
      graph.set_next(forms_[state.current].front(), next);
    }
    for (const TensorId id : from_.outputs()) graph.add_output(value(id, {}));
    return std::move(out_);
  }

 private:
  Encoding wanted(std::size_t layer, std::size_t position, bool is_result) const {
    const auto anchor = constraints_.find(layer, position, is_result);
    return anchor ? decisions_[*anchor].encoding : Encoding{};
  }

  bool is_output(TensorId id) const { return std::ranges::count(from_.outputs(), id) > 0; }

  /// An output keeps its name for its float form, and any other tensor for its first.
  std::string name_for(TensorId id, const Encoding& encoding) const {
    const auto output = std::ranges::find(from_.outputs(), id);
    if (is_output(id) && encoding.type == kFloat32) {
      return network_.output_names[output - from_.outputs().begin()];
    }
    const std::string& name = from_.tensor(id).name;
    if (!is_output(id) && !forms_.contains(id)) return name;
    return fmt::format("{}/{}", name, name_of(encoding.type));
  }

  /// A tensor in the form that a reader wants. One that is not float32 has only its own.
  TensorId value(TensorId id, const Encoding& encoding) {
    Graph& graph = out_.graph;
    const GraphTensor& tensor = from_.tensor(id);
    const bool is_real = tensor.type == kFloat32;
    if (const auto made = forms_.find(id); made != forms_.end()) {
      for (const TensorId form : made->second) {
        if (!is_real || encoding_of(graph.tensor(form)) == encoding) return form;
      }
    }
    const std::string name = name_for(id, encoding);
    TensorId form = 0;
    if (tensor.constant && is_real) {
      form = graph.add_constant(name, encoded(*tensor.constant, encoding), encoding.quantization());
    } else if (tensor.constant) {
      form = graph.add_constant(name, *tensor.constant, tensor.quantization);
    } else {
      form = convert(id, encoding, name);
    }
    return forms_[id].emplace_back(form);
  }

  TensorId convert(TensorId id, const Encoding& encoding, const std::string& name) {
    const TensorId source = forms_.at(id).front();
    const bool from_real = out_.graph.tensor(source).type == kFloat32;
    const bool to_real = encoding.type == kFloat32;
    const bool is_port = std::ranges::count(from_.inputs(), id) > 0 || (to_real && is_output(id));
    const TensorId result = add_conversion(out_.graph, source, encoding, name, is_port);
    std::string_view kind = from_real ? "quantize" : "requantize";
    if (to_real) kind = "dequantize";
    out_.steps.push_back({name, {}, kind, {}, {}, id, result, out_.graph.nodes().size()});
    return result;
  }

  /// The nodes of a layer that stays as it is.
  void copy(const Layer& layer) {
    for (const std::size_t position : layer.nodes) {
      const Node& node = from_.nodes()[position];
      std::vector<TensorId> operands;
      for (const TensorId id : node.inputs) operands.push_back(value(id, {}));
      const auto results =
          copy_node(from_, node, out_.graph, operands, name_for(node.outputs[0], {}));
      for (std::size_t i = 0; i < results.size(); ++i) forms_[node.outputs[i]] = {results[i]};
    }
  }

  std::string_view why_kept(std::size_t index) const {
    const Layer& layer = network_.layers[index];
    const auto is_real = [&](TensorId id) { return from_.tensor(id).type == kFloat32; };
    if (std::ranges::none_of(layer.operands, is_real) &&
        std::ranges::none_of(layer.results, is_real)) {
      return "not float32";
    }
    if (layer.gives_mask) return "stays float: part of a softmax's mask";
    return constraints_.find(index, 0, true) ? "stays float: so do its neighbours"
                                             : "stays float: no quantized form";
  }

  void add(std::size_t index) {
    const Layer& layer = network_.layers[index];
    const TensorId result = layer.results.front();
    const Encoding encoding = wanted(index, 0, true);
    std::vector<TensorId> operands;
    for (std::size_t i = 0; i < layer.operands.size(); ++i) {
      operands.push_back(value(layer.operands[i], wanted(index, i, false)));
    }
    std::string_view note = encoding.type == kFloat32 ? why_kept(index) : "";
    if (layer.kind == Kind::kOpaque) {
      copy(layer);
    } else {
      const auto patch = statistics_.mean_patches.find(index);
      const Form form = add_layer(
          {network_, layer, options_,
           patch == statistics_.mean_patches.end() ? std::span<const double>{} : patch->second,
           out_.graph, std::move(operands), encoding, name_for(result, encoding)});
      forms_[result] = {form.result};
      if (form.in_float32 && !is_float(encoding.type)) note = "float32 inside";
    }
    out_.steps.push_back({layer.name, layer.op, name_of(layer.kind), note, index, result,
                          forms_[result].front(), out_.graph.nodes().size()});
  }

  const ConstraintGraph& constraints_;
  std::span<const Decision> decisions_;
  const Statistics& statistics_;
  const RewriteOptions& options_;
  const Network& network_;
  const Graph& from_;
  Quantized out_;
  /// For a tensor of the network, its producer's form and then its conversions.
  std::map<TensorId, std::vector<TensorId>> forms_;
};

}  // namespace

Encoding encoding_of(const TensorInfo& tensor) {
  const Quantization& quantization = tensor.quantization;
  if (quantization.scales.empty()) return {tensor.type};
  return {tensor.type, quantization.scales.front(), quantization.zero_points.front()};
}

Tensor encoded(const Tensor& reals, const Encoding& encoding) {
  if (encoding.scale == 0 && reals.type() == encoding.type) return reals;
  std::vector<double> values = reals.reals();
  if (encoding.scale != 0) {
    for (double& value : values) {
      value =
          (std::isnan(value) ? 0 : std::nearbyint(value / encoding.scale)) + encoding.zero_point;
    }
  }
  return Tensor::of_reals(encoding.type, reals.shape(), values);
}

std::vector<double> decoded(const Tensor& stored, const Encoding& encoding) {
  std::vector<double> values = stored.reals();
  if (encoding.scale == 0) return values;
  for (double& value : values) value = (value - encoding.zero_point) * encoding.scale;
  return values;
}

Quantized rewrite(const ConstraintGraph& constraints, std::span<const Decision> decisions,
                  const Statistics& statistics, const RewriteOptions& options) {
  return Rewriter(constraints, decisions, statistics, options).rewrite();
}

}  // namespace mlasim::quantize
