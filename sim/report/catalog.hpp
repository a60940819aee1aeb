#pragma once

// What the simulator has: its operators and its machines.

#include <string>
#include <string_view>

#include "isa/machine/machine.hpp"

namespace mlasim {

/// Those with `word` in their names, in any letter case. Refuses a word that none has.
std::string operators_text(std::string_view word = {});
std::string operators_json(std::string_view word = {});

/// One operator's operands, attributes and defaults.
std::string operator_help(std::string_view name);

/// A line for each preset.
std::string presets_text();

/// A line for each parameter, with its value's provenance if it is a preset's.
std::string parameters_text(const Machine& machine);

}  // namespace mlasim
