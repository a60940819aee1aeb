#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace mlasim {

enum class FaultKind : std::uint8_t { kUnwrittenRead, kRace, kOutOfRange, kDeadlock, kRunaway };
constexpr auto names(FaultKind /*tag*/) {
  return std::array{"unwritten read", "race", "out of range", "deadlock", "runaway"};
}

/// Why a program could not go on. Exit status 3.
struct Fault {
  FaultKind kind = FaultKind::kRace;
  /// Names the layer, core and instruction of each party. It does not repeat the kind.
  std::string message;
  /// Which output, if the fault is that nothing wrote it. No instruction is then to blame.
  std::optional<std::size_t> output;
};

}  // namespace mlasim
