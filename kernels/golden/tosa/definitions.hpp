#pragma once

// The golden functions of the TOSA operators that are recipes, or whose results TOSA leaves open
// for some values. Those they report, and give what docs/tosa.md says.

#include "kernels/golden/functions.hpp"
#include "kernels/graph/operators/tosa/attributes.hpp"

namespace mlasim::golden::tosa {

using namespace mlasim::tosa;
using Results = std::vector<Tensor>;
using Integers = std::vector<std::int64_t>;
using Reals = std::vector<double>;

/// The call's one result. Integers wrap to its type, and floats are rounded.
Results result_of(const Call& call, const Integers& values);
Results result_of(const Call& call, const Reals& values);

/// The input at `position`, as the zero point of values of `type`.
std::int64_t zero_point(const Call& call, std::size_t position, ElementType type);

/// Reports the first of the exact `values` that `type` cannot hold.
void report_overflow(const Call& call, const Integers& values, ElementType type);

inline double to_float32(double value) { return static_cast<float>(value); }

std::vector<Definition> integer_definitions();
std::vector<Definition> sum_definitions();
std::vector<Definition> signal_definitions();

}  // namespace mlasim::golden::tosa
