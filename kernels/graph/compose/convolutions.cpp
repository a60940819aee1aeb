#include "kernels/graph/compose/convolutions.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "kernels/core/error.hpp"
#include "kernels/graph/compose/shapes.hpp"

namespace mlasim::compose {
namespace {

/// How a window slides along one axis.
struct Axis {
  std::int64_t inputs = 1;
  std::int64_t taps = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;
  std::int64_t after = 0;

  std::int64_t reach() const { return (taps - 1) * dilation + 1; }
  std::int64_t outputs() const { return (before + inputs + after - reach()) / stride + 1; }
  std::int64_t transposed_outputs() const {
    return (inputs - 1) * stride + reach() - before - after;
  }
  /// The half-open range of an output's taps that are not padding, or {0, 0}.
  std::array<std::int64_t, 2> inside(std::int64_t output) const {
    const std::int64_t start = output * stride - before;
    const std::int64_t first = ceil_div(std::max<std::int64_t>(-start, 0), dilation);
    const std::int64_t end =
        std::min(taps, ceil_div(std::max<std::int64_t>(inputs - start, 0), dilation));
    if (first >= end) return {0, 0};
    return {first, end};
  }
};
using Axes = std::vector<Axis>;

Axes axes_of(const Expr& x, const Shape& size, const Sliding& sliding, std::int64_t least_padding) {
  require(x.rank() >= 3 && x.rank() <= 5, "the input must have 3 to 5 dimensions, but is {}",
          to_string(x.shape()));
  Axes axes(x.rank() - 2);
  const auto fill = [&](std::int64_t Axis::* field, const Shape& values, const char* name,
                        std::int64_t least) {
    require(values.empty() || values.size() == axes.size(), "{} {} should have {} entries", name,
            to_string(values), axes.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      require(values[i] >= least && values[i] <= kMaxElements, "{} {} is outside {} to {}", name,
              to_string(values), least, kMaxElements);
      axes[i].*field = values[i];
    }
  };
  fill(&Axis::taps, size, "the window", 1);
  fill(&Axis::stride, sliding.stride, "the stride", 1);
  fill(&Axis::dilation, sliding.dilation, "the dilation", 1);
  fill(&Axis::before, sliding.before, "the padding", least_padding);
  fill(&Axis::after, sliding.after, "the padding", least_padding);
  for (std::size_t i = 0; i < axes.size(); ++i) axes[i].inputs = x.shape()[i + 1];
  return axes;
}

Axes forward_axes(const Expr& x, const Shape& size, const Sliding& sliding) {
  Axes axes = axes_of(x, size, sliding, 0);
  for (const Axis& axis : axes) {
    const std::int64_t padded = axis.before + axis.inputs + axis.after;
    require(axis.reach() <= padded, "a window that spans {} does not fit a padded input of {}",
            axis.reach(), padded);
  }
  return axes;
}

Shape kernel_of(const Expr& x, const Expr& weights) {
  require(weights.rank() == x.rank() && x.rank() >= 3,
          "the input {} and the weights {} must have the same 3 to 5 dimensions",
          to_string(x.shape()), to_string(weights.shape()));
  const std::int64_t groups = x.extent(-1) / weights.extent(-1);
  require(x.extent(-1) % weights.extent(-1) == 0 && weights.extent(0) % groups == 0,
          "{} input channels do not suit {} filters of {} channels", x.extent(-1),
          weights.extent(0), weights.extent(-1));
  return {weights.shape().begin() + 1, weights.shape().end() - 1};
}

Sliding sliding_of(const Axes& axes) {
  Sliding sliding;
  for (const Axis& axis : axes) {
    sliding.stride.push_back(axis.stride);
    sliding.dilation.push_back(axis.dilation);
    sliding.before.push_back(axis.before);
    sliding.after.push_back(axis.after);
  }
  return sliding;
}

Shape output_shape(const Expr& x, const Axes& axes, std::int64_t channels) {
  Shape shape = {x.extent(0)};
  for (const Axis& axis : axes) shape.push_back(axis.outputs());
  shape.push_back(channels);
  validate(shape);
  return shape;
}

/// The sums that have no terms.
Expr only_bias(const Expr& x, const Product& product, const Shape& shape) {
  return broadcast_to(product.bias ? *product.bias : scalar(x.graph(), product.accumulator, 0),
                      shape);
}

/// `count` output columns from `first` on, whose windows all have the same taps inside the input.
/// Those taps join the channels, which follow them in a sum, and each output column becomes a
/// sample. That leaves an image of depths and rows. Gives [N, count, depths, rows, outputs].
Expr convolve_columns(const Expr& x, const Expr& weights, const Axes& axes, const Product& product,
                      std::int64_t first, std::int64_t count) {
  const Axis& columns = axes[2];
  const Shape shape = {x.extent(0), count, axes[0].outputs(), axes[1].outputs(), weights.extent(0)};
  const auto [tap, end] = columns.inside(first);
  if (tap == end) return only_bias(x, product, shape);

  const Shape steps = dense_strides(x.shape());
  const std::int64_t group = weights.extent(4);
  const std::int64_t column = first * columns.stride - columns.before + tap * columns.dilation;
  const Expr patches =
      view(x, {x.extent(0), count, x.extent(1), x.extent(2), x.extent(4) / group, end - tap, group},
           {steps[0], steps[3] * columns.stride, steps[1], steps[2], group,
            steps[3] * columns.dilation, 1},
           column * steps[3]);
  const Expr filters = reshape(slice_axis(weights, 3, tap, end - tap),
                               {weights.extent(0), axes[0].taps, axes[1].taps, -1});
  return reshape(conv2d(reshape(patches, {x.extent(0) * count, x.extent(1), x.extent(2), -1}),
                        filters, sliding_of({axes[0], axes[1]}), product),
                 shape);
}

Expr convolve_3d(Expr x, const Expr& weights, Axes axes, const Product& product) {
  Axis& columns = axes[2];
  // A zero point adds nothing to a sum of integers, but a float's 0 x infinity is NaN.
  if (!is_float(x.type()) && columns.before + columns.after > 0) {
    x = pad(x, {0, 0, 0, columns.before, 0}, {0, 0, 0, columns.after, 0}, product.input_zero_point);
    columns = {x.extent(3), columns.taps, columns.stride, columns.dilation};
  }
  Exprs parts;
  for (std::int64_t first = 0, end = 0; first < columns.outputs(); first = end) {
    while (end < columns.outputs() && columns.inside(end) == columns.inside(first)) ++end;
    parts.push_back(convolve_columns(x, weights, axes, product, first, end - first));
  }
  return move_axis(concat(parts, 1), 1, 3);
}

/// The outputs of a transposed convolution that leave one remainder by its stride, along one axis.
/// They are an ordinary convolution, of some of the taps in reverse.
struct Phase {
  std::int64_t last_tap = 0;
  std::int64_t tap_step = 1;
  std::int64_t first_input = 0;
  Axis axis;
};

/// The phases that have any terms, by remainder. Each has `outputs` outputs.
std::map<std::int64_t, Phase> phases_of(const Axis& whole, std::int64_t outputs) {
  const std::int64_t common = std::gcd(whole.stride, whole.dilation);
  const std::int64_t period = whole.stride / common;
  std::map<std::int64_t, Phase> phases;
  for (std::int64_t last = std::max<std::int64_t>(whole.taps - period, 0); last < whole.taps;
       ++last) {
    // Input 0 and this tap add to output `target`, which is output -start of its phase.
    const std::int64_t target = last * whole.dilation - whole.before;
    const std::int64_t remainder = (target % whole.stride + whole.stride) % whole.stride;
    const std::int64_t start = (remainder - target) / whole.stride;
    Axis axis{.taps = last / period + 1, .dilation = whole.dilation / common};
    const std::int64_t end = start + outputs - 1 + axis.reach();
    const std::int64_t first = std::max<std::int64_t>(start, 0);
    axis.inputs = std::min(end, whole.inputs) - first;
    axis.before = first - start;
    axis.after = end - first - axis.inputs;
    if (axis.inputs > 0 && remainder < whole.transposed_outputs()) {
      phases[remainder] = {last, -period, first, axis};
    }
  }
  return phases;
}

/// Computes every combination of a transposed convolution's phases, and interleaves them.
class PhaseGrid {
 public:
  PhaseGrid(const Expr& x, const Axes& axes, const Product& product, std::int64_t channels)
      : product_(product), shape_{x.extent(0)}, part_{x.extent(0)} {
    for (const Axis& axis : axes) {
      const std::int64_t outputs = axis.transposed_outputs();
      require(outputs >= 1, "a padding of {} and {} leaves {} outputs", axis.before, axis.after,
              outputs);
      shape_.push_back(outputs);
      counts_.push_back(std::min(axis.stride, outputs));
      part_.push_back(ceil_div(outputs, axis.stride));
    }
    shape_.push_back(channels);
    part_.push_back(channels);
    validate(shape_);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      phases_.push_back(phases_of(axes[i], part_[i + 1]));
    }
  }

