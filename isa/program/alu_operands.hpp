#pragma once

// Which operands an alu reads. Their types, and never those of the others, choose its arithmetic.

#include "isa/program/vector_instructions.hpp"

namespace mlasim {

constexpr bool reads_a(const Alu& alu) { return alu.immediate != Immediate::kA; }
constexpr bool reads_b(const Alu& alu) {
  return alu.immediate != Immediate::kB && !is_unary(alu.op);
}

/// Whether `test` holds for the type of any operand that is read.
template <class Test>
constexpr bool reads_any(const Alu& alu, Test test) {
  return (reads_a(alu) && test(alu.a.type)) || (reads_b(alu) && test(alu.b.type));
}

}  // namespace mlasim
