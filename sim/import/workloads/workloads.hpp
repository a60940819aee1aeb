#pragma once

// Well-known int8 networks. Their weights are seeded, not trained, so they take the real networks'
// time but recognize nothing.

#include "kernels/graph/graph.hpp"
#include "sim/import/model.hpp"

namespace mlasim::workloads {

/// These two take one 224 x 224 image. This is version 1.5, which strides in the 3 x 3
/// convolutions.
Graph resnet50(Arithmetic arithmetic);
Graph mobilenet_v2(Arithmetic arithmetic);

/// BERT's encoder at MiniLM's size: 6 layers of 12 heads, on 128 embedded tokens of width 384.
Graph transformer(Arithmetic arithmetic);

}  // namespace mlasim::workloads
