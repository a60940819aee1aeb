#include "isa/lower/linear/linear.hpp"

#include <cstring>

#include "isa/lower/arena.hpp"

namespace mlasim::lowering {

Linear::Chunk Linear::chunk_of(const Box& panel) const {
  const std::int64_t outputs = panel.extents[kColumns];
  const std::int64_t inputs = panel.extents[kChannels];
  Chunk chunk{aligned(outputs * row_bytes(inputs))};
  chunk.scales = chunk.steps + (steps ? aligned(outputs * inputs / group) : 0);
  chunk.bytes =
      chunk.scales + (scales && finishes(panel) ? aligned(outputs * size_of(scales->type())) : 0);
  return chunk;
}

SharedBytes Linear::pack(const Box& panel, std::int64_t first) const {
  const Chunk chunk = chunk_of(panel);
  std::vector<std::byte> bytes(chunk.bytes - first);
  const auto copy_rows = [&](const Tensor& matrix, std::int64_t start) {
    const std::int64_t pitch = std::ssize(matrix.bytes()) / rows;
    const std::int64_t skipped = pitch * panel.origin[kChannels] / columns;
    const std::int64_t run = pitch * panel.extents[kChannels] / columns;
    for (std::int64_t i = 0; i < panel.extents[kColumns]; ++i) {
      std::memcpy(&bytes[start - first + i * run],
                  &matrix.bytes()[(panel.origin[kColumns] + i) * pitch + skipped], run);
    }
  };
  if (first == 0) copy_rows(weights, 0);
  if (steps) copy_rows(*steps, chunk.steps);
  if (scales && finishes(panel)) {
    for (std::int64_t i = 0; i < panel.extents[kColumns]; ++i) {
      const float scale = scales->elements<float>()[panel.origin[kColumns] + i] * kMxInt8Factor;
      std::memcpy(&bytes[chunk.scales - first + i * sizeof scale], &scale, sizeof scale);
    }
  }
  return SharedBytes(std::move(bytes));
}

}  // namespace mlasim::lowering
