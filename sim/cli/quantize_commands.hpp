#pragma once

#include <optional>

#include "sim/cli/run_request.hpp"
#include "sim/quantize/calibration.hpp"

namespace mlasim::cli {

/// `quantize` and `evaluate`.
std::vector<Command> quantize_commands();
Command evaluate_command();

/// A graph, and the report on it in each form.
struct QuantizedModel {
  Graph graph;
  std::string text;
  std::string explanations;  ///< Those of --explain.
  std::string json;
  std::string csv;
};

/// Does what the options of `quantize` ask, but writes nothing. Given samples stand for the folder
/// that --calibrate names.
QuantizedModel quantize_as_asked(const Arguments& arguments, const Graph& model,
                                 const Machine& machine, const quantize::Samples* given = nullptr);

/// --quantize and --calibrate, for `run`.
std::vector<Option> run_quantize_options();
/// The operand as those options ask for it, if they do. Adds what its reader should know to
/// `notes`.
std::optional<ReadyModel> quantized_for_run(const Arguments& arguments,
                                            std::vector<std::string>& notes);

}  // namespace mlasim::cli
