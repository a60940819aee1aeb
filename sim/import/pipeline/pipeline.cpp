#include "sim/import/pipeline/pipeline.hpp"

#include <algorithm>
#include <set>

#include "kernels/core/error.hpp"
#include "kernels/graph/stage.hpp"
#include "sim/import/pipeline/copier.hpp"

namespace mlasim::pipeline {
namespace {

using afe::Reals;
using enum ElementType;

constexpr std::string_view kBestBoxes = "detect.best_boxes";

std::string spelled(NamedEnum auto value) { return std::string(name_of(value)); }

/// How a tensor holds its pixels.
struct Image {
  std::int64_t batch = 1;
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t channels = 0;
  bool channels_first = false;

  Shape shape() const {
    return channels_first ? Shape{batch, channels, height, width}
                          : Shape{batch, height, width, channels};
  }
};

std::optional<Image> as_image(Shape shape) {
  if (shape.size() == 3) shape.insert(shape.begin(), 1);
  if (shape.size() != 4) return std::nullopt;
  if (shape[3] == 1 || shape[3] == 3) return Image{shape[0], shape[1], shape[2], shape[3]};
  if (shape[1] == 1 || shape[1] == 3) return Image{shape[0], shape[2], shape[3], shape[1], true};
  return std::nullopt;
}

TensorInfo frame_of(const Description& description, std::int64_t batch) {
  const FrameFormat format = description.format;
  const std::int64_t height = description.height;
  const std::int64_t width = description.width;
  require(std::min(height, width) >= 1 && std::max(height, width) <= kLongestSide,
          "a frame of {}x{}, but each side must be from 1 to {}", width, height, kLongestSide);
  if (!is_yuv(format)) return {"frame", kUint8, {batch, height, width, 3}};
  const bool shares_rows = format != FrameFormat::kYuv422 && format != FrameFormat::kYuyv;
  require(width % 2 == 0 && (height % 2 == 0 || !shares_rows),
          "a frame of {}x{}, but {} needs an even width{}", width, height, name_of(format),
          shares_rows ? " and height" : "");
  if (format == FrameFormat::kYuyv) return {"frame", kUint8, {batch, height, width, 2}};
  return {"frame", kUint8, {batch, shares_rows ? height * 3 / 2 : height * 2, width}};
}

/// The one scale and zero point with which `node` converts between float32 and the tensor `stored`,
/// if it is an operator of one of these names.
std::optional<Quantization> conversion(const Graph& graph, const Node& node, TensorId stored,
                                       std::string_view tflite, std::string_view onnx) {
  const auto is_real = [&](TensorId id) { return graph.tensor(id).type == kFloat32; };
  if ((node.op->name != tflite && node.op->name != onnx) ||
      !afe::is_quantized(graph.tensor(stored).type) ||
      (!is_real(node.inputs.front()) && !is_real(node.outputs.front())) ||
      (node.op->name == onnx && !is_real(node.inputs[1]))) {
    return std::nullopt;
  }
  Quantization found = graph.tensor(stored).quantization;
  if (node.op->name == onnx) {
    const std::optional<Tensor>& scale = graph.tensor(node.inputs[1]).constant;
    const std::optional<Tensor> zero_point = node.inputs.size() > 2
                                                 ? graph.tensor(node.inputs[2]).constant
                                                 : Tensor::of_integers(kInt32, {}, Shape{0});
    if (!scale || !zero_point) return std::nullopt;
    found = {scale->to<float>(), zero_point->to<std::int32_t>()};
  }
  return found.scales.size() == 1 ? std::optional(found) : std::nullopt;
}

class Wrapper {
 public:
  Wrapper(const Graph& network, const Description& description)
      : network_(network), description_(description), copier_(network, graph_) {}

