#include "kernels/golden/detection.hpp"

#include <cmath>

#include "kernels/core/real_math.hpp"
#include "kernels/golden/tflite/definitions.hpp"

namespace mlasim::golden {
namespace {

using tflite::in_float32;
using tflite::reals_of;
using tflite::Results;

/// The mean of 0, 1, 2 and so on, weighted by the softmax of `logits`.
float expected_distance(std::span<const float> logits) {
  const float peak = std::ranges::max(logits);
  float moments = 0;
  float weights = 0;
  for (std::size_t bin = 0; bin < logits.size(); ++bin) {
    const float weight = in_float32(RealFunction::kExp, logits[bin] - peak);
    moments += weight * static_cast<float>(bin);
    weights += weight;
  }
  return moments / weights;
}

Results dfl_boxes(const Call& call) {
  const std::vector<float> logits = reals_of(call, 0);
  const std::size_t bins = call.info(0).shape[2] / 4;
  const auto& grids = call.node.get<Shape>("grids");
  std::vector<float> sides;
  const auto add_side = [&](std::int64_t cell, std::int64_t cells, double direction) {
    const auto extent = static_cast<double>(cells);
    const float distance = expected_distance(std::span(logits).subspan(sides.size() * bins, bins));
    sides.push_back(static_cast<float>((static_cast<double>(cell) + 0.5) / extent) +
                    distance * static_cast<float>(direction / extent));
  };
  for (std::size_t grid = 0; sides.size() * bins < logits.size();
       grid = (grid + 2) % grids.size()) {
    const std::int64_t rows = grids[grid];
    const std::int64_t columns = grids[grid + 1];
    for (std::int64_t cell = 0; cell < rows * columns; ++cell) {
      for (const double direction : {-1, 1}) {
        add_side(cell % columns, columns, direction);
        add_side(cell / columns, rows, direction);
      }
    }
  }
  return {call.result_from(sides)};
}

struct Candidate {
  Box box;
  std::int64_t category = 0;
  float score = 0;
};

/// A sample's boxes whose best class passes the threshold, from the best down.
std::vector<Candidate> candidates_of(std::span<const float> sides, std::span<const float> scores,
                                     float threshold) {
  const std::size_t classes = scores.size() / (sides.size() / 4);
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i < sides.size() / 4; ++i) {
    const auto row = scores.subspan(i * classes, classes);
    const auto best = std::ranges::max_element(row);
    if (std::ranges::any_of(row, [](float score) { return std::isnan(score); }) ||
        !(*best > threshold)) {
      continue;
    }
    const float* side = &sides[4 * i];
    candidates.push_back({{side[0], side[1], side[2], side[3]}, best - row.begin(), *best});
  }
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::score);
  return candidates;
}

Results best_boxes(const Call& call) {
  const auto number = [&](const char* name) {
    return static_cast<float>(call.node.get<double>(name));
  };
  const std::vector<float> sides = reals_of(call, 0);
  const std::vector<float> scores = reals_of(call, 1);
  const std::size_t samples = call.result().shape[0];
  const std::size_t most = call.result().shape[1];
  const float limit = number("iou_threshold");
  std::vector<std::vector<double>> lists(4);
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const auto own = [&](std::span<const float> all) {
      return all.subspan(sample * all.size() / samples, all.size() / samples);
    };
    std::vector<Candidate> kept;
    for (const Candidate& next :
         candidates_of(own(sides), own(scores), number("score_threshold"))) {
      const auto hides = [&](const Candidate& better) {
        return better.category == next.category && overlap(better.box, next.box) > limit;
      };
      if (kept.size() < most && std::ranges::none_of(kept, hides)) kept.push_back(next);
    }
    lists[3].push_back(static_cast<double>(kept.size()));
    kept.resize(most);
    for (const auto& [box, category, score] : kept) {
      lists[0].insert(lists[0].end(), box.begin(), box.end());
      lists[1].push_back(static_cast<double>(category));
      lists[2].push_back(score);
    }
  }
  return padded_results(call, std::move(lists));
}

/// TFLite's versions 4 and 5. Only the latter has a sigma, and gives scores.
Results suppression(const Call& call) {
  const bool soft = call.inputs.size() > 4;
  const auto number = [&](std::size_t input) { return reals_of(call, input).front(); };
  const float limit = number(2);
  const float floor = number(3);
  const float decay = soft && number(4) > 0 ? -0.5F / number(4) : 0;
  const std::vector<float> corners = reals_of(call, 0);
  std::vector<float> scores = reals_of(call, 1);
  std::vector<std::size_t> left;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (scores[i] > floor) left.push_back(i);
  }
  std::vector<double> kept;
  std::vector<double> kept_scores;
  while (!left.empty() && std::ssize(kept) < call.result().shape[0]) {
    const std::size_t best = std::ranges::max(left, {}, [&](std::size_t i) { return scores[i]; });
    kept.push_back(static_cast<double>(best));
    kept_scores.push_back(scores[best]);
    std::vector<std::size_t> others;
    for (const std::size_t i : left) {
      const float shared = overlap(spanned_by(&corners[4 * best]), spanned_by(&corners[4 * i]));
      if (i == best || shared >= limit) continue;
      if (soft) scores[i] *= in_float32(RealFunction::kExp, decay * shared * shared);
      if (scores[i] > floor) others.push_back(i);
    }
    left = std::move(others);
  }
  const std::vector count{static_cast<double>(kept.size())};
  return soft ? padded_results(call, {kept, kept_scores, count})
              : padded_results(call, {kept, count});
}

}  // namespace

std::vector<Tensor> padded_results(const Call& call, std::vector<std::vector<double>> lists) {
  std::vector<Tensor> results;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const TensorInfo& result = call.graph.tensor(call.node.outputs[i]);
    lists[i].resize(element_count(result.shape));
    results.push_back(Tensor::of_reals(result.type, result.shape, lists[i]));
  }
  return results;
}

std::vector<Definition> detection_definitions() {
  return {{"detect.dfl_boxes", dfl_boxes},
          {"detect.best_boxes", best_boxes},
          {"tflite.non_max_suppression_v4", suppression},
          {"tflite.non_max_suppression_v5", suppression}};
}

}  // namespace mlasim::golden
