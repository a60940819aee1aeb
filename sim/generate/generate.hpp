#pragma once

#include <bitset>
#include <cstdint>

#include "isa/program/fields.hpp"
#include "isa/program/program.hpp"

namespace mlasim {

/// By opcode.
using InstructionSet = std::bitset<kOpcodes>;

template <class Op>
constexpr std::size_t kOpcodeOf = Operation(Op{}).index();

/// All but `convert`, which computes with floats, and the call to the host.
InstructionSet integer_instructions();

struct GenerateOptions {
  Machine machine;
  /// What to test. Any program may also use `copy` and `sync`, to move its data and to wait.
  InstructionSet instructions = integer_instructions();
  /// How many instructions are put to the test. Each brings about four more.
  int cases = 12;

  template <class Op>
  bool allows() const {
    return instructions[kOpcodeOf<Op>];
  }
};

/// A legal, race-free program with no inputs, in which each case is a layer and every result ends
/// in an output.
Program generate(const GenerateOptions& options, std::uint64_t seed);

}  // namespace mlasim
