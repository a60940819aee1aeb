#include "kernels/graph/compose/shapes.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/core/error.hpp"

namespace mlasim::compose {
namespace {

/// For each of `rank` axes, whether it is listed. Refuses a stray or a repeated one.
std::vector<bool> listed(const Shape& axes, std::int64_t rank) {
  std::vector<bool> found(rank);
  for (const std::int64_t axis : axes) {
    require(axis >= -rank && axis < rank, "axis {} is not one of {} axes", axis, rank);
    require(!found[(axis + rank) % rank], "the axes {} repeat one", to_string(axes));
    found[(axis + rank) % rank] = true;
  }
  return found;
}

/// With `count` copies along `axis`: of each element or, if `whole`, of all of them.
Expr multiplied(const Expr& x, std::int64_t axis, std::int64_t count, bool whole) {
  require(count >= 1 && count <= kMaxElements, "cannot repeat {} times", count);
  const std::int64_t inner = dense_strides(x.shape())[axis] * (whole ? x.extent(axis) : 1);
  Shape shape = x.shape();
  shape[axis] *= count;
  return reshape(view(x, {x.size() / inner, count, inner}, {inner, 0, 1}), shape);
}

}  // namespace

Shape counting(std::int64_t first, std::int64_t end) {
  Shape numbers(std::max<std::int64_t>(end - first, 0));
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Shape chained(std::initializer_list<Shape> parts) {
  Shape all;
  for (const Shape& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), std::int64_t{1},
                      std::multiplies{});
  return strides;
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  const Shape& other = a.size() > b.size() ? b : a;
  auto extent = shape.end() - std::ssize(other);
  for (const std::int64_t given : other) {
    if (given != *extent && given != 1 && *extent != 1) {
      refuse("shapes {} and {} cannot be broadcast together", to_string(a), to_string(b));
    }
    *extent = std::max(*extent, given);
    ++extent;
  }
  return shape;
}

Expr transpose(const Expr& x, const Shape& order) {
  require(std::ssize(order) == x.rank(), "the order {} does not suit the shape {}",
          to_string(order), to_string(x.shape()));
  listed(order, x.rank());
  const Shape dense = dense_strides(x.shape());
  Shape shape;
  Shape strides;
  for (const std::int64_t axis : order) {
    shape.push_back(x.extent(axis));
    strides.push_back(dense[x.axis(axis)]);
  }
  return view(x, shape, strides);
}

Expr move_axis(const Expr& x, std::int64_t from, std::int64_t to) {
  Shape order = counting(0, x.rank());
  order.erase(order.begin() + x.axis(from));
  order.insert(order.begin() + x.axis(to), x.axis(from));
  return transpose(x, order);
}

Expr slice(const Expr& x, const Shape& first, const Shape& extents, const Shape& steps) {
  const std::size_t rank = x.shape().size();
  require(first.size() == rank && extents.size() == rank && (steps.empty() || steps.size() == rank),
          "a slice of {} from {} does not suit the shape {}", to_string(extents), to_string(first),
          to_string(x.shape()));
  validate(extents);
  Shape strides = dense_strides(x.shape());
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t step = steps.empty() || extents[axis] == 1 ? 1 : steps[axis];
    const auto inside = [&](std::int64_t at) { return at >= 0 && at < x.shape()[axis]; };
    require(inside(first[axis]) && step >= -kMaxElements && step <= kMaxElements &&
                inside(first[axis] + (extents[axis] - 1) * step),
            "a slice of {} from {} leaves the shape {}", to_string(extents), to_string(first),
            to_string(x.shape()));
    offset += first[axis] * strides[axis];
    strides[axis] *= step;
  }
  return view(x, extents, strides, offset);
}

Expr slice_axis(const Expr& x, std::int64_t axis, std::int64_t first, std::int64_t extent,
                std::int64_t step) {
  const auto with = [&](Shape list, std::int64_t value) {
    list[x.axis(axis)] = value;
    return list;
  };
  return slice(x, with(Shape(x.rank()), first), with(x.shape(), extent),
               with(Shape(x.rank(), 1), step));
}

Exprs split(const Expr& x, std::int64_t axis, const Shape& extents) {
  Exprs parts;
  std::int64_t first = 0;
  for (const std::int64_t extent : extents) {
    parts.push_back(slice_axis(x, axis, first, extent));
    first += extent;
  }
  require(first == x.extent(axis), "the parts {} do not add up to {}", to_string(extents),
          x.extent(axis));
  return parts;
}

Expr reverse(const Expr& x, std::int64_t axis) {
  return slice_axis(x, axis, x.extent(axis) - 1, x.extent(axis), -1);
}

Expr broadcast_to(const Expr& x, const Shape& shape) {
  require(broadcast_shape(x.shape(), shape) == shape, "cannot broadcast {} to {}",
          to_string(x.shape()), to_string(shape));
  Shape strides = dense_strides(x.shape());
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (x.shape()[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return view(x, shape, strides);
}

Expr tile(const Expr& x, const Shape& counts) {
  require(std::ssize(counts) == x.rank(), "the counts {} do not suit the shape {}",
          to_string(counts), to_string(x.shape()));
  Expr tiled = x;
  for (std::int64_t axis = x.rank(); axis-- > 0;) {
    if (counts[axis] != 1) tiled = multiplied(tiled, axis, counts[axis], true);
  }
  return tiled;
}

Expr repeat(const Expr& x, std::int64_t axis, std::int64_t count) {
  return count == 1 ? x : multiplied(x, x.axis(axis), count, false);
}

Expr unsqueeze(const Expr& x, const Shape& axes) {
  Shape shape;
  auto next = x.shape().begin();
  for (const bool is_new : listed(axes, x.rank() + std::ssize(axes))) {
    shape.push_back(is_new ? 1 : *next++);
  }
  return reshape(x, shape);
}

Expr squeeze(const Expr& x, const Shape& axes) {
  const std::vector<bool> dropped = listed(axes, x.rank());
  Shape shape;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    require(!dropped[axis] || x.extent(axis) == 1, "cannot squeeze axis {} of {}", axis,
            to_string(x.shape()));
    if (!dropped[axis]) shape.push_back(x.extent(axis));
  }
  return reshape(x, shape);
}

Expr stack(const Exprs& parts, std::int64_t axis) {
  Exprs layers;
  for (const Expr& part : parts) layers.push_back(unsqueeze(part, {axis}));
  return concat(layers, axis);
}

Expr along_axis(const Expr& list, std::int64_t axis, std::int64_t rank) {
  listed({axis}, rank);
  Shape shape(rank, 1);
  shape[(axis + rank) % rank] = list.size();
  return reshape(list, shape);
}

Expr full(Graph& graph, ElementType type, const Shape& shape, const Arg& value) {
  return broadcast_to(scalar(graph, type, value), shape);
}

Expr iota(Graph& graph, ElementType type, std::int64_t count) {
  validate({count});
  return constant(graph, Tensor::of_integers(type, {count}, counting(0, count)));
}

}  // namespace mlasim::compose
