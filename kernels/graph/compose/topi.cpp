#include "kernels/graph/compose/topi.hpp"

#include <algorithm>
#include <charconv>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/einsum.hpp"
#include "kernels/graph/compose/shapes.hpp"

namespace mlasim::topi {
namespace {

using namespace compose;

Shape positions_of(const ReduceAxes& axes) {
  Shape positions;
  for (const ReduceAxis& along : axes) positions.push_back(along.axis);
  return positions;
}

Expr folded(Fold op, const Expr& source, const ReduceAxes& axes) {
  return axes.empty() ? source : reduce(op, source, positions_of(axes));
}

/// A row for each index of the reduced axes, and a column for each result.
Expr in_rows(const Expr& source, const ReduceAxes& axes) {
  Shape order = positions_of(axes);
  std::int64_t rows = 1;
  for (const ReduceAxis& along : axes) rows *= along.extent;
  for (std::int64_t axis = 0; axis < source.rank(); ++axis) {
    if (std::ranges::count(order, axis) == 0) order.push_back(axis);
  }
  return reshape(transpose(source, order), {rows, -1});
}

Exprs halved(const Exprs& tuple, const Combine& combine, const std::vector<Arg>& identity) {
  const std::int64_t rows = tuple.front().extent(0);
  const std::int64_t half = (rows + 1) / 2;
  Exprs lhs;
  Exprs rhs;
  for (std::size_t i = 0; i < tuple.size(); ++i) {
    lhs.push_back(slice_axis(tuple[i], 0, 0, half));
    rhs.push_back(
        pad(slice_axis(tuple[i], 0, half, rows - half), {0, 0}, {rows % 2, 0}, identity[i]));
  }
  Exprs combined = combine(lhs, rhs);
  const auto alike = [](const Expr& a, const Expr& b) {
    return a.type() == b.type() && a.shape() == b.shape();
  };
  require(std::ranges::equal(combined, lhs, alike),
          "a reducer must give as many results as it has sources, of the same types and shapes");
  return combined;
}

CommReducer arg_reducer(bool least, bool last) {
  const auto combine = [=](const Exprs& lhs, const Exprs& rhs) {
    const Expr& a = lhs[1];
    const Expr& b = rhs[1];
    Expr better = least ? a < b : a > b;
    Expr tied = equal(a, b);
    if (is_float(a.type())) {
      better = better | (is_nan(a) > is_nan(b));
      tied = tied | (is_nan(a) & is_nan(b));
    }
    const Expr wins = better | (tied & (last ? lhs[0] > rhs[0] : lhs[0] < rhs[0]));
    return Exprs{select(wins, lhs[0], rhs[0]), select(wins, a, b)};
  };
  // An element may have the identity's value, so the identity's index must lose every tie.
  const auto identity = [=](const std::vector<ElementType>& types) {
    require(types.size() == 2, "this reducer takes an index and a value");
    return std::vector<Arg>{last ? Arg(-1) : identity_of(Fold::kMin, types[0]),
                            identity_of(least ? Fold::kMin : Fold::kMax, types[1])};
  };
  return make_comm_reducer(combine, identity);
}

}  // namespace

Shape infer_einsum_shape(std::string_view subscripts, const std::vector<Shape>& operands) {
  const EinsumEquation equation = parse_einsum(subscripts, operands);
  return equation.shape_of(equation.result);
}

std::optional<Shape> array_or_int(const Attribute& value) {
  if (std::holds_alternative<std::monostate>(value)) return std::nullopt;
  if (const auto* one = std::get_if<std::int64_t>(&value)) return Shape{*one};
  require(std::holds_alternative<Shape>(value), "an integer, a list of them or null is needed");
  return std::get<Shape>(value);
}

std::int64_t static_canonicalize_index(std::int64_t index, std::int64_t extent,
                                       std::int64_t stride) {
  const std::int64_t least = stride < 0 ? -1 : 0;
  return std::min(std::max(index < 0 ? index + extent : index, least), extent + least);
}

Expr dynamic_canonicalize_index(const Expr& index, const Arg& extent, const Arg& stride) {
  require(!is_float(index.type()) && !is_unsigned(index.type()),
          "an index must be a signed integer, not {}", name_of(index.type()));
  const auto* strides = std::get_if<Expr>(&stride.value);
  const Expr step = strides != nullptr ? *strides : scalar(index.graph(), index.type(), stride);
  const Expr least = -cast(step < 0, index.type());
  return clamp(select(index < 0, index + extent, index), least, least + extent);
}

Arg canonicalize_index(const Arg& index, const Arg& extent, const Arg& stride) {
  if (const auto* given = std::get_if<Expr>(&index.value)) {
    return dynamic_canonicalize_index(*given, extent, stride);
  }
  for (const Arg* other : {&extent, &stride}) {
    if (const auto* like = std::get_if<Expr>(&other->value)) {
      return dynamic_canonicalize_index(scalar(like->graph(), like->type(), index), extent, stride);
    }
  }
  const auto whole = [](const Arg& number) {
    require(std::holds_alternative<std::int64_t>(number.value), "an index must be an integer");
    return std::get<std::int64_t>(number.value);
  };
  return static_canonicalize_index(whole(index), whole(extent), whole(stride));
}

std::int64_t get_length(std::int64_t begin, std::int64_t end, std::int64_t stride,
                        std::int64_t extent, bool assume_inbound) {
  require(stride != 0, "a stride cannot be 0");
  for (std::int64_t* bound : {&begin, &end}) {
    if (!assume_inbound) *bound = static_canonicalize_index(*bound, extent, stride);
    require(*bound >= -1 && *bound <= extent,
            "the bound {} is assumed to lie within an extent of {}, but does not", *bound, extent);
  }
  if (stride < 0 ? end >= begin : end <= begin) return 0;
  return (end - begin + (stride < 0 ? 1 : -1)) / stride + 1;
}

Expr get_length(const Expr& begin, const Expr& end, const Expr& stride, const Arg& extent,
                bool assume_inbound) {
  const auto bound = [&](const Expr& index) {
    return assume_inbound ? index : dynamic_canonicalize_index(index, extent, stride);
  };
  return maximum(-floor_divide(bound(begin) - bound(end), stride), 0);
}

Shape strided_slice_output_shape(const Shape& shape, const Shape& begin, const Shape& end,
                                 const Shape& strides, const Shape& axes, SliceMode mode) {
  require(begin.size() == axes.size() && end.size() == axes.size() && strides.size() == axes.size(),
          "begin {}, end {} and strides {} must each have one number for each of the axes {}",
          to_string(begin), to_string(end), to_string(strides), to_string(axes));
  require(get_real_axis(std::ssize(shape), axes).size() == axes.size(), "the axes {} repeat one",
          to_string(axes));
  Shape sliced = shape;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    std::int64_t& extent = sliced[axes[i] < 0 ? axes[i] + std::ssize(shape) : axes[i]];
    if (mode == SliceMode::kEnd) {
      extent = get_length(begin[i], end[i], strides[i], extent, false);
    } else {
      extent -= static_canonicalize_index(begin[i], extent, 1);
      if (end[i] >= 0) extent = std::min(extent, end[i]);
    }
  }
  return sliced;
}

