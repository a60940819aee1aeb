#include "kernels/core/text.hpp"

#include <numeric>
#include <utility>

namespace mlasim {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  const std::string wanted = lower_case(to);
  std::vector<std::size_t> row(wanted.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : lower_case(from)) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t changed = diagonal + (letter == wanted[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({changed, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace mlasim
