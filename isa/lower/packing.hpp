#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "isa/lower/arena.hpp"

namespace mlasim::lowering {

/// Bytes that are needed from one kernel to another, both included.
struct Lease {
  std::int64_t bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

/// The largest first leaves the fewest holes. The longest first leaves the most room at the top.
enum class Precedence : std::uint8_t { kLargest, kLongest };

/// An address in `area` for each lease that fits. Each in turn goes as low as it can.
std::vector<std::optional<std::int64_t>> pack(std::span<const Lease> leases, Area area,
                                              Precedence precedence);

}  // namespace mlasim::lowering