SchedulerLayout parse_auto_scheduler_layout(std::string_view layout) {
  const auto is_letter = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
  };
  SchedulerLayout parsed;
  const char* const end = layout.data() + layout.size();
  for (const char* at = layout.data(); at != end;) {
    std::int64_t extent = 0;
    const auto [name, error] = std::from_chars(at, end, extent);
    at = std::find_if_not(name, end, is_letter);
    require(error == std::errc{} && extent >= 1 && at != name,
            "the layout \"{}\" must be extents, each followed by the name of its axis", layout);
    parsed.shape.push_back(extent);
    parsed.axes.emplace_back(name, at);
  }
  return parsed;
}

bool is_broadcast(std::string_view tag) {
  return tag.starts_with(kElementWise) || tag.starts_with(kBroadcast);
}

bool is_injective(std::string_view tag) { return is_broadcast(tag) || tag.starts_with(kInjective); }

Shape get_real_axis(std::int64_t ndim, const std::optional<Shape>& axis) {
  const Shape given = axis.value_or(Shape{});
  for (const std::int64_t one : given) {
    require(one >= -ndim && one < ndim, "axis {} is not one of {} axes", one, ndim);
  }
  Shape real;
  for (std::int64_t one = 0; one < ndim; ++one) {
    if (!axis || std::ranges::count(given, one) + std::ranges::count(given, one - ndim) > 0) {
      real.push_back(one);
    }
  }
  return real;
}

ReduceAxes make_reduce_axes(const Shape& real_axis, const Shape& shape) {
  ReduceAxes axes;
  for (const std::int64_t axis : get_real_axis(std::ssize(shape), real_axis)) {
    axes.push_back({axis, shape[axis]});
  }
  return axes;
}

