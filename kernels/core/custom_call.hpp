#pragma once

#include <string>
#include <vector>

#include "kernels/core/tensor.hpp"

namespace mlasim {

/// One use of an operator whose code the user supplies.
struct CustomCall {
  std::string name;
  std::string attributes;  ///< Text that means something only to that code.
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;

  bool operator==(const CustomCall&) const = default;
};

}  // namespace mlasim
