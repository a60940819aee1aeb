#include "kernels/graph/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/expansion.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim {
namespace {

/// Refuses a quantization that cannot describe its tensor. Otherwise gives its one spelling, so
/// that equal ones compare equal: a zero point for each scale, and axis 0 unless per channel.
Quantization checked(Quantization quantization, ElementType type) {
  auto& [scales, zero_points, axis] = quantization;
  require(scales.empty() || !is_float(type), "{} cannot be quantized", name_of(type));
  require(zero_points.size() == scales.size() || (zero_points.size() == 1 && !scales.empty()),
          "{} scales, but {} zero points", scales.size(), zero_points.size());
  const bool per_channel = scales.size() > 1;
  for (const float scale : scales) {
    // Converters give a channel whose weights are all zero a scale of zero.
    require(std::isfinite(scale) && (scale > 0 || (per_channel && scale == 0)),
            "scale {} is not a finite, positive number", scale);
  }
  for (const std::int32_t zero_point : zero_points) {
    require(saturate(zero_point, range_of(type)) == zero_point, "zero point {} does not fit in {}",
            zero_point, name_of(type));
  }
  if (zero_points.size() == 1) zero_points = std::vector(scales.size(), zero_points.front());
  if (!per_channel) axis = 0;
  return quantization;
}

void check_channels(const TensorInfo& tensor) {
  const auto& [scales, zero_points, axis] = tensor.quantization;
  if (scales.size() <= 1) return;
  require(axis >= 0 && axis < std::ssize(tensor.shape) && tensor.shape[axis] == std::ssize(scales),
          "{} scales along axis {}, but the shape is {}", scales.size(), axis,
          to_string(tensor.shape));
}

void check_tensor(TensorInfo& tensor) {
  try {
    validate(tensor.shape);
    tensor.quantization = checked(std::move(tensor.quantization), tensor.type);
    check_channels(tensor);
  } catch (const InputError& error) {
    refuse("tensor \"{}\": {}", tensor.name, error.what());
  }
}

void check_input_count(const Operator& op, std::size_t count) {
  const auto ending_in = [&](std::string_view mark) {
    return static_cast<std::size_t>(
        std::ranges::count_if(op.inputs, [&](auto name) { return name.ends_with(mark); }));
  };
  const bool too_few = count < op.inputs.size() - ending_in("?");
  const bool too_many = count > op.inputs.size() && ending_in("...") + ending_in("...?") == 0;
  require(!too_few && !too_many, "{} inputs, but it takes ({})", count, fmt::join(op.inputs, ", "));
}

Attributes with_defaults(const Operator& op, Attributes given) {
  Attributes all;
  for (const AttributeDefinition& definition : op.attributes) {
    const std::string name(definition.name);
    const auto entry = given.extract(name);
    require(entry || definition.presence != Presence::kRequired, "'{}' must be given", name);
    if (entry) {
      all[name] = checked_attribute(entry.mapped(), definition);
    } else {
      all[name] =
          definition.presence == Presence::kOptional ? std::monostate{} : definition.default_value;
    }
  }
  if (!given.empty()) refuse("{} has no attribute '{}'", op.name, given.begin()->first);
  return all;
}

void check_fixed_inputs(const Graph& graph, const Node& node) {
  const Operator& op = *node.op;
  for (std::size_t i = 0; i < std::min(op.inputs.size(), node.inputs.size()); ++i) {
    const std::string_view name = op.inputs[i].substr(0, op.inputs[i].find_first_of("?."));
    require(std::ranges::count(op.fixed, name) == 0 || graph.tensor(node.inputs[i]).constant,
            "'{}' must be constant", name);
  }
}

/// A result whose type is not declared is like the first operand.
ResultInfo first_result(const Graph& graph, const Node& node, const Declared& declared) {
  if (declared.type || node.inputs.empty()) {
    return {declared.name, declared.type.value_or(ResultInfo{}.type), declared.quantization};
  }
  const GraphTensor& like = graph.tensor(node.inputs.front());
  return {declared.name, like.type,
          declared.quantization.scales.empty() ? like.quantization : declared.quantization};
}

std::vector<TensorInfo> expand(const Graph& graph, Node& node, std::vector<Declared>& declared) {
  const auto body = std::make_shared<Graph>();
  std::vector<TensorInfo> results;
  for (const compose::Expr& result : node.op->expansion({graph, node, declared, *body})) {
    body->add_output(result.id());
    results.push_back(body->tensor(result.id()).info());
  }
  node.expansion = body;
  return results;
}

/// Gives `results` their declared names and quantization. One with no name takes the first's.
void adopt(std::span<const Declared> declared, std::vector<TensorInfo>& results) {
  require(declared.size() <= results.size(), "{} results are declared, but it has {}",
          declared.size(), results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    TensorInfo& result = results[i];
    const Declared said = i < declared.size() ? declared[i] : Declared{};
    const ElementType type = said.type.value_or(result.type);
    if (type != result.type || (said.shape && *said.shape != result.shape)) {
      refuse("result {} is declared as {} {}, but is {} {}", i, name_of(type),
             to_string(said.shape.value_or(result.shape)), name_of(result.type),
             to_string(result.shape));
    }
    result.name =
        said.name.empty() && i > 0 ? fmt::format("{}:{}", results.front().name, i) : said.name;
    if (!said.quantization.scales.empty()) result.quantization = said.quantization;
  }
}

}  // namespace

