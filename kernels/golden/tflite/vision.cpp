#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/core/real_math.hpp"
#include "kernels/golden/detection.hpp"
#include "kernels/golden/tflite/definitions.hpp"

namespace mlasim::golden::tflite {
namespace {

using enum ElementType;

/// Adds each input pixel, times each tap's weights, to the output that the tap lands on. An image's
/// weights are OHWI, and a volume's DHWOI.
template <class T>
std::vector<T> scattered(const Call& call, const std::vector<T>& input,
                         const std::vector<T>& weights) {
  const Shape& from = call.info(0).shape;
  const Shape& to = call.result().shape;
  const bool is_volume = from.size() == 5;
  const Shape taps(call.info(1).shape.begin() + (is_volume ? 0 : 1),
                   call.info(1).shape.begin() + 3);
  const auto& stride = call.node.get<Integers>("stride");
  const Integers dilation = is_volume ? call.node.get<Integers>("dilation") : Integers{1, 1};
  const Shape before = lite::transposed_padding(use_of(call));
  const auto landing = [&](std::int64_t pixel, std::int64_t tap) -> std::optional<std::int64_t> {
    std::int64_t output = 0;
    std::int64_t step = 1;
    for (std::size_t axis = taps.size(); axis-- > 0;) {
      const std::int64_t at =
          pixel % from[axis + 1] * stride[axis] + tap % taps[axis] * dilation[axis] - before[axis];
      if (at < 0 || at >= to[axis + 1]) return std::nullopt;
      output += at * step;
      step *= to[axis + 1];
      pixel /= from[axis + 1];
      tap /= taps[axis];
    }
    return pixel * step + output;
  };
  const std::int64_t channels = from.back();
  const std::int64_t filters = to.back();
  const std::int64_t tap_count = element_count(taps);
  std::vector<T> sums(element_count(to));
  for (std::int64_t pixel = 0; pixel < std::ssize(input) / channels; ++pixel) {
    for (std::int64_t tap = 0; tap < tap_count; ++tap) {
      const std::optional<std::int64_t> output = landing(pixel, tap);
      if (!output) continue;
      T* target = &sums[*output * filters];
      const T* values = &input[pixel * channels];
      for (std::int64_t filter = 0; filter < filters; ++filter) {
        const std::int64_t row = is_volume ? tap * filters + filter : filter * tap_count + tap;
        target[filter] =
            std::inner_product(values, values + channels, &weights[row * channels], target[filter]);
      }
    }
  }
  return sums;
}

std::vector<Box> decoded_boxes(const Call& call) {
  const std::vector<float> codes = reals_of(call, 0);
  const std::vector<float> anchors = reals_of(call, 2);
  const auto& scales = call.node.get<std::vector<double>>("scales");
  std::vector<Box> boxes(anchors.size() / 4);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const float* code = &codes[i * call.info(0).shape[2]];
    for (const std::size_t axis : {0, 1}) {
      const double size = anchors[4 * i + axis + 2];
      const auto centre =
          static_cast<float>(code[axis] / scales[axis] * size + anchors[4 * i + axis]);
      const auto half = static_cast<float>(
          0.5 * real_function(RealFunction::kExp, code[axis + 2] / scales[axis + 2]) * size);
      boxes[i][axis] = centre - half;
      boxes[i][axis + 2] = centre + half;
    }
  }
  return boxes;
}

struct Detection {
  std::int64_t box = 0;
  std::int64_t category = 0;
  float score = 0;
};
using Detections = std::vector<Detection>;

/// Up to `count` of them, from the best down.
Detections best_of(Detections all, std::size_t count) {
  std::ranges::stable_sort(all, std::greater{}, [](const Detection& one) {
    return real_maximum_number(one.score, -HUGE_VAL);
  });
  all.resize(std::min(all.size(), count));
  return all;
}

/// From the best down, those that overlap none that was kept before them.
Detections suppressed(const Node& node, const std::vector<Box>& boxes, Detections all,
                      std::size_t count) {
  const auto least = static_cast<float>(node.get<double>("score_threshold"));
  const auto limit = static_cast<float>(node.get<double>("iou_threshold"));
  std::erase_if(all, [&](const Detection& one) { return !(one.score >= least); });
  Detections kept;
  for (const Detection& next : best_of(all, all.size())) {
    const auto hides = [&](const Detection& one) {
      return overlap(boxes[one.box], boxes[next.box]) > limit;
    };
    if (kept.size() < count && std::ranges::none_of(kept, hides)) kept.push_back(next);
  }
  return kept;
}

Detections detections_of(const Call& call, const std::vector<Box>& boxes) {
  const auto number = [&](const char* name) { return call.node.get<std::int64_t>(name); };
  const std::vector<float> scores = reals_of(call, 1);
  const std::int64_t classes = number("num_classes");
  const auto detection = [&](std::int64_t box, std::int64_t category) {
    return Detection{box, category, scores[(box + 1) * call.info(1).shape[2] - classes + category]};
  };
  Detections found;
  if (call.node.get<bool>("use_regular_nms")) {
    for (std::int64_t category = 0; category < classes; ++category) {
      Detections all;
      for (std::int64_t box = 0; box < std::ssize(boxes); ++box) {
        all.push_back(detection(box, category));
      }
      std::ranges::copy(suppressed(call.node, boxes, all, number("detections_per_class")),
                        std::back_inserter(found));
    }
    return best_of(found, number("max_detections"));
  }
  const auto best_classes = [&](std::int64_t box, std::int64_t count) {
    Detections all;
    for (std::int64_t category = 0; category < classes; ++category) {
      all.push_back(detection(box, category));
    }
    return best_of(all, count);
  };
  Detections all;
  for (std::int64_t box = 0; box < std::ssize(boxes); ++box) {
    all.push_back(best_classes(box, 1).front());
  }
  for (const Detection& kept : suppressed(call.node, boxes, all, number("max_detections"))) {
    std::ranges::copy(best_classes(kept.box, number("max_classes_per_detection")),
                      std::back_inserter(found));
  }
  return found;
}

}  // namespace

