#include "sim/cli/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "kernels/core/rounding.hpp"

namespace mlasim::cli {

// Each call is only advice, so a host that refuses one loses nothing but the time.
void prepare_heap() {
  constexpr int kMiB = 1 << 20;
  constexpr int kPrepared = 256 * kMiB;
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MXFAST, 0);
  mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 2 * kPrepared);

  char* const begin = static_cast<char*>(sbrk(0));
  mallopt(M_TOP_PAD, kPrepared);
  void* volatile const growth = std::malloc(kMiB);
  mallopt(M_TOP_PAD, kMiB);
  std::free(growth);
  const auto address = reinterpret_cast<std::intptr_t>(begin);
  char* const first_page = begin + (round_up(address, getpagesize()) - address);
  char* const end = static_cast<char*>(sbrk(0));
  if (end > first_page) madvise(first_page, end - first_page, MADV_HUGEPAGE);
}

}  // namespace mlasim::cli
