#include <vector>

#include "models/datapath/execute.hpp"
#include "models/datapath/image.hpp"
#include "models/datapath/product.hpp"
#include "models/datapath/simd.hpp"
#include "models/datapath/sums.hpp"
#include "models/datapath/weights.hpp"
#include "models/datapath/wide_convolutions.hpp"

namespace mlasim::datapath {
namespace {

/// Flipping the top bit turns an int8 into a uint8 that is 128 more, and back. A value's distance
/// from a zero point that is flipped with it stays the same.
constexpr std::uint8_t flip_between(ElementType a, ElementType b) {
  return is_unsigned(a) == is_unsigned(b) ? 0 : 0x80;
}

bool sums_bytes_in_int32(const ArrayProduct& op) {
  return op.output.type == ElementType::kInt32 && size_of(op.input.type) == 1 &&
         size_of(op.weight_type) == 1;
}

/// The accumulators that an instruction writes.
class Accumulators {
 public:
  Accumulators(Memory& memory, const ArrayProduct& op)
      : layout_(image_layout_of(op.output)),
        first_(edit(memory, layout_, op.shape)),
        bias_(op.start == Start::kBias ? view(memory, op.bias, op.shape[3] * kBytes) : nullptr),
        start_(op.start),
        channels_(op.shape[3]) {}

  /// Sets each channel of `pixel` to what it starts from plus `sum_of(channel)`.
  template <class SumOf>
  void finish(Pixel pixel, SumOf sum_of) const {
    std::byte* const to = first_ + pixel.offset(layout_.strides);
    const std::int64_t channels = channels_;
    if (start_ == Start::kZero) std::memset(to, 0, channels * kBytes);
    const std::byte* const from = start_ == Start::kBias ? bias_ : to;
#pragma omp simd
    for (std::int64_t c = 0; c < channels; ++c) {
      store<std::uint32_t>(load<std::uint32_t>(from + c * kBytes) + sum_of(c), to + c * kBytes);
    }
  }

 private:
  static constexpr std::int64_t kBytes = sizeof(std::uint32_t);

  Layout layout_;
  std::byte* first_;
  const std::byte* bias_;
  Start start_;
  std::int64_t channels_;
};

/// Runs a Conv as matrix products of uint8 inputs u and int8 weights w, with a row of all the taps
/// for each pixel. With their zero points z and y,
///
///   sum (u - z)(w - y) = sum u w - sum z w - y sum (u - z).
///
/// The middle term is the product of one more row, of all z. Padding, and the channels that only
/// fill a block, are set to z too, and so add nothing.
class Convolution {
 public:
  Convolution(const Conv& conv, Memory& memory)
      : output_(memory, conv),
        input_(memory, conv.input, conv.window, conv.shape[0], conv.input_channels),
        channels_(conv.input_channels),
        tap_bytes_(round_up(channels_, Product::kInputs)),
        input_flip_(flip_between(conv.input.type, ElementType::kUint8)),
        input_zero_(static_cast<std::uint8_t>(conv.input_zero_point ^ input_flip_)) {
    product_.depth = input_.taps() * tap_bytes_;
    product_.blocks = ceil_div(conv.shape[3], Product::kOutputs);
    const std::int64_t outputs = product_.blocks * Product::kOutputs;
    product_.weights = array_ordered_bytes(conv, memory);
    product_.weight_flip = flip_between(conv.weight_type, ElementType::kInt8);
    weight_zero_ = static_cast<std::int8_t>(conv.weight_zero_point ^ product_.weight_flip);

    thread_local std::vector<std::byte> rows;
    thread_local std::vector<std::byte> sums;
    const std::int64_t pixels = std::int64_t{conv.shape[0]} * conv.shape[1] * conv.shape[2];
    const std::int64_t most_rows = 1 + std::min(pixels, kPanelPixels);
    rows_ = scratch<std::uint8_t>(rows, most_rows * product_.depth);
    sums_ = scratch<std::uint32_t>(sums, most_rows * outputs);
    if (input_zero_ == 0) {
      std::fill_n(sums_, outputs, 0);
      first_row_ = 1;
    } else {
      std::memset(rows_, input_zero_, product_.depth);
    }
  }

