#pragma once

// What a vector unit does. Integers are worked on in 32 bits, or in 64 if an operand is a wide
// integer. A float result is rounded as by round_to(), so it has only one NaN.

#include "isa/program/operands.hpp"
#include "kernels/core/real_math.hpp"
#include "kernels/core/rounding.hpp"

namespace mlasim {

/// The fields that rescale and convert share. A result is rounded, then given its zero point, then
/// clamped to [min, max] and to its type.
struct Scaling {
  static constexpr std::int64_t kFactorBytes = 8;

  Extents shape{1, 1, 1, 1};
  Operand input;
  Operand output;
  Rounding rounding = Rounding::kSingle;
  std::int32_t input_zero_point = 0;
  std::int32_t output_zero_point = 0;
  std::int32_t min = IntegerRange{}.min;
  std::int32_t max = IntegerRange{}.max;
  bool per_channel = false;
  LocalAddress factors;

  static void fields(auto& self, auto&& field) {
    field("shape", self.shape, "elements along each axis; the last is the channel");
    field("input", self.input, "the values to scale");
    field("output", self.output, "the results");
    field("rounding", self.rounding, "how a result becomes an integer");
    field("input_zero_point", self.input_zero_point, "taken from the input first");
    field("output_zero_point", self.output_zero_point, "added after rounding");
    field("min", self.min, "the least result");
    field("max", self.max, "the greatest result");
    field("per_channel", self.per_channel, "take the factor from memory, not from this word");
    field("factors", self.factors, "8 bytes for each channel");
  }
  bool operator==(const Scaling&) const = default;
};

struct Rescale : Scaling {
  static constexpr auto kName = "rescale";
  static constexpr auto kUnit = UnitKind::kVector;
  static constexpr auto kHelp =
      "Scales integers: x = (input - zero point) << left_shift, wrapping at 32 bits or, for a "
      "wide input, at 64; then x * multiplier / 2^shift. A channel's factor is an int32 "
      "multiplier, then an int32 shift, which "
      "is clamped to 0..62.";

  std::uint8_t left_shift = 0;
  std::int32_t multiplier = 1;
  std::uint8_t shift = 0;

  static void fields(auto& self, auto&& field) {
    Scaling::fields(self, field);
    field("left_shift", self.left_shift, "0 to 31");
    field("multiplier", self.multiplier, "unless per_channel");
    field("shift", self.shift, "0 to 62, unless per_channel");
  }
  bool operator==(const Rescale&) const = default;
};

struct Convert : Scaling {
  static constexpr auto kName = "convert";
  static constexpr auto kUnit = UnitKind::kVector;
  static constexpr auto kHelp =
      "Scales in floating point, between any types: (input - zero point) times, or "
      "over, the factor, in float64, then rounded to `precision`. As an integer, NaN counts as 0. "
      "A float output takes no zero point and no clamp. A channel's factor is a float64.";

  ElementType precision = ElementType::kFloat32;
  bool divide = false;
  double factor = 1;

  static void fields(auto& self, auto&& field) {
    Scaling::fields(self, field);
    field("precision", self.precision, "float32 or float64");
    field("divide", self.divide, "divide by the factor");
    field("factor", self.factor, "unless per_channel");
  }
  bool operator==(const Convert&) const = default;
};

/// Integer results wrap at the width that is worked in, which is 64 bits in the sequencer. A shift
/// count is clamped to 0..width - 1, or to 0..62 for kRoundShiftRight. Of floats, kMin and kMax are
/// real_minimum() and real_maximum().
enum class AluOp : std::uint8_t {
  kAdd,
  kSub,
  kMul,
  kMin,
  kMax,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,       ///< Arithmetic.
  kEqual,            ///< 1 or 0.
  kLess,             ///< 1 or 0.
  kRoundShiftRight,  ///< Ties away from zero. This and those below are the vector unit's alone.
  kMulHigh,          ///< multiply_high().
  kDivide,           ///< divide_to_nearest(); 0 unless b is positive.
  kLeadingZeros,     ///< Of a's 32 bits.
  kNotEqual,         ///< 1 or 0.
  kLessEqual,        ///< 1 or 0.
  kQuotient,         ///< Integers round toward zero, and give 0 if b is 0.
  kRemainder,        ///< Has a's sign. Integers give 0 if b is 0.
  kMinNumber,        ///< NaN only if both are.
  kMaxNumber,
  kPower,     ///< A negative power of an integer is 0, unless that is 1 or -1.
  kMove,      ///< a, in the output's type.
  kFunction,  ///< The instruction's function of a, which is a float.
};
constexpr auto names(AluOp /*tag*/) {
  return std::array{"add",
                    "sub",
                    "mul",
                    "min",
                    "max",
                    "and",
                    "or",
                    "xor",
                    "shift-left",
                    "shift-right",
                    "equal",
                    "less",
                    "round-shift-right",
                    "mul-high",
                    "divide",
                    "leading-zeros",
                    "not-equal",
                    "less-equal",
                    "quotient",
                    "remainder",
                    "min-number",
                    "max-number",
                    "power",
                    "move",
                    "function"};
}

constexpr bool is_unary(AluOp op) {
  return op == AluOp::kLeadingZeros || op == AluOp::kMove || op == AluOp::kFunction;
}

/// Which of an ALU's operands is replaced by the immediate.
enum class Immediate : std::uint8_t { kNone, kA, kB };
constexpr auto names(Immediate /*tag*/) { return std::array{"none", "a", "b"}; }

struct Alu {
  static constexpr auto kName = "alu";
  static constexpr auto kUnit = UnitKind::kVector;
  static constexpr auto kHelp =
      "output = a op b, on two integers, or on two floats in float64. An integer saturates to the "
      "output's type, unless it wraps. A float is rounded to it with ties to even, and as an "
      "integer "
      "it saturates, with NaN as 0. A bool output is whether the result is not 0.";

