// Convolutions, pools and matrix products.

#include "kernels/graph/compose/convolutions.hpp"
#include "kernels/graph/compose/einsum.hpp"
#include "kernels/graph/compose/floats.hpp"
#include "kernels/graph/operators/onnx/geometry.hpp"
#include "kernels/graph/operators/onnx/rows.hpp"

namespace mlasim::operators::onnx {
namespace {

constexpr std::int64_t kMaxStep = std::int64_t{1} << 20;

/// The list called `name`, which has `count` numbers from `least` on, or else none for `least`s.
Shape filled(const Node& node, std::string_view name, std::size_t count, std::int64_t least) {
  if (!node.attributes.contains(name) || node.get<Shape>(name).empty()) return Shape(count, least);
  const auto& values = node.get<Shape>(name);
  require(values.size() == count, "{} has {} numbers, not {}", name, values.size(), count);
  for (const std::int64_t value : values) {
    require(value >= least && value <= kMaxStep, "{} has {}, outside {} to {}", name, value, least,
            kMaxStep);
  }
  return values;
}

Sliding as_written(const Node& node, std::size_t rank) {
  const Shape pads = filled(node, "pads", 2 * rank, 0);
  return {filled(node, "strides", rank, 1), filled(node, "dilations", rank, 1),
          Shape(pads.begin(), pads.begin() + rank), Shape(pads.begin() + rank, pads.end())};
}

/// Shares out `total` along one axis. An odd one goes after only for SAME_UPPER.
void share(const Node& node, std::int64_t total, Sliding& sliding, std::size_t axis) {
  const std::int64_t half = total >> 1;
  sliding.before[axis] = node.get<std::string>("auto_pad") == "SAME_UPPER" ? half : total - half;
  sliding.after[axis] = total - sliding.before[axis];
}

bool pads_to_same(const Node& node) {
  return node.get<std::string>("auto_pad").starts_with("SAME");
}

/// Before a pool's rounding up.
Sliding padded_sliding(const Node& node, const Shape& pixels, const Shape& taps) {
  require(taps.size() == pixels.size(), "a window of {} for pixels of {}", to_string(taps),
          to_string(pixels));
  Sliding sliding = as_written(node, pixels.size());
  for (std::size_t i = 0; i < pixels.size() && pads_to_same(node); ++i) {
    const std::int64_t reach = (ceil_div(pixels[i], sliding.stride[i]) - 1) * sliding.stride[i] +
                               (taps[i] - 1) * sliding.dilation[i] + 1;
    share(node, std::max<std::int64_t>(reach - pixels[i], 0), sliding, i);
  }
  return sliding;
}

Shape pixels_of(const Expr& image) { return {image.shape().begin() + 1, image.shape().end() - 1}; }

Shape window_size(const Node& node, const Shape& pixels) {
  require(!node.get<Shape>("kernel_shape").empty(), "it needs a kernel_shape");
  return filled(node, "kernel_shape", pixels.size(), 1);
}

Exprs float_convolution(const Expansion& node) {
  const Expr x = float_operand(node);
  Product product = product_for(x.type());
  if (node.has(2)) product.bias = cast(float_operand(node, 2), product.accumulator);
  const Expr sums = convolution(node, image_of(node, x), float_operand(node, 1), product);
  return {laid_out(node, cast(bounded(node, sums), x.type()))};
}

Expr pooled(const Expansion& node, Fold op, const Expr& image,
            std::optional<ElementType> result = {}) {
  const Shape size = window_size(node.node(), pixels_of(image));
  return pool(op, image, size, sliding_of(node.node(), pixels_of(image), size), result);
}

/// Where each of the `greatest` is in the input, as if its channels came second.
Expr positions_of(const Expansion& node, const Expr& image, const Expr& greatest) {
  constexpr std::int64_t kMaxTaps = 1024;
  const Shape pixels = pixels_of(image);
  const Shape size = window_size(node.node(), pixels);
  require(element_count(size) <= kMaxTaps, "Indices are limited to windows of {}", kMaxTaps);
  Sliding sliding = sliding_of(node.node(), pixels, size);
  const auto around = [](const Shape& middle, std::int64_t end) {
    return chained({{end}, middle, {end}});
  };
  Shape strides = dense_strides(pixels);
  for (std::int64_t i = 0; i < std::ssize(pixels) && is_set(node, "storage_order"); ++i) {
    strides[i] = extent_of(pixels, 0, i);
  }
  strides = around(strides, element_count(pixels));
  strides.front() *= image.extent(-1);
  const Shape before = around(sliding.before, 0);
  const Shape after = around(sliding.after, 0);
  const Expr values = pad(image, before, after, 0);
  const Expr places = pad(view(iota(node.graph(), kInt32, image.size()), image.shape(), strides),
                          before, after, -1);
  Expr found = full(node.graph(), kInt32, greatest.shape(), -1);
  for (std::int64_t tap = element_count(size) - 1; tap >= 0; --tap) {
    Shape first = unflatten(tap, size);
    for (std::size_t i = 0; i < first.size(); ++i) first[i] *= sliding.dilation[i];
    const auto at_tap = [&](const Expr& x) {
      return slice(x, around(first, 0), greatest.shape(), around(sliding.stride, 1));
    };
    const Expr place = at_tap(places);
    found = select(equal(at_tap(values), greatest) & (place >= 0), place, found);
  }
  return cast(found, kInt64);
}

Exprs max_pool(const Expansion& node) {
  const Expr image = image_of(node, node.operand(0));
  const Expr greatest = pooled(node, Fold::kMax, image);
  if (node.declared_count() <= 1) return {laid_out(node, greatest)};
  return {laid_out(node, greatest), laid_out(node, positions_of(node, image, greatest))};
}

/// Indices count as if the channels came second, so it has no other layout.
Exprs max_unpool(const Expansion& node) {
  const Expr x = node.operand(0);
  require(x.rank() >= 3, "{} is no image", to_string(x.shape()));
  const Shape pixels(x.shape().begin() + 2, x.shape().end());
  const Shape size = window_size(node.node(), pixels);
  const Sliding sliding = as_written(node.node(), pixels.size());
  Shape shape = x.shape();
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    shape[i + 2] =
        (pixels[i] - 1) * sliding.stride[i] + size[i] - sliding.before[i] - sliding.after[i];
  }
  if (node.has(2)) shape = node.integers(2);
  validate(shape);
  const std::int64_t count = element_count(shape);
  const Expr places = cast(clamp(reshape(node.operand(1), {-1}), 0, count - 1), kInt32);
  return {reshape(
      scatter_rows(full(node.graph(), x.type(), {count, 1}, 0), places, reshape(x, {-1, 1})),
      shape)};
}

/// A transposed convolution in which each channel of the input has a weight of 1 at its own tap.
Exprs columns_to_image(const Expansion& node) {
  constexpr std::int64_t kMaxTaps = 1024;
  const Expr x = float_operand(node);
  const Shape pixels = node.integers(1);
  const Shape block = node.integers(2);
  validate(pixels);
  validate(block);
  const std::int64_t taps = element_count(block);
  require(
      x.rank() == 3 && pixels.size() == block.size() && taps <= kMaxTaps && x.extent(1) % taps == 0,
      "{} is not made of blocks of {}, of at most {} elements", to_string(x.shape()),
      to_string(block), kMaxTaps);
  Sliding sliding = as_written(node.node(), pixels.size());
  Shape columns = {-1};
  Shape filter = {1};
  Shape shape = {x.extent(0), -1};
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const std::int64_t room =
        sliding.before[i] + pixels[i] + sliding.after[i] - (block[i] - 1) * sliding.dilation[i] - 1;
    sliding.after[i] -= room % sliding.stride[i];
    columns.push_back(room / sliding.stride[i] + 1);
    filter.push_back(block[i]);
    shape.push_back(pixels[i]);
  }
  columns.push_back(taps);
  filter.push_back(taps);
  const Expr numbers = iota(node.graph(), kInt32, taps);
  const Expr ones = reshape(cast(equal(numbers, reshape(numbers, {-1, 1})), x.type()), filter);
  const Expr image = reshape(move_axis(reshape(x, {-1, taps, x.extent(2)}), 1, 2), columns);
  return {cast(reshape(convolve_transposed(image, ones, sliding, product_for(x.type())), shape),
               x.type())};
}

