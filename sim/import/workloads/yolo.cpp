#include "sim/import/workloads/yolo.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "kernels/core/error.hpp"
#include "kernels/core/rounding.hpp"
#include "kernels/graph/operators/detection.hpp"
#include "sim/import/workloads/seeded_network.hpp"

namespace mlasim::workloads {
namespace {

constexpr std::int64_t kLongestStride = 32;
/// Of the distribution over each side's distance.
constexpr std::int64_t kBins = 16;

/// How a size scales the largest network's blocks and channels.
struct Scale {
  std::int64_t depth_thirds;
  std::int64_t width_quarters;
  std::int64_t most_channels;  ///< Before they are scaled.
};
constexpr std::array<Scale, 5> kScales{
    {{1, 1, 1024}, {1, 2, 1024}, {2, 3, 768}, {3, 4, 512}, {3, 5, 512}}};

struct Parameters {
  Scale scale{};
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t classes = 0;
  std::int64_t detections = 0;
};

/// Of the classes' logits. It falls as they grow in number, so that at any size a few pass the
/// threshold.
float mean_logit(const Parameters& of) {
  const auto scores = static_cast<std::uint64_t>(of.height * of.width * of.classes);
  return 0.35F * static_cast<float>(25 - static_cast<int>(std::bit_width(scores))) - 8;
}

Parameters parameters_of(std::map<std::string, std::int64_t> given) {
  const auto take = [&](const char* name, std::int64_t fallback, std::int64_t least,
                        std::int64_t most) {
    const auto entry = given.extract(name);
    const std::int64_t value = entry ? entry.mapped() : fallback;
    require(value >= least && value <= most, "{} is {}, but must be from {} to {}", name, value,
            least, most);
    return value;
  };
  const auto side = [&](const char* name, std::int64_t fallback) {
    const std::int64_t pixels = take(name, fallback, kLongestStride, 4096);
    require(pixels % kLongestStride == 0, "{} is {}, but must be a multiple of {}, such as {}",
            name, pixels, kLongestStride, round_up(pixels, kLongestStride));
    return pixels;
  };
  const std::int64_t resolution = side("resolution", 640);
  const Parameters parameters{
      .scale = kScales.at(take("size", 0, 0, std::ssize(kScales) - 1)),
      .height = side("height", resolution),
      .width = side("width", resolution),
      .classes = take("classes", 80, 1, 4096),
      .detections = take("detections", operators::kDefaultDetections, 1, 65535)};
  if (!given.empty()) {
    refuse(
        "it has no dimension '{}'; it has size, resolution, height, width, classes and detections",
        given.begin()->first);
  }
  return parameters;
}

/// The features at strides of 8, 16 and 32.
using Pyramid = std::array<TensorId, 3>;

/// Channels and blocks are given as the largest network has them.
class Yolo {
 public:
  Yolo(Arithmetic arithmetic, const Parameters& parameters) : net_(arithmetic), of_(parameters) {}

  Graph build(std::int64_t batch) && {
    const Pyramid levels = neck(backbone(net_.input("image", {batch, of_.height, of_.width, 3})));
    const std::int64_t finest = net_.channels(levels[0]);
    const TensorId sides = head("head/box", levels, std::max(finest / 4, 4 * kBins), 4 * kBins, 0);
    const std::int64_t hidden = std::max(finest, std::min<std::int64_t>(of_.classes, 100));
    const TensorId scores = net_.sigmoid(
        "head/scores", head("head/class", levels, hidden, of_.classes, mean_logit(of_)));
    Shape grids;
    for (const TensorId level : levels) {
      grids.insert(grids.end(), {net_.shape(level)[1], net_.shape(level)[2]});
    }

    Graph graph = std::move(net_).graph();
    const TensorId boxes =
        graph.apply("detect.dfl_boxes", {sides}, {{"grids", grids}}, {{"head/dfl"}})[0];
    for (const TensorId id :
         graph.apply("detect.best_boxes", {boxes, scores}, {{"max_detections", of_.detections}},
                     {{"boxes"}, {"classes"}, {"scores"}, {"count"}})) {
      graph.add_output(id);
    }
    return graph;
  }

