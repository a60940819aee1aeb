// What expr.hpp declares, but for the elementwise formulas.

#include "kernels/graph/compose/expr.hpp"

#include <algorithm>
#include <limits>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "kernels/graph/operators/rules.hpp"

namespace mlasim::compose {
namespace {

Attributes attributes_of(const Sliding& sliding) {
  const auto pair = [](const Shape& given, std::int64_t usual) {
    return given.empty() ? Shape{usual, usual} : given;
  };
  return {{"stride", pair(sliding.stride, 1)},
          {"dilation", pair(sliding.dilation, 1)},
          {"before", pair(sliding.before, 0)},
          {"after", pair(sliding.after, 0)}};
}

Expr sum_of_products(std::string_view op, Exprs operands, Attributes attributes,
                     const Product& product) {
  if (product.bias) operands.push_back(*product.bias);
  attributes["input_zero_point"] = std::int64_t{product.input_zero_point};
  attributes["weight_zero_point"] = std::int64_t{product.weight_zero_point};
  return apply_as(op, operands, std::move(attributes), product.accumulator);
}

Shape leading(const Expr& matrices) {
  return {matrices.shape().begin(), matrices.shape().end() - 2};
}

Shape with_leading(Shape axes, const Expr& matrices) {
  axes.insert(axes.end(), matrices.shape().end() - 2, matrices.shape().end());
  return axes;
}

/// Whether `strides` walk the elements in their own order.
bool is_dense(const Shape& shape, const Shape& strides) {
  const Shape dense = dense_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

}  // namespace

Expr::Expr(Graph& graph, TensorId id)
    : graph_(&graph), id_(id), type_(graph.tensor(id).type), shape_(graph.tensor(id).shape) {}

std::int64_t Expr::axis(std::int64_t axis) const {
  return static_cast<std::int64_t>(operators::resolve_axis(axis, shape_));
}

Exprs apply(std::string_view op, const Exprs& operands, Attributes attributes,
            std::vector<Declared> results) {
  require(!operands.empty(), "{} needs an operand", op);
  Graph& graph = operands.front().graph();
  std::vector<TensorId> ids;
  for (const Expr& operand : operands) {
    if (&operand.graph() != &graph) throw std::logic_error("operands of different graphs");
    ids.push_back(operand.id());
  }
  Exprs outputs;
  for (const TensorId id : graph.apply(op, ids, std::move(attributes), std::move(results))) {
    outputs.emplace_back(graph, id);
  }
  return outputs;
}

Expr apply_as(std::string_view op, const Exprs& operands, Attributes attributes, ElementType type) {
  return apply(op, operands, std::move(attributes), {{.type = type}}).front();
}

Expr constant(Graph& graph, Tensor value) {
  return {graph, graph.add_constant({}, std::move(value))};
}

Expr scalar(Graph& graph, ElementType type, const Arg& value) {
  if (const auto* expr = std::get_if<Expr>(&value.value)) {
    require(expr->type() == type, "a value of {} is needed, not one of {}", name_of(type),
            name_of(expr->type()));
    return reshape(*expr, {});
  }
  const auto* whole = std::get_if<std::int64_t>(&value.value);
  if (whole != nullptr && !is_float(type) && type != ElementType::kBool) {
    const std::int64_t held = std::clamp(*whole, least_of(type), greatest_of(type));
    return constant(graph, Tensor::of_integers(type, {}, {&held, 1}));
  }
  const double real =
      whole != nullptr ? static_cast<double>(*whole) : std::get<double>(value.value);
  return constant(graph, Tensor::of_reals(type, {}, {&real, 1}));
}

Expr reduce(Fold op, const Expr& x, const Shape& axes, std::optional<ElementType> result) {
  return apply_as("core.reduce", {x}, {{"op", std::string(name_of(op))}, {"axes", axes}},
                  result.value_or(x.type()));
}

Arg identity_of(Fold op, ElementType type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (op == Fold::kSum) return 0;
  if (op == Fold::kProduct) return 1;
  const bool picks_least = op == Fold::kMin || op == Fold::kMinNumber;
  if (is_float(type)) return picks_least ? kInfinity : -kInfinity;
  return picks_least ? greatest_of(type) : least_of(type);
}

Expr pool2d(Fold op, const Expr& x, const Shape& size, const Sliding& sliding,
            std::optional<ElementType> result) {
  Attributes attributes = attributes_of(sliding);
  attributes["op"] = std::string(name_of(op));
  attributes["size"] = size;
  return apply_as("core.pool", {x}, std::move(attributes), result.value_or(x.type()));
}

Expr conv2d(const Expr& x, const Expr& weights, const Sliding& sliding, const Product& product) {
  return sum_of_products("core.conv", {x, weights}, attributes_of(sliding), product);
}

Expr matmul(const Expr& a, const Expr& b, const Product& product, bool transposed) {
  require(a.rank() >= 2 && b.rank() >= 2, "cannot multiply {} by {}: a matrix has two axes",
          to_string(a.shape()), to_string(b.shape()));
  const Shape batch = broadcast_shape(leading(a), leading(b));
  const Expr left = broadcast_to(a, with_leading(batch, a));
  const Expr right = element_count(leading(b)) == 1 ? reshape(b, with_leading({}, b))
                                                    : broadcast_to(b, with_leading(batch, b));
  return sum_of_products("core.matmul", {left, right}, {{"transposed", transposed}}, product);
}

Expr reshape(const Expr& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  if (const auto value = x.graph().tensor(x.id()).constant) {
    return constant(x.graph(), value->reshaped(operators::reshaped(x.shape(), shape)));
  }
  return apply_as("core.reshape", {x}, {{"shape", shape}}, x.type());
}

Expr view(const Expr& x, const Shape& shape, const Shape& strides, std::int64_t offset) {
  validate(shape);
  if (offset == 0 && element_count(shape) == x.size() && strides.size() == shape.size() &&
      is_dense(shape, strides)) {
    return reshape(x, shape);
  }
  return apply_as("core.view", {x}, {{"shape", shape}, {"strides", strides}, {"offset", offset}},
                  x.type());
}

Expr concat(const Exprs& parts, std::int64_t axis) {
  require(!parts.empty(), "there is nothing to concatenate");
  const std::int64_t along = parts.front().axis(axis);
  if (parts.size() == 1) return parts.front();
  return apply_as("core.concat", parts, {{"axis", along}}, parts.front().type());
}

Expr pad(const Expr& x, const Shape& before, const Shape& after, const Arg& value) {
  if (const Shape none(x.rank()); before == none && after == none) return x;
  return apply_as("core.pad", {x, scalar(x.graph(), x.type(), value)},
                  {{"before", before}, {"after", after}}, x.type());
}

Expr gather_rows(const Expr& table, const Expr& indices) {
  return apply_as("core.gather", {table, indices}, {}, table.type());
}

Expr scatter_rows(const Expr& table, const Expr& indices, const Expr& rows) {
  return apply_as("core.scatter", {table, indices, rows}, {}, table.type());
}

void expect(const Expr& condition, std::string message) {
  apply("core.expect", {condition}, {{"message", std::move(message)}});
}

}  // namespace mlasim::compose
