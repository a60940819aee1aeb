#include "kernels/golden/integers.hpp"

#include <boost/mp11/algorithm.hpp>

#include "kernels/core/vectorize.hpp"

namespace mlasim::golden {
namespace {

/// Multipliers for a run of values, member by member.
struct FactorRow {
  std::vector<std::int32_t> values;
  std::vector<std::int32_t> shifts;
  std::vector<std::int64_t> masks;
};

/// The rounding is fixed, so that the loops have no branch.
template <Rounding kRounding>
MLASIM_FOR_EACH_HOST void rescale_as(std::span<std::int32_t> values, const FactorRow& factors,
                                     std::int32_t zero_point, IntegerRange range) {
  const std::size_t length = factors.values.size();
  for (std::size_t first = 0; first < values.size(); first += length) {
    const std::span row = values.subspan(first, std::min(length, values.size() - first));
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::int64_t product = std::int64_t{row[i]} * factors.values[i];
      row[i] = saturate(
          round_off(product, factors.shifts[i], factors.masks[i], kRounding) + zero_point, range);
    }
  }
}

template <class To, class From>
MLASIM_FOR_EACH_HOST void subtract(std::span<const From> values, To zero_point, To* into) {
  using Wrapping = std::make_unsigned_t<To>;
  for (const From value : values) {
    *into++ = static_cast<To>(static_cast<Wrapping>(static_cast<To>(value)) -
                              static_cast<Wrapping>(zero_point));
  }
}

/// Each of `values` as a `To`, less the zero point.
template <class To, class From>
std::vector<To> offset_by(std::span<const From> values, std::int64_t zero_point) {
  std::vector<To> results(values.size());
  subtract(values, static_cast<To>(zero_point), results.data());
  return results;
}

/// The product may pass 64 bits, so its whole part is set aside and only its fraction is rounded.
/// The two have one sign, and the fraction lacks only the parity that a tie to even looks at.
std::int32_t requantize(std::int64_t value, Multiplier factor, const Requantization& to) {
  using Wide = __int128_t;
  constexpr Wide kFarOutOfRange = Wide{1} << 40;
  const Wide product = Wide{value} * factor.value;
  const Wide unit = Wide{1} << factor.shift;
  const auto whole =
      static_cast<std::int64_t>(std::clamp(product / unit, -kFarOutOfRange, kFarOutOfRange));
  const bool away = to.rounding == Rounding::kTiesToEven && whole % 2 != 0;
  const std::int64_t carry = round_shift(static_cast<std::int64_t>(product % unit), factor.shift,
                                         away ? Rounding::kTiesAway : to.rounding);
  return saturate(whole + carry + to.zero_point, to.range);
}

std::int32_t requantize(std::int64_t value, double factor, const Requantization& to) {
  return to_integer(static_cast<double>(value) * factor, to.rounding, to.zero_point, to.range);
}

template <class Sum>
void requantize_each(std::vector<Sum>& values, const Requantization& to) {
  const auto apply = [&]<class Factor>(const std::vector<Factor>& factors) {
    if constexpr (std::is_same_v<Sum, std::int32_t> && std::is_same_v<Factor, Multiplier>) {
      rescale(values, factors, to.rounding, to.zero_point, to.range);
    } else {
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = requantize(values[i], factors[i % factors.size()], to);
      }
    }
  };
  std::visit(apply, to.factors);
}

template <class Sum>
Tensor requantize_all(const Call& call, std::vector<Sum>& values) {
  if (call.accumulators != nullptr) call.accumulators->assign(values.begin(), values.end());
  requantize_each(values, requantization_of(call.graph, call.node));
  if (size_of(call.result().type) > 1) return call.result_from(values);
  const auto bytes =
      std::make_shared<std::vector<std::uint8_t>>(offset_by<std::uint8_t, Sum>(values, 0));
  return {call.result().type, call.result().shape, {bytes, std::as_bytes(std::span(*bytes))}};
}

}  // namespace

template <class T>
std::vector<T> centered(const Call& call, std::size_t input) {
  const Tensor& tensor = call.inputs[input];
  return dispatch(tensor.type(), [&]<class Element>(Element) {
    return offset_by<T>(tensor.elements<Element>(), zero_point_of(call.info(input)));
  });
}

template std::vector<std::int16_t> centered(const Call&, std::size_t);
template std::vector<std::int32_t> centered(const Call&, std::size_t);

void rescale(std::span<std::int32_t> values, std::span<const Multiplier> factors, Rounding rounding,
             std::int32_t zero_point, IntegerRange range) {
  // A longer row of factors, which repeats them, suits the host's vectors better.
  constexpr std::size_t kLeast = 256;
  FactorRow row;
  while (row.values.size() < std::min(kLeast, values.size())) {
    for (const auto [value, shift] : factors) {
      row.values.push_back(value);
      row.shifts.push_back(shift);
      row.masks.push_back(dropped_by(shift));
    }
  }
  boost::mp11::mp_with_index<names(Rounding{}).size()>(
      static_cast<std::size_t>(rounding), [&](auto index) {
        rescale_as<static_cast<Rounding>(index())>(values, row, zero_point, range);
      });
}

void requantize(std::vector<std::int64_t>& values, const Requantization& to) {
  requantize_each(values, to);
}

Tensor requantized(const Call& call, std::vector<std::int32_t> values) {
  return requantize_all(call, values);
}

Tensor requantized(const Call& call, std::vector<std::int64_t> values) {
  return requantize_all(call, values);
}

}  // namespace mlasim::golden
