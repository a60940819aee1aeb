#pragma once

// One node on its way into the graph, and the stages that it passes.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernels/core/error.hpp"
#include "sim/import/onnx/builder.hpp"

namespace mlasim::onnx {

constexpr std::int64_t kNewestOpset = 29;

/// Either end may be infinite.
struct Bounds {
  double min;
  double max;
};

/// A QuantizeLinear that a result is bound for, and for nothing else.
struct Target {
  Encoding encoding;
  std::string name;
};

struct Step {
  std::string op;
  Operands inputs;
  Attributes attributes;
  std::vector<std::string> outputs;
  /// Of a Relu or Clip that alone reads the result. An operator that applies them clears them.
  std::optional<Bounds> bounds;
  std::optional<Target> target;
  std::int64_t opset = kNewestOpset;

  bool has(std::size_t position) const { return position < inputs.size() && inputs[position]; }
  /// Refuses one that is missing.
  const Value& input(std::size_t position) const;
  std::optional<Value> optional(std::size_t position) const;
  void set(std::size_t position, std::optional<Value> value);
  const std::string& name() const { return outputs.front(); }

  /// Refuses an attribute of another kind.
  template <class T>
  std::optional<T> find(const std::string& key) const {
    const auto entry = attributes.find(key);
    if (entry == attributes.end()) return std::nullopt;
    require(std::holds_alternative<T>(entry->second), "attribute '{}' is of the wrong kind", key);
    return std::get<T>(entry->second);
  }
  template <class T>
  std::optional<T> take(const std::string& key) {
    std::optional<T> value = find<T>(key);
    attributes.erase(key);
    return value;
  }
  std::int64_t integer(const std::string& key, std::int64_t fallback) const;
};

/// An operator that the importer makes of others.
struct Translation {
  std::string_view op;
  Values (*translate)(Builder& builder, Step& step);
};

/// Those of the input at `position`, and none if that is missing.
Shape optional_integers(Builder& builder, const Step& step, std::size_t position);
/// Refuses a value of any other size.
std::int64_t one_integer(Builder& builder, const Value& value);

bool among(std::string_view op, std::string_view names_with_spaces);
/// Whether its row has `min` and `max`.
bool takes_bounds(std::string_view op);

/// Any operator without a graph of its own, as the newest opset has it.
Values translate(Builder& builder, Step& step);
/// The same for an operator of one result, which is called `name`.
Value call(Builder& builder, std::string op, Operands inputs, const std::string& name,
           Attributes attributes = {});

/// opsets.cpp: the same for a step of any opset.
Values translate_adapted(Builder& builder, Step& step);

/// layouts.cpp: applies the step's row in whichever order of axes moves the least data.
Values laid_out(Builder& builder, Step& step);
bool is_elementwise(std::string_view op);

/// shapes.cpp: operators that fold or only rename, and those on sequences.
std::span<const Translation> shape_translations();

/// empties.cpp: the results of a step that meets or makes empty tensors, or changes nothing.
std::optional<Values> with_empties(Builder& builder, Step& step);

/// qdq.cpp: the step on integers, if its inputs are encoded and it can be.
std::optional<Values> on_integers(Builder& builder, Step& step);
/// Of a QuantizeLinear or DequantizeLinear, if it is constant and to integers.
std::optional<Encoding> encoding_of(const Step& step, ElementType usual_type);

/// microsoft.cpp and microsoft_quantized.cpp: ONNX Runtime's own operators.
std::span<const Translation> microsoft_translations();
std::span<const Translation> microsoft_quantized_translations();

}  // namespace mlasim::onnx
