#include "sim/import/onnx/walk.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

namespace mlasim::onnx {
namespace {

constexpr int kMaxDepth = 32;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value value_of(const Array& array, const std::string& name) {
  Value value = array.values ? constant_value(*array.values) : empty_value(array.type, array.shape);
  value.name = name;
  return value;
}

template <class Map>
void copy_entry(const Map& from, const std::string& key, Map& into, const std::string& name) {
  if (const auto entry = from.find(key); entry != from.end()) into[name] = entry->second;
}

Value constant_of(const FileAttributes& attributes) {
  if (attributes.arrays.contains("value")) return value_of(attributes.arrays.at("value"), "");
  require(attributes.plain.size() == 1, "it needs one value");
  const Attribute& value = attributes.plain.begin()->second;
  if (const auto* one = std::get_if<std::int64_t>(&value)) {
    return constant_value(list_value({*one}).constant->reshaped({}));
  }
  if (const auto* list = std::get_if<Shape>(&value)) return list_value(*list);
  if (const auto* real = std::get_if<double>(&value)) {
    return scalar_value(ElementType::kFloat32, *real);
  }
  const auto* reals = std::get_if<std::vector<double>>(&value);
  require(reals != nullptr, "element type string is not supported");
  if (reals->empty()) return empty_value(ElementType::kFloat32, {0});
  return constant_value(Tensor::of_reals(ElementType::kFloat32, {std::ssize(*reals)}, *reals));
}

bool is(const FileNode& node, std::string_view ops) {
  return (node.domain.empty() || node.domain == "com.microsoft") && among(node.op, ops) &&
         node.outputs.size() == 1;
}

class Walk {
 public:
  Walk(Scope& scope, const FileGraph& graph) : scope_(scope), graph_(graph) {
    for (const FileNode& node : graph.nodes) {
      for (const std::string& name : node.inputs) readers_[name].push_back(&node);
      for (const auto& [key, inner] : node.attributes.graphs) {
        for (const std::string& name : inner->captures) readers_[name].push_back(nullptr);
      }
    }
    for (const std::string& name : graph.outputs) readers_[name].push_back(nullptr);
  }

  void run() {
    // Constants go first, so that looking ahead finds the scales and bounds.
    std::set<const FileNode*> done;
    for (const FileNode& node : graph_.nodes) {
      if (is(node, "Constant") || (is(node, "Identity Cast") && has_constants_from(node, 0))) {
        add(node);
        done.insert(&node);
      }
    }
    // A node whose results nothing reads is left out.
    for (const FileNode& node : std::views::reverse(graph_.nodes)) {
      if (std::ranges::any_of(node.outputs, [&](const auto& name) { return is_read(name); })) {
        continue;
      }
      done.insert(&node);
      for (const std::string& name : node.inputs) std::erase(readers_[name], &node);
    }
    for (const FileNode& node : graph_.nodes) {
      if (!done.contains(&node)) add(node);
    }
  }

 private:
  bool is_read(const std::string& name) { return !name.empty() && !readers_[name].empty(); }

  bool has_constants_from(const FileNode& node, std::size_t first) const {
    return first <= node.inputs.size() &&
           std::all_of(node.inputs.begin() + first, node.inputs.end(),
                       [&](const std::string& name) {
                         const std::optional<Value>* value = scope_.find(name);
                         return name.empty() || (value != nullptr && *value && (*value)->constant);
                       });
  }

  FileAttributes attributes_of(const FileNode& node) const {
    FileAttributes all = node.attributes;
    for (const auto& [name, key] : node.references) {
      require(scope_.attributes != nullptr, "attribute '{}' refers to a function's", name);
      copy_entry(scope_.attributes->plain, key, all.plain, name);
      copy_entry(scope_.attributes->arrays, key, all.arrays, name);
      copy_entry(scope_.attributes->graphs, key, all.graphs, name);
    }
    return all;
  }

  /// With its inputs from `first` on.
  Step step_of(const FileNode& node, std::size_t first = 0) const {
    Step step{node.op, Operands(first), attributes_of(node).plain, node.outputs};
    for (std::size_t i = first; i < node.inputs.size(); ++i) {
      const std::optional<Value>* value = scope_.find(node.inputs[i]);
      require(node.inputs[i].empty() || value != nullptr, "nothing before it gives \"{}\"",
              node.inputs[i]);
      step.inputs.push_back(node.inputs[i].empty() ? std::nullopt : *value);
    }
    return step;
  }

  /// The nodes that read `name`, if each is one of `ops`, with constants for its other inputs.
  std::span<const FileNode* const> sole_readers(const std::string& name, std::string_view ops) {
    const std::vector<const FileNode*>& all = readers_[name];
    const bool suit = std::ranges::all_of(all, [&](const FileNode* node) {
      return node != nullptr && is(*node, ops) && has_constants_from(*node, 1) &&
             node->inputs.front() == name;
    });
    return suit ? std::span(all) : std::span<const FileNode* const>{};
  }

