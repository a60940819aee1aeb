// Both operands are widened to the type of the sums. Each sum takes its terms one at a time and in
// order, so the lanes of a host register hold different output channels.

#include "models/datapath/wide_convolutions.hpp"

#include <bit>

#include "models/datapath/simd.hpp"
#include "models/datapath/sums.hpp"
#include "models/datapath/weights.hpp"

namespace mlasim::datapath {
namespace {

constexpr std::int64_t kOutputs = Conv::kOutputBlock;
constexpr std::int64_t kInputs = Conv::kInputBlock;

/// Reads `count` values, less their zero point if they are integers.
template <class T>
void read_centred(Source source, std::int64_t count, std::int16_t zero_point, T* into) {
  widen(source, static_cast<int>(count), into);
  if constexpr (std::is_integral_v<T>) {
    if (zero_point == 0) return;
    vectorized([=] {
#pragma omp simd
      for (std::int64_t i = 0; i < count; ++i) {
        into[i] = static_cast<T>(Wrapping<T>(into[i]) - zero_point);
      }
    });
  }
}

/// A conv's weights less their zero point, as [output / kOutputs][tap][input][output % kOutputs].
template <class T>
class WideWeights {
 public:
  WideWeights(const Conv& conv, Memory& memory)
      : conv_(conv),
        stored_(unpacked_weights(conv, conv.stored_weights(), memory)),
        outputs_(conv.shape[3]),
        depth_(conv.window.taps() * conv.input_channels) {
    thread_local std::vector<std::byte> buffer;
    // A tap's last group of inputs is written whole, so it may run past the end.
    values_ = scratch<T>(buffer, round_up(outputs_, kOutputs) * depth_ + kOutputs * kInputs);
    if (conv.weight_order == WeightOrder::kArray) {
      read_array_order();
      return;
    }
    std::fill_n(block(round_up(outputs_, kOutputs) - kOutputs), kOutputs * depth_, T{});
    conv.weight_order == WeightOrder::kByOutput ? read_by_output() : read_by_input();
  }

  /// Those of the block that begins at `output`.
  T* block(std::int64_t output) const { return values_ + output * depth_; }

 private:
  const T* read(std::int64_t first, int count) {
    read_centred(stored_.from(first), count, conv_.weight_zero_point, strip_.data());
    return strip_.data();
  }

  void read_array_order() {
    const std::int64_t inputs = conv_.input_channels;
    const std::int64_t each_tap = round_up(inputs, kInputs) * kOutputs;
    for (std::int64_t tap = 0; tap < ceil_div(outputs_, kOutputs) * conv_.window.taps(); ++tap) {
      for_each_strip(each_tap, [&](std::int64_t start, int count) {
        transpose_groups(read(tap * each_tap + start, count), count,
                         values_ + tap * inputs * kOutputs + start);
      });
    }
  }

  /// From [kOutputs][kInputs] to [kInputs][kOutputs].
  static void transpose_groups(const T* groups, std::int64_t count, T* into) {
    vectorized([=] {
      for (std::int64_t at = 0; at < count; at += kOutputs * kInputs) {
#pragma omp simd
        for (std::int64_t o = 0; o < kOutputs; ++o) {
#pragma GCC unroll 4
          for (std::int64_t i = 0; i < kInputs; ++i) {
            into[at + i * kOutputs + o] = groups[at + o * kInputs + i];
          }
        }
      }
    });
  }

  void read_by_output() {
    for (std::int64_t o = 0; o < outputs_; ++o) {
      for_each_strip(depth_, [&](std::int64_t start, int count) {
        const T* const from = read(o * depth_ + start, count);
        T* const to = block(o - o % kOutputs) + start * kOutputs + o % kOutputs;
        for (int k = 0; k < count; ++k) to[k * kOutputs] = from[k];
      });
    }
  }

  void read_by_input() {
    for (std::int64_t k = 0; k < depth_; ++k) {
      for_each_strip(outputs_, [&](std::int64_t start, int count) {
        const T* const from = read(k * outputs_ + start, count);
        std::int64_t o = 0;
        for (; o + kOutputs <= count; o += kOutputs) {
          std::memcpy(block(start + o) + k * kOutputs, from + o, kOutputs * sizeof(T));
        }
        if (o < count) std::copy(from + o, from + count, block(start + o) + k * kOutputs);
      });
    }
  }

