#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sim/import/arithmetic_file.hpp"

namespace mlasim {

/// What the first result of a single operator is called. The next are "output_1" and so on.
constexpr auto kResultName = "output";

/// Reads TYPE[:SCALE,...[:ZERO_POINT,...[:AXIS]]], as in "int8:0.5:-3". Without an AXIS, that of
/// the quantization is kUnstatedAxis if there are several scales.
ResultInfo parse_encoding(std::string_view text);
constexpr std::int32_t kUnstatedAxis = -1;

/// The same, but a shape may follow the type, as in "int8[1,4]:0.5", or stand in its place.
Declared parse_declaration(std::string_view text);

/// One use of an operator, with no model around it. Operands have the names that the operator
/// table gives them, and those of a list are numbered, as in "inputs_0".
struct SingleOperator {
  std::string op;
  std::map<std::string, Tensor> operands;
  /// By operand or result. A result with none has what the operator gives it.
  std::map<std::string, ResultInfo> encodings;
  Attributes attributes;
  /// Of results, and of the operands that have an encoding but no value.
  std::map<std::string, Shape> shapes;

  /// From JSON, a bare string, or the path of a .graph file. Returns whether it had no value yet.
  bool set_attribute(std::string_view name, std::string_view text);

  /// A graph of one node. Operands with a value are its constants, and the others its inputs.
  Graph graph(const ArithmeticProfile& arithmetic) const;
};

std::string result_name(std::size_t position);
/// The position of the result called `name`, if that is a result's.
std::optional<std::size_t> result_position(std::string_view name);

}  // namespace mlasim
