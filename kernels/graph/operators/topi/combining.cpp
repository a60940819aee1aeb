// Reductions, products and convolutions.

#include <algorithm>

#include "kernels/graph/compose/einsum.hpp"
#include "kernels/graph/compose/indexing.hpp"
#include "kernels/graph/operators/topi/topi.hpp"

namespace mlasim::topi {
namespace {

using namespace compose;

std::optional<Shape> axis_of(const Expansion& node) {
  return array_or_int(node.node().attributes.at("axis"));
}

template <Expr (*Op)(const Expr&, const ReduceAxes&), Takes Types = Takes::kAny>
Exprs reduction(const Expansion& node) {
  return {comm_reduce(checked(node.operand(0), Types), axis_of(node), Op,
                      node.get<bool>("keepdims"), node.get<bool>("atleast1d"))};
}

/// As [outer, the reduced axes in one, inner], which moves nothing if those are neighbours.
Expr reduced_in_the_middle(const Expr& x, const Shape& axes) {
  const std::int64_t last = axes.empty() ? 0 : axes.back();
  Shape order;
  std::int64_t outer = 1;
  for (std::int64_t axis = 0; axis < last; ++axis) {
    if (std::ranges::count(axes, axis) > 0) continue;
    order.push_back(axis);
    outer *= x.extent(axis);
  }
  std::int64_t middle = 1;
  for (const std::int64_t axis : axes) {
    order.push_back(axis);
    middle *= x.extent(axis);
  }
  while (std::ssize(order) < x.rank()) order.push_back(std::ssize(order));
  return reshape(transpose(x, order), {outer, middle, -1});
}

template <Fold Op>
Exprs position_of(const Expansion& node) {
  const Expr x = node.operand(0);
  const Shape axes = get_real_axis(x.rank(), axis_of(node));
  const Expr positions =
      arg_extreme(Op, reduced_in_the_middle(x, axes), 1, node.get<bool>("select_last_index"));
  return {reshape(positions, make_reduce_target_shape(axes, x.shape(), node.get<bool>("keepdims"),
                                                      node.get<bool>("atleast1d")))};
}

Exprs collapse_sum(const Expansion& node) {
  const Expr x = node.operand(0);
  const auto& target = node.get<Shape>("target_shape");
  validate(target);
  require(broadcast_shape(target, x.shape()) == x.shape(), "{} does not collapse to {}",
          to_string(x.shape()), to_string(target));
  const std::int64_t dropped = x.rank() - std::ssize(target);
  Shape axes;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (axis < dropped || target[axis - dropped] != x.extent(axis)) axes.push_back(axis);
  }
  return {do_comm_reduce(x, sum_op, target, axes)};
}

Product product_of(const Expr& x) { return {accumulator_for(x.type(), x.type())}; }

Exprs matrix_product(const Expansion& node) {
  const auto [a, b] = promoted(node.operand(0), node.operand(1));
  require_rank("A", a, 2);
  require_rank("B", b, 2);
  const Expr left = node.get<bool>("trans_a") ? transpose(a, {1, 0}) : a;
  return {cast(matmul(left, b, product_of(a), node.get<bool>("trans_b")), a.type())};
}

Exprs einstein_sum(const Expansion& node) {
  return {einsum(node.get<std::string>("subscripts_str"), promoted(node.operands()))};
}

std::pair<Shape, Shape> paired_axes(const Expansion& node, const Expr& a, const Expr& b) {
  if (node.given("A_axes") || node.given("B_axes")) {
    require(node.given("A_axes") && node.given("B_axes"), "A_axes and B_axes go together");
    return {node.get<Shape>("A_axes"), node.get<Shape>("B_axes")};
  }
  const auto count = node.get<std::int64_t>("axes");
  require(count >= 0 && count <= std::min(a.rank(), b.rank()), "{} and {} cannot share {} axes",
          to_string(a.shape()), to_string(b.shape()), count);
  return {counting(-count, 0), counting(0, count)};
}

Exprs tensordot(const Expansion& node) {
  const Expr a = node.operand(0);
  const Expr b = node.operand(1);
  const auto [a_axes, b_axes] = paired_axes(node, a, b);
  require(get_real_axis(a.rank(), a_axes).size() == a_axes.size() &&
              get_real_axis(b.rank(), b_axes).size() == b_axes.size() &&
              a_axes.size() == b_axes.size(),
          "the axes {} and {} do not make pairs", to_string(a_axes), to_string(b_axes));
  // The letters that occur once are in the order of the result's axes.
  std::string left = std::string("abcdefgh").substr(0, a.rank());
  std::string right = std::string("ijklmnop").substr(0, b.rank());
  for (std::size_t i = 0; i < a_axes.size(); ++i) {
    require(a.extent(a_axes[i]) == b.extent(b_axes[i]),
            "axis {} of {} does not match axis {} of {}", a_axes[i], to_string(a.shape()),
            b_axes[i], to_string(b.shape()));
    left[a.axis(a_axes[i])] = right[b.axis(b_axes[i])] = static_cast<char>('A' + i);
  }
  return compose::apply("topi.einsum", {a, b}, {{"subscripts_str", left + "," + right}});
}

/// Of an NHWC image by OHWI weights.
Expr convolved(const Expansion& node, const Expr& image, const Expr& weights, std::int64_t groups) {
  const auto [x, w] = promoted(image, weights);
  require(x.extent(3) == groups * w.extent(3), "{} input channels, but the weights have {}",
          x.extent(3), groups * w.extent(3));
  const Shape padding{node.get<std::int64_t>("pad_h"), node.get<std::int64_t>("pad_w")};
  const Shape stride{node.get<std::int64_t>("stride_h"), node.get<std::int64_t>("stride_w")};
  return cast(conv2d(x, w, {stride, {}, padding, padding}, product_of(x)), x.type());
}

Expr image_in(const Expansion& node, const Shape& order) {
  require_rank("I", node.operand(0), std::ssize(order));
  return transpose(node.operand(0), order);
}

Expr weights_in(const Expansion& node, const Shape& order) {
  require_rank("W", node.operand(1), std::ssize(order));
  return transpose(node.operand(1), order);
}

Exprs conv2d_nchw(const Expansion& node) {
  const Expr x = image_in(node, {0, 2, 3, 1});
  return {transpose(convolved(node, x, weights_in(node, {0, 2, 3, 1}), 1), {0, 3, 1, 2})};
}

Exprs conv2d_hwcn(const Expansion& node) {
  const Expr x = image_in(node, {3, 0, 1, 2});
  return {transpose(convolved(node, x, weights_in(node, {3, 0, 1, 2}), 1), {1, 2, 3, 0})};
}

/// `weights` are [channels, multiplier, rows, columns].
Expr depthwise(const Expansion& node, const Expr& image, const Expr& weights) {
  return convolved(node, image, reshape(weights, {-1, weights.extent(2), weights.extent(3), 1}),
                   weights.extent(0));
}

Exprs depthwise_nchw(const Expansion& node) {
  const Expr x = image_in(node, {0, 2, 3, 1});
  return {transpose(depthwise(node, x, weights_in(node, {0, 1, 2, 3})), {0, 3, 1, 2})};
}

Exprs depthwise_nhwc(const Expansion& node) {
  const Expr x = image_in(node, {0, 1, 2, 3});
  return {depthwise(node, x, weights_in(node, {2, 3, 0, 1}))};
}

Exprs group_conv2d(const Expansion& node) {
  const Expr x = image_in(node, {0, 3, 4, 1, 2});
  const Expr w = weights_in(node, {0, 2, 3, 4, 1});
  const std::int64_t groups = x.extent(3);
  require(w.extent(0) == groups, "{} groups, but the weights have {}", groups, w.extent(0));
  const Expr y = convolved(node, reshape(x, {x.extent(0), x.extent(1), x.extent(2), -1}),
                           reshape(w, {-1, w.extent(2), w.extent(3), w.extent(4)}), groups);
  return {reshape(transpose(y, {0, 3, 1, 2}), {y.extent(0), groups, -1, y.extent(1), y.extent(2)})};
}

enum class Loss : std::uint8_t { kNone, kMean, kSum };
constexpr auto names(Loss /*tag*/) { return std::array{"none", "mean", "sum"}; }

Exprs nll_loss(const Expansion& node) {
  const auto [predictions, weights] =
      promoted(checked(node.operand(0), Takes::kFloats), node.operand(2));
  const Expr targets = node.operand(1);
  const std::int64_t axis = predictions.axis(predictions.rank() == 1 ? 0 : 1);
  require(targets.shape() == make_reduce_target_shape({axis}, predictions.shape(), false, false) &&
              weights.shape() == Shape{predictions.extent(axis)},
          "targets of {} and weights of {} do not suit predictions of {}",
          to_string(targets.shape()), to_string(weights.shape()), to_string(predictions.shape()));
  const Expr counts = not_equal(index_of(targets), node.get<std::int64_t>("ignore_index"));
  const Expr weight = take(weights, targets, 0, OutOfRange::kClamp);
  const Expr chosen = take_along(predictions, unsqueeze(targets, {axis}), axis, OutOfRange::kClamp);
  const Expr losses = select(counts, -reshape(chosen, targets.shape()) * weight, 0);
  const auto total = [](const Expr& x) { return comm_reduce(x, std::nullopt, sum_op); };
  const auto kind = node.choice<Loss>("reduction");
  if (kind == Loss::kMean) return {total(losses) / total(select(counts, weight, 0))};
  return {kind == Loss::kSum ? total(losses) : losses};
}

void add_reductions(Rows& rows) {
  AttributeDefinitions axes = {
      optional_attribute("axis", Shape{}, "the axes to reduce; null means all, and [] none"),
      {"keepdims", false, "keep them, with an extent of 1"},
      {"atleast1d", false, "give a single result as a list of one"}};
  add_row(rows, "topi.sum", "The sum along axes.", "data", reduction<sum_op>, axes);
  add_row(rows, "topi.prod", "The product along axes.", "data", reduction<prod_op>, axes);
  add_row(rows, "topi.min", "The least along axes.", "data", reduction<min_op>, axes);
  add_row(rows, "topi.max", "The greatest along axes.", "data", reduction<max_op>, axes);
  add_row(rows, "topi.all", "Whether all are true, along axes.", "data",
          reduction<min_op, Takes::kBool>, axes, Takes::kBool);
  add_row(rows, "topi.any", "Whether any is true, along axes.", "data",
          reduction<max_op, Takes::kBool>, axes, Takes::kBool);
  axes.push_back({"select_last_index", false, "of equal elements, take the last"});
  add_row(rows, "topi.argmin", "The row-major int32 position of the least, along axes.", "data",
          position_of<Fold::kMin>, axes);
  add_row(rows, "topi.argmax", "The row-major int32 position of the greatest, along axes.", "data",
          position_of<Fold::kMax>, axes);
  add_row(rows, "topi.collapse_sum", "Sums along the axes that a broadcast would have stretched.",
          "data", collapse_sum, {needed_list("target_shape", "the result's shape")});
  add_row(rows, "topi.nll_loss", "-weight x prediction of each target class, along axis 1.",
          "predictions targets weights", nll_loss,
          {choice_attribute("reduction", Loss::kMean, "the mean is weighted"),
           integer_attribute("ignore_index", -100, "a target that counts for nothing")},
          Takes::kFloats);
}

void add_convolutions(Rows& rows) {
  const AttributeDefinitions window = {
      integer_attribute("pad_h", 0, "rows of zeros above and below"),
      integer_attribute("pad_w", 0, "columns of zeros on each side"),
      integer_attribute("stride_h", 1, "rows between outputs"),
      integer_attribute("stride_w", 1, "columns between outputs")};
  add_row(rows, "topi.conv2d_nchw", "Convolves [N,C,H,W] with [O,C,Y,X] into [N,O,H,W].", "I W",
          conv2d_nchw, window);
  add_row(rows, "topi.conv2d_hwcn", "Convolves [H,W,C,N] with [Y,X,C,O] into [H,W,O,N].", "I W",
          conv2d_hwcn, window);
  add_row(rows, "topi.depthwise_conv2d_nchw",
          "Convolves each channel of [N,C,H,W] with [C,M,Y,X] into [N,CM,H,W].", "I W",
          depthwise_nchw, window);
  add_row(rows, "topi.depthwise_conv2d_nhwc",
          "Convolves each channel of [N,H,W,C] with [Y,X,C,M] into [N,H,W,CM].", "I W",
          depthwise_nhwc, window);
  add_row(rows, "topi.group_conv2d_ngchw",
          "Convolves each group of [N,G,C,H,W] with [G,C,O,Y,X] into [N,G,O,H,W].", "I W",
          group_conv2d, window);
}

}  // namespace

void add_combining(Rows& rows) {
  add_reductions(rows);
  add_convolutions(rows);
  add_row(rows, "topi.matmul", "The product of two matrices.", "A B", matrix_product,
          {{"trans_a", false, "transpose A first"}, {"trans_b", false, "transpose B first"}});
  add_row(rows, "topi.tensordot", "Sums products along pairs of axes.", "A B", tensordot,
          {integer_attribute("axes", 2, "pairs so many of A's last axes with B's first"),
           optional_attribute("A_axes", Shape{}, "in place of that, A's axis of each pair"),
           optional_attribute("B_axes", Shape{}, "and B's")});
  add_row(rows, "topi.einsum", "Einstein's summation, as in NumPy.", "inputs...", einstein_sum,
          {needed_text("subscripts_str", "such as \"...ij,...jk->...ik\"")});
}

}  // namespace mlasim::topi
