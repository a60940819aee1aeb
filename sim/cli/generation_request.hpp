#pragma once

#include "sim/cli/publish.hpp"
#include "sim/import/language/model.hpp"

namespace mlasim::cli {

/// Whether `run` is asked for a language model's tokens, and not for one of its networks.
bool asks_for_generation(const Arguments& arguments);

/// A language model's run as the command line asks for it.
struct GenerationRequest {
  /// Refuses the options of `run` that do not apply. Without --machine it runs on `default_machine`
  /// if there is one.
  explicit GenerationRequest(const Arguments& arguments, const Machine* default_machine = nullptr);

  /// Shows its progress on a terminal.
  RunResult run() const;

  RunOptions options;
  Publisher publisher;
  language::Model model;
  RunSetup setup;
};

}  // namespace mlasim::cli
