#include "sim/run/detector.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/error.hpp"
#include "kernels/golden/interpreter.hpp"
#include "kernels/graph/operators/afe/sampling.hpp"
#include "kernels/graph/operators/pipeline.hpp"
#include "sim/run/labels.hpp"

namespace mlasim {
namespace {

constexpr std::string_view kSsd = "tflite.detection_postprocess";
enum Role : std::uint8_t { kBoxes, kClasses, kScores, kCount };

/// The node that finds a model's boxes, and which output has each of its results.
struct Source {
  const Node* node = nullptr;
  std::array<std::size_t, 4> outputs{};
};

/// The node that computed a tensor, before any that only passed it on or joined its samples, and
/// which of that node's results it was.
std::pair<const Node*, std::size_t> origin_of(const Graph& model, TensorId id) {
  constexpr std::array kPassing = {"pipeline.postprocess", "core.concat", "core.reshape"};
  const auto writer = std::ranges::find_if(
      model.nodes(), [&](const Node& node) { return std::ranges::count(node.outputs, id) > 0; });
  if (writer == model.nodes().end()) return {};
  if (std::ranges::count(kPassing, writer->op->name) > 0)
    return origin_of(model, writer->inputs[0]);
  return {&*writer, std::ranges::find(writer->outputs, id) - writer->outputs.begin()};
}

std::optional<Source> source_of(const Graph& model) {
  Source source;
  std::array<bool, 4> found{};
  for (std::size_t i = 0; i < model.outputs().size(); ++i) {
    const auto [node, role] = origin_of(model, model.outputs()[i]);
    if (node == nullptr || (node->op->name != kSsd && node->op->name != "detect.best_boxes"))
      continue;
    if (source.node == nullptr) source.node = node;
    if (node != source.node) continue;
    source.outputs.at(role) = i;
    found.at(role) = true;
  }
  return std::ranges::count(found, false) == 0 ? std::optional(source) : std::nullopt;
}

const Node& camera_of(const Graph& model) {
  const auto pass = std::ranges::find_if(
      model.nodes(), [](const Node& node) { return node.op->name == "pipeline.preprocess"; });
  require(
      pass != model.nodes().end(),
      "boxes are given in a camera's frame, so they need --camera; for a picture, --camera rgb");
  return *pass;
}

/// Its height and width.
Shape frame_size(const Graph& model, const Node& camera) {
  const Shape& shape = model.tensor(camera.inputs[0]).shape;
  const auto format = camera.choice<FrameFormat>("format");
  if (!is_yuv(format)) return {shape[1], shape[2]};
  const afe::YuvFrames frames({.attributes = {{"yuv_sampling", std::string(name_of(format))}}},
                              shape);
  return {frames.height, frames.width};
}

}  // namespace

double Detector::Mapping::operator()(double fraction) const {
  return std::isnan(fraction) ? 0 : std::clamp(fraction * scale + offset, 0.0, extent);
}

bool Detector::recognizes(const Graph& model) { return source_of(model).has_value(); }

Detector::Detector(const Graph& model, double least_score, std::int64_t top)
    : least_score_(least_score), top_(top) {
  const std::optional<Source> source = source_of(model);
  if (!source) {
    refuse("the network gives no boxes; if its output is a YOLO's, --detect finds them in it");
  }
  const Node& finder = *source->node;
  outputs_ = source->outputs;
  rows_first_ = finder.op->name == kSsd;
  samples_ = model.tensor(model.outputs()[outputs_[kCount]]).shape.front();
  classes_ = rows_first_ ? finder.get<std::int64_t>("num_classes")
                         : model.tensor(finder.inputs[1]).shape.back();
  // detect.best_boxes has applied its own threshold, which a saved pipeline keeps.
  if (!rows_first_) least_score_ = -HUGE_VAL;
  if (rows_first_ && !finder.get<bool>("use_regular_nms")) {
    rows_for_a_box_ = finder.get<std::int64_t>("max_classes_per_detection");
  }

  const Node& camera = camera_of(model);
  const Shape size = frame_size(model, camera);
  const afe::Resizing resizing = afe::resizing_of(camera, size[0], size[1], ElementType::kUint8);
  const auto mapping = [&](std::size_t axis) {
    const auto extent = static_cast<double>(size[axis]);
    const auto resized = static_cast<double>(resizing.taps.at(axis).front().positions.size());
    const auto before = static_cast<double>(resizing.before[axis]);
    const double whole = before + resized + static_cast<double>(resizing.after[axis]);
    return Mapping{whole * extent / resized, -before * extent / resized, extent};
  };
  down_ = mapping(0);
  across_ = mapping(1);
}

bool Detector::name_classes(std::string_view text) {
  labels_ = labels_of(text);
  const bool skips = drop_background(labels_, classes_);
  if (std::ssize(labels_) != classes_) refuse_labels(labels_, std::array{classes_});
  return skips;
}

std::vector<Detection> Detector::list(std::span<const Tensor> outputs) const {
  std::vector<Detection> detections;
  if (std::ranges::max(outputs_) >= outputs.size()) return detections;
  const auto values = [&](Role role) { return outputs[outputs_.at(role)].reals(); };
  const std::vector<double> boxes = values(kBoxes);
  const std::vector<double> classes = values(kClasses);
  const std::vector<double> scores = values(kScores);
  const std::vector<double> counts = values(kCount);
  for (std::int64_t image = 0; image < std::ssize(counts); ++image) {
    // After a mismatch the values may be any, so they are kept within bounds.
    const std::int64_t rows = std::ssize(scores) / std::ssize(counts);
    const double count = counts[image] * static_cast<double>(rows_for_a_box_);
    std::vector<Detection> found;
    for (std::int64_t i = 0; i < rows && static_cast<double>(i) < count; ++i) {
      const std::int64_t row = image * rows + i;
      const bool is_class = classes[row] >= 0 && classes[row] < static_cast<double>(classes_);
      if (!is_class || !std::isfinite(scores[row]) || scores[row] < least_score_) continue;
      const auto index = static_cast<std::int64_t>(classes[row]);
      const double* x = &boxes[4 * row + (rows_first_ ? 1 : 0)];
      const double* y = &boxes[4 * row + (rows_first_ ? 0 : 1)];
      found.push_back({image / samples_, image % samples_, index,
                       labels_.empty() ? std::string_view() : labels_[index], scores[row],
                       across_(x[0]), down_(y[0]), across_(x[2]), down_(y[2])});
    }
    std::ranges::stable_sort(found, std::greater{}, &Detection::score);
    detections.insert(detections.end(), found.begin(),
                      found.begin() + std::min(top_, std::ssize(found)));
  }
  return detections;
}

Tensor camera_picture(const Graph& pipeline, std::span<const Tensor> inputs) {
  const Node& camera = camera_of(pipeline);
  const auto port = std::ranges::find(pipeline.inputs(), camera.inputs[0]);
  require(port != pipeline.inputs().end(), "the camera's frame is no input of the pipeline");
  Tensor picture = inputs[port - pipeline.inputs().begin()];
  if (camera.choice<FrameFormat>("format") != FrameFormat::kRgb) {
    Attributes to_rgb{{"frame_type", "uint8"}, {"tessellate", false}};
    for (const char* name : {"format", "standard", "full_range"})
      to_rgb[name] = camera.attributes.at(name);
    Graph graph;
    const TensorId frame = graph.add_input(pipeline.tensor(*port).info());
    const TensorId rgb = graph.apply("pipeline.preprocess", {frame}, to_rgb).front();
    picture = golden::interpret(graph, std::span(&picture, 1))[rgb];
  }
  const Shape shape(picture.shape().begin() + 1, picture.shape().end());
  return {picture.type(), shape, picture.storage().slice(0, element_count(shape))};
}

}  // namespace mlasim
