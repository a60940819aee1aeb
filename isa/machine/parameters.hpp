#pragma once

// A machine's parameters, one at a time and by key.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "isa/machine/machine.hpp"

namespace mlasim {

/// Where a preset's value comes from.
enum class Provenance : std::uint8_t { kPublished, kDerived, kFitted, kAssumed };
constexpr auto names(Provenance /*tag*/) {
  return std::array{"published", "derived", "fitted", "assumed"};
}

/// A number, a switch, or the name of a choice.
using MachineValue = std::variant<std::int64_t, bool, std::string_view>;

struct MachineParameter {
  std::string_view key;
  std::string_view unit;  ///< Empty for a plain count, a switch or a choice.
  std::string_view help;
  std::string limits;  ///< As in "1 to 32".
  MachineValue value;
  std::string text;  ///< The value as a setting spells it, as in "256KiB".
  /// Known if the machine has a preset's name, and still has that preset's value.
  std::optional<Provenance> provenance;
  std::string note;
};

/// Every parameter, in the order of their declaration.
std::vector<MachineParameter> list_parameters(const Machine& machine);

/// What a trace's checksum of the machine is taken of: to_toml(), less the parameters that came
/// after that format, where they have the base preset's value. So stored traces keep their machine.
std::string identity_toml(const Machine& machine);

/// One line on what a preset models.
std::string preset_description(std::string_view preset);

/// Sets a parameter, or "name". Refuses an unknown key and a value outside the key's own limits;
/// combinations are left to validate().
void set_parameter(Machine& machine, std::string_view key, std::string_view value);
/// The same for each KEY=VALUE.
void set_parameters(Machine& machine, std::span<const std::string> settings);

}  // namespace mlasim
