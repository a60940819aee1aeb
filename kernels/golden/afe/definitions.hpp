#pragma once

// What the golden functions of the AFE operators share. They follow docs/afe.md with plain loops.

#include "kernels/golden/floats.hpp"
#include "kernels/golden/functions.hpp"
#include "kernels/golden/indexing.hpp"
#include "kernels/graph/operators/afe/numerics.hpp"

namespace mlasim::afe::definitions {

using golden::Call;
using golden::Groups;
using golden::spread;
using golden::Working;
using enum ElementType;
using Definitions = std::vector<golden::Definition>;
using Integers = std::vector<std::int64_t>;

// Each of these has a file of its name.
Definitions elementwise();
Definitions images();
Definitions sums();

template <Tensor (*kDefine)(const Call&)>
std::vector<Tensor> one(const Call& call) {
  return {kDefine(call)};
}

/// Of an input, or of the result.
Step step_in(const Call& call, std::size_t input = 0);
Step step_out(const Call& call);
bool on_floats(const Call& call);

/// An input's stored values less their zero point.
Integers centered(const Call& call, std::size_t input = 0);
/// An input's real values, in float32 or for float64 in that.
Tensor reals_of(const Call& call, std::size_t input = 0);

/// `value` / 2^`shift`, rounded, and held to a magnitude of 2^40.
std::int64_t rounded(__int128 value, int shift, Rounding rounding);

/// The call's result from its stored values, saturated.
Tensor saturated(const Call& call, Integers values);
/// From real values, which are quantized in float32 for an integer result.
Tensor from_reals(const Call& call, const Reals& values);
/// From float sums, with the node's activation.
Tensor finished(const Call& call, Reals sums);
/// From integer sums of these scales, likewise.
Tensor requantized(const Call& call, Integers sums, const Reals& scales);

}  // namespace mlasim::afe::definitions
