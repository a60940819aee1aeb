#pragma once

// What a sweep can vary.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mlasim {

enum class KeyKind : std::uint8_t {
  kParameter,  ///< Of the machine.
  kMachine,    ///< The preset or file that those change.
  kAmount,     ///< The option --batch or --frames: how much of a network is run.
  kOption,     ///< Another option of `run`, such as --weights.
  kDimension,  ///< What --dim sets.
};

constexpr std::string_view kDimensionPrefix = "dim.";

/// Of a key that parse_axis() gave. One that is nothing else is a dimension.
KeyKind kind_of(std::string_view key);
bool is_of_machine(std::string_view key);
/// Spells a dimension with its prefix.
std::string full_key(std::string_view key);
/// Why `key` is no parameter of the machine, and the nearest that is.
std::string why_no_parameter(std::string_view key);

/// Keys that take each of the values together.
struct Axis {
  std::vector<std::string> keys;
  std::vector<std::string> values;
};

/// Reads KEY=A,B,C or KEY+KEY=A,B,C. A dimension needs its prefix only if its name has a dot, or is
/// another kind of key.
Axis parse_axis(std::string_view text);

}  // namespace mlasim
