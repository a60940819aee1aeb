// Index maps, as Python writes them, "lambda i, j: (i // 4, j, i % 4)", or as TVM's manual does,
// "A[i, j] => B[i / 4, j, i % 4]". The brackets and their names may be left out.

#include <algorithm>
#include <functional>

#include "kernels/core/text.hpp"
#include "kernels/graph/operators/topi/topi.hpp"

namespace mlasim::topi {
namespace {

/// It bounds the depth of the parser's recursion too.
constexpr std::size_t kLongestMap = 1000;
constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_'0123456789";

using Coordinate = std::function<std::int64_t(const Shape& index)>;

std::int64_t calculated(char op, std::int64_t a, std::int64_t b) {
  if (op == '+') return a + b;
  if (op == '-') return a - b;
  if (op == '*') return a * b;
  require(b > 0, "it divides by {}", b);
  const std::int64_t rest = (a % b + b) % b;
  return op == '%' ? rest : (a - rest) / b;
}

Coordinate combined(char op, Coordinate left, Coordinate right) {
  return [op, left = std::move(left), right = std::move(right)](const Shape& index) {
    const std::int64_t value = calculated(op, left(index), right(index));
    require(std::abs(value) <= kMaxElements, "it reaches {}, which no index can be", value);
    return value;
  };
}

std::string_view unspaced(std::string_view text) { return trimmed(text, kSpace); }

/// What lies within "name[...]" or "(...)", if that is all of `text`.
std::string_view unwrapped(std::string_view text) {
  text = unspaced(text);
  const std::size_t open = text.find_first_not_of(kNameLetters);
  if (open == std::string_view::npos || (text[open] != '[' && text[open] != '(')) return text;
  int depth = 0;
  for (const char letter : text.substr(open, text.size() - open - 1)) {
    if (letter == '[' || letter == '(') ++depth;
    if ((letter == ']' || letter == ')') && --depth == 0) return text;
  }
  const bool closed = text.ends_with(text[open] == '[' ? ']' : ')');
  return closed ? text.substr(open + 1, text.size() - open - 2) : text;
}

class Parser {
 public:
  explicit Parser(std::string_view variables) : rest_(unwrapped(variables)) {
    list([&] {
      const std::string_view name = word();
      require(std::ranges::count(names_, name) == 0, "it has two indices called {}", name);
      names_.push_back(name);
    });
  }

  std::size_t rank() const { return names_.size(); }

  std::vector<Coordinate> coordinates(std::string_view text) {
    rest_ = unwrapped(text);
    std::vector<Coordinate> all;
    list([&] { all.push_back(sum()); });
    return all;
  }

 private:
  void list(const std::function<void()>& item) {
    do {
      item();
    } while (accept(",") != 0 && !unspaced(rest_).empty());
    require(unspaced(rest_).empty(), "\"{}\" is out of place", unspaced(rest_));
  }

  /// Takes the next character if it is one of `choices`, and otherwise gives 0.
  char accept(std::string_view choices) {
    rest_ = unspaced(rest_);
    if (rest_.empty() || choices.find(rest_.front()) == std::string_view::npos) return 0;
    const char taken = rest_.front();
    rest_.remove_prefix(rest_.starts_with("//") ? 2 : 1);
    return taken;
  }

  std::string_view word() {
    rest_ = unspaced(rest_);
    const std::string_view found = rest_.substr(0, rest_.find_first_not_of(kNameLetters));
    require(!found.empty(), "a name or a number is missing before \"{}\"", rest_);
    rest_.remove_prefix(found.size());
    return found;
  }

  Coordinate sum() {
    Coordinate value = product();
    while (const char op = accept("+-")) value = combined(op, std::move(value), product());
    return value;
  }

  Coordinate product() {
    Coordinate value = factor();
    while (const char op = accept("*/%")) value = combined(op, std::move(value), factor());
    return value;
  }

  Coordinate factor() {
    if (accept("-") != 0) return combined('-', [](const Shape&) { return 0; }, factor());
    if (accept("(") != 0) {
      Coordinate inner = sum();
      require(accept(")") != 0, "a bracket is not closed");
      return inner;
    }
    const std::string_view name = word();
    if (const auto known = std::ranges::find(names_, name); known != names_.end()) {
      return [axis = known - names_.begin()](const Shape& index) { return index[axis]; };
    }
    const auto number = to_number<std::int32_t>(name);
    if (!number) refuse("{} is neither an index nor an int32", name);
    return [value = *number](const Shape&) { return value; };
  }

  std::string_view rest_;
  std::vector<std::string_view> names_;
};

std::vector<Coordinate> parse(std::string_view map, const Shape& shape) {
  require(map.size() <= kLongestMap, "it is longer than {} characters", kLongestMap);
  constexpr std::string_view kLambda = "lambda ";
  map = unspaced(map);
  const bool python = map.starts_with(kLambda);
  if (python) map.remove_prefix(kLambda.size());
  const std::string_view divider = python ? ":" : "=>";
  const std::size_t middle = map.find(divider);
  require(middle != std::string_view::npos, "it has no \"{}\"", divider);
  Parser parser(map.substr(0, middle));
  require(parser.rank() == shape.size(), "it has {} indices, but the input is {}", parser.rank(),
          to_string(shape));
  return parser.coordinates(map.substr(middle + divider.size()));
}

std::pair<Shape, Shape> inverted(const std::vector<Coordinate>& coordinates, const Shape& shape) {
  const std::int64_t count = element_count(shape);
  require(count <= kLongestList, "the input has {} elements, but the limit is {}", count,
          kLongestList);
  Shape extents(coordinates.size(), 1);
  for (std::int64_t source = 0; source < count; ++source) {
    const Shape index = unflatten(source, shape);
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const std::int64_t value = coordinates[axis](index);
      require(value >= 0, "it sends {} to a negative index", to_string(index));
      extents[axis] = std::max(extents[axis], value + 1);
    }
  }
  validate(extents);
  require(element_count(extents) == count, "it is not one to one from {} to {}", to_string(shape),
          to_string(extents));
  Shape sources(count, -1);
  for (std::int64_t source = 0; source < count; ++source) {
    const Shape index = unflatten(source, shape);
    std::int64_t target = 0;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      target = target * extents[axis] + coordinates[axis](index);
    }
    require(sources[target] < 0, "it sends two elements to {}",
            to_string(unflatten(target, extents)));
    sources[target] = source;
  }
  return {extents, sources};
}

}  // namespace

std::pair<Shape, Shape> invert_index_map(std::string_view map, const Shape& shape) {
  return within("the index map", [&] { return inverted(parse(map, shape), shape); });
}

}  // namespace mlasim::topi