  Graph build() && {
    const Entrance entrance = find_entrance();
    std::vector<Exit> exits;
    for (const TensorId id : network_.outputs()) exits.push_back(find_exit(id));

    TensorId frame = 0;
    for (const TensorId id : network_.inputs()) {
      if (id == entrance.input) {
        frame = graph_.add_input(frame_of(description_, entrance.image.batch));
      } else {
        copier_.bind(id, graph_.add_input(network_.tensor(id).info()));
      }
    }
    for (const auto& [current, next, initial] : network_.states()) {
      const GraphTensor& state = network_.tensor(current);
      copier_.bind(current, graph_.add_state(state.name, initial, state.quantization));
    }
    enter(frame, entrance);
    for (const Node& node : network_.nodes()) {
      if (!taken_over_.contains(&node)) copier_.copy(with_thresholds(node));
    }
    for (const State& state : network_.states()) {
      graph_.set_next(copier_(state.current), copier_(state.next));
    }
    std::vector<TensorId> outputs = leave(exits);
    if (description_.box_layout) outputs = detections_in(outputs, entrance.image);
    for (const TensorId id : outputs) graph_.add_output(id);
    const auto suppresses = [](const Node& node) { return node.op->name == kBestBoxes; };
    require(!description_.overlap_limit || std::ranges::any_of(graph_.nodes(), suppresses),
            "the limit on overlap is for {}, which the pipeline does not have", kBestBoxes);
    return std::move(graph_);
  }

 private:
  /// A tensor that passes between the EV and the MLA.
  struct End {
    TensorId tensor = 0;
    Quantization quantization;
  };
  struct Exit : End {
    const Node* transpose = nullptr;  ///< What the MLA must still do to it.
  };
  struct Entrance : End {
    TensorId input = 0;
    Image image;
  };

  std::vector<const Node*> readers_of(TensorId id) const {
    std::vector<const Node*> readers;
    for (const Node& node : network_.nodes()) {
      readers.insert(readers.end(), std::ranges::count(node.inputs, id), &node);
    }
    readers.resize(readers.size() + std::ranges::count(network_.outputs(), id) +
                   std::ranges::count(network_.states(), id, &State::next));
    return readers;
  }

  /// The EV's pass takes over a quantization or a change to NHWC that the network starts with.
  Entrance find_entrance() {
    const auto input = std::ranges::find_if(network_.inputs(), [&](TensorId id) {
      return as_image(network_.tensor(id).shape).has_value();
    });
    require(input != network_.inputs().end(),
            "a pipeline needs an input that is an image: NHWC or NCHW, with 1 or 3 channels");
    const GraphTensor& given = network_.tensor(*input);
    Entrance entrance{{*input, given.quantization}, *input, as_image(given.shape).value()};
    channels_first_ = entrance.image.channels_first;
    for (;;) {
      const std::vector<const Node*> readers = readers_of(entrance.tensor);
      if (readers.size() != 1 || readers.front() == nullptr) return entrance;
      const Node& node = *readers.front();
      if (node.outputs.empty() || node.inputs.front() != entrance.tensor) return entrance;
      const TensorId result = node.outputs.front();
      if (const auto quantization =
              conversion(network_, node, result, "tflite.quantize", "onnx.QuantizeLinear")) {
        entrance.quantization = *quantization;
      } else if (entrance.image.channels_first && node.op->name == "onnx.Transpose" &&
                 node.attributes.at("perm") == Attribute(Shape{0, 2, 3, 1})) {
        entrance.image.channels_first = false;
      } else {
        return entrance;
      }
      entrance.tensor = result;
      taken_over_.insert(&node);
    }
  }

  /// The node that computes a tensor and nothing else, if only one thing reads that.
  const Node* private_writer(TensorId id) const {
    const auto writer = std::ranges::find(network_.nodes(), std::vector{id}, &Node::outputs);
    if (writer == network_.nodes().end() || writer->inputs.empty()) return nullptr;
    return readers_of(id).size() == 1 ? &*writer : nullptr;
  }

  /// And the other takes over a dequantization that it ends with, but for a change of layout.
  Exit find_exit(TensorId output) {
    const Node* last = private_writer(output);
    const Node* transpose = last != nullptr && last->op->name == "onnx.Transpose" ? last : nullptr;
    if (transpose != nullptr) last = private_writer(transpose->inputs.front());
    const auto quantization = last != nullptr
                                  ? conversion(network_, *last, last->inputs.front(),
                                               "tflite.dequantize", "onnx.DequantizeLinear")
                                  : std::nullopt;
    if (!quantization) return {{output, network_.tensor(output).quantization}};
    taken_over_.insert({last, transpose});
    return {{last->inputs.front(), *quantization}, transpose};
  }

