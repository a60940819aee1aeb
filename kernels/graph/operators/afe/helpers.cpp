#include "kernels/graph/operators/afe/helpers.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/rounding.hpp"
#include "kernels/graph/compose/shapes.hpp"
#include "kernels/graph/compose/topi.hpp"

namespace mlasim::afe {
namespace {

constexpr std::size_t kFrameAxes = 4;

/// The bytes of all the tiles that have the extents of `tile` along the axes before `axis`.
std::int64_t bytes_from(std::size_t axis, const Tiling& tiling, Shape tile, ElementType type,
                        bool align_c16) {
  if (axis == kFrameAxes) return tile_bytes(tile, type, align_c16);
  const std::int64_t full =
      tiling.frame[axis] / tiling.slice[axis] * bytes_from(axis + 1, tiling, tile, type, align_c16);
  tile[axis] = tiling.frame[axis] % tiling.slice[axis];
  return full + bytes_from(axis + 1, tiling, tile, type, align_c16);
}

}  // namespace

Tensor prepare_weight_tensor(const Tensor& weight, bool do_transpose) {
  Shape shape = weight.shape();
  require(shape.size() >= 4, "a weight of {} is not [taps..., inputs, groups, outputs]",
          to_string(shape));
  const std::int64_t outputs = shape.back() * shape[shape.size() - 2];
  shape.pop_back();
  shape.back() = outputs;
  if (!do_transpose) return weight.reshaped(shape);

  const std::int64_t terms = weight.size() / outputs;
  const int size = size_of(weight.type());
  std::vector<std::byte> bytes(weight.bytes().size());
  for (std::int64_t i = 0; i < weight.size(); ++i) {
    std::ranges::copy(weight.bytes().subspan(i * size, size),
                      &bytes[(i % outputs * terms + i / outputs) * size]);
  }
  std::ranges::rotate(shape, shape.end() - 1);
  return {weight.type(), shape, SharedBytes(std::move(bytes))};
}

StridedSlice expand_strided_slice_indices_to_shape_length(const StridedSlice& slice,
                                                          const std::optional<Shape>& axes,
                                                          const Shape& input_shape) {
  const std::int64_t rank = std::ssize(input_shape);
  const Shape along = axes.value_or(compose::counting(0, rank));
  require(std::max({slice.begin.size(), slice.end.size(), slice.strides.size()}) <= along.size(),
          "the slice has more entries than its {} axes", along.size());

  StridedSlice whole{Shape(rank), input_shape, Shape(rank, 1)};
  std::vector<bool> seen(rank);
  for (std::size_t i = 0; i < along.size(); ++i) {
    require(along[i] >= -rank && along[i] < rank, "axis {} is not one of {} axes", along[i], rank);
    const std::int64_t axis = (along[i] + rank) % rank;
    require(!seen[axis], "axis {} is listed twice", axis);
    seen[axis] = true;
    if (i < slice.strides.size()) whole.strides[axis] = slice.strides[i];
    const std::int64_t stride = whole.strides[axis];
    require(stride != 0 && stride >= -kMaxElements && stride <= kMaxElements,
            "a slice cannot have the stride {}", stride);
    if (stride < 0) {
      whole.begin[axis] = -1;
      whole.end[axis] = -input_shape[axis] - 1;
    }
    if (i < slice.begin.size()) whole.begin[axis] = slice.begin[i];
    if (i < slice.end.size()) whole.end[axis] = slice.end[i];
  }
  return whole;
}

Shape get_strided_slice_out_shape(const StridedSlice& slice, const std::optional<Shape>& axes,
                                  const Shape& input_shape) {
  const StridedSlice whole = expand_strided_slice_indices_to_shape_length(slice, axes, input_shape);
  Shape shape;
  for (std::size_t axis = 0; axis < input_shape.size(); ++axis) {
    shape.push_back(topi::get_length(whole.begin[axis], whole.end[axis], whole.strides[axis],
                                     input_shape[axis], false));
  }
  return shape;
}

Tiling::Tiling(const Shape& frame_shape, const Shape& slice_shape) : frame(kFrameAxes, 1) {
  validate(frame_shape);
  require(frame_shape.size() >= 2 && frame_shape.size() <= kFrameAxes + 1,
          "a frame has a batch and 1 to 4 more axes, unlike {}", to_string(frame_shape));
  require(slice_shape.size() <= kFrameAxes, "'slice_shape' is [H,W,C] or [D,H,W,C], not {}",
          to_string(slice_shape));
  std::copy_backward(frame_shape.begin() + 1, frame_shape.end(), frame.end());
  slice = frame;
  std::ranges::copy_backward(slice_shape, slice.end());
  for (std::size_t axis = 0; axis < kFrameAxes; ++axis) {
    require(slice[axis] >= 1, "'slice_shape' {} has an empty axis", to_string(slice_shape));
    slice[axis] = std::min(slice[axis], frame[axis]);
  }
}

std::int64_t tile_bytes(const Shape& tile, ElementType type, bool align_c16) {
  const std::int64_t channels = round_up(tile[3], align_c16 ? kAlignment : 1);
  return round_up(tile[0] * tile[1] * tile[2] * channels * size_of(type), kAlignment);
}

BufferShape calculate_tessellated_tensor_shape(const TensorInfo& tensor_type,
                                               const Shape& slice_shape, bool align_c16) {
  const Tiling tiling(tensor_type.shape, slice_shape);
  return {tensor_type.shape.front(),
          bytes_from(0, tiling, tiling.slice, tensor_type.type, align_c16)};
}

Shape get_channel_aligned_shape(const Shape& tensor_shape, int elem_size) {
  validate(tensor_shape);
  require(tensor_shape.size() >= 2, "the shape {} lacks a batch or channels",
          to_string(tensor_shape));
  require(elem_size > 0 && kAlignment % elem_size == 0, "an element cannot have {} bytes",
          elem_size);
  Shape shape = tensor_shape;
  shape.back() = round_up(shape.back(), kAlignment / elem_size);
  return shape;
}

BufferShape get_mla_padded_2d_shape(const Shape& tensor_shape, int elem_size) {
  const Shape aligned = get_channel_aligned_shape(tensor_shape, elem_size);
  return {aligned.front(), element_count(aligned) / aligned.front() * elem_size};
}

bool do_requantize(double in_scale, double out_scale, std::int32_t in_zp, std::int32_t out_zp) {
  return in_scale != out_scale || in_zp != out_zp;
}

}  // namespace mlasim::afe
