// There are two ways to a float form. Where tensors carry their scales, it is the same operator on
// real values. Where scales are operands or multipliers, it is the operator's expansion with each
// integer as a float, and each rounding left out.

#include "sim/run/float_form.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/error.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "kernels/graph/live_nodes.hpp"
#include "kernels/graph/operator_table.hpp"

namespace mlasim {
namespace {

using namespace compose;
using enum ElementType;

bool is_quantized(const TensorInfo& tensor) { return !tensor.quantization.scales.empty(); }

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

/// Each element as `convert(value, scale, zero_point)` makes it.
Tensor converted(const Tensor& tensor, const Quantization& quantization, auto convert) {
  const auto& [scales, zero_points, axis] = quantization;
  const auto values = std::make_shared<std::vector<float>>(tensor.to<float>());
  const std::int64_t run = scales.size() > 1 ? dense_strides(tensor.shape())[axis] : tensor.size();
  for (std::int64_t first = 0; first < tensor.size(); first += run) {
    const std::size_t channel = first / run % scales.size();
    const float scale = scales[channel];
    const auto zero_point = static_cast<float>(zero_points[channel]);
    for (float& value : std::span(*values).subspan(first, run)) {
      value = convert(value, scale, zero_point);
    }
  }
  return {kFloat32, tensor.shape(), {values, std::as_bytes(std::span(*values))}};
}

/// Whether the operator, given floats, does to them what it does to quantized tensors' real values.
bool works_on_reals(const Graph& graph, const Node& node) {
  const std::string_view op = node.op->name;
  const auto has_scale = [&](TensorId id) { return is_quantized(graph.tensor(id)); };
  if (op.starts_with("afe.")) {
    return node.op->home == Home::kMla && !node.inputs.empty() && has_scale(node.inputs.front()) &&
           std::ranges::all_of(node.outputs, has_scale);
  }
  return op.starts_with("tflite.") && !is_among(op, {"tflite.cast", "tflite.bitcast"}) &&
         (std::ranges::any_of(node.inputs, has_scale) || op == "tflite.quantize");
}

/// A product's integer bias counts in the steps of its sums, whether or not it says so.
Quantization quantization_of(const Graph& graph, const Node& node, std::size_t position) {
  const GraphTensor& tensor = graph.tensor(node.inputs[position]);
  const bool is_bias = position == 2 && tensor.constant && !is_float(tensor.type) &&
                       node.op->inputs.back() == "bias?" && node.op->inputs.size() == 3;
  if (!is_bias) return tensor.quantization;
  const std::vector<float>& input = graph.tensor(node.inputs[0]).quantization.scales;
  Quantization sums{graph.tensor(node.inputs[1]).quantization.scales};
  require(input.size() == 1 && !tensor.shape.empty(), "its bias has no scale");
  for (float& scale : sums.scales) scale *= input.front();
  sums.zero_points.resize(sums.scales.size());
  sums.axis =
      static_cast<std::int32_t>(std::ranges::max_element(tensor.shape) - tensor.shape.begin());
  return sums;
}

Graph on_reals(const Graph& graph, const Node& node) {
  Graph form;
  Exprs operands;
  for (const TensorId id : node.inputs) {
    const GraphTensor& tensor = graph.tensor(id);
    const Quantization quantization = quantization_of(graph, node, operands.size());
    const bool scaled = !quantization.scales.empty();
    if (tensor.constant) {
      operands.push_back(
          constant(form, scaled ? to_reals(*tensor.constant, quantization) : *tensor.constant));
    } else {
      operands.emplace_back(form,
                            form.add_input({{}, scaled ? kFloat32 : tensor.type, tensor.shape}));
    }
  }
  std::vector<Declared> declared;
  for (const TensorId id : node.outputs) {
    const GraphTensor& result = graph.tensor(id);
    declared.push_back({{}, is_quantized(result) ? kFloat32 : result.type, result.shape});
  }

  Exprs results = {operands.front()};
  if (node.op->name == "tflite.pad") {  // Its value is a stored one.
    const Tensor value = Tensor::of_integers(kInt32, {}, Shape{node.get<std::int64_t>("value")});
    const Tensor real = to_reals(value, graph.tensor(node.inputs.front()).quantization);
    results = {pad(operands.front(), node.get<Shape>("before"), node.get<Shape>("after"),
                   constant(form, real))};
  } else if (!is_among(node.op->name, {"tflite.quantize", "tflite.dequantize"})) {
    results = compose::apply(node.op->name, operands, node.attributes, declared);
  }
  for (const Expr& result : results) form.add_output(result.id());
  return form;
}

/// Whether the operator is one that rounds to steps.
bool rounds(const Node& node) {
  const std::string_view op = node.op->name;
  return op == "core.rescale" || op.find("uantize") != std::string_view::npos ||
         op.find("QLinear") != std::string_view::npos ||
         (node.expansion && std::ranges::any_of(node.expansion->nodes(), rounds));
}

/// Copies core operators to a graph, with float32 for the integers that a rounding has touched or
/// would. Refuses those that mean nothing for fractions.
class Unrounder {
 public:
  Unrounder(Graph& form, bool drops_rounding) : form_(form), drops_rounding_(drops_rounding) {}

