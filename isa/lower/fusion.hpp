#pragma once

#include "isa/lower/kernel.hpp"
#include "isa/program/program.hpp"

namespace mlasim::lowering {

/// Merges each kernel into the elementwise one that alone reads its result, and drops kernels whose
/// results nothing reads any more.
///
/// That always happens within an operator. Between operators it needs `compiler.fuse_chains`, and a
/// result that is an accumulator or is only clamped. `program` then lists that result as fused.
Plan fuse(Plan plan, Program& program);

}  // namespace mlasim::lowering
