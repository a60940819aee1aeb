#include "sim/import/zeros.hpp"

#include <sys/mman.h>

#include <memory>
#include <new>

namespace mlasim {

Tensor untouched_zeros(const TensorInfo& tensor) {
  const auto size = static_cast<std::size_t>(tensor.byte_size());
  void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  const std::shared_ptr<void> owner(start, [size](void* mapping) { ::munmap(mapping, size); });
  return {tensor.type, tensor.shape, {owner, {static_cast<const std::byte*>(start), size}}};
}

}  // namespace mlasim
