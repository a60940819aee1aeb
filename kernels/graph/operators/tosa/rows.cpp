// What attributes.hpp and rules.hpp declare, and the table of all the families.

#include <algorithm>
#include <iterator>
#include <numbers>

#include "kernels/core/small_float.hpp"
#include "kernels/graph/operators/families.hpp"
#include "kernels/graph/operators/tosa/rules.hpp"

namespace mlasim::tosa {
namespace {

using enum ElementType;

std::string role_of(const Expansion& node, std::size_t position) {
  const auto& inputs = node.node().op->inputs;
  const std::string_view name = inputs[std::min(position, inputs.size() - 1)];
  return fmt::format("'{}'", name.substr(0, name.find_first_of("?.")));
}

}  // namespace

ElementType unsigned_like(ElementType type) {
  if (type == kInt8) return kUint8;
  if (type == kInt16) return kUint16;
  return type == kInt32 ? kUint32 : type;
}

Sliding sliding_of(const Node& node) {
  const bool transposed = node.attributes.contains("out_pad");
  const auto& padding = node.get<Integers>(transposed ? "out_pad" : "pad");
  Sliding sliding{node.get<Integers>("stride")};
  if (node.attributes.contains("dilation")) sliding.dilation = node.get<Integers>("dilation");
  for (std::size_t i = 0; i < padding.size(); ++i) {
    (i % 2 == 0 ? sliding.before : sliding.after).push_back(transposed ? -padding[i] : padding[i]);
  }
  return sliding;
}

std::array<double, 2> turn(std::int64_t step, std::int64_t steps) {
  const std::int64_t quarters = step % steps * 4;
  const double angle =
      std::numbers::pi / 2 * static_cast<double>(quarters % steps) / static_cast<double>(steps);
  std::array point = {round_to(kFloat32, real_function(RealFunction::kCos, angle)),
                      round_to(kFloat32, real_function(RealFunction::kSin, angle))};
  for (std::int64_t i = 0; i < quarters / steps; ++i) point = {-point[1], point[0]};
  return point;
}

Operator row(std::string_view name, std::string_view summary, std::vector<std::string_view> inputs,
             std::string_view types, decltype(Operator::expansion) expansion,
             AttributeDefinitions attributes, std::vector<std::string_view> fixed) {
  return {.name = name,
          .summary = summary,
          .inputs = std::move(inputs),
          .attributes = std::move(attributes),
          .expansion = expansion,
          .types = types,
          .fixed = std::move(fixed)};
}

AttributeDefinition nan_mode_attribute() {
  return operators::choice_attribute("nan_mode", NanMode::kPropagate,
                                     "whether a NaN wins against a number, or loses");
}

AttributeDefinition axis_attribute() {
  return required_attribute("axis", std::int64_t{}, "counted from 0");
}

AttributeDefinition local_bound_attribute() {
  return {"local_bound", false, "asks for a tighter error bound, and changes nothing here"};
}

Expr first(const Expansion& node, std::size_t position) {
  Expr x = node.operand(position);
  const std::string_view types = node.node().op->types;
  require(operators::lists_type(*node.node().op, x.type()), "{} is {}, but the operator takes {}",
          role_of(node, position), name_of(x.type()), types);
  require(x.rank() <= kGreatestRank, "{} is {}, but the greatest rank is {}",
          role_of(node, position), to_string(x.shape()), kGreatestRank);
  return x;
}

Expr operand_of(const Expansion& node, std::size_t position,
                std::initializer_list<ElementType> types) {
  operators::require_type(role_of(node, position), node.info(position).type, types);
  return node.operand(position);
}

void require_rank(const Expansion& node, std::size_t position, std::int64_t rank) {
  const Shape& shape = node.info(position).shape;
  require(std::ssize(shape) == rank, "{} must have rank {}, but is {}", role_of(node, position),
          rank, to_string(shape));
}

void require_axes(const Expansion& node, std::size_t position) {
  require(!node.info(position).shape.empty(), "{} must have rank 1 or more, but has rank 0",
          role_of(node, position));
}

void require_shape(const Expansion& node, std::size_t position, const Shape& shape) {
  require(node.info(position).shape == shape, "{} must have the shape {}, but has {}",
          role_of(node, position), to_string(shape), to_string(node.info(position).shape));
}

void require_broadcast(const Expansion& node, std::size_t count) {
  Shape shape = node.info(0).shape;
  for (std::size_t position = 1; position < count; ++position) {
    const Shape& other = node.info(position).shape;
    require(other.size() == shape.size(), "the operands must have one rank, but are {} and {}",
            to_string(node.info(0).shape), to_string(other));
    shape = broadcast_shape(shape, other);
  }
}

std::int64_t axis_of(const Expansion& node, const Expr& x) {
  const auto axis = node.get<std::int64_t>("axis");
  require(axis >= 0 && axis < x.rank(), "'axis' is {}, which the shape {} does not have", axis,
          to_string(x.shape()));
  return axis;
}

void require_list(std::string_view name, const Shape& list, std::int64_t count,
                  std::int64_t least) {
  require(std::ssize(list) == count, "{} must have {} entries, but is {}", name, count,
          to_string(list));
  for (const std::int64_t entry : list) {
    require(entry >= least, "the entries of {} must be {} or more, but it is {}", name, least,
            to_string(list));
    require(entry <= kMaxElements, "the entries of {} must fit 32 bits, but it is {}", name,
            to_string(list));
  }
}

Shape shape_operand(const Expansion& node, std::size_t position, std::int64_t count) {
  require_rank(node, position, 1);
  Shape list = node.integers(position);
  require_list(role_of(node, position), list, count, -kMaxElements);
  return list;
}

ZeroPoint zero_point(const Expansion& node, std::size_t position, ElementType type) {
  // Files hold unsigned values in the signed type of their size.
  const ElementType given = node.info(position).type;
  const Expr stored = operand_of(node, position, {unsigned_like(given) == type ? given : type});
  require_shape(node, position, {1});
  const bool has_one = type == kInt8 || type == kUint8 || type == kUint16;
  if (!node.info(position).constant) {
    if (has_one) return {.computed = reshape(cast(bitcast(stored, type), kInt32), {})};
    return {};
  }
  const double value = node.value(position).reals().front();
  require(has_one || value == 0, "{} is {}, but {} has no zero point", role_of(node, position),
          value, name_of(type));
  const std::int64_t whole = has_one ? wrap_to(type, static_cast<std::int64_t>(value)) : 0;
  require(type != kUint16 || whole == 0 || whole == 32768,
          "{} is {}, but that of uint16 must be 0 or 32768", role_of(node, position), whole);
  return {saturate(whole)};
}

}  // namespace mlasim::tosa

namespace mlasim::operators {

std::vector<Operator> tosa_rows() {
  std::vector<Operator> rows;
  for (const auto family : {tosa::elementwise_rows, tosa::window_rows, tosa::scaling_rows,
                            tosa::layout_rows, tosa::signal_rows}) {
    std::ranges::move(family(), std::back_inserter(rows));
  }
  return rows;
}

}  // namespace mlasim::operators
