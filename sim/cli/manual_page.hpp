#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sim/cli/command.hpp"

namespace mlasim::cli {

/// mlasim(1), in the man macros. `notes` is plain text that holds for every command.
std::string manual_page(std::string_view version, std::string_view summary, std::string_view notes,
                        std::span<const Command> commands);

}  // namespace mlasim::cli
