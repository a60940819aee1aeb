#pragma once

// mlasim._core is what the package needs of C++. Defaults, docstrings and conveniences are Python.

#include <nanobind/nanobind.h>

namespace mlasim::python {

namespace nb = nanobind;

// One for each source file.
void bind_comparison(nb::module_& module);
void bind_draft(nb::module_& module);
void bind_errors(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_interruptible(nb::module_& module);
void bind_language(nb::module_& module);
void bind_machine(nb::module_& module);
void bind_model(nb::module_& module);
void bind_operator_helpers(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_program(nb::module_& module);
void bind_run(nb::module_& module);
void bind_sweep(nb::module_& module);

}  // namespace mlasim::python
