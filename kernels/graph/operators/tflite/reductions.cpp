// Operators that combine the elements of a window or of whole axes, or pick the greatest.

#include "kernels/graph/compose/convolutions.hpp"
#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/compose/ranking.hpp"
#include "kernels/graph/operators/tflite/formulas.hpp"

namespace mlasim::lite {
namespace {

struct Window {
  Shape size;
  Sliding sliding;
};

Window window_in(const Expansion& node) {
  require_rank("the input", node.info(0), 4);
  const auto [rows, columns] = window_of(node.outer(), node.node());
  return {{rows.size, columns.size},
          {.stride = {rows.stride, columns.stride},
           .before = {rows.pad_before, columns.pad_before},
           .after = {rows.pad_after, columns.pad_after}}};
}

Expr float_average(const Expansion& node, const Expr& x) {
  const auto [size, sliding] = window_in(node);
  return pool2d(Fold::kSum, x, size, sliding) / taps_inside(x, size, sliding, x.type());
}

/// A pool's result, clamped by its activation.
Expr bounded(const Use& use, const Expr& x) {
  if (is_float(x.type())) return activated(use, x);
  const IntegerRange range = stored_range(use.node, use.result);
  const bool clamps = range != range_of(use.input().type);
  return cast(clamps ? clamp(x, range.min, range.max) : x, use.input().type);
}

Exprs root_mean_square_pool(const Expansion& node) {
  const Use use = use_of(node);
  return {activated(use, sqrt(float_average(node, node.operand(0) * node.operand(0))))};
}

Shape axes_of(const Expansion& node) {
  const std::vector<bool> reduced = reduced_axes(node.outer(), node.node());
  Shape axes;
  for (std::int64_t axis = 0; axis < std::ssize(reduced); ++axis) {
    if (reduced[axis]) axes.push_back(axis);
  }
  return axes;
}

Expr fold(const Expansion& node, Fold op, const Expr& x, ElementType type) {
  const Shape axes = axes_of(node);
  if (axes.empty()) return cast(x, type);
  const Expr folded = reduce(op, x, axes, type);
  return node.get<bool>("keep_dims") ? folded : squeeze(folded, axes);
}

Expr quantized_sum(const Expansion& node, const Use& use, bool averages) {
  const Expr x = node.operand(0);
  const Expr sum = fold(node, Fold::kSum, x, kInt32);
  const std::int64_t count = x.size() / sum.size();
  const Expr steps = centered(sum, saturate(wrap_to(kInt32, count * use.zero_point())));
  return requantize(accumulated(use, steps), sum_requantization(use, averages ? count : 1),
                    x.type());
}

template <Fold kOp>
Exprs reduction(const Expansion& node) {
  const Use use = use_of(node);
  const Expr x = node.operand(0);
  if (kOp == Fold::kSum && use.quantized()) return {quantized_sum(node, use, false)};
  if (x.type() == kBool) return {cast(fold(node, kOp, cast(x, kInt8), kInt8), kBool)};
  return {fold(node, kOp, x, x.type())};
}

template <Fold kOp>
Exprs position_of(const Expansion& node) {
  node.declared().type = node.declared().type.value_or(kInt32);
  const Use use = use_of(node);
  require_type("the result", use.result.type, {kInt32, kInt64});
  const Expr x = node.operand(0);
  const std::int64_t axis = x.axis(node.get<std::int64_t>("axis"));
  const Expr numbers = x.type() == kBool ? cast(x, kInt8) : x;
  return {cast(squeeze(arg_extreme(kOp, numbers, axis), {axis}), use.result.type)};
}

Exprs top_k(const Expansion& node) {
  use_of(node);
  const Expr x = node.operand(0);
  const Expr rows = reshape(x, {-1, x.extent(-1)});
  Shape shape = x.shape();
  shape.back() = node.get<std::int64_t>("k");
  const Expr positions = greatest_positions(rows, shape.back());
  const ElementType type = node.declared(1).type.value_or(kInt32);
  require_type("the positions", type, {kInt16, kInt32});
  return {reshape(take_along(rows, positions, 1, OutOfRange::kClamp), shape),
          cast(reshape(positions, shape), type)};
}

/// Each sum is a window that reaches back to the start. Micro's int8 sum starts from the zero
/// point's negation, so it takes that off once more.
Exprs running_sum(const Expansion& node) {
  const Use use = use_of(node);
  const Expr x = use.quantized() ? centered(node.operand(0), use.zero_point()) : node.operand(0);
  const std::int64_t axis = x.axis(node.get<std::int64_t>("axis"));
  const std::int64_t length = x.extent(axis);
  const auto ordered = [&](const Expr& rows) {
    return use.flag("reverse") ? reverse(rows, 1) : rows;
  };
  const Expr rows = ordered(reshape(x, {-1, length, 1, dense_strides(x.shape())[axis]}));
  Expr sums = pool2d(Fold::kSum, rows, {length, 1}, {.before = {length - 1, 0}, .after = {0, 0}});
  if (use.flag("exclusive")) {
    sums = slice_axis(pad(sums, {0, 1, 0, 0}, {0, 0, 0, 0}, 0), 1, 0, length);
  }
  sums = reshape(ordered(sums), x.shape());
  if (!use.quantized()) return {sums};
  const double factor = 0x1p-19 * use.scale() / use.result_scale();
  return {requantize((sums - use.zero_point()) << 19, requantization(use, {factor}), kInt8)};
}

}  // namespace

Exprs expand_average_pool(const Expansion& node) {
  const Use use = use_of(node);
  const Expr x = node.operand(0);
  if (is_float(x.type())) return {activated(use, float_average(node, x))};
  const auto [size, sliding] = window_in(node);
  const Expr sum = accumulated(use, pool2d(Fold::kSum, x, size, sliding, kInt32));
  const Expr taps = taps_inside(x, size, sliding, kInt32);
  const Rounding rounding = one_step_rounding(node.node());
  if (rounding == Rounding::kTiesAway) {
    return {bounded(use, binary(Binary::kDivideToNearest, sum, taps))};
  }
  // A float64 quotient of such numbers is whole, or a tie, only if the exact one is.
  return {bounded(use, cast(round(cast(sum, kFloat64) / cast(taps, kFloat64), rounding), kInt32))};
}

Exprs expand_max_pool(const Expansion& node) {
  const Use use = use_of(node);
  const auto [size, sliding] = window_in(node);
  return {bounded(use, pool2d(Fold::kMax, node.operand(0), size, sliding))};
}

Exprs expand_mean(const Expansion& node) {
  const Use use = use_of(node);
  if (use.quantized()) return {quantized_sum(node, use, true)};
  const Expr x = node.operand(0);
  const Expr sum = fold(node, Fold::kSum, x, is_float(x.type()) ? x.type() : kInt64);
  return {cast(sum / (x.size() / sum.size()), x.type())};
}

void add_reductions(Rows& rows) {
  using namespace operators;
  const AttributeDefinitions over_axes = {
      list_attribute("axes", "the axes to combine; -1 is the last"),
      flag_attribute("keep_dims", "leave those axes in the result, with extent 1")};
  const AttributeDefinition axis =
      integer_attribute("axis", 0, "the axis to go along; -1 is the last");
  const auto row = [&](std::string_view name, std::string_view summary, std::string_view types,
                       Expand expansion, const AttributeDefinitions& attributes) {
    add_row(rows, name, summary, {"input"}, types, expansion, attributes);
  };
  row("tflite.l2_pool_2d", "The root mean square of each NHWC window.", kFloat,
      root_mean_square_pool,
      {{"window", Shape{1, 1}, "rows and columns in the window"},
       stride_attribute(),
       padding_attribute(),
       activation_attribute()});
  row("tflite.sum", "The sum over some axes.", kNumber, reduction<Fold::kSum>,
      joined({over_axes, requantization_attributes()}));
  row("tflite.reduce_prod", "The product over some axes.", "int32, int64, float32",
      reduction<Fold::kProduct>, over_axes);
  row("tflite.reduce_max", "The greatest stored value over some axes.", kNumber,
      reduction<Fold::kMax>, over_axes);
  row("tflite.reduce_min", "The least stored value over some axes.", kNumber, reduction<Fold::kMin>,
      over_axes);
  row("tflite.reduce_any", "Whether any is true, over some axes.", "bool", reduction<Fold::kMax>,
      over_axes);
  row("tflite.reduce_all", "Whether all are true, over some axes.", "bool", reduction<Fold::kMin>,
      over_axes);
  row("tflite.arg_max", "The position of the first greatest value.", kAny, position_of<Fold::kMax>,
      {axis});
  row("tflite.arg_min", "The position of the first least value.", kAny, position_of<Fold::kMin>,
      {axis});
  row("tflite.topk_v2", "The k greatest along the last axis, and their positions.", kNumber, top_k,
      {integer_attribute("k", 1, "how many")});
  rows.back().home = Home::kEv;
  row("tflite.cumsum", "The running sum along an axis.", "int8, int32, int64, float32", running_sum,
      {axis, flag_attribute("exclusive", "leave each element out of its own sum"),
       flag_attribute("reverse", "run from the end")});
}

}  // namespace mlasim::lite
