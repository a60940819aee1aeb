#pragma once

// The geometry that convolutions and pooling share.

#include "models/datapath/layout.hpp"

namespace mlasim::datapath {

struct Pixel {
  std::int64_t batch;
  std::int64_t row;
  std::int64_t column;

  std::int64_t offset(const Strides& strides) const {
    return batch * strides[0] + row * strides[1] + column * strides[2];
  }
};

template <class Visit>
void for_each_pixel(const Extents& shape, Visit visit) {
  for (std::int64_t batch = 0; batch < shape[0]; ++batch) {
    for (std::int64_t row = 0; row < shape[1]; ++row) {
      for (std::int64_t column = 0; column < shape[2]; ++column) visit(Pixel{batch, row, column});
    }
  }
}

/// An input, as a window sees it.
class WindowedInput {
 public:
  WindowedInput(Memory& memory, const Operand& input, const Window& window, std::uint32_t batch,
                std::uint32_t channels)
      : window_(window),
        layout_(image_layout_of(input)),
        first_(view(memory, layout_, {batch, window.input[0], window.input[1], channels})) {}

  std::int64_t taps() const { return std::int64_t{window_.size[0]} * window_.size[1]; }

  bool meets_padding(Pixel output) const {
    const auto leaves = [&](int axis, std::int64_t position) {
      const std::int64_t first = position * window_.stride[axis] - window_.pad[axis];
      const std::int64_t reach = (window_.size[axis] - std::int64_t{1}) * window_.dilation[axis];
      return first < 0 || first + reach >= window_.input[axis];
    };
    return leaves(0, output.row) || leaves(1, output.column);
  }

  /// Calls `visit(tap, first channel)` for the taps of `output` that are not padding, and returns
  /// how many those are.
  template <class Visit>
  std::int64_t for_each_tap(Pixel output, Visit visit) const {
    const auto [input, size, stride, dilation, pad] = window_;
    const Strides strides = layout_.strides;
    const std::byte* const first = first_;
    std::int64_t visited = 0;
    for (std::int64_t y = 0; y < size[0]; ++y) {
      const std::int64_t row = output.row * stride[0] + y * dilation[0] - pad[0];
      if (row < 0 || row >= input[0]) continue;
      for (std::int64_t x = 0; x < size[1]; ++x) {
        const std::int64_t column = output.column * stride[1] + x * dilation[1] - pad[1];
        if (column < 0 || column >= input[1]) continue;
        visit(y * size[1] + x, first + Pixel{output.batch, row, column}.offset(strides));
        ++visited;
      }
    }
    return visited;
  }

 private:
  Window window_;
  Layout layout_;
  const std::byte* first_;
};

}  // namespace mlasim::datapath
