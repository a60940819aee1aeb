#pragma once

#include <cstdint>

#include "isa/program/vector_instructions.hpp"

namespace mlasim::datapath {

/// Sets output[i] = a[i] op b[i]. The output may be either input.
template <class T>
using AluKernel = void (*)(const T* a, const T* b, T* output, int count);

/// For int32, int64, float or double. Null for kFunction, and for an op that T does not have.
template <class T>
AluKernel<T> alu_kernel(AluOp op);

}  // namespace mlasim::datapath
