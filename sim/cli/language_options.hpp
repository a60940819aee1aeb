#pragma once

// The options of a language model.

#include "sim/cli/command.hpp"
#include "sim/import/language/network.hpp"

namespace mlasim::cli {

/// --weights, --cache and --phase, for any command that takes one of a language model's networks.
std::vector<Option> language_options();
/// --tokens and --stop-token, for `run`.
std::vector<Option> generation_options();

/// What --dim, --weights, --cache, --seed and --mode ask for.
language::Request chosen_request(const Arguments& arguments);

/// The network that --phase names, if `path` is a language model. Otherwise, refuses those options.
std::optional<Graph> chosen_phase(const Arguments& arguments, const std::string& path);

/// Refuses a --phase that the machine has no room for, before its weights are made.
void require_room_for_phase(const Arguments& arguments);

}  // namespace mlasim::cli
