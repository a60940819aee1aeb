#pragma once

// A TOSA model as its file has it, whether that is a flatbuffer or MLIR. Nothing has been checked
// against the operators' rules.

#include <optional>
#include <string>
#include <vector>

#include "kernels/graph/graph.hpp"
#include "sim/import/shape_hints.hpp"

namespace mlasim::tosa {

/// Positions in Description::values and Description::blocks.
using ValueId = std::size_t;
using BlockId = std::size_t;

struct Value {
  std::string name;
  ElementType type = ElementType::kInt64;
  /// None if the rank is open. A negative extent is open too.
  std::optional<Shape> shape;
  /// A list of extents, rather than a tensor. An empty one has the shape [0], and no data.
  bool is_shape = false;
  /// Operations read a variable as an operand, and write it as a result.
  bool is_variable = false;
  /// A constant's, or what a variable starts with.
  std::optional<Tensor> data;
};

struct Operation {
  std::string name;   ///< In the operator table.
  std::string place;  ///< For messages, as in "line 12".
  std::vector<ValueId> operands;
  std::vector<ValueId> results;
  Attributes attributes;
  /// A branch's two blocks, or a loop's condition and body.
  std::vector<BlockId> blocks;
};

/// Its operations are in an order that they can run in, and may use an enclosing block's values.
struct Block {
  std::vector<ValueId> inputs;
  std::vector<Operation> operations;
  std::vector<ValueId> outputs;
};

struct Description {
  std::vector<Value> values;
  std::vector<Block> blocks;
  BlockId entry = 0;
};

/// Blocks may be shared and functions called, so a small file can stand for any number of these.
constexpr std::int64_t kMostOperations = std::int64_t{1} << 20;

/// Refuses a model that breaks an operator's rules.
Graph build_graph(const Description& model, const ShapeHints& hints);

/// What the MLIR plug-in exports under this name. It gives why it refused `text`, or nothing.
constexpr auto kMlirReader = "mlasim_read_mlir";
using MlirReader = void(std::string_view text, Description& model, std::string& refusal);

}  // namespace mlasim::tosa
