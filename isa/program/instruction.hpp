#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <variant>

#include "isa/program/array_instructions.hpp"
#include "isa/program/control_instructions.hpp"
#include "isa/program/transfer_instructions.hpp"
#include "isa/program/vector_instructions.hpp"

namespace mlasim {

/// An opcode is a position in this list, so new instructions go at its end.
using Operation = std::variant<Sync, Scalar, Load, Store, Branch, Copy, Fill, Gather, Scatter, Conv,
                               Depthwise, Rescale, Convert, Alu, Table, Reduce, Pool, HostCall>;

/// Bytes in an encoded instruction: its opcode, wait, signal and fields, then zeros.
constexpr std::int64_t kWordBytes = 128;

/// The absence of a layer, slice or tensor.
constexpr std::uint32_t kNoIndex = 0xFFFF'FFFF;

struct Instruction {
  Operation operation;
  Wait wait;
  Signal signal;

  // Notes for the tools, which the hardware never sees.
  std::uint32_t layer = kNoIndex;  ///< In Program::layers.
  std::uint32_t slice = kNoIndex;  ///< In its Stream::slices.
  std::uint32_t line = 0;          ///< In Program::source_file, from 1; 0 if it has none.

  /// An instruction is the same on whichever line it was written.
  bool operator==(const Instruction& other) const {
    return operation == other.operation && wait == other.wait && signal == other.signal &&
           layer == other.layer && slice == other.slice;
  }
};

inline std::string_view mnemonic(const Operation& operation) {
  return std::visit([]<class Op>(const Op&) { return Op::kName; }, operation);
}

/// The unit that runs `operation`.
inline UnitKind unit_of(const Operation& operation) {
  return std::visit(
      []<class Op>(const Op& op) {
        if constexpr (std::is_same_v<Op, Sync>) {
          return op.unit;
        } else {
          return Op::kUnit;
        }
      },
      operation);
}

}  // namespace mlasim