TensorId Graph::append(GraphTensor tensor) {
  check_tensor(tensor);
  tensors_.push_back(std::move(tensor));
  return static_cast<TensorId>(tensors_.size() - 1);
}

TensorId Graph::add_input(TensorInfo info) {
  return inputs_.emplace_back(append({std::move(info), std::nullopt}));
}

TensorId Graph::add_constant(std::string name, Tensor value, Quantization quantization) {
  TensorInfo info{std::move(name), value.type(), value.shape(), std::move(quantization)};
  return append({std::move(info), std::move(value)});
}

TensorId Graph::add_state(std::string name, Tensor initial, Quantization quantization) {
  const TensorId id = append(
      {{std::move(name), initial.type(), initial.shape(), std::move(quantization)}, std::nullopt});
  states_.push_back({id, id, std::move(initial)});
  return id;
}

void Graph::set_next(TensorId state, TensorId next) {
  const auto found = std::ranges::find(states_, state, &State::current);
  require(found != states_.end(), "tensor {} is not a state", state);
  require(next < tensors_.size(), "there is no tensor {}", next);
  const GraphTensor& now = tensors_[state];
  const GraphTensor& then = tensors_[next];
  require(now.type == then.type && now.shape == then.shape,
          "the state \"{}\" is {} {}, so cannot take {} {}", now.name, name_of(now.type),
          to_string(now.shape), name_of(then.type), to_string(then.shape));
  found->next = next;
}

std::vector<TensorInfo> Graph::infer(Node& node, std::vector<Declared> results) const {
  const Operator& row = *node.op;
  check_fixed_inputs(*this, node);
  ResultInfo first = first_result(*this, node, results.empty() ? Declared{} : results.front());
  std::vector<TensorInfo> infos;
  node.expansion = nullptr;
  if (row.results_rule != nullptr) {
    infos = row.results_rule(*this, node, results);
  } else if (row.expansion != nullptr &&
             (row.is_primitive == nullptr || !row.is_primitive(*this, node, first))) {
    infos = expand(*this, node, results);
  } else {
    first.quantization =
        within("the result", [&] { return checked(first.quantization, first.type); });
    infos = {{{}, first.type, row.shape_rule(*this, node, first), first.quantization}};
    if (row.factor_rule != nullptr) factors_of(*this, node, first);
  }
  adopt(results, infos);
  for (TensorInfo& info : infos) check_tensor(info);
  return infos;
}

std::vector<TensorId> Graph::apply(std::string_view op, std::vector<TensorId> inputs,
                                   Attributes attributes, std::vector<Declared> results) {
  const Operator& row = find_operator(op);
  check_input_count(row, inputs.size());
  for (const TensorId id : inputs) require(id < tensors_.size(), "there is no tensor {}", id);
  for (Declared& result : results) {
    if (!result.type) continue;
    result.quantization =
        within("the result", [&] { return checked(result.quantization, *result.type); });
  }
  Node node{&row, std::move(inputs), {}, with_defaults(row, std::move(attributes))};
  for (TensorInfo& info : infer(node, std::move(results))) {
    node.outputs.push_back(append({std::move(info), std::nullopt}));
  }
  return nodes_.emplace_back(std::move(node)).outputs;
}

TensorId Graph::add_node(std::string_view op, std::vector<TensorId> inputs, Attributes attributes,
                         ResultInfo result) {
  return apply(
             op, std::move(inputs), std::move(attributes),
             {{std::move(result.name), result.type, std::nullopt, std::move(result.quantization)}})
      .front();
}

void Graph::set_attributes(std::size_t position, Attributes attributes) {
  Node node = nodes_.at(position);
  attributes.merge(node.attributes);
  node.attributes = with_defaults(*node.op, std::move(attributes));

  std::vector<Declared> declared;
  for (const TensorId id : node.outputs) {
    const GraphTensor& result = tensors_[id];
    declared.push_back({result.name, result.type,
                        node.expansion ? std::optional(result.shape) : std::nullopt,
                        result.quantization});
  }
  const auto shape_of = [&](TensorId id) { return tensors_[id].shape; };
  require(std::ranges::equal(infer(node, declared), node.outputs, {}, &TensorInfo::shape, shape_of),
          "the attributes would change the result's shape");
  nodes_[position] = std::move(node);
}

void Graph::add_output(TensorId id) {
  require(id < tensors_.size(), "there is no tensor {}", id);
  outputs_.push_back(id);
}

}  // namespace mlasim
