#pragma once

// The golden functions of the ONNX operators that are recipes. Their operands have been accepted by
// the operators' expansions, so they check nothing.

#include <optional>
#include <vector>

#include "kernels/golden/floats.hpp"
#include "kernels/golden/functions.hpp"
#include "kernels/graph/operators/onnx/geometry.hpp"

namespace mlasim::golden::onnx {

namespace rules = operators::onnx;

using Tensors = std::vector<Tensor>;
using Reals = std::vector<double>;

std::int64_t integer_of(const Call& call, std::string_view name);
/// The attribute `axis`, counted from the front of the first input.
std::int64_t axis_of(const Call& call);
/// By its position in the operator's row. Null if it is left out.
const Tensor* optional_input(const Call& call, std::size_t position);

/// `x` with its axis `from` moved to `to`. Neither is negative.
Tensor with_axis_moved(const Tensor& x, std::int64_t from, std::int64_t to);
/// The first input with its channels last, and the way back to the node's layout.
Tensor image_of(const Call& call);
Tensor laid_out(const Call& call, const Tensor& image);
Shape pixels_of(const Tensor& image);
/// `value` within the node's `min` and `max`.
double bounded(const Call& call, double value);

/// The weights of a convolution or a transposed one as [outputs, taps..., channels / groups].
Tensor filters_of(const Call& call, const Tensor& weights);
/// The sum of each window of a pool over `image`, whose elements are taken to be `values`.
Reals window_sums(const Call& call, const Tensor& image, const Reals& values, Working round);
/// Of the first result, with its channels last.
Shape pooled_shape(const Call& call);

std::vector<Definition> layer_definitions();
std::vector<Definition> ordering_definitions();
std::vector<Definition> quantized_definitions();

}  // namespace mlasim::golden::onnx
