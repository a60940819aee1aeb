// Runs a network on seeded inputs, checks it against the golden model, and prints the report.
//
//   run_network MODEL MACHINE

#include <iostream>
#include <mlasim/isa/machine/description.hpp>
#include <mlasim/kernels/core/error.hpp>
#include <mlasim/sim/import/model.hpp>
#include <mlasim/sim/report/report.hpp>
#include <mlasim/sim/run/run.hpp>

int main(int argc, char** argv) try {
  mlasim::require(argc == 3, "usage: run_network MODEL MACHINE");
  const mlasim::Graph graph = mlasim::load_model(argv[1]);
  const mlasim::RunSetup setup{
      .network = argv[1], .machine = mlasim::load_machine(argv[2]), .seed = 0};
  const mlasim::RunResult result =
      mlasim::run(graph, setup.machine, mlasim::random_inputs_for(graph, *setup.seed));
  std::cout << mlasim::report_text(setup, result);
  return result.bit_exact() ? 0 : 1;
} catch (const mlasim::InputError& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
