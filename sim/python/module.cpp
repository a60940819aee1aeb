#include "sim/python/bindings.hpp"
#include "sim/python/conversions.hpp"

NB_MODULE(_core, module) {
  using namespace mlasim::python;
  module.attr("__version__") = MLASIM_VERSION;
  import_numpy();
  bind_errors(module);
  bind_interruptible(module);
  bind_graph(module);
  bind_machine(module);
  bind_model(module);
  bind_program(module);
  bind_run(module);
  bind_language(module);
  bind_comparison(module);
  bind_sweep(module);
  bind_draft(module);
  bind_operators(module);
  bind_operator_helpers(module);
}