  Expr convolve_all(const Expr& x, const Expr& weights) {
    add_phases(x, weights, {}, 0);
    fill_to(x, element_count(counts_));
    return interleaved(concat(parts_, 0));
  }

 private:
  /// `chosen` has the windows of the leading axes' phases, and `position` their row-major number.
  void add_phases(const Expr& x, const Expr& weights, const Axes& chosen, std::int64_t position) {
    const std::int64_t at = std::ssize(chosen);
    if (chosen.size() == phases_.size()) {
      fill_to(x, position);
      parts_.push_back(convolve(x, weights, sliding_of(chosen), product_));
      ++done_;
      return;
    }
    for (const auto& [remainder, phase] : phases_[at]) {
      Axes more = chosen;
      more.push_back(phase.axis);
      add_phases(slice_axis(x, at + 1, phase.first_input, phase.axis.inputs),
                 slice_axis(weights, at + 1, phase.last_tap, phase.axis.taps, phase.tap_step), more,
                 position * counts_[at] + remainder);
    }
  }

  void fill_to(const Expr& x, std::int64_t position) {
    if (position == done_) return;
    Shape shape = part_;
    shape.front() *= position - done_;
    parts_.push_back(only_bias(x, product_, shape));
    done_ = position;
  }

  Expr interleaved(const Expr& stacked) const {
    if (done_ == 1) return stacked;
    const Shape steps = dense_strides(part_);
    const Shape phase_steps = dense_strides(counts_);
    Shape extents = {part_.front()};
    Shape strides = {steps.front()};
    Shape joined = part_;
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      extents.insert(extents.end(), {part_[i + 1], counts_[i]});
      strides.insert(strides.end(), {steps[i + 1], phase_steps[i] * element_count(part_)});
      joined[i + 1] *= counts_[i];
    }
    extents.push_back(part_.back());
    strides.push_back(1);
    const Expr all = reshape(view(stacked, extents, strides), joined);
    return slice(all, Shape(shape_.size(), 0), shape_);
  }