  Exprs copy(const Graph& graph, const Node& node, const Exprs& operands) {
    if (node.op->name == "core.expect") return {};
    if (!operands.empty() && std::ranges::all_of(operands, is_constant)) {
      std::vector<Tensor> values;
      for (const Expr& operand : operands) values.push_back(value_of(operand));
      Exprs results;
      for (Tensor& result : golden::evaluate_all(graph, node, values)) {
        results.push_back(constant(form_, std::move(result)));
      }
      return results;
    }
    if (node.expansion) return copy_body(*node.expansion, operands);
    require(node.op->name.starts_with("core.") && node.outputs.size() == 1, kNoForm);
    return {primitive(graph, node, operands)};
  }

 private:
  static constexpr auto kNoForm = "it has no float form";

  static bool is_constant(const Expr& x) { return x.graph().tensor(x.id()).constant.has_value(); }
  static Tensor value_of(const Expr& x) { return x.graph().tensor(x.id()).constant.value(); }

  Exprs copy_body(const Graph& body, const Exprs& operands) {
    std::vector<std::optional<Expr>> values(operands.begin(), operands.end());
    values.resize(body.tensors().size());
    const auto all_of = [&](const std::vector<TensorId>& ids) {
      Exprs all;
      for (const TensorId id : ids) {
        if (!values[id]) values[id] = constant(form_, body.tensor(id).constant.value());
        all.push_back(values[id].value());
      }
      return all;
    };
    // What only leads to an expectation may have no float form, and is not needed.
    for (const Node* node : live_nodes(body)) {
      auto id = node->outputs.begin();
      for (const Expr& result : copy(body, *node, all_of(node->inputs))) values[*id++] = result;
    }
    return all_of(body.outputs());
  }

  Expr real(const Expr& x, std::int64_t zero_point = 0) {
    if (is_constant(x) && !is_float(x.type())) {
      return constant(form_, to_reals(value_of(x), {{1}, {static_cast<std::int32_t>(zero_point)}}));
    }
    return zero_point == 0 ? cast(x, kFloat32) : cast(x, kFloat32) - zero_point;
  }

  Expr primitive(const Graph& graph, const Node& node, Exprs operands) {
    const std::string_view op = node.op->name;
    const ElementType type = graph.tensor(node.outputs.front()).type;
    const auto is_unrounded = [&](std::size_t i) {
      return operands[i].type() != graph.tensor(node.inputs[i]).type;
    };
    if (op == "core.rescale") return rescaled(node, operands.front(), type);
    if (op == "core.function" && drops_rounding_ && is_rounding(node)) return operands.front();
    if (op == "core.cast" && is_float(operands.front().type()) && !is_float(type)) {
      return narrowed(graph, node, operands.front());
    }
    Attributes attributes = node.attributes;
    bool in_floats = false;
    for (std::size_t i = 0; i < operands.size(); ++i) in_floats = in_floats || is_unrounded(i);
    if (in_floats && op == "core.binary") return combined(node, operands);
    if (in_floats && is_among(op, {"core.conv", "core.matmul"})) {
      for (const std::size_t i : {0, 1}) {
        Attribute& zero_point = attributes.at(i == 0 ? "input_zero_point" : "weight_zero_point");
        operands[i] = real(operands[i], std::get<std::int64_t>(zero_point));
        zero_point = std::int64_t{0};
      }
    }
    if (in_floats) {
      require(!is_among(op, {"core.table", "core.bitcast", "core.scatter", "core.custom"}),
              kNoForm);
      for (std::size_t i = 0; i < operands.size(); ++i) {
        const bool picks = (op == "core.gather" && i == 1) || (op == "core.select" && i == 0);
        if (!picks) operands[i] = real(operands[i]);
      }
    }
    const Declared result{.type = in_floats && !is_float(type) ? kFloat32 : type};
    return compose::apply(op, operands, attributes, {result}).front();
  }

  static bool is_rounding(const Node& node) {
    const auto function = node.choice<RealFunction>("function");
    return function >= RealFunction::kFloor && function <= RealFunction::kRoundAway;
  }