  Strip<T> strip_;
  const Conv& conv_;
  Source stored_;
  std::int64_t outputs_;
  std::int64_t depth_;
  T* values_ = nullptr;
};

/// Pixels that share each load of weights. Their sums are independent, which hides their latency.
constexpr std::size_t kGroup = 6;

/// sums[r][o] += inputs[r][k] x weights[k][o], for each k below `depth` and o of one block.
template <class T>
struct GroupProduct {
  std::array<const T*, kGroup> inputs{};
  std::array<T*, kGroup> sums{};
  const T* weights = nullptr;
  std::int64_t depth = 0;

  template <int kRegisterBytes>
  void run_with() const {
    using Vector [[gnu::vector_size(kRegisterBytes), gnu::may_alias]] = Wrapping<T>;
    for (std::int64_t o = 0; o < kOutputs; o += kRegisterBytes / sizeof(T)) {
      Vector totals[kGroup];
#pragma GCC unroll 8
      for (std::size_t r = 0; r < kGroup; ++r) totals[r] = *reinterpret_cast<Vector*>(sums[r] + o);
      for (std::int64_t k = 0; k < depth; ++k) {
        const Vector weight = *reinterpret_cast<const Vector*>(weights + k * kOutputs + o);
#pragma GCC unroll 8
        for (std::size_t r = 0; r < kGroup; ++r) totals[r] += weight * Wrapping<T>(inputs[r][k]);
      }
#pragma GCC unroll 8
      for (std::size_t r = 0; r < kGroup; ++r) *reinterpret_cast<Vector*>(sums[r] + o) = totals[r];
    }
  }

  void run() const {
#ifdef __x86_64__
    const SimdLevel level = simd_level();
    if (level == SimdLevel::kAvx512Vnni) return with_avx512([this] { run_with<64>(); });
    if (level == SimdLevel::kAvx2) return with_avx2([this] { run_with<32>(); });
#endif
    run_with<16>();
  }
};

/// Gathers a panel of pixels, each as a row of all its taps. Padding cannot be a row of zeros, as
/// zero times infinity is NaN, so each run of taps is multiplied only for the pixels that have it.
template <class T>
class WideConvolution {
 public:
  WideConvolution(const Conv& conv, Memory& memory)
      : weights_(conv, memory),
        conv_(conv),
        output_(memory, conv),
        input_(memory, conv.input, conv.window, conv.shape[0], conv.input_channels),
        depth_(input_.taps() * conv.input_channels),
        outputs_(round_up(conv.shape[3], kOutputs)) {
    thread_local std::array<std::vector<std::byte>, 4> buffers;
    const std::int64_t pixels = std::min(outer_count(conv.shape), kPanelPixels);
    gathered_ =
        contiguous(scratch<std::byte>(buffers[0], depth_ * sizeof(std::int64_t)), conv.input.type);
    rows_ = scratch<T>(buffers[1], pixels * depth_);
    sums_ = scratch<T>(buffers[2], (pixels + 1) * outputs_);
    pixels_with_ = scratch<std::uint32_t>(buffers[3], input_.taps());
    std::fill_n(sums_, (pixels + 1) * outputs_, T{});
    std::fill_n(pixels_with_, input_.taps(), 0);
    spare_sums_ = sums_ + pixels * outputs_;
  }

  void add(Pixel pixel) {
    const std::int64_t channels = conv_.input_channels;
    input_.for_each_tap(pixel, [&](std::int64_t tap, const std::byte* values) {
      std::memcpy(gathered_.at(tap * channels), values, channels * gathered_.step);
      pixels_with_[tap] |= 1U << count_;
    });
    read_centred({gathered_.first, gathered_.step, gathered_.type}, depth_, conv_.input_zero_point,
                 rows_ + count_ * depth_);
    output_.start(pixel, sums_ + count_ * outputs_);
    pixels_[count_++] = pixel;
    if (count_ == kPanelPixels) flush();
  }

  void flush() {
    const std::int64_t taps = input_.taps();
    for (std::int64_t tap = 0, end = 0; tap < taps; tap = end) {
      while (end < taps && pixels_with_[end] == pixels_with_[tap]) ++end;
      multiply(pixels_with_[tap], tap * conv_.input_channels, (end - tap) * conv_.input_channels);
    }
    for (std::int64_t i = 0; i < count_; ++i) output_.finish(pixels_[i], sums_ + i * outputs_);
    std::fill_n(pixels_with_, taps, 0);
    count_ = 0;
  }

