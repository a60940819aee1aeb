// Operators that combine or order the elements along axes.

#include <limits>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/compose/ranking.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

using Reducer = Expr (*)(const Expr& x, const Shape& axes);

Expr folded(Fold op, const Expr& x, const Shape& axes) {
  return axes.empty() ? x : reduce(op, x, axes);
}

template <Fold kOp>
Expr fold(const Expr& x, const Shape& axes) {
  return folded(kOp, x, axes);
}

Expr sum(const Expr& x, const Shape& axes) { return folded(Fold::kSum, x, axes); }
Expr as_real(const Expr& x) { return is_float(x.type()) ? widened(x) : cast(x, kFloat64); }
Expr sum_of_magnitudes(const Expr& x, const Shape& axes) { return sum(abs(x), axes); }
Expr log_sum(const Expr& x, const Shape& axes) { return log(sum(as_real(x), axes)); }
Expr length(const Expr& x, const Shape& axes) {
  const Expr wide = as_real(x);
  return sqrt(sum(wide * wide, axes));
}

Expr sum_of_squares(const Expr& x, const Shape& axes) {
  const Expr wide = is_float(x.type()) ? widened(x) : x;
  return sum(wide * wide, axes);
}

Expr average(const Expr& x, const Shape& axes) {
  if (axes.empty()) return x;
  if (is_float(x.type())) return mean(x, axes);
  const Expr total = reduce(Fold::kSum, x, axes, kInt64);
  return total / (x.size() / total.size());
}

Expr log_sum_exp(const Expr& x, const Shape& axes) {
  if (axes.empty()) return x;
  const Expr wide = as_real(x);
  const Expr greatest = reduce(Fold::kMax, wide, axes);
  const Expr offset = select(is_infinite(greatest), 0, greatest);
  return log_sum_exp_from_peak(wide - offset, axes) + offset;
}

template <Reducer kReducer>
Exprs reduction(const Expansion& node) {
  const Expr x = node.operand(0);
  const bool none = !node.has(1) && is_set(node, "noop_with_empty_axes");
  Shape axes = none ? Shape{} : resolved_axes(optional_integers(node, 1), x.rank());
  std::ranges::sort(axes);
  const Expr result = converted(kReducer(x, axes), x.type());
  return {is_set(node, "keepdims") || axes.empty() ? result : squeeze(result, axes)};
}

template <Reducer kReducer>
Operator reduction_row(std::string_view name, std::string_view summary,
                       std::string_view types = kNumbers) {
  return row(name, summary, "data =axes?", types, reduction<kReducer>,
             {flag("keepdims", true, "the axes stay, with an extent of 1"),
              flag("noop_with_empty_axes", false, "no axes mean none, not all")});
}

template <Fold kOp>
Exprs position(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t axis = x.axis(integer_of(node, "axis"));
  const Expr found = cast(arg_extreme(kOp, x, axis, is_set(node, "select_last_index")), kInt64);
  return {is_set(node, "keepdims") ? found : squeeze(found, {axis})};
}

Exprs hardmax(const Expansion& node) {
  const Expr x = float_operand(node);
  const std::int64_t axis = x.axis(integer_of(node, "axis"));
  const Expr positions = along_axis(iota(node.graph(), kInt32, x.extent(axis)), axis, x.rank());
  return {cast(equal(positions, arg_extreme(Fold::kMax, x, axis)), x.type())};
}

/// Each element moved `distance` later along `axis`, with `fill` coming in.
Expr delayed(const Expr& x, std::int64_t axis, std::int64_t distance, int fill) {
  if (distance >= x.extent(axis)) return full(x.graph(), x.type(), x.shape(), fill);
  Shape before(x.rank());
  before[axis] = distance;
  return pad(slice_axis(x, axis, 0, x.extent(axis) - distance), before, Shape(x.rank()), fill);
}

template <Binary kOp>
Exprs cumulative(const Expansion& node) {
  const Expr input = node.operand(0);
  const std::int64_t axis = input.axis(one_integer(node, 1));
  Expr x = is_float(input.type()) ? widened(input) : input;
  if (is_set(node, "reverse")) x = reverse(x, axis);
  if (is_set(node, "exclusive")) x = delayed(x, axis, 1, kOp == Binary::kMul ? 1 : 0);
  x = running(kOp, x, axis);
  return {cast(is_set(node, "reverse") ? reverse(x, axis) : x, input.type())};
}

