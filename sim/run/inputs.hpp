#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "isa/program/program.hpp"
#include "kernels/graph/graph.hpp"

namespace mlasim {

/// Gives a frame's inputs, in the network's order. A run without values never calls it.
using InputSource = std::function<std::vector<Tensor>(int frame)>;

std::vector<TensorInfo> inputs_of(const Graph& graph);
std::vector<TensorInfo> inputs_of(const Program& program);
std::vector<TensorInfo> outputs_of(const Graph& graph);
std::vector<TensorInfo> outputs_of(const Program& program);

/// The same tensors in every frame.
InputSource fixed_inputs(std::vector<Tensor> tensors);

/// Other values for each seed and frame, and the same on every host. Integers are uniform over
/// their type, and floats over [-1, 1) before they are rounded. A float8e8m0 is from 2^-7 to 1.
InputSource random_inputs(std::vector<TensorInfo> inputs, std::uint64_t seed);
/// The same, but small and not negative in the unquantized integers of 32 bits and more that the
/// graph makes indices, counts or masks of.
InputSource random_inputs_for(const Graph& graph, std::uint64_t seed);

/// As in "int8 [1,224,224,3]".
std::string describe(ElementType type, const Shape& shape);

/// Refuses tensors that are not of the number, types and shapes of `inputs`.
void require_fit(std::span<const Tensor> tensors, std::span<const TensorInfo> inputs);

}  // namespace mlasim
