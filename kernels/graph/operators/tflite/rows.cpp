// TFLite's rows, and what their expansions ask of operands and results.

#include <cmath>

#include "kernels/graph/operators/families.hpp"
#include "kernels/graph/operators/tflite/formulas.hpp"

namespace mlasim::lite {

Operator& add_row(Rows& rows, std::string_view name, std::string_view summary,
                  std::initializer_list<std::string_view> inputs, std::string_view types,
                  Expand expansion, const AttributeDefinitions& attributes) {
  return rows.emplace_back(Operator{.name = name,
                                    .summary = summary,
                                    .inputs = inputs,
                                    .attributes = attributes,
                                    .expansion = expansion,
                                    .types = types});
}

AttributeDefinition runtime_attribute() {
  return operators::choice_attribute("runtime", Runtime::kMicro,
                                     "whose kernel to follow, where they differ");
}

AttributeDefinition list_attribute(std::string_view name, std::string_view help) {
  return {name, Integers{}, help};
}

AttributeDefinition flag_attribute(std::string_view name, std::string_view help) {
  return {name, false, help};
}

bool takes_bytes(const Graph& graph, const Node& node, const ResultInfo& /*result*/) {
  const ElementType type = operators::operand(graph, node, 0).type;
  return type == kInt8 || type == kUint8;
}

Use use_of(const Expansion& node, const Quantization& quantization) {
  const GraphTensor& input = node.info(0);
  const Operator& row = *node.node().op;
  require(operators::lists_type(row, input.type), "the input must be one of {}, not {}", row.types,
          name_of(input.type));

  Declared& declared = node.declared();
  const ElementType type = declared.type.value_or(input.type);
  const bool inherits = type == input.type && input.quantization.scales.size() == 1;
  if (inherits && declared.quantization.scales.empty()) {
    declared.quantization = quantization.scales.empty() ? input.quantization : quantization;
  }
  return {node.outer(), node.node(), {declared.name, type, {}, declared.quantization}};
}

Exprs moved(const Expansion& node, Exprs results, std::size_t operand) {
  const Quantization& quantization = node.info(operand).quantization;
  for (std::size_t i = 0; i < results.size() && quantization.scales.size() == 1; ++i) {
    Quantization& declared = node.declared(i).quantization;
    if (declared.scales.empty()) declared = quantization;
  }
  return results;
}

void require_result(const Use& use, float scale, std::int32_t zero_point) {
  constexpr float kTolerance = 0.005F;
  require(std::abs(use.result_scale() / scale - 1) <= kTolerance &&
              use.result_zero_point() == zero_point,
          "the result must have scale 1/{} and zero point {}, not {} and {}", 1 / scale, zero_point,
          use.result_scale(), use.result_zero_point());
}

Integers pair_of(const Expansion& node, std::string_view name, std::int64_t limit) {
  return operators::checked_pair(name, node.get<Integers>(name), limit);
}

Expr floats(Graph& graph, const std::vector<float>& values) {
  const std::vector<double> reals(values.begin(), values.end());
  return constant(graph, Tensor::of_reals(kFloat32, {std::ssize(reals)}, reals));
}

Tensor table_of(ElementType type, const Integers& entries) {
  return Tensor::of_integers(type, {std::ssize(entries)}, entries);
}

}  // namespace mlasim::lite

namespace mlasim::operators {

std::vector<Operator> tflite_rows() {
  using namespace lite;
  Rows rows;
  for (const auto add :
       {add_products, add_elementwise, add_functions, add_normalizations, add_reductions,
        add_movements, add_vision, add_detections, add_recurrent}) {
    add(rows);
  }
  return rows;
}

}  // namespace mlasim::operators
