#include "sim/import/language/cache.hpp"

#include <algorithm>

#include "sim/import/zeros.hpp"

namespace mlasim::language {

std::vector<TensorInfo> cache_parts(const Config& config, std::int64_t context, CacheType type) {
  using enum ElementType;
  constexpr std::array kElements = {kBfloat16, kMxInt8, kFloat16, kFloat32};
  const TensorInfo cache{"cache",
                         kElements.at(static_cast<std::size_t>(type)),
                         {config.kv_heads, context, config.head_size}};
  if (type != CacheType::kInt8) return {cache};
  return {cache, {"scales", kFloat32, {config.kv_heads, context}}};
}

Cache empty_cache(const Config& config, std::int64_t context, CacheType type) {
  std::vector<Tensor> parts;
  for (const TensorInfo& part : cache_parts(config, context, type)) {
    parts.push_back(untouched_zeros(part));
  }
  Cache cache;
  for (std::int64_t i = 0; i < 2 * config.blocks; ++i) {
    cache.insert(cache.end(), parts.begin(), parts.end());
  }
  return cache;
}

void write_rows(Cache& cache, std::int64_t first, std::span<const Tensor> rows) {
  for (std::size_t i = 0; i < cache.size(); ++i) {
    const Shape shape = cache[i].shape();
    std::vector bytes(cache[i].bytes().begin(), cache[i].bytes().end());
    const std::int64_t heads = shape[0];
    const std::int64_t row_bytes = std::ssize(bytes) / heads / shape[1];
    const std::int64_t run = std::ssize(rows[i].bytes()) / heads;
    for (std::int64_t head = 0; head < heads; ++head) {
      std::copy_n(rows[i].bytes().begin() + head * run, run,
                  bytes.begin() + (head * shape[1] + first) * row_bytes);
    }
    cache[i] = Tensor(cache[i].type(), shape, SharedBytes(std::move(bytes)));
  }
}

}  // namespace mlasim::language
