#include "kernels/graph/operators/core/core.hpp"
#include "kernels/graph/primitives.hpp"

namespace mlasim::operators {
namespace {

using enum ElementType;

/// The fields of an instruction's window have 16 bits.
constexpr std::int64_t kMostSteps = 0xFFFF;

const Integers& pair_of(const Node& node, std::string_view name, std::int64_t least,
                        std::int64_t most) {
  const auto& pair = node.get<Integers>(name);
  const auto fits = [&](std::int64_t value) { return value >= least && value <= most; };
  require(pair.size() == 2 && std::ranges::all_of(pair, fits),
          "the window's {} is {}, but needs two numbers from {} to {}", name, to_string(pair),
          least, most);
  return pair;
}

Shape slid_shape(const Graph& graph, const Node& node, std::int64_t channels) {
  Shape shape = operand(graph, node, 0).shape;
  std::size_t axis = 1;
  for (const WindowAxis& along : core_window_of(graph, node)) {
    const std::int64_t padded = along.pad_before + shape[axis] + along.pad_after;
    require(along.span() <= padded, "the window spans {} pixels, but the padded input has {}",
            along.span(), padded);
    shape[axis++] = (padded - along.span()) / along.stride + 1;
  }
  shape.back() = channels;
  return shape;
}

void check_fold(const Graph& graph, const Node& node, const ResultInfo& result) {
  const ElementType type = operand(graph, node, 0).type;
  const auto op = node.choice<Fold>("op");
  require(op <= Fold::kProduct ? is_float(result.type) == is_float(type) : result.type == type,
          "the {} of {} cannot be {}", name_of(op), name_of(type), name_of(result.type));
}

Shape reduce_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  check_fold(graph, node, result);
  return reduced_shape(graph, node);
}

Shape pool_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  check_fold(graph, node, result);
  require_rank("the input", operand(graph, node, 0), 4);
  return slid_shape(graph, node, operand(graph, node, 0).shape.back());
}

void check_product(const Graph& graph, const Node& node, const ResultInfo& result,
                   std::int64_t outputs) {
  require_type("the accumulator", result.type, {kInt32, kInt48, kInt64, kFloat32, kFloat64});
  std::size_t position = 0;
  for (const std::string_view name : {"input_zero_point", "weight_zero_point"}) {
    const ElementType type = operand(graph, node, position++).type;
    const auto zero_point = node.get<std::int64_t>(name);
    require(is_float(type) == is_float(result.type) && (type != kFloat64 || result.type == type),
            "products of {} cannot be summed in {}", name_of(type), name_of(result.type));
    require(
        saturate(zero_point, is_float(type) ? IntegerRange{0, 0} : range_of(type)) == zero_point,
        "{} cannot have the zero point {}", name_of(type), zero_point);
  }
  if (node.inputs.size() < 3) return;
  const GraphTensor& bias = operand(graph, node, 2);
  require_type("the bias", bias.type, {result.type});
  require(element_count(bias.shape) == outputs, "the bias is {}, but there are {} output channels",
          to_string(bias.shape), outputs);
}

Shape conv_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  const GraphTensor& x = operand(graph, node, 0);
  const GraphTensor& weights = operand(graph, node, 1);
  require_rank("the input", x, 4);
  require_rank("the weights", weights, 4);
  const std::int64_t channels = x.shape.back();
  require(channels % weights.shape.back() == 0 &&
              weights.shape.front() % (channels / weights.shape.back()) == 0,
          "{} input channels, but the weights are {}", channels, to_string(weights.shape));
  check_product(graph, node, result, weights.shape.front());
  return slid_shape(graph, node, weights.shape.front());
}

Shape matmul_shape(const Graph& graph, const Node& node, const ResultInfo& result) {
  Shape a = operand(graph, node, 0).shape;
  const Shape& b = operand(graph, node, 1).shape;
  const bool transposed = node.get<bool>("transposed");
  require(a.size() >= 2 &&
              (b.size() == 2 ||
               (b.size() == a.size() && std::equal(a.begin(), a.end() - 2, b.begin()))) &&
              a.back() == b.rbegin()[transposed ? 0 : 1],
          "cannot multiply {} by {}{}", to_string(a), to_string(b),
          transposed ? ", transposed" : "");
  a.back() = b.rbegin()[transposed ? 1 : 0];
  check_product(graph, node, result, a.back());
  return a;
}

std::int64_t conv_macs(const Graph& graph, const Node& node) {
  const Shape& weights = operand(graph, node, 1).shape;
  return element_count(weights) / weights.front();
}

std::int64_t matmul_macs(const Graph& graph, const Node& node) {
  return operand(graph, node, 0).shape.back();
}

}  // namespace

std::array<WindowAxis, 2> core_window_of(const Graph& graph, const Node& node) {
  const Integers size = node.inputs.size() == 1 ? pair_of(node, "size", 1, kMaxElements)
                                                : Integers{operand(graph, node, 1).shape[1],
                                                           operand(graph, node, 1).shape[2]};
  const auto along = [&](std::size_t i) {
    return WindowAxis{size[i], pair_of(node, "stride", 1, kMostSteps)[i],
                      pair_of(node, "dilation", 1, kMostSteps)[i],
                      pair_of(node, "before", 0, kMaxElements)[i],
                      pair_of(node, "after", 0, kMaxElements)[i]};
  };
  return {along(0), along(1)};
}

Shape reduced_shape(const Graph& graph, const Node& node) {
  Shape shape = operand(graph, node, 0).shape;
  for (const std::int64_t axis : node.get<Integers>("axes")) shape[resolve_axis(axis, shape)] = 1;
  return shape;
}

std::vector<Operator> core_combining() {
  const AttributeDefinition fold = choice_attribute("op", Fold::kSum, "how to combine");
  const AttributeDefinitions sliding = {
      {"stride", Integers{1, 1}, "rows and columns between outputs"},
      {"dilation", Integers{1, 1}, "rows and columns between taps"},
      {"before", Integers{0, 0}, "padding above and to the left"},
      {"after", Integers{0, 0}, "padding below and to the right"}};
  const AttributeDefinitions zero_points = {
      {"input_zero_point", std::int64_t{0}, "taken from the first operand"},
      {"weight_zero_point", std::int64_t{0}, "taken from the second"}};
  return {
      {.name = "core.reduce",
       .summary = "Combines along axes, which stay with an extent of 1.",
       .inputs = {"x"},
       .attributes = {fold, {"axes", Integers{}, "which; -1 is the last"}},
       .shape_rule = reduce_shape,
       .types = "any"},
      {.name = "core.pool",
       .summary = "Combines each channel of an NHWC image over a window, leaving out padding.",
       .inputs = {"x"},
       .attributes =
           joined({{fold, {"size", Integers{1, 1}, "rows and columns of taps"}}, sliding}),
       .shape_rule = pool_shape,
       .types = "any"},
      {.name = "core.conv",
       .summary = "Convolves an NHWC image with OHWI weights, in groups, into accumulators.",
       .inputs = {"x", "weights", "bias?"},
       .attributes = joined({sliding, zero_points}),
       .shape_rule = conv_shape,
       .mac_rule = conv_macs,
       .types = "any"},
      {.name = "core.matmul",
       .summary = "Multiplies matrices by one matrix, or each by its own, into accumulators.",
       .inputs = {"a", "b", "bias?"},
       .attributes = joined({{{"transposed", false, "b has a row for each output"}}, zero_points}),
       .shape_rule = matmul_shape,
       .mac_rule = matmul_macs,
       .types = "any"},
  };
}

}  // namespace mlasim::operators
