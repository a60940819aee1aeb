#pragma once

// From each of a file's operators to one of the operator table's.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/graph/graph.hpp"
#include "sim/import/model.hpp"
#include "sim/import/tflite/model_file.hpp"

namespace mlasim::tflite {

constexpr Index kAbsent = -1;

/// One of a file's operators.
struct Source {
  const ModelFile& file;
  const schema::Operator& op;
  Arithmetic arithmetic;
  std::vector<Index> inputs;  ///< Less the absent ones at the end.
  std::vector<Index> outputs;
  /// A tensor as the import has it: its inferred shape, and its value if that is known.
  std::function<GraphTensor(Index)> known;

  /// Refuses a position past the last.
  GraphTensor input(std::size_t position) const;
  TensorInfo result() const { return file.info(outputs.front()); }
  void require_inputs(std::size_t count) const;
  /// The value of an input that configures the operator.
  Integers integers(std::size_t position, std::string_view role) const;
  std::int64_t integer(std::size_t position, std::string_view role) const;
};

/// Inputs that only configure an operator, such as axes, have become attributes.
struct Translation {
  std::vector<Index> operands;
  Attributes attributes;
  /// If it is not "tflite." and the file's name for it, in lower case.
  std::string op;
  /// The variable tensors whose new values follow the operator's own results.
  std::vector<Index> states;
  /// A last operand that the file lacks.
  std::optional<Tensor> appended;
  /// In place of all that, the result, if shapes and constants alone give it.
  std::optional<Tensor> value;
};

using Rules = std::map<std::string_view, Translation (*)(const Source& source)>;
/// Those of the operators that move values or work on shapes, from movements.cpp.
Rules movement_rules();

/// Both take the operator's name in the file, as in "CONV_2D".
bool can_translate(std::string_view name);
Translation translate(std::string_view name, const Source& source);

}  // namespace mlasim::tflite
