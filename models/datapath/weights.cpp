#include "models/datapath/weights.hpp"

#include "models/datapath/layout.hpp"
#include "models/datapath/simd.hpp"

namespace mlasim::datapath {
namespace {

constexpr std::int64_t kOutputs = Conv::kOutputBlock;
constexpr std::int64_t kInputs = Conv::kInputBlock;

/// Fills one block of the array's order from dense bytes, of which there may be too few for it.
void copy_block(const std::byte* from, std::int64_t outputs, std::int64_t output_step,
                std::int64_t inputs, std::int64_t input_step, std::byte* to) {
  if (input_step == 1 && inputs == kInputs) {
    for (std::int64_t o = 0; o < outputs; ++o) {
      std::memcpy(to + o * kInputs, from + o * output_step, kInputs);
    }
  } else if (output_step == 1 && outputs == kOutputs && inputs == kInputs) {
#pragma omp simd
    for (std::int64_t o = 0; o < kOutputs; ++o) {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < kInputs; ++i) to[o * kInputs + i] = from[i * input_step + o];
    }
  } else {
    std::memset(to, 0, kOutputs * kInputs);
    for (std::int64_t o = 0; o < outputs; ++o) {
      for (std::int64_t i = 0; i < inputs; ++i) {
        to[o * kInputs + i] = from[o * output_step + i * input_step];
      }
    }
  }
}

}  // namespace

Source unpacked_weights(const ArrayProduct& op, std::int64_t count, Memory& memory) {
  const std::int64_t size = op.weight_bytes(count);
  const std::byte* const stored = view(memory, op.weights, size);
  if (op.weight_order != WeightOrder::kArray || bits_of(op.weight_type) != 4) {
    return contiguous(stored, op.weight_type);
  }
  thread_local std::vector<std::byte> buffer;
  auto* const bytes = scratch<std::uint8_t>(buffer, 2 * size);
  // Flipping a sign bit and then taking it away extends it.
  vectorized([=, sign = op.weight_type == ElementType::kInt4 ? 8 : 0] {
#pragma omp simd
    for (std::int64_t i = 0; i < size; ++i) {
      const auto both = static_cast<std::uint8_t>(stored[i]);
      bytes[2 * i] = static_cast<std::uint8_t>(((both & 15) ^ sign) - sign);
      bytes[2 * i + 1] = static_cast<std::uint8_t>(((both >> 4) ^ sign) - sign);
    }
  });
  return contiguous(reinterpret_cast<const std::byte*>(bytes), op.weight_type);
}

const std::byte* array_ordered_bytes(const Conv& conv, Memory& memory) {
  const std::byte* const stored = unpacked_weights(conv, conv.stored_weights(), memory).first;
  if (conv.weight_order == WeightOrder::kArray) return stored;

  const std::int64_t outputs = conv.shape[3];
  const std::int64_t inputs = conv.input_channels;
  const std::int64_t taps = conv.window.taps();
  const bool by_output = conv.weight_order == WeightOrder::kByOutput;
  const std::int64_t output_step = by_output ? taps * inputs : 1;
  const std::int64_t input_step = by_output ? 1 : outputs;

  thread_local std::vector<std::byte> buffer;
  auto* const ordered = scratch<std::byte>(buffer, Conv::weight_count(outputs, taps, inputs));
  std::byte* to = ordered;
  for (std::int64_t o = 0; o < outputs; o += kOutputs) {
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      for (std::int64_t i = 0; i < inputs; i += kInputs, to += kOutputs * kInputs) {
        copy_block(stored + o * output_step + (tap * inputs + i) * input_step,
                   std::min(kOutputs, outputs - o), output_step, std::min(kInputs, inputs - i),
                   input_step, to);
      }
    }
  }
  return ordered;
}

Source weights_by_tap(const Depthwise& depthwise, Memory& memory) {
  const std::int64_t channels = depthwise.shape[3];
  const std::int64_t taps = depthwise.window.taps();
  const Source stored = unpacked_weights(depthwise, taps * channels, memory);
  if (depthwise.weight_order != WeightOrder::kByOutput) return stored;

  thread_local std::vector<std::byte> buffer;
  const Target ordered =
      contiguous(scratch<std::byte>(buffer, taps * channels * stored.step), stored.type);
  for (std::int64_t c = 0; c < channels; ++c) {
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      std::memcpy(ordered.at(tap * channels + c), stored.at(c * taps + tap), stored.step);
    }
  }
  return {ordered.first, ordered.step, ordered.type};
}

}  // namespace mlasim::datapath
