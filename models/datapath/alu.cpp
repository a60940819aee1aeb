#include "models/datapath/alu.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "isa/program/alu_operands.hpp"
#include "kernels/core/fixed_point.hpp"
#include "kernels/core/small_float.hpp"
#include "models/datapath/elementwise.hpp"
#include "models/datapath/execute.hpp"
#include "models/datapath/simd.hpp"

namespace mlasim::datapath {
namespace {

using enum AluOp;

/// Unsigned arithmetic wraps.
template <class T>
auto bits(T value) {
  return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(value);
}

template <class T>
T clamp_shift(T count, T most = 8 * sizeof(T) - 1) {
  return count < 0 ? 0 : count > most ? most : count;
}

std::int64_t round_shift_away(std::int32_t value, std::int32_t shift) {
  return round_shift(value, shift, Rounding::kTiesAway);
}

/// On the magnitude, which has room for the nudge even when `value` fills 64 bits.
std::int64_t round_shift_away(std::int64_t value, std::int64_t shift) {
  const std::uint64_t magnitude = value < 0 ? -bits(value) : bits(value);
  const std::uint64_t rounded = (magnitude + ((std::uint64_t{1} << shift) >> 1)) >> shift;
  return static_cast<std::int64_t>(value < 0 ? -rounded : rounded);
}

std::uint64_t integer_power(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? ((exponent & 1) != 0 ? base : 1) : 0;
  std::uint64_t result = 1;
  for (std::uint64_t square = base; exponent > 0; exponent >>= 1, square *= square) {
    if ((exponent & 1) != 0) result *= square;
  }
  return result;
}

/// The kernel whose results are those of `Compute`, cast to T. `kWide` gives it each SIMD level.
template <class T, bool kWide = true, class Compute>
AluKernel<T> each(Compute /*compute*/) {
  return [](const T* a, const T* b, T* output, int count) {
    const auto loop = [=] {
#pragma omp simd
      for (int i = 0; i < count; ++i) output[i] = static_cast<T>(Compute{}(a[i], b[i]));
    };
    if constexpr (kWide) {
      vectorized(loop);
    } else {
      loop();
    }
  };
}

/// The ops that integers and floats spell alike.
template <class T>
AluKernel<T> common_kernel(AluOp op) {
  switch (op) {
    case kEqual:
      return each<T>([](T a, T b) { return a == b ? T{1} : T{0}; });
    case kNotEqual:
      return each<T>([](T a, T b) { return a != b ? T{1} : T{0}; });
    case kLess:
      return each<T>([](T a, T b) { return a < b ? T{1} : T{0}; });
    case kLessEqual:
      return each<T>([](T a, T b) { return a <= b ? T{1} : T{0}; });
    case kMove:
      return [](const T* a, const T* /*b*/, T* output, int count) {
        std::memmove(output, a, count * sizeof(T));
      };
    default:
      return nullptr;
  }
}

AluKernel<std::int32_t> narrow_kernel(AluOp op) {
  using T = std::int32_t;
  switch (op) {
    case kMulHigh:
      return each<T>([](T a, T b) { return multiply_high(a, b); });
    case kDivide:
      return each<T, false>([](T a, T b) { return b > 0 ? divide_to_nearest(a, b) : 0; });
    case kLeadingZeros:
      return each<T>([](T a, T /*b*/) { return std::countl_zero(bits(a)); });
    default:
      return common_kernel<T>(op);
  }
}

/// The host traps on the least integer over -1, so that divisor is taken apart.
template <class T>
AluKernel<T> division_kernel(AluOp op) {
  if (op == kRemainder) {
    return each<T, false>([](T a, T b) { return b == 0 || b == -1 ? 0 : a % b; });
  }
  return each<T, false>([](T a, T b) { return b == 0 ? 0 : b == -1 ? -bits(a) : bits(a / b); });
}

template <class T>
AluKernel<T> integer_kernel(AluOp op) {
  switch (op) {
    case kAdd:
      return each<T>([](T a, T b) { return bits(a) + bits(b); });
    case kSub:
      return each<T>([](T a, T b) { return bits(a) - bits(b); });
    case kMul:
      return each<T>([](T a, T b) { return bits(a) * bits(b); });
    case kMin:
    case kMinNumber:
      return each<T>([](T a, T b) { return a < b ? a : b; });
    case kMax:
    case kMaxNumber:
      return each<T>([](T a, T b) { return a < b ? b : a; });
    case kAnd:
      return each<T>([](T a, T b) { return a & b; });
    case kOr:
      return each<T>([](T a, T b) { return a | b; });
    case kXor:
      return each<T>([](T a, T b) { return a ^ b; });
    case kShiftLeft:
      return each<T>([](T a, T b) { return bits(a) << clamp_shift(b); });
    case kShiftRight:
      return each<T>([](T a, T b) { return a >> clamp_shift(b); });
    case kRoundShiftRight:
      return each<T, sizeof(T) == 4>(
          [](T a, T b) { return round_shift_away(a, clamp_shift<T>(b, kMaxShift)); });
    case kQuotient:
    case kRemainder:
      return division_kernel<T>(op);
    case kPower:
      return each<T, false>([](T a, T b) { return integer_power(a, b); });
    default:
      break;
  }
  if constexpr (sizeof(T) == 4) {
    return narrow_kernel(op);
  } else {
    return common_kernel<T>(op);
  }
}

/// Each of the two choices is its second operand if they are equal or unordered. So a NaN's bits,
/// or a zero's sign, are in one of them, and an "or" keeps those.
template <class T>
T minimum(T a, T b) {
  return std::bit_cast<T>(bits(a < b ? a : b) | bits(b < a ? b : a));
}

template <class T>
T minimum_number(T a, T b) {
  return minimum(std::isnan(a) ? b : a, std::isnan(b) ? a : b);
}

template <class T>
AluKernel<T> float_kernel(AluOp op) {
  switch (op) {
    case kAdd:
      return each<T>([](T a, T b) { return a + b; });
    case kSub:
      return each<T>([](T a, T b) { return a - b; });
    case kMul:
      return each<T>([](T a, T b) { return a * b; });
    case kQuotient:
      return each<T>([](T a, T b) { return a / b; });
    case kMin:
      return each<T>([](T a, T b) { return minimum(a, b); });
    case kMax:
      return each<T>([](T a, T b) { return -minimum(-a, -b); });
    case kMinNumber:
      return each<T>([](T a, T b) { return minimum_number(a, b); });
    case kMaxNumber:
      return each<T>([](T a, T b) { return -minimum_number(-a, -b); });
    case kRemainder:  // This is exact, so every libm agrees.
      return each<T, false>([](T a, T b) { return std::fmod(a, b); });
    case kPower:
      return each<T, false>([](T a, T b) { return real_power(a, b); });
    default:
      return common_kernel<T>(op);
  }
}

/// Null for a function that is left to real_function(). IEEE 754 fixes the results of these.
template <class T>
AluKernel<T> kernel_of(const Alu& alu) {
  if constexpr (std::is_floating_point_v<T>) {
    using enum RealFunction;
    if (alu.op != kFunction) return alu_kernel<T>(alu.op);
    if (alu.function == kAbs) return each<T, false>([](T a, T /*b*/) { return std::abs(a); });
    if (alu.function == kNegate) return each<T, false>([](T a, T /*b*/) { return -a; });
    if (alu.function == kSqrt) return each<T, false>([](T a, T /*b*/) { return std::sqrt(a); });
    if (alu.function == kFloor) return each<T>([](T a, T /*b*/) { return std::floor(a); });
    if (alu.function == kRoundEven) return each<T>([](T a, T /*b*/) { return std::rint(a); });
  }
  return alu_kernel<T>(alu.op);
}

/// Whether working in float32 gives the bits that float64 would. A sum, product, quotient or root
/// of p-bit numbers comes to the same p bits when it is first rounded to 2p + 2 or more. That holds
/// from float64 to float32, and from float32 to the 16-bit floats.
bool fits_float32(const Alu& alu) {
  using enum ElementType;
  const ElementType output = alu.output.type;
  const bool uses_immediate = alu.immediate != Immediate::kNone && !is_unary(alu.op);
  const auto immediate_fits = [&](ElementType type) {
    return !uses_immediate || round_to(type, alu.real) == alu.real;
  };
  const auto is_beyond = [](ElementType type) { return !is_float(type) || type == kFloat64; };
  if (reads_any(alu, is_beyond) || !immediate_fits(kFloat32)) return false;

  const bool is_basic = alu.op <= kMul || alu.op == kQuotient;
  const bool is_exact = !is_basic && alu.op != kPower && alu.op != kFunction;
  if (is_exact || output == kFloat32) return true;
  return is_basic && (output == kFloat16 || output == kBfloat16) && immediate_fits(output) &&
         !reads_any(alu, [output](ElementType type) { return type != output; });
}

template <class T>
void compute(const Alu& alu, T immediate, Memory& memory) {
  const bool has_a = reads_a(alu);
  const bool has_b = reads_b(alu);
  Strip<T> strip_a;
  Strip<T> strip_b;
  Strip<T> strip_output;
  const auto longest = std::min<std::int64_t>(outer_count(alu.shape) * alu.shape[3], kStripLength);
  if (!has_a) std::fill_n(strip_a.data(), longest, immediate);
  if (!has_b) std::fill_n(strip_b.data(), longest, immediate);

  const AluKernel<T> kernel = kernel_of<T>(alu);
  const auto compute_one = [&](Source a, Source b, Target output, int count) {
    const T* const left = has_a ? strip_a.read(a, count) : strip_a.data();
    const T* const right = has_b ? strip_b.read(b, count) : strip_b.data();
    T* const results = strip_output.room_for(output);
    if constexpr (std::is_integral_v<T>) {
      kernel(left, right, results, count);
      if (alu.wrap) wrap(results, count, output.type);
    } else if (kernel == nullptr) {
      for (int i = 0; i < count; ++i) {
        results[i] = static_cast<T>(real_function(alu.function, left[i]));
      }
    } else {
      kernel(left, right, results, count);
    }
    narrow(results, count, output);
  };
  for_each_strip(memory, alu.shape, has_a ? &alu.a : kUnread, has_b ? &alu.b : kUnread, alu.output,
                 compute_one);
}

}  // namespace

template <class T>
AluKernel<T> alu_kernel(AluOp op) {
  if constexpr (std::is_integral_v<T>) {
    return integer_kernel<T>(op);
  } else {
    return float_kernel<T>(op);
  }
}

template AluKernel<std::int32_t> alu_kernel(AluOp);
template AluKernel<std::int64_t> alu_kernel(AluOp);
template AluKernel<float> alu_kernel(AluOp);
template AluKernel<double> alu_kernel(AluOp);

void execute(const Alu& alu, Memory& memory) {
  if (reads_any(alu, is_float)) {
    if (fits_float32(alu)) return compute(alu, static_cast<float>(alu.real), memory);
    compute(alu, alu.real, memory);
  } else if (reads_any(alu, is_wide_integer) || is_wide_integer(alu.output.type)) {
    compute<std::int64_t>(alu, alu.value, memory);
  } else {
    compute(alu, alu.value, memory);
  }
}

}  // namespace mlasim::datapath