  void add(Pixel pixel) {
    pixels_[count_++] = pixel;
    if (count_ == kPanelPixels) flush();
  }

  void flush() {
    if (count_ == 0) return;
    vectorized([this] {
      for (std::int64_t i = 1; i <= count_; ++i) gather(pixels_[i - 1], row(i));
    });
    product_.inputs = row(first_row_);
    product_.sums = sums(first_row_);
    product_.rows = 1 + count_ - first_row_;
    multiply(product_);
    vectorized([this] {
      for (std::int64_t i = 1; i <= count_; ++i) {
        const std::uint32_t last_term = weight_zero_ == 0 ? 0 : weight_zero_ * centred_sum(row(i));
        output_.finish(pixels_[i - 1], [=, own = sums(i), of_zero = sums(0)](std::int64_t channel) {
          return own[channel] - of_zero[channel] - last_term;
        });
      }
    });
    first_row_ = 1;
    count_ = 0;
  }

 private:
  /// Pixels in one product: few enough that their rows and sums stay in the host's cache.
  static constexpr std::int64_t kPanelPixels = 18;

  /// Row 0 is that of z, and the pixels' follow.
  std::uint8_t* row(std::int64_t index) const { return rows_ + index * product_.depth; }
  std::uint32_t* sums(std::int64_t index) const {
    return sums_ + index * product_.blocks * Product::kOutputs;
  }

  void gather(Pixel pixel, std::uint8_t* to) const {
    const std::uint8_t flip = input_flip_;
    const std::int64_t depth = product_.depth;
    const std::int64_t tap_bytes = tap_bytes_;
    // A colour image has many taps of three bytes, which a copy of known size moves without a loop.
    if (channels_ == 3) {
      std::memset(to, input_zero_ ^ flip, depth);
      input_.for_each_tap(pixel, [=](std::int64_t tap, const std::byte* channels) {
        std::memcpy(to + tap * tap_bytes, channels, 3);
      });
      return copy_flipped(to, depth, flip, to);
    }
    if (channels_ < tap_bytes || input_.meets_padding(pixel)) std::memset(to, input_zero_, depth);
    input_.for_each_tap(pixel, [=, size = channels_](std::int64_t tap, const std::byte* channels) {
      copy_flipped(reinterpret_cast<const std::uint8_t*>(channels), size, flip,
                   to + tap * tap_bytes);
    });
  }

  static void copy_flipped(const std::uint8_t* from, std::int64_t size, std::uint8_t flip,
                           std::uint8_t* to) {
#pragma omp simd
    for (std::int64_t i = 0; i < size; ++i) to[i] = from[i] ^ flip;
  }

  std::uint32_t centred_sum(const std::uint8_t* inputs) const {
    std::uint32_t sum = 0;
    for (std::int64_t k = 0; k < product_.depth; ++k) sum += inputs[k] - input_zero_;
    return sum;
  }

  Accumulators output_;
  WindowedInput input_;
  std::int64_t channels_;
  std::int64_t tap_bytes_;
  std::uint8_t input_flip_;
  std::uint8_t input_zero_;
  std::int8_t weight_zero_ = 0;
  Product product_;
  std::uint8_t* rows_ = nullptr;
  std::uint32_t* sums_ = nullptr;
  std::int64_t first_row_ = 0;  ///< 1 once the sums of row 0 are known.
  std::array<Pixel, kPanelPixels> pixels_;
  std::int64_t count_ = 0;
};

/// The same for 16-bit inputs, each as two rows: those of its low bytes and of its high ones. As
/// u = 256 h + l, sum u w = 256 sum h w + sum l w.
class SplitConvolution {
 public:
  /// Neither half of a sum may wrap.
  static bool takes(const Conv& conv) {
    const std::int64_t depth = conv.window.taps() * round_up(conv.input_channels, Product::kInputs);
    return !is_float(conv.input.type) && size_of(conv.input.type) == 2 &&
           size_of(conv.weight_type) == 1 && depth * 255 * 128 <= IntegerRange{}.max;
  }

