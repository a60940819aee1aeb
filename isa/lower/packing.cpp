#include "isa/lower/packing.hpp"

#include <algorithm>
#include <numeric>

namespace mlasim::lowering {

std::vector<std::optional<std::int64_t>> pack(std::span<const Lease> leases, Area area,
                                              Precedence precedence) {
  std::vector<std::size_t> order(leases.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) {
    const auto [bytes, first, last] = leases[i];
    return std::pair(precedence == Precedence::kLongest ? last - first : 0, bytes);
  });

  std::vector<std::optional<std::int64_t>> addresses(leases.size());
  std::vector<std::vector<Area>> taken;  // By kernel.
  for (const std::size_t i : order) {
    const auto [bytes, first, last] = leases[i];
    taken.resize(std::max(taken.size(), last + 1));
    const std::span during = std::span(taken).subspan(first, last - first + 1);
    std::map<std::int64_t, std::int64_t> ends;
    for (const std::vector<Area>& areas : during) {
      for (const auto [begin, end] : areas) ends[begin] = std::max(ends[begin], end);
    }
    std::int64_t address = area.begin;
    for (const auto& [begin, end] : ends) {
      if (address + bytes <= begin) break;
      address = std::max(address, end);
    }
    if (address + bytes > area.end) continue;
    addresses[i] = address;
    for (std::vector<Area>& areas : during) areas.push_back({address, address + bytes});
  }
  return addresses;
}

}  // namespace mlasim::lowering
