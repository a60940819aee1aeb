#pragma once

// Shell completion. The scripts in completion/ know no option; they ask the program each time.

#include <span>
#include <string>

#include "sim/cli/command.hpp"

namespace mlasim::cli {

/// `mlasim completion SHELL`, which prints that shell's script.
Command completion_command();

/// What the last of `words` may become. The first line names the paths that the shell should add:
/// "file", "directory" or "none". Each other line is a candidate for what follows the word's last
/// '=', then a tab and its help.
std::string completions(std::span<const Command> commands, std::span<const std::string> words);

}  // namespace mlasim::cli
