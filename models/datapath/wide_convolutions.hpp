#pragma once

// Convolutions of any types. convolutions.cpp has faster ones for the narrow integers.

#include "isa/program/array_instructions.hpp"
#include "models/datapath/memory.hpp"

namespace mlasim::datapath {

void convolve_wide(const Conv& conv, Memory& memory);
void convolve_wide(const Depthwise& depthwise, Memory& memory);

}  // namespace mlasim::datapath