 private:
  static constexpr std::int64_t kPanelPixels = 4 * kGroup;

  void multiply(std::uint32_t pixels, std::int64_t first, std::int64_t depth) const {
    for (std::int64_t o = 0; o < outputs_; o += kOutputs) {
      GroupProduct<T> product{.weights = weights_.block(o) + first * kOutputs, .depth = depth};
      for (std::uint32_t left = pixels; left != 0; product.run()) {
        const int leader = std::countr_zero(left);
        for (std::size_t r = 0; r < kGroup; ++r, left &= left - 1) {
          const int pixel = left != 0 ? std::countr_zero(left) : leader;
          product.inputs[r] = rows_ + pixel * depth_ + first;
          product.sums[r] = left != 0 ? sums_ + pixel * outputs_ + o : spare_sums_;
        }
      }
    }
  }

  WideWeights<T> weights_;
  const Conv& conv_;
  Sums<T> output_;
  WindowedInput input_;
  std::int64_t depth_;
  std::int64_t outputs_;
  Target gathered_{};
  T* rows_ = nullptr;
  T* sums_ = nullptr;
  T* spare_sums_ = nullptr;               ///< For the places that a group has left over.
  std::uint32_t* pixels_with_ = nullptr;  ///< For each tap, a bit for each pixel that has it.
  std::array<Pixel, kPanelPixels> pixels_;
  std::int64_t count_ = 0;
};

template <class T>
void depthwise_as(const Depthwise& depthwise, Memory& memory) {
  const std::int64_t channels = depthwise.shape[3];
  const std::int64_t multiplier = depthwise.multiplier;
  const Sums<T> output(memory, depthwise);
  const WindowedInput input(memory, depthwise.input, depthwise.window, depthwise.shape[0],
                            depthwise.shape[3] / depthwise.multiplier);
  const std::int32_t step = size_of(depthwise.input.type);
  const std::int64_t inputs = channels / multiplier;

  thread_local std::array<std::vector<std::byte>, 3> buffers;
  T* const sums = scratch<T>(buffers[0], (2 * input.taps() + 1) * channels);
  T* const weights = sums + channels;
  T* const values = weights + input.taps() * channels;
  auto* const gathered = scratch<std::byte>(buffers[1], input.taps() * inputs * step);
  auto* const taps = scratch<std::int64_t>(buffers[2], input.taps());
  read_centred(weights_by_tap(depthwise, memory), input.taps() * channels,
               depthwise.weight_zero_point, weights);
  for_each_pixel(depthwise.shape, [&](Pixel pixel) {
    std::int64_t count = 0;
    input.for_each_tap(pixel, [&](std::int64_t tap, const std::byte* first) {
      std::memcpy(gathered + count * inputs * step, first, inputs * step);
      taps[count++] = tap;
    });
    read_centred({gathered, step, depthwise.input.type}, count * inputs, depthwise.input_zero_point,
                 values);
    for (auto i = count * channels - 1; multiplier > 1 && i > 0; --i) {
      values[i] = values[i / multiplier];
    }
    output.start(pixel, sums);
    vectorized([=] {
      for (std::int64_t i = 0; i < count; ++i) {
        const T* const tap_values = values + i * channels;
        const T* const tap_weights = weights + taps[i] * channels;
#pragma omp simd
        for (std::int64_t c = 0; c < channels; ++c) {
          sums[c] = static_cast<T>(sums[c] + Wrapping<T>(tap_values[c]) * tap_weights[c]);
        }
      }
    });
    output.finish(pixel, sums);
  });
}

/// An int32 sum of wide integers is the low half of an int64 one.
template <class Visit>
void dispatch_product(const ArrayProduct& op, Visit visit) {
  dispatch_sum(is_wide_integer(op.input.type) ? op.input.type : op.weight_type, op.output.type,
               visit);
}

}  // namespace

void convolve_wide(const Conv& conv, Memory& memory) {
  dispatch_product(conv, [&]<class T>(T) { run_panels<WideConvolution<T>>(conv, memory); });
}

void convolve_wide(const Depthwise& depthwise, Memory& memory) {
  dispatch_product(depthwise, [&]<class T>(T) { depthwise_as<T>(depthwise, memory); });
}

}  // namespace mlasim::datapath
