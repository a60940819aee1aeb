#pragma once

#include "sim/cli/command.hpp"

namespace mlasim::cli {

struct RunRequest;

Command run_command();
Command op_command();
Command convert_command();
Command compile_command();
Command asm_command();
Command disasm_command();
Command machines_command();
Command ops_command();
Command regress_command();

std::vector<Command> explore_commands();
std::vector<Command> trace_commands();
std::vector<Command> generate_commands();
std::vector<Command> cosim_commands();
std::vector<Command> export_commands();

/// Runs a request with the checks, traces and reports that the options of `run` ask for.
ExitStatus carry_out(const Arguments& arguments, RunRequest& request);

}  // namespace mlasim::cli
