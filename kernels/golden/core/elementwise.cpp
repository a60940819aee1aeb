#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/core/elements.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/real_math.hpp"
#include "kernels/golden/core/core.hpp"
#include "kernels/graph/operators/core/core.hpp"

namespace mlasim::golden {
namespace {

using Results = std::vector<Tensor>;

/// The result whose element i is `formula(i, a, b)`, for the first and last operands' elements as
/// numbers of type `In`. It goes run by run, so that those numbers stay in the host's cache.
template <class In, class Formula>
Results each_element(const Call& call, std::size_t operands, Formula formula) {
  constexpr std::int64_t kRun = 4096;
  const TensorInfo& result = call.result();
  const auto filling = [&](const Tensor& x) {
    return x.size() == 1 ? x : broadcast(x, result.shape);
  };
  const std::array inputs{filling(call.inputs.front()), filling(call.inputs[operands - 1])};
  const std::int64_t count = element_count(result.shape);
  std::vector<std::byte> bytes(result.byte_size());
  parallel_for(ceil_div(count, kRun), [&](std::size_t run) {
    const std::int64_t first = static_cast<std::int64_t>(run) * kRun;
    const std::int64_t length = std::min(kRun, count - first);
    const auto read = [&](const Tensor& x) {
      const std::int64_t step = x.size() == 1 ? 0 : size_of(x.type());
      std::vector<In> values(length);
      read_elements(x.type(), &x.bytes()[first * step], step, values);
      return values;
    };
    const std::vector<In> a = read(inputs[0]);
    const std::vector<In> b = operands > 1 ? read(inputs[1]) : a;
    std::vector<decltype(formula(0, In{}, In{}))> values(length);
    for (std::int64_t i = 0; i < length; ++i) values[i] = formula(first + i, a[i], b[i]);
    write_elements(values, result.type, &bytes[first * size_of(result.type)], size_of(result.type));
  });
  return {Tensor(result.type, result.shape, SharedBytes(std::move(bytes)))};
}

std::int64_t integer_power(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  std::uint64_t power = 1;
  std::uint64_t square = base;
  for (std::uint64_t rest = exponent; rest != 0; rest /= 2, square *= square) {
    if (rest % 2 == 1) power *= square;
  }
  return static_cast<std::int64_t>(power);
}

/// round_shift() of a longer value. A result far past int32 is only sure to stay so.
std::int64_t rounded_quotient(__int128 value, int shift, Rounding rounding) {
  constexpr __int128 kFar = std::int64_t{1} << 40;
  if (rounding == Rounding::kDouble && shift > 31) value += (value < 0 ? -1 : 1) * (1 << 30);
  // A rounding sees only the sign, the parity, and how the fraction compares with 0 and a half.
  const __int128 whole = value >> shift;
  const __int128 twice_rest = (value - (whole << shift)) * 2;
  const __int128 one = __int128{1} << shift;
  const int quarters = int{twice_rest > 0} + int{twice_rest >= one} + int{twice_rest > one};
  return round_shift(static_cast<std::int64_t>(std::clamp(whole, -kFar, kFar)) * 4 + quarters, 2,
                     rounding);
}

Results function(const Call& call) {
  const auto which = call.node.choice<RealFunction>("function");
  return each_element<double>(
      call, 1, [=](std::int64_t, double x, double) { return real_function(which, x); });
}

Results binary(const Call& call) {
  const auto op = call.node.choice<Binary>("op");
  if (is_float(call.info(0).type)) {
    return each_element<double>(
        call, 2, [=](std::int64_t, double a, double b) { return combine_reals(op, a, b); });
  }
  const bool wide = is_wide_integer(call.info(0).type) || is_wide_integer(call.info(1).type) ||
                    is_wide_integer(call.result().type);
  return each_element<std::int64_t>(call, 2, [=](std::int64_t, std::int64_t a, std::int64_t b) {
    const std::int64_t value = combine_integers(op, a, b, wide ? 64 : 32);
    return wide ? value : std::int64_t{static_cast<std::int32_t>(value)};
  });
}

Results select(const Call& call) {
  const TensorInfo& result = call.result();
  const Tensor condition = broadcast(call.inputs[0], result.shape);
  const std::array choices{broadcast(call.inputs[2], result.shape),
                           broadcast(call.inputs[1], result.shape)};
  const std::size_t size = size_of(result.type);
  std::vector<std::byte> bytes(result.byte_size());
  std::size_t at = 0;
  for (const std::uint8_t holds : condition.elements<std::uint8_t>()) {
    std::memcpy(&bytes[at], &choices[holds != 0 ? 1 : 0].bytes()[at], size);
    at += size;
  }
  return {Tensor(result.type, result.shape, SharedBytes(std::move(bytes)))};
}

Results cast(const Call& call) {
  const ElementType type = call.result().type;
  if (is_float(call.info(0).type) || is_float(type)) {
    return each_element<double>(call, 1, [](std::int64_t, double x, double) { return x; });
  }
  const bool wraps = call.node.choice<ResultOverflow>("overflow") == ResultOverflow::kWrap ||
                     type == ElementType::kBool;
  return each_element<std::int64_t>(call, 1,
                                    [wraps, least = least_of(type), greatest = greatest_of(type)](
                                        std::int64_t, std::int64_t x, std::int64_t) {
                                      return wraps ? x : std::clamp(x, least, greatest);
                                    });
}

Results bitcast(const Call& call) {
  return {Tensor(call.result().type, call.result().shape, call.inputs[0].storage())};
}

Results rescale(const Call& call) {
  const auto number = [&](std::string_view name) {
    return saturate(call.node.get<std::int64_t>(name));
  };
  const std::vector<Multiplier> multipliers = operators::multipliers_of(call.node);
  const auto rounding = call.node.choice<Rounding>("rounding");
  const std::uint64_t input_zero_point = std::int64_t{number("input_zero_point")};
  const std::int32_t output_zero_point = number("output_zero_point");
  const int left_shift = number("left_shift");
  const IntegerRange range{number("min"), number("max")};
  const IntegerRange held = range_of(call.result().type);
  const bool wide = is_wide_integer(call.info(0).type);
  return each_element<std::int64_t>(call, 1, [&](std::int64_t i, std::int64_t x, std::int64_t) {
    const Multiplier by = multipliers[multipliers.size() > 1 ? i % multipliers.size() : 0];
    const auto centred = static_cast<std::int64_t>((x - input_zero_point) << left_shift);
    const std::int64_t scaled =
        wide ? rounded_quotient(__int128{centred} * by.value, by.shift, rounding)
             : scale(static_cast<std::int32_t>(centred), by, rounding);
    return std::int64_t{saturate(saturate(scaled + output_zero_point, range), held)};
  });
}

Results table(const Call& call) {
  const Tensor& entries = call.inputs[1];
  const std::int64_t first = call.info(0).type == ElementType::kInt8 ? -128 : 0;
  const std::int64_t last = first + entries.size() - 1;
  const std::size_t size = size_of(entries.type());
  std::vector<std::byte> bytes(call.result().byte_size());
  std::size_t at = 0;
  for (const std::int64_t index : call.inputs[0].integers()) {
    std::memcpy(&bytes[at], &entries.bytes()[(std::clamp(index, first, last) - first) * size],
                size);
    at += size;
  }
  return {Tensor(entries.type(), call.result().shape, SharedBytes(std::move(bytes)))};
}

Results expect(const Call& call) {
  const auto conditions = call.inputs[0].elements<std::uint8_t>();
  if (std::ranges::find(conditions, 0) != conditions.end()) {
    call.unpredictable(call.node.get<std::string>("message"));
  }
  return {};
}

template <class Number>
bool compare(Binary op, Number a, Number b) {
  if (op == Binary::kEqual) return a == b;
  if (op == Binary::kNotEqual) return a != b;
  return op == Binary::kLess ? a < b : a <= b;
}

}  // namespace

std::int64_t combine_integers(Binary op, std::int64_t a, std::int64_t b, int bits) {
  const auto wrapping = static_cast<std::uint64_t>(a);
  switch (op) {
    case Binary::kAdd:
      return wrapping + b;
    case Binary::kSub:
      return wrapping - b;
    case Binary::kMul:
      return wrapping * b;
    case Binary::kDivide:
      return b == 0 || b == -1 ? static_cast<std::int64_t>(wrapping * b) : a / b;
    case Binary::kRemainder:
      return b == 0 || b == -1 ? 0 : a % b;
    case Binary::kMin:
    case Binary::kMinNumber:
      return std::min(a, b);
    case Binary::kMax:
    case Binary::kMaxNumber:
      return std::max(a, b);
    case Binary::kPower:
      return integer_power(a, b);
    case Binary::kAnd:
      return a & b;
    case Binary::kOr:
      return a | b;
    case Binary::kXor:
      return a ^ b;
    case Binary::kShiftLeft:
      return a << std::clamp<std::int64_t>(b, 0, bits - 1);
    case Binary::kShiftRight:
      return a >> std::clamp<std::int64_t>(b, 0, bits - 1);
    case Binary::kRoundShiftRight: {
      const __int128 step = __int128{1} << std::clamp<std::int64_t>(b, 0, kMaxShift);
      return static_cast<std::int64_t>((a + (a < 0 ? -step : step) / 2) / step);
    }
    case Binary::kMulHigh:
      return multiply_high(saturate(a), saturate(b));
    case Binary::kDivideToNearest:
      return b > 0 ? divide_to_nearest(a, b) : 0;
    case Binary::kLeadingZeros:
      return std::countl_zero(static_cast<std::uint32_t>(a));
    default:
      return compare(op, a, b) ? 1 : 0;
  }
}

double combine_reals(Binary op, double a, double b) {
  switch (op) {
    case Binary::kAdd:
      return a + b;
    case Binary::kSub:
      return a - b;
    case Binary::kMul:
      return a * b;
    case Binary::kDivide:
      return a / b;
    case Binary::kRemainder:
      return std::fmod(a, b);
    case Binary::kMin:
      return real_minimum(a, b);
    case Binary::kMax:
      return real_maximum(a, b);
    case Binary::kMinNumber:
      return real_minimum_number(a, b);
    case Binary::kMaxNumber:
      return real_maximum_number(a, b);
    case Binary::kPower:
      return real_power(a, b);
    default:
      return compare(op, a, b) ? 1 : 0;
  }
}

std::vector<Definition> core_elementwise() {
  return {{"core.function", function}, {"core.binary", binary},   {"core.select", select},
          {"core.cast", cast},         {"core.bitcast", bitcast}, {"core.rescale", rescale},
          {"core.table", table},       {"core.expect", expect}};
}

std::vector<Definition> core_definitions() {
  std::vector<Definition> all;
  for (const auto kind : {core_elementwise, core_combining, core_moving}) {
    std::ranges::copy(kind(), std::back_inserter(all));
  }
  return all;
}

}  // namespace mlasim::golden
