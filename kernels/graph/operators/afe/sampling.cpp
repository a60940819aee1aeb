#include "kernels/graph/operators/afe/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/error.hpp"

namespace mlasim::afe {
namespace {

constexpr std::int64_t kLongestSide = 1 << 16;

/// Collects each output's weights of consecutive inputs. Beyond an edge, its input repeats.
class TapList {
 public:
  TapList(std::int64_t inputs, std::size_t taps) : taps_(taps), inputs_(inputs) {}

  void add(std::int64_t first, Reals weights) {
    weights.resize(taps_.size());
    for (std::int64_t k = 0; k < std::ssize(taps_); ++k) {
      taps_[k].positions.push_back(std::clamp<std::int64_t>(first + k, 0, inputs_ - 1));
      taps_[k].weights.push_back(weights[k]);
    }
  }
  const Taps& taps() const { return taps_; }

 private:
  Taps taps_;
  std::int64_t inputs_;
};

/// An output's place among the inputs: whole + part / parts.
struct Place {
  std::int64_t whole = 0;
  std::int64_t part = 0;
  std::int64_t parts = 1;

  double fraction() const { return static_cast<double>(part) / static_cast<double>(parts); }
};

Place place_at(std::int64_t numerator, std::int64_t parts) {
  const std::int64_t part = (numerator % parts + parts) % parts;
  return {(numerator - part) / parts, part, parts};
}

Place place_of(Coordinates coordinates, std::int64_t i, std::int64_t inputs, std::int64_t outputs) {
  using enum Coordinates;
  if (outputs == 1 && (coordinates == kAlignCorners || coordinates == kPytorchHalfPixel)) return {};
  if (coordinates == kAlignCorners) return place_at(i * (inputs - 1), outputs - 1);
  if (coordinates == kAsymmetric) return place_at(i * inputs, outputs);
  const std::int64_t back = coordinates == kTfHalfPixelForNn ? 0 : outputs;
  return place_at((2 * i + 1) * inputs - back, 2 * outputs);
}

std::int64_t nearest_to(const Place& place, Nearest rounding) {
  const auto [whole, part, parts] = place;
  if (rounding == Nearest::kFloor) return whole;
  if (rounding == Nearest::kCeil) return whole + (part > 0 ? 1 : 0);
  const bool up = rounding == Nearest::kPreferFloor ? 2 * part > parts : 2 * part >= parts;
  return whole + (up ? 1 : 0);
}

struct Filter {
  Interpolation method = Interpolation::kLinear;
  Coordinates coordinates = Coordinates::kHalfPixel;
  Nearest nearest = Nearest::kUsual;
  double alpha = -0.75;
  bool exclude_outside = false;
};

/// Keys's kernel, for the four inputs from the one before `place`.
Reals cubic_weights(const Filter& filter, const Place& place, std::int64_t inputs) {
  const double a = filter.alpha;
  Reals weights;
  double total = 0;
  for (std::int64_t k = -1; k <= 2; ++k) {
    const double d = std::abs(static_cast<double>(k) - place.fraction());
    const double weight =
        d <= 1 ? ((a + 2) * d - a - 3) * d * d + 1 : (((d - 5) * d + 8) * d - 4) * a;
    const bool outside = place.whole + k < 0 || place.whole + k >= inputs;
    total += weights.emplace_back(outside && filter.exclude_outside ? 0 : weight);
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

Taps filter_taps(Filter filter, std::int64_t inputs, std::int64_t outputs) {
  using enum Interpolation;
  if (filter.nearest == Nearest::kUsual) {
    const bool aligned = filter.coordinates == Coordinates::kAlignCorners;
    filter.nearest = aligned ? Nearest::kRound : Nearest::kFloor;
  }
  const std::size_t count = filter.method == kLinear ? 2 : 4;
  TapList list(inputs, filter.method == kNearest ? 1 : count);
  for (std::int64_t i = 0; i < outputs; ++i) {
    const Place place = place_of(filter.coordinates, i, inputs, outputs);
    if (filter.method == kNearest) list.add(nearest_to(place, filter.nearest), {1});
    if (filter.method == kLinear) list.add(place.whole, {1 - place.fraction(), place.fraction()});
    if (filter.method == kCubic) list.add(place.whole - 1, cubic_weights(filter, place, inputs));
  }
  return list.taps();
}

/// OpenCV's step between outputs. Its rounding decides a position that is exactly whole.
double opencv_step(std::int64_t inputs, std::int64_t outputs) {
  return 1 / (static_cast<double>(outputs) / static_cast<double>(inputs));
}

Taps opencv_nearest_taps(std::int64_t inputs, std::int64_t outputs) {
  TapList list(inputs, 1);
  for (std::int64_t i = 0; i < outputs; ++i) {
    list.add(static_cast<std::int64_t>(static_cast<double>(i) * opencv_step(inputs, outputs)), {1});
  }
  return list.taps();
}

/// Each input counts by how much of it the output covers. Lengths are in 1 / outputs of an input.
Taps area_taps(std::int64_t inputs, std::int64_t outputs) {
  std::int64_t count = 1;
  for (std::int64_t i = 0; i < outputs; ++i) {
    count = std::max(count, ceil_div((i + 1) * inputs, outputs) - i * inputs / outputs);
  }
  TapList list(inputs, count);
  for (std::int64_t i = 0; i < outputs; ++i) {
    const std::int64_t first = i * inputs / outputs;
    Reals weights;
    for (std::int64_t k = first; k * outputs < (i + 1) * inputs; ++k) {
      const std::int64_t covered =
          std::min((k + 1) * outputs, (i + 1) * inputs) - std::max(k * outputs, i * inputs);
      weights.push_back(static_cast<double>(covered) / static_cast<double>(inputs));
    }
    list.add(first, weights);
  }
  return list.taps();
}

/// What OpenCV's area method does along both axes, if either grows: two taps, of which the second
/// has the fraction of the output that lies beyond the first.
Taps growing_area_taps(std::int64_t inputs, std::int64_t outputs) {
  const double growth = static_cast<double>(outputs) / static_cast<double>(inputs);
  TapList list(inputs, 2);
  for (std::int64_t i = 0; i < outputs; ++i) {
    const double first = std::floor(static_cast<double>(i) * opencv_step(inputs, outputs));
    const double beyond = static_cast<float>(static_cast<double>(i + 1) - (first + 1) * growth);
    const double share = beyond <= 0 ? 0 : beyond - std::floor(beyond);
    list.add(static_cast<std::int64_t>(first), {1 - share, share});
  }
  return list.taps();
}

void require_sides(const Shape& size) {
  for (const std::int64_t side : size) {
    require(side >= 1 && side <= kLongestSide, "an image of {} has a side outside 1 to {}",
            to_string(size), kLongestSide);
  }
}

Resizing ev_resizing(const Node& node, const Shape& size) {
  const auto side = [&](std::string_view name, std::int64_t usual) {
    return has(node, name) ? node.get<std::int64_t>(name) : usual;
  };
  const Shape target = {side("target_height", size[0]), side("target_width", size[1])};
  require_sides(target);
  Shape image = target;
  if (node.get<bool>("keep_aspect")) {
    const std::size_t full = target[0] * size[1] <= target[1] * size[0] ? 0 : 1;
    image[1 - full] = ceil_div(size[1 - full] * target[full], size[full]);
  }
  const auto method = node.choice<EvMethod>("method");
  const bool grows = image[0] > size[0] || image[1] > size[1];
  Resizing resizing;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::int64_t slack = target[axis] - image[axis];
    const auto halves = static_cast<std::int64_t>(node.choice<Deposit>("deposit_location"));
    resizing.before[axis] = slack * halves / 2;
    resizing.after[axis] = slack - resizing.before[axis];
    Taps& taps = resizing.taps[axis];
    if (method == EvMethod::kNearest || image == size) {
      taps = opencv_nearest_taps(size[axis], image[axis]);
    } else if (method == EvMethod::kArea) {
      taps = (grows ? growing_area_taps : area_taps)(size[axis], image[axis]);
    } else {
      const bool cubic = method == EvMethod::kCubic;
      taps = filter_taps({cubic ? Interpolation::kCubic : Interpolation::kLinear}, size[axis],
                         image[axis]);
    }
  }
  return resizing;
}

Resizing mla_resizing(const Node& node, const Shape& size) {
  Filter filter{interpolation_of(node)};
  Shape target = size;
  if (has(node, "scale_h")) {
    const auto scaled = [&](std::string_view name, std::int64_t side) {
      return to_integer(node.get<double>(name) * static_cast<double>(side), Rounding::kTiesAway, 0,
                        {});
    };
    target = {scaled("scale_h", size[0]), scaled("scale_w", size[1])};
    const bool aligned = node.get<bool>("align_corners");
    filter.coordinates = aligned ? Coordinates::kAlignCorners : Coordinates::kAsymmetric;
    filter.alpha = -0.5;
  } else {
    if (has(node, "size")) target = node.get<Shape>("size");
    require(target.size() == 2, "'size' must be [height, width], not {}", to_string(target));
    filter.coordinates = node.choice<Coordinates>("coordinate_transformation_mode");
    filter.nearest = node.choice<Nearest>("rounding_method");
    filter.alpha = node.get<double>("cubic_alpha");
    filter.exclude_outside = node.get<std::int64_t>("cubic_exclude") != 0;
    require(filter.alpha >= -1 && filter.alpha <= 0, "'cubic_alpha' must be from -1 to 0");
  }
  require_sides(target);
  return {{filter_taps(filter, size[0], target[0]), filter_taps(filter, size[1], target[1])}};
}

/// Rounds the running sums of each output's weights, so that a flat image stays as it is.
void make_whole(Taps& taps, int bits) {
  for (std::size_t i = 0; i < taps.front().weights.size(); ++i) {
    double sum = 0;
    double rounded = 0;
    for (compose::Tap& tap : taps) {
      sum += tap.weights[i];
      tap.weights[i] = std::round(std::ldexp(sum, bits)) - rounded;
      rounded += tap.weights[i];
    }
  }
}

}  // namespace

Interpolation interpolation_of(const Node& node) {
  return static_cast<Interpolation>(static_cast<int>(node.choice<Interpolation>("method")) / 2 * 2);
}

Resizing resizing_of(const Node& node, std::int64_t height, std::int64_t width, ElementType type) {
  require_sides({height, width});
  Resizing resizing =
      (has(node, "keep_aspect") ? ev_resizing : mla_resizing)(node, {height, width});
  if (!is_float(type)) {
    for (Taps& taps : resizing.taps) make_whole(taps, weight_bits(type));
  }
  if (has(node, "rounding")) resizing.rounding = node.choice<Rounding>("rounding");
  return resizing;
}

YuvFrames::YuvFrames(const Node& node, const Shape& shape)
    : sampling(node.choice<YuvSampling>("yuv_sampling")) {
  // Two pixels take 3 or 4 bytes.
  const std::int64_t pair = rows_per_chroma() == 2 ? 3 : 4;
  if (has(node, "frame_height") && has(node, "frame_width")) {
    height = node.get<std::int64_t>("frame_height");
    width = node.get<std::int64_t>("frame_width");
  } else {
    const bool packed = sampling == YuvSampling::kYuyv;
    Shape sides = shape;
    if (sides.size() > 2 && sides.back() == (packed ? 2 : 1)) sides.pop_back();
    require(sides.size() >= 2 && !has(node, "frame_height") && !has(node, "frame_width"),
            "'frame_height' and 'frame_width' must both be given");
    const std::int64_t rows = sides[sides.size() - 2];
    height = packed ? rows : rows * 2 / pair;
    width = packed && sides == shape ? sides.back() / 2 : sides.back();
  }
  require_sides({height, width});
  require(width % 2 == 0 && height % rows_per_chroma() == 0,
          "a {} frame cannot be {} high and {} wide", name_of(sampling), height, width);
  const std::int64_t bytes = height * width * pair / 2;
  count = element_count(shape) / bytes;
  require(count * bytes == element_count(shape),
          "a {} frame {} high and {} wide has {} elements, which does not suit the shape {}",
          name_of(sampling), height, width, bytes, to_string(shape));
}

ColourMatrix colour_matrix_of(const Node& node, ElementType type) {
  constexpr std::array<std::array<double, 2>, 3> kRedAndBlue = {
      {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}}};
  const auto [r, b] = kRedAndBlue[static_cast<std::size_t>(node.choice<ColourStandard>("std"))];
  const double g = 1 - r - b;
  const bool full = node.get<bool>("full_range");
  const double luma = full ? 1 : 255.0 / 219;
  const double chroma = full ? 1 : 255.0 / 224;
  // B - Y is u x (U - 128), and R - Y is v x (V - 128).
  const double u = 2 * (1 - b) * chroma;
  const double v = 2 * (1 - r) * chroma;
  const Reals black = {full ? 0.0 : 16.0, kGrey, kGrey};

  const auto conversion = node.choice<Conversion>("conversion");
  ColourMatrix matrix;
  if (conversion == Conversion::kYuvToRgb || conversion == Conversion::kYuvToBgr) {
    matrix.columns = {{{luma, luma, luma}, {0, -u * b / g, u}, {v, -v * r / g, 0}}};
    matrix.origins = black;
  } else {
    matrix.columns = {{{r / luma, -r / u, (1 - r) / v},
                       {g / luma, -g / u, -g / v},
                       {b / luma, (1 - b) / u, -b / v}}};
    matrix.offsets = black;
  }
  if (conversion == Conversion::kBgrToYuv) std::ranges::reverse(matrix.columns);
  for (Reals& column : matrix.columns) {
    if (conversion == Conversion::kYuvToBgr) std::ranges::reverse(column);
    if (is_float(type)) continue;
    for (double& entry : column) entry = std::round(std::ldexp(entry, kColourBits));
  }
  return matrix;
}

}  // namespace mlasim::afe
