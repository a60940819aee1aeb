#pragma once

#include <cstdint>
#include <vector>

#include "isa/lower/kernel.hpp"

namespace mlasim::lowering {

/// The constants that one step of a kernel needs, stored together so that one transfer brings them:
/// weights first, then the bias if the step starts its sums, then what the recipe reads if it
/// finishes them.
struct ChunkLayout {
  ChunkLayout(const Kernel& kernel, std::int64_t channels, const Box& part);

  /// For any part of that size.
  static std::int64_t most_bytes(const Kernel& kernel, std::int64_t channels, const Index& part);

  std::int64_t bias = 0;
  std::vector<std::int64_t> step_data;          ///< Empty unless the step finishes its sums.
  std::map<std::size_t, std::int64_t> carried;  ///< By input.
  std::int64_t bytes = 0;
};

/// For the channels of `block`.
SharedBytes pack_chunk(const Kernel& kernel, const Box& block, const Box& part);

}  // namespace mlasim::lowering