  AluOp op = AluOp::kAdd;
  Extents shape{1, 1, 1, 1};
  Operand a;
  Operand b;
  Operand output;
  Immediate immediate = Immediate::kNone;
  std::int32_t value = 0;
  double real = 0;
  bool wrap = false;
  RealFunction function = RealFunction::kAbs;

  static void fields(auto& self, auto&& field) {
    field("op", self.op, "the operation");
    field("shape", self.shape, "elements along each axis");
    field("a", self.a, "the first operand");
    field("b", self.b, "the second");
    field("output", self.output, "the results");
    field("immediate", self.immediate, "the operand that is not read, but replaced by the value");
    field("value", self.value, "the immediate");
    field("real", self.real, "the immediate, if the operand that is read is a float");
    field("wrap", self.wrap, "keep an integer result's low bits, and do not saturate");
    field("function", self.function, "for op function");
  }
  bool operator==(const Alu&) const = default;
};

struct Table {
  static constexpr auto kName = "table";
  static constexpr auto kUnit = UnitKind::kVector;
  static constexpr auto kHelp =
      "output = entries[index], for the input as index, plus 128 if it is int8, clamped to the "
      "table.";
  static constexpr std::int64_t kEntries = 256;

  Extents shape{1, 1, 1, 1};
  Operand input;
  Operand output;
  LocalAddress entries;
  std::uint32_t count = kEntries;

  static void fields(auto& self, auto&& field) {
    field("shape", self.shape, "elements along each axis");
    field("input", self.input, "of any integer type");
    field("output", self.output, "of any type");
    field("entries", self.entries, "values of the output's type");
    field("count", self.count, "how many entries there are");
  }
  bool operator==(const Table&) const = default;
};

enum class Reduction : std::uint8_t { kSum, kMax, kMin, kProduct, kMaxNumber, kMinNumber };
constexpr auto names(Reduction /*tag*/) {
  return std::array{"sum", "max", "min", "product", "max-number", "min-number"};
}

struct Reduce {
  static constexpr auto kName = "reduce";
  static constexpr auto kUnit = UnitKind::kVector;
  static constexpr auto kHelp =
      "Combines elements along the last axis. Integers saturate to the output's type. Floats are "
      "taken in ascending order into one float32, or float64 for that input.";

  Reduction op = Reduction::kSum;
  Extents shape{1, 1, 1, 1};
  Operand input;
  Operand output;
  bool accumulate = false;

  static void fields(auto& self, auto&& field) {
    field("op", self.op, "how to combine; a sum wraps");
    field("shape", self.shape, "the input's; the output's last extent is 1");
    field("input", self.input, "the values");
    field("output", self.output, "the results");
    field("accumulate", self.accumulate, "include what the output holds");
  }
  bool operator==(const Reduce&) const = default;
};

struct Pool {
  static constexpr auto kName = "pool";
  static constexpr auto kUnit = UnitKind::kVector;
  static constexpr auto kHelp =
      "Combines each channel over a window, row by row, as reduce does. Channels are contiguous in "
      "the input and the output.";

  Reduction op = Reduction::kSum;
  Extents shape{1, 1, 1, 1};
  Operand input;
  Operand output;
  Window window;
  std::int32_t pad_value = 0;
  bool accumulate = false;
  bool skip_padding = false;

  static void fields(auto& self, auto&& field) {
    field("op", self.op, "how to combine; a sum wraps");
    field("shape", self.shape, "the output's batch, rows, columns and channels");
    field("input", self.input, "the values");
    field("output", self.output, "the results");
    field("window", self.window, "the window's geometry");
    field("pad_value", self.pad_value, "what a tap outside the input reads as, unless skipped");
    field("accumulate", self.accumulate, "include what the output holds");
    field("skip_padding", self.skip_padding, "leave out the taps outside the input");
  }
  bool operator==(const Pool&) const = default;
};

}  // namespace mlasim
