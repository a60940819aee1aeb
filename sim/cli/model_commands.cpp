// The commands that make a graph: of one operator to run it, or of a model to write it as text.

#include <algorithm>
#include <iostream>

#include "kernels/core/error.hpp"
#include "kernels/core/text.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/custom_options.hpp"
#include "sim/cli/destinations.hpp"
#include "sim/cli/language_options.hpp"
#include "sim/cli/operator_request.hpp"
#include "sim/cli/pipeline_options.hpp"
#include "sim/cli/quantize_commands.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/import/graph_text/import.hpp"
#include "sim/import/padded_lists.hpp"
#include "sim/report/text.hpp"
#include "sim/run/input_files.hpp"
#include "sim/run/program_input.hpp"

namespace mlasim::cli {
namespace {

/// Replaces the seeded data of the inputs that have a file.
void mix_in_files(std::span<const std::filesystem::path> files, RunRequest& request) {
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].empty()) continue;
    const LoadedInputs loaded =
        load_inputs(files.subspan(i, 1), {&request.network.inputs()[i], 1}, request.options.frames);
    std::ranges::copy(loaded.notes, std::back_inserter(request.setup.notes));
    request.inputs = [others = request.inputs, own = loaded.source, i](int frame) {
      std::vector<Tensor> tensors = others(frame);
      tensors[i] = own(frame).front();
      return tensors;
    };
  }
}

ExitStatus run_operator(const Arguments& arguments) {
  load_custom_operators(arguments);  // Before the operator, which may insist on one.
  const OperatorRequest op(arguments);
  RunRequest request(arguments, nullptr, &op.model);
  if (op.model.inputs.empty()) mix_in_files(op.files, request);
  std::ranges::copy(op.notes, std::back_inserter(request.setup.notes));
  if (op.has_seeded_constant && has_values(request.options.mode)) {
    request.setup.seed = chosen_seed(arguments);
  }
  return carry_out(arguments, request);
}

ExitStatus convert(const Arguments& arguments) {
  const std::string path = chosen_graph_path(arguments);
  require_not_operand(arguments, path);
  require(!names_program(arguments.operand()), "{} is a program, which holds no graph",
          arguments.operand());

  load_custom_operators(arguments);
  const Graph graph = chosen_pipeline(arguments, arguments.operand());
  graph_text::save_graph(graph, path);
  print_notes(padded_list_notes(graph));
  const std::size_t count = graph.nodes().size();
  std::cout << fmt::format("{}: {}\n", printable(path), counted(count, "operator"));
  return ExitStatus::kSuccess;
}

}  // namespace

Command op_command() {
  std::vector<Option> of_run = run_command().options;
  for (const Option& other : joined({{{"input"}, {"against"}, dim_option(), no_overlap_option()},
                                     run_quantize_options(),
                                     camera_options(),
                                     language_options(),
                                     generation_options()})) {
    std::erase_if(of_run, [&](const Option& option) { return option.name == other.name; });
  }
  return {.name = "op",
          .operand = "NAME",
          .summary = "Runs one operator; 'mlasim op NAME --help' lists its parameters.",
          .options = joined({operator_options(), of_run}),
          .run = run_operator};
}

Command convert_command() {
  return {.name = "convert",
          .operand = "MODEL",
          .summary = "Writes a model as .graph text, with its weights beside it.",
          .options = joined({{{"output,o", "OUT.graph", "the file to write (required)"},
                              arithmetic_option(),
                              batch_option(),
                              dim_option(),
                              custom_option()},
                             language_options(),
                             camera_options(),
                             normalization_options()}),
          .run = convert};
}

}  // namespace mlasim::cli
