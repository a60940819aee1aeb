#include "sim/cli/network.hpp"

#include "isa/lower/lower.hpp"
#include "kernels/core/error.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/run/program_input.hpp"

namespace mlasim::cli {

Network::Network(const Arguments& arguments) : name_(arguments.operand()) {
  const std::optional<std::string> against = arguments.text("against");
  if (!names_program(name_)) {
    require(!against, "--against is for a compiled program or assembly, which {} is not", name_);
    inputs_ = inputs_of(model_.emplace(chosen_model(arguments, name_, &empty_outputs_)));
    return;
  }

  take(read_program_file(name_));
  if (against) {
    model_ = chosen_model(arguments, *against);
    return;
  }
  arguments.forbid(
      {"arithmetic", "batch", "dim", "weights", "cache", "phase", "tokens", "stop-token"},
      fmt::format("cannot change {}, which is already compiled", name_));
}

Network::Network(std::string name, Graph model)
    : name_(std::move(name)), model_(std::move(model)), inputs_(inputs_of(*model_)) {}

Network::Network(std::string name, Listing listing, std::optional<Graph> against)
    : name_(std::move(name)), model_(std::move(against)) {
  take(std::move(listing));
}

void Network::take(Listing listing) {
  inputs_ = inputs_of(program_.emplace(std::move(listing.program)));
  labels_ = std::move(listing.labels);
  output_lines_ = std::move(listing.output_lines);
}

const Program& Network::program(const Machine& machine) {
  if (program_) return *program_;
  if (!compiled_) compiled_ = within(name_, [&] { return lower(model_.value(), machine); });
  return *compiled_;
}

RunResult Network::run(const Machine& machine, const InputSource& inputs,
                       const RunOptions& options) {
  // A probe may refer to the program after the run, so that must then be kept.
  const bool needs_program = has_program(options.mode) && (compiled_ || !options.probes.empty());
  if (!program_ && !needs_program) {
    return within(name_, [&] { return mlasim::run(model_.value(), machine, inputs, options); });
  }
  const Program& code = program(machine);
  RunResult result = within(name_, [&] {
    return model_ ? mlasim::run(code, *model_, machine, inputs, options)
                  : mlasim::run(code, machine, inputs, options);
  });
  if (auto& fault = result.fault; fault && fault->output && *fault->output < output_lines_.size()) {
    fault->message = fmt::format("{}:{}: {}", name_, output_lines_[*fault->output], fault->message);
  }
  return result;
}

}  // namespace mlasim::cli
