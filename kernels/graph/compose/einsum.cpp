#include "kernels/graph/compose/einsum.hpp"

#include <algorithm>
#include <set>
#include <string>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/shapes.hpp"

namespace mlasim::compose {
namespace {

using Labels = std::set<std::int64_t>;

constexpr std::string_view kEllipsis = "...";

std::string spelled(std::int64_t label) {
  return label < 0 ? "the ellipsis" : fmt::format("'{}'", static_cast<char>(label));
}

/// With an ellipsis, if there is one, that stands for `hidden` axes.
Shape labels_of(std::string_view text, std::int64_t hidden) {
  const std::size_t dots = text.find(kEllipsis);
  Shape labels;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (at == dots) {
      for (std::int64_t label = -hidden; label < 0; ++label) labels.push_back(label);
      at += kEllipsis.size() - 1;
    } else {
      require((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'),
              "the subscripts \"{}\" may have only letters and one ellipsis", text);
      labels.push_back(letter);
    }
  }
  return labels;
}

void add_operand(EinsumEquation& equation, std::string_view text, const Shape& shape) {
  const Shape labels = labels_of(text, std::ssize(shape) - std::ssize(labels_of(text, 0)));
  require(labels.size() == shape.size(), "the subscripts \"{}\" do not suit the shape {}", text,
          to_string(shape));
  std::map<std::int64_t, std::int64_t> own;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t label = labels[axis];
    std::int64_t& extent = equation.extents.emplace(label, 1).first->second;
    require(own.emplace(label, shape[axis]).first->second == shape[axis],
            "the diagonal {} of {} is not square", spelled(label), to_string(shape));
    require(extent == 1 || shape[axis] == 1 || extent == shape[axis],
            "{} stands for extents of both {} and {}", spelled(label), extent, shape[axis]);
    extent = std::max(extent, shape[axis]);
  }
  equation.operands.push_back(labels);
}

Shape implied_result(const EinsumEquation& equation) {
  Shape result;
  for (const auto& [label, extent] : equation.extents) {
    std::int64_t uses = 0;
    for (const Shape& labels : equation.operands) uses += std::ranges::count(labels, label);
    if (label < 0 || uses == 1) result.push_back(label);
  }
  return result;
}

/// A factor of the product. Its labels all differ, and none has an extent of 1.
struct Term {
  Expr value;
  Shape labels;

  bool has(std::int64_t label) const { return std::ranges::count(labels, label) > 0; }
};

/// `x`, whose axes have `labels`, with the axes `wanted`. One that it lacks gets an extent of 1.
Expr arranged(const Expr& x, const Shape& labels, const Shape& wanted) {
  const Shape dense = dense_strides(x.shape());
  Shape shape(wanted.size(), 1);
  Shape strides(wanted.size());
  for (std::size_t to = 0; to < wanted.size(); ++to) {
    for (std::size_t from = 0; from < labels.size(); ++from) {
      if (labels[from] != wanted[to]) continue;
      shape[to] = x.shape()[from];
      strides[to] += dense[from];  // A diagonal steps along all of its axes at once.
    }
  }
  return view(x, shape, strides);
}

Expr arranged(const Term& term, const Shape& wanted) {
  return arranged(term.value, term.labels, wanted);
}

Term term_of(const Expr& x, const Shape& labels) {
  Shape distinct;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.extent(axis) > 1 && std::ranges::count(distinct, labels[axis]) == 0) {
      distinct.push_back(labels[axis]);
    }
  }
  return {arranged(x, labels, distinct), distinct};
}

/// Sums over the labels that are not `needed`.
Term summed(const Term& term, const Labels& needed, ElementType accumulator) {
  Shape kept;
  Shape gone;
  for (const std::int64_t label : term.labels) {
    (needed.contains(label) ? kept : gone).push_back(label);
  }
  if (gone.empty()) return term;
  std::ranges::sort(gone);
  const Expr last = arranged(term, chained({kept, gone}));
  const Shape axes = counting(std::ssize(kept), last.rank());
  return {squeeze(reduce(Fold::kSum, last, axes, accumulator), axes), kept};
}

