#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace mlasim {

/// The positions of a file's operators, each after those that it `needs` and otherwise in the
/// file's order. Those that wait for a circle of needs are left out.
std::vector<std::size_t> running_order(std::span<const std::vector<std::size_t>> needs);

}  // namespace mlasim
