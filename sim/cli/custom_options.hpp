#pragma once

#include "sim/cli/command.hpp"

namespace mlasim::cli {

Option custom_option();
Option custom_cycles_option();
/// Registers the operators of each --custom, with the costs of --custom-cycles.
void load_custom_operators(const Arguments& arguments);

}  // namespace mlasim::cli
