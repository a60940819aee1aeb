#pragma once

#include "kernels/graph/graph.hpp"
#include "sim/import/model.hpp"

namespace mlasim::tflite {

/// The network in a .tflite or .circle file. Weights of whole bytes are not read or copied: they
/// stay in `bytes`.
Graph import_model(SharedBytes bytes, Arithmetic arithmetic);

}  // namespace mlasim::tflite
