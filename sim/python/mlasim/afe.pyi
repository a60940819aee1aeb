# Generated from the operator table: MLASIM_UPDATE_DOCS=1 pytest -k test_the_stubs_are_current
# fmt: off
# ruff: noqa
# mypy: disable-error-code="overload-cannot-match, overload-overlap"

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any, SupportsFloat, SupportsIndex, overload

from numpy.typing import ArrayLike
from typing_extensions import TypeVar

from mlasim.builder import GraphBuilder, GraphLike, Symbol
from mlasim.execution import ModeLike
from mlasim.machine import MachineLike
from mlasim.tensor_types import ResultTypes, TypeLike
from mlasim.tensors import Array
from mlasim._afe_helpers import *

# A symbol if any operand is one.
Tensor = TypeVar("Tensor", Array, Symbol, default=Array)

@overload
def argmax(data: ArrayLike | Tensor, *, axis: ArrayLike = (-1,), select_last_index: bool = False, exclude: bool = False, keepdims: bool = False, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The int32 position of the greatest along some axes."""
@overload
def argmax(attrs: object, data: ArrayLike | Tensor, *, axis: ArrayLike = (-1,), select_last_index: bool = False, exclude: bool = False, keepdims: bool = False, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The int32 position of the greatest along some axes."""

@overload
def avgpool(data: ArrayLike | Tensor, pad_value: SupportsFloat | None = None, output_type: TypeLike = None, requant: object = None, mode: ModeLike = ..., *, pool_size: ArrayLike | None = None, strides: ArrayLike = (1,), dilation: ArrayLike = (1,), padding: ArrayLike = (0,), ceil_mode: bool = False, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """The mean of each window, padding included."""
@overload
def avgpool(attrs: object, data: ArrayLike | Tensor, pad_value: SupportsFloat | None = None, output_type: TypeLike = None, requant: object = None, mode: ModeLike = ..., *, pool_size: ArrayLike | None = None, strides: ArrayLike = (1,), dilation: ArrayLike = (1,), padding: ArrayLike = (0,), ceil_mode: bool = False, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """The mean of each window, padding included."""

def batch_flatten(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Flattens all axes but the first."""

def batch_matmul(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, attrs: object = None, run_mode: ModeLike = ..., *, transpose_a: bool = False, transpose_b: bool = False, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """[...,M,K] by [...,K,N]. The leading axes broadcast."""

@overload
def bgr_rgb_conversion(data: ArrayLike | Tensor, *, conversion: str | Enum = 'BGR2RGB', attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Swaps the first and third channels."""
@overload
def bgr_rgb_conversion(attrs: object, data: ArrayLike | Tensor, *, conversion: str | Enum = 'BGR2RGB', output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Swaps the first and third channels."""

@overload
def broadcast_to(data: ArrayLike | Tensor, *, output_shape: ArrayLike | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Broadcasts as NumPy does."""
@overload
def broadcast_to(attrs: object, data: ArrayLike | Tensor, *, output_shape: ArrayLike | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Broadcasts as NumPy does."""

@overload
def cast(data: ArrayLike | Tensor, *, out_dtype: TypeLike = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """To another type. Floats truncate and saturate; integers wrap."""
@overload
def cast(attrs: object, data: ArrayLike | Tensor, *, out_dtype: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """To another type. Floats truncate and saturate; integers wrap."""

@overload
def chroma_upsample(data: ArrayLike | Tensor, *, yuv_sampling: str | Enum = 'NV12', frame_height: SupportsIndex | None = None, frame_width: SupportsIndex | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """From subsampled frames to [N,H,W,YUV], by repeating the chroma."""
@overload
def chroma_upsample(attrs: object, data: ArrayLike | Tensor, *, yuv_sampling: str | Enum = 'NV12', frame_height: SupportsIndex | None = None, frame_width: SupportsIndex | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """From subsampled frames to [N,H,W,YUV], by repeating the chroma."""

@overload
def clip(data: ArrayLike | Tensor, *, a_min: SupportsFloat | None = None, a_max: SupportsFloat | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Clamps to a range."""
@overload
def clip(attrs: object, data: ArrayLike | Tensor, *, a_min: SupportsFloat | None = None, a_max: SupportsFloat | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Clamps to a range."""

@overload
def concatenate(data_list: Sequence[ArrayLike | Tensor], run_mode: ModeLike = ..., *, axis: SupportsIndex = -1, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """Joins tensors, at the result's quantization."""
@overload
def concatenate(attrs: object, data_list: Sequence[ArrayLike | Tensor], run_mode: ModeLike = ..., *, axis: SupportsIndex = -1, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """Joins tensors, at the result's quantization."""

def constant(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A network's constant, unchanged."""

@overload
def conv_tensorflow(data: ArrayLike | Tensor, weight: ArrayLike | Tensor, *, stride: ArrayLike = (1,), dilation: ArrayLike = (1,), padding: ArrayLike = (0,), is_transposed: bool = False, output_padding: ArrayLike | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves floats, with no bias or activation."""
@overload
def conv_tensorflow(attrs: object, data: ArrayLike | Tensor, weight: ArrayLike | Tensor, *, stride: ArrayLike = (1,), dilation: ArrayLike = (1,), padding: ArrayLike = (0,), is_transposed: bool = False, output_padding: ArrayLike | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves floats, with no bias or activation."""

@overload
def depth_to_space(data: ArrayLike | Tensor, *, block_size: SupportsIndex = 2, mode: str | Enum = 'DCR', attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = (), run_mode: ModeLike = None) -> Tensor:
    """Spreads each pixel's channels over a block of pixels."""
@overload
def depth_to_space(attrs: object, data: ArrayLike | Tensor, *, block_size: SupportsIndex = 2, mode: str | Enum = 'DCR', output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = (), run_mode: ModeLike = None) -> Tensor:
    """Spreads each pixel's channels over a block of pixels."""

@overload
def detessellation(data: ArrayLike | Tensor, *, frame_shape: ArrayLike | None = None, frame_type: TypeLike = None, slice_shape: ArrayLike | None = None, align_c16: bool = False, cblock: bool = False, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Puts tiles back into frames."""
@overload
def detessellation(attrs: object, data: ArrayLike | Tensor, *, frame_shape: ArrayLike | None = None, frame_type: TypeLike = None, slice_shape: ArrayLike | None = None, align_c16: bool = False, cblock: bool = False, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Puts tiles back into frames."""

def divide(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """lhs / rhs."""

def elu(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x, or e^x - 1 below 0."""

def erf(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The error function."""

@overload
def ev_dequantize(data: ArrayLike | Tensor, *, output_type: TypeLike = None, scale: ArrayLike | None = None, zero_point: ArrayLike | None = None, channel_params: ArrayLike | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """(x - zero point) / scale."""
@overload
def ev_dequantize(attrs: object, data: ArrayLike | Tensor, *, output_type: TypeLike = None, scale: ArrayLike | None = None, zero_point: ArrayLike | None = None, channel_params: ArrayLike | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """(x - zero point) / scale."""

@overload
def ev_quantize(data: ArrayLike | Tensor, *, num_bits: SupportsIndex | None = None, rounding: str | Enum = 'ties-to-even', output_data_type: TypeLike = None, scale: ArrayLike | None = None, zero_point: ArrayLike | None = None, channel_params: ArrayLike | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x times scale, rounded, plus the zero point."""
@overload
def ev_quantize(attrs: object, data: ArrayLike | Tensor, *, num_bits: SupportsIndex | None = None, rounding: str | Enum = 'ties-to-even', output_data_type: TypeLike = None, scale: ArrayLike | None = None, zero_point: ArrayLike | None = None, channel_params: ArrayLike | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x times scale, rounded, plus the zero point."""

@overload
def ev_resize(data: ArrayLike | Tensor, *, target_height: SupportsIndex | None = None, target_width: SupportsIndex | None = None, keep_aspect: bool = False, deposit_location: str | Enum = 'center', method: str | Enum = 'linear', pad_value: SupportsFloat = 0.0, yuv_sampling: str | Enum | None = None, frame_height: SupportsIndex | None = None, frame_width: SupportsIndex | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Resizes images as OpenCV does, or letterboxes them."""
@overload
def ev_resize(attrs: object, data: ArrayLike | Tensor, *, target_height: SupportsIndex | None = None, target_width: SupportsIndex | None = None, keep_aspect: bool = False, deposit_location: str | Enum = 'center', method: str | Enum = 'linear', pad_value: SupportsFloat = 0.0, yuv_sampling: str | Enum | None = None, frame_height: SupportsIndex | None = None, frame_width: SupportsIndex | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Resizes images as OpenCV does, or letterboxes them."""

@overload
def ev_sigmoid(data: ArrayLike | Tensor, *, save_int16: bool = False, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / (1 + e^-x), of the real value."""
@overload
def ev_sigmoid(attrs: object, data: ArrayLike | Tensor, *, save_int16: bool = False, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / (1 + e^-x), of the real value."""

@overload
def execute_custom_op(input_dict: Mapping[str, ArrayLike | Tensor] = ..., *, func_name: str | Enum, custom_op_attrs: str | Enum = '', cycles: SupportsIndex | None = None, output_shape: ArrayLike | None = None, output_type: TypeLike = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Has the host run an operator that --custom has loaded."""
@overload
def execute_custom_op(attrs: object = None, input_dict: Mapping[str, ArrayLike | Tensor] = ..., *, func_name: str | Enum, custom_op_attrs: str | Enum = '', cycles: SupportsIndex | None = None, output_shape: ArrayLike | None = None, output_type: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Has the host run an operator that --custom has loaded."""

def exp(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """e^x."""

@overload
def expand_dims(data: ArrayLike | Tensor, *, axis: SupportsIndex = 0, num_newaxis: SupportsIndex = 1, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Adds axes of extent 1."""
@overload
def expand_dims(attrs: object, data: ArrayLike | Tensor, *, axis: SupportsIndex = 0, num_newaxis: SupportsIndex = 1, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Adds axes of extent 1."""

@overload
def external(input_dict: Mapping[str, ArrayLike | Tensor] = ..., *, name: str | Enum, attributes: str | Enum = '', cycles: SupportsIndex | None = None, output_shape: ArrayLike | None = None, output_type: TypeLike = None, attrs: object = None, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Any:
    """Has the host run an operator that --custom has loaded."""
@overload
def external(attrs: object = None, input_dict: Mapping[str, ArrayLike | Tensor] = ..., *, name: str | Enum, attributes: str | Enum = '', cycles: SupportsIndex | None = None, output_shape: ArrayLike | None = None, output_type: TypeLike = None, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Any:
    """Has the host run an operator that --custom has loaded."""

def float_add(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, axis: SupportsIndex | None = None, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """lhs + rhs."""

@overload
def float_convolution(data: ArrayLike | Tensor, mode: ModeLike = ..., *, stride: ArrayLike = (1,), dilation: ArrayLike = (1,), padding: ArrayLike = (0,), is_transposed: bool = False, output_padding: ArrayLike | None = None, activation: str | Enum = 'none', a_min: SupportsFloat | None = None, a_max: SupportsFloat | None = None, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves along 1 to 3 axes, with a weight as HWIGO or HWIO."""
@overload
def float_convolution(attrs: object, data: ArrayLike | Tensor, mode: ModeLike = ..., *, stride: ArrayLike = (1,), dilation: ArrayLike = (1,), padding: ArrayLike = (0,), is_transposed: bool = False, output_padding: ArrayLike | None = None, activation: str | Enum = 'none', a_min: SupportsFloat | None = None, a_max: SupportsFloat | None = None, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves along 1 to 3 axes, with a weight as HWIGO or HWIO."""

@overload
def full(fill_value: ArrayLike | Tensor, *, shape: ArrayLike | None = None, dtype: TypeLike = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """One value, everywhere."""
@overload
def full(attrs: object, fill_value: ArrayLike | Tensor, *, shape: ArrayLike | None = None, dtype: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """One value, everywhere."""

def gelu(x: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x (1 + erf(x / sqrt 2)) / 2."""

@overload
def gridsample(data: ArrayLike | Tensor, grid: ArrayLike | Tensor, *, method: str | Enum = 'bilinear', padding_mode: str | Enum = 'zeros', align_corners: bool = True, layout: str | Enum = 'NHWC', attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Samples images at the (x, y) of a grid, which run from -1 to 1."""
@overload
def gridsample(attrs: object, data: ArrayLike | Tensor, grid: ArrayLike | Tensor, *, method: str | Enum = 'bilinear', padding_mode: str | Enum = 'zeros', align_corners: bool = True, layout: str | Enum = 'NHWC', output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Samples images at the (x, y) of a grid, which run from -1 to 1."""

def hard_sigmoid(data: ArrayLike | Tensor, alpha: SupportsFloat = 0.2, beta: SupportsFloat = 0.5, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """alpha x + beta, clamped to [0, 1]."""

def hard_swish(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x clamp(x + 3, 0, 6) / 6."""

@overload
def image_resize2d(data: ArrayLike | Tensor, rounding: str | Enum | None = None, *, size: ArrayLike | None = None, method: str | Enum = 'linear', coordinate_transformation_mode: str | Enum = 'half_pixel', rounding_method: str | Enum = '', cubic_alpha: SupportsFloat = -0.5, cubic_exclude: SupportsIndex = 0, layout: str | Enum = 'NHWC', attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Resizes images as TVM does."""
@overload
def image_resize2d(attrs: object, data: ArrayLike | Tensor, rounding: str | Enum | None = None, *, size: ArrayLike | None = None, method: str | Enum = 'linear', coordinate_transformation_mode: str | Enum = 'half_pixel', rounding_method: str | Enum = '', cubic_alpha: SupportsFloat = -0.5, cubic_exclude: SupportsIndex = 0, layout: str | Enum = 'NHWC', output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Resizes images as TVM does."""

def instance_norm(data: ArrayLike | Tensor, mean: ArrayLike | Tensor, variance: ArrayLike | Tensor, attrs: object = None, *, epsilon: SupportsFloat = 1e-05, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """(x - mean) / sqrt(variance + epsilon), with those of each channel given."""

@overload
def layer_norm(data: ArrayLike | Tensor, run_mode: ModeLike = ..., *, axis: ArrayLike = (-1,), epsilon: SupportsFloat = 1e-05, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """(x - mean) / sqrt(variance + epsilon)."""
@overload
def layer_norm(attrs: object, data: ArrayLike | Tensor, run_mode: ModeLike = ..., *, axis: ArrayLike = (-1,), epsilon: SupportsFloat = 1e-05, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """(x - mean) / sqrt(variance + epsilon)."""

@overload
def layout_transform(data: ArrayLike | Tensor, *, src_layout: str | Enum = 'NHWC', dst_layout: str | Enum = 'NCHW', attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Changes a tensor's layout."""
@overload
def layout_transform(attrs: object, data: ArrayLike | Tensor, *, src_layout: str | Enum = 'NHWC', dst_layout: str | Enum = 'NCHW', output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Changes a tensor's layout."""

def leaky_relu(data: ArrayLike | Tensor, alpha: SupportsFloat = 0.01, *, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x, or alpha x below 0."""

def log(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The natural logarithm."""

def log10(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The logarithm to base 10."""

def log2(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The logarithm to base 2."""

@overload
def lrn(data: ArrayLike | Tensor, *, size: SupportsIndex = 5, axis: SupportsIndex = -1, bias: SupportsFloat = 2.0, alpha: SupportsFloat = 1e-05, beta: SupportsFloat = 0.75, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x / (bias + alpha x the mean square of nearby channels)^beta."""
@overload
def lrn(attrs: object, data: ArrayLike | Tensor, *, size: SupportsIndex = 5, axis: SupportsIndex = -1, bias: SupportsFloat = 2.0, alpha: SupportsFloat = 1e-05, beta: SupportsFloat = 0.75, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x / (bias + alpha x the mean square of nearby channels)^beta."""

@overload
def max_op(data: ArrayLike | Tensor, *, axis: ArrayLike | None = None, exclude: bool = False, keepdims: bool = False, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The greatest along some axes."""
@overload
def max_op(attrs: object, data: ArrayLike | Tensor, *, axis: ArrayLike | None = None, exclude: bool = False, keepdims: bool = False, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The greatest along some axes."""

def maximum(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The greater of the two."""

@overload
def maxpool(data: ArrayLike | Tensor, pad_value: SupportsFloat | None = None, requantization: object = None, mode: ModeLike = ..., *, pool_size: ArrayLike | None = None, strides: ArrayLike = (1,), dilation: ArrayLike = (1,), padding: ArrayLike = (0,), ceil_mode: bool = False, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """The greatest of each window."""
@overload
def maxpool(attrs: object, data: ArrayLike | Tensor, pad_value: SupportsFloat | None = None, requantization: object = None, mode: ModeLike = ..., *, pool_size: ArrayLike | None = None, strides: ArrayLike = (1,), dilation: ArrayLike = (1,), padding: ArrayLike = (0,), ceil_mode: bool = False, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """The greatest of each window."""

@overload
def mean(data: ArrayLike | Tensor, quantized: bool = False, *, axis: ArrayLike | None = None, exclude: bool = False, keepdims: bool = False, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The mean along some axes."""
@overload
def mean(attrs: object, data: ArrayLike | Tensor, quantized: bool = False, *, axis: ArrayLike | None = None, exclude: bool = False, keepdims: bool = False, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The mean along some axes."""

@overload
def min_op(data: ArrayLike | Tensor, *, axis: ArrayLike | None = None, exclude: bool = False, keepdims: bool = False, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The least along some axes."""
@overload
def min_op(attrs: object, data: ArrayLike | Tensor, *, axis: ArrayLike | None = None, exclude: bool = False, keepdims: bool = False, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The least along some axes."""

def minimum(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The lesser of the two."""

@overload
def ml_kernels_add_sub(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, use_jax: bool = False, *, op: str | Enum = 'add', lhs_scale: SupportsIndex | None = None, rhs_scale: SupportsIndex | None = None, activation: str | Enum = 'none', a_min: SupportsFloat | None = None, a_max: SupportsFloat | None = None, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Adds or subtracts, at a scale common to both."""
@overload
def ml_kernels_add_sub(attrs: object, lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, use_jax: bool = False, *, op: str | Enum = 'add', lhs_scale: SupportsIndex | None = None, rhs_scale: SupportsIndex | None = None, activation: str | Enum = 'none', a_min: SupportsFloat | None = None, a_max: SupportsFloat | None = None, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Adds or subtracts, at a scale common to both."""

@overload
def ml_kernels_multiply(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, mode: ModeLike = ..., *, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """Multiplies, and requantizes."""
@overload
def ml_kernels_multiply(attrs: object, lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, mode: ModeLike = ..., *, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """Multiplies, and requantizes."""

def multiply_tensorflow(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """lhs x rhs."""

@overload
def nms_maxpool(data: ArrayLike | Tensor, *, kernel: SupportsIndex = 3, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Keeps each value that is its window's greatest."""
@overload
def nms_maxpool(attrs: object, data: ArrayLike | Tensor, *, kernel: SupportsIndex = 3, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Keeps each value that is its window's greatest."""

@overload
def normalization(data: ArrayLike | Tensor, *, divisor: ArrayLike | None = None, mean: ArrayLike | None = None, std: ArrayLike | None = None, channel_params: ArrayLike | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """(x / divisor - mean) / std, in float32."""
@overload
def normalization(attrs: object, data: ArrayLike | Tensor, *, divisor: ArrayLike | None = None, mean: ArrayLike | None = None, std: ArrayLike | None = None, channel_params: ArrayLike | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """(x / divisor - mean) / std, in float32."""

def pack(data: Sequence[ArrayLike | Tensor], *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Lays tensors back to back, each in its padded 2-D shape."""

@overload
def pad(data: ArrayLike | Tensor, pad_value: ArrayLike | Tensor | None = None, *, pad_width: ArrayLike | None = None, pad_mode: str | Enum = 'constant', attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Pads with a stored value, or with a real 0."""
@overload
def pad(attrs: object, data: ArrayLike | Tensor, pad_value: ArrayLike | Tensor | None = None, *, pad_width: ArrayLike | None = None, pad_mode: str | Enum = 'constant', output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Pads with a stored value, or with a real 0."""

def placeholder(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A network's input, unchanged."""

def power(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """lhs to the power of rhs."""

def prelu(data: ArrayLike | Tensor, alpha: ArrayLike | Tensor, axis: SupportsIndex | None = None, zp: SupportsIndex = 0, *, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x, or alpha x below 0."""

@overload
def prod(data: ArrayLike | Tensor, *, axis: ArrayLike | None = None, exclude: bool = False, keepdims: bool = False, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The product along some axes."""
@overload
def prod(attrs: object, data: ArrayLike | Tensor, *, axis: ArrayLike | None = None, exclude: bool = False, keepdims: bool = False, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The product along some axes."""

@overload
def qnn_add(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, lhs_scale: SupportsFloat | None = None, lhs_zero_point: SupportsIndex | None = None, rhs_scale: SupportsFloat | None = None, rhs_zero_point: SupportsIndex | None = None, output_scale: SupportsFloat | None = None, output_zero_point: SupportsIndex | None = None, op: str | Enum = 'add', *, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Rounds each operand to the result's scale, and combines them."""
@overload
def qnn_add(attrs: object, lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, lhs_scale: SupportsFloat | None = None, lhs_zero_point: SupportsIndex | None = None, rhs_scale: SupportsFloat | None = None, rhs_zero_point: SupportsIndex | None = None, output_scale: SupportsFloat | None = None, output_zero_point: SupportsIndex | None = None, op: str | Enum = 'add', *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Rounds each operand to the result's scale, and combines them."""

@overload
def qnn_dequantize(data: ArrayLike | Tensor, input_scale: ArrayLike | Tensor | None = None, input_zero_point: ArrayLike | Tensor | None = None, *, axis: SupportsIndex = -1, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """(x - zero point) x scale, in float32."""
@overload
def qnn_dequantize(attrs: object, data: ArrayLike | Tensor, input_scale: ArrayLike | Tensor | None = None, input_zero_point: ArrayLike | Tensor | None = None, *, axis: SupportsIndex = -1, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """(x - zero point) x scale, in float32."""

@overload
def qnn_mul(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, lhs_scale: SupportsFloat | None = None, lhs_zero_point: SupportsIndex | None = None, rhs_scale: SupportsFloat | None = None, rhs_zero_point: SupportsIndex | None = None, output_scale: SupportsFloat | None = None, output_zero_point: SupportsIndex | None = None, *, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The product, rounded to the result's scale."""
@overload
def qnn_mul(attrs: object, lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, lhs_scale: SupportsFloat | None = None, lhs_zero_point: SupportsIndex | None = None, rhs_scale: SupportsFloat | None = None, rhs_zero_point: SupportsIndex | None = None, output_scale: SupportsFloat | None = None, output_zero_point: SupportsIndex | None = None, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The product, rounded to the result's scale."""

@overload
def qnn_quantize(data: ArrayLike | Tensor, output_scale: ArrayLike | Tensor | None = None, output_zero_point: ArrayLike | Tensor | None = None, *, axis: SupportsIndex = -1, out_dtype: TypeLike = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x / scale, with ties away, plus the zero point."""
@overload
def qnn_quantize(attrs: object, data: ArrayLike | Tensor, output_scale: ArrayLike | Tensor | None = None, output_zero_point: ArrayLike | Tensor | None = None, *, axis: SupportsIndex = -1, out_dtype: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x / scale, with ties away, plus the zero point."""

@overload
def quantized_convolution(data: ArrayLike | Tensor, mode: ModeLike = ..., *, input_zp: SupportsIndex | None = None, stride: ArrayLike = (1,), dilation: ArrayLike = (1,), padding: ArrayLike = (0,), is_transposed: bool = False, output_padding: ArrayLike | None = None, activation: str | Enum = 'none', a_min: SupportsFloat | None = None, a_max: SupportsFloat | None = None, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves integers, adds the bias, and requantizes."""
@overload
def quantized_convolution(attrs: object, data: ArrayLike | Tensor, mode: ModeLike = ..., *, input_zp: SupportsIndex | None = None, stride: ArrayLike = (1,), dilation: ArrayLike = (1,), padding: ArrayLike = (0,), is_transposed: bool = False, output_padding: ArrayLike | None = None, activation: str | Enum = 'none', a_min: SupportsFloat | None = None, a_max: SupportsFloat | None = None, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves integers, adds the bias, and requantizes."""

def quick_gelu(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x sigmoid(1.702 x)."""

def reciprocal(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / x."""

def relu(data: ArrayLike | Tensor, zp: SupportsIndex = 0, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x, or 0 below that."""

@overload
def reshape(data: ArrayLike | Tensor, *, newshape: ArrayLike = (-1,), attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The same elements in another shape."""
@overload
def reshape(attrs: object, data: ArrayLike | Tensor, *, newshape: ArrayLike = (-1,), output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The same elements in another shape."""

def reshape_from_mla_padded_2d_shape(tensor: ArrayLike | Tensor, data_shape: ArrayLike | None = None, tensor_type: TypeLike = None, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Reads a tensor back from its padded 2-D shape."""

def reshape_to_mla_padded_2d_shape(tensor: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """As int8 [samples, bytes], with each pixel padded to 16 bytes."""

def rms_norm(data: ArrayLike | Tensor, attrs: object = None, mode: ModeLike = ..., *, axis: ArrayLike = (-1,), epsilon: SupportsFloat = 1e-05, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """x / sqrt(mean square + epsilon)."""

def rsqrt(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 over the square root."""

def sigmoid(data: ArrayLike | Tensor, mode: ModeLike = ..., *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / (1 + e^-x)."""

@overload
def softmax(data: ArrayLike | Tensor, mode: ModeLike = ..., *, axis: SupportsIndex = -1, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """e^x, over its sum along an axis."""
@overload
def softmax(attrs: object, data: ArrayLike | Tensor, mode: ModeLike = ..., *, axis: SupportsIndex = -1, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """e^x, over its sum along an axis."""

def softplus(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """log(1 + e^x)."""

@overload
def split(data: ArrayLike | Tensor, *, indices_or_sections: ArrayLike = (1,), indices: ArrayLike | None = None, axis: SupportsIndex = 0, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> tuple[Tensor, ...]:
    """Cuts an axis into parts."""
@overload
def split(attrs: object, data: ArrayLike | Tensor, *, indices_or_sections: ArrayLike = (1,), indices: ArrayLike | None = None, axis: SupportsIndex = 0, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> tuple[Tensor, ...]:
    """Cuts an axis into parts."""

def sqrt(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The square root."""

@overload
def squeeze(data: ArrayLike | Tensor, *, axis: ArrayLike | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Drops axes of extent 1."""
@overload
def squeeze(attrs: object, data: ArrayLike | Tensor, *, axis: ArrayLike | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Drops axes of extent 1."""

@overload
def strided_slice(data: ArrayLike | Tensor, run_mode: ModeLike = ..., *, begin: ArrayLike = (), end: ArrayLike = (), strides: ArrayLike = (), axes: ArrayLike | None = None, slice_mode: str | Enum = 'end', attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """Slices as Python does."""
@overload
def strided_slice(attrs: object, data: ArrayLike | Tensor, run_mode: ModeLike = ..., *, begin: ArrayLike = (), end: ArrayLike = (), strides: ArrayLike = (), axes: ArrayLike | None = None, slice_mode: str | Enum = 'end', output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = ()) -> Tensor:
    """Slices as Python does."""

def subtract_tensorflow(lhs: ArrayLike | Tensor, rhs: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """lhs - rhs."""

@overload
def sum_op(data: ArrayLike | Tensor, *, axis: ArrayLike | None = None, exclude: bool = False, keepdims: bool = False, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The sum along some axes."""
@overload
def sum_op(attrs: object, data: ArrayLike | Tensor, *, axis: ArrayLike | None = None, exclude: bool = False, keepdims: bool = False, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The sum along some axes."""

def swish(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x sigmoid(x)."""

@overload
def take(data: ArrayLike | Tensor, indices: ArrayLike | Tensor, *, axis: SupportsIndex | None = None, batch_dims: SupportsIndex = 0, mode: str | Enum = 'clip', attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = (), run_mode: ModeLike = None) -> Tensor:
    """The elements at these indices along an axis."""
@overload
def take(attrs: object, data: ArrayLike | Tensor, indices: ArrayLike | Tensor, *, axis: SupportsIndex | None = None, batch_dims: SupportsIndex = 0, mode: str | Enum = 'clip', output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = (), run_mode: ModeLike = None) -> Tensor:
    """The elements at these indices along an axis."""

def tanh(data: ArrayLike | Tensor, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The hyperbolic tangent."""

@overload
def tessellation(data: ArrayLike | Tensor, *, slice_shape: ArrayLike | None = None, align_c16: bool = False, cblock: bool = False, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Cuts frames into tiles, as int8 [samples, bytes]."""
@overload
def tessellation(attrs: object, data: ArrayLike | Tensor, *, slice_shape: ArrayLike | None = None, align_c16: bool = False, cblock: bool = False, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Cuts frames into tiles, as int8 [samples, bytes]."""

@overload
def tile(data: ArrayLike | Tensor, *, reps: ArrayLike = (1,), attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Repeats the whole tensor."""
@overload
def tile(attrs: object, data: ArrayLike | Tensor, *, reps: ArrayLike = (1,), output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Repeats the whole tensor."""

@overload
def transpose(data: ArrayLike | Tensor, *, axes: ArrayLike | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Reorders the axes."""
@overload
def transpose(attrs: object, data: ArrayLike | Tensor, *, axes: ArrayLike | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Reorders the axes."""

@overload
def tuple_get_item(t: Sequence[ArrayLike | Tensor], *, index: SupportsIndex = 0, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """One of several tensors."""
@overload
def tuple_get_item(attrs: object, t: Sequence[ArrayLike | Tensor], *, index: SupportsIndex = 0, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """One of several tensors."""

@overload
def unpack(data: ArrayLike | Tensor, *, sizes: ArrayLike | None = None, tensor_types: str | Enum | None = None, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> list[Tensor]:
    """Undoes pack."""
@overload
def unpack(attrs: object, data: ArrayLike | Tensor, *, sizes: ArrayLike | None = None, tensor_types: str | Enum | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> list[Tensor]:
    """Undoes pack."""

@overload
def upsample(data: ArrayLike | Tensor, rounding: str | Enum | None = None, *, scale_h: SupportsFloat = 2.0, scale_w: SupportsFloat = 2.0, method: str | Enum = 'nearest_neighbor', align_corners: bool = False, layout: str | Enum = 'NHWC', attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Resizes images by a factor along each axis."""
@overload
def upsample(attrs: object, data: ArrayLike | Tensor, rounding: str | Enum | None = None, *, scale_h: SupportsFloat = 2.0, scale_w: SupportsFloat = 2.0, method: str | Enum = 'nearest_neighbor', align_corners: bool = False, layout: str | Enum = 'NHWC', output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Resizes images by a factor along each axis."""

def variance(data: ArrayLike | Tensor, mean: ArrayLike | Tensor, requant: object = None, requant_var: None = None, *, requant_mode: str | Enum = 'sima', rounding: str | Enum | None = None, sc_correction: ArrayLike | None = None, zp_correction: ArrayLike | None = None, shift: ArrayLike | None = None, out_dtype: TypeLike = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The mean of (x - mean)^2 over each channel's pixels."""

@overload
def yuv_rgb_conversion(data: ArrayLike | Tensor, *, conversion: str | Enum = 'YUV2RGB', std: str | Enum = 'BT601', full_range: bool = False, attrs: object = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Converts colours that run from 0 to 255."""
@overload
def yuv_rgb_conversion(attrs: object, data: ArrayLike | Tensor, *, conversion: str | Enum = 'YUV2RGB', std: str | Enum = 'BT601', full_range: bool = False, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Converts colours that run from 0 to 255."""
