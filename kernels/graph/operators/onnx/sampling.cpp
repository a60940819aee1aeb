// Operators that interpolate at points that the network computes.

#include <algorithm>

#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/onnx/geometry.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

/// One term of each point's sum. The position is int32.
struct Term {
  Expr position;
  Expr weight;
};

/// The sum over every choice of a term along each axis. `image` has its channels last, and the
/// terms and `sample`, which says whose pixels they are, broadcast to the points' shape.
Expr interpolated(const Expr& image, const Expr& sample,
                  const std::vector<std::vector<Term>>& axes) {
  std::vector<Term> terms = {{sample, scalar(image.graph(), image.type(), 1)}};
  for (std::int64_t axis = 0; axis < std::ssize(axes); ++axis) {
    std::vector<Term> longer;
    for (const Term& outer : terms) {
      const Expr start = outer.position * image.extent(axis + 1);
      for (const Term& inner : axes[axis]) {
        longer.push_back({start + inner.position, outer.weight * inner.weight});
      }
    }
    terms = std::move(longer);
  }
  const Expr table = reshape(image, {-1, image.extent(-1)});
  std::optional<Expr> sum;
  for (const auto& [position, weight] : terms) {
    Shape shape = position.shape();
    shape.push_back(image.extent(-1));
    const Expr term =
        reshape(gather_rows(table, reshape(position, {-1})), shape) * unsqueeze(weight, {-1});
    sum = sum ? *sum + term : term;
  }
  return *sum;
}

/// `x` folded back and forth into [least, greatest].
Expr reflected(const Expr& x, double least, double greatest) {
  const double span = greatest - least;
  if (span == 0) return x * 0;
  return greatest - abs(abs(x - least) % (2 * span) - span);
}

Expr whole_within(const Expr& x, std::int64_t extent) {
  return clamp(cast(x, kInt32), 0, extent - 1);
}

/// `unit` runs from -1 to 1 across an axis of `extent` pixels.
std::vector<Term> grid_terms(const Expansion& node, const Expr& unit, std::int64_t extent) {
  const bool corners = is_set(node, "align_corners");
  const double margin = corners ? 0 : 0.5;
  const auto kept_inside = [&](const Expr& at) {
    return says(node, "padding_mode", "reflection") ? reflected(at, -margin, extent - 1 + margin)
                                                    : at;
  };
  const auto term = [&](const Expr& at, const Expr& weight) -> Term {
    const Expr position = whole_within(kept_inside(at), extent);
    if (!says(node, "padding_mode", "zeros")) return {position, weight};
    return {position, select((at >= 0) & (at < extent), weight, 0)};
  };
  Expr x = corners ? (unit + 1) / 2 * (extent - 1) : ((unit + 1) * extent - 1) / 2;
  if (says(node, "mode", "nearest")) {
    return {term(round(kept_inside(x), Rounding::kTiesToEven), scalar(x.graph(), x.type(), 1))};
  }
  const Expr low = floor(x);
  const Expr past = x - low;
  if (says(node, "mode", "linear")) return {term(low, 1 - past), term(low + 1, past)};
  constexpr double kA = -0.75;
  return {term(low - 1, cubic_far(past + 1, kA)), term(low, cubic_near(past, kA)),
          term(low + 1, cubic_near(1 - past, kA)), term(low + 2, cubic_far(2 - past, kA))};
}

Exprs grid_sample(const Expansion& node) {
  const Expr input = node.operand(0);
  const Expr image =
      image_of(node, is_float(input.type()) ? widened(input) : cast(input, kFloat32));
  const Expr grid = cast(float_operand(node, 1), image.type());
  const std::int64_t axes = image.rank() - 2;
  require(axes <= 3 && grid.rank() == image.rank() && grid.extent(-1) == axes &&
              grid.extent(0) == image.extent(0),
          "a grid of {} does not fit an input of {}", to_string(grid.shape()),
          to_string(input.shape()));
  std::vector<std::vector<Term>> terms;
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    // The grid names the innermost axis first.
    const Expr unit = squeeze(slice_axis(grid, -1, axes - 1 - axis, 1), {-1});
    terms.push_back(grid_terms(node, unit, image.extent(axis + 1)));
  }
  const Expr sample = along_axis(iota(node.graph(), kInt32, image.extent(0)), 0, axes + 1);
  return {laid_out(node, converted(interpolated(image, sample, terms), input.type()))};
}