  /// Elements that do not fill their bytes have no tessellated form. Those of more than two bytes
  /// stay whole, so one tile of them has the tensor's own bytes.
  bool needs_tiles(ElementType type, const Shape& shape) const {
    return bits_of(type) == 8 * size_of(type) &&
           (size_of(type) <= 2 || !tiles_of(shape, false).empty());
  }

  /// The attributes that both sides of a buffer share.
  Attributes tiles_of(const Shape& shape, bool channels_first) const {
    const Shape& slice = description_.slice;
    if (slice.empty() || shape.size() != 4) return {};
    return {{"slice_shape", channels_first ? Shape{shape[1], slice.at(0), slice.at(1)}
                                           : Shape{slice.at(0), slice.at(1), shape[3]}}};
  }

  Attributes numbers_of(const Entrance& entrance) const {
    const ElementType given = network_.tensor(entrance.input).type;
    const bool normalizes = !description_.mean.empty() || !description_.deviation.empty();
    if (!normalizes && !is_float(given)) {
      require(given == kUint8 || given == kInt8,
              "a frame needs a mean and a deviation to become {}", name_of(given));
      return {{"zero_point", least_of(given)}};
    }
    Attributes numbers;
    if (!normalizes) numbers["std"] = 255.0;
    if (!description_.mean.empty()) numbers["mean"] = description_.mean;
    if (!description_.deviation.empty()) numbers["std"] = description_.deviation;
    const auto& [scales, zero_points, axis] = entrance.quantization;
    require(scales.size() <= 1, "an image cannot be quantized by channel");
    if (scales.empty()) return numbers;
    numbers["scale"] = double{scales.front()};
    numbers["zero_point"] = std::int64_t{zero_points.front()};
    return numbers;
  }

  void enter(TensorId frame, const Entrance& entrance) {
    const Image& image = entrance.image;
    const GraphTensor& tensor = network_.tensor(entrance.tensor);
    const Colours colours = description_.bgr ? Colours::kBgr : Colours::kRgb;
    Attributes tiles = tiles_of(image.shape(), image.channels_first);
    tiles["frame_type"] = spelled(tensor.type);
    Attributes pass = {{"format", spelled(description_.format)},
                       {"target_height", image.height},
                       {"target_width", image.width},
                       {"method", spelled(description_.method)},
                       {"keep_aspect", description_.letterbox.has_value()},
                       {"pad_value", description_.pad_value},
                       {"standard", spelled(description_.standard)},
                       {"full_range", description_.full_range},
                       {"colours", spelled(image.channels == 1 ? Colours::kGrey : colours)},
                       {"channels_first", image.channels_first}};
    if (description_.letterbox) pass["deposit_location"] = spelled(*description_.letterbox);
    pass.merge(numbers_of(entrance));
    pass.insert(tiles.begin(), tiles.end());
    if (!needs_tiles(tensor.type, image.shape())) {
      pass["tessellate"] = false;
      const TensorId pixels = graph_.add_node("pipeline.preprocess", {frame}, pass,
                                              {tensor.name, tensor.type, tensor.quantization});
      return copier_.bind(entrance.tensor, reshaped(pixels, tensor.shape));
    }
    const auto buffer = graph_.apply("pipeline.preprocess", {frame}, pass, {{"frame/tiles"}});

    tiles["frame_shape"] = image.shape();
    const TensorId pixels = graph_.add_node("pipeline.detessellate", buffer, tiles,
                                            {tensor.name, tensor.type, tensor.quantization});
    copier_.bind(entrance.tensor, reshaped(pixels, tensor.shape));
  }

  TensorId reshaped(TensorId id, const Shape& shape) {
    const TensorInfo tensor = graph_.tensor(id).info();
    if (tensor.shape == shape) return id;
    const bool one_scale = tensor.quantization.scales.size() == 1;
    return graph_.add_node(
        "core.reshape", {id}, {{"shape", shape}},
        {tensor.name + "/reshaped", tensor.type, one_scale ? tensor.quantization : Quantization{}});
  }

