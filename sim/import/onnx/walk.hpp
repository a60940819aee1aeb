#pragma once

// The walk over a graph's nodes, and into its functions, branches and loops.

#include <map>
#include <string>

#include "sim/import/onnx/model_file.hpp"
#include "sim/import/onnx/step.hpp"

namespace mlasim::onnx {

/// The values that a graph's nodes can name.
struct Scope {
  const ModelFile& file;
  Builder& builder;
  /// How many more nodes may be translated, which bounds loops and functions.
  std::int64_t& budget;
  std::int64_t opset = 0;
  int depth = 0;
  /// Of a branch or a loop's body, the scope around it.
  const Scope* outer = nullptr;
  /// In a function, those of its call.
  const FileAttributes* attributes = nullptr;
  /// A function's optional input that its call leaves out has no value.
  std::map<std::string, std::optional<Value>> values;

  /// Null for a name that nothing has defined yet.
  const std::optional<Value>* find(const std::string& name) const;
  /// Refuses such a name.
  const Value& at(const std::string& name) const;
  /// For a graph within this one, which is built with `inner`.
  Scope nested(Builder& inner) const;
};

/// Translates the nodes, with the graph's inputs set to `arguments`, and gives its outputs.
Values walk(Scope scope, const FileGraph& graph, const Operands& arguments);

/// control.cpp: If, Loop and Scan.
Values translate_control(const Scope& scope, Step& step, const FileAttributes& attributes);

}  // namespace mlasim::onnx
