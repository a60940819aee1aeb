#pragma once

// Seeded graphs of the core operators, over every element type.

#include <numeric>

#include "kernels/graph/compose/shapes.hpp"
#include "testbench/support/dice.hpp"

namespace mlasim::testing {

class RandomFormula {
 public:
  /// Extents go up to about `size`.
  RandomFormula(std::uint32_t seed, std::int64_t size) : dice_(seed), size_(size) {
    Shape shape(dice_.between(0, 6));
    for (std::int64_t& extent : shape) {
      extent = dice_.between(1, shape.size() > 3 ? size / 3 : size);
    }
    compose::Expr x = input(any_type(), shape);
    for (std::int64_t steps = dice_.between(1, 7); steps > 0 && x.size() < 60 * size * size;
         --steps) {
      x = step(x);
      earlier_.push_back(x);
      if (dice_.one_in(8)) graph.add_output(x.id());
    }
    graph.add_output(x.id());
  }

  Graph graph;
  std::vector<Tensor> inputs;

 private:
  using Expr = compose::Expr;
  using enum ElementType;

  template <NamedEnum E>
  E any(E first = {}, E last = static_cast<E>(names(E{}).size() - 1)) {
    return static_cast<E>(dice_.between(static_cast<int>(first), static_cast<int>(last)));
  }
  ElementType any_type() {
    return dice_.one_in(2) ? any<ElementType>() : dice_.pick({kInt8, kInt32, kFloat32});
  }

  Tensor values(ElementType type, const Shape& shape) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const std::int64_t reach = std::int64_t{1} << dice_.pick({2, 7, 31, 47});
    const bool odd = dice_.one_in(4);
    std::vector<double> numbers(element_count(shape));
    for (double& number : numbers) {
      number =
          is_float(type) ? dice_.real(-4, 4) : static_cast<double>(dice_.between(-reach, reach));
      if (odd && dice_.one_in(20)) {
        number = dice_.pick({0.0, -0.0, kInfinity, -kInfinity, kInfinity * 0});
      }
    }
    if (is_float(type)) return Tensor::of_reals(type, shape, numbers);
    return Tensor::of_integers(type, shape, Tensor::of_reals(kInt64, shape, numbers).integers());
  }

  Expr input(const Tensor& value) {
    inputs.push_back(value);
    return {graph,
            graph.add_input({"in" + std::to_string(inputs.size()), value.type(), value.shape()})};
  }
  Expr input(ElementType type, const Shape& shape) { return input(values(type, shape)); }
  Expr operand(ElementType type, const Shape& shape) {
    for (const Expr& x : earlier_) {
      if (x.type() == type && x.shape() == shape && dice_.one_in(2)) return x;
    }
    return dice_.one_in(2) ? input(type, shape) : compose::constant(graph, values(type, shape));
  }
  Expr companion(const Expr& x, ElementType type) {
    Shape shape = dice_.one_in(4) ? Shape{} : x.shape();
    for (std::int64_t& extent : shape) extent = dice_.one_in(5) ? 1 : extent;
    return operand(type, shape);
  }

  Expr with_rank(const Expr& x, std::int64_t rank) {
    Shape shape = x.shape();
    shape.insert(shape.begin(), rank, 1);
    shape.erase(shape.begin(), shape.end() - rank);
    shape.front() = -1;
    return compose::reshape(x, shape);
  }

  Expr step(const Expr& x) {
    using Maker = Expr (RandomFormula::*)(const Expr&);
    using R = RandomFormula;
    return (this->*dice_.pick<Maker>({&R::binary, &R::binary, &R::unary, &R::unary, &R::select,
                                      &R::reduce, &R::pool, &R::conv, &R::matmul, &R::view,
                                      &R::view, &R::join, &R::index}))(x);
  }

  Expr binary(const Expr& x) {
    const Binary last = is_float(x.type())          ? Binary::kLessEqual
                        : is_wide_integer(x.type()) ? Binary::kRoundShiftRight
                                                    : Binary::kLeadingZeros;
    const Binary op = any(Binary::kAdd, last);
    const Expr other = companion(x, x.type());
    return dice_.one_in(3) ? compose::binary(op, other, x) : compose::binary(op, x, other);
  }

  Expr unary(const Expr& x) {
    if (dice_.one_in(3)) return compose::cast(x, any_type(), any<ResultOverflow>());
    if (dice_.one_in(6)) return compose::clamp(x, -1, 2);
    if (is_float(x.type())) return compose::function(any<RealFunction>(), x);
    if (dice_.one_in(2)) {
      return compose::look_up(x, values(any_type(), {dice_.pick({1, 256, 513, 9000})}));
    }
    compose::FixedScaling scaling{{},
                                  any<Rounding>(),
                                  saturate(dice_.between(-9, 9)),
                                  static_cast<int>(dice_.between(0, 3)),
                                  5};
    scaling.multipliers.resize(x.rank() > 0 && dice_.one_in(2) ? x.extent(-1) : 1);
    for (Multiplier& by : scaling.multipliers) {
      by = {saturate(dice_.between(1, 1L << 31)), saturate(dice_.between(20, 62))};
    }
    const Expr scaled = compose::rescale(x, scaling, dice_.pick({kInt8, kUint8, kInt16, kInt32}));
    return dice_.one_in(2) ? compose::clamp(scaled, 3, 90) : scaled;
  }

