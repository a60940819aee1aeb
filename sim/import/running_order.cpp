#include "sim/import/running_order.hpp"

#include <set>

namespace mlasim {

std::vector<std::size_t> running_order(std::span<const std::vector<std::size_t>> needs) {
  std::vector<std::vector<std::size_t>> readers(needs.size());
  std::vector<std::size_t> waits(needs.size());
  std::set<std::size_t> ready;
  for (std::size_t i = 0; i < needs.size(); ++i) {
    for (const std::size_t needed : needs[i]) readers[needed].push_back(i);
    waits[i] = needs[i].size();
    if (waits[i] == 0) ready.insert(i);
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const std::size_t reader : readers[order.back()]) {
      if (--waits[reader] == 0) ready.insert(reader);
    }
  }
  return order;
}

}  // namespace mlasim
