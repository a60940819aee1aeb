#pragma once

// Picking and placing elements by index. Indices are of any integer type, and need not be constant.

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::compose {

/// What becomes of an index outside [0, extent). None leaves the axis.
enum class OutOfRange : std::uint8_t {
  kClamp,
  kWrap,
  kFromBack,  ///< A negative one has the extent added, and then it is clamped.
};

/// NumPy's take. The first `batch_axes` of `x` and of `indices` go together.
Expr take(const Expr& x, const Expr& indices, std::int64_t axis, OutOfRange mode,
          std::int64_t batch_axes = 0);
/// NumPy's take_along_axis and put_along_axis. `indices` may be smaller along the other axes.
Expr take_along(const Expr& x, const Expr& indices, std::int64_t axis, OutOfRange mode);
Expr put_along(const Expr& x, const Expr& indices, const Expr& values, std::int64_t axis,
               OutOfRange mode);
/// The last axis of `indices` holds coordinates in the leading axes of `x`, after `batch_axes`.
Expr gather_nd(const Expr& x, const Expr& indices, OutOfRange mode, std::int64_t batch_axes = 0);
Expr scatter_nd(const Expr& x, const Expr& indices, const Expr& updates, OutOfRange mode);
/// `on` where the position along a new `axis` of `depth` is the index, and `off` elsewhere.
Expr one_hot(const Expr& indices, std::int64_t depth, std::int64_t axis, const Expr& on,
             const Expr& off);

enum class Border : std::uint8_t {
  kEdge,       ///< a a | a b c
  kReflect,    ///< c b | a b c
  kSymmetric,  ///< b a | a b c
  kWrap,       ///< b c | a b c
};
Expr pad_from_inside(const Expr& x, const Shape& before, const Shape& after, Border border);

/// The int32 position of the first or last element that is the result of `op`, a minimum or
/// maximum. The axis stays. If a NaN is that result, it is that of a NaN.
Expr arg_extreme(Fold op, const Expr& x, std::int64_t axis, bool last = false);

/// Of an NHWC image. Channels are [block row][block column][channel], or with `channel_first`
/// [channel][block row][block column].
Expr depth_to_space(const Expr& x, std::int64_t block, bool channel_first = false);
Expr space_to_depth(const Expr& x, std::int64_t block);
/// TensorFlow's, along the axes after the first.
Expr space_to_batch(const Expr& x, const Shape& block, const Shape& before, const Shape& after,
                    const Arg& value);
Expr batch_to_space(const Expr& x, const Shape& block, const Shape& crop_before,
                    const Shape& crop_after);

}  // namespace mlasim::compose
