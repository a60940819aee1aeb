// Elementwise operators on integers. Their floats are left to the expansions.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/golden/indexing.hpp"
#include "kernels/golden/tosa/definitions.hpp"

namespace mlasim::golden::tosa {
namespace {

using enum ElementType;
/// Holds any sum or product of two elements.
using Exact = __int128;

/// An input's values, one for each element of the result.
Integers broadcast(const Call& call, std::size_t position) {
  return spread(call.inputs[position].integers(), call.info(position).shape, call.result().shape);
}

/// Reports only the first open result of a call, however many there are.
class FirstReport {
 public:
  explicit FirstReport(const Call& call) : call_(call) {}

  template <class... Values>
  void unless(bool defined, fmt::format_string<Values...> why, Values&&... values) {
    if (defined || reported_) return;
    reported_ = true;
    call_.unpredictable(fmt::format(why, std::forward<Values>(values)...));
  }

 private:
  const Call& call_;
  bool reported_ = false;
};

/// `combine(a, b, report)` of each pair gives an exact result, which must fit its type.
template <class Combine>
Results of_pairs(const Call& call, Combine combine) {
  const ElementType type = call.result().type;
  if (is_float(type)) return call.expanded();
  const std::int64_t least = least_of(type);
  const std::int64_t greatest = greatest_of(type);
  const std::string_view name = name_of(type);
  FirstReport report(call);
  Integers values = broadcast(call, 0);
  const Integers others = broadcast(call, 1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Exact exact = combine(values[i], others[i], report);
    report.unless(exact >= least && exact <= greatest, "the result of {} and {} overflows {}",
                  values[i], others[i], name);
    values[i] = static_cast<std::int64_t>(exact);
  }
  return result_of(call, values);
}

Results add(const Call& call) {
  return of_pairs(call, [](Exact a, Exact b, FirstReport& /*report*/) { return a + b; });
}

Results subtract(const Call& call) {
  return of_pairs(call, [](Exact a, Exact b, FirstReport& /*report*/) { return a - b; });
}

Results divide(const Call& call) {
  return of_pairs(call, [](std::int64_t a, std::int64_t b, FirstReport& report) {
    report.unless(b != 0, "{} is divided by 0", a);
    return b == 0 ? 0 : Exact{a} / b;
  });
}

Results multiply(const Call& call) {
  const ElementType type = call.info(0).type;
  const std::int64_t given = call.inputs[2].integers().front();
  const std::int64_t shift = std::clamp<std::int64_t>(given, 0, type == kInt32 ? 63 : 0);
  if (shift != given) {
    call.unpredictable(
        fmt::format("a product of {} cannot be shifted by {}", name_of(type), given));
  }
  return of_pairs(call, [&](std::int64_t a, std::int64_t b, FirstReport& report) {
    const Exact product = Exact{a} * b;
    if (shift == 0) return wrap_to(call.result().type, static_cast<std::int64_t>(product));
    const auto rounded = static_cast<std::int64_t>((product + (Exact{1} << (shift - 1))) >> shift);
    report.unless(rounded == saturate(rounded), "{} x {} / 2^{} overflows int32", a, b, shift);
    return std::int64_t{saturate(rounded)};
  });
}

/// `shift(value, count)` of each pair, with the count held to those that the type has.
template <class Shift>
Results shifted(const Call& call, Shift shift) {
  const ElementType type = call.result().type;
  const std::int64_t most = bits_of(type) - 1;
  return of_pairs(call, [&](std::int64_t value, std::int64_t count, FirstReport& report) {
    report.unless(count >= 0 && count <= most, "the shift {} is outside 0 to {}", count, most);
    const Exact bits = shift(value, std::clamp<std::int64_t>(count, 0, most));
    return wrap_to(type, static_cast<std::int64_t>(bits));
  });
}

Results shift_left(const Call& call) {
  return shifted(call, [](Exact value, std::int64_t count) { return value << count; });
}

Results shift_right_logical(const Call& call) {
  const Exact mask = (Exact{1} << bits_of(call.result().type)) - 1;
  return shifted(call, [&](Exact value, std::int64_t count) { return (value & mask) >> count; });
}

Results shift_right_arithmetic(const Call& call) {
  const Exact rounds = call.node.get<bool>("round") ? 1 : 0;
  return shifted(call, [&](Exact value, std::int64_t count) {
    return (value + (rounds << count) / 2) >> count;
  });
}

void report_least(const Call& call) {
  const ElementType type = call.result().type;
  if (is_float(type) || std::ranges::count(call.inputs[0].integers(), least_of(type)) == 0) return;
  call.unpredictable(fmt::format("the negative of {} overflows {}", least_of(type), name_of(type)));
}

Results magnitude(const Call& call) {
  report_least(call);
  return call.expanded();
}

Results negate(const Call& call) {
  const ElementType type = call.result().type;
  const std::int64_t from = zero_point(call, 1, type);
  const std::int64_t to = zero_point(call, 2, type);
  if (type != kInt8 && type != kInt16) return magnitude(call);
  Integers values = call.inputs[0].integers();
  for (std::int64_t& value : values) value = saturate(to - (value - from), range_of(type));
  return result_of(call, values);
}

Results count_leading_zeros(const Call& call) {
  const int bits = bits_of(call.result().type);
  Integers values = call.inputs[0].integers();
  for (std::int64_t& value : values) {
    value = value < 0 ? 0 : bits - std::bit_width(static_cast<std::uint64_t>(value));
  }
  return result_of(call, values);
}

Results power(const Call& call) {
  const Reals bases = spread(call.inputs[0].reals(), call.info(0).shape, call.result().shape);
  const Reals exponents = spread(call.inputs[1].reals(), call.info(1).shape, call.result().shape);
  FirstReport report(call);
  for (std::size_t i = 0; i < bases.size(); ++i) {
    const double x = bases[i];
    const double y = exponents[i];
    report.unless(std::isfinite(x) && std::isfinite(y) && (x > 0 || (x == 0 && y > 0)),
                  "{} is raised to the power {}", x, y);
  }
  return call.expanded();
}

Results table(const Call& call) {
  const Integers entries = call.inputs[1].integers();
  Integers values = call.inputs[0].integers();
  FirstReport report(call);
  for (std::int64_t& value : values) {
    if (call.info(0).type == kInt8) {
      value = entries[value + 128];
      continue;
    }
    const std::int64_t past = (value + 32768) % 128;
    const std::int64_t left = entries[(value + 32768) / 128];
    const std::int64_t right = entries[(value + 32768) / 128 + 1];
    report.unless(wrap_to(kInt16, right - left) == right - left,
                  "the step between the entries {} and {} overflows int16", left, right);
    value = left * (128 - past) + right * past;
  }
  return result_of(call, values);
}

/// Scales values by multiplier / 2^shift as a node says.
class Scaler {
 public:
  explicit Scaler(const Call& call)
      : mode_(call.node.choice<RoundingMode>("rounding_mode")),
        wide_multiplier_(call.info(1).type == kInt32),
        report_(call) {}

