// Times a hand-written program on the SystemC model, with no graph and no values.
//
//   run_assembly PROGRAM.s

#include <iostream>
#include <mlasim/isa/program/assembly.hpp>
#include <mlasim/kernels/core/error.hpp>
#include <mlasim/kernels/core/file.hpp>
#include <mlasim/models/soc/simulate.hpp>

int main(int argc, char** argv) try {
  mlasim::require(argc == 2, "usage: run_assembly PROGRAM.s");
  const mlasim::Program program = mlasim::assemble(mlasim::read_text(argv[1]), argv[1]);
  const mlasim::Simulation simulation =
      mlasim::simulate(program, program.machine, {}, {.fidelity = mlasim::Fidelity::kTimeOnly});
  std::cout << simulation.cycles.count << " cycles\n";
  return simulation.fault ? 3 : 0;
} catch (const mlasim::InputError& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
