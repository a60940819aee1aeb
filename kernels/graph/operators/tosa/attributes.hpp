#pragma once

// What the TOSA operators' rows and their golden functions both read from a node.

#include <array>
#include <cstdint>

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::tosa {

enum class NanMode : std::uint8_t { kPropagate, kIgnore };
constexpr auto names(NanMode /*tag*/) { return std::array{"PROPAGATE", "IGNORE"}; }

enum class RoundingMode : std::uint8_t { kSingle, kDouble, kInexact };
constexpr auto names(RoundingMode /*tag*/) {
  return std::array{"SINGLE_ROUND", "DOUBLE_ROUND", "INEXACT_ROUND"};
}

enum class ResizeMode : std::uint8_t { kNearest, kBilinear };
constexpr auto names(ResizeMode /*tag*/) { return std::array{"NEAREST_NEIGHBOR", "BILINEAR"}; }

/// Elements that share a scale.
constexpr std::int64_t kBlockSize = 32;

/// A Fourier transform goes along an axis in steps, each of which sums at most this many points.
constexpr std::int64_t kGreatestRadix = 128;

inline bool ignores_nan(const Node& node) {
  return node.choice<NanMode>("nan_mode") == NanMode::kIgnore;
}

/// The unsigned type of an integer's size, for int8, int16 and int32. Any other stays.
ElementType unsigned_like(ElementType type);

/// The node's `pad` or `out_pad`, `stride` and `dilation`.
compose::Sliding sliding_of(const Node& node);

/// The cosine and sine of `step` / `steps` of a turn, as float32. Quarter turns are exact.
std::array<double, 2> turn(std::int64_t step, std::int64_t steps);

}  // namespace mlasim::tosa
