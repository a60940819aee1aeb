#pragma once

// How much DRAM a program needs, and for what.

#include "isa/program/program.hpp"

namespace mlasim {

struct DramFootprint {
  Bytes weights;      ///< Constants that the program only reads.
  Bytes activations;  ///< Inputs, outputs, and whatever else it writes.
  Bytes state;        ///< Constants that it writes, which so outlast a frame.
  Bytes program;      ///< Its instruction words.

  Bytes total() const { return weights + activations + state + program; }
};

/// Whether it was made from a model, and not by hand.
bool is_compiled(const Program& program);

/// The gaps that the compiler leaves between tensors count as activations, since they need room
/// too. Those of a hand-written program do not.
DramFootprint dram_footprint(const Program& program);

/// Refuses, with the figures, a footprint that is past the machine's capacity.
void require_room(const DramFootprint& footprint, const Machine& machine);

}  // namespace mlasim
