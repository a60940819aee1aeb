#include "kernels/core/real_math.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "kernels/graph/operators/core/core.hpp"
#include "kernels/graph/operators/families.hpp"

namespace mlasim::operators {
namespace {

using enum ElementType;

void require_integers(std::string_view role, ElementType type) {
  require(!is_float(type), "{} is {}, but must be an integer type", role, name_of(type));
}

Shape broadcast_operands(const Graph& graph, const Node& node) {
  Shape shape;
  for (const TensorId id : node.inputs) {
    shape = compose::broadcast_shape(shape, graph.tensor(id).shape);
  }
  return shape;
}

Shape function_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& x = operand(graph, node, 0);
  require(is_float(x.type), "{} takes floats, not {}", node.get<std::string>("function"),
          name_of(x.type));
  require_type("the result", result.type, {x.type});
  return x.shape;
}

Shape binary_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const auto op = node.choice<Binary>("op");
  const ElementType a = operand(graph, node, 0).type;
  const ElementType b = operand(graph, node, 1).type;
  const bool wide = is_wide_integer(a) || is_wide_integer(b) || is_wide_integer(result.type);
  require(is_float(a) == is_float(b) && (op < Binary::kAnd || !is_float(a)) &&
              (op < Binary::kMulHigh || !wide) &&
              is_float(result.type) == (is_float(a) && !compares(op)),
          "{} cannot make {} of {} and {}", name_of(op), name_of(result.type), name_of(a),
          name_of(b));
  return broadcast_operands(graph, node);
}

std::vector<TensorInfo> select_results(const Graph& graph, const Node& node,
                                       std::span<const Declared> /*results*/) {
  const ElementType type = operand(graph, node, 1).type;
  require_type("the condition", operand(graph, node, 0).type, {kBool});
  require_type("the second choice", operand(graph, node, 2).type, {type});
  return {{{}, type, broadcast_operands(graph, node)}};
}

Shape cast_shape(const Graph& graph, const Node& node, const ResultInfo& /*result*/) {
  return operand(graph, node, 0).shape;
}

// Any other type of that size has bits that stand for none of its values.
Shape bitcast_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& x = operand(graph, node, 0);
  require(size_of(x.type) == size_of(result.type), "{} and {} differ in size", name_of(x.type),
          name_of(result.type));
  require(bits_of(result.type) == 8 * size_of(result.type) || is_float(result.type),
          "cannot take the bits of {} as {}", name_of(x.type), name_of(result.type));
  return x.shape;
}

Shape rescale_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& x = operand(graph, node, 0);
  require_integers("the input", x.type);
  require_type("the result", result.type, {kInt4, kUint4, kInt8, kUint8, kInt16, kUint16, kInt32});
  const std::size_t count = multipliers_of(node).size();
  require(count == 1 || (!x.shape.empty() && std::cmp_equal(count, x.shape.back())),
          "{} multipliers do not suit the shape {}", count, to_string(x.shape));
  require(node.get<std::int64_t>("min") <= node.get<std::int64_t>("max"), "min is above max");
  return x.shape;
}

std::vector<TensorInfo> table_results(const Graph& graph, const Node& node,
                                      std::span<const Declared> /*results*/) {
  require_integers("the index", operand(graph, node, 0).type);
  require_rank("the table", operand(graph, node, 1), 1);
  return {{{}, operand(graph, node, 1).type, operand(graph, node, 0).shape}};
}

std::vector<TensorInfo> expect_results(const Graph& graph, const Node& node,
                                       std::span<const Declared> /*results*/) {
  require_type("the condition", operand(graph, node, 0).type, {kBool});
  return {};
}

}  // namespace

std::vector<Multiplier> multipliers_of(const Node& node) {
  const auto& values = node.get<Integers>("multipliers");
  const auto& shifts = node.get<Integers>("shifts");
  require(values.size() == shifts.size(), "{} multipliers, but {} shifts", values.size(),
          shifts.size());
  std::vector<Multiplier> multipliers;
  for (std::size_t i = 0; i < values.size(); ++i) {
    require(saturate(values[i]) == values[i] && shifts[i] >= 0 && shifts[i] <= kMaxShift,
            "the multiplier {} must be an int32, and its shift {} from 0 to {}", values[i],
            shifts[i], kMaxShift);
    multipliers.push_back({saturate(values[i]), saturate(shifts[i])});
  }
  return multipliers;
}

std::vector<Operator> core_elementwise() {
  constexpr IntegerRange kAll;
  return {
      {.name = "core.function",
       .summary = "A function of each float.",
       .inputs = {"x"},
       .attributes = {choice_attribute("function", RealFunction::kAbs, "which")},
       .shape_rule = function_shape,
       .types = "floats"},
      {.name = "core.binary",
       .summary = "Combines two operands element by element, with broadcasting.",
       .inputs = {"a", "b"},
       .attributes = {choice_attribute("op", Binary::kAdd, "how")},
       .shape_rule = binary_shape,
       .types = "any"},
      {.name = "core.select",
       .summary = "a where the condition holds, and b elsewhere.",
       .inputs = {"condition", "a", "b"},
       .results_rule = select_results,
       .types = "any"},
      {.name = "core.cast",
       .summary = "Each value, in the result's type.",
       .inputs = {"x"},
       .attributes = {choice_attribute("overflow", ResultOverflow::kWrap, "between integers")},
       .shape_rule = cast_shape,
       .types = "any"},
      {.name = "core.bitcast",
       .summary = "The same bits, as the result's type.",
       .inputs = {"x"},
       .shape_rule = bitcast_shape,
       .types = "any"},
      {.name = "core.rescale",
       .summary = "Scales integers by multiplier / 2^shift, between two zero points.",
       .inputs = {"x"},
       .attributes = {{"multipliers", Integers{1}, "one, or one for each index of the last axis"},
                      {"shifts", Integers{0}, "as many, each from 0 to 62"},
                      choice_attribute("rounding", Rounding::kSingle, "of the scaled value"),
                      integer_attribute("left_shift", 0, "applied before the multiplier", {0, 31}),
                      integer_attribute("input_zero_point", 0, "taken off first"),
                      integer_attribute("output_zero_point", 0, "added after rounding"),
                      integer_attribute("min", kAll.min, "the least result"),
                      integer_attribute("max", kAll.max, "the greatest result")},
       .shape_rule = rescale_shape,
       .types = "integers"},
      {.name = "core.table",
       .summary = "Looks each element up. An int8 index counts from -128, and all are clamped.",
       .inputs = {"index", "entries"},
       .results_rule = table_results,
       .types = "integers",
       .fixed = {"entries"}},
      {.name = "core.expect",
       .summary = "Has the golden model report a condition that is false. It is not compiled.",
       .inputs = {"condition"},
       .attributes = {{"message", std::string("a condition is false"), "what to report"}},
       .results_rule = expect_results,
       .types = "bool"},
  };
}

std::vector<Operator> core_rows() {
  std::vector<Operator> rows;
  for (const auto kind : {core_elementwise, core_combining, core_moving}) {
    std::ranges::move(kind(), std::back_inserter(rows));
  }
  return rows;
}

}  // namespace mlasim::operators
