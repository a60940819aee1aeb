#include "sim/import/arithmetic.hpp"

#include <boost/algorithm/string/predicate.hpp>

namespace mlasim {

Arithmetic default_arithmetic(std::string_view name_or_path) {
  return boost::iends_with(name_or_path, ".circle") ? Arithmetic::kOnertMicro
                                                    : Arithmetic::kTfliteMicro;
}

// The attributes' defaults are Micro's arithmetic: mostly scales combined in float64, and fixed
// point with double rounding. Some versions of the runtimes' sources combine scales in float32 in
// more places than the releases that testbench/oracles runs do.
Attributes arithmetic_attributes(Arithmetic arithmetic, std::string_view op, ElementType type) {
  // Micro has no uint8 kernels.
  if (arithmetic != Arithmetic::kLitert && type != ElementType::kUint8) return {};
  if (op == "tflite.fully_connected" || op == "tflite.logistic" || op == "tflite.tanh") {
    return {{"method", "float"}};
  }
  if (op == "tflite.hard_swish") return {{"scale_precision", "float32"}};
  if (op == "tflite.unidirectional_sequence_lstm" && type != ElementType::kInt16) {
    return {{"runtime", "litert"}, {"scale_precision", "float32"}};
  }
  if (type == ElementType::kInt16 && (op == "tflite.softmax" || op == "tflite.rsqrt")) {
    return {{"runtime", "litert"}};
  }
  return {};
}

}  // namespace mlasim
