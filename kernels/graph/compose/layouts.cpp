#include "kernels/graph/compose/layouts.hpp"

#include <algorithm>
#include <charconv>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/shapes.hpp"

namespace mlasim::compose {
namespace {

using Digits = std::vector<Digit>;
using Names = std::vector<std::string>;

Shape extents_of(const Digits& digits) {
  Shape shape;
  for (const Digit& digit : digits) shape.push_back(digit.extent);
  return shape;
}

/// In the order in which they first appear.
Names names_of(const Digits& digits) {
  Names names;
  for (const Digit& digit : digits) {
    if (std::ranges::count(names, digit.name) == 0) names.push_back(digit.name);
  }
  return names;
}

/// The product of the digits of `name` that count for less than `significance`.
std::int64_t extent_below(const Digits& digits, const std::string& name,
                          int significance = std::numeric_limits<int>::max()) {
  std::int64_t extent = 1;
  for (const Digit& digit : digits) {
    if (digit.name == name && digit.significance < significance) extent *= digit.extent;
  }
  return extent;
}

/// With one axis for each of `names`.
Expr merged(const Expr& x, const Digits& digits, const Names& names) {
  Shape order;
  Shape shape;
  for (const std::string& name : names) {
    const std::int64_t first = std::ssize(order);
    for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
      if (digits[axis].name == name) order.push_back(axis);
    }
    std::sort(order.begin() + first, order.end(), [&](std::int64_t a, std::int64_t b) {
      return digits[a].significance > digits[b].significance;
    });
    shape.push_back(extent_below(digits, name));
  }
  return reshape(transpose(x, order), shape);
}

/// A capital's extent is left at 1, and its significance is 1.
Digits parse_layout(std::string_view layout) {
  Digits digits;
  const char* const end = layout.data() + layout.size();
  for (const char* at = layout.data(); at != end; ++at) {
    Digit digit{{}, 1, 1};
    if (*at < 'A' || *at > 'Z') {
      const auto [letter, error] = std::from_chars(at, end, digit.extent);
      require(error == std::errc{} && digit.extent >= 1 && digit.extent <= kMaxElements &&
                  letter != end && *letter >= 'a' && *letter <= 'z',
              "the layout \"{}\" must be capitals, and sizes each with a small letter", layout);
      at = letter;
      digit.significance = 0;
    }
    const char capital = digit.significance == 0 ? static_cast<char>(*at - 'a' + 'A') : *at;
    require(std::ranges::count(layout, *at) == 1, "the layout \"{}\" repeats {}", layout, *at);
    require(std::ranges::count(layout, capital) > 0, "the layout \"{}\" has {} but not {}", layout,
            *at, capital);
    digit.name = capital;
    digits.push_back(digit);
  }
  return digits;
}

}  // namespace

Expr regroup(const Expr& x, const Digits& from, const Digits& to) {
  require(extents_of(from) == x.shape(), "the layout is of an array of {}, but the input is {}",
          to_string(extents_of(from)), to_string(x.shape()));
  validate(extents_of(to));
  require(std::ranges::is_permutation(names_of(from), names_of(to)),
          "the two layouts must have the same axes");
  // In either order, one of the two moves is usually none.
  const Names names = names_of(names_of(from).size() == from.size() ? from : to);
  Shape growth;
  for (const std::string& name : names) {
    growth.push_back(extent_below(to, name) - extent_below(from, name));
    require(growth.back() >= 0, "axis {} has an extent of {}, which does not fit in {}", name,
            extent_below(from, name), extent_below(to, name));
  }
  const Expr whole = pad(merged(x, from, names), Shape(names.size()), growth, 0);
  const Shape dense = dense_strides(whole.shape());
  Shape strides;
  for (const Digit& digit : to) {
    strides.push_back(dense[std::ranges::find(names, digit.name) - names.begin()] *
                      extent_below(to, digit.name, digit.significance));
  }
  return view(whole, extents_of(to), strides);
}

Expr transform_layout(const Expr& x, std::string_view from, std::string_view to) {
  Digits source = parse_layout(from);
  require(std::ssize(source) == x.rank(), "the layout {} does not suit the shape {}", from,
          to_string(x.shape()));
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (source[axis].significance == 1) source[axis].extent = x.extent(axis);
  }
  require(extents_of(source) == x.shape(), "the blocks of {} do not suit the shape {}", from,
          to_string(x.shape()));
  Digits target = parse_layout(to);
  for (Digit& digit : target) {
    if (digit.significance == 0) continue;
    const std::int64_t block = extent_below(target, digit.name, 1);
    digit.extent = (extent_below(source, digit.name) + block - 1) / block;
  }
  return regroup(x, source, target);
}

}  // namespace mlasim::compose
