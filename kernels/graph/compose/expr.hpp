#pragma once

// Formulas that add core operators to a graph, as in `log(exp(x) + 1)`. Operands broadcast as in
// NumPy. Whatever breaks a core operator's rules is refused.

#include <concepts>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/core/fixed_point.hpp"
#include "kernels/core/real_math.hpp"
#include "kernels/graph/choices.hpp"
#include "kernels/graph/graph.hpp"
#include "kernels/graph/primitives.hpp"

namespace mlasim::compose {

/// A tensor of a graph that is being built.
class Expr {
 public:
  Expr(Graph& graph, TensorId id);

  Graph& graph() const { return *graph_; }
  TensorId id() const { return id_; }
  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  std::int64_t rank() const { return std::ssize(shape_); }
  std::int64_t size() const { return element_count(shape_); }
  /// `axis` counted from the front, where a negative one counts from the back. Refuses any other.
  std::int64_t axis(std::int64_t axis) const;
  std::int64_t extent(std::int64_t along) const { return shape_[axis(along)]; }

 private:
  Graph* graph_;
  TensorId id_;
  ElementType type_;
  Shape shape_;
};
using Exprs = std::vector<Expr>;

/// An operand that may be a plain number, which then takes the type of what it meets.
struct Arg {
  // NOLINTBEGIN(google-explicit-constructor): formulas mix the three.
  Arg(Expr expr) : value(std::move(expr)) {}
  Arg(std::integral auto number) : value(static_cast<std::int64_t>(number)) {}
  Arg(std::floating_point auto number) : value(static_cast<double>(number)) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<Expr, std::int64_t, double> value;
};

/// Any operator of the table, on one operand or more.
Exprs apply(std::string_view op, const Exprs& operands, Attributes attributes = {},
            std::vector<Declared> results = {});
/// The same, for an operator whose one result is to be of `type`.
Expr apply_as(std::string_view op, const Exprs& operands, Attributes attributes, ElementType type);

Expr constant(Graph& graph, Tensor value);
/// Of rank 0. A number is rounded to `type`, or saturated; an Expr must be of that type.
Expr scalar(Graph& graph, ElementType type, const Arg& value);

// Elementwise.

/// Without a `result` type the operands must be of one type, which is the result's too. With it
/// they may be any two integers or any two floats, and a number takes that type.
Expr binary(Binary op, const Arg& a, const Arg& b, std::optional<ElementType> result = {});
Expr operator+(const Arg& a, const Arg& b);
Expr operator-(const Arg& a, const Arg& b);
Expr operator*(const Arg& a, const Arg& b);
Expr operator/(const Arg& a, const Arg& b);
Expr operator%(const Arg& a, const Arg& b);
Expr operator&(const Arg& a, const Arg& b);
Expr operator|(const Arg& a, const Arg& b);
Expr operator^(const Arg& a, const Arg& b);
Expr operator<<(const Arg& a, const Arg& b);
Expr operator>>(const Arg& a, const Arg& b);
Expr operator<(const Arg& a, const Arg& b);
Expr operator>(const Arg& a, const Arg& b);
Expr operator<=(const Arg& a, const Arg& b);
Expr operator>=(const Arg& a, const Arg& b);
Expr equal(const Arg& a, const Arg& b);
Expr not_equal(const Arg& a, const Arg& b);
Expr minimum(const Arg& a, const Arg& b);
Expr maximum(const Arg& a, const Arg& b);
Expr clamp(const Expr& x, const Arg& least, const Arg& greatest);
Expr operator-(const Expr& x);
/// Every bit flipped, so of a bool, its negation.
Expr operator~(const Expr& x);
Expr abs(const Expr& x);
/// -1, 0 or 1. NaN stays.
Expr sign(const Expr& x);
Expr is_nan(const Expr& x);
Expr is_infinite(const Expr& x);
/// Division that rounds down, and what it leaves, which has b's sign.
Expr floor_divide(const Expr& a, const Arg& b);
Expr floor_mod(const Expr& a, const Arg& b);
/// `condition` is bool, and at least one of the others an Expr. The bits are copied.
Expr select(const Expr& condition, const Arg& a, const Arg& b);

/// Of a float.
Expr function(RealFunction function, const Expr& x);
Expr exp(const Expr& x);
Expr log(const Expr& x);
Expr sqrt(const Expr& x);
Expr rsqrt(const Expr& x);
Expr tanh(const Expr& x);
Expr sigmoid(const Expr& x);
Expr erf(const Expr& x);
Expr floor(const Expr& x);
/// A float, to a whole number of its own type.
Expr round(const Expr& x, Rounding rounding);

/// To bool: whether it is not 0. To a float: as by round_to(). From a float to an integer: as by
/// to_whole(). Between integers, `overflow` says. To its own type, it is `x`.
Expr cast(const Expr& x, ElementType type, ResultOverflow overflow = ResultOverflow::kWrap);
/// The same, but a float is rounded toward zero on its way to an integer, as in C.
Expr truncating_cast(const Expr& x, ElementType type);
/// The same bits, as a type of the same size.
Expr bitcast(const Expr& x, ElementType type);

struct FixedScaling {
  std::vector<Multiplier> multipliers = {{}};  ///< One, or one for each index of the last axis.
  Rounding rounding = Rounding::kSingle;
  std::int32_t input_zero_point = 0;
  int left_shift = 0;
  std::int32_t output_zero_point = 0;
  IntegerRange range;
};
/// (x - zero point) << left_shift, wrapping at 32 bits or, for a wide integer, at 64. That is
/// scaled exactly, rounded, given its zero point, and clamped to the range and to `type`.
Expr rescale(const Expr& x, const FixedScaling& scaling, ElementType type);

/// One of the constant `entries`, which are of any type, for each element. An int8 index counts
/// from -128 and any other from 0, and it is clamped to the table.
Expr look_up(const Expr& index, const Tensor& entries);

// Combining.

/// The axes stay, with an extent of 1. The result has the type of `x`, unless another is given.
Expr reduce(Fold op, const Expr& x, const Shape& axes, std::optional<ElementType> result = {});
/// What changes nothing in a sum, a product, a minimum or a maximum of `type`.
Arg identity_of(Fold op, ElementType type);

/// How a window slides, along each axis between the batch and the channels. An empty list means
/// strides or dilations of 1, or no padding.
struct Sliding {
  Shape stride;
  Shape dilation;
  Shape before;
  Shape after;
};

/// Of an NHWC image. A window with only padding gives the operation's identity.
Expr pool2d(Fold op, const Expr& x, const Shape& size, const Sliding& sliding,
            std::optional<ElementType> result = {});

/// A sum of (input - zero point) x (weight - zero point). Padding adds nothing. The operands are
/// both integers or both floats, and the weights need not be constant.
struct Product {
  /// int32, int48 or int64, which wrap; or float32 or float64, to which each product and each sum
  /// is rounded. It is the result's type.
  ElementType accumulator = ElementType::kInt32;
  std::int32_t input_zero_point = 0;
  std::int32_t weight_zero_point = 0;
  /// What each output channel's sum starts from, in the accumulator's type.
  std::optional<Expr> bias;
};

/// `x` is [N,H,W,C] and `weights` [outputs,rows,columns,C / groups], summed in that order.
Expr conv2d(const Expr& x, const Expr& weights, const Sliding& sliding, const Product& product);
/// [...,M,K] by [...,K,N], or by [...,N,K] if `transposed`. The leading axes broadcast.
Expr matmul(const Expr& a, const Expr& b, const Product& product, bool transposed = false);

// Moving. shapes.hpp has what is made of these.

/// One extent may be -1, for what is left.
Expr reshape(const Expr& x, const Shape& shape);
/// The element at index i is that of `x`, in row-major order, at offset + i . strides. A stride may
/// be zero or negative.
Expr view(const Expr& x, const Shape& shape, const Shape& strides, std::int64_t offset = 0);
Expr concat(const Exprs& parts, std::int64_t axis);
/// `value` has one element, and need not be constant.
Expr pad(const Expr& x, const Shape& before, const Shape& after, const Arg& value);
/// [K,C] and int32 [W] give [W,C]. An index outside the table is a fault of the program, so clamp
/// those that may be. Each row costs a transfer: prefer view(), and long rows.
Expr gather_rows(const Expr& table, const Expr& indices);
/// `table`, with row indices[w] replaced by row w of `rows`, for w in ascending order.
Expr scatter_rows(const Expr& table, const Expr& indices, const Expr& rows);

/// Has the golden model report `message` if any of the bool `condition` is false. The hardware
/// computes neither this nor what only leads to it.
void expect(const Expr& condition, std::string message);

}  // namespace mlasim::compose