Exprs average_pool(const Expansion& node) {
  const Expr image = image_of(node, float_operand(node));
  const Expr sums = pooled(node, Fold::kSum, image, product_for(image.type()).accumulator);
  const Shape divisors = divisors_of(node.node(), pixels_of(image));
  Shape shape = divisors.size() == 1 ? Shape{} : pixels_of(sums);
  shape.push_back(1);
  const Expr counts = constant(node.graph(), Tensor::of_integers(sums.type(), shape, divisors));
  return {laid_out(node, cast(sums / counts, image.type()))};
}

/// The p-norm, where `add_up` sums the powers.
Expr norm_by(const Expansion& node, const Expr& x, const auto& add_up) {
  const std::int64_t p = integer_of(node, "p");
  require(p >= 1, "p is {}", p);
  const Expr sums = add_up(binary(Binary::kPower, abs(widened(x)), p));
  return cast(binary(Binary::kPower, sums, 1.0 / p), x.type());
}

Exprs lp_pool(const Expansion& node) {
  const auto add_up = [&](const Expr& x) { return pooled(node, Fold::kSum, x); };
  return {laid_out(node, norm_by(node, image_of(node, float_operand(node)), add_up))};
}

Shape pixel_axes(const Expansion& node) {
  const std::int64_t rank = node.operand(0).rank();
  require(rank >= 3, "{} is no image", to_string(node.operand(0).shape()));
  return is_set(node, "channels_last") ? counting(1, rank - 1) : counting(2, rank);
}

