#pragma once

// What the MAC array does.

#include "isa/program/operands.hpp"
#include "kernels/core/rounding.hpp"

namespace mlasim {

/// What a sum starts from.
enum class Start : std::uint8_t { kZero, kBias, kOutput };
constexpr auto names(Start /*tag*/) { return std::array{"zero", "bias", "output"}; }

/// How weights lie in memory. In the array's own order, those of 4 bits lie two to a byte, the
/// first in the low half. The other orders are dense, so they suit weights that were computed.
enum class WeightOrder : std::uint8_t {
  kArray,
  kByOutput,  ///< [output channel][tap][input channel]
  kByInput,   ///< [tap][input channel][output channel]
};
constexpr auto names(WeightOrder /*tag*/) { return std::array{"array", "by-output", "by-input"}; }

/// The fields of a sum of (input - zero point) x (weight - zero point) over a window. Padding adds
/// nothing. An integer sum wraps at the output's width. A float sum goes by tap and then by
/// channel, and rounds each product and each sum to the output's type. Channels are contiguous in
/// the input and the output.
struct ArrayProduct {
  Extents shape{1, 1, 1, 1};
  Operand input;
  Operand output{ElementType::kInt32};
  Window window;
  ElementType weight_type = ElementType::kInt8;
  LocalAddress weights;
  Start start = Start::kZero;
  LocalAddress bias;
  std::int16_t input_zero_point = 0;
  std::int16_t weight_zero_point = 0;
  WeightOrder weight_order = WeightOrder::kArray;

  /// Bytes that `count` weights take.
  constexpr std::int64_t weight_bytes(std::int64_t count) const {
    const bool packed = weight_order == WeightOrder::kArray && bits_of(weight_type) == 4;
    return packed ? ceil_div(count, 2) : count * size_of(weight_type);
  }

  static void fields(auto& self, auto&& field) {
    field("shape", self.shape, "the output's batch, rows, columns and channels");
    field("input", self.input, "of any type");
    field("output", self.output, "the accumulators: int32, int48 or int64, or float32 or float64");
    field("window", self.window, "the kernel's geometry");
    field("weight_type", self.weight_type, "an integer type or a float type, as the input is");
    field("weights", self.weights, "the first weight");
    field("start", self.start, "what each sum starts from");
    field("bias", self.bias, "an accumulator for each output channel; read only if start is bias");
    field("input_zero_point", self.input_zero_point, "within the input type's range");
    field("weight_zero_point", self.weight_zero_point, "within the weight type's range");
    field("weight_order", self.weight_order, "the array's own, or a dense one");
  }
  bool operator==(const ArrayProduct&) const = default;
};

struct Conv : ArrayProduct {
  static constexpr auto kName = "conv";
  static constexpr auto kUnit = UnitKind::kArray;
  static constexpr auto kHelp =
      "Convolves over all input channels. With the default window, it is a matrix product. Weights "
      "are ordered [output channel / 16][tap][input channel / 4][output channel % 16][input "
      "channel % 4]; those that only fill a block of 16 or 4 are read and ignored.";

  static constexpr std::int64_t kOutputBlock = 16;
  static constexpr std::int64_t kInputBlock = 4;

  std::uint32_t input_channels = 1;

  static constexpr std::int64_t weight_count(std::int64_t outputs, std::int64_t taps,
                                             std::int64_t inputs) {
    return round_up(outputs, kOutputBlock) * taps * round_up(inputs, kInputBlock);
  }
  /// In this instruction's order.
  constexpr std::int64_t stored_weights() const {
    return weight_order == WeightOrder::kArray
               ? weight_count(shape[3], window.taps(), input_channels)
               : shape[3] * window.taps() * input_channels;
  }
  static void fields(auto& self, auto&& field) {
    ArrayProduct::fields(self, field);
    field("input_channels", self.input_channels, "channels summed at each tap");
  }
  bool operator==(const Conv&) const = default;
};

struct Depthwise : ArrayProduct {
  static constexpr auto kName = "depthwise";
  static constexpr auto kUnit = UnitKind::kArray;
  static constexpr auto kHelp =
      "Convolves each channel alone: output channel c reads input channel c / multiplier. Weights "
      "are ordered [tap][output channel].";

  std::uint32_t multiplier = 1;

  static void fields(auto& self, auto&& field) {
    ArrayProduct::fields(self, field);
    field("multiplier", self.multiplier, "output channels for each input channel; divides them");
  }
  bool operator==(const Depthwise&) const = default;
};

}  // namespace mlasim
