#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/tensor.hpp"
#include "tflite/schema_generated.h"

namespace mlasim::tflite {

/// A position among the file's tensors.
using Index = std::int32_t;
using Integers = std::vector<std::int64_t>;

/// An absent vector is empty. The bytes are copied, since a file may leave them unaligned.
template <class T>
std::vector<T> to_vector(const flatbuffers::Vector<T>* stored) {
  std::vector<T> values(flatbuffers::VectorLength(stored));
  if (!values.empty()) std::memcpy(values.data(), stored->Data(), values.size() * sizeof(T));
  return values;
}

Integers to_integers(const flatbuffers::Vector<std::int32_t>* stored);

/// An operator's options. A file may leave them out, and then each has its default.
template <class Options>
const Options& options_of(const schema::Operator& op) {
  static const flatbuffers::DetachedBuffer defaults = [] {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(typename Options::Builder(builder).Finish());
    return builder.Release();
  }();
  const Options* given = op.options_as<Options>();
  return given != nullptr ? *given : *flatbuffers::GetRoot<Options>(defaults.data());
}

/// A subgraph of a verified file. Whatever follows an index refuses one that leads nowhere.
class ModelFile {
 public:
  /// The main one. Refuses bytes that are not a whole TFLite or circle model.
  explicit ModelFile(SharedBytes bytes);
  /// Another of the same file.
  ModelFile subgraph(std::int64_t index) const;

  std::vector<Index> inputs() const { return to_vector(graph_->inputs()); }
  std::vector<Index> outputs() const { return to_vector(graph_->outputs()); }
  std::vector<const schema::Operator*> operators() const;

  /// As in "CONV_2D". A custom operator has its own name after "CUSTOM".
  std::string name_of(const schema::Operator& op) const;

  std::string tensor_name(Index index) const;
  TensorInfo info(Index index) const;
  /// Whether the file gives the tensor's shape for certain.
  bool has_fixed_shape(Index index) const;
  /// Whether it keeps a layer's state from frame to frame.
  bool is_variable(Index index) const { return tensor(index).is_variable(); }
  /// A constant's value, left in place and unread unless it is packed. Nothing for any other
  /// tensor.
  std::optional<Tensor> constant(Index index) const;

 private:
  const schema::Tensor& tensor(Index index) const;
  SharedBytes data_of(const schema::Tensor& stored) const;

  SharedBytes bytes_;
  const schema::Model* model_;
  const schema::SubGraph* graph_;
};

}  // namespace mlasim::tflite
