#pragma once

// The base subset is what int8 networks need of each instruction: its narrow integers and its first
// few choices. The RTL tile implements it, and random programs keep to it. docs/isa.md lists it.

#include <optional>
#include <string>

#include "isa/program/program.hpp"

namespace mlasim {

/// Names the first thing that takes `operation` outside the subset, as in "alu with op=power".
std::optional<std::string> beyond_base_subset(const Operation& operation);

/// Refuses the first instruction that is outside it, or whose opcode has no bit in `opcodes`, as
/// something that the RTL lacks.
void require_base_subset(const Program& program, std::uint64_t opcodes = ~std::uint64_t{0});

}  // namespace mlasim
