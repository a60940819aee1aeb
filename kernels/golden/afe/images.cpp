// Resizing, sampling and colour.

#include <algorithm>
#include <cmath>

#include "kernels/core/elements.hpp"
#include "kernels/core/real_math.hpp"
#include "kernels/golden/afe/definitions.hpp"
#include "kernels/graph/operators/afe/sampling.hpp"

namespace mlasim::afe::definitions {
namespace {

/// The call's first input as NHWC images, or as what its YUV frames stand for.
class Images {
 public:
  explicit Images(const Call& call) : shape_(call.info(0).shape) {
    if (has(call.node, "yuv_sampling")) {
      frames_.emplace(call.node, shape_);
      shape_ = {frames_->count, frames_->height, frames_->width, 3};
    }
    if (shape_.size() == 2) shape_.push_back(1);
    if (shape_.size() == 3) shape_.insert(shape_.begin(), 1);
  }

  const Shape& shape() const { return shape_; }
  bool is_chroma(std::int64_t channel) const { return frames_ && channel > 0; }

  /// The element's position in the input.
  std::int64_t at(std::int64_t image, std::int64_t row, std::int64_t column,
                  std::int64_t channel) const {
    const std::int64_t width = shape_[2];
    const std::int64_t pixels = shape_[1] * width;
    const std::int64_t pixel = row * width + column;
    if (!frames_) return (image * pixels + pixel) * shape_[3] + channel;

    const std::int64_t pairs = pixels / 2 / frames_->rows_per_chroma();
    const std::int64_t pair = row / frames_->rows_per_chroma() * width / 2 + column / 2;
    const std::int64_t frame = image * (pixels + 2 * pairs);
    if (frames_->sampling == YuvSampling::kYuyv) {
      return frame + (channel == 0 ? 2 * pixel : 4 * pair + 2 * channel - 1);
    }
    if (channel == 0) return frame + pixel;
    if (frames_->sampling == YuvSampling::kNv12) return frame + pixels + 2 * pair + channel - 1;
    if (frames_->sampling == YuvSampling::kNv21) return frame + pixels + 2 * pair + 2 - channel;
    return frame + pixels + (channel - 1) * pairs + pair;
  }

 private:
  Shape shape_;
  std::optional<YuvFrames> frames_;
};

/// Calls `visit(image, row, column, channel)` in row-major order.
template <class Visit>
void for_each_element(const Shape& shape, const Visit& visit) {
  for (std::int64_t image = 0; image < shape[0]; ++image) {
    for (std::int64_t row = 0; row < shape[1]; ++row) {
      for (std::int64_t column = 0; column < shape[2]; ++column) {
        for (std::int64_t channel = 0; channel < shape[3]; ++channel) {
          visit(image, row, column, channel);
        }
      }
    }
  }
}

/// Builds the call's result, element by element.
class Writer {
 public:
  explicit Writer(const Call& call)
      : result_(call.result()),
        input_(call.inputs[0].bytes()),
        size_(size_of(result_.type)),
        bytes_(result_.byte_size()) {}

  void copy(std::int64_t source) {
    std::ranges::copy(input_.subspan(source * size_, size_), next());
  }
  void write(double value) { write_elements({&value, 1}, result_.type, next(), size_); }
  Tensor result() { return {result_.type, result_.shape, SharedBytes(std::move(bytes_))}; }

 private:
  std::byte* next() { return &bytes_[size_ * written_++]; }