  const Product& product_;
  Shape shape_;
  Shape part_;    ///< Of one combination of phases.
  Shape counts_;  ///< Phases along each axis.
  std::vector<std::map<std::int64_t, Phase>> phases_;
  Exprs parts_;
  std::int64_t done_ = 0;
};

Expr pool_over(Fold op, const Expr& image, const Axis& rows, const Axis& columns,
               std::optional<ElementType> result) {
  return pool2d(op, image, {rows.taps, columns.taps}, sliding_of({rows, columns}), result);
}

/// Pools each depth's image, and then along the depths.
Expr pool_in_two_steps(Fold op, const Expr& x, const Axes& axes, ElementType result) {
  const bool adds = op == Fold::kSum || op == Fold::kProduct;
  const Expr images =
      pool_over(op, reshape(x, {-1, x.extent(2), x.extent(3), x.extent(4)}), axes[1], axes[2],
                adds ? accumulator_for(x.type(), result) : x.type());
  return pool_over(op, reshape(images, {x.extent(0), x.extent(1), -1, x.extent(4)}), axes[0], {},
                   result);
}

/// Lays each window's rows and columns in a line, so that a float sum keeps its order.
Expr pool_in_order(Fold op, const Expr& x, const Axes& axes, ElementType result) {
  const Axis& rows = axes[1];
  const Axis& columns = axes[2];
  const Expr padded = pad(x, {0, 0, rows.before, columns.before, 0},
                          {0, 0, rows.after, columns.after, 0}, op == Fold::kSum ? 0 : 1);
  const Shape steps = dense_strides(padded.shape());
  const Expr windows = view(padded,
                            {x.extent(0), x.extent(1), rows.outputs(), columns.outputs(), rows.taps,
                             columns.taps, x.extent(4)},
                            {steps[0], steps[1], steps[2] * rows.stride, steps[3] * columns.stride,
                             steps[2] * rows.dilation, steps[3] * columns.dilation, 1});
  const std::int64_t taps = rows.taps * columns.taps;
  return pool_over(op, reshape(windows, {x.extent(0), x.extent(1), -1, x.extent(4)}), axes[0],
                   {.taps = taps, .stride = taps}, result);
}

}  // namespace