Exprs affine_grid(const Expansion& node) {
  const Expr theta = widened(float_operand(node));
  const Shape size = node.integers(1);
  const std::int64_t axes = std::ssize(size) - 2;
  require(axes >= 1 && theta.shape() == Shape{size[0], axes, axes + 1},
          "theta of {} does not fit a size of {}", to_string(theta.shape()), to_string(size));
  Shape shape(size.begin() + 2, size.end());
  validate(shape);
  Exprs columns;
  for (std::int64_t axis = axes - 1; axis >= 0; --axis) {
    const Expr steps = iota(node.graph(), theta.type(), shape[axis]);
    const Expr unit = is_set(node, "align_corners")
                          ? steps * 2 / std::max<std::int64_t>(shape[axis] - 1, 1) - 1
                          : (steps * 2 + 1) / shape[axis] - 1;
    columns.push_back(broadcast_to(along_axis(unit, axis, axes), shape));
  }
  columns.push_back(full(node.graph(), theta.type(), shape, 1));
  const Expr points = reshape(stack(columns, -1), {-1, axes + 1});
  shape.insert(shape.begin(), size[0]);
  shape.push_back(axes);
  return {cast(reshape(matmul(points, theta, product_for(theta.type()), true), shape),
               node.operand(0).type())};
}

/// Along the rows (0) or columns (1) of points of [regions, rows, samples, columns, samples].
std::vector<Term> region_terms(const Expansion& node, const Expr& regions, std::int64_t axis,
                               std::int64_t extent) {
  const std::int64_t bins = integer_of(node, axis == 0 ? "output_height" : "output_width");
  const std::int64_t samples = integer_of(node, "sampling_ratio");
  validate({bins, samples});
  const bool centred = says(node, "coordinate_transformation_mode", "half_pixel");
  const auto edge = [&](std::int64_t column) {
    return slice_axis(regions, 1, column, 1) * node.get<double>("spatial_scale") -
           (centred ? 0.5 : 0);
  };
  const Expr first = edge(1 - axis);
  const Expr length = centred ? edge(3 - axis) - first : maximum(edge(3 - axis) - first, 1);
  const Expr shares = (iota(node.graph(), regions.type(), bins * samples) + 0.5) / (bins * samples);
  const Expr at = reshape(first + length * shares, axis == 0 ? Shape{-1, bins, samples, 1, 1}
                                                             : Shape{-1, 1, 1, bins, samples});
  const Expr counts = (at >= -1) & (at <= extent);
  const Expr x = clamp(at, 0, extent - 1);
  const Expr low = floor(x);
  return {{whole_within(low, extent), select(counts, 1 - (x - low), 0)},
          {whole_within(low + 1, extent), select(counts, x - low, 0)}};
}

Exprs roi_align(const Expansion& node) {
  const Expr image = image_of(node, widened(float_operand(node)));
  const Expr regions = cast(float_operand(node, 1), image.type());
  require(image.rank() == 4 && regions.shape() == Shape{node.operand(2).size(), 4},
          "it takes an image of 4 axes, and 4 numbers for each batch index");
  require(integer_of(node, "sampling_ratio") > 0,
          "a sampling_ratio of 0 makes the work depend on the regions, which is not supported");
  const Expr sample = reshape(whole_within(node.operand(2), image.extent(0)), {-1, 1, 1, 1, 1});
  const std::vector<Term> rows = region_terms(node, regions, 0, image.extent(1));
  const std::vector<Term> columns = region_terms(node, regions, 1, image.extent(2));
  std::optional<Expr> pooled;
  if (says(node, "mode", "avg")) {
    pooled = mean(interpolated(image, sample, {rows, columns}), {2, 4});
  }
  // ONNX's maximum is over the weighted corners, not over their sums.
  for (std::size_t corner = 0; corner < 4 && says(node, "mode", "max"); ++corner) {
    const Expr terms = interpolated(image, sample, {{rows[corner / 2]}, {columns[corner % 2]}});
    const Expr greatest = reduce(Fold::kMax, terms, {2, 4});
    pooled = pooled ? maximum(*pooled, greatest) : greatest;
  }
  return {laid_out(node, cast(squeeze(*pooled, {2, 4}), node.operand(0).type()))};
}

