#include <cmath>
#include <tuple>

#include "kernels/graph/operators/families.hpp"
#include "kernels/graph/operators/topi/topi.hpp"

namespace mlasim::topi {

using enum ElementType;

Expr checked(const Expr& x, Takes takes) {
  const ElementType type = x.type();
  const std::array allowed{true,          is_float(type),   !is_float(type),
                           type == kBool, type == kFloat32, type == kFloat16};
  require(allowed.at(static_cast<std::size_t>(takes)), "it takes {}, not {}", name_of(takes),
          name_of(type));
  return x;
}

Operator& add_row(Rows& rows, std::string_view name, std::string_view summary,
                  std::string_view inputs, Exprs (*expansion)(const Expansion& node),
                  AttributeDefinitions attributes, Takes takes) {
  return rows.emplace_back(Operator{.name = name,
                                    .summary = summary,
                                    .inputs = operators::input_names(inputs),
                                    .attributes = std::move(attributes),
                                    .expansion = expansion,
                                    .types = name_of(takes)});
}

AttributeDefinition needed_list(std::string_view name, std::string_view help) {
  return required_attribute(name, Shape{}, help);
}

AttributeDefinition needed_integer(std::string_view name, std::string_view help) {
  return {name, std::int64_t{0}, help, {}, IntegerRange{}, Presence::kRequired};
}

AttributeDefinition needed_number(std::string_view name, std::string_view help) {
  return required_attribute(name, 0.0, help);
}

AttributeDefinition needed_text(std::string_view name, std::string_view help) {
  return required_attribute(name, std::string(), help);
}

AttributeDefinition needed_type(std::string_view name) {
  return required_choice(name, kFloat32, "the result's type");
}

std::pair<Expr, Expr> promoted(const Expr& a, const Expr& b) {
  const auto standing = [](ElementType type) {
    return std::tuple(is_float(type), bits_of(type), is_unsigned(type) || type == kFloat16);
  };
  const ElementType type = standing(a.type()) < standing(b.type()) ? b.type() : a.type();
  return {cast(a, type), cast(b, type)};
}

Exprs promoted(Exprs all) {
  for (const Expr& x : all) all.front() = promoted(all.front(), x).first;
  for (Expr& x : all) x = cast(x, all.front().type());
  return all;
}

std::int64_t int_of(const Expansion& node, std::string_view name) {
  return node.get<std::int64_t>(name);
}

Expr number(const Expansion& node, std::string_view name, ElementType type) {
  double value = node.get<double>(name);
  if (!is_float(type) && type != kBool) {
    value = std::trunc(value);
    require(value >= static_cast<double>(least_of(type)) &&
                value <= static_cast<double>(greatest_of(type)),
            "'{}' is {}, which does not fit in {}", name, value, name_of(type));
  }
  return compose::scalar(node.graph(), type, value);
}

Expr index_of(const Expr& indices) {
  require(!is_float(indices.type()), "indices must be integers, not {}", name_of(indices.type()));
  return cast(indices, is_wide_integer(indices.type()) ? kInt64 : kInt32);
}

void require_rank(std::string_view name, const Expr& x, std::int64_t rank) {
  require(x.rank() == rank, "'{}' is {}, but must have {} axes", name, to_string(x.shape()), rank);
}

}  // namespace mlasim::topi

namespace mlasim::operators {

std::vector<Operator> topi_rows() {
  topi::Rows rows;
  topi::add_elementwise(rows);
  topi::add_combining(rows);
  topi::add_moving(rows);
  topi::add_indexing(rows);
  return rows;
}

}  // namespace mlasim::operators