/// Each label that only one of the two has is `needed`.
Term contracted(const Term& a, const Term& b, const Labels& needed, const EinsumEquation& equation,
                ElementType accumulator) {
  Shape batch;
  Shape rows;
  Shape columns;
  Shape depth;
  for (const std::int64_t label : a.labels) {
    Shape& shared = needed.contains(label) ? batch : depth;
    (b.has(label) ? shared : rows).push_back(label);
  }
  for (const std::int64_t label : b.labels) {
    if (!a.has(label)) columns.push_back(label);
  }
  std::ranges::sort(depth);
  const Shape labels = chained({batch, rows, columns});
  if (depth.empty() || (rows.empty() && columns.empty())) {
    // The array would multiply single numbers, or rows by single columns.
    const Shape all = chained({labels, depth});
    const Expr products = binary(Binary::kMul, arranged(a, all), arranged(b, all), accumulator);
    return summed({products, all}, needed, accumulator);
  }
  const auto matrices = [&](const Term& term, const Shape& first, const Shape& second) {
    return reshape(
        arranged(term, chained({batch, first, second})),
        {-1, element_count(equation.shape_of(first)), element_count(equation.shape_of(second))});
  };
  const bool transposed = b.labels == chained({batch, columns, depth});
  const Expr product =
      matmul(matrices(a, rows, depth),
             transposed ? matrices(b, columns, depth) : matrices(b, depth, columns), {accumulator},
             transposed);
  return {reshape(product, equation.shape_of(labels)), labels};
}

}  // namespace

Shape EinsumEquation::shape_of(const Shape& labels) const {
  Shape shape;
  for (const std::int64_t label : labels) shape.push_back(extents.at(label));
  return shape;
}

EinsumEquation parse_einsum(std::string_view subscripts, const std::vector<Shape>& shapes) {
  std::string text(subscripts);
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  std::string_view rest = std::string_view(text).substr(0, arrow);
  require(std::ranges::count(rest, ',') + 1 == std::ssize(shapes),
          "the subscripts \"{}\" do not suit {} operands", subscripts, shapes.size());

  EinsumEquation equation;
  for (const Shape& shape : shapes) {
    const std::size_t comma = rest.find(',');
    add_operand(equation, rest.substr(0, comma), shape);
    rest = rest.substr(comma + 1);
  }
  const std::int64_t hidden = equation.extents.empty() ? 0 : -equation.extents.begin()->first;
  equation.result = arrow == std::string::npos ? implied_result(equation)
                                               : labels_of(text.substr(arrow + 2), hidden);
  for (const std::int64_t label : equation.result) {
    require(equation.extents.contains(label), "the result has {}, which no operand has",
            spelled(label));
    require(std::ranges::count(equation.result, label) == 1, "the result has {} twice",
            spelled(label));
  }
  validate(equation.shape_of(equation.result));
  return equation;
}

Expr einsum(std::string_view subscripts, const Exprs& operands) {
  std::vector<Shape> shapes;
  for (const Expr& operand : operands) {
    require(operand.type() == operands.front().type(),
            "the operands are {} and {}, but must be of one type", name_of(operands.front().type()),
            name_of(operand.type()));
    shapes.push_back(operand.shape());
  }
  const EinsumEquation equation = parse_einsum(subscripts, shapes);
  const ElementType type = operands.front().type();
  const ElementType accumulator = accumulator_for(type, type);

  std::vector<Term> terms;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    terms.push_back(term_of(operands[i], equation.operands[i]));
  }
  const auto needed_from = [&](std::size_t first) {
    Labels needed(equation.result.begin(), equation.result.end());
    for (std::size_t i = first; i < terms.size(); ++i) {
      needed.insert(terms[i].labels.begin(), terms[i].labels.end());
    }
    return needed;
  };
  Term product = summed(terms.front(), needed_from(1), accumulator);
  for (std::size_t i = 1; i < terms.size(); ++i) {
    const Labels later = needed_from(i + 1);
    Labels elsewhere = later;
    elsewhere.insert(product.labels.begin(), product.labels.end());
    product =
        contracted(product, summed(terms[i], elsewhere, accumulator), later, equation, accumulator);
  }
  return arranged({cast(product.value, type), product.labels}, equation.result);
}

}  // namespace mlasim::compose
