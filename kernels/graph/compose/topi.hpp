#pragma once

// TOPI's helpers, under their own names in lower case. docs/topi.md has examples.

#include <array>
#include <functional>
#include <string>
#include <string_view>

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::topi {

using compose::Arg;
using compose::Expr;
using compose::Exprs;

// Shapes and indices.

Shape infer_einsum_shape(std::string_view subscripts, const std::vector<Shape>& operands);

/// A list as it is, an integer as a list of one, and null as nothing. Refuses anything else.
std::optional<Shape> array_or_int(const Attribute& value);

/// A slice's bound as Python takes it: a negative one counts from the back, and the result lies
/// within [0, extent] or, for a negative stride, [-1, extent - 1].
std::int64_t static_canonicalize_index(std::int64_t index, std::int64_t extent,
                                       std::int64_t stride);
/// The same in a graph, of signed integers of one type.
Expr dynamic_canonicalize_index(const Expr& index, const Arg& extent, const Arg& stride);
/// A plain number if all three are, and otherwise an Expr.
Arg canonicalize_index(const Arg& index, const Arg& extent, const Arg& stride);

/// How many elements a slice has. Its bounds are canonicalized, unless `assume_inbound`.
std::int64_t get_length(std::int64_t begin, std::int64_t end, std::int64_t stride,
                        std::int64_t extent, bool assume_inbound = true);
Expr get_length(const Expr& begin, const Expr& end, const Expr& stride, const Arg& extent,
                bool assume_inbound = true);

enum class SliceMode : std::uint8_t {
  kEnd,
  kSize,  ///< Each end is a count, or negative for all that is left, and every stride is 1.
};
constexpr auto names(SliceMode /*tag*/) { return std::array{"end", "size"}; }

/// An extent is 0 where the slice is empty.
Shape strided_slice_output_shape(const Shape& shape, const Shape& begin, const Shape& end,
                                 const Shape& strides, const Shape& axes, SliceMode mode);

struct SchedulerLayout {
  Shape shape;
  std::vector<std::string> axes;
};
/// "4j3i2j" has the shape [4,3,2] and the axes j, i and j.
SchedulerLayout parse_auto_scheduler_layout(std::string_view layout);

// Tags.

constexpr std::string_view kElementWise = "elemwise";
constexpr std::string_view kInjective = "injective";
constexpr std::string_view kBroadcast = "broadcast";
constexpr std::string_view kCommReduce = "comm_reduce";
constexpr std::string_view kCommReduceIdx = "comm_reduce_idx";
constexpr std::string_view kMatMul = "matmul";
constexpr std::string_view kEinsum = "einsum";
constexpr std::string_view kConv2dNchw = "conv2d_nchw";
constexpr std::string_view kConv2dHwcn = "conv2d_hwcn";
constexpr std::string_view kDepthwiseConv2dNchw = "depthwise_conv2d_nchw";
constexpr std::string_view kDepthwiseConv2dNhwc = "depthwise_conv2d_nhwc";
constexpr std::string_view kGroupConv2d = "group_conv2d";

/// Whether the tag starts as an elementwise or a broadcast one does.
bool is_broadcast(std::string_view tag);
/// The same, or as an injective one.
bool is_injective(std::string_view tag);

// Reductions. Where an `axis` list is optional, none means every axis, and an empty one no axis.

/// Counted from the front, ascending, and each once.
Shape get_real_axis(std::int64_t ndim, const std::optional<Shape>& axis);

struct ReduceAxis {
  std::int64_t axis = 0;
  std::int64_t extent = 1;

  bool operator==(const ReduceAxis&) const = default;
};
using ReduceAxes = std::vector<ReduceAxis>;

ReduceAxes make_reduce_axes(const Shape& real_axis, const Shape& shape);
Shape make_reduce_target_shape(const Shape& real_axis, const Shape& shape, bool keepdims,
                               bool atleast1d);

/// Combines along the axes, which stay with an extent of 1.
using Reduce = std::function<Expr(const Expr& source, const ReduceAxes& axes)>;
Expr sum_op(const Expr& source, const ReduceAxes& axes);
Expr prod_op(const Expr& source, const ReduceAxes& axes);
Expr min_op(const Expr& source, const ReduceAxes& axes);
Expr max_op(const Expr& source, const ReduceAxes& axes);

Expr do_comm_reduce(const Expr& data, const Reduce& reduce, const Shape& target_shape,
                    const Shape& reduce_axes);
Expr comm_reduce(const Expr& data, const std::optional<Shape>& axis, const Reduce& reduce,
                 bool keepdims = false, bool atleast1d = false);

/// The same for tuples, whose members come from tensors of one shape. Where there is a bool
/// `condition`, only the elements for which it holds take part.
using CommReducer = std::function<Exprs(const Exprs& sources, const ReduceAxes& axes,
                                        const std::optional<Expr>& condition)>;
/// Elementwise, commutative and associative. The results have their operands' types.
using Combine = std::function<Exprs(const Exprs& lhs, const Exprs& rhs)>;
/// The tuple that changes nothing when it is combined with another.
using Identity = std::function<std::vector<Arg>(const std::vector<ElementType>& types)>;

/// Reduces n tuples in ceil(log2 n) rounds. In each, the identity makes their number even, and the
/// first half is combined with the second.
CommReducer make_comm_reducer(Combine combine, Identity identity);
/// These two take (int32 index, value). A NaN beats every number.
CommReducer make_argmin_reducer(bool select_last_index = false);
CommReducer make_argmax_reducer(bool select_last_index = false);
CommReducer make_tuple_sum_reducer();

Exprs comm_reduce(const Exprs& data, const std::optional<Shape>& axis, const CommReducer& reducer,
                  bool keepdims = false, bool atleast1d = false,
                  const std::optional<Expr>& condition = {});
/// Reduces (row-major int32 position among the reduced axes, value), and gives the positions.
Expr comm_reduce_idx(const Expr& data, const std::optional<Shape>& axis, const CommReducer& reducer,
                     bool keepdims = false, bool atleast1d = false);

}  // namespace mlasim::topi
