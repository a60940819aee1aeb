#pragma once

#include "sim/cli/network.hpp"
#include "sim/cli/publish.hpp"

namespace mlasim::cli {

/// The options that say what to run, on what, and with which data.
std::vector<Option> run_options();
Mode chosen_mode(const Arguments& arguments);
/// Also loads any custom operators.
RunOptions chosen_options(const Arguments& arguments);
/// Applies --threads and --simd. They last for the whole process, so one that is not given is left
/// as it is.
void configure_host(const Arguments& arguments);

/// A model that a command has made, which stands for the operand and for --input.
struct ReadyModel {
  std::string name;
  Graph graph;
  std::vector<std::string> inputs;
};

/// A run as the command line asks for it, with its files read.
struct RunRequest {
  /// Without --machine, a model runs on `default_machine` if there is one.
  explicit RunRequest(const Arguments& arguments, const Machine* default_machine = nullptr,
                      const ReadyModel* ready = nullptr);
  /// For a caller that holds the network and the machine.
  RunRequest(const Arguments& arguments, Network loaded, const Machine& machine);

  /// Shows its progress on a terminal.
  RunResult run();

  RunOptions options;
  Publisher publisher;
  Network network;
  RunSetup setup;
  InputSource inputs;

 private:
  void prepare(const Arguments& arguments, const Machine* default_machine,
               std::span<const std::string> files);
};

}  // namespace mlasim::cli
