#pragma once

// The names of operators, their parameters and types, as users type them.

#include <string>
#include <string_view>
#include <vector>

#include "kernels/graph/operator_table.hpp"

namespace mlasim {

bool same_but_for_case(std::string_view a, std::string_view b);

/// The row of the table called `name`: exactly, else in any letter case, else without its
/// "tflite.". Refuses any other name, suggesting those that are near.
const Operator& find_operator_loosely(std::string_view name);

/// The attribute called `name`, exactly or else in any letter case. Null if there is none.
const AttributeDefinition* find_attribute(const Operator& op, std::string_view name);
/// Refuses the same, listing those that there are.
const AttributeDefinition& attribute_named(const Operator& op, std::string_view name);

/// One of an operator's declared inputs.
struct OperandSlot {
  std::string name;
  bool is_list = false;
  bool is_optional = false;
  bool is_fixed = false;
};
std::vector<OperandSlot> operand_slots(const Operator& op);

/// By its own name, or by a usual short one such as bf16, fp32, i8 or f8E4M3FN.
ElementType type_named(std::string_view name);

}  // namespace mlasim
