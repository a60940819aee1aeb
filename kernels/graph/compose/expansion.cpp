#include "kernels/graph/compose/expansion.hpp"

namespace mlasim::compose {

Expansion::Expansion(const Graph& outer, const Node& node, std::vector<Declared>& results,
                     Graph& body)
    : outer_(outer), node_(node), results_(results), body_(body) {
  for (const TensorId id : node.inputs) {
    const GraphTensor& tensor = outer.tensor(id);
    if (tensor.constant) {
      body.add_constant(tensor.name, *tensor.constant, tensor.quantization);
    } else {
      body.add_input(tensor.info());
    }
  }
}

Expr Expansion::operand(std::size_t position) const {
  info(position);
  return {body_, static_cast<TensorId>(position)};
}

Exprs Expansion::operands() const {
  Exprs all;
  for (std::size_t position = 0; has(position); ++position) all.push_back(operand(position));
  return all;
}

const GraphTensor& Expansion::info(std::size_t position) const {
  require(has(position), "{} inputs, but it needs {}", node_.inputs.size(), position + 1);
  return outer_.tensor(node_.inputs[position]);
}

const Tensor& Expansion::value(std::size_t position) const {
  const GraphTensor& tensor = info(position);
  require(tensor.constant.has_value(), "input {} (\"{}\") must be constant", position, tensor.name);
  return *tensor.constant;
}

Shape Expansion::integers(std::size_t position) const {
  const GraphTensor& tensor = info(position);
  require(!is_float(tensor.type), "input {} (\"{}\") is {}, but must hold integers", position,
          tensor.name, name_of(tensor.type));
  return value(position).integers();
}

Declared& Expansion::declared(std::size_t result) const {
  if (result >= results_.size()) results_.resize(result + 1);
  return results_[result];
}

ElementType Expansion::result_type(std::size_t result) const {
  require(result < results_.size() && results_[result].type, "the type of result {} must be given",
          result);
  return *results_[result].type;
}

}  // namespace mlasim::compose
