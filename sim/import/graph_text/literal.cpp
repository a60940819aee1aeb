#include "sim/import/graph_text/literal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/core/error.hpp"
#include "kernels/core/overloaded.hpp"
#include "kernels/core/text.hpp"
#include "sim/import/npy.hpp"

namespace mlasim::graph_text {
namespace {

using enum ElementType;

Shape read_items(Scanner& scanner, std::vector<std::string_view>& items, std::size_t depth);

/// Items between commas, up to a closing mark or the end. The last may have a comma too.
Shape read_list(Scanner& scanner, std::vector<std::string_view>& items, std::size_t depth) {
  require(depth < kMaxRank, "lists are nested more than {} deep", kMaxRank);
  Shape inner;
  std::int64_t count = 0;
  while (!scanner.peek().is(']') && !scanner.peek().is(')') &&
         scanner.peek().kind != Token::Kind::kEnd) {
    const Shape shape = read_items(scanner, items, depth + 1);
    require(count++ == 0 || shape == inner, "the items of a list are of different lengths");
    inner = shape;
    if (!scanner.accept(',')) break;
  }
  inner.insert(inner.begin(), count);
  return inner;
}

Shape read_items(Scanner& scanner, std::vector<std::string_view>& items, std::size_t depth) {
  if (scanner.peek().is('[') || scanner.peek().is('(')) {
    const char closing = scanner.take().is('[') ? ']' : ')';
    Shape shape = read_list(scanner, items, depth);
    if (!scanner.accept(closing)) scanner.reject(fmt::format("',' or '{}'", closing));
    return shape;
  }
  if (!scanner.peek().is_name() && scanner.peek().kind != Token::Kind::kNumber) {
    scanner.reject("a value");
  }
  items.push_back(scanner.take().text);
  return {};
}

bool is_quoted(std::string_view item) { return item.starts_with('"') || item.starts_with('\''); }

template <class Number>
std::optional<Number> number_in(std::string_view item) {
  // JSON has no infinity or NaN, so they may come as strings.
  if (is_quoted(item)) item = item.substr(1, item.size() - 2);
  if (same_but_for_case(item, "true")) return 1;
  if (same_but_for_case(item, "false")) return 0;
  if (item.starts_with('+') && !item.starts_with("+-")) item.remove_prefix(1);
  if constexpr (std::is_integral_v<Number>) {
    if (item.starts_with("0x")) return to_number<Number>(item.substr(2), 16);
  }
  return to_number<Number>(item);
}

Attribute in_kind_of(const Attribute& kind, const Literal& literal) {
  if (std::holds_alternative<Shape>(kind)) return literal.each(integer_in);
  if (std::holds_alternative<std::vector<double>>(kind)) return literal.each(real_in);
  require(!std::holds_alternative<Subgraph>(kind), "it takes a graph, between {{ and }}");
  require(literal.items.size() == 1, "it takes one value, not a list of {}", literal.items.size());
  const std::string_view item = literal.items.front();
  if (std::holds_alternative<std::int64_t>(kind)) return integer_in(item);
  if (std::holds_alternative<double>(kind)) return real_in(item);
  if (std::holds_alternative<std::string>(kind)) return Scanner(item).peek().value();
  const std::int64_t truth = number_in<std::int64_t>(item).value_or(-1);
  require(truth == 0 || truth == 1, "'{:.40}' is neither true nor false", item);
  return truth == 1;
}

ElementType usual_type(const Literal& literal, const OperandSlot& slot,
                       std::span<const TensorInfo> earlier) {
  const ElementType own = natural_type(literal);
  if (own == kBool || earlier.empty() || earlier.front().type == kBool) return own;
  const ElementType first = earlier.front().type;
  if (is_float(own)) return is_float(first) ? first : own;
  const bool counts = slot.is_fixed || slot.name.find("indices") != std::string::npos ||
                      slot.name == "multiplier" || (slot.name == "bias" && !is_float(first));
  return counts ? own : first;
}

template <class T>
T attribute_or(const Surroundings& node, std::string_view name, const T& otherwise) {
  const auto found = node.attributes.find(name);
  const T* value = found == node.attributes.end() ? nullptr : std::get_if<T>(&found->second);
  return value != nullptr ? *value : otherwise;
}

ElementType tosa_bias_type(const Surroundings& node) {
  const ElementType input = node.earlier.front().type;
  if (!is_float(input)) return input == kInt16 ? kInt48 : kInt32;
  if (size_of(input) > 1) return input;
  return attribute_or(node, "acc_type", std::string()).ends_with("32") ? kFloat32 : kFloat16;
}

/// TOSA allows an operand just one type, given the others. Nothing if that is the usual one.
std::optional<ElementType> tosa_type(std::string_view name, const Surroundings& node) {
  if (node.earlier.empty()) {
    const bool is_result = node.op.name == "tosa.const" || node.op.name == "tosa.variable";
    return is_result ? node.result : std::nullopt;
  }
  const ElementType first = node.earlier.front().type;
  if (name == "shift" || (name == "weight" && !is_float(first))) return kInt8;
  if (name.ends_with("_scale")) return kFloat8E8M0;
  if (name == "bias") return tosa_bias_type(node);
  if (name == "multiplier") return attribute_or(node, "scale32", first != kInt48) ? kInt32 : kInt16;
  if (name == "output_zp" && node.op.name == "tosa.rescale") {
    return node.result.value_or(attribute_or(node, "output_unsigned", false) ? kUint8 : kInt8);
  }
  const bool is_like_second = name == "weight_zp" || name == "b_zp" || name == "input3";
  if (is_like_second && node.earlier.size() > 1) return node.earlier[1].type;
  return std::nullopt;
}

/// TOSA has a single value as a list of one, or else in the rank of the other operands.
Shape tosa_single_shape(std::string_view name, const Surroundings& node) {
  if (node.earlier.empty() || node.op.name == "tosa.apply_scale") return {};
  if (name == "input2" || name == "input3") return Shape(node.earlier.front().shape.size(), 1);
  return name == "input_list" || name == "inputs" ? Shape{} : Shape{1};
}

}  // namespace

Literal read_literal(Scanner& scanner) {
  Literal literal;
  literal.shape = read_items(scanner, literal.items, 0);
  return literal;
}

Literal parse_literal(std::string_view text) {
  Scanner scanner(text);
  Literal literal;
  literal.shape = scanner.peek_second().is(',') ? read_list(scanner, literal.items, 0)
                                                : read_items(scanner, literal.items, 0);
  if (scanner.peek().kind != Token::Kind::kEnd) scanner.reject("nothing more");
  return literal;
}

std::int64_t integer_in(std::string_view item) {
  if (const auto whole = number_in<std::int64_t>(item)) return *whole;
  const double real = number_in<double>(item).value_or(NAN);
  require(real == std::floor(real) && std::abs(real) <= 0x1p53,
          "'{:.40}' is not a whole number of 64 bits", item);
  return static_cast<std::int64_t>(real);
}

double real_in(std::string_view item) {
  const std::optional<double> real = number_in<double>(item);
  if (!real) refuse("'{:.40}' is not a number", item);
  return *real;
}

float float_in(std::string_view item) {
  if (const auto real = number_in<float>(item)) return *real;
  const double real = real_in(item);
  require(std::abs(real) < 1, "float32 cannot hold {:.40}", item);
  return static_cast<float>(real);
}

bool is_null(const Literal& literal) {
  return literal.shape.empty() &&
         (literal.items.front() == "null" || literal.items.front() == "None");
}

std::optional<Attribute> attribute_from(const Literal& literal,
                                        const AttributeDefinition& definition) {
  if (is_null(literal)) return std::nullopt;
  return within(fmt::format("attribute '{}'", definition.name),
                [&] { return in_kind_of(definition.default_value, literal); });
}

std::string attribute_text(const Attribute& value) {
  return std::visit(Overloaded{[](const std::string& text) { return quote(text); },
                               []<class T>(const std::vector<T>& list) {
                                 return fmt::format("[{}]", fmt::join(list, ", "));
                               },
                               [](const Subgraph&) { return std::string("{...}"); },
                               [](std::monostate) { return std::string("null"); },
                               [](auto scalar) { return fmt::format("{}", scalar); }},
                    value);
}

Tensor tensor_from(const Literal& literal, ElementType type) {
  const auto require_held = [&](bool held, std::size_t i) {
    require(held, "{} cannot hold {:.40}", name_of(type), literal.items[i]);
  };
  if (type == kFloat32) return Tensor::from(type, literal.shape, literal.each(float_in));
  if (is_float(type)) {
    const std::vector<double> reals = literal.each(real_in);
    for (std::size_t i = 0; i < reals.size(); ++i) require_held(within_range(type, reals[i]), i);
    return Tensor::of_reals(type, literal.shape, reals);
  }
  const std::vector<std::int64_t> wholes = literal.each(integer_in);
  for (std::size_t i = 0; i < wholes.size(); ++i) {
    require_held(wrap_to(type, wholes[i]) == wholes[i], i);
  }
  return Tensor::of_integers(type, literal.shape, wholes);
}

ElementType natural_type(const Literal& literal) {
  const auto all = [&](const auto& test) { return std::ranges::all_of(literal.items, test); };
  if (all([](auto item) { return item == "true" || item == "false"; })) return kBool;
  if (all([](auto item) { return number_in<std::int32_t>(item).has_value(); })) return kInt32;
  const bool whole = all([](auto item) { return number_in<std::int64_t>(item).has_value(); });
  return whole ? kInt64 : kFloat32;
}

void imply(const Literal& literal, const OperandSlot& slot, const Surroundings& node,
           Declared& said) {
  if (node.op.name.starts_with("tosa.")) {
    if (!said.type) said.type = tosa_type(slot.name, node);
    if (!said.shape && literal.shape.empty()) said.shape = tosa_single_shape(slot.name, node);
  }
  if (!said.type) said.type = usual_type(literal, slot, node.earlier);
  if (!said.shape) said.shape = literal.shape;
}

}  // namespace mlasim::graph_text
