#pragma once

#include <string>
#include <utility>
#include <vector>

#include "kernels/core/tensor.hpp"

namespace mlasim {

/// The arrays of numpy.savez or savez_compressed, with their names. Refuses a file of 4 GiB or
/// more.
std::vector<std::pair<std::string, Tensor>> parse_npz(const SharedBytes& file);

}  // namespace mlasim
