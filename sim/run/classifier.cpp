#include "sim/run/classifier.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "kernels/core/error.hpp"
#include "sim/run/float_form.hpp"
#include "sim/run/labels.hpp"

namespace mlasim {
namespace {

/// Of scores such as [C], [N,C], [N,1,1,C] or [N,C,1,1]; 0 for any other shape.
std::int64_t classes_of(const Shape& shape) {
  if (shape.empty()) return 0;
  const Shape sample(shape.begin() + (shape.size() > 1 ? 1 : 0), shape.end());
  return std::ranges::max(sample) == element_count(sample) ? element_count(sample) : 0;
}

}  // namespace

Classifier::Classifier(std::string_view text, std::span<const TensorInfo> outputs, std::int64_t top)
    : labels_(labels_of(text)), top_(top) {
  Shape counts;
  for (; output_ < outputs.size(); ++output_) {
    const std::int64_t classes = classes_of(outputs[output_].shape);
    if (classes == 0) continue;
    counts.push_back(classes);
    skips_background_ = drop_background(labels_, classes);
    if (std::ssize(labels_) != classes) continue;
    scores_ = outputs[output_];
    return;
  }
  require(!counts.empty(), "the network is no classifier: no output is one score for each class");
  refuse_labels(labels_, counts);
}

std::vector<Classifier::Ranking> Classifier::rank(std::span<const Tensor> outputs) const {
  std::vector<Ranking> rankings;
  if (output_ >= outputs.size()) return rankings;
  const std::int64_t count = std::ssize(labels_);
  const SharedBytes& all = outputs[output_].storage();
  const auto size = static_cast<std::size_t>(scores_.byte_size());
  const auto order = [](const Class& each) {
    return std::tuple(std::isnan(each.score), std::isnan(each.score) ? 0 : -each.score, each.index);
  };
  for (std::size_t frame = 0; frame < all.size() / size; ++frame) {
    Tensor tensor(scores_.type, scores_.shape, all.slice(frame * size, size));
    if (!scores_.quantization.scales.empty()) tensor = to_reals(tensor, scores_.quantization);
    const std::vector<double> scores = tensor.reals();
    for (std::int64_t sample = 0; sample < std::ssize(scores) / count; ++sample) {
      std::vector<Class> classes;
      for (std::int64_t i = 0; i < count; ++i) {
        classes.push_back({i, labels_[i], scores[sample * count + i]});
      }
      std::ranges::sort(classes, {}, order);
      rankings.push_back({static_cast<std::int64_t>(frame),
                          sample,
                          {classes.begin(), classes.begin() + std::min(top_, count)}});
    }
  }
  return rankings;
}

}  // namespace mlasim