Exprs global_average(const Expansion& node) {
  return {mean(float_operand(node), pixel_axes(node))};
}

Exprs global_max(const Expansion& node) {
  return {reduce(Fold::kMax, node.operand(0), pixel_axes(node))};
}

Exprs global_lp(const Expansion& node) {
  const auto add_up = [&](const Expr& x) { return reduce(Fold::kSum, x, pixel_axes(node)); };
  return {norm_by(node, float_operand(node), add_up)};
}

Exprs mat_mul(const Expansion& node) {
  const Expr a = node.operand(0);
  const Expr sums =
      matrix_product(a, node.operand(1), product_for(a.type()), is_set(node, "transB"));
  return {cast(sums, a.type())};
}

Exprs gemm(const Expansion& node) {
  const Expr a = node.operand(0);
  require(node.operand(1).rank() == 2, "B is {}, not a matrix", to_string(node.operand(1).shape()));
  const auto times = [&](const Expr& x, const char* name) {
    const double factor = node.get<double>(name);
    if (factor == 1) return x;
    return is_float(x.type()) ? x * factor : cast(x, kFloat64) * factor;
  };
  Expr y = times(matrix_product(is_set(node, "transA") ? move_axis(a, -1, -2) : a, node.operand(1),
                                product_for(a.type()), is_set(node, "transB")),
                 "alpha");
  if (node.has(2) && node.get<double>("beta") != 0) {
    const Shape shape = y.shape();
    const Expr c = times(cast(node.operand(2), y.type()), "beta");
    y = cast(y, c.type()) + c;
    require(y.shape() == shape, "C does not broadcast to {}", to_string(shape));
  }
  return {converted(bounded(node, y), a.type())};
}

Exprs summation(const Expansion& node) {
  return {einsum(node.get<std::string>("equation"), node.operands())};
}

AttributeDefinitions window_attributes() {
  static constexpr std::array kSchemes = {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"};
  return {list("kernel_shape", "the window's extents"),
          list("strides", "along each axis of pixels; 1 by default"),
          list("dilations", "along each axis of pixels; 1 by default"),
          list("pads", "before each axis of pixels, and then after each"),
          word("auto_pad", kSchemes, "padding that keeps the size, in place of pads"),
          channels_last_attribute()};
}

/// Those of a window's attributes.
AttributeDefinitions only(std::initializer_list<std::string_view> names) {
  AttributeDefinitions some = window_attributes();
  std::erase_if(
      some, [&](const auto& attribute) { return std::ranges::count(names, attribute.name) == 0; });
  return some;
}

AttributeDefinitions pool_attributes(const AttributeDefinition& own) {
  return joined({window_attributes(), {flag("ceil_mode", false, "round the size up"), own}});
}

}  // namespace