/// Each tap is a sample of its own, and the samples of a pixel are a row of a matrix product.
Exprs deformable_convolution(const Expansion& node) {
  const Expr input = float_operand(node);
  const Expr weights = cast(float_operand(node, 1), widened(input).type());
  const Expr offsets = cast(float_operand(node, 2), weights.type());
  const std::int64_t teams = integer_of(node, "offset_group");
  require(input.rank() == 4 && weights.rank() == 4 && offsets.rank() == 4 && teams >= 1 &&
              input.extent(1) % teams == 0,
          "it takes images of two axes, whose channels make offset_group groups");
  const Shape pixels = {input.extent(2), input.extent(3)};
  const Shape taps = {weights.extent(2), weights.extent(3)};
  const Sliding sliding = sliding_of(node.node(), pixels, taps);
  // Points are [samples x groups of offsets, tap row, tap column, row, column].
  const std::int64_t images = input.extent(0) * teams;
  const Shape points = {images, taps[0], taps[1], offsets.extent(2), offsets.extent(3)};
  const Expr pairs = reshape(offsets, {images * taps[0] * taps[1], 2, points[3] * points[4]});
  std::vector<std::vector<Term>> terms;
  for (const std::int64_t axis : {0, 1}) {
    const auto steps = [&](std::int64_t along) {
      return along_axis(iota(node.graph(), weights.type(), points[along]), along, 5);
    };
    const Expr at = steps(3 + axis) * sliding.stride[axis] +
                    steps(1 + axis) * sliding.dilation[axis] - sliding.before[axis] +
                    reshape(slice_axis(pairs, 1, axis, 1), points);
    const auto term = [&](const Expr& whole) -> Term {
      return {whole_within(whole, pixels[axis]),
              select((whole >= 0) & (whole < pixels[axis]), 1 - abs(at - whole), 0)};
    };
    const Expr low = floor(at);
    terms.push_back({term(low), term(low + 1)});
  }
  const Expr image = move_axis(reshape(widened(input), {images, -1, pixels[0], pixels[1]}), 1, -1);
  Expr samples = interpolated(image, along_axis(iota(node.graph(), kInt32, images), 0, 5), terms);
  if (const auto mask = optional_operand(node, 4)) {
    samples = samples * unsqueeze(reshape(cast(*mask, samples.type()), points), {-1});
  }
  samples =
      reshape(samples, {input.extent(0), teams, taps[0] * taps[1], points[3] * points[4], -1});
  samples =
      reshape(transpose(samples, {0, 3, 1, 4, 2}), {input.extent(0), points[3], points[4], -1});
  Product product = product_for(weights.type());
  if (const auto bias = optional_operand(node, 3)) product.bias = cast(*bias, weights.type());
  const Expr sums = conv2d(samples, reshape(weights, {weights.extent(0), 1, 1, -1}), {}, product);
  return {move_axis(cast(sums, input.type()), -1, 1)};
}

}  // namespace

Rows sampling_rows() {
  static constexpr std::array kGridModes = {"linear", "nearest", "cubic"};
  static constexpr std::array kPaddings = {"zeros", "border", "reflection"};
  static constexpr std::array kPools = {"avg", "max"};
  static constexpr std::array kOrigins = {"half_pixel", "output_half_pixel"};
  const AttributeDefinition corners =
      flag("align_corners", false, "-1 and 1 are the centres of the outer pixels, not their edges");
  AttributeDefinitions deformable = convolution_attributes(false);
  std::erase_if(deformable,
                [](const auto& attribute) { return attribute.name == "channels_last"; });
  deformable.push_back(
      integer_attribute("offset_group", 1, "how many groups of channels have their own offsets"));
  return {
      row("onnx.GridSample", "interpolates at the points of a grid", "X grid", kNumbers,
          grid_sample,
          {word("mode", kGridModes, "the kernel"),
           word("padding_mode", kPaddings, "what lies outside the input"), corners,
           channels_last_attribute()}),
      row("onnx.DeformConv", "convolution of two axes whose taps move by offsets",
          "X W offset B? mask?", kFloats, deformable_convolution, deformable),
      row("onnx.AffineGrid", "the grid of an affine map", "theta =size", kFloats, affine_grid,
          {corners}),
      row("onnx.RoiAlign", "pools interpolated samples of regions", "X rois batch_indices", kFloats,
          roi_align,
          {word("mode", kPools, "how a bin's samples are combined"),
           word("coordinate_transformation_mode", kOrigins, "whether regions move by half a pixel"),
           integer_attribute("output_height", 1, "rows of bins"),
           integer_attribute("output_width", 1, "columns of bins"),
           integer_attribute("sampling_ratio", 0,
                             "samples along each side of a bin; must be given"),
           real("spatial_scale", 1, "pixels for each unit of rois"), channels_last_attribute()}),
  };
}

}  // namespace mlasim::operators::onnx
