// The detection post-process, and non-maximum suppression.

#include <algorithm>
#include <cmath>

#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/compose/ranking.hpp"
#include "kernels/graph/compose/suppression.hpp"
#include "kernels/graph/operators/tflite/formulas.hpp"

namespace mlasim::lite {
namespace {

constexpr std::int64_t kMaxDetections = 65535;

/// [N,4] corners from centres and sizes that are relative to the anchors', worked out in float64.
Expr decoded_boxes(const Expansion& node) {
  const auto real = [&](std::size_t position, const Expr& stored) {
    return cast(dequantized(stored, node.info(position).quantization), kFloat64);
  };
  const Expr codes = real(0, slice_axis(squeeze(node.operand(0), {0}), 1, 0, 4));
  const Exprs anchors = split(real(2, node.operand(2)), 1, {2, 2});
  const auto& scales = node.get<std::vector<double>>("scales");
  require(scales.size() == 4, "'scales' must have 4 numbers, not {}", scales.size());
  const Exprs relative =
      split(codes / constant(node.graph(), Tensor::of_reals(kFloat64, {4}, scales)), 1, {2, 2});
  const Expr centre = cast(relative[0] * anchors[1] + anchors[0], kFloat32);
  const Expr half = cast(0.5 * exp(relative[1]) * anchors[1], kFloat32);
  return concat({centre - half, centre + half}, 1);
}

/// Lists of one length. Where a box is -1 there is no detection.
struct Detections {
  Expr boxes;
  Expr classes;
  Expr scores;
};

Expr kept(const Expansion& node, const Expr& boxes, const Expr& scores, std::int64_t count) {
  const Expr candidates = scores >= node.get<double>("score_threshold");
  return suppress({boxes, scores, candidates, node.get<double>("iou_threshold")}, count).positions;
}

/// Boxes compete by their best class, and each that is kept gives its best few.
Detections across_classes(const Expansion& node, const Expr& boxes, const Expr& stored,
                          std::int64_t count) {
  const Quantization& quantization = node.info(1).quantization;
  const std::int64_t each = node.get<std::int64_t>("max_classes_per_detection");
  const Expr best = dequantized(reduce(Fold::kMax, stored, {1}), quantization);
  const Expr picks = reshape(kept(node, boxes, reshape(best, {1, -1}), count), {-1});
  const Expr rows = take(stored, picks, 0, OutOfRange::kClamp);
  const Expr classes = greatest_positions(rows, each);
  const Expr scores = dequantized(take_along(rows, classes, 1, OutOfRange::kClamp), quantization);
  return {repeat(picks, 0, each), reshape(classes, {-1}), reshape(scores, {-1})};
}

/// Boxes compete within each class, and the best of all that are kept are the detections.
Detections within_classes(const Expansion& node, const Expr& boxes, const Expr& stored,
                          std::int64_t count) {
  const Expr scores = dequantized(transpose(stored, {1, 0}), node.info(1).quantization);
  const std::int64_t each =
      std::min({node.get<std::int64_t>("detections_per_class"), count, boxes.extent(0)});
  const Expr picks = kept(node, boxes, scores, each);
  const Expr of_picks =
      reshape(select(picks < 0, -HUGE_VAL, take_along(scores, picks, 1, OutOfRange::kClamp)), {-1});
  const Expr order =
      reshape(greatest_positions(reshape(of_picks, {1, -1}), std::min(count, picks.size())), {-1});
  return {take(reshape(picks, {-1}), order, 0, OutOfRange::kClamp), order / each,
          take(of_picks, order, 0, OutOfRange::kClamp)};
}

Exprs detect(const Expansion& node) {
  node.declared().type = node.declared().type.value_or(kFloat32);
  use_of(node);
  const Shape& codes = node.info(0).shape;
  const Shape& predictions = node.info(1).shape;
  require(codes.size() == 3 && codes[0] == 1 && codes[2] >= 4 && predictions.size() == 3 &&
              predictions[0] == 1 && predictions[1] == codes[1] &&
              node.info(2).shape == Shape{codes[1], 4},
          "the inputs must be [1,N,4], [1,N,classes] and [N,4], not {}, {} and {}",
          to_string(codes), to_string(predictions), to_string(node.info(2).shape));
  const std::int64_t classes = node.get<std::int64_t>("num_classes");
  require(classes >= 1 && (classes == predictions[2] || classes + 1 == predictions[2]),
          "{} classes, but there are scores for {}", classes, predictions[2]);
  const std::int64_t count = node.get<std::int64_t>("max_detections");
  const std::int64_t each = node.get<std::int64_t>("max_classes_per_detection");
  require(count >= 1 && each >= 1 && count * each <= kMaxDetections,
          "{} detections of {} classes, but there must be from 1 to {} in all", count, each,
          kMaxDetections);

  const Expr boxes = decoded_boxes(node);
  const Expr stored =
      slice_axis(squeeze(node.operand(1), {0}), 1, predictions[2] - classes, classes);
  const bool regular = node.get<bool>("use_regular_nms");
  const Detections found = (regular ? within_classes : across_classes)(node, boxes, stored, count);
  const Expr valid = found.boxes >= 0;
  const auto listed = [&](const Expr& values) {
    const Expr shown = select(along_axis(valid, 0, values.rank()), values, 0);
    Shape after(values.rank());
    after[0] = count * each - values.extent(0);
    return unsqueeze(pad(shown, Shape(values.rank()), after, 0), {0});
  };
  return {listed(take(boxes, found.boxes, 0, OutOfRange::kClamp)),
          listed(cast(found.classes, kFloat32)), listed(found.scores),
          reduce(Fold::kSum, cast(valid, kFloat32), {0}) / (regular ? 1 : each)};
}

/// Version 4 gives positions and their count. Version 5 softens, and gives scores between those.
template <bool kSoft>
Exprs suppression(const Expansion& node) {
  const Expr boxes = node.operand(0);
  const Expr scores = node.operand(1);
  for (const Expr& operand : node.operands()) require_type("an input", operand.type(), {kFloat32});
  require(scores.rank() == 1 && boxes.shape() == Shape{scores.size(), 4},
          "the boxes and scores must be [N,4] and [N], not {} and {}", to_string(boxes.shape()),
          to_string(scores.shape()));
  const std::int64_t length = node.get<std::int64_t>("max_output_size");
  require(length >= 1 && length <= kMaxDetections,
          "max_output_size is {}, but must be from 1 to {}", length, kMaxDetections);
  const auto number = [&](std::size_t position) { return reshape(node.operand(position), {}); };
  const Exprs corners = split(boxes, 1, {2, 2});
  const Expr row = unsqueeze(scores, {0});
  Contest contest{
      .boxes = concat({minimum(corners[0], corners[1]), maximum(corners[0], corners[1])}, 1),
      .scores = row,
      .candidates = row > number(3),
      .overlap_limit = number(2),
      .drops_at_limit = true};
  if (kSoft) contest.softening = {select(number(4) > 0, -0.5 / number(4), 0), number(3)};

  const auto [positions, last_scores] = suppress(contest, std::min(length, scores.size()));
  const auto listed = [&, &found = positions](const Expr& values) {
    const Expr shown = reshape(select(found >= 0, values, 0), {-1});
    return pad(shown, {0}, {length - shown.size()}, 0);
  };
  const Expr count = reshape(reduce(Fold::kSum, cast(positions >= 0, kInt32), {1}), {});
  if (!kSoft) return {listed(positions), count};
  return {listed(positions), listed(take_along(last_scores, positions, 1, OutOfRange::kClamp)),
          count};
}

}  // namespace

void add_detections(Rows& rows) {
  add_row(
      rows, "tflite.detection_postprocess",
      "Decodes an SSD's boxes and suppresses overlaps. Gives boxes, classes, scores and a count.",
      {"box_encodings", "class_predictions", "anchors"}, "int8, uint8, float32", detect,
      {integer_attribute("num_classes", 1, "the classes, less a first one for the background"),
       integer_attribute("max_detections", 10, "the most boxes to keep"),
       integer_attribute("max_classes_per_detection", 1, "classes to give for each box"),
       integer_attribute("detections_per_class", 100, "the most boxes of one class"),
       flag_attribute("use_regular_nms", "suppress within each class, not across them"),
       {"score_threshold", 0.0, "the least score of a box that is kept"},
       {"iou_threshold", 0.5, "the greatest overlap of two boxes that are kept"},
       {"scales", std::vector<double>{10, 10, 5, 5}, "what y, x, height and width are divided by"}})
      .home = Home::kEv;
  const AttributeDefinition most =
      integer_attribute("max_output_size", 10, "the most boxes to keep");
  add_row(rows, "tflite.non_max_suppression_v4",
          "The boxes that no better one overlaps, padded with zeros, and their count.",
          {"boxes", "scores", "iou_threshold", "score_threshold"}, kFloat, suppression<false>,
          {most})
      .home = Home::kEv;
  add_row(rows, "tflite.non_max_suppression_v5",
          "Suppresses boxes, or lowers their scores, by overlap. Gives boxes, scores and a count.",
          {"boxes", "scores", "iou_threshold", "score_threshold", "soft_nms_sigma"}, kFloat,
          suppression<true>, {most})
      .home = Home::kEv;
}

}  // namespace mlasim::lite
