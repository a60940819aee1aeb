// The functions of mlasim.h that need no program.

#include <algorithm>

#include "kernels/core/elements.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/operator_table.hpp"
#include "sim/dpi/mlasim.h"
#include "sim/dpi/status.hpp"
#include "sim/export/layer_vectors.hpp"
#include "sim/import/single_operator.hpp"

namespace mlasim::dpi {
namespace {

Shape parse_shape(std::string_view text) {
  const Attribute value = parse_attribute(text.starts_with('[') ? text : fmt::format("[{}]", text));
  require(std::holds_alternative<Shape>(value), "'{}' is not a shape such as [1,4,4,8]", text);
  validate(std::get<Shape>(value));
  return std::get<Shape>(value);
}

void require_element(std::string_view name, int element, std::int64_t size) {
  require(element >= 0 && element < size, "'{}' has no element {}, only {}", name, element, size);
}

class OperatorCall {
 public:
  OperatorCall(std::string_view name, std::string_view arithmetic)
      : use_{std::string(find_operator_loosely(name).name)},
        arithmetic_(arithmetic.empty() ? ArithmeticProfile() : ArithmeticProfile(arithmetic)) {}

  void declare(const std::string& name, std::string_view type, std::string_view shape) {
    const Shape extents = parse_shape(shape);
    use_.encodings[name] = parse_encoding(type);
    operands_[name] = {extents, std::vector<double>(element_count(extents))};
  }

  void set(std::string_view name, int element, double value) {
    const auto found = operands_.find(name);
    require(found != operands_.end(), "'{}' has not been declared", name);
    require_element(name, element, std::ssize(found->second.values));
    const ElementType type = use_.encodings.at(found->first).type;
    require(is_float(type) || static_cast<double>(to_whole(type, value)) == value,
            "'{}' is {}, which cannot hold {}", name, name_of(type), value);
    found->second.values[element] = value;
  }

  void set_attribute(const std::string& name, std::string_view value) {
    use_.set_attribute(name, value);
  }

  void run(std::string_view result_type) {
    vectors_.clear();
    SingleOperator use = use_;
    if (!result_type.empty()) use.encodings[kResultName] = parse_encoding(result_type);
    for (const auto& [name, operand] : operands_) {
      use.operands.emplace(
          name, Tensor::of_reals(use.encodings.at(name).type, operand.shape, operand.values));
    }
    const Graph graph = use.graph(arithmetic_);
    vectors_ =
        stimulus::vectors_of(graph, graph.nodes().front(), golden::interpret(graph, {})).vectors;
  }

  const Tensor& vector(std::string_view role) const {
    require(!vectors_.empty(), "{} has not been run", use_.op);
    const auto found = std::ranges::find(vectors_, role, &stimulus::Vector::role);
    require(found != vectors_.end(), "{} has no '{}'", use_.op, role);
    return found->value;
  }

  double get(std::string_view role, int element) const {
    const Tensor& tensor = vector(role);
    require_element(role, element, tensor.size());
    double value = 0;
    const std::size_t offset = static_cast<std::size_t>(element) * size_of(tensor.type());
    read_elements(tensor.type(), &tensor.bytes()[offset], 0, std::span(&value, 1));
    return value;
  }

 private:
  struct Operand {
    Shape shape;
    std::vector<double> values;
  };

  SingleOperator use_;
  ArithmeticProfile arithmetic_;
  std::map<std::string, Operand, std::less<>> operands_;
  std::vector<stimulus::Vector> vectors_;
};

int with_call(void* handle, const auto& work) {
  return guarded([&] { work(behind<OperatorCall>(handle)); });
}

}  // namespace
}  // namespace mlasim::dpi

using namespace mlasim;
using namespace mlasim::dpi;

int mlasim_op_new(const char* name, const char* arithmetic, void** op) {
  return guarded([&] {
    require(op != nullptr, "there is no place for the handle");
    *op = nullptr;
    *op = std::make_unique<OperatorCall>(text_of(name), text_of(arithmetic)).release();
  });
}

void mlasim_op_free(void* op) {
  const std::unique_ptr<OperatorCall> owner(static_cast<OperatorCall*>(op));
}

int mlasim_op_operand(void* op, const char* name, const char* type, const char* shape) {
  return with_call(op, [&](OperatorCall& call) {
    call.declare(std::string(text_of(name)), text_of(type), text_of(shape));
  });
}

int mlasim_op_set(void* op, const char* name, int element, double value) {
  return with_call(op, [&](OperatorCall& call) { call.set(text_of(name), element, value); });
}

int mlasim_op_attribute(void* op, const char* name, const char* value) {
  return with_call(op, [&](OperatorCall& call) {
    call.set_attribute(std::string(text_of(name)), text_of(value));
  });
}

int mlasim_op_run(void* op, const char* result_type) {
  return with_call(op, [&](OperatorCall& call) { call.run(text_of(result_type)); });
}

int mlasim_op_size(void* op, const char* vector, int* elements) {
  return with_call(
      op, [&](const OperatorCall& call) { give(elements, call.vector(text_of(vector)).size()); });
}

int mlasim_op_get(void* op, const char* vector, int element, double* value) {
  return with_call(
      op, [&](const OperatorCall& call) { give(value, call.get(text_of(vector), element)); });
}

int mlasim_rescale(int value, int multiplier, int shift, const char* rounding, long long* result) {
  return guarded([&] {
    require(shift >= 0 && shift <= kMaxShift, "the shift is {}, not from 0 to {}", shift,
            kMaxShift);
    give(result,
         scale(value, {multiplier, shift}, from_name<Rounding>("rounding", text_of(rounding))));
  });
}