 private:
  std::int64_t scaled(std::int64_t channels) const {
    return std::min(channels, of_.scale.most_channels) * of_.scale.width_quarters / 4;
  }

  TensorId down(const std::string& name, TensorId x, std::int64_t channels) {
    return net_.conv_silu(name + "/down", x, scaled(channels), {3, 2});
  }

  /// Half of the channels go through a chain of bottlenecks, and every link's result is joined.
  TensorId c2f(const std::string& name, TensorId x, std::int64_t channels, std::int64_t blocks,
               bool shortcuts) {
    channels = scaled(channels);
    const auto [first, second] =
        net_.halves(name + "/split", net_.conv_silu(name + "/in", x, channels, {}));
    std::vector parts{first, second};
    for (std::int64_t i = 1; i <= blocks * of_.scale.depth_thirds / 3; ++i) {
      const std::string block = fmt::format("{}/block{}", name, i);
      x = net_.conv_silu(block + "/conv1", parts.back(), channels / 2, {3});
      x = net_.conv_silu(block + "/conv2", x, channels / 2, {3});
      parts.push_back(shortcuts ? net_.residual(block + "/add", parts.back(), x) : x);
    }
    return net_.conv_silu(name + "/out", net_.concat(name + "/concat", parts, 3), channels, {});
  }

  /// Three pools in a row see as far as windows of 5, 9 and 13 do.
  TensorId sppf(const std::string& name, TensorId x) {
    const std::int64_t channels = net_.channels(x);
    std::vector parts{net_.conv_silu(name + "/in", x, channels / 2, {})};
    for (int i = 1; i <= 3; ++i) {
      parts.push_back(net_.max_pool(fmt::format("{}/pool{}", name, i), parts.back(), {5}));
    }
    return net_.conv_silu(name + "/out", net_.concat(name + "/concat", parts, 3), channels, {});
  }

  Pyramid backbone(TensorId image) {
    const auto stage = [&](const std::string& name, TensorId x, std::int64_t channels, int blocks) {
      return c2f(name, down(name, x, channels), channels, blocks, /*shortcuts=*/true);
    };
    const TensorId p2 = stage("p2", down("p1", image, 64), 128, 3);
    const TensorId p3 = stage("p3", p2, 256, 6);
    const TensorId p4 = stage("p4", p3, 512, 6);
    return {p3, p4, sppf("sppf", stage("p5", p4, 1024, 3))};
  }

  /// From the coarsest level up to the finest, and down again.
  Pyramid neck(const Pyramid& levels) {
    const auto merge = [&](const std::string& name, TensorId resized, TensorId beside,
                           std::int64_t channels) {
      return c2f(name, net_.concat(name + "/join", {resized, beside}, 3), channels, 3,
                 /*shortcuts=*/false);
    };
    const TensorId middle = merge("up4", net_.upsample("up4/resize", levels[2]), levels[1], 512);
    const TensorId p3 = merge("up3", net_.upsample("up3/resize", middle), levels[0], 256);
    const TensorId p4 = merge("down4", down("down4", p3, 256), middle, 512);
    return {p3, p4, merge("down5", down("down5", p4, 512), levels[2], 1024)};
  }

  /// `count` logits for each cell of each level.
  TensorId head(const std::string& name, const Pyramid& levels, std::int64_t hidden,
                std::int64_t count, float mean) {
    std::vector<TensorId> lists;
    for (TensorId x : levels) {
      const std::string level = fmt::format("{}{}", name, lists.size() + 3);
      x = net_.conv_silu(level + "/conv1", x, hidden, {3});
      x = net_.conv_silu(level + "/conv2", x, hidden, {3});
      lists.push_back(net_.logits(level + "/logits", x, count, mean));
    }
    return net_.concat(name + "/concat", lists, 1);
  }

  SeededNetwork net_;
  Parameters of_;
};

}  // namespace

Graph yolo(Arithmetic arithmetic, const ShapeHints& hints) {
  return within(
      kYolo, [&] { return Yolo(arithmetic, parameters_of(hints.dimensions)).build(hints.batch); });
}

}  // namespace mlasim::workloads
