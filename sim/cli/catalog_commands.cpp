// The commands that list what the simulator has.

#include <iostream>

#include "isa/machine/description.hpp"
#include "kernels/core/error.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/destinations.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/report/catalog.hpp"

namespace mlasim::cli {
namespace {

ExitStatus list_machines(const Arguments& arguments) {
  if (arguments.operand().empty()) {
    require(!arguments.has("set") && !arguments.has("toml"), "--set and --toml need a machine");
    std::cout << presets_text();
  } else {
    const Machine named = load_machine(arguments.operand());
    const Machine machine = chosen_machine(arguments, &named);
    std::cout << (arguments.has("toml") ? to_toml(machine) : parameters_text(machine));
  }
  return ExitStatus::kSuccess;
}

ExitStatus list_operators(const Arguments& arguments) {
  if (const auto path = arguments.text("json")) {
    const std::string document = operators_json(arguments.operand());
    write_to(*path, [&](std::ostream& out) { out << document; });
  } else {
    std::cout << operators_text(arguments.operand());
  }
  return ExitStatus::kSuccess;
}

}  // namespace

Command machines_command() {
  return {.name = "machines",
          .operand = "[NAME|FILE]",
          .summary = "Lists the presets, or one machine's parameters.",
          .options = {set_option(), {"toml", "", "write the machine as a file for --machine"}},
          .run = list_machines};
}

Command ops_command() {
  return {
      .name = "ops",
      .operand = "[WORD]",
      .summary = "Lists the operators, or those with WORD in their names, and the unit of each.",
      .options = {{"json", "FILE", "write JSON, to standard output if no file is named",
                   std::string(kStandardOutput)}},
      .run = list_operators};
}

}  // namespace mlasim::cli
