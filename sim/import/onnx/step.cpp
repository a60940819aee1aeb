#include "sim/import/onnx/step.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/graph/operator_table.hpp"

namespace mlasim::onnx {

const Value& Step::input(std::size_t position) const {
  require(has(position), "input {} is missing", position);
  return *inputs[position];
}

std::optional<Value> Step::optional(std::size_t position) const {
  return has(position) ? inputs[position] : std::nullopt;
}

void Step::set(std::size_t position, std::optional<Value> value) {
  if (position >= inputs.size()) inputs.resize(position + 1);
  inputs[position] = std::move(value);
}

std::int64_t Step::integer(const std::string& key, std::int64_t fallback) const {
  return find<std::int64_t>(key).value_or(fallback);
}

Shape optional_integers(Builder& builder, const Step& step, std::size_t position) {
  return step.has(position) ? builder.integers(step.input(position)) : Shape{};
}

std::int64_t one_integer(Builder& builder, const Value& value) {
  require(value.size() == 1, "\"{}\" has {} elements, not one", value.name, value.size());
  return builder.integers(value).front();
}

bool among(std::string_view op, std::string_view names_with_spaces) {
  while (!names_with_spaces.empty()) {
    const std::string_view name = names_with_spaces.substr(0, names_with_spaces.find(' '));
    if (name == op) return true;
    names_with_spaces.remove_prefix(std::min(name.size() + 1, names_with_spaces.size()));
  }
  return false;
}

bool takes_bounds(std::string_view op) {
  return among(op, "Conv ConvTranspose Gemm Add BatchNormalization");
}

Values translate(Builder& builder, Step& step) {
  const auto own = std::ranges::find(shape_translations(), step.op, &Translation::op);
  if (own != shape_translations().end()) return own->translate(builder, step);
  require(std::ranges::count(operator_table(), "onnx." + step.op, &Operator::name) > 0,
          "this operator is not supported");
  if (auto results = with_empties(builder, step)) return std::move(*results);
  if (auto results = on_integers(builder, step)) return std::move(*results);
  if (step.bounds && takes_bounds(step.op)) {
    if (std::isfinite(step.bounds->min)) step.attributes["min"] = step.bounds->min;
    if (std::isfinite(step.bounds->max)) step.attributes["max"] = step.bounds->max;
    step.bounds.reset();
  }
  return laid_out(builder, step);
}

Value call(Builder& builder, std::string op, Operands inputs, const std::string& name,
           Attributes attributes) {
  Step step{std::move(op), std::move(inputs), std::move(attributes), {name}};
  return translate(builder, step).front();
}

}  // namespace mlasim::onnx