  Expr select(const Expr& x) {
    return compose::select(companion(x, kBool), x, companion(x, x.type()));
  }

  Expr reduce(const Expr& x) {
    Shape axes;
    for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
      if (dice_.one_in(2)) axes.push_back(axis);
    }
    return compose::reduce(any<Fold>(), x, axes);
  }

  compose::Sliding sliding(const Expr& image, const Shape& size) {
    compose::Sliding window;
    for (const int axis : {0, 1}) {
      window.stride.push_back(dice_.between(1, 3));
      window.dilation.push_back(dice_.between(1, 2));
      window.before.push_back(dice_.between(0, 2));
      const std::int64_t lacking = (size[axis] - 1) * window.dilation[axis] + 1 -
                                   image.extent(axis + 1) - window.before[axis];
      window.after.push_back(std::max(dice_.between(0, 2), lacking));
    }
    return window;
  }

  Expr image_of(const Expr& x) {
    const Expr image = with_rank(x, 4);
    return dice_.one_in(3) ? compose::pad(image, {0, 1, 2, 0}, {0, 1, 0, 0}, 0) : image;
  }

  Expr pool(const Expr& x) {
    const Expr image = image_of(x);
    const Shape size{dice_.between(1, 3), dice_.between(1, 3)};
    return compose::pool2d(any<Fold>(), image, size, sliding(image, size));
  }

  ElementType weights_for(const Expr& x) {
    return is_float(x.type()) ? dice_.pick({x.type(), kBfloat16})
                              : dice_.pick({x.type(), kInt8, kInt4});
  }

  compose::Product product(const Expr& x, std::int64_t outputs) {
    compose::Product sum{is_float(x.type()) ? accumulator_for(x.type(), x.type())
                                            : dice_.pick({kInt32, kInt32, kInt48, kInt64})};
    if (!is_float(x.type())) {
      sum.input_zero_point = saturate(dice_.between(0, 1));
      sum.weight_zero_point = saturate(dice_.between(0, 1));
    }
    if (outputs > 0 && dice_.one_in(2)) sum.bias = operand(sum.accumulator, {outputs});
    return sum;
  }

  Expr conv(const Expr& x) {
    const Expr image = image_of(x);
    const std::int64_t groups =
        dice_.pick({1L, image.extent(3), dice_.divisor(image.extent(3), 4)});
    const std::int64_t outputs = groups * dice_.between(1, groups > 4 ? 2 : size_);
    const Shape size{dice_.between(1, 3), dice_.between(1, 3)};
    const Expr weights =
        operand(weights_for(x), {outputs, size[0], size[1], image.extent(3) / groups});
    const compose::Sliding window = sliding(image, size);
    return compose::conv2d(image, weights, window, product(x, outputs));
  }

  Expr matmul(const Expr& x) {
    const Expr a = with_rank(x, std::max<std::int64_t>(x.rank(), 2));
    const bool transposed = dice_.one_in(2);
    const std::int64_t outputs = dice_.between(1, size_);
    Shape shape = dice_.one_in(2) ? a.shape() : Shape(2);
    shape.rbegin()[transposed ? 0 : 1] = a.extent(-1);
    shape.rbegin()[transposed ? 1 : 0] = outputs;
    const Expr b = operand(weights_for(x), shape);
    return compose::matmul(a, b, product(x, outputs), transposed);
  }

  Expr view(const Expr& x) {
    if (x.rank() == 0) return compose::broadcast_to(x, {3, size_});
    const std::int64_t axis = dice_.between(0, x.rank() - 1);
    const std::int64_t extent = x.extent(axis);
    switch (dice_.between(0, 4)) {
      case 0:
        return compose::reverse(x, axis);
      case 1:
        return compose::repeat(x, axis, 2);
      case 2: {
        const std::int64_t stride = dice_.pick({1, 1, 2, 11});
        return compose::slice_axis(x, axis, extent / 3, ceil_div(extent - extent / 3, stride),
                                   stride);
      }
      default:
        break;
    }
    Shape order(x.rank());
    std::iota(order.begin(), order.end(), 0);
    for (std::int64_t& each : order) std::swap(each, order[dice_.between(0, x.rank() - 1)]);
    return compose::transpose(x, order);
  }

  Expr join(const Expr& x) {
    if (x.rank() > 0 && dice_.one_in(2)) {
      const std::int64_t axis = dice_.between(0, x.rank() - 1);
      return compose::concat({x, operand(x.type(), x.shape())}, axis);
    }
    Shape widths(x.rank());
    for (std::int64_t& width : widths) width = dice_.between(0, 1);
    return compose::pad(x, widths, {widths.rbegin(), widths.rend()}, operand(x.type(), {}));
  }

  Expr index(const Expr& x) {
    const Expr table = with_rank(x, 2);
    const std::int64_t count = dice_.between(1, 3 * size_);
    const Expr indices = input(dice_.tensor(kInt32, {count}, {0, saturate(table.extent(0) - 1)}));
    if (dice_.one_in(2)) return compose::gather_rows(table, indices);
    return compose::scatter_rows(table, indices, operand(x.type(), {count, table.extent(1)}));
  }

  Dice dice_;
  std::int64_t size_;
  compose::Exprs earlier_;
};

}  // namespace mlasim::testing