  std::optional<Bounds> bounds_after(const std::string& name) {
    const auto readers = sole_readers(name, "Relu Clip");
    if (readers.size() != 1) return std::nullopt;
    const Step step = step_of(*readers.front(), 1);
    if (step.op == "Relu") return Bounds{0, kInfinity};
    const auto bound = [&](std::size_t position, const char* key, double none) {
      if (step.has(position)) return step.input(position).constant->reals().front();
      return step.find<double>(key).value_or(none);
    };
    const Bounds bounds{bound(1, "min", -kInfinity), bound(2, "max", kInfinity)};
    if (bounds.min < bounds.max) return bounds;
    return std::nullopt;
  }

  /// Quantizing commutes with what only moves elements, or keeps their order.
  std::optional<Target> target_after(std::string name) {
    constexpr int kMaxBetween = 8;
    for (int i = 0; i < kMaxBetween; ++i) {
      const auto next = sole_readers(
          name, "Relu Clip Reshape Transpose Flatten Squeeze Unsqueeze Identity MaxPool Slice");
      if (next.size() != 1) break;
      name = next.front()->outputs.front();
    }
    std::optional<Target> target;
    for (const FileNode* reader : sole_readers(name, "QuantizeLinear")) {
      const auto encoding = encoding_of(step_of(*reader, 1), ElementType::kUint8);
      if (!encoding || encoding->scale.size() > 1 || bits_of(encoding->zero_point.type()) > 16 ||
          (target && target->encoding != *encoding)) {
        return std::nullopt;
      }
      target = Target{*encoding, reader->outputs.front()};
    }
    return target;
  }

  Values call_function(const FileFunction& function, const Step& step,
                       FileAttributes attributes) const {
    FileAttributes defaults = function.defaults;
    attributes.plain.merge(defaults.plain);
    attributes.arrays.merge(defaults.arrays);
    attributes.graphs.merge(defaults.graphs);
    Scope inner = scope_.nested(scope_.builder);
    inner.outer = nullptr;
    inner.opset = function.opset;
    inner.attributes = &attributes;
    Operands arguments = step.inputs;
    arguments.resize(std::max(arguments.size(), function.body.inputs.size()));
    return walk(inner, function.body, arguments);
  }

  /// A BatchNormalization that alone reads a float32 convolution goes into its weights and bias.
  void fold_batch_norm(Step& step) {
    const auto readers = sole_readers(step.name(), "BatchNormalization");
    if (readers.size() != 1 || !step.input(1).constant || step.input(1).rank() < 3 ||
        step.input(1).type != ElementType::kFloat32 || (step.has(2) && !step.input(2).constant)) {
      return;
    }
    const Step norm = step_of(*readers.front(), 1);
    const std::int64_t channels = step.input(1).shape.front();
    const auto suits = [&](const std::optional<Value>& value) {
      return value && value->type == ElementType::kFloat32 && value->shape == Shape{channels};
    };
    if (std::ranges::count_if(norm.inputs, suits) != 4 || norm.integer("training_mode", 0) != 0) {
      return;
    }
    const auto of = [&](const char* op, const Operands& operands) {
      return call(scope_.builder, op, operands, norm.name() + "/folded");
    };
    const Value epsilon =
        scalar_value(ElementType::kFloat32, norm.find<double>("epsilon").value_or(1e-5));
    const Value factor =
        of("Div", {norm.input(1), of("Sqrt", {of("Add", {norm.input(4), epsilon})})});
    const Value centred = of(
        "Sub", {step.optional(2).value_or(scalar_value(ElementType::kFloat32, 0)), norm.input(3)});
    Shape by_output(step.input(1).rank(), 1);
    by_output.front() = channels;
    step.set(1, of("Mul", {step.input(1), scope_.builder.reshaped(factor, by_output)}));
    step.set(2, of("Add", {of("Mul", {centred, factor}), norm.input(2)}));
    step.outputs = norm.outputs;
    absorbed_.insert(readers.front());
  }

  /// Log(ReduceSum(Exp(x))) is one operator, which keeps the digits that a sum near 1 would lose.
  void fuse_log_sum_exp(Step& step) {
    const auto sums = sole_readers(step.name(), "ReduceSum");
    if (sums.size() != 1 || !is_float(step.input(0).type)) return;
    const auto logarithms = sole_readers(sums.front()->outputs.front(), "Log");
    if (logarithms.size() != 1) return;
    Step fused = step_of(*sums.front(), 1);
    fused.op = "ReduceLogSumExp";
    fused.set(0, step.input(0));
    fused.outputs = logarithms.front()->outputs;
    step = std::move(fused);
    absorbed_.insert({sums.front(), logarithms.front()});
  }

