#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "isa/machine/description.hpp"
#include "isa/machine/parameters.hpp"
#include "sim/python/bindings.hpp"
#include "sim/python/conversions.hpp"
#include "sim/report/catalog.hpp"

namespace mlasim::python {
namespace {

nb::dict parameters(const Machine& machine) {
  nb::dict values;
  for (const MachineParameter& parameter : list_parameters(machine)) {
    values[to_str(parameter.key)] = nb::cast(parameter.value);
  }
  return values;
}

}  // namespace

void bind_machine(nb::module_& module) {
  using Settings = std::vector<std::string>;
  nb::class_<Machine>(module, "Machine")
      .def("name", [](const Machine& machine) { return to_str(machine.name); })
      .def("base", base_preset)
      .def("parameters", parameters)
      .def("text", [](const Machine& machine) { return to_str(parameters_text(machine)); })
      .def("toml", to_toml)
      .def("with_settings", [](const Machine& machine, const Settings& settings) {
        return with_settings(machine, settings);
      });
  module.def("load_machine", [](const std::filesystem::path& name_or_path) {
    return load_machine(name_or_path.native());
  });
  module.def("parse_machine", parse_machine);
  module.def("presets", preset_names);
  module.attr("DEFAULT_MACHINE") = to_str(kDefaultMachine);
}

}  // namespace mlasim::python
