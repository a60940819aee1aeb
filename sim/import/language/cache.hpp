#pragma once

// The key-value cache, in the form that llm.store and llm.attention take.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/tensor.hpp"
#include "sim/import/language/config.hpp"

namespace mlasim::language {

enum class CacheType : std::uint8_t {
  kBfloat16,
  kInt8,  ///< With a float32 scale for each head and position.
  kFloat16,
  kFloat32,
};
constexpr auto names(CacheType /*tag*/) { return std::array{"bf16", "int8", "fp16", "fp32"}; }

/// The tensors that hold one block's keys, or its values: [heads, context, size], then any scales.
std::vector<TensorInfo> cache_parts(const Config& config, std::int64_t context, CacheType type);

/// For each block, the parts of its keys and then those of its values.
using Cache = std::vector<Tensor>;

Cache empty_cache(const Config& config, std::int64_t context, CacheType type);

/// Replaces the positions from `first` on with `rows`, which has some for each tensor.
void write_rows(Cache& cache, std::int64_t first, std::span<const Tensor> rows);

}  // namespace mlasim::language
