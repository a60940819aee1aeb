#pragma once

// The weights of a conv or a depthwise, from however they are stored to what the host's loops take.

#include "isa/program/array_instructions.hpp"
#include "models/datapath/memory.hpp"
#include "models/datapath/strip.hpp"

namespace mlasim::datapath {

// Each result lies in the memory, or in a buffer that this thread's next call reuses.

/// In the instruction's own order, but with a byte for each of those that were packed.
Source unpacked_weights(const ArrayProduct& op, std::int64_t count, Memory& memory);

/// Weights of one byte, in the array's order.
const std::byte* array_ordered_bytes(const Conv& conv, Memory& memory);

/// Ordered [tap][output channel].
Source weights_by_tap(const Depthwise& depthwise, Memory& memory);

}  // namespace mlasim::datapath
