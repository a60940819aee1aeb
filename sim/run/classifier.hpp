#pragma once

// A classifier's scores, as the names of its top classes.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/tensor.hpp"

namespace mlasim {

class Classifier {
 public:
  struct Class {
    std::int64_t index = 0;
    std::string_view label;
    double score = 0;  ///< Dequantized.
  };
  struct Ranking {
    std::int64_t frame = 0;
    std::int64_t sample = 0;
    std::vector<Class> classes;  ///< The greatest score first; of equal ones, the lowest index.
  };

  /// Goes by the first of `outputs` that has a score for each label of a file's `text`. Refuses a
  /// file that suits none.
  Classifier(std::string_view text, std::span<const TensorInfo> outputs, std::int64_t top);

  /// Whether the file starts with a background class that the network lacks.
  bool skips_background() const { return skips_background_; }
  /// For each sample of each frame of a run's outputs.
  std::vector<Ranking> rank(std::span<const Tensor> outputs) const;

 private:
  std::vector<std::string> labels_;
  std::int64_t top_;
  std::size_t output_ = 0;
  TensorInfo scores_;
  bool skips_background_ = false;
};

}  // namespace mlasim
