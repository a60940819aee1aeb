#pragma once

#include <optional>

#include "isa/lower/box.hpp"
#include "kernels/core/tensor.hpp"
#include "kernels/graph/operators/llm/llm.hpp"

namespace mlasim::lowering {

/// The constant matrix of an llm.linear.
///
/// A *panel* of it is a box whose columns are outputs and whose channels are inputs. Its chunk
/// holds its weights row by row, then its steps, and then its scales if it finishes the sums.
struct Linear : operators::MatrixForm {
  Tensor weights;
  std::optional<Tensor> scales;
  std::optional<Tensor> steps;
  /// The value that has the weights in DRAM already, for an embedding that is tied to them.
  std::optional<std::uint32_t> tied;

  struct Chunk {
    std::int64_t steps = 0;   ///< Where they begin.
    std::int64_t scales = 0;  ///< The same.
    std::int64_t bytes = 0;
  };

  /// What the array reads its weights as.
  ElementType array_type() const { return is_scaled ? ElementType::kMxInt8 : weights.type(); }
  std::int64_t row_bytes(std::int64_t inputs) const {
    return group > 0 ? inputs / 2 : inputs * size_of(weights.type());
  }
  bool finishes(const Box& panel) const { return panel.end(kChannels) == columns; }
  Chunk chunk_of(const Box& panel) const;
  /// The panel's chunk from byte `first` on, which is its start or that of its steps.
  SharedBytes pack(const Box& panel, std::int64_t first) const;
};

}  // namespace mlasim::lowering
