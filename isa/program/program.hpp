#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "isa/machine/machine.hpp"
#include "isa/program/instruction.hpp"
#include "kernels/core/custom_call.hpp"
#include "kernels/core/tensor.hpp"

namespace mlasim {

/// The elements of a tensor that an instruction writes, in the order that it writes them: the box
/// at `origin` of size `extents`, when the tensor is seen as an array of shape `frame`.
struct Slice {
  std::uint32_t tensor = 0;  ///< In Program::tensors.
  Extents frame{};
  Extents origin{};
  Extents extents{};

  bool operator==(const Slice&) const = default;
};

/// What one core runs. Every core starts at its first instruction, and ends after its last.
struct Stream {
  Place core;
  std::vector<Instruction> instructions;
  std::vector<Slice> slices;  ///< In the order of the instructions that refer to them.

  bool operator==(const Stream&) const = default;
};

/// An operator of the source network.
struct Layer {
  std::string name;  ///< Its result's.
  std::string op;
  std::int64_t macs = 0;

  bool operator==(const Layer&) const = default;
};

/// An input of the source network, or the result of one of its operators. Listed in the order that
/// the network defines them.
struct ProgramTensor : TensorInfo {
  /// Its TensorId in the source graph.
  std::uint32_t source = kNoIndex;
  /// The layer that writes it or, if it is fused, that absorbed it. None for an input or an alias.
  std::uint32_t layer = kNoIndex;
  /// An earlier tensor with the same bytes. Slices refer to that one.
  std::uint32_t alias_of = kNoIndex;
  /// It never exists in any memory, so it cannot be checked.
  bool fused = false;
  /// It is a state's value as a frame starts, which no layer writes.
  bool is_state = false;

  bool operator==(const ProgramTensor&) const = default;
};

/// Where in DRAM the host puts an input, or finds an output: dense and row-major.
struct Port {
  std::uint32_t tensor = 0;
  std::uint64_t offset = 0;

  bool operator==(const Port&) const = default;
};

/// Bytes that are in DRAM before the program starts.
struct Constant {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  /// Reads or computes them, on any thread. A run without values never calls it.
  std::function<SharedBytes()> load;
};

/// A dense, row-major array that assembly has named, so that it can be shown and compared.
struct Buffer : TensorInfo {
  Place place;  ///< Never kLocal. Each tile of a rectangle has its own.
  std::uint64_t offset = 0;

  bool operator==(const Buffer&) const = default;
};

/// Everything needed to run a network, without the network.
struct Program {
  Machine machine;  ///< What it was compiled for.
  std::vector<Layer> layers;
  std::vector<ProgramTensor> tensors;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Constant> constants;  ///< Ascending, and apart from each other and from the inputs.
  std::vector<Stream> streams;      ///< At most one for each core.
  std::vector<Buffer> buffers;
  std::string source_file;  ///< The assembly that it was made from; empty if that is not known.
  std::vector<CustomCall> custom_calls;
};

/// As in "test.s:12"; empty if that is not known.
inline std::string source_location(const Program& program, const Instruction& instruction) {
  if (program.source_file.empty() || instruction.line == 0) return {};
  return program.source_file + ":" + std::to_string(instruction.line);
}

}  // namespace mlasim
