#include "kernels/graph/operators/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>

namespace mlasim::operators {

AttributeDefinition integer_attribute(std::string_view name, std::int64_t fallback,
                                      std::string_view help, IntegerRange range) {
  return {.name = name, .default_value = fallback, .help = help, .range = range};
}

AttributeDefinition required_attribute(std::string_view name, Attribute kind,
                                       std::string_view help) {
  return {.name = name,
          .default_value = std::move(kind),
          .help = help,
          .presence = Presence::kRequired};
}

AttributeDefinition optional_attribute(std::string_view name, Attribute kind,
                                       std::string_view help) {
  return {.name = name,
          .default_value = std::move(kind),
          .help = help,
          .presence = Presence::kOptional};
}

AttributeDefinitions joined(std::initializer_list<AttributeDefinitions> groups) {
  AttributeDefinitions all;
  for (const auto& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

AttributeDefinitions requantization_attributes() {
  return {rounding_attribute(),
          integer_attribute("multiplier_bits", kMultiplierBits,
                            "the width of a fixed-point multiplier, with its sign",
                            {2, kMultiplierBits}),
          choice_attribute("multiplier_rounding", Rounding::kTiesAway,
                           "how a 32-bit multiplier loses its low bits"),
          choice_attribute("result_overflow", ResultOverflow::kSaturate,
                           "what becomes of a result that its type cannot hold")};
}

AttributeDefinitions accumulator_attributes() {
  return {integer_attribute("accumulator_bits", Accumulator{}.bits,
                            "the width of a sum, with its sign", {2, 64}),
          choice_attribute("overflow", Accumulator{}.overflow,
                           "what the accumulator does with a sum that it cannot hold")};
}

AttributeDefinition activation_attribute() {
  return choice_attribute("activation", Activation::kNone, "the clamp on the result");
}

AttributeDefinition rounding_attribute() {
  return choice_attribute("rounding", Rounding::kDouble, "how a scaled value becomes an integer");
}

AttributeDefinition scale_precision_attribute() {
  return choice_attribute("scale_precision", ScalePrecision::kFloat64,
                          "the precision in which scales are combined into a factor");
}

AttributeDefinition padding_attribute() {
  return choice_attribute("padding", PaddingScheme::kValid,
                          "none, or as much as gives ceil(input / stride) outputs");
}

AttributeDefinition stride_attribute() {
  return {"stride", Integers{1, 1}, "rows and columns from one window to the next"};
}

std::vector<std::string_view> input_names(std::string_view list) {
  std::vector<std::string_view> inputs;
  while (!list.empty()) {
    inputs.push_back(list.substr(0, list.find(' ')));
    list.remove_prefix(std::min(list.size(), inputs.back().size() + 1));
  }
  return inputs;
}

bool lists_type(const Operator& row, ElementType type) {
  const std::string sought = fmt::format(" {},", name_of(type));
  return row.types == "any" || fmt::format(" {},", row.types).find(sought) != std::string::npos;
}

void require_type(std::string_view role, ElementType type,
                  std::initializer_list<ElementType> allowed) {
  if (std::ranges::count(allowed, type) > 0) return;
  std::vector<std::string_view> spelled;
  std::ranges::transform(allowed, std::back_inserter(spelled), name_of<ElementType>);
  refuse("{} must be {}, not {}", role, fmt::join(spelled, " or "), name_of(type));
}

void require_rank(std::string_view role, const TensorInfo& tensor, std::size_t rank) {
  require(tensor.shape.size() == rank, "{} must have {} dimensions, not shape {}", role, rank,
          to_string(tensor.shape));
}

void require_one_scale(std::string_view role, const Quantization& quantization) {
  require(quantization.scales.size() == 1, "{} must have one scale, not {}", role,
          quantization.scales.size());
}

Integers checked_pair(std::string_view name, const Integers& pair, std::int64_t limit) {
  const auto fits = [&](std::int64_t value) { return value >= 1 && value <= limit; };
  require(pair.size() == 2 && std::ranges::all_of(pair, fits),
          "the {} is {}, but must be two numbers from 1 to {}", name, to_string(pair), limit);
  return pair;
}

const GraphTensor& quantized_input(const Graph& graph, const Node& node) {
  const GraphTensor& input = operand(graph, node, 0);
  require_type("the input", input.type, {ElementType::kInt8, ElementType::kUint8});
  require_one_scale("the input", input.quantization);
  return input;
}

std::size_t resolve_axis(std::int64_t axis, const Shape& shape) {
  const std::int64_t rank = std::ssize(shape);
  require(axis >= -rank && axis < rank, "shape {} has no axis {}", to_string(shape), axis);
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

std::optional<Multiplier> narrowed(Multiplier multiplier, int bits, Rounding rounding) {
  const auto used = static_cast<int>(std::bit_width(static_cast<std::uint32_t>(multiplier.value)));
  int dropped = used - (bits - 1);
  if (dropped <= 0) return multiplier;

  std::int64_t value = round_shift(multiplier.value, dropped, rounding);
  if (value == std::int64_t{1} << (bits - 1)) {
    value /= 2;
    ++dropped;
  }
  if (dropped > multiplier.shift) return std::nullopt;
  return Multiplier{static_cast<std::int32_t>(value), multiplier.shift - dropped};
}

Multiplier narrowed(const Node& node, Multiplier multiplier) {
  const auto bits = static_cast<int>(node.get<std::int64_t>("multiplier_bits"));
  if (bits == kMultiplierBits) return multiplier;
  const auto narrow = narrowed(multiplier, bits, node.choice<Rounding>("multiplier_rounding"));
  if (!narrow) {
    refuse("a multiplier of {} bits cannot hold the factor {}", bits,
           std::ldexp(multiplier.value, -multiplier.shift));
  }
  return *narrow;
}

std::int64_t reach_of(ElementType type, std::int64_t zero_point) {
  return std::max(range_of(type).max - zero_point, zero_point - range_of(type).min);
}

double scale_ratio(ScalePrecision precision, float a, float b, float c) {
  switch (precision) {
    case ScalePrecision::kFloat32:
      return a * b / c;
    case ScalePrecision::kFloat32Product:
      return a * b / double{c};
    case ScalePrecision::kFloat64:
      break;
  }
  return double{a} * b / c;
}

Shape reshaped(const Shape& shape, const Shape& wanted) {
  const std::int64_t count = element_count(shape);
  Shape result = wanted;
  const auto open = std::ranges::find(result, -1);
  if (open != result.end()) *open = 1;
  validate(result);
  if (open != result.end()) *open = count / element_count(result);
  require(element_count(result) == count, "cannot reshape {} to {}", to_string(shape),
          to_string(wanted));
  return result;
}

Shape padded_shape(const Node& node, Shape shape) {
  const Shape given = shape;
  const auto fits = [](std::int64_t width) { return width >= 0 && width <= kMaxElements; };
  for (const std::string_view side : {"before", "after"}) {
    const auto& widths = node.get<Integers>(side);
    require(widths.size() == shape.size() && std::ranges::all_of(widths, fits),
            "'{}' is {}, but needs a count from 0 to {} for each axis of {}", side,
            to_string(widths), kMaxElements, to_string(given));
    std::ranges::transform(shape, widths, shape.begin(), std::plus{});
  }
  return shape;
}

}  // namespace mlasim::operators
