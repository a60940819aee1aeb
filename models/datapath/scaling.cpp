#include "kernels/core/fixed_point.hpp"
#include "models/datapath/elementwise.hpp"
#include "models/datapath/execute.hpp"
#include "models/datapath/simd.hpp"

namespace mlasim::datapath {
namespace {

/// Calls `visit(input, factors, output, count)` for each strip. The factors are null unless
/// per_channel; a step of zero means that the whole strip is of one channel.
template <class Visit>
void for_each_strip(Memory& memory, const Scaling& op, Visit visit) {
  const Operand factors{ElementType::kInt64, op.factors, {0, 0, 0, Scaling::kFactorBytes}};
  for_each_strip(memory, op.shape, &op.input, op.per_channel ? &factors : kUnread, op.output,
                 visit);
}

Multiplier load_multiplier(const std::byte* factor) {
  const auto both = load<std::int64_t>(factor);
  const auto shift = static_cast<std::int32_t>(both >> 32);
  return {static_cast<std::int32_t>(both), std::min(std::max(shift, 0), kMaxShift)};
}

/// round_shift() with its mode as data, so that one loop without branches serves every mode and a
/// different shift in each lane. A mode adds some fraction of a step and floors.
class Rounder {
 public:
  explicit Rounder(Rounding mode) {
    constexpr std::int64_t kHalf = std::int64_t{1} << (kMaxShift - 1);
    constexpr std::int64_t kUnderHalf = kHalf - 1;
    constexpr std::int64_t kUnderOne = 2 * kHalf - 1;
    switch (mode) {
      case Rounding::kDouble:
        first_ = std::int64_t{1} << 30;
        [[fallthrough]];
      case Rounding::kSingle:
        if_negative_ = otherwise_ = kHalf;
        break;
      case Rounding::kTiesToEven:
        if_negative_ = otherwise_ = kUnderHalf;
        if_odd_ = 1;
        break;
      case Rounding::kTiesAway:
        if_negative_ = kUnderHalf;
        otherwise_ = kHalf;
        break;
      case Rounding::kTowardZero:
        if_negative_ = kUnderOne;
        break;
      case Rounding::kCeiling:
        if_negative_ = otherwise_ = kUnderOne;
        break;
      case Rounding::kFloor:
        break;
    }
  }

  template <class Product>
  Product operator()(Product value, std::int64_t shift) const {
    const std::int64_t first = first_ & -(shift >> 5);  // Only for a shift of 32 or more.
    const std::int64_t if_negative = (if_negative_ >> (kMaxShift - shift)) - first;
    const std::int64_t otherwise = (otherwise_ >> (kMaxShift - shift)) + first;
    const Product if_odd = (value >> shift) & std::min(if_odd_, shift);
    return (value + (value < 0 ? if_negative : otherwise) + if_odd) >> shift;
  }

 private:
  std::int64_t if_negative_ = 0;  ///< The fraction, times 2^kMaxShift.
  std::int64_t otherwise_ = 0;
  std::int64_t if_odd_ = 0;  ///< One more unit, if the floor is odd.
  std::int64_t first_ = 0;   ///< What the first of two roundings adds, away from zero.
};

/// What a Rescale does to a strip of elements.
class Rescaler {
 public:
  static constexpr int kBlock = Conv::kOutputBlock;

  explicit Rescaler(const Rescale& op)
      : round_(op.rounding),
        input_zero_point_(op.input_zero_point),
        left_shift_(op.left_shift),
        output_zero_point_(op.output_zero_point),
        range_{op.min, op.max} {}

  template <class MultiplierOf>
  void apply(const std::int32_t* input, std::int32_t* output, int count,
             MultiplierOf multiplier_of) const {
    vectorized([=, this] {
      const Rescaler in_registers = *this;
#pragma omp simd
      for (int i = 0; i < count; ++i) output[i] = in_registers.apply(input[i], multiplier_of(i));
    });
  }

  /// For rows of int32 sums that become bytes, a block of channels at a time, whose factors stay in
  /// the host's registers from row to row.
  void apply_to_sums(const Walk<2>& rows, const std::byte* sums, const std::byte* factors,
                     std::byte* bytes, IntegerRange type) const {
    Rescaler narrowed = *this;
    narrowed.range_ = {saturate(range_.min, type), saturate(range_.max, type)};
    vectorized([=] {
      for (std::int64_t first = 0; first < rows.length(); first += kBlock) {
        std::array<std::int32_t, kBlock> values;
        std::array<std::int32_t, kBlock> shifts;
#pragma omp simd
        for (int i = 0; i < kBlock; ++i) {
          const Multiplier by = load_multiplier(factors + (first + i) * Scaling::kFactorBytes);
          values[i] = by.value;
          shifts[i] = by.shift;
        }
        rows.for_each_row([&](auto at) {
          const std::byte* const from = sums + at[0] + first * sizeof(std::int32_t);
          // In one loop with the bytes, the products would get vectors only as wide as 16 bytes.
          std::array<std::int32_t, kBlock> results;
#pragma omp simd
          for (int i = 0; i < kBlock; ++i) {
            results[i] = narrowed.apply(load<std::int32_t>(from + i * sizeof(std::int32_t)),
                                        {values[i], shifts[i]});
          }
          store_low_bytes(results, bytes + at[1] + first);
        });
      }
    });
  }

