#include "kernels/graph/operators/onnx/rows.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/graph/operators/families.hpp"

namespace mlasim::operators {
namespace onnx {
namespace {

struct NumberedType {
  const char* name;
  std::optional<ElementType> type;
};

/// TensorProto.DataType, in order.
constexpr std::array<NumberedType, 29> kTypes = {{
    {"undefined"},
    {"float", kFloat32},
    {"uint8", kUint8},
    {"int8", kInt8},
    {"uint16", kUint16},
    {"int16", kInt16},
    {"int32", kInt32},
    {"int64", kInt64},
    {"string"},
    {"bool", kBool},
    {"float16", kFloat16},
    {"double", kFloat64},
    {"uint32", kUint32},
    {"uint64"},
    {"complex64"},
    {"complex128"},
    {"bfloat16", kBfloat16},
    {"float8e4m3fn", kFloat8E4M3},
    {"float8e4m3fnuz"},
    {"float8e5m2", kFloat8E5M2},
    {"float8e5m2fnuz"},
    {"uint4", kUint4},
    {"int4", kInt4},
    {"float4e2m1", kFloat4E2M1},
    {"float8e8m0", kFloat8E8M0},
    {"uint2"},
    {"int2"},
    {"float6e2m3", kFloat6E2M3},
    {"float6e3m2", kFloat6E3M2},
}};

}  // namespace

Operator row(std::string_view name, std::string_view summary, std::string_view inputs,
             std::string_view types, Expand expansion, AttributeDefinitions attributes) {
  Operator made{.name = name,
                .summary = summary,
                .attributes = std::move(attributes),
                .expansion = expansion,
                .types = types};
  if (std::ranges::count(inputs, '?') > 1) {
    made.attributes.push_back(
        list("omitted", "positions of optional inputs that are left out before others"));
  }
  for (std::string_view input : input_names(inputs)) {
    if (input.starts_with('=')) {
      input.remove_prefix(1);
      made.fixed.push_back(input.substr(0, input.find('?')));
    }
    made.inputs.push_back(input);
  }
  return made;
}

AttributeDefinition flag(std::string_view name, bool fallback, std::string_view help) {
  return integer_attribute(name, fallback ? 1 : 0, help, {0, 1});
}

AttributeDefinition real(std::string_view name, double fallback, std::string_view help) {
  return {name, fallback, help};
}

AttributeDefinition list(std::string_view name, std::string_view help) {
  return {name, Shape{}, help};
}

AttributeDefinition word(std::string_view name, std::span<const char* const> choices,
                         std::string_view help) {
  return {name, std::string(choices.front()), help, choices};
}

AttributeDefinition axis_attribute(std::int64_t fallback) {
  return integer_attribute("axis", fallback, "the axis; a negative one counts from the back");
}

AttributeDefinition channels_last_attribute() {
  return flag("channels_last", false, "images have their channels last, not second");
}

AttributeDefinitions bound_attributes() {
  return {optional_attribute("min", 0.0, "the least result, as it is stored"),
          optional_attribute("max", 0.0, "the greatest result, as it is stored")};
}

std::int64_t integer_of(const Expansion& node, std::string_view name) {
  return node.get<std::int64_t>(name);
}

bool is_set(const Expansion& node, std::string_view name) { return integer_of(node, name) != 0; }

bool says(const Expansion& node, std::string_view name, std::string_view value) {
  return node.get<std::string>(name) == value;
}

std::optional<std::size_t> place_of(const Node& node, std::size_t position) {
  std::size_t place = position;
  if (node.attributes.contains("omitted")) {
    const auto& omitted = node.get<Shape>("omitted");
    for (std::size_t i = 0; i <= position; ++i) {
      if (std::ranges::count(omitted, static_cast<std::int64_t>(i)) == 0) continue;
      require(node.op->inputs.at(i).ends_with('?'), "{} cannot be omitted", node.op->inputs[i]);
      if (i == position) return std::nullopt;
      --place;
    }
  }
  if (place >= node.inputs.size()) return std::nullopt;
  return place;
}

std::optional<Expr> optional_operand(const Expansion& node, std::size_t position) {
  const auto place = place_of(node.node(), position);
  if (!place) return std::nullopt;
  return node.operand(*place);
}

Shape optional_integers(const Expansion& node, std::size_t position) {
  const auto place = place_of(node.node(), position);
  return place ? node.integers(*place) : Shape{};
}

std::vector<double> optional_reals(const Expansion& node, std::size_t position) {
  const auto place = place_of(node.node(), position);
  return place ? node.value(*place).reals() : std::vector<double>{};
}

std::int64_t one_integer(const Expansion& node, std::size_t position) {
  const Shape values = optional_integers(node, position);
  require(values.size() == 1, "{} has {} elements, not one", node.node().op->inputs.at(position),
          values.size());
  return values.front();
}

Expr float_operand(const Expansion& node, std::size_t position) {
  Expr x = node.operand(position);
  require(is_float(x.type()), "input {} is {}, but it must be a float", position,
          name_of(x.type()));
  return x;
}

Shape resolved_axes(const Shape& axes, std::int64_t rank) {
  if (axes.empty()) return counting(0, rank);
  Shape resolved;
  for (const std::int64_t axis : axes) {
    require(axis >= -rank && axis < rank, "there is no axis {} among {}", axis, rank);
    const std::int64_t from_front = axis < 0 ? axis + rank : axis;
    require(std::ranges::count(resolved, from_front) == 0, "axis {} comes twice", axis);
    resolved.push_back(from_front);
  }
  return resolved;
}

std::int64_t extent_of(const Shape& shape, std::int64_t first, std::int64_t end) {
  return std::accumulate(shape.begin() + first, shape.begin() + end, std::int64_t{1},
                         std::multiplies());
}

Exprs as_asked(const Expansion& node, Exprs results) {
  while (results.size() > std::max<std::size_t>(node.declared_count(), 1)) results.pop_back();
  return results;
}

Expr reals(Graph& graph, ElementType type, const Shape& shape, const std::vector<double>& values) {
  return constant(graph, Tensor::of_reals(type, shape, values));
}

ElementType type_numbered(std::int64_t number) {
  require(number >= 0 && number < std::ssize(kTypes), "element type {} is not supported", number);
  require(kTypes[number].type.has_value(), "element type {} is not supported", kTypes[number].name);
  return *kTypes[number].type;
}

std::int64_t number_of(ElementType type) {
  return std::ranges::find(kTypes, std::optional(type), &NumberedType::type) - kTypes.begin();
}

Expr bounded(const Expansion& node, const Expr& x) {
  const Expr raised = node.given("min") ? maximum(x, node.get<double>("min")) : x;
  return node.given("max") ? minimum(raised, node.get<double>("max")) : raised;
}

Expr image_of(const Expansion& node, const Expr& x) {
  require(x.rank() >= 3, "an image has a batch, channels and pixels, which {} has not",
          to_string(x.shape()));
  return is_set(node, "channels_last") ? x : move_axis(x, 1, -1);
}

Expr laid_out(const Expansion& node, const Expr& image) {
  return is_set(node, "channels_last") ? image : move_axis(image, -1, 1);
}

}  // namespace onnx

std::vector<Operator> onnx_rows() {
  std::vector<Operator> all;
  for (const auto family :
       {onnx::elementwise_rows, onnx::reduction_rows, onnx::normalization_rows, onnx::movement_rows,
        onnx::indexing_rows, onnx::window_rows, onnx::resize_rows, onnx::sampling_rows,
        onnx::recurrent_rows, onnx::signal_rows, onnx::attention_rows, onnx::conversion_rows,
        onnx::quantized_rows}) {
    std::ranges::move(family(), std::back_inserter(all));
  }
  std::ranges::sort(all, {}, &Operator::name);
  return all;
}

}  // namespace mlasim::operators