Sliding sliding_of(const Node& node, const Shape& pixels, const Shape& taps) {
  Sliding sliding = padded_sliding(node, pixels, taps);
  if (!node.attributes.contains("ceil_mode") || node.get<std::int64_t>("ceil_mode") == 0) {
    return sliding;
  }
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const std::int64_t stride = sliding.stride[i];
    const std::int64_t room =
        sliding.before[i] + pixels[i] + sliding.after[i] - (taps[i] - 1) * sliding.dilation[i] - 1;
    const std::int64_t last = round_up(std::max<std::int64_t>(room, 0), stride);
    // A window that would start past the image is dropped.
    if (last < sliding.before[i] + pixels[i]) {
      sliding.after[i] += last - room;
    } else if (last == room) {
      sliding.after[i] = std::max<std::int64_t>(sliding.after[i] - 1, 0);
    }
  }
  return sliding;
}

Sliding transposed_sliding_of(const Node& node, const Shape& pixels, const Shape& taps) {
  const std::size_t rank = pixels.size();
  Sliding sliding = as_written(node, rank);
  const Shape extra = filled(node, "output_padding", rank, 0);
  const auto& wanted = node.get<Shape>("output_shape");
  require(wanted.empty() || wanted.size() == rank || wanted.size() == rank + 2,
          "output_shape is {}, but there are {} axes of pixels", to_string(wanted), rank);
  validate(wanted);
  for (std::size_t i = 0; i < rank; ++i) {
    const std::int64_t whole =
        (pixels[i] - 1) * sliding.stride[i] + (taps[i] - 1) * sliding.dilation[i] + 1 + extra[i];
    if (!wanted.empty() || pads_to_same(node)) {
      const std::int64_t extent =
          wanted.empty() ? pixels[i] * sliding.stride[i] : wanted[wanted.size() - rank + i];
      share(node, std::max<std::int64_t>(whole - extent, 0), sliding, i);
      if (!wanted.empty()) sliding.after[i] = whole - extent - sliding.before[i];
    }
    sliding.after[i] -= extra[i];
  }
  return sliding;
}

Shape divisors_of(const Node& node, const Shape& pixels) {
  const Shape size = window_size(node, pixels);
  const Sliding written = padded_sliding(node, pixels, size);
  const Sliding sliding = sliding_of(node, pixels, size);
  const bool with_padding = node.get<std::int64_t>("count_include_pad") != 0;
  Shape divisors = {1};
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const std::int64_t least = with_padding ? -written.before[i] : 0;
    const std::int64_t end = pixels[i] + (with_padding ? written.after[i] : 0);
    const std::int64_t dilation = sliding.dilation[i];
    const std::int64_t last = pixels[i] + sliding.after[i] - (size[i] - 1) * dilation - 1;
    Shape more;
    for (const std::int64_t outer : divisors) {
      for (std::int64_t at = -sliding.before[i]; at <= last; at += sliding.stride[i]) {
        const std::int64_t skipped = ceil_div(std::max<std::int64_t>(least - at, 0), dilation);
        const std::int64_t reached = ceil_div(std::max<std::int64_t>(end - at, 0), dilation);
        more.push_back(outer * std::max<std::int64_t>(std::min(reached, size[i]) - skipped, 1));
      }
    }
    divisors = std::move(more);
  }
  if (std::ranges::count(divisors, divisors.at(0)) == std::ssize(divisors)) divisors.resize(1);
  return divisors;
}

Product product_for(ElementType type) { return {.accumulator = accumulator_for(type, type)}; }

Expr matrix_product(const Expr& a, const Expr& b, const Product& product, bool transposed) {
  require(a.rank() >= 1 && b.rank() >= 1, "it takes no scalars");
  const Expr rows = a.rank() == 1 ? unsqueeze(a, {0}) : a;
  const Expr sums = b.rank() == 1 ? matmul(rows, unsqueeze(b, {0}), product, true)
                                  : matmul(rows, b, product, transposed);
  Shape shape = sums.shape();
  if (a.rank() == 1) shape.erase(shape.end() - 2);
  if (b.rank() == 1) shape.pop_back();
  return reshape(sums, shape);
}