  SplitConvolution(const Conv& conv, Memory& memory)
      : output_(memory, conv),
        input_(memory, conv.input, conv.window, conv.shape[0], conv.input_channels),
        channels_(conv.input_channels),
        tap_size_(round_up(channels_, Product::kInputs)),
        outputs_(round_up(conv.shape[3], Product::kOutputs)),
        input_flip_(is_unsigned(conv.input.type) ? 0 : 0x8000),
        input_zero_(static_cast<std::uint16_t>(conv.input_zero_point)) {
    product_.depth = input_.taps() * tap_size_;
    product_.blocks = outputs_ / Product::kOutputs;
    product_.weights = array_ordered_bytes(conv, memory);
    product_.weight_flip = flip_between(conv.weight_type, ElementType::kInt8);
    weight_zero_ = static_cast<std::int8_t>(conv.weight_zero_point ^ product_.weight_flip);

    thread_local std::array<std::vector<std::byte>, 4> buffers;
    gathered_ = scratch<std::uint16_t>(buffers[0], product_.depth);
    rows_ = scratch<std::uint8_t>(buffers[1], 2 * (1 + kPanelPixels) * product_.depth);
    halves_ = scratch<std::uint32_t>(buffers[2], 2 * (1 + kPanelPixels) * outputs_);
    sums_ = scratch<std::int64_t>(buffers[3], outputs_);
    clear_gathered();
    split_into(0);
  }

  void add(Pixel pixel) {
    clear_gathered();
    input_.for_each_tap(pixel, [&](std::int64_t tap, const std::byte* values) {
      std::memcpy(gathered_ + tap * tap_size_, values, 2 * channels_);
    });
    pixels_[count_] = pixel;
    last_terms_[count_] = weight_zero_ * split_into(count_ + 1);
    if (++count_ == kPanelPixels) flush();
  }

  void flush() {
    if (count_ == 0) return;
    product_.inputs = rows_ + 2 * first_pair_ * product_.depth;
    product_.sums = halves_ + 2 * first_pair_ * outputs_;
    product_.rows = 2 * (1 + count_ - first_pair_);
    multiply(product_);
    for (std::int64_t i = 0; i < count_; ++i) {
      output_.start(pixels_[i], sums_);
      vectorized([sums = sums_, outputs = outputs_, of_zero = halves_,
                  own = halves_ + 2 * (i + 1) * outputs_, last_term = last_terms_[i]] {
#pragma omp simd
        for (std::int64_t o = 0; o < outputs; ++o) {
          const std::int64_t low = static_cast<std::int32_t>(own[o] - of_zero[o]);
          const std::int64_t high =
              static_cast<std::int32_t>(own[outputs + o] - of_zero[outputs + o]);
          sums[o] = static_cast<std::int64_t>(static_cast<std::uint64_t>(sums[o]) +
                                              (256 * high + low - last_term));
        }
      });
      output_.finish(pixels_[i], sums_);
    }
    first_pair_ = 1;
    count_ = 0;
  }

 private:
  static constexpr std::int64_t kPanelPixels = 12;

  void clear_gathered() const {
    vectorized([values = gathered_, depth = product_.depth, zero = input_zero_] {
      std::fill_n(values, depth, zero);
    });
  }

