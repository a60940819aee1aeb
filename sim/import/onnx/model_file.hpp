#pragma once

// An ONNX file as plain values, so that nothing else needs protobuf.

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernels/graph/graph.hpp"

namespace mlasim::onnx {

/// A constant, which unlike a Tensor may have no elements.
struct Array {
  ElementType type = ElementType::kFloat32;
  Shape shape;
  std::optional<Tensor> values;
};

/// A number, a name, or neither.
struct Dimension {
  std::optional<std::int64_t> extent;
  std::string name;
};

/// An input of the model.
struct Port {
  std::string name;
  ElementType type = ElementType::kFloat32;
  std::optional<std::vector<Dimension>> shape;
};

struct FileGraph;

struct FileAttributes {
  /// A list of strings is one string, with commas between.
  Attributes plain;
  std::map<std::string, Array> arrays;
  std::map<std::string, std::shared_ptr<const FileGraph>> graphs;
};

struct FileNode {
  std::string name;
  std::string op;
  std::string domain;  ///< Empty for ONNX's own.
  std::string overload;
  std::vector<std::string> inputs;  ///< An empty name leaves one out.
  std::vector<std::string> outputs;
  FileAttributes attributes;
  /// In a function's body, attributes that take the value of one of the call's.
  std::map<std::string, std::string> references;
};

struct FileGraph {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Array> initializers;
  std::vector<FileNode> nodes;
  /// What it reads of the graphs around it.
  std::set<std::string> captures;
};

struct FileFunction {
  FileGraph body;
  FileAttributes defaults;
  std::int64_t opset = 0;
};

struct ModelFile {
  std::int64_t opset = 0;
  /// The graph's inputs, but for those that have initializers.
  std::vector<Port> ports;
  FileGraph graph;
  /// By domain, name and overload.
  std::map<std::array<std::string, 3>, FileFunction> functions;
};

/// Reads the external data too, which must lie in the file's folder or below it.
ModelFile read_model_file(const std::filesystem::path& path);

}  // namespace mlasim::onnx