Expr convolution(const Expansion& node, const Expr& image, const Expr& weights,
                 const Product& product) {
  require(weights.rank() == image.rank(), "the input has {} axes, but the weights have {}",
          image.rank(), weights.rank());
  const Shape taps(weights.shape().begin() + 2, weights.shape().end());
  const auto& stated = node.get<Shape>("kernel_shape");
  require(stated.empty() || stated == taps, "kernel_shape is {}, but the weights have {}",
          to_string(stated), to_string(taps));
  const std::int64_t groups = integer_of(node, "group");
  const bool transposed = node.node().attributes.contains("output_padding");
  require(groups >= 1 && weights.extent(0) % groups == 0, "weights of {} do not make {} groups",
          to_string(weights.shape()), groups);
  const std::int64_t channels = transposed ? weights.extent(0) : weights.extent(1) * groups;
  require(image.extent(-1) == channels, "{} input channels, but the weights have {}",
          image.extent(-1), channels);
  if (!transposed) {
    return convolve(image, move_axis(weights, 1, -1),
                    sliding_of(node.node(), pixels_of(image), taps), product);
  }
  const Expr grouped = move_axis(reshape(weights, {groups, channels / groups, -1}), 1, -1);
  Shape shape = taps;
  shape.insert(shape.begin(), groups * weights.extent(1));
  shape.push_back(channels / groups);
  return convolve_transposed(image, reshape(grouped, shape),
                             transposed_sliding_of(node.node(), pixels_of(image), taps), product);
}

AttributeDefinitions convolution_attributes(bool transposed) {
  AttributeDefinitions all = window_attributes();
  all.push_back(integer_attribute("group", 1, "how many groups the channels make"));
  if (!transposed) return all;
  return joined({all,
                 {list("output_padding", "more pixels at the end of each axis"),
                  list("output_shape", "the result's pixels, in place of pads")}});
}

AttributeDefinitions average_pool_attributes() {
  return pool_attributes(flag("count_include_pad", false, "padding counts in the divisor"));
}

Rows window_rows() {
  const AttributeDefinition p = integer_attribute("p", 2, "which norm");
  const AttributeDefinition layout = channels_last_attribute();
  const AttributeDefinition swapped = flag("transB", false, "B's last two axes are swapped");
  return {
      row("onnx.Conv", "convolution along one to three axes", "X W B?", kFloats, float_convolution,
          joined({convolution_attributes(false), bound_attributes()})),
      row("onnx.ConvTranspose", "transposed convolution along one to three axes", "X W B?", kFloats,
          float_convolution, joined({convolution_attributes(true), bound_attributes()})),
      row("onnx.MaxPool", "each window's maximum and, if asked, its position", "X", kNumbers,
          max_pool, pool_attributes(flag("storage_order", false, "positions are column-major"))),
      row("onnx.MaxUnpool", "zeros, with each element at its index", "X I =output_shape?", kNumbers,
          max_unpool, only({"kernel_shape", "strides", "pads"})),
      row("onnx.Col2Im", "adds blocks of pixels up into an image",
          "input =image_shape =block_shape", kFloats, columns_to_image,
          only({"strides", "dilations", "pads"})),
      row("onnx.AveragePool", "each window's mean", "X", kFloats, average_pool,
          average_pool_attributes()),
      row("onnx.LpPool", "each window's norm", "X", kFloats, lp_pool, pool_attributes(p)),
      row("onnx.GlobalAveragePool", "each channel's mean", "X", kFloats, global_average, {layout}),
      row("onnx.GlobalMaxPool", "each channel's maximum", "X", kNumbers, global_max, {layout}),
      row("onnx.GlobalLpPool", "each channel's norm", "X", kFloats, global_lp, {p, layout}),
      row("onnx.MatMul", "matrix product, as NumPy's", "A B", kNumbers, mat_mul, {swapped}),
      row("onnx.Gemm", "alpha A B + beta C", "A B C?", kNumbers, gemm,
          joined({{real("alpha", 1, "the formula's alpha"), real("beta", 1, "the formula's beta"),
                   flag("transA", false, "A is transposed"), swapped},
                  bound_attributes()})),
      row("onnx.Einsum", "sums of products, by an equation of axes", "Inputs...", kNumbers,
          summation, {required_attribute("equation", std::string(), "as in \"ij,jk->ik\"")}),
  };
}

}  // namespace mlasim::operators::onnx
