#include "kernels/graph/operators/core/core.hpp"

namespace mlasim::operators {
namespace {

const GraphTensor& moved(const Graph& graph, const Node& node, const ResultInfo& result,
                         std::size_t position = 0) {
  const GraphTensor& tensor = operand(graph, node, position);
  require(tensor.type == result.type, "input {} is {}, but the result is {}", position,
          name_of(tensor.type), name_of(result.type));
  return tensor;
}

Shape reshape_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  return reshaped(moved(graph, node, result).shape, node.get<Integers>("shape"));
}

Shape view_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const std::int64_t count = element_count(moved(graph, node, result).shape);
  const auto& shape = node.get<Integers>("shape");
  const auto& strides = node.get<Integers>("strides");
  const auto offset = node.get<std::int64_t>("offset");
  validate(shape);
  bool inside = strides.size() == shape.size() && offset >= 0 && offset < count;
  std::int64_t least = offset;
  std::int64_t greatest = offset;
  for (std::size_t axis = 0; inside && axis < shape.size(); ++axis) {
    const std::int64_t stride = std::clamp(strides[axis], -count, count);
    (stride < 0 ? least : greatest) += (shape[axis] - 1) * stride;
    inside = least >= 0 && greatest < count;
  }
  require(inside, "a view of {} with strides {} from element {} leaves the {} elements",
          to_string(shape), to_string(strides), offset, count);
  return shape;
}

Shape concat_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const Shape& first = operand(graph, node, 0).shape;
  const std::size_t axis = axis_of(graph, node);
  Shape shape = first;
  for (std::size_t position = 1; position < node.inputs.size(); ++position) {
    const Shape& other = moved(graph, node, result, position).shape;
    Shape expected = first;
    if (other.size() == first.size()) expected[axis] = other[axis];
    require(other == expected, "shapes {} and {} cannot be joined along axis {}", to_string(first),
            to_string(other), axis);
    shape[axis] += other[axis];
  }
  moved(graph, node, result);
  return shape;
}

Shape pad_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  require(element_count(moved(graph, node, result, 1).shape) == 1, "the padding is not one value");
  return padded_shape(node, moved(graph, node, result).shape);
}

/// The shape of the rows that the indices pick.
Shape gather_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& table = moved(graph, node, result);
  const GraphTensor& indices = operand(graph, node, 1);
  require_rank("the table", table, 2);
  require_rank("the indices", indices, 1);
  require_type("the indices", indices.type, {ElementType::kInt32});
  return {indices.shape.front(), table.shape.back()};
}

Shape scatter_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const Shape picked = gather_shape(graph, node, result);
  const Shape& rows = moved(graph, node, result, 2).shape;
  require(rows == picked, "the rows are {}, but must be {}", to_string(rows), to_string(picked));
  return operand(graph, node, 0).shape;
}

}  // namespace

std::vector<Operator> core_moving() {
  return {
      {.name = "core.reshape",
       .summary = "The same elements in another shape.",
       .inputs = {"x"},
       .attributes = {{"shape", Integers{}, "the new extents; one may be -1, for what is left"}},
       .shape_rule = reshape_shape,
       .types = "any"},
      {.name = "core.view",
       .summary = "Picks elements at regular steps: any slice, transpose, reversal or broadcast.",
       .inputs = {"x"},
       .attributes = {{"shape", Integers{}, "the result's"},
                      {"strides", Integers{}, "elements of x between neighbours along each axis"},
                      {"offset", std::int64_t{0}, "the position in x of the first element"}},
       .shape_rule = view_shape,
       .types = "any"},
      {.name = "core.concat",
       .summary = "Joins tensors along an axis.",
       .inputs = {"inputs..."},
       .attributes = {{"axis", std::int64_t{0}, "the axis to join along; -1 is the last"}},
       .shape_rule = concat_shape,
       .types = "any"},
      {.name = "core.pad",
       .summary = "Surrounds x with one value.",
       .inputs = {"x", "value"},
       .attributes = {{"before", Integers{}, "elements to add at the start of each axis"},
                      {"after", Integers{}, "elements to add at the end of each axis"}},
       .shape_rule = pad_shape,
       .types = "any"},
      {.name = "core.gather",
       .summary = "Picks rows of a matrix by index.",
       .inputs = {"table", "indices"},
       .shape_rule = gather_shape,
       .types = "any"},
      {.name = "core.scatter",
       .summary = "Replaces rows of a matrix by index, in ascending order.",
       .inputs = {"table", "indices", "rows"},
       .shape_rule = scatter_shape,
       .types = "any"},
  };
}

}  // namespace mlasim::operators
