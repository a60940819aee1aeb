#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <iostream>
#include <new>
#include <system_error>

#include "kernels/core/error.hpp"
#include "kernels/core/staged_file.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/completion.hpp"
#include "sim/cli/heap.hpp"
#include "sim/cli/manual_page.hpp"
#include "sim/cli/quantize_commands.hpp"
#include "sim/import/model.hpp"
#include "sim/report/catalog.hpp"
#include "sim/report/text.hpp"
#include "sim/trace/regress/remote.hpp"

namespace mlasim::cli {
namespace {

std::vector<Command> all_commands() {
  std::vector commands{run_command(), op_command(),     convert_command(),  compile_command(),
                       asm_command(), disasm_command(), machines_command(), ops_command()};
  for (const auto group : {quantize_commands, explore_commands, export_commands, cosim_commands,
                           trace_commands, generate_commands}) {
    std::ranges::move(group(), std::back_inserter(commands));
  }
  commands.push_back(completion_command());
  return commands;
}

constexpr std::string_view kSummary =
    "a bit-accurate, cycle-approximate simulator of an edge ML chip";

std::string general_notes() {
  return fmt::format(
      "A MODEL is a .tflite, .onnx, .tosa, .mlir or .graph file, a SCALE-Sim topology, a\n"
      "language model's config.json, or a workload with seeded weights: {}.\n"
      "Exit status: 0 agreed, 1 mismatch, 2 bad input or usage, 3 the program faulted.\n",
      fmt::join(builtin_workloads(), ", "));
}

std::string overview() {
  std::string list;
  for (const Command& command : all_commands()) {
    list += fmt::format("  {:<12}{}\n", command.name, command.summary);
  }
  return fmt::format(
      "mlasim: {}\n\n"
      "usage: mlasim COMMAND [options]\n"
      "       mlasim COMMAND --help\n"
      "       mlasim --version | --manual\n\n"
      "commands:\n{}\n{}",
      kSummary, list, general_notes());
}

Command find_command(std::string_view name) {
  for (const Command& command : all_commands()) {
    if (command.name == name) return command;
  }
  refuse("unknown command '{}'; see 'mlasim --help'", name);
}

ExitStatus show(std::string_view text) {
  std::cout << text;
  return ExitStatus::kSuccess;
}

ExitStatus dispatch_command(const std::vector<std::string>& words) {
  require(!words.empty(), "a command is needed; see 'mlasim --help'");
  const std::string& name = words.front();
  if (name == "--help" || name == "-h" || name == "help") return show(overview());
  if (name == "--version") return show("mlasim " MLASIM_VERSION "\n");
  if (name == trace::kWorkerCommand) return show(trace::run_described_test(words));
  if (name == "--manual") {
    return show(manual_page(MLASIM_VERSION, kSummary, general_notes(), all_commands()));
  }
  if (name == "--complete") return show(completions(all_commands(), std::span(words).subspan(1)));

  const Command command = find_command(name);
  const Arguments arguments(command, {words.begin() + 1, words.end()});
  if (!arguments.has("help")) return command.run(arguments);
  const bool of_operator = name == "op" && !arguments.operand().empty();
  return show(of_operator ? operator_help(arguments.operand()) : help_text(command));
}

ExitStatus complain(ExitStatus status, std::string_view label, std::string_view message) {
  std::cerr << label << ": " << printable_message(message) << '\n';
  return status;
}

ExitStatus execute(const std::vector<std::string>& words) {
  try {
    const ExitStatus status = dispatch_command(words);
    require(!std::cout.flush().fail(), "cannot write to standard output");
    return status;
  } catch (const InputError& error) {
    return complain(ExitStatus::kBadInput, "error", error.what());
  } catch (const std::bad_alloc&) {
    return complain(ExitStatus::kBadInput, "error", "this host has too little memory for the run");
  } catch (const std::system_error& error) {
    // The host has refused something, such as a thread for want of memory.
    return complain(ExitStatus::kBadInput, "error", error.what());
  } catch (const std::exception& error) {
    return complain(ExitStatus::kInternalError, "internal error", error.what());
  }
}

}  // namespace
}  // namespace mlasim::cli

int main(int argc, char** argv) {
  mlasim::cli::prepare_heap();
  mlasim::remove_drafts_on_signals();
  return static_cast<int>(mlasim::cli::execute({argv + 1, argv + argc}));
}
