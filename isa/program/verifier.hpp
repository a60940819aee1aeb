#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "isa/program/program.hpp"
#include "kernels/core/error.hpp"

namespace mlasim {

/// Points at something in a Program.
struct ProgramPart {
  enum class List : std::uint8_t {
    kLayers,
    kTensors,
    kInputs,
    kOutputs,
    kConstants,
    kBuffers,
    kCalls,
    kStreams
  };

  List list = List::kLayers;
  std::size_t index = 0;
  std::optional<std::size_t> instruction;  ///< In that stream.

  auto operator<=>(const ProgramPart&) const = default;
};

/// What verify() throws, so that an assembler can tell which line to blame.
class InvalidProgram : public InputError {
 public:
  InvalidProgram(ProgramPart part, const std::string& message) : InputError(message), part_(part) {}

  const ProgramPart& part() const { return part_; }

 private:
  ProgramPart part_;
};

/// Refuses, by core and instruction, a program that `machine` could not decode or has no unit or
/// place for, or whose notes contradict each other. What depends on the run (addresses, races,
/// deadlocks) is left to the run.
void verify(const Program& program, const Machine& machine);

}  // namespace mlasim
