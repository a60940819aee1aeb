#pragma once

// The package spells its keywords as the command's options, so that both check and apply them
// alike.

#include <string_view>

#include "sim/cli/command.hpp"
#include "sim/python/bindings.hpp"

namespace mlasim::python {

/// `words` is a list of bytes, since a path need not be UTF-8.
cli::Arguments parse_options(std::string_view command, const nb::list& words);

}  // namespace mlasim::python
