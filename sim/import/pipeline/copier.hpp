#pragma once

#include <map>

#include "kernels/graph/operator_table.hpp"

namespace mlasim::pipeline {

/// Copies nodes of one graph to another, with the constants that they use.
class Copier {
 public:
  Copier(const Graph& from, Graph& to) : from_(from), to_(to) {}

  /// Makes `copy` stand for a tensor that no copied node writes.
  void bind(TensorId original, TensorId copy) { copies_[original] = copy; }
  bool knows(TensorId original) const {
    return copies_.contains(original) || from_.tensor(original).constant;
  }

  /// What stands for a tensor that it knows.
  TensorId operator()(TensorId original) {
    if (const auto found = copies_.find(original); found != copies_.end()) return found->second;
    const GraphTensor& tensor = from_.tensor(original);
    return copies_[original] =
               to_.add_constant(tensor.name, tensor.constant.value(), tensor.quantization);
  }

  void copy(const Node& node) {
    std::vector<TensorId> inputs;
    for (const TensorId id : node.inputs) inputs.push_back((*this)(id));
    std::vector<Declared> results;
    for (const TensorId id : node.outputs) {
      const GraphTensor& result = from_.tensor(id);
      results.push_back({result.name, result.type, result.shape, result.quantization});
    }
    auto original = node.outputs.begin();
    for (const TensorId id : to_.apply(node.op->name, inputs, node.attributes, results)) {
      bind(*original++, id);
    }
  }

 private:
  const Graph& from_;
  Graph& to_;
  std::map<TensorId, TensorId> copies_;
};

}  // namespace mlasim::pipeline
