#include <nanobind/stl/filesystem.h>

#include <sstream>

#include "isa/lower/lower.hpp"
#include "isa/program/program_file.hpp"
#include "isa/program/topology.hpp"
#include "isa/program/word.hpp"
#include "sim/python/conversions.hpp"
#include "sim/python/interruptible.hpp"
#include "sim/run/inputs.hpp"
#include "sim/run/program_input.hpp"

namespace mlasim::python {
namespace {

namespace fs = std::filesystem;

nb::bytes to_bytes(std::span<const std::byte> bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

nb::list describe(const Program& program, const std::vector<Port>& ports) {
  return to_list(ports, [&](const Port& port) {
    return nb::make_tuple(to_python(program.tensors[port.tensor]), port.offset);
  });
}

nb::dict words(const Listing& listing) {
  nb::dict by_core;
  for (const Stream& stream : listing.program.streams) {
    by_core[to_str(to_string(stream.core))] = to_list(
        stream.instructions, [](const Instruction& each) { return to_bytes(encode(each)); });
  }
  return by_core;
}

nb::dict constants(const Listing& listing) {
  nb::dict by_address;
  for (const Constant& constant : listing.program.constants) {
    by_address[nb::int_(constant.offset)] = to_bytes(constant.load().span());
  }
  return by_address;
}

nb::str assembly(const Listing& listing) {
  std::ostringstream text;
  run_interruptibly([&] { disassemble(listing.program, text); });
  return to_str(text.view());
}

void save(const Listing& listing, const fs::path& path) {
  run_interruptibly([&] { write_program_file(listing.program, path); });
}

}  // namespace

void bind_program(nb::module_& module) {
  nb::class_<Listing>(module, "Program")
      .def("machine", [](const Listing& it) { return it.program.machine; })
      .def("inputs", [](const Listing& it) { return describe(it.program, it.program.inputs); })
      .def("outputs", [](const Listing& it) { return describe(it.program, it.program.outputs); })
      .def("words", words)
      .def("constants", constants)
      .def("assembly", assembly)
      .def("save", save);
  module.def("names_program", names_program);
  module.def("load_program", [](const fs::path& path) {
    return interruptibly([&] { return read_program_file(path); });
  });
  module.def("compile", [](const Graph& graph, const Machine& machine) {
    return interruptibly([&] { return Listing{lower(graph, machine)}; });
  });
}

}  // namespace mlasim::python
