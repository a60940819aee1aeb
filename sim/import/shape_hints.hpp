#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/tensor.hpp"

namespace mlasim {

/// A user's array, which has no values if it has no elements.
struct GivenArray {
  Shape shape;
  std::optional<Tensor> values;

  /// The shape of one frame, for an input of `rank` axes. The array may lack the batch axis, or
  /// hold all the `frames`: along an axis of their own, or in place of a batch of 1.
  Shape frame_shape(std::size_t rank, std::int64_t frames) const {
    Shape frame = shape;
    if (frame.size() == rank + 1) {
      frame.erase(frame.begin());
    } else if (frame.size() + 1 == rank) {
      frame.insert(frame.begin(), 1);
    } else if (!frame.empty() && frame.front() == frames) {
      frame.front() = 1;
    }
    return frame;
  }
};

/// A model's outputs without elements, by position. A graph cannot hold them.
using EmptyOutputs = std::map<std::size_t, TensorInfo>;

/// What settles the shapes that a model leaves open.
struct ShapeHints {
  /// Symbolic dimensions, by name.
  std::map<std::string, std::int64_t> dimensions;
  /// For a leading dimension that nothing else sets.
  std::int64_t batch = 1;
  /// How many frames a given array may hold.
  std::int64_t frames = 1;
  /// For each of the model's inputs, which have no shapes yet, the user's array if there is one.
  /// Its values are used only if they fix a shape.
  std::function<std::vector<std::optional<GivenArray>>(std::span<const TensorInfo> inputs)> given;
  /// Where to note outputs without elements. With no such place they are refused.
  EmptyOutputs* empty_outputs = nullptr;
};

}  // namespace mlasim