  Values with_lookahead(Step& step) {
    if (step.op == "Exp") fuse_log_sum_exp(step);
    if (step.op == "Conv") fold_batch_norm(step);
    const std::string name = step.name();
    if (step.outputs.size() == 1 && step.has(0) && is_float(step.input(0).type)) {
      step.bounds = bounds_after(name);
      step.target = target_after(name);
    }
    // The result will be the activation's, so it takes that name.
    if (step.bounds && takes_bounds(step.op)) step.outputs = readers_[name].front()->outputs;
    const bool offered = step.bounds.has_value();
    step.opset = scope_.opset;
    Values results = translate_adapted(scope_.builder, step);
    if (offered && !step.bounds) absorbed_.insert(readers_[name].front());
    return results;
  }

  Values results_of(const FileNode& node) {
    Step step = step_of(node);
    // Optional results that nothing reads are not asked for. A Split counts its results.
    while (step.outputs.size() > 1 && !is_read(step.outputs.back()) && node.op != "Split") {
      step.outputs.pop_back();
    }
    require(!step.outputs.empty(), "it has no outputs");
    const FileAttributes attributes = attributes_of(node);
    if (absorbed_.contains(&node)) return {step.input(0)};
    const auto function = scope_.file.functions.find({node.domain, node.op, node.overload});
    if (function != scope_.file.functions.end()) {
      return call_function(function->second, step, attributes);
    }

    // ONNX Runtime has put a few of its own operators in ONNX's domain.
    if (node.domain == "com.microsoft" || is(node, "SimplifiedLayerNormalization")) {
      for (const auto table : {microsoft_translations(), microsoft_quantized_translations()}) {
        const auto own = std::ranges::find(table, node.op, &Translation::op);
        if (own != table.end()) return own->translate(scope_.builder, step);
      }
    }
    require(
        node.domain.empty() || is(node, "QuantizeLinear DequantizeLinear Gelu GridSample Trilu"),
        "this operator of domain {} is not supported", node.domain);
    if (node.op == "Constant") return {constant_of(attributes)};
    if (among(node.op, "If Loop Scan")) return translate_control(scope_, step, attributes);
    if (node.op == "ConstantOfShape" && attributes.arrays.contains("value")) {
      step.set(1, constant_of(attributes));
    }
    return with_lookahead(step);
  }

  void add(const FileNode& node) {
    const std::string& label =
        node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
    within(fmt::format("node {} ({} \"{}\")", &node - graph_.nodes.data(), node.op, label), [&] {
      require(--scope_.budget >= 0,
              "with its loops and functions written out, the model is too large");
      Values results = results_of(node);
      for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        if (!is_read(node.outputs[i])) continue;
        require(i < results.size(), "output {} is not supported", i);
        results[i].name = node.outputs[i];
        scope_.values[node.outputs[i]] = std::move(results[i]);
      }
    });
  }

  Scope& scope_;
  const FileGraph& graph_;
  /// Null stands for a reader that is no node of this graph.
  std::map<std::string, std::vector<const FileNode*>> readers_;
  /// Nodes that one before them has applied.
  std::set<const FileNode*> absorbed_;
};

}  // namespace

const std::optional<Value>* Scope::find(const std::string& name) const {
  if (const auto entry = values.find(name); entry != values.end()) return &entry->second;
  return outer != nullptr ? outer->find(name) : nullptr;
}

const Value& Scope::at(const std::string& name) const {
  const std::optional<Value>* value = find(name);
  require(value != nullptr && value->has_value(), "nothing gives \"{}\"", name);
  return **value;
}

Scope Scope::nested(Builder& inner) const {
  require(depth < kMaxDepth, "graphs and functions are nested over {} deep", kMaxDepth);
  return {file, inner, budget, opset, depth + 1, this, attributes};
}

Values walk(Scope scope, const FileGraph& graph, const Operands& arguments) {
  for (const auto& [name, array] : graph.initializers) scope.values[name] = value_of(array, name);
  auto argument = arguments.begin();
  for (const std::string& name : graph.inputs) {
    if (graph.initializers.contains(name)) continue;
    require(argument != arguments.end(), "the graph's input \"{}\" is given nothing", name);
    scope.values[name] = *argument++;
  }
  require(argument == arguments.end(), "the graph has fewer than {} inputs", arguments.size());
  Walk(scope, graph).run();
  Values outputs;
  for (const std::string& name : graph.outputs) outputs.push_back(scope.at(name));
  return outputs;
}

}  // namespace mlasim::onnx