Results transpose_conv(const Call& call) {
  const Use use = use_of(call);
  const bool biased = call.inputs.size() > 2;
  if (call.info(0).type == kFloat32) {
    if (call.info(1).type != kFloat32) return call.expanded();
    std::vector<float> sums = scattered(call, reals_of(call, 0), reals_of(call, 1));
    const std::vector<float> bias = biased ? reals_of(call, 2) : std::vector<float>{};
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] = activated(use, biased ? sums[i] + bias[i % bias.size()] : sums[i]);
    }
    return result_of(call, sums);
  }
  const ElementType accumulator = lite::accumulator_type(use);
  Integers sums = scattered(call, steps_of(call, 0), steps_of(call, 1));
  const Integers bias = biased ? call.inputs[2].integers() : Integers{0};
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const std::uint64_t sum = static_cast<std::uint64_t>(sums[i]) + bias[i % bias.size()];
    sums[i] = wrap_to(accumulator, static_cast<std::int64_t>(sum));
  }
  return requantized(call, std::move(sums),
                     lite::product_requantization(use, accumulator == kInt64));
}

Results resize_bilinear(const Call& call) {
  const ElementType type = call.info(0).type;
  const bool in_float = type == kFloat32 || type == kUint8;
  const Shape& from = call.info(0).shape;
  const Shape& to = call.result().shape;
  const lite::Neighbours rows = lite::bilinear_neighbours(use_of(call), 1);
  const lite::Neighbours columns = lite::bilinear_neighbours(use_of(call), 2);
  const std::vector<double> input = call.inputs[0].reals();

  std::vector<float> values;
  for (std::int64_t pixel = 0; pixel < to[0] * to[1] * to[2]; ++pixel) {
    const std::int64_t y = pixel / to[2] % to[1];
    const std::int64_t x = pixel % to[2];
    const std::int64_t top = pixel / to[2] / to[1] * from[1];
    for (std::int64_t channel = 0; channel < to[3]; ++channel) {
      const auto blend = [&]<class T>(T one) {
        const auto at = [&](std::int64_t row, std::int64_t column) {
          return static_cast<T>(input[((top + row) * from[2] + column) * from[3] + channel]);
        };
        const auto down = static_cast<T>(rows.weights[y]);
        const auto right = static_cast<T>(columns.weights[x]);
        return at(rows.lower[y], columns.lower[x]) * (one - down) * (one - right) +
               at(rows.upper[y], columns.lower[x]) * down * (one - right) +
               at(rows.lower[y], columns.upper[x]) * (one - down) * right +
               at(rows.upper[y], columns.upper[x]) * down * right;
      };
      if (in_float) {
        values.push_back(type == kUint8 ? std::floor(blend(1.0F) + 0.5F) : blend(1.0F));
      } else {
        values.push_back(
            static_cast<float>(round_shift(blend(std::int64_t{1024}), 20, Rounding::kTiesAway)));
      }
    }
  }
  return result_of(call, values);
}

Results detection_postprocess(const Call& call) {
  const std::vector<Box> boxes = decoded_boxes(call);
  const Detections found = detections_of(call, boxes);
  const std::int64_t each = call.node.get<bool>("use_regular_nms")
                                ? 1
                                : call.node.get<std::int64_t>("max_classes_per_detection");
  const std::int64_t count = std::ssize(found) / each;
  std::vector<std::vector<double>> lists(4);
  for (const auto& [box, category, score] : found) {
    lists[0].insert(lists[0].end(), boxes[box].begin(), boxes[box].end());
    lists[1].push_back(static_cast<double>(category));
    lists[2].push_back(score);
  }
  lists[3] = {static_cast<double>(count)};
  return padded_results(call, std::move(lists));
}

}  // namespace mlasim::golden::tflite
