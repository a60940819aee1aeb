#pragma once

// The functions of the AFE layer that work out shapes and parameters, under the API's names. Each
// refuses arguments that mean nothing. sim/run/custom_library.hpp has init_custom_op().

#include <array>
#include <cstdint>
#include <optional>

#include "kernels/core/tensor.hpp"

namespace mlasim::afe {

/// The MLA's buffers, and their pixels or channel blocks, are multiples of this many bytes.
constexpr std::int64_t kAlignment = 16;

/// Samples, and the bytes of each.
using BufferShape = std::array<std::int64_t, 2>;

/// From [taps..., inputs, groups, outputs] to [taps..., inputs, groups x outputs]. With
/// `do_transpose` the last axis then comes first, which is the order of the MAC array.
Tensor prepare_weight_tensor(const Tensor& weight, bool do_transpose);

/// As Python's slices: a negative position counts from the back, and one outside is clamped.
struct StridedSlice {
  Shape begin;
  Shape end;
  Shape strides;

  bool operator==(const StridedSlice&) const = default;
};

/// With an entry for each axis of the input. Without `axes`, the lists are for the leading ones.
/// What they leave out is taken whole.
StridedSlice expand_strided_slice_indices_to_shape_length(const StridedSlice& slice,
                                                          const std::optional<Shape>& axes,
                                                          const Shape& input_shape);
/// An extent is 0 where the slice is empty.
Shape get_strided_slice_out_shape(const StridedSlice& slice, const std::optional<Shape>& axes,
                                  const Shape& input_shape);

/// A frame and its slices, both as [depth, height, width, channels].
struct Tiling {
  /// The frame starts with its batch. Axes that it lacks count as 1, and those that the slice lacks
  /// as whole. A slice is no larger than the frame.
  Tiling(const Shape& frame_shape, const Shape& slice_shape);

  Shape frame;
  Shape slice;
};

/// The bytes of one tile of these [depth, height, width, channels], with its padding.
std::int64_t tile_bytes(const Shape& tile, ElementType type, bool align_c16);
BufferShape calculate_tessellated_tensor_shape(const TensorInfo& tensor_type,
                                               const Shape& slice_shape, bool align_c16);

/// With the channels rounded up so that a pixel is a multiple of 16 bytes.
Shape get_channel_aligned_shape(const Shape& tensor_shape, int elem_size);
BufferShape get_mla_padded_2d_shape(const Shape& tensor_shape, int elem_size);

/// Whether stored values change between the two quantizations.
bool do_requantize(double in_scale, double out_scale, std::int32_t in_zp, std::int32_t out_zp);

}  // namespace mlasim::afe
