#pragma once

// The forms that a matrix of weights has in DRAM, which are those that llm.linear takes.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/core/tensor.hpp"

namespace mlasim::language {

enum class WeightType : std::uint8_t {
  kBfloat16,
  kInt8,  ///< weight = integer x its row's scale
  kInt4,  ///< weight = integer x its group's step x its row's scale; two integers share a byte
};
constexpr auto names(WeightType /*tag*/) { return std::array{"bf16", "int8", "int4"}; }

struct WeightFormat {
  WeightType type = WeightType::kBfloat16;
  /// Even. The groups of a row are of the largest even size up to this that divides it.
  std::int64_t group = 32;
};

/// The tensors that hold weights of this name and shape: the weights, then any scales, then any
/// steps. A list of gains or biases is always bfloat16.
std::vector<TensorInfo> stored_parts(const std::string& name, const Shape& shape,
                                     WeightFormat format);

/// Those tensors, for floats of any type. Refuses to quantize a value that is not finite.
std::vector<Tensor> stored(const Tensor& weights, WeightFormat format);

}  // namespace mlasim::language