  /// Makes a pair of rows of what was gathered, and returns its sum of (u - z). Pair 0 is z's.
  std::int64_t split_into(std::int64_t pair) const {
    return vectorized([values = gathered_, depth = product_.depth, flip = input_flip_,
                       low = rows_ + 2 * pair * product_.depth, zero = input_zero_ ^ input_flip_] {
      std::int64_t sum = 0;
#pragma omp simd reduction(+ : sum)
      for (std::int64_t k = 0; k < depth; ++k) {
        const std::uint16_t value = values[k] ^ flip;
        low[k] = static_cast<std::uint8_t>(value);
        low[depth + k] = static_cast<std::uint8_t>(value >> 8);
        sum += value;
      }
      return sum - depth * zero;
    });
  }

  Sums<std::int64_t> output_;
  WindowedInput input_;
  std::int64_t channels_;
  std::int64_t tap_size_;
  std::int64_t outputs_;
  std::uint16_t input_flip_;
  std::uint16_t input_zero_;  ///< As it is stored.
  std::int8_t weight_zero_ = 0;
  Product product_;
  std::uint16_t* gathered_ = nullptr;
  std::uint8_t* rows_ = nullptr;
  std::uint32_t* halves_ = nullptr;
  std::int64_t* sums_ = nullptr;
  std::int64_t first_pair_ = 0;  ///< 1 once the sums of z's rows are known.
  std::array<Pixel, kPanelPixels> pixels_;
  std::array<std::int64_t, kPanelPixels> last_terms_{};
  std::int64_t count_ = 0;
};

/// Gives a byte's distance from its zero point.
class Centre {
 public:
  Centre(ElementType type, std::int16_t zero_point)
      : flip_(flip_between(type, ElementType::kUint8)),
        zero_(static_cast<std::uint8_t>(zero_point ^ flip_)) {}

  std::int16_t operator()(std::byte value) const {
    return static_cast<std::int16_t>((static_cast<std::uint8_t>(value) ^ flip_) - zero_);
  }

 private:
  std::uint8_t flip_;
  std::uint8_t zero_;
};

}  // namespace

void execute(const Conv& conv, Memory& memory) {
  if (sums_bytes_in_int32(conv)) return run_panels<Convolution>(conv, memory);
  if (SplitConvolution::takes(conv)) return run_panels<SplitConvolution>(conv, memory);
  convolve_wide(conv, memory);
}

void execute(const Depthwise& depthwise, Memory& memory) {
  if (!sums_bytes_in_int32(depthwise)) return convolve_wide(depthwise, memory);
  const std::int64_t channels = depthwise.shape[3];
  const std::uint32_t multiplier = depthwise.multiplier;
  const Accumulators output(memory, depthwise);
  const WindowedInput input(memory, depthwise.input, depthwise.window, depthwise.shape[0],
                            depthwise.shape[3] / multiplier);
  const std::byte* const weights = weights_by_tap(depthwise, memory).first;
  const Centre centre_input(depthwise.input.type, depthwise.input_zero_point);
  const Centre centre_weight(depthwise.weight_type, depthwise.weight_zero_point);

  thread_local std::vector<std::byte> sums_buffer;
  thread_local std::vector<std::byte> repeats_buffer;
  auto* const sums = scratch<std::uint32_t>(sums_buffer, channels);
  auto* const repeats = scratch<std::byte>(repeats_buffer, channels);
  vectorized([=] {
    for_each_pixel(depthwise.shape, [=](Pixel pixel) {
      std::fill_n(sums, channels, 0);
      input.for_each_tap(pixel, [=](std::int64_t tap, const std::byte* values) {
        if (multiplier > 1) {
          for (std::uint32_t c = 0; c < channels; ++c) repeats[c] = values[c / multiplier];
          values = repeats;
        }
        const std::byte* const tap_weights = weights + tap * channels;
#pragma omp simd
        for (std::int64_t c = 0; c < channels; ++c) {
          sums[c] += centre_input(values[c]) * centre_weight(tap_weights[c]);
        }
      });
      output.finish(pixel, [sums](std::int64_t channel) { return sums[channel]; });
    });
  });
}

}  // namespace mlasim::datapath