  /// A wide integer's product takes up to 95 bits.
  std::int32_t apply_wide(std::int64_t input, Multiplier by) const {
    const std::uint64_t centred =
        static_cast<std::uint64_t>(input) - static_cast<std::int32_t>(input_zero_point_);
    const __int128 x = static_cast<std::int64_t>(centred << left_shift_);
    const __int128 result = round_(x * by.value, by.shift) + output_zero_point_;
    return static_cast<std::int32_t>(std::clamp<__int128>(result, range_.min, range_.max));
  }

 private:
  static void store_low_bytes(const std::array<std::int32_t, kBlock>& values, std::byte* to) {
    using Words [[gnu::vector_size(sizeof values)]] = std::int32_t;
    using Bytes [[gnu::vector_size(kBlock)]] = std::uint8_t;
    Words words;
    std::memcpy(&words, values.data(), sizeof words);
    store(__builtin_convertvector(words, Bytes), to);
  }

  std::int32_t apply(std::int32_t input, Multiplier by) const {
    const auto x = static_cast<std::int32_t>((input - input_zero_point_) << left_shift_);
    return saturate(round_(std::int64_t{x} * by.value, by.shift) + output_zero_point_, range_);
  }

  Rounder round_;
  std::uint32_t input_zero_point_;  ///< Unsigned, so that the difference wraps.
  int left_shift_;
  std::int32_t output_zero_point_;
  IntegerRange range_;
};

/// Whether it is what follows most convolutions.
bool makes_bytes_of_sums(const Rescale& op) {
  using enum ElementType;
  return op.per_channel && op.shape[3] % Rescaler::kBlock == 0 && op.input.type == kInt32 &&
         op.input.strides[3] == size_of(kInt32) && op.output.strides[3] == 1 &&
         (op.output.type == kInt8 || op.output.type == kUint8);
}

void rescale_sums(const Rescale& op, Memory& memory) {
  std::byte* const bytes = edit(memory, layout_of(op.output), op.shape);
  const std::byte* const sums = view(memory, layout_of(op.input), op.shape);
  const std::byte* const factors = view(memory, op.factors, op.shape[3] * Scaling::kFactorBytes);
  Rescaler(op).apply_to_sums({op.shape, {op.input.strides, op.output.strides}}, sums, factors,
                             bytes, range_of(op.output.type));
}

void rescale_wide(const Rescale& rescale, Memory& memory) {
  const Rescaler rescaler(rescale);
  Strip<std::int64_t> inputs;
  Strip<std::int32_t> results;
  for_each_strip(memory, rescale, [&](Source input, Source factors, Target output, int count) {
    const std::int64_t* const values = inputs.read(input, count);
    for (int i = 0; i < count; ++i) {
      const Multiplier by = rescale.per_channel ? load_multiplier(factors.at(i))
                                                : Multiplier{rescale.multiplier, rescale.shift};
      results.data()[i] = rescaler.apply_wide(values[i], by);
    }
    narrow(results.data(), count, output);
  });
}

}  // namespace

void execute(const Rescale& rescale, Memory& memory) {
  if (is_wide_integer(rescale.input.type)) return rescale_wide(rescale, memory);
  if (makes_bytes_of_sums(rescale)) return rescale_sums(rescale, memory);
  const Rescaler rescaler(rescale);
  Strip<std::int32_t> strip;
  for_each_strip(memory, rescale, [&](Source input, Source factors, Target output, int count) {
    const std::int32_t* const values = strip.read(input, count);
    std::int32_t* const results = strip.room_for(output);
    if (factors.step == 0) {
      const Multiplier by = rescale.per_channel ? load_multiplier(factors.first)
                                                : Multiplier{rescale.multiplier, rescale.shift};
      rescaler.apply(values, results, count, [by](int) { return by; });
    } else {
      rescaler.apply(values, results, count, [first = factors.first](int channel) {
        return load_multiplier(first + channel * Scaling::kFactorBytes);
      });
    }
    narrow(results, count, output);
  });
}

void execute(const Convert& convert, Memory& memory) {
  Strip<double> reals;
  Strip<std::int32_t> integers;
  for_each_strip(memory, convert, [&](Source input, Source factors, Target output, int count) {
    double* const values = reals.data();
    widen(input, count, values);
    const auto scaled = [&](int i) {
      const double centred = values[i] - convert.input_zero_point;
      const double factor = convert.per_channel ? load<double>(factors.at(i)) : convert.factor;
      const double exact = convert.divide ? centred / factor : centred * factor;
      return convert.precision == ElementType::kFloat32 ? double{static_cast<float>(exact)} : exact;
    };
    if (is_float(output.type)) {
      for (int i = 0; i < count; ++i) values[i] = scaled(i);
      return narrow(values, count, output);
    }
    vectorized([&] {
      for (int i = 0; i < count; ++i) {
        integers.data()[i] = to_integer(scaled(i), convert.rounding, convert.output_zero_point,
                                        {convert.min, convert.max});
      }
    });
    narrow(integers.data(), count, output);
  });
}

}  // namespace mlasim::datapath
