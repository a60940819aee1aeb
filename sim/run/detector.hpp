#pragma once

// A detector's outputs, as boxes in its camera's frame.

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/graph/graph.hpp"

namespace mlasim {

struct Detection {
  std::int64_t frame = 0;
  std::int64_t sample = 0;
  std::int64_t index = 0;  ///< Of its class.
  std::string_view label;  ///< Empty without labels.
  double score = 0;
  /// In pixels of the camera's frame, and within it.
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

class Detector {
 public:
  /// Whether `model` gives the boxes, classes, scores and count of detect.best_boxes or of
  /// tflite.detection_postprocess.
  static bool recognizes(const Graph& model);

  /// Lists up to `top` boxes of each image, of those that score at least `least_score`. Refuses a
  /// model that is not such a one, or is not behind a camera.
  Detector(const Graph& model, double least_score, std::int64_t top);

  /// Takes the labels of a file's `text`, and refuses any number that would misname the classes.
  /// Returns whether the file starts with a background class that the network lacks.
  bool name_classes(std::string_view text);

  /// For each sample of each frame of a run's outputs, from the best down.
  std::vector<Detection> list(std::span<const Tensor> outputs) const;

 private:
  /// From a fraction of the network's image to a pixel of the frame, along one axis.
  struct Mapping {
    double scale = 1;
    double offset = 0;
    double extent = 1;

    double operator()(double fraction) const;
  };

  std::array<std::size_t, 4> outputs_{};  ///< Which are the boxes, classes, scores and count.
  bool rows_first_ = false;               ///< A box starts with its top, not its left.
  std::int64_t samples_ = 1;
  std::int64_t classes_ = 0;
  std::int64_t rows_for_a_box_ = 1;
  Mapping down_;
  Mapping across_;
  double least_score_;
  std::int64_t top_;
  std::vector<std::string> labels_;
};

/// What the camera of a pipeline sees in `inputs`: its first sample as uint8 RGB, [H,W,3].
Tensor camera_picture(const Graph& pipeline, std::span<const Tensor> inputs);

}  // namespace mlasim
