#include <algorithm>
#include <functional>

#include "kernels/golden/indexing.hpp"
#include "kernels/golden/integers.hpp"

namespace mlasim::golden {
namespace {

using Values = std::vector<std::int32_t>;

/// An input less its zero point, with an element for each of the result's.
Values broadcast(const Call& call, std::size_t input) {
  return spread(centered<std::int32_t>(call, input), call.info(input).shape, call.result().shape);
}

/// The same, at the scale that add and sub work in.
Values at_common_scale(const Call& call, std::size_t input) {
  const auto [left_shift, multipliers] = operand_scaling_of(call.graph, call.node);
  Values values = broadcast(call, input);
  for (std::int32_t& value : values) value <<= left_shift;
  rescale(values, {&multipliers[input], 1}, call.node.choice<Rounding>("rounding"));
  return values;
}

Tensor combine(const Call& call, Values a, const Values& b, auto operation) {
  std::ranges::transform(a, b, a.begin(), operation);
  return requantized(call, std::move(a));
}

}  // namespace

Tensor add(const Call& call) {
  return combine(call, at_common_scale(call, 0), at_common_scale(call, 1), std::plus{});
}

Tensor sub(const Call& call) {
  return combine(call, at_common_scale(call, 0), at_common_scale(call, 1), std::minus{});
}

Tensor mul(const Call& call) {
  return combine(call, broadcast(call, 0), broadcast(call, 1), std::multiplies{});
}

}  // namespace mlasim::golden
