#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isa/program/assembly.hpp"
#include "sim/cli/command.hpp"
#include "sim/import/shape_hints.hpp"
#include "sim/run/run.hpp"

namespace mlasim::cli {

/// What `run` is asked to run: a model, a program, or a program with the model to check it against.
class Network {
 public:
  /// Loads the operand and --against, and refuses options that do not apply to them.
  explicit Network(const Arguments& arguments);
  /// A model that is in no file.
  Network(std::string name, Graph model);
  /// The same for a program.
  Network(std::string name, Listing listing, std::optional<Graph> against);

  const std::string& name() const { return name_; }
  /// Null for a program without --against.
  const Graph* model() const { return model_ ? &*model_ : nullptr; }
  /// The machine that a program was compiled for; null for a model.
  const Machine* compiled_for() const { return program_ ? &program_->machine : nullptr; }
  const std::vector<TensorInfo>& inputs() const { return inputs_; }
  const EmptyOutputs& empty_outputs() const { return empty_outputs_; }
  /// Empty unless the operand is assembly.
  const std::vector<Listing::Label>& labels() const { return labels_; }

  /// The program that was given, or else the model, compiled on the first call.
  const Program& program(const Machine& machine);
  RunResult run(const Machine& machine, const InputSource& inputs, const RunOptions& options);

 private:
  void take(Listing listing);

  std::string name_;
  std::optional<Program> program_;
  std::optional<Graph> model_;
  std::optional<Program> compiled_;
  std::vector<TensorInfo> inputs_;
  EmptyOutputs empty_outputs_;
  std::vector<Listing::Label> labels_;
  std::vector<std::size_t> output_lines_;
};

}  // namespace mlasim::cli
