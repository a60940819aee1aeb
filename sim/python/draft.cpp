// Building a graph node by node, and the golden model's outputs for one.

#include "sim/python/draft.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "kernels/core/error.hpp"
#include "kernels/core/overloaded.hpp"
#include "kernels/golden/interpreter.hpp"
#include "sim/import/arithmetic.hpp"
#include "sim/import/graph_text/literal.hpp"
#include "sim/python/bindings.hpp"
#include "sim/python/conversions.hpp"
#include "sim/python/interruptible.hpp"

namespace mlasim::python {
namespace {

using Ids = std::vector<TensorId>;

template <class T>
T in_range(nb::handle value, std::string_view name) {
  T converted{};
  if (!nb::try_cast(value, converted)) refuse("'{}' is out of range", name);
  return converted;
}

/// Of a mlasim.TensorType.
Declared to_declared(std::string name, nb::handle type) {
  Declared declared{std::move(name)};
  if (const nb::object element = type.attr("type"); !element.is_none()) {
    declared.type = to_element_type(element);
  }
  declared.shape = in_range<std::optional<Shape>>(type.attr("shape"), "shape");
  declared.quantization = {
      in_range<std::vector<float>>(type.attr("scales"), "scale"),
      in_range<std::vector<std::int32_t>>(type.attr("zero_points"), "zero_point"),
      in_range<std::int32_t>(type.attr("axis"), "axis")};
  return declared;
}

/// Each value is already of the kind that its attribute takes.
Attributes to_attributes(const Operator& op, const nb::dict& values) {
  Attributes attributes;
  for (const auto& entry : values) {
    const auto name = nb::cast<std::string>(entry.first);
    const nb::handle value = entry.second;
    attributes[name] = std::visit(
        Overloaded{[&](const Subgraph&) -> Attribute {
                     return std::make_shared<const Graph>(nb::cast<const Graph&>(value));
                   },
                   [](std::monostate none) -> Attribute { return none; },
                   [&]<class T>(const T&) -> Attribute { return in_range<T>(value, name); }},
        attribute_named(op, name).default_value);
  }
  return attributes;
}

TensorId add_input(Draft& draft, const std::string& name, nb::handle type) {
  const Declared said = to_declared(name, type);
  require(said.type && said.shape, "the input \"{}\" needs a type and a shape", name);
  return draft.graph.add_input({name, *said.type, *said.shape, said.quantization});
}

template <TensorId (Graph::*add)(std::string, Tensor, Quantization)>
TensorId add_with_value(Draft& draft, const std::string& name, nb::handle array, nb::handle type) {
  const Declared said = to_declared(name, type);
  return (draft.graph.*add)(name, said.type ? to_tensor(array, *said.type) : to_tensor(array),
                            said.quantization);
}

/// The constant has the type and shape that it would have in a .graph file.
TensorId add_literal(Draft& draft, const std::string& name, std::string_view text,
                     std::string_view op_name, std::size_t slot, const Ids& earlier,
                     const nb::dict& attributes, nb::handle result) {
  const Operator& op = find_operator(op_name);
  std::vector<TensorInfo> infos;
  for (const TensorId id : earlier) infos.push_back(draft.graph.tensor(id).info());
  return within(name, [&] {
    const graph_text::Literal literal = graph_text::parse_literal(text);
    Declared said;
    graph_text::imply(literal, operand_slots(op).at(slot),
                      {op, infos, to_attributes(op, attributes), to_declared({}, result).type},
                      said);
    return draft.graph.add_constant(
        name, graph_text::tensor_from(literal, said.type.value()).reshaped(said.shape.value()));
  });
}

/// `name` is the first result's.
Ids add_node(Draft& draft, std::string_view op, const Ids& operands, const nb::dict& given,
             std::string name, const nb::tuple& types) {
  Attributes attributes = to_attributes(find_operator(op), given);
  if (!operands.empty()) {
    attributes.merge(arithmetic_attributes(Arithmetic::kTfliteMicro, op,
                                           draft.graph.tensor(operands.front()).type));
  }
  std::vector<Declared> results;
  for (const nb::handle type : types) results.push_back(to_declared(std::exchange(name, {}), type));
  return draft.graph.apply(op, operands, std::move(attributes), std::move(results));
}

Graph finish(const Draft& draft, const Ids& outputs) {
  Graph graph = draft.graph;
  for (const TensorId id : outputs) graph.add_output(id);
  return graph;
}

/// The outputs, and what is unpredictable of them. Work that is `brief` is not worth a thread, so
/// cannot be interrupted.
nb::tuple evaluate(const Graph& graph, const nb::list& arrays, bool brief) {
  std::vector<Tensor> inputs;
  for (const nb::handle array : arrays) {
    inputs.push_back(to_tensor(array, graph.tensor(graph.inputs().at(inputs.size())).type));
  }
  golden::Interpreter interpreter(graph);
  std::vector<Tensor> values;
  const auto work = [&] { values = interpreter.next_frame(inputs); };
  if (brief) {
    const nb::gil_scoped_release unlocked;
    work();
  } else {
    run_interruptibly(work);
  }
  return nb::make_tuple(to_list(graph.outputs(), [&](TensorId id) { return to_array(values[id]); }),
                        to_list(interpreter.unpredictable(), to_str));
}

}  // namespace

void bind_draft(nb::module_& module) {
  nb::class_<Draft>(module, "Draft")
      .def(nb::init<>())
      .def("add_input", add_input)
      .def("add_constant", add_with_value<&Graph::add_constant>)
      .def("add_state", add_with_value<&Graph::add_state>)
      .def("add_literal", add_literal)
      .def("add_node", add_node)
      .def("set_next",
           [](Draft& draft, TensorId state, TensorId next) { draft.graph.set_next(state, next); })
      .def("info",
           [](const Draft& draft, TensorId id) { return to_python(draft.graph.tensor(id)); })
      .def("finish", finish);
  module.def("evaluate", evaluate);
}

}  // namespace mlasim::python
