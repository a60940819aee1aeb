#include "isa/lower/chunk.hpp"

#include "isa/lower/arena.hpp"

namespace mlasim::lowering {
namespace {

std::int64_t weight_bytes(const Kernel& kernel, std::int64_t channels, const Index& part) {
  return kernel.head ? aligned(kernel.head->weight_bytes(channels, part)) : 0;
}

std::int64_t bias_bytes(const Kernel& kernel, std::int64_t channels) {
  return kernel.head && kernel.head->bias ? aligned(channels * size_of(kernel.head->bias->type()))
                                          : 0;
}

std::int64_t data_bytes(const Recipe::Step& step, std::int64_t channels) {
  return aligned(step.per_channel() ? channels * Scaling::kFactorBytes
                                    : std::ssize(step.data.span()));
}

}  // namespace

ChunkLayout::ChunkLayout(const Kernel& kernel, std::int64_t channels, const Box& part)
    : bias(weight_bytes(kernel, channels, part.extents)), bytes(bias) {
  if (Kernel::starts(part)) bytes += bias_bytes(kernel, channels);
  if (!kernel.finishes(part)) return;
  for (const Recipe::Step& step : kernel.recipe.steps()) {
    step_data.push_back(bytes);
    bytes += data_bytes(step, channels);
  }
  for (const auto& [input, data] : kernel.carried) {
    carried[input] = bytes;
    bytes += aligned(std::ssize(data.span()));
  }
}

std::int64_t ChunkLayout::most_bytes(const Kernel& kernel, std::int64_t channels,
                                     const Index& part) {
  std::int64_t bytes = weight_bytes(kernel, channels, part) + bias_bytes(kernel, channels);
  for (const Recipe::Step& step : kernel.recipe.steps()) bytes += data_bytes(step, channels);
  for (const auto& [input, data] : kernel.carried) bytes += aligned(std::ssize(data.span()));
  return bytes;
}

SharedBytes pack_chunk(const Kernel& kernel, const Box& block, const Box& part) {
  const ChunkLayout layout(kernel, block.extents[kChannels], part);
  std::vector<std::byte> bytes(layout.bytes);
  const auto of_channels = [&](std::span<const std::byte> all, std::int64_t each) {
    return all.subspan(block.origin[kChannels] * each, block.extents[kChannels] * each);
  };
  if (kernel.head) {
    kernel.head->pack_weights(block, part, bytes);
    if (kernel.head->bias && Kernel::starts(part)) {
      std::ranges::copy(of_channels(kernel.head->bias->bytes(), size_of(kernel.head->bias->type())),
                        bytes.begin() + layout.bias);
    }
  }
  for (std::size_t i = 0; i < layout.step_data.size(); ++i) {
    const Recipe::Step& step = kernel.recipe.steps()[i];
    const auto data = step.data.span();
    std::ranges::copy(step.per_channel() ? of_channels(data, Scaling::kFactorBytes) : data,
                      bytes.begin() + layout.step_data[i]);
  }
  for (const auto& [input, offset] : layout.carried) {
    std::ranges::copy(kernel.carried.at(input).span(), bytes.begin() + offset);
  }
  return SharedBytes(std::move(bytes));
}

}  // namespace mlasim::lowering
