// The operator table as plain values, the spellings of types, and users' own operators.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <future>

#include "kernels/core/custom_operators.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/overloaded.hpp"
#include "sim/import/operator_names.hpp"
#include "sim/import/single_operator.hpp"
#include "sim/python/bindings.hpp"
#include "sim/python/conversions.hpp"
#include "sim/python/interruptible.hpp"
#include "sim/run/custom_library.hpp"

namespace mlasim::python {
namespace {

nb::tuple describe_attribute(const AttributeDefinition& attribute) {
  constexpr std::array kKinds = {"flag",     "integer", "number", "text",
                                 "integers", "numbers", "graph"};
  const nb::object usual =
      std::visit(Overloaded{[](const Subgraph&) -> nb::object { return nb::none(); },
                            [](std::monostate) -> nb::object { return nb::none(); },
                            [](const auto& value) -> nb::object { return nb::cast(value); }},
                 attribute.presence == Presence::kDefaulted ? attribute.default_value
                                                            : Attribute(std::monostate{}));
  return nb::make_tuple(attribute.name, kKinds.at(attribute.default_value.index()), usual,
                        attribute.presence == Presence::kRequired, attribute.help,
                        nb::tuple(to_list(attribute.choices, to_str)));
}

nb::tuple describe_slot(const OperandSlot& slot) {
  return nb::make_tuple(slot.name, slot.is_list, slot.is_optional, slot.is_fixed);
}

nb::list operator_rows(std::string_view prefix) {
  nb::list rows;
  for (const Operator& op : operator_table()) {
    if (!op.name.starts_with(prefix)) continue;
    rows.append(nb::make_tuple(op.name, op.summary, op.types,
                               to_list(operand_slots(op), describe_slot),
                               to_list(op.attributes, describe_attribute)));
  }
  return rows;
}

nb::tuple parse_type(std::string_view text) {
  const Declared said = parse_declaration(text);
  const auto& [scales, zero_points, axis] = said.quantization;
  return nb::make_tuple(said.type ? std::optional(name_of(*said.type)) : std::nullopt, said.shape,
                        scales, zero_points,
                        axis == kUnstatedAxis ? std::nullopt : std::optional(axis));
}

/// Does `work` with the GIL, on a thread of its own, since the caller may be a SystemC process and
/// have a small stack.
template <class Work>
auto in_python(const Work& work) {
  const auto locked_work = [&] {
    const nb::gil_scoped_acquire locked;
    try {
      return work(nb::module_::import_("mlasim.custom"));
    } catch (const nb::python_error& error) {
      refuse("{}: {}", nb::type_name(error.type()).c_str(), nb::str(error.value()).c_str());
    }
  };
  return std::async(std::launch::async, locked_work).get();
}

std::vector<Tensor> run_in_python(const CustomCall& call, std::span<const Tensor> inputs) {
  return in_python([&](const nb::module_& custom) {
    std::vector<Tensor> results;
    for (const nb::handle array :
         custom.attr("_run")(call.name, to_list(inputs, to_array), to_str(call.attributes))) {
      results.push_back(results.size() < call.outputs.size()
                            ? to_tensor(array, call.outputs[results.size()].type)
                            : to_tensor(array));
    }
    return results;
  });
}

// The registry outlives the interpreter, so the functions stay in mlasim.custom. Its lock is held
// by calls that wait for the GIL, so it must never be taken with the GIL.
void register_python_operator(const std::string& name, std::optional<std::int64_t> cycles) {
  const nb::gil_scoped_release unlocked;
  CustomOperator op{run_in_python};
  if (cycles) op.cycles = [cost = *cycles](const CustomCall&) { return cost; };
  register_custom_operator(name, std::move(op));
}

}  // namespace

void bind_operators(nb::module_& module) {
  module.def("operator_rows", operator_rows)
      .def("parse_type", parse_type)
      .def("element_type", [](nb::handle type) { return name_of(to_element_type(type)); })
      .def("as_element_type",
           [](nb::handle array, nb::handle type) {
             return to_array(to_tensor(array, to_element_type(type)));
           })
      .def("register_python_operator", register_python_operator, nb::arg(), nb::arg().none())
      .def("require_custom_operator", require_custom_operator,
           nb::call_guard<nb::gil_scoped_release>())
      .def("init_custom_op", [](const std::filesystem::path& file, bool force_compile) {
        return interruptibly([&] { return init_custom_op(file, force_compile); });
      });
}

}  // namespace mlasim::python