  Expr rescaled(const Node& node, const Expr& x, ElementType type) {
    const auto number = [&](const char* name) { return node.get<std::int64_t>(name); };
    const auto& multipliers = node.get<Shape>("multipliers");
    const auto& shifts = node.get<Shape>("shifts");
    std::vector<double> factors;
    for (std::size_t i = 0; i < multipliers.size(); ++i) {
      factors.push_back(std::ldexp(static_cast<double>(multipliers[i]),
                                   static_cast<int>(number("left_shift") - shifts[i])));
    }
    const Shape shape = factors.size() == 1 ? Shape{} : Shape{std::ssize(factors)};
    const Expr scaled = real(x, number("input_zero_point")) *
                        constant(form_, Tensor::of_reals(kFloat32, shape, factors));
    return clamp(scaled + number("output_zero_point"), std::max(number("min"), least_of(type)),
                 std::min(number("max"), greatest_of(type)));
  }

  /// A cast to an integer type saturates, widens, or follows a clamp. One that wraps is refused.
  Expr narrowed(const Graph& graph, const Node& node, const Expr& x) {
    const ElementType from = graph.tensor(node.inputs.front()).type;
    const ElementType to = graph.tensor(node.outputs.front()).type;
    require(to != kBool && (drops_rounding_ || !is_float(from)), kNoForm);
    if (!is_float(from) && node.choice<ResultOverflow>("overflow") == ResultOverflow::kWrap) {
      if (least_of(to) <= least_of(from) && greatest_of(to) >= greatest_of(from)) return x;
      const auto writer = std::ranges::find(form_.nodes(), std::vector{x.id()}, &Node::outputs);
      require(writer != form_.nodes().end() && writer->op->name == "core.binary" &&
                  is_among(writer->get<std::string>("op"), {"min", "max"}),
              kNoForm);
    }
    return clamp(real(x), least_of(to), greatest_of(to));
  }

  Expr combined(const Node& node, const Exprs& operands) {
    const auto op = node.choice<Binary>("op");
    const Expr a = real(operands[0]);
    const Expr b = real(operands[1]);
    if (op == Binary::kDivideToNearest) return a / b;
    if (op == Binary::kShiftLeft) return a * function(RealFunction::kExp2, b);
    if (op == Binary::kRoundShiftRight) return a / function(RealFunction::kExp2, b);
    require(op <= Binary::kMul || (op >= Binary::kMin && op <= Binary::kMaxNumber), kNoForm);
    return binary(op, a, b);
  }

  Graph& form_;
  bool drops_rounding_;  ///< Elsewhere, such as in a floor, rounding is the operator's purpose.
};

Graph on_steps(const Graph& graph, const Node& node, const std::vector<bool>& unrounded) {
  Graph form;
  Exprs operands;
  for (const TensorId id : node.inputs) {
    const GraphTensor& tensor = graph.tensor(id);
    const TensorInfo input{{}, unrounded[id] ? kFloat32 : tensor.type, tensor.shape};
    operands.push_back(tensor.constant ? constant(form, *tensor.constant)
                                       : Expr(form, form.add_input(input)));
  }
  for (const Expr& result : Unrounder(form, rounds(node)).copy(graph, node, operands)) {
    form.add_output(result.id());
  }
  return form;
}

}  // namespace

std::optional<FloatForm> float_form(const Graph& graph, const Node& node,
                                    const std::vector<bool>& unrounded) {
  const auto attempt = [&](bool in_reals) -> std::optional<FloatForm> {
    try {
      return FloatForm{in_reals ? on_reals(graph, node) : on_steps(graph, node, unrounded),
                       in_reals};
    } catch (const InputError&) {
      return std::nullopt;  // The operator's rules, or a core operator's, do not allow floats.
    }
  };
  if (node.outputs.empty()) return std::nullopt;
  const bool on_scales = works_on_reals(graph, node);
  // AFE's attributes may hold stored values and multipliers, which only its expansions heed.
  if (on_scales && node.op->name.starts_with("tflite.")) return attempt(true);
  const auto is_unrounded = [&](TensorId id) -> bool { return unrounded[id]; };
  if (rounds(node) || std::ranges::any_of(node.inputs, is_unrounded)) {
    if (auto form = attempt(false)) return form;
  }
  return on_scales ? attempt(true) : std::nullopt;
}

Tensor to_reals(const Tensor& stored, const Quantization& quantization) {
  return converted(stored, quantization, [](float value, float scale, float zero_point) {
    return (value - zero_point) * scale;
  });
}

Tensor to_steps(const Tensor& reals, const TensorInfo& tensor) {
  const auto least = static_cast<float>(least_of(tensor.type));
  const auto greatest = static_cast<float>(greatest_of(tensor.type));
  return converted(reals, tensor.quantization, [=](float value, float scale, float zero_point) {
    return std::clamp(value / scale + zero_point, least, greatest);
  });
}

}  // namespace mlasim
