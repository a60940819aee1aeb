#include "kernels/graph/operators/detection.hpp"

#include <algorithm>

#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/compose/suppression.hpp"
#include "kernels/graph/operators/rules.hpp"
#include "kernels/graph/operators/tflite/formulas.hpp"

namespace mlasim::operators {
namespace {

using namespace compose;
using enum ElementType;

constexpr std::int64_t kSides = 4;
constexpr std::int64_t kMostCells = std::int64_t{1} << 22;
constexpr std::string_view kTypes = "int8, uint8, int16, float32";

/// An operand of three axes, of floats or with one scale, so that its stored values are in order.
Expr ordered_operand(const Expansion& node, std::size_t position, std::string_view role) {
  const GraphTensor& info = node.info(position);
  require_rank(role, info, 3);
  require_type(role, info.type, {kInt8, kUint8, kInt16, kFloat32});
  if (info.type != kFloat32) require_one_scale(role, info.quantization);
  return node.operand(position);
}

/// For each side of each cell's box: where it is at a distance of 0, and what a cell adds to that.
std::pair<Expr, Expr> centres_and_steps(const Expansion& node, std::int64_t cells) {
  const auto& grids = node.get<Shape>("grids");
  require(cells <= kMostCells, "{} cells, but the limit is {}", cells, kMostCells);
  std::int64_t left = grids.size() % 2 == 0 ? cells : -1;
  for (std::size_t i = 0; i < grids.size() && left >= 0; i += 2) {
    const auto [least, most] = std::minmax(grids[i], grids[i + 1]);
    left = least >= 1 && most <= cells ? left - least * most : -1;
  }
  require(left == 0, "'grids' must be the rows and columns of grids of {} cells in all, not {}",
          cells, to_string(grids));

  std::vector<double> centres;
  std::vector<double> steps;
  for (std::size_t i = 0; i < grids.size(); i += 2) {
    const auto rows = static_cast<double>(grids[i]);
    const auto columns = static_cast<double>(grids[i + 1]);
    for (std::int64_t cell = 0; cell < grids[i] * grids[i + 1]; ++cell) {
      const std::int64_t row = cell / grids[i + 1];
      const std::int64_t column = cell % grids[i + 1];
      const double x = (static_cast<double>(column) + 0.5) / columns;
      const double y = (static_cast<double>(row) + 0.5) / rows;
      centres.insert(centres.end(), {x, y, x, y});
      steps.insert(steps.end(), {-1 / columns, -1 / rows, 1 / columns, 1 / rows});
    }
  }
  return {constant(node.graph(), Tensor::of_reals(kFloat32, {1, cells * kSides}, centres)),
          constant(node.graph(), Tensor::of_reals(kFloat32, {1, cells * kSides}, steps))};
}

Exprs dfl_boxes(const Expansion& node) {
  const Expr logits = ordered_operand(node, 0, "the logits");
  const Shape& shape = logits.shape();
  require(shape[2] % kSides == 0, "{} logits for a cell, but each of 4 sides needs as many",
          shape[2]);
  const auto [centres, steps] = centres_and_steps(node, shape[1]);
  const auto real = [&](const Expr& x) { return lite::dequantized(x, node.info(0).quantization); };
  const Expr bins = reshape(logits, {-1, shape[2] / kSides});
  const Expr weights = exp(real(bins) - real(reduce(Fold::kMax, bins, {1})));
  const Expr moments = weights * cast(iota(node.graph(), kInt32, bins.extent(1)), kFloat32);
  const auto total = [&](const Expr& x) {
    return reshape(reduce(Fold::kSum, x, {1}), {shape[0], -1});
  };
  return {reshape(centres + total(moments) / total(weights) * steps, {shape[0], shape[1], kSides})};
}

Exprs centred_boxes(const Expansion& node) {
  const Expr x =
      lite::dequantized(ordered_operand(node, 0, "the predictions"), node.info(0).quantization);
  require(x.extent(1) > kSides, "the predictions must be [B, 4 + classes, N], not {}",
          to_string(x.shape()));
  const std::vector sides{node.get<double>("width"), node.get<double>("height")};
  require(sides[0] > 0 && sides[1] > 0, "'width' and 'height' must be positive");
  const Expr size = constant(node.graph(), Tensor::of_reals(kFloat32, {2, 1}, sides));
  const Exprs fields = split(x, 1, {2, 2, x.extent(1) - kSides});
  const Expr half = fields[1] * 0.5;
  const Expr corners = concat({(fields[0] - half) / size, (fields[0] + half) / size}, 1);
  return {move_axis(corners, 1, 2), move_axis(fields[2], 1, 2)};
}

Exprs best_boxes(const Expansion& node) {
  const Expr boxes = node.operand(0);
  const Expr stored = ordered_operand(node, 1, "the scores");
  require_type("the boxes", boxes.type(), {kFloat32});
  const Shape rows{stored.extent(0), stored.extent(1)};
  require(boxes.shape() == Shape{rows[0], rows[1], kSides}, "boxes of {} do not fit scores of {}",
          to_string(boxes.shape()), to_string(stored.shape()));
  const Expr classes = reshape(arg_extreme(Fold::kMax, stored, 2), rows);
  const Expr scores =
      lite::dequantized(reshape(reduce(Fold::kMax, stored, {2}), rows), node.info(1).quantization);
  const Contest contest{.boxes = boxes,
                        .scores = scores,
                        .candidates = scores > node.get<double>("score_threshold"),
                        .overlap_limit = node.get<double>("iou_threshold"),
                        .classes = classes};
  const Expr kept =
      suppress(contest, std::min(node.get<std::int64_t>("max_detections"), rows[1])).positions;
  const auto listed = [&](const Expr& values) {
    const Expr taken = take(values, kept, 1, OutOfRange::kClamp, 1);
    return select((values.rank() == 2 ? kept : unsqueeze(kept, {2})) >= 0, taken, 0);
  };
  return {listed(boxes), listed(classes), listed(scores),
          reshape(reduce(Fold::kSum, cast(kept >= 0, kInt32), {1}), {rows[0]})};
}

}  // namespace

std::vector<Operator> detection_rows() {
  return {
      {.name = "detect.dfl_boxes",
       .summary = "Each cell's box, from a distribution over the distance to each of its sides.",
       .inputs = {"logits"},
       .attributes = {required_attribute("grids", Shape{}, "the rows and columns of each grid")},
       .expansion = dfl_boxes,
       .types = kTypes,
       .home = Home::kEv},
      {.name = "detect.centred_boxes",
       .summary = "Boxes and scores, from rows of centres, sizes and scores.",
       .inputs = {"predictions"},
       .attributes = {{"width", 1.0, "of the image, in the units of the centres and sizes"},
                      {"height", 1.0, "likewise"}},
       .expansion = centred_boxes,
       .types = kTypes,
       .home = Home::kEv},
      {.name = "detect.best_boxes",
       .summary = "Suppresses overlaps within each box's best class. Gives boxes, classes, scores "
                  "and a count.",
       .inputs = {"boxes", "scores"},
       .attributes = {{"score_threshold", kDefaultLeastScore, "a box that is kept scores more"},
                      {"iou_threshold", kDefaultOverlapLimit,
                       "the greatest overlap of two boxes of a class that are kept"},
                      integer_attribute("max_detections", kDefaultDetections,
                                        "the most boxes to keep", {1, 65535})},
       .expansion = best_boxes,
       .types = "float32",
       .home = Home::kEv}};
}

}  // namespace mlasim::operators
