#include "sim/import/onnx/builder.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "kernels/core/error.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/compose/expr.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim::onnx {
namespace {

/// The most elements that folding makes out of fewer. More are left to the machine.
constexpr std::int64_t kMaxFolded = std::int64_t{1} << 24;

/// The axes of more than one element, as they are stored.
Shape long_axes(const Value& value) {
  Shape axes = value.order;
  std::erase_if(axes, [&](std::int64_t axis) { return value.shape[axis] == 1; });
  return axes;
}

/// Axes of two shapes that hold the same elements.
struct AxisGroup {
  Shape from;
  Shape to;
};

/// The smallest such groups, without the axes of one element.
std::vector<AxisGroup> groups_of(const Shape& from, const Shape& to) {
  std::vector<AxisGroup> groups;
  std::int64_t next = 0;
  std::int64_t taken = 1;
  std::int64_t made = 1;
  for (std::int64_t axis = 0; axis < std::ssize(from); ++axis) {
    if (from[axis] == 1) continue;
    if (taken == made) groups.emplace_back();
    groups.back().from.push_back(axis);
    for (taken *= from[axis]; made < taken; made *= to[next++]) {
      if (to[next] != 1) groups.back().to.push_back(next);
    }
  }
  return groups;
}

/// The axes of one element, and then each group's.
Shape order_by(const std::vector<AxisGroup>& groups, Shape AxisGroup::* side, const Shape& shape) {
  Shape order = plain_order(std::ssize(shape));
  std::erase_if(order, [&](std::int64_t axis) { return shape[axis] != 1; });
  for (const AxisGroup& group : groups) {
    order.insert(order.end(), (group.*side).begin(), (group.*side).end());
  }
  return order;
}

bool is_fixed(const Operator& op, std::size_t position) {
  if (position >= op.inputs.size()) return false;
  const std::string_view name = op.inputs[position];
  return std::ranges::count(op.fixed, name.substr(0, name.find('?'))) > 0;
}

std::vector<Declared> declared(const std::vector<std::string>& names) {
  std::vector<Declared> results;
  for (const std::string& name : names) results.push_back({.name = name});
  return results;
}

/// Nothing if the results are too large to keep.
std::optional<Values> folded(std::string_view op, const Values& operands, Attributes attributes,
                             const std::vector<std::string>& names) {
  Graph scratch;
  std::vector<TensorId> ids;
  std::vector<Tensor> tensors;
  std::int64_t limit = kMaxFolded;
  for (const Value& operand : operands) {
    ids.push_back(scratch.add_constant(operand.name, tensors.emplace_back(*operand.constant)));
    limit += 8 * operand.size();
  }
  const TensorId first = scratch.apply(op, ids, std::move(attributes), declared(names)).front();
  if (element_count(scratch.tensor(first).shape) > limit) return std::nullopt;
  Values results;
  for (Tensor& tensor : golden::evaluate_all(scratch, scratch.nodes().back(), tensors)) {
    results.push_back(
        constant_value(std::move(tensor), scratch.tensor(first + results.size()).name));
  }
  return results;
}

}  // namespace

std::int64_t Value::axis(std::int64_t axis) const {
  require(axis >= -rank() && axis < rank(), "{} has no axis {}", to_string(shape), axis);
  return axis < 0 ? axis + rank() : axis;
}

Value constant_value(Tensor tensor, std::string name) {
  Value value{std::move(name), tensor.type(), tensor.shape(), std::move(tensor)};
  value.order = plain_order(value.rank());
  return value;
}

Value list_value(const Shape& values) {
  if (values.empty()) return empty_value(ElementType::kInt64, {0});
  return constant_value(Tensor::of_integers(ElementType::kInt64, {std::ssize(values)}, values));
}

Value scalar_value(ElementType type, double value) {
  return constant_value(Tensor::of_reals(type, {}, std::array{value}));
}

Value empty_value(ElementType type, Shape shape) {
  Shape filled = shape;
  std::ranges::replace(filled, 0, 1);
  validate(filled);
  require(filled != shape, "it cannot make {} out of no elements", to_string(shape));
  return {.type = type, .shape = std::move(shape), .order = plain_order(std::ssize(filled))};
}

Value encoded_value(Value stored, Encoding encoding) {
  Value value{stored.name + "/real", encoding.scale.type(), stored.shape};
  value.order = stored.order;
  value.encoded = std::make_shared<Encoded>(Encoded{std::move(stored), std::move(encoding)});
  return value;
}