  const TensorInfo& result_;
  std::span<const std::byte> input_;
  std::int64_t size_;
  std::vector<std::byte> bytes_;
  std::int64_t written_ = 0;
};

Tensor chroma_upsample(const Call& call) {
  const Images images(call);
  Writer writer(call);
  for_each_element(images.shape(), [&](auto... index) { writer.copy(images.at(index...)); });
  return writer.result();
}

/// Down each column, and then along the row. float64 holds the sums of integers only to 53 bits.
template <class T, class Value, class Round>
T weighted(const Resizing& resizing, std::int64_t row, std::int64_t column, const Value& value,
           const Round& round) {
  T total = 0;
  for (const compose::Tap& across : resizing.taps[1]) {
    T sum = 0;
    for (const compose::Tap& down : resizing.taps[0]) {
      const auto x = static_cast<T>(value(down.positions[row], across.positions[column]));
      sum = round(sum + round(x * round(static_cast<T>(down.weights[row]))));
    }
    total = round(total + round(sum * round(static_cast<T>(across.weights[column]))));
  }
  return total;
}

Tensor resize(const Call& call) {
  const Images images(call);
  const ElementType type = call.info(0).type;
  const Resizing resizing = resizing_of(call.node, images.shape()[1], images.shape()[2], type);
  const double padding = has(call.node, "pad_value") ? call.node.get<double>("pad_value") : 0;
  const Shape inside = {std::ssize(resizing.taps[0][0].positions),
                        std::ssize(resizing.taps[1][0].positions)};
  Shape shape = images.shape();
  for (const int axis : {0, 1}) {
    shape[axis + 1] = resizing.before[axis] + inside[axis] + resizing.after[axis];
  }
  const Reals x = call.inputs[0].reals();
  Writer writer(call);
  for_each_element(shape, [&](std::int64_t n, std::int64_t row, std::int64_t column,
                              std::int64_t c) {
    row -= resizing.before[0];
    column -= resizing.before[1];
    const auto value = [&](std::int64_t i, std::int64_t j) { return x[images.at(n, i, j, c)]; };
    if (row < 0 || row >= inside[0] || column < 0 || column >= inside[1]) {
      writer.write(images.is_chroma(c) ? kGrey : padding);
    } else if (resizing.only_moves()) {
      writer.copy(images.at(n, resizing.taps[0][0].positions[row],
                            resizing.taps[1][0].positions[column], c));
    } else if (is_float(type)) {
      writer.write(weighted<double>(resizing, row, column, value, Working(type)));
    } else {
      const auto sum = weighted<std::int64_t>(resizing, row, column, value, std::identity{});
      writer.write(static_cast<double>(round_shift(sum, 2 * weight_bits(type), resizing.rounding)));
    }
  });
  return writer.result();
}

/// One row or column that an output of gridsample reads. Zero padding has no position.
struct Sample {
  std::optional<std::int64_t> position;
  double weight = 1;
};

std::optional<std::int64_t> padded_position(const Node& node, std::int64_t index,
                                            std::int64_t extent) {
  if (index >= 0 && index < extent) return index;
  const auto padding = node.choice<GridPadding>("padding_mode");
  if (padding == GridPadding::kZeros) return std::nullopt;
  if (padding == GridPadding::kBorder || extent == 1) return index < 0 ? 0 : extent - 1;
  // The mirrors stand on the outer pixels' centres, or on their edges.
  const bool aligned = node.get<bool>("align_corners");
  const std::int64_t span = aligned ? extent - 1 : extent;
  if (index < 0) index = aligned ? -index : -index - 1;
  return index / span % 2 == 0 ? index % span : extent - 1 - index % span;
}

std::vector<Sample> samples_along(const Call& call, double grid, std::int64_t extent) {
  const Working round(call.info(0).type);
  const auto length = static_cast<double>(extent);
  const double from_edge = round(round(grid) + 1);
  const double anywhere = call.node.get<bool>("align_corners")
                              ? round(from_edge * round((length - 1) / 2))
                              : round(round(from_edge * round(length / 2)) - 0.5);
  const double place = real_minimum(real_maximum(anywhere, -kFarthestSample), kFarthestSample);
  if (interpolation_of(call.node) == Interpolation::kNearest) {
    return {{padded_position(call.node, to_whole(kInt32, place), extent)}};
  }
  const std::int64_t below = to_whole(kInt32, std::floor(place));
  const double fraction = round(place - std::floor(place));
  return {{padded_position(call.node, below, extent), round(1 - fraction)},
          {padded_position(call.node, below + 1, extent), fraction}};
}

Tensor gridsample(const Call& call) {
  const Images images(call);
  const Working round(call.info(0).type);
  const Shape& shape = call.result().shape;
  const Reals x = reals_of(call, 0).reals();
  const Reals grid = reals_of(call, 1).reals();
  Reals sums(element_count(shape));
  for (std::int64_t point = 0; point < std::ssize(grid) / 2; ++point) {
    const std::int64_t image = point / (shape[1] * shape[2]);
    for (const Sample& row : samples_along(call, grid[2 * point + 1], images.shape()[1])) {
      for (const Sample& column : samples_along(call, grid[2 * point], images.shape()[2])) {
        const bool inside = row.position && column.position;
        for (std::int64_t c = 0; c < shape[3]; ++c) {
          const double value = inside ? x[images.at(image, *row.position, *column.position, c)] : 0;
          double& sum = sums[point * shape[3] + c];
          sum = round(sum + round(value * round(row.weight * column.weight)));
        }
      }
    }
  }
  return from_reals(call, sums);
}

Tensor yuv_rgb_conversion(const Call& call) {
  const auto [columns, origins, offsets] = colour_matrix_of(call.node, call.info(0).type);
  // float64 holds the sums of integers exactly.
  const Working round(on_floats(call) ? call.info(0).type : kFloat64);
  const double one = on_floats(call) ? 1 : 1 << kColourBits;
  const Reals x = call.inputs[0].reals();
  Reals results(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    double sum = offsets[i % 3] * one;
    for (std::size_t j = 0; j < 3; ++j) {
      double term = round(x[i - i % 3 + j] - origins[j]);
      if (j == 0 && origins[0] > 0) term = real_maximum(term, 0);
      sum = round(sum + round(term * round(columns[j][i % 3])));
    }
    results[i] = on_floats(call) ? sum : std::floor(sum / one + 0.5);
  }
  return Tensor::of_reals(call.result().type, call.result().shape, results);
}

}  // namespace

Definitions images() {
  return {{"afe.ev_resize", one<resize>},
          {"afe.image_resize2d", one<resize>},
          {"afe.upsample", one<resize>},
          {"afe.gridsample", one<gridsample>},
          {"afe.chroma_upsample", one<chroma_upsample>},
          {"afe.yuv_rgb_conversion", one<yuv_rgb_conversion>}};
}

}  // namespace mlasim::afe::definitions