  std::int64_t operator()(std::int64_t value, std::int64_t multiplier, std::int64_t shift) {
    report_.unless(multiplier >= 0, "the multiplier {} is negative", multiplier);
    report_.unless(shift >= 2 && shift <= kMaxShift, "the shift {} is outside 2 to 62", shift);
    multiplier = std::max<std::int64_t>(multiplier, 0);
    shift = std::clamp<std::int64_t>(shift, 0, kMaxShift);
    const std::int64_t half = (std::int64_t{1} << shift) / 2;
    report_.unless(!wide_multiplier_ || (value >= -half && value < half),
                   "{} is too great for a shift of {}", value, shift);
    const std::int64_t result = scaled(value, multiplier, static_cast<int>(shift));
    report_.unless(result == saturate(result), "{} x {} / 2^{} overflows int32", value, multiplier,
                   shift);
    return result;
  }

 private:
  std::int64_t scaled(std::int64_t value, std::int64_t multiplier, int shift) const {
    if (mode_ != RoundingMode::kInexact) {
      const bool twice = mode_ == RoundingMode::kDouble;
      return round_shift(value * multiplier, shift, twice ? Rounding::kDouble : Rounding::kSingle);
    }
    const float product = static_cast<float>(value) * static_cast<float>(multiplier);
    return static_cast<std::int64_t>(
        round_float(std::ldexp(product, -shift), Rounding::kTiesToEven));
  }

  RoundingMode mode_;
  bool wide_multiplier_;
  FirstReport report_;
};

Results rescale(const Call& call) {
  const auto meaning = [&](std::string_view flag, ElementType stored) {
    return call.node.get<bool>(flag) ? unsigned_like(stored) : stored;
  };
  const ElementType input = meaning("input_unsigned", call.info(0).type);
  const ElementType output = meaning("output_unsigned", call.result().type);
  const std::int64_t from = zero_point(call, 3, input);
  const std::int64_t to = zero_point(call, 4, output);
  const IntegerRange range = range_of(output);
  const Integers multipliers = call.inputs[1].integers();
  const Integers shifts = call.inputs[2].integers();

  Scaler scale(call);
  Integers values = Tensor(input, call.info(0).shape, call.inputs[0].storage()).integers();
  for (auto value = values.begin(); value != values.end();) {
    for (std::size_t channel = 0; channel < shifts.size(); ++channel, ++value) {
      *value = saturate(scale(*value - from, multipliers[channel], shifts[channel]) + to, range);
    }
  }
  return result_of(call, values);
}

Results apply_scale(const Call& call) {
  const Integers multipliers = broadcast(call, 1);
  const Integers shifts = broadcast(call, 2);
  Scaler scale(call);
  Integers values = broadcast(call, 0);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = saturate(scale(values[i], multipliers[i], shifts[i]));
  }
  return result_of(call, values);
}

}  // namespace

std::vector<Definition> integer_definitions() {
  return {{"tosa.add", add},
          {"tosa.sub", subtract},
          {"tosa.intdiv", divide},
          {"tosa.mul", multiply},
          {"tosa.logical_left_shift", shift_left},
          {"tosa.logical_right_shift", shift_right_logical},
          {"tosa.arithmetic_right_shift", shift_right_arithmetic},
          {"tosa.abs", magnitude},
          {"tosa.negate", negate},
          {"tosa.clz", count_leading_zeros},
          {"tosa.pow", power},
          {"tosa.table", table},
          {"tosa.rescale", rescale},
          {"tosa.apply_scale", apply_scale}};
}

}  // namespace mlasim::golden::tosa