Shape plain_order(std::int64_t rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Shape inverse(const Shape& order) {
  Shape back(order.size());
  for (std::int64_t i = 0; i < std::ssize(order); ++i) back[order[i]] = i;
  return back;
}

Shape permuted(const Shape& values, const Shape& order) {
  Shape result;
  for (const std::int64_t i : order) result.push_back(values[i]);
  return result;
}

Builder::Builder(Graph& graph, std::set<std::string> outputs)
    : graph_(graph), outputs_(std::move(outputs)) {}

Value Builder::value_of(TensorId id) const {
  const GraphTensor& tensor = graph_.tensor(id);
  return {.name = tensor.name,
          .type = tensor.type,
          .shape = tensor.shape,
          .id = id,
          .order = plain_order(std::ssize(tensor.shape))};
}

Value Builder::add_input(TensorInfo info, std::optional<Tensor> given) {
  info.name = claim(info.name);
  const TensorId id = graph_.add_input(std::move(info));
  if (given) known_.emplace(id, std::move(*given));
  return value_of(id);
}

void Builder::add_output(const Value& value, const std::string& name) {
  TensorId id = tensor_of(value);
  const bool taken =
      std::ranges::count(graph_.inputs(), id) + std::ranges::count(graph_.outputs(), id) > 0;
  if (!value.constant && !taken && graph_.tensor(id).name == name) return graph_.add_output(id);
  id = graph_.apply("onnx.Identity", {id}, {}, declared({claim(name)})).front();
  graph_.add_output(id);
}

std::string Builder::claim(const std::string& name) {
  const std::string base = name.empty() ? "constant" : name;
  const int uses = ++uses_of_name_[base];
  return uses == 1 ? base : claim(fmt::format("{}#{}", base, uses));
}

std::string Builder::spare(const std::string& name) const {
  return outputs_.contains(name) ? name + "/stored" : name;
}

TensorId Builder::constant_id(const Value& value) {
  const Tensor& tensor = *value.constant;
  const std::tuple key(tensor.bytes().data(), tensor.type(), tensor.shape());
  if (!constants_.contains(key)) {
    constants_[key] = graph_.add_constant(claim(spare(value.name)), tensor);
  }
  return constants_[key];
}

TensorId Builder::moved(std::string_view op, std::vector<TensorId> inputs, Attributes attributes,
                        const std::string& name) {
  return graph_.apply(op, std::move(inputs), std::move(attributes), declared({claim(name)}))
      .front();
}

TensorId Builder::with_shape(TensorId id, const Shape& shape, const std::string& name) {
  if (graph_.tensor(id).shape == shape) return id;
  const std::tuple key(id, shape, Shape{});
  if (!moved_.contains(key)) {
    std::vector<TensorId> inputs = {id};
    if (!shape.empty()) inputs.push_back(constant_id(list_value(shape)));
    moved_[key] = moved("onnx.Reshape", std::move(inputs), {}, name);
  }
  return moved_[key];
}

TensorId Builder::tensor_of(const Value& value) {
  require(!value.items, "\"{}\" is a sequence, not a tensor", value.name);
  require(!value.empty(), "\"{}\" is {}, and tensors without elements are not supported here",
          value.name, to_string(value.shape));
  if (value.encoded) return tensor_of(decoded(value));
  if (value.constant) return constant_id(value);
  if (std::ranges::is_sorted(long_axes(value))) {
    return with_shape(*value.id, value.shape, value.name);
  }
  const std::tuple key(*value.id, value.shape, value.order);
  if (!moved_.contains(key)) {
    const TensorId stored =
        with_shape(*value.id, permuted(value.shape, value.order), value.name + "/stored");
    moved_[key] = moved("onnx.Transpose", {stored}, {{"perm", inverse(value.order)}}, value.name);
  }
  return moved_[key];
}

std::pair<std::vector<std::size_t>, std::optional<TensorId>> Builder::way_to(TensorId id) const {
  std::set<TensorId> wanted;
  const auto want = [&](TensorId tensor) {
    if (!known_.contains(tensor) && !graph_.tensor(tensor).constant) wanted.insert(tensor);
  };
  want(id);
  std::vector<std::size_t> way;
  for (std::size_t i = graph_.nodes().size(); i-- > 0 && !wanted.empty();) {
    const Node& node = graph_.nodes()[i];
    const std::size_t before = wanted.size();
    for (const TensorId output : node.outputs) wanted.erase(output);
    if (wanted.size() == before) continue;
    way.push_back(i);
    std::ranges::for_each(node.inputs, want);
  }
  if (wanted.empty()) return {way, std::nullopt};
  return {way, *wanted.begin()};
}

bool Builder::can_settle(const Value& value) { return !way_to(tensor_of(value)).second; }

Tensor Builder::settled(const Value& value) {
  if (const Value real = decoded(value); real.constant) return *real.constant;
  const TensorId id = tensor_of(value);
  const auto [way, missing] = way_to(id);
  if (missing) {
    refuse(
        "\"{}\" fixes a shape, so it needs the values of \"{}\": give them with --input, as .npy",
        value.name, graph_.tensor(*missing).name);
  }
  for (const std::size_t position : std::views::reverse(way)) {
    const Node& node = graph_.nodes()[position];
    std::vector<Tensor> inputs;
    for (const TensorId input : node.inputs) {
      const std::optional<Tensor>& constant = graph_.tensor(input).constant;
      inputs.push_back(constant ? *constant : known_.at(input));
    }
    const std::vector<Tensor> results = golden::evaluate_all(graph_, node, inputs);
    for (std::size_t i = 0; i < results.size(); ++i) known_.emplace(node.outputs[i], results[i]);
  }
  const Tensor& result = known_.at(id);
  if (expected_.insert(id).second) {
    const compose::Expr then(graph_, constant_id(constant_value(result, value.name + "/expected")));
    const compose::Expr same(graph_,
                             moved("onnx.Equal", {id, then.id()}, {}, value.name + "/unchanged"));
    compose::expect(same,
                    fmt::format("\"{}\" fixed a shape, but now has other values", value.name));
  }
  return result;
}

Shape Builder::integers(const Value& value) {
  if (value.empty()) return {};
  require(!is_float(value.type), "\"{}\" is {}, but must hold integers", value.name,
          name_of(value.type));
  return settled(value).integers();
}

Values Builder::apply(std::string_view op, const Operands& operands, Attributes attributes,
                      const std::vector<std::string>& names) {
  const Operator& row = find_operator(op);
  Values present;
  Shape omitted;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i]) {
      require(i >= row.inputs.size() || row.inputs[i].ends_with('?'), "input {} is missing", i);
      omitted.push_back(static_cast<std::int64_t>(i));
      continue;
    }
    if (!omitted.empty()) attributes["omitted"] = omitted;
    const Value& operand = *operands[i];
    present.push_back(is_fixed(row, i) ? constant_value(settled(operand), operand.name)
                                       : decoded(operand));
  }
  if (std::ranges::all_of(present, [](const Value& value) { return value.constant.has_value(); })) {
    if (auto results = folded(op, present, attributes, names)) return std::move(*results);
  }
  std::vector<TensorId> ids;
  for (const Value& value : present) ids.push_back(tensor_of(value));
  std::vector<std::string> claimed;
  for (const std::string& name : names) claimed.push_back(claim(name));
  Values results;
  for (const TensorId id : graph_.apply(op, ids, std::move(attributes), declared(claimed))) {
    results.push_back(value_of(id));
  }
  return results;
}