  /// What the MLA leaves for the EV, and the attributes with which that reads it.
  std::pair<TensorId, Attributes> hand_over(const Exit& exit, const std::string& name) {
    TensorId id = copier_(exit.tensor);
    if (const Node* node = exit.transpose) {
      id = graph_.apply(node->op->name, {id}, node->attributes, {{name}}).front();
    }
    const TensorInfo tensor = graph_.tensor(id).info();
    if (!needs_tiles(tensor.type, tensor.shape)) return {id, {}};
    const bool fits = tensor.shape.size() >= 2 && tensor.shape.size() <= 5;
    const Shape shape = fits ? tensor.shape : Shape{1, element_count(tensor.shape)};
    Attributes tiles = tiles_of(shape, channels_first_);
    const auto buffer =
        graph_.apply("pipeline.tessellate", {reshaped(id, shape)}, tiles, {{name + "/tiles"}});
    tiles["frame_shape"] = shape;
    tiles["frame_type"] = spelled(tensor.type);
    if (!fits) tiles["shape"] = tensor.shape;
    return {buffer.front(), tiles};
  }

  std::vector<TensorId> leave(const std::vector<Exit>& exits) {
    const auto name_of_output = [&](std::size_t i) {
      return network_.tensor(network_.outputs()[i]).name;
    };
    std::vector<std::pair<TensorId, Attributes>> buffers;
    for (const Exit& exit : exits) {
      buffers.push_back(hand_over(exit, name_of_output(buffers.size())));
    }
    std::vector<TensorId> outputs;
    bool has_peaks = false;
    for (std::size_t i = 0; i < exits.size(); ++i) {
      auto& [buffer, pass] = buffers[i];
      if (const auto& [scales, zero_points, axis] = exits[i].quantization; !scales.empty()) {
        pass["scale"] = Reals(scales.begin(), scales.end());
        pass["zero_point"] = Reals(zero_points.begin(), zero_points.end());
        pass["axis"] = std::int64_t{axis};
      }
      if (description_.peaks && network_.tensor(exits[i].tensor).shape.size() == 4) {
        pass["peaks"] = *description_.peaks;
        pass["channels_first"] = channels_first_;
        has_peaks = true;
      }
      const Declared result{name_of_output(i) + "/result"};
      outputs.push_back(graph_.apply("pipeline.postprocess", {buffer}, pass, {result}).front());
    }
    require(has_peaks || !description_.peaks,
            "peaks are found in outputs of 4 axes, and the network has none");
    return outputs;
  }

  Attributes thresholds(Attributes others = {}) const {
    if (description_.least_score) others["score_threshold"] = *description_.least_score;
    if (description_.overlap_limit) others["iou_threshold"] = *description_.overlap_limit;
    return others;
  }

  Node with_thresholds(Node node) const {
    if (node.op->name == kBestBoxes) node.attributes = thresholds(node.attributes);
    return node;
  }

  std::vector<TensorId> detections_in(const std::vector<TensorId>& outputs, const Image& image) {
    require(outputs.size() == 1, "boxes are found in a network's one output, but it has {}",
            outputs.size());
    Attributes size;
    if (description_.box_layout == BoxLayout::kYolov8) {
      size = {{"width", image.width}, {"height", image.height}};
    }
    const std::vector<TensorId> candidates = graph_.apply(
        "detect.centred_boxes", outputs, size, {{"candidates/boxes"}, {"candidates/scores"}});
    return graph_.apply(kBestBoxes, candidates, thresholds(),
                        {{"boxes"}, {"classes"}, {"scores"}, {"count"}});
  }

  const Graph& network_;
  const Description& description_;
  Graph graph_;
  Copier copier_;
  std::set<const Node*> taken_over_;
  bool channels_first_ = false;  ///< Of the network's image, and so of its outputs.
};

}  // namespace

bool is_pipeline(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(),
                             [](const Node& node) { return is_pipeline_pass(node.op->name); });
}

Graph around(const Graph& network, const Description& description) {
  require(!is_pipeline(network), "it is a pipeline already");
  return Wrapper(network, description).build();
}

}  // namespace mlasim::pipeline