Expr convolve(const Expr& x, const Expr& weights, const Sliding& sliding, const Product& product) {
  const Axes axes = forward_axes(x, kernel_of(x, weights), sliding);
  const Shape shape = output_shape(x, axes, weights.extent(0));
  if (axes.size() == 3) return convolve_3d(x, weights, axes, product);
  if (axes.size() == 2) return conv2d(x, weights, sliding, product);
  return reshape(
      conv2d(unsqueeze(x, {1}), unsqueeze(weights, {1}), sliding_of({{}, axes[0]}), product),
      shape);
}

Expr convolve_transposed(const Expr& x, const Expr& weights, const Sliding& sliding,
                         const Product& product) {
  const Axes axes = axes_of(x, kernel_of(x, weights), sliding, -kMaxElements);
  return PhaseGrid(x, axes, product, weights.extent(0)).convolve_all(x, weights);
}

Expr pool(Fold op, const Expr& x, const Shape& size, const Sliding& sliding,
          std::optional<ElementType> result) {
  const Axes axes = forward_axes(x, size, sliding);
  const Shape shape = output_shape(x, axes, x.extent(-1));
  if (axes.size() == 2) return pool_over(op, x, axes[0], axes[1], result);
  if (axes.size() == 1) {
    return reshape(pool_over(op, unsqueeze(x, {1}), {}, axes[0], result), shape);
  }
  const bool ordered = is_float(x.type()) && (op == Fold::kSum || op == Fold::kProduct);
  return reshape(
      (ordered ? pool_in_order : pool_in_two_steps)(op, x, axes, result.value_or(x.type())), shape);
}

Expr taps_inside(const Expr& x, const Shape& size, const Sliding& sliding, ElementType type) {
  const Axes axes = forward_axes(x, size, sliding);
  Shape shape = output_shape(x, axes, 1);
  shape.front() = 1;
  std::vector<std::int64_t> counts = {1};
  for (const Axis& axis : axes) {
    std::vector<std::int64_t> longer;
    for (const std::int64_t count : counts) {
      for (std::int64_t output = 0; output < axis.outputs(); ++output) {
        const auto [first, end] = axis.inside(output);
        longer.push_back(count * (end - first));
      }
    }
    counts = std::move(longer);
  }
  return constant(x.graph(), Tensor::of_integers(type, shape, counts));
}

}  // namespace mlasim::compose
