#pragma once

// The values of a model as it is read, and the graph that they are added to.
//
// A value need not be in the graph as ONNX sees it. Reshapes, transposes and dequantizations are
// only noted, and become nodes when an operator needs them, so most never do.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "kernels/graph/graph.hpp"

namespace mlasim::onnx {

struct Value;
struct Encoded;
using Values = std::vector<Value>;
/// A node's inputs, of which optional ones may be missing.
using Operands = std::vector<std::optional<Value>>;

/// At most one of `constant`, `id`, `encoded` and `items` is set. With none, it has no elements.
struct Value {
  std::string name;
  ElementType type = ElementType::kFloat32;
  Shape shape;

  std::optional<Tensor> constant;
  /// A tensor of any shape that holds the elements, with axis order[0] outermost.
  std::optional<TensorId> id;
  Shape order;
  std::shared_ptr<const Encoded> encoded;
  /// Of a sequence.
  std::shared_ptr<const Values> items;

  std::int64_t rank() const { return std::ssize(shape); }
  std::int64_t size() const { return element_count(shape); }
  bool empty() const { return !constant && !id && !encoded && !items; }
  /// `axis` counted from the front. Refuses one that it has not.
  std::int64_t axis(std::int64_t axis) const;
  std::int64_t extent(std::int64_t along) const { return shape[axis(along)]; }
};

/// real = scale x (stored - zero point), for a tensor or for each index of `axis`.
struct Encoding {
  Tensor scale;
  Tensor zero_point;
  std::int64_t axis = 0;

  bool operator==(const Encoding&) const = default;
};

/// Floats that are still the integers of a DequantizeLinear.
struct Encoded {
  Value stored;
  Encoding encoding;
};

Value constant_value(Tensor tensor, std::string name = {});
/// An int64 list, and a scalar.
Value list_value(const Shape& values);
Value scalar_value(ElementType type, double value);
/// Refuses a shape that has elements.
Value empty_value(ElementType type, Shape shape);
Value encoded_value(Value stored, Encoding encoding);

/// 0, 1, ... rank - 1.
Shape plain_order(std::int64_t rank);
Shape inverse(const Shape& order);
/// values[order[i]] for each i.
Shape permuted(const Shape& values, const Shape& order);

class Builder {
 public:
  /// `outputs` are names that only the tensors which are those outputs may have.
  explicit Builder(Graph& graph, std::set<std::string> outputs = {});

  Graph& graph() const { return graph_; }
  Value value_of(TensorId id) const;
  /// `given` are the values that the user has for it.
  Value add_input(TensorInfo info, std::optional<Tensor> given);
  void add_output(const Value& value, const std::string& name);

  /// A tensor with the value's shape, type and elements, in row-major order.
  TensorId tensor_of(const Value& value);
  /// The elements of a value that fixes a shape. If it depends on inputs, those that the user gave
  /// are taken, and the graph expects the same in every frame.
  Tensor settled(const Value& value);
  /// The same of integers, of which there may be none.
  Shape integers(const Value& value);
  /// Whether settled() can give them.
  bool can_settle(const Value& value);

  /// Applies a row of the table, or with constant operands evaluates it. There is a result for each
  /// of `names`, at least.
  Values apply(std::string_view op, const Operands& operands, Attributes attributes,
               const std::vector<std::string>& names);
  /// A name for a tensor that holds the value called `name` in another form.
  std::string spare(const std::string& name) const;

  /// The floats of an encoded value; any other, as it is.
  Value decoded(const Value& value);
  /// Axis i of the result is axis order[i] of `value`.
  Value transposed(const Value& value, const Shape& order);
  Value reshaped(const Value& value, const Shape& shape);

 private:
  std::string claim(const std::string& name);
  TensorId constant_id(const Value& value);
  TensorId moved(std::string_view op, std::vector<TensorId> inputs, Attributes attributes,
                 const std::string& name);
  TensorId with_shape(TensorId id, const Shape& shape, const std::string& name);
  /// The positions of the nodes that lead to `id` from what is known, last first, and an input
  /// that is not known, if one is needed.
  std::pair<std::vector<std::size_t>, std::optional<TensorId>> way_to(TensorId id) const;

  Graph& graph_;
  std::set<std::string> outputs_;
  std::map<std::string, int> uses_of_name_;
  std::map<std::tuple<const std::byte*, ElementType, Shape>, TensorId> constants_;
  std::map<std::tuple<TensorId, Shape, Shape>, TensorId> moved_;
  std::map<std::shared_ptr<const Encoded>, Value> decoded_;
  std::map<TensorId, Tensor> known_;
  std::set<TensorId> expected_;
};

}  // namespace mlasim::onnx
