#pragma once

#include <type_traits>

#include "isa/program/array_instructions.hpp"
#include "models/datapath/image.hpp"
#include "models/datapath/strip.hpp"

namespace mlasim::datapath {

/// T, but unsigned if it is an integer, so that its arithmetic wraps.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                             std::type_identity<T>>::type;

/// The accumulators that an instruction writes, a pixel at a time.
template <class T>
class Sums {
 public:
  Sums(Memory& memory, const ArrayProduct& op)
      : op_(op),
        layout_(image_layout_of(op.output)),
        first_(edit(memory, layout_, op.shape)),
        channels_(static_cast<int>(op.shape[3])),
        bias_(op.start == Start::kBias
                  ? view(memory, op.bias, std::int64_t{channels_} * layout_.element_bytes)
                  : nullptr) {}

  void start(Pixel pixel, T* sums) const {
    if (op_.start == Start::kZero) return static_cast<void>(std::fill_n(sums, channels_, T{}));
    const std::byte* const from = op_.start == Start::kBias ? bias_ : at(pixel);
    widen({from, layout_.element_bytes, op_.output.type}, channels_, sums);
  }

  void finish(Pixel pixel, T* sums) const {
    if constexpr (std::is_integral_v<T>) wrap(sums, channels_, op_.output.type);
    narrow(sums, channels_, {at(pixel), layout_.element_bytes, op_.output.type});
  }

 private:
  std::byte* at(Pixel pixel) const { return first_ + pixel.offset(layout_.strides); }

  const ArrayProduct& op_;
  Layout layout_;
  std::byte* first_;
  int channels_;
  const std::byte* bias_;
};

/// Runs a conv through a class that takes pixels in by add(), and ends the last ones in flush().
template <class Panels>
void run_panels(const Conv& conv, Memory& memory) {
  Panels panels(conv, memory);
  for_each_pixel(conv.shape, [&](Pixel pixel) { panels.add(pixel); });
  panels.flush();
}

}  // namespace mlasim::datapath