Value Builder::decoded(const Value& value) {
  if (!value.encoded) return value;
  if (!decoded_.contains(value.encoded)) {
    const auto& [stored, encoding] = *value.encoded;
    const bool plain = std::ranges::is_sorted(long_axes(stored));
    const Shape order = plain ? plain_order(stored.rank()) : stored.order;
    const Values real = apply("onnx.DequantizeLinear",
                              {transposed(stored, order), constant_value(encoding.scale),
                               constant_value(encoding.zero_point)},
                              {{"axis", encoding.axis}}, {plain ? value.name : spare(value.name)});
    decoded_[value.encoded] = transposed(real.front(), inverse(order));
  }
  Value real = decoded_[value.encoded];
  real.name = value.name;
  return real;
}

Value Builder::transposed(const Value& value, const Shape& order) {
  require(std::ranges::is_permutation(order, plain_order(value.rank())),
          "{} is no order of the axes of {}", to_string(order), to_string(value.shape));
  if (std::ranges::is_sorted(order)) return value;
  const std::string name = value.name + "/moved";
  if (value.constant) return apply("onnx.Transpose", {value}, {{"perm", order}}, {name}).front();
  if (value.encoded) {
    Encoding encoding = value.encoded->encoding;
    if (encoding.scale.size() > 1) encoding.axis = inverse(order)[encoding.axis];
    return encoded_value(transposed(value.encoded->stored, order), std::move(encoding));
  }
  Value result = value;
  result.name = name;
  result.shape = permuted(value.shape, order);
  result.order = permuted(inverse(order), value.order);
  return result;
}

Value Builder::reshaped(const Value& value, const Shape& shape) {
  if (shape == value.shape) return value;
  require(!value.items, "\"{}\" is a sequence, not a tensor", value.name);
  if (value.empty()) return empty_value(value.type, shape);
  validate(shape);
  require(element_count(shape) == value.size(), "{} cannot become {}", to_string(value.shape),
          to_string(shape));
  if (value.constant) return constant_value(value.constant->reshaped(shape), value.name);
  if (value.encoded) {
    const auto& [stored, encoding] = *value.encoded;
    if (encoding.scale.size() > 1) return reshaped(decoded(value), shape);
    return encoded_value(reshaped(stored, shape), encoding);
  }
  Value result{.name = value.name + "/moved", .type = value.type, .shape = shape, .id = value.id};
  result.order = plain_order(result.rank());
  if (std::ranges::is_sorted(long_axes(value))) return result;

  // The groups keep their places. One whose axes lie apart is brought together at its longest.
  std::vector<AxisGroup> groups = groups_of(value.shape, shape);
  const Shape place = inverse(value.order);
  std::ranges::sort(groups, {}, [&](const AxisGroup& group) {
    const auto length = [&](std::int64_t axis) { return std::pair(value.shape[axis], axis); };
    return place[std::ranges::max(group.from, {}, length)];
  });
  const Value together = transposed(value, order_by(groups, &AxisGroup::from, value.shape));
  if (!std::ranges::is_sorted(long_axes(together))) {
    Value named = together;
    named.name = result.name;
    result.id = tensor_of(named);
  }
  result.order = order_by(groups, &AxisGroup::to, shape);
  return result;
}

}  // namespace mlasim::onnx
