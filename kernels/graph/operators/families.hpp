#pragma once

// The rows of the operator table. Each family has a file of its name, with its rows and rules.

#include <vector>

#include "kernels/graph/operator_table.hpp"

namespace mlasim::operators {

std::vector<Operator> convolutions();
std::vector<Operator> elementwise();
std::vector<Operator> reductions();
std::vector<Operator> activations();
std::vector<Operator> movements();
std::vector<Operator> conversions();

// Each of these has a folder of its name.
std::vector<Operator> core_rows();
std::vector<Operator> control_rows();
std::vector<Operator> tflite_rows();
std::vector<Operator> tosa_rows();
std::vector<Operator> afe_rows();
std::vector<Operator> topi_rows();
std::vector<Operator> onnx_rows();

}  // namespace mlasim::operators