Exprs top_k(const Expansion& node) {
  const Expr x = node.operand(0);
  const std::int64_t axis = x.axis(integer_of(node, "axis"));
  const std::int64_t count = one_integer(node, 1);
  require(count >= 1 && count <= x.extent(axis), "K is {}, but the axis has {} elements", count,
          x.extent(axis));
  // NaN ranks as infinity does.
  Expr keys = is_float(x.type()) ? select(is_nan(x), kInfinity, widened(x)) : x;
  if (!is_set(node, "largest")) keys = is_float(x.type()) ? -keys : ~keys;
  keys = move_axis(keys, axis, -1);
  Shape shape = keys.shape();
  shape.back() = count;
  const Expr rows = greatest_positions(reshape(keys, {-1, x.extent(axis)}), count);
  const Expr positions = move_axis(reshape(rows, shape), -1, axis);
  return {take_along(x, positions, axis, OutOfRange::kClamp), cast(positions, kInt64)};
}

}  // namespace

// The peak's own term of 1 is kept out of the sum, so that a result near 0 keeps its digits.
Expr log_sum_exp_from_peak(const Expr& shifted, const Shape& axes) {
  const Expr at_peak = equal(shifted, 0);
  const Expr others = reduce(Fold::kSum, select(at_peak, 0, exp(shifted)), axes) +
                      (reduce(Fold::kSum, cast(at_peak, shifted.type()), axes) - 1);
  return function(RealFunction::kLog1p, others);
}

// Each step doubles the stretch that an element covers, so a long axis takes few steps.
Expr running(Binary op, const Expr& x, std::int64_t axis) {
  Expr result = x;
  for (std::int64_t distance = 1; distance < x.extent(axis); distance *= 2) {
    result = binary(op, delayed(result, axis, distance, op == Binary::kMul ? 1 : 0), result);
  }
  return result;
}

Rows reduction_rows() {
  const AttributeDefinitions of_position = {
      axis_attribute(0), flag("keepdims", true, "the axis stays, with an extent of 1"),
      flag("select_last_index", false, "the last of equals, not the first")};
  const AttributeDefinitions of_running = {flag("exclusive", false, "without the element itself"),
                                           flag("reverse", false, "from the back")};
  return {
      reduction_row<sum>("onnx.ReduceSum", "sum along axes"),
      reduction_row<fold<Fold::kProduct>>("onnx.ReduceProd", "product along axes"),
      reduction_row<fold<Fold::kMin>>("onnx.ReduceMin", "minimum along axes", kAnyType),
      reduction_row<fold<Fold::kMax>>("onnx.ReduceMax", "maximum along axes", kAnyType),
      reduction_row<average>("onnx.ReduceMean", "mean along axes"),
      reduction_row<sum_of_magnitudes>("onnx.ReduceL1", "sum of magnitudes along axes"),
      reduction_row<length>("onnx.ReduceL2", "root of the sum of squares along axes"),
      reduction_row<sum_of_squares>("onnx.ReduceSumSquare", "sum of squares along axes"),
      reduction_row<log_sum>("onnx.ReduceLogSum", "logarithm of the sum along axes"),
      reduction_row<log_sum_exp>("onnx.ReduceLogSumExp", "logarithm of the sum of e^x along axes"),
      row("onnx.ArgMax", "position of the maximum", "data", kNumbers, position<Fold::kMax>,
          of_position),
      row("onnx.ArgMin", "position of the minimum", "data", kNumbers, position<Fold::kMin>,
          of_position),
      row("onnx.Hardmax", "1 at the first maximum, else 0", "input", kFloats, hardmax,
          {axis_attribute(-1)}),
      row("onnx.CumSum", "running sums", "x =axis", kNumbers, cumulative<Binary::kAdd>, of_running),
      row("onnx.CumProd", "running products", "x =axis", kNumbers, cumulative<Binary::kMul>,
          of_running),
      on_ev(row("onnx.TopK", "the K greatest or least, and their positions", "X =K", kNumbers,
                top_k,
                {axis_attribute(-1), flag("largest", true, "the greatest, not the least"),
                 flag("sorted", true, "has no effect: they are always in order")})),
  };
}

}  // namespace mlasim::operators::onnx