Shape make_reduce_target_shape(const Shape& real_axis, const Shape& shape, bool keepdims,
                               bool atleast1d) {
  Shape target;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const bool reduced = std::ranges::count(real_axis, axis) > 0;
    if (!reduced || keepdims) target.push_back(reduced ? 1 : shape[axis]);
  }
  return target.empty() && atleast1d ? Shape{1} : target;
}

Expr sum_op(const Expr& source, const ReduceAxes& axes) { return folded(Fold::kSum, source, axes); }
Expr min_op(const Expr& source, const ReduceAxes& axes) { return folded(Fold::kMin, source, axes); }
Expr max_op(const Expr& source, const ReduceAxes& axes) { return folded(Fold::kMax, source, axes); }
Expr prod_op(const Expr& source, const ReduceAxes& axes) {
  return folded(Fold::kProduct, source, axes);
}

Expr do_comm_reduce(const Expr& data, const Reduce& reduce, const Shape& target_shape,
                    const Shape& reduce_axes) {
  return reshape(reduce(data, make_reduce_axes(reduce_axes, data.shape())), target_shape);
}

Expr comm_reduce(const Expr& data, const std::optional<Shape>& axis, const Reduce& reduce,
                 bool keepdims, bool atleast1d) {
  const Shape real = get_real_axis(data.rank(), axis);
  return do_comm_reduce(data, reduce,
                        make_reduce_target_shape(real, data.shape(), keepdims, atleast1d), real);
}

CommReducer make_comm_reducer(Combine combine, Identity identity) {
  return [combine = std::move(combine), identity = std::move(identity)](
             const Exprs& sources, const ReduceAxes& axes, const std::optional<Expr>& condition) {
    std::vector<ElementType> types;
    for (const Expr& source : sources) types.push_back(source.type());
    const std::vector<Arg> neutral = identity(types);
    require(!sources.empty() && neutral.size() == sources.size(),
            "a reducer has {} sources, but {} identities", sources.size(), neutral.size());

    const Shape& shape = sources.front().shape();
    Exprs tuple;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const Expr source = condition ? select(*condition, sources[i], neutral[i]) : sources[i];
      require(source.shape() == shape, "a reducer's sources are {} and {}, but must be alike",
              to_string(shape), to_string(source.shape()));
      tuple.push_back(in_rows(source, axes));
    }
    while (tuple.front().extent(0) > 1) tuple = halved(tuple, combine, neutral);
    const Shape kept = make_reduce_target_shape(positions_of(axes), shape, true, false);
    for (Expr& member : tuple) member = reshape(member, kept);
    return tuple;
  };
}

CommReducer make_argmin_reducer(bool select_last_index) {
  return arg_reducer(true, select_last_index);
}

CommReducer make_argmax_reducer(bool select_last_index) {
  return arg_reducer(false, select_last_index);
}

CommReducer make_tuple_sum_reducer() {
  const auto combine = [](const Exprs& lhs, const Exprs& rhs) {
    Exprs sums;
    for (std::size_t i = 0; i < lhs.size(); ++i) sums.push_back(lhs[i] + rhs[i]);
    return sums;
  };
  return make_comm_reducer(combine, [](const std::vector<ElementType>& types) {
    return std::vector<Arg>(types.size(), 0);
  });
}

Exprs comm_reduce(const Exprs& data, const std::optional<Shape>& axis, const CommReducer& reducer,
                  bool keepdims, bool atleast1d, const std::optional<Expr>& condition) {
  require(!data.empty(), "there is nothing to reduce");
  const Shape& shape = data.front().shape();
  const Shape real = get_real_axis(std::ssize(shape), axis);
  Exprs results = reducer(data, make_reduce_axes(real, shape), condition);
  for (Expr& result : results) {
    result = reshape(result, make_reduce_target_shape(real, shape, keepdims, atleast1d));
  }
  return results;
}

Expr comm_reduce_idx(const Expr& data, const std::optional<Shape>& axis, const CommReducer& reducer,
                     bool keepdims, bool atleast1d) {
  Shape reduced(data.rank(), 1);
  for (const std::int64_t real : get_real_axis(data.rank(), axis)) {
    reduced[real] = data.extent(real);
  }
  const Expr positions = iota(data.graph(), ElementType::kInt32, element_count(reduced));
  const Exprs pairs{broadcast_to(reshape(positions, reduced), data.shape()), data};
  return comm_reduce(pairs, axis, reducer, keepdims, atleast1d).front();
}

}  // namespace mlasim::topi
