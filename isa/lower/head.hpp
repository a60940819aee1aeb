#pragma once

#include <array>
#include <optional>

#include "isa/lower/box.hpp"
#include "isa/program/instruction.hpp"
#include "kernels/graph/parameters.hpp"

namespace mlasim::lowering {

/// The first stage of a kernel that combines many inputs into each output: a convolution, a pool or
/// a reduction over channels. Or else one that moves a row for each index of its first input.
///
/// What one output combines is a box of kernel rows, kernel columns and input channels. That may be
/// done in parts, each continuing from the sums of the one before.
struct Head {
  /// The axes of the weights, as the network has them.
  enum class Layout : std::uint8_t {
    kFilters,  ///< Output channel, row, column, input channel.
    kTaps,     ///< Row, column, output channel.
    kRows,     ///< Of matrices: output, input.
    kColumns,  ///< Of matrices: input, output.
  };

  /// A conv, depthwise, pool, reduce, gather or scatter, with no shape, window or addresses yet.
  Operation operation;
  std::array<WindowAxis, 2> window;
  /// Each group of so many output channels reads its own group of so many input channels.
  std::int64_t group_inputs = 1;
  std::int64_t group_outputs = 1;
  /// If they are constant. If not, they are the kernel's second and third inputs.
  std::optional<Tensor> weights;
  std::optional<Tensor> bias;
  Layout layout = Layout::kFilters;
  /// If not given: the input's own type; and int32 or, with no recipe, the output's type.
  std::optional<ElementType> input_type;
  std::optional<ElementType> sums_type;
  /// How many of the kernel's inputs are its own. A gather's second is its table, and a scatter's
  /// its rows.
  std::size_t inputs = 1;

  template <class Op>
  bool is() const {
    return std::holds_alternative<Op>(operation);
  }
  /// Of a conv or a depthwise.
  ArrayProduct& product();
  const ArrayProduct& product() const;

  /// Whether an instruction sums over input channels, and so cannot span groups.
  bool mixes_channels() const { return is<Conv>() || is<Reduce>(); }
  Box reduction() const { return {{}, {1, window[0].size, window[1].size, group_inputs}}; }

  /// What `part` of the outputs in `block` reads, padding included.
  Box reach(const Box& block, const Box& part) const;
  /// The weights that those take, in the frame of their layout.
  Box weights_for(const Box& block, const Box& part) const;
  /// Bytes of constant weights, in the array's order.
  std::int64_t weight_bytes(std::int64_t channels, const Index& part) const;
  void pack_weights(const Box& block, const Box& part, std::span<std::byte> into) const;

  struct Operands {
    Box input_box;  ///< The reach, without the padding.
    Operand input;
    Operand output;
    LocalAddress weights;
    LocalAddress bias;
    /// Of a gather or a scatter, from the block's first channel on.
    Address table;
    std::int64_t table_rows = 1;
  };
  Operation bind(const Box& block, const Box& part, const Operands& operands) const;
};

}  // namespace mlasim::lowering
