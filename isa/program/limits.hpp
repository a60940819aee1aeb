#pragma once

// The most that one instruction may ask for, beside what its memories can hold. These keep every
// product of an instruction's fields within 63 bits, and bound its work on the host.

#include <cstdint>

namespace mlasim {

constexpr std::int64_t kMaxTransferBytes = std::int64_t{1} << 31;
constexpr std::int64_t kMaxTransferRuns = std::int64_t{1} << 26;
/// Multiply-accumulates in a conv.
constexpr std::int64_t kMaxConvMacs = std::int64_t{1} << 40;
/// The same, for the types of which a pixel may take several cycles.
constexpr std::int64_t kMaxSlowConvMacs = std::int64_t{1} << 34;
/// Weights in a conv or a depthwise: as many of 4 bits as the largest memory holds.
constexpr std::int64_t kMaxWeights = std::int64_t{1} << 27;
/// Outputs times taps in a depthwise or a pool.
constexpr std::int64_t kMaxWindowSteps = std::int64_t{1} << 34;
/// Pixels from the first output's first tap to the last output's last, along either axis.
constexpr std::int64_t kMaxWindowReach = (std::int64_t{1} << 31) - 1;

}  // namespace mlasim
