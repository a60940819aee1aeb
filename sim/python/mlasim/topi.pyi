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
from mlasim._topi_helpers import *
from mlasim._topi_reducers import *

# A symbol if any operand is one.
Tensor = TypeVar("Tensor", Array, Symbol, default=Array)

def abs(x: ArrayLike | Tensor, name: str = 'T_abs', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The magnitude of x."""

def acos(x: ArrayLike | Tensor, name: str = 'T_acos', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The inverse cosine."""

def acosh(x: ArrayLike | Tensor, name: str = 'T_acosh', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The inverse hyperbolic cosine."""

def add(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_add', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A + B."""

def adv_index(data: ArrayLike | Tensor, indices: Sequence[ArrayLike | Tensor], name: str = 'advanced_index', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """NumPy's data[i, j, ...], with indices that broadcast."""

def all(data: ArrayLike | Tensor, axis: ArrayLike | None = None, keepdims: bool = False, atleast1d: bool = False, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether all are true, along axes."""

def any(data: ArrayLike | Tensor, axis: ArrayLike | None = None, keepdims: bool = False, atleast1d: bool = False, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether any is true, along axes."""

def arange(start: SupportsFloat, stop: SupportsFloat, step: SupportsFloat, dtype: TypeLike, name: str = 'T_arange', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Array:
    """Evenly spaced numbers."""

def argmax(data: ArrayLike | Tensor, axis: ArrayLike | None = None, keepdims: bool = False, atleast1d: bool = False, select_last_index: bool = False, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The row-major int32 position of the greatest, along axes."""

def argmin(data: ArrayLike | Tensor, axis: ArrayLike | None = None, keepdims: bool = False, atleast1d: bool = False, select_last_index: bool = False, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The row-major int32 position of the least, along axes."""

def asin(x: ArrayLike | Tensor, name: str = 'T_asin', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The inverse sine."""

def asinh(x: ArrayLike | Tensor, name: str = 'T_asinh', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The inverse hyperbolic sine."""

def atan(x: ArrayLike | Tensor, name: str = 'T_atan', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The inverse tangent."""

def atanh(x: ArrayLike | Tensor, name: str = 'T_atanh', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The inverse hyperbolic tangent."""

def auto_scheduler_layout_transform(src: ArrayLike | Tensor, src_layout: str | Enum, dst_layout: str | Enum, name: str = 'T_auto_scheduler_layout_trans', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Splits and permutes named axes."""

def batch_to_space_nd(data: ArrayLike | Tensor, block_shape: ArrayLike, crop_begin_list: ArrayLike, crop_end_list: ArrayLike, name: str = 'batch_to_space_nd', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Undoes space_to_batch_nd."""

def bitwise_and(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_bitwise_and', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The bits that A and B both have."""

def bitwise_not(x: ArrayLike | Tensor, name: str = 'T_bitwise_not', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Flips every bit."""

def bitwise_or(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_bitwise_or', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The bits that A or B has."""

def bitwise_xor(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_bitwise_xor', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The bits in which A and B differ."""

def broadcast_to(t: ArrayLike | Tensor, output_shape: ArrayLike, name: str = 'T_broadcast_to', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Broadcasts as NumPy does."""

def cast(x: ArrayLike | Tensor, type: TypeLike, name: str = 'T_cast', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Converts as C does: floats truncate, and integers wrap."""

def ceil(x: ArrayLike | Tensor, name: str = 'T_ceil', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Rounds up."""

def clip(x: ArrayLike | Tensor, a_min: SupportsFloat, a_max: SupportsFloat, name: str = 'T_clip', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """max(min(x, a_max), a_min)."""

def collapse_sum(data: ArrayLike | Tensor, target_shape: ArrayLike, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Sums along the axes that a broadcast would have stretched."""

def concatenate(inputs: Sequence[ArrayLike | Tensor], axis: SupportsIndex = 0, name: str = 'T_concat', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Joins tensors along an axis."""

def conv2d_hwcn(I: ArrayLike | Tensor, W: ArrayLike | Tensor, pad_h: SupportsIndex = 0, pad_w: SupportsIndex = 0, stride_h: SupportsIndex = 1, stride_w: SupportsIndex = 1, name: str = 'T_conv2d_hwcn', tag: str = 'conv2d_hwcn', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves [H,W,C,N] with [Y,X,C,O] into [H,W,O,N]."""

def conv2d_nchw(I: ArrayLike | Tensor, W: ArrayLike | Tensor, pad_h: SupportsIndex = 0, pad_w: SupportsIndex = 0, stride_h: SupportsIndex = 1, stride_w: SupportsIndex = 1, name: str = 'T_conv2d_nchw', tag: str = 'conv2d_nchw', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves [N,C,H,W] with [O,C,Y,X] into [N,O,H,W]."""

def cos(x: ArrayLike | Tensor, name: str = 'T_cos', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The cosine."""

def cosh(x: ArrayLike | Tensor, name: str = 'T_cosh', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The hyperbolic cosine."""

def depthwise_conv2d_nchw(I: ArrayLike | Tensor, W: ArrayLike | Tensor, pad_h: SupportsIndex = 0, pad_w: SupportsIndex = 0, stride_h: SupportsIndex = 1, stride_w: SupportsIndex = 1, name: str = 'T_depthwise_conv2d_nchw', tag: str = 'depthwise_conv2d_nchw', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves each channel of [N,C,H,W] with [C,M,Y,X] into [N,CM,H,W]."""

def depthwise_conv2d_nhwc(I: ArrayLike | Tensor, W: ArrayLike | Tensor, pad_h: SupportsIndex = 0, pad_w: SupportsIndex = 0, stride_h: SupportsIndex = 1, stride_w: SupportsIndex = 1, name: str = 'T_depthwise_conv2d_nhwc', tag: str = 'depthwise_conv2d_nhwc', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves each channel of [N,H,W,C] with [Y,X,C,M] into [N,H,W,CM]."""

def divide(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_divide', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A / B; integers round toward zero."""

def dyn_tile(x: ArrayLike | Tensor, new_shape: ArrayLike, rdim: SupportsIndex, name: str = 'T_tile', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Repeats the whole tensor until it fills a shape."""

def dynamic_strided_slice(x: ArrayLike | Tensor, begin: ArrayLike | Tensor, end: ArrayLike | Tensor, strides: ArrayLike | Tensor, assume_inbound: bool = True, name: str = 'T_dynamic_strided_slice', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Slices the leading axes, by tensors or attributes."""

def dynamic_strided_slice_with_axes(x: ArrayLike | Tensor, begin: ArrayLike, end: ArrayLike, strides: ArrayLike, axes: ArrayLike, assume_inbound: bool = True, name: str = 'T_dynamic_strided_slice_with_axes', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Slices the given axes."""

def einsum(subscripts_str: str | Enum, inputs: Sequence[ArrayLike | Tensor], name: str = 'T_einsum', tag: str = 'einsum', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Einstein's summation, as in NumPy."""

def elemwise_sum(xs: Sequence[ArrayLike | Tensor], name: str = 'T_elemwise_sum', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Adds tensors of one shape, from left to right."""

def equal(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_equal', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether A = B."""

def erf(x: ArrayLike | Tensor, name: str = 'T_erf', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The error function."""

def exp(x: ArrayLike | Tensor, name: str = 'T_exp', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """e^x."""

def expand_dims(x: ArrayLike | Tensor, axis: SupportsIndex, num_newaxis: SupportsIndex = 1, name: str = 'T_expand_dims', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Inserts axes of extent 1."""

def fast_erf(x: ArrayLike | Tensor, name: str = 'T_fast_erf', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """fast_erf_float32 or fast_erf_float16 of those types, and erf of any other."""

def fast_erf_float16(data: ArrayLike | Tensor, name: str = 'T_fast_erf_float16', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """erf as a ratio of polynomials, each step rounded to float16."""

def fast_erf_float32(data: ArrayLike | Tensor, name: str = 'T_fast_erf_float32', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """erf as a ratio of polynomials."""

def fast_exp(x: ArrayLike | Tensor, name: str = 'T_fast_exp', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """fast_exp_float32 of a float32, and exp of any other."""

def fast_exp_float32(_x: ArrayLike | Tensor, name: str = 'T_fast_exp_float32', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """e^x as a power of two times a polynomial."""

def fast_tanh(x: ArrayLike | Tensor, name: str = 'T_fast_tanh', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """fast_tanh_float of a float32, and tanh of any other."""

def fast_tanh_float(in_: ArrayLike | Tensor, name: str = 'T_fast_tanh_float', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """tanh as a ratio of polynomials, in the input's type."""

def floor(x: ArrayLike | Tensor, name: str = 'T_floor', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Rounds down."""

def floor_divide(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_floor_divide', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A / B, rounded down."""

def floor_mod(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_floor_mod', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A - floor_divide(A, B) x B."""

def full(shape: ArrayLike, dtype: TypeLike, fill_value: SupportsFloat, name: str = 'T_full', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Array:
    """A tensor of one value."""

def full_like(x: ArrayLike | Tensor, fill_value: SupportsFloat, name: str = 'T_full_like', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A tensor of one value, with the type and shape of x."""

def gather(data: ArrayLike | Tensor, axis: SupportsIndex, indices: ArrayLike | Tensor, name: str = 'T_gather', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Each element's coordinate along one axis comes from the indices."""

def gather_nd(data: ArrayLike | Tensor, indices: ArrayLike | Tensor, batch_dims: SupportsIndex = 0, name: str = 'T_gather_nd', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The slices at the coordinates along the indices' first axis."""

def greater(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_greater', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether A > B."""

def greater_equal(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_greater_equal', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether A >= B."""

def group_conv2d_ngchw(I: ArrayLike | Tensor, W: ArrayLike | Tensor, pad_h: SupportsIndex = 0, pad_w: SupportsIndex = 0, stride_h: SupportsIndex = 1, stride_w: SupportsIndex = 1, name: str = 'T_group_conv2d_ngchw', tag: str = 'group_conv2d', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves each group of [N,G,C,H,W] with [G,C,O,Y,X] into [N,G,O,H,W]."""

def identity(x: ArrayLike | Tensor, name: str = 'T_identity', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x."""

def isfinite(x: ArrayLike | Tensor, name: str = 'T_isfinite', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether x is neither infinite nor NaN."""

def isinf(x: ArrayLike | Tensor, name: str = 'T_isinf', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether x is infinite."""

def isnan(x: ArrayLike | Tensor, name: str = 'T_isnan', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether x is NaN."""

def layout_transform(src: ArrayLike | Tensor, src_layout: str | Enum, dst_layout: str | Enum, schedule_rule: str | Enum = 'None', name: str = 'T_layout_trans', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Changes layout; zeros fill a last block."""

def leaky_relu(t: ArrayLike | Tensor, alpha: SupportsFloat = 0.1, name: str = 'T_leaky_relu', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """t where it is positive, and alpha x t elsewhere."""

def left_shift(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_left_shift', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A shifted left by B bits."""

def less(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_less', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether A < B."""

def less_equal(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_less_equal', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether A <= B."""

def log(x: ArrayLike | Tensor, name: str = 'T_log', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The natural logarithm."""

def log10(x: ArrayLike | Tensor, name: str = 'T_log10', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The logarithm to base 10."""

def log2(x: ArrayLike | Tensor, name: str = 'T_log2', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The logarithm to base 2."""

def log_add_exp(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_log_add_exp', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """log(e^A + e^B)."""

def logical_and(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_logical_and', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A and B."""

def logical_not(x: ArrayLike | Tensor, name: str = 'T_logical_not', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Not x."""

def logical_or(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_logical_or', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A or B."""

def logical_xor(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_logical_xor', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A or B, but not both."""

def matmul(A: ArrayLike | Tensor, B: ArrayLike | Tensor, trans_a: bool = False, trans_b: bool = False, name: str = 'T_matmul', tag: str = 'matmul', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The product of two matrices."""

def matrix_set_diag(input: ArrayLike | Tensor, diagonal: ArrayLike | Tensor, k1: SupportsIndex, k2: SupportsIndex, super_diag_right_align: bool, sub_diag_right_align: bool, name: str = 'T_matrix_set_diag', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Replaces a band of diagonals, given from the highest down."""

def max(data: ArrayLike | Tensor, axis: ArrayLike | None = None, keepdims: bool = False, atleast1d: bool = False, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The greatest along axes."""

def maximum(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_maximum', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The greater of A and B."""

def meshgrid(inputs: Sequence[ArrayLike | Tensor], indexing: str | Enum, name: str = 'T_meshgrid', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> list[Tensor]:
    """Each list, spread over the grid that all of them span."""

def meta_schedule_layout_transform(src: ArrayLike | Tensor, index_map: str | Callable[..., Any], name: str = 'T_meta_schedule_layout_trans', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Moves each element where a map sends it."""

def min(data: ArrayLike | Tensor, axis: ArrayLike | None = None, keepdims: bool = False, atleast1d: bool = False, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The least along axes."""

def minimum(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_minimum', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The lesser of A and B."""

def mod(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_mod', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The exact remainder of A / B, with A's sign."""

def multiply(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_multiply', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A x B."""

def negative(x: ArrayLike | Tensor, name: str = 'T_negative', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """-x."""

def nll_loss(predictions: ArrayLike | Tensor, targets: ArrayLike | Tensor, weights: ArrayLike | Tensor, reduction: str | Enum = 'mean', ignore_index: SupportsIndex = -100, name: str = 'nll_loss', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """-weight x prediction of each target class, along axis 1."""

def not_equal(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_not_equal', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether A differs from B."""

def one_hot(indices: ArrayLike | Tensor, on_value: SupportsFloat, off_value: SupportsFloat, depth: SupportsIndex, axis: SupportsIndex, dtype: TypeLike, oshape: ArrayLike = (), name: str = 'T_one_hot', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Marks each index's position along a new axis."""

def pad(t: ArrayLike | Tensor, pad_before: ArrayLike, pad_after: ArrayLike = (), pad_value: SupportsFloat | None = None, name: str = 'T_pad', tag: str = 'elemwise', pad_mode: str | Enum = 'constant', dyn_output_shape: ArrayLike | None = None, *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Pads the leading axes; a negative margin crops."""

def power(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_power', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A to the power of B."""

def prelu(x: ArrayLike | Tensor, slope: ArrayLike | Tensor, axis: SupportsIndex = 1, name: str = 'T_prelu', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x where it is positive, and its channel's slope times x elsewhere."""

def prod(data: ArrayLike | Tensor, axis: ArrayLike | None = None, keepdims: bool = False, atleast1d: bool = False, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The product along axes."""

def reinterpret(x: ArrayLike | Tensor, type: TypeLike, name: str = 'tensor', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The same bits, as another type of the same size."""

def relu(t: ArrayLike | Tensor, threshold: SupportsFloat = 0.0, name: str = 'T_relu', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """max(t, threshold)."""

def repeat(x: ArrayLike | Tensor, repeats: SupportsIndex, axis: SupportsIndex, name: str = 'T_repeat', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Repeats each element along an axis."""

def reshape(x: ArrayLike | Tensor, newshape: ArrayLike, name: str = 'T_reshape', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The same elements in another shape."""

def reverse_sequence(x: ArrayLike | Tensor, seq_lengths: ArrayLike | Tensor | None = None, seq_axis: SupportsIndex = 1, batch_axis: SupportsIndex = 0, name: str = 'T_reverse_sequence', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Reverses the first elements of each sequence, or all."""

def right_shift(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_right_shift', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A / 2^B, rounded down."""

def round(x: ArrayLike | Tensor, name: str = 'T_round', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Rounds to nearest, ties to even."""

def rsqrt(x: ArrayLike | Tensor, name: str = 'tensor', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / sqrt(x)."""

def sequence_mask(data: ArrayLike | Tensor, valid_length: ArrayLike | Tensor, mask_value: SupportsFloat, axis: SupportsIndex, name: str = 'T_sequence_mask', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Replaces what lies past each sequence's length."""

def shape(src: ArrayLike | Tensor, dtype: TypeLike, name: str = 'T_shape', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The extents of a tensor."""

def sigmoid(x: ArrayLike | Tensor, name: str = 'T_sigmoid', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / (1 + e^-x)."""

def sign(x: ArrayLike | Tensor, name: str = 'T_sign', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """-1, 0 or 1; 0 for NaN."""

def sin(x: ArrayLike | Tensor, name: str = 'T_sin', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The sine."""

def sinh(x: ArrayLike | Tensor, name: str = 'T_sinh', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The hyperbolic sine."""

def sliding_window(x: ArrayLike | Tensor, axis: SupportsIndex, window_shape: ArrayLike, strides: ArrayLike, name: str = 'T_sliding_window', tag: str = '', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The window at each position; its axes come last."""

def space_to_batch_nd(data: ArrayLike | Tensor, block_shape: ArrayLike, pad_before: ArrayLike, pad_after: ArrayLike, pad_value: SupportsFloat | None = None, name: str = 'space_to_batch_nd', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Makes a sample of each position within a block."""

def sparse_to_dense(sparse_indices: ArrayLike | Tensor, output_shape: ArrayLike, sparse_values: ArrayLike | Tensor, default_value: SupportsFloat, name: str = 'T_sparse_to_dense', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Places values at coordinates; the last of equal ones wins."""

def split_indices_array(x: ArrayLike | Tensor, split_indices: ArrayLike, axis: SupportsIndex, name: str = 'T_split', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> list[Tensor]:
    """Cuts a tensor at given positions."""

def split_n_sections(x: ArrayLike | Tensor, num_sections: SupportsIndex, axis: SupportsIndex, name: str = 'T_split_sections', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> list[Tensor]:
    """Cuts a tensor into equal parts; the last may be smaller."""

def sqrt(x: ArrayLike | Tensor, name: str = 'T_sqrt', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The square root."""

def squeeze(x: ArrayLike | Tensor, opt_axes: ArrayLike | None = None, atleast1d: bool = False, name: str = 'T_squeeze', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Removes those of the given axes whose extent is 1."""

def stack(inputs: Sequence[ArrayLike | Tensor], axis: SupportsIndex = 0, name: str = 'T_stack', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Joins tensors along a new axis."""

def strided_slice(x: ArrayLike | Tensor, begin: ArrayLike, end: ArrayLike, strides: ArrayLike, slice_mode: str | Enum = 'end', name: str = 'T_strided_slice', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Slices the leading axes, as Python does."""

def strided_slice_with_axes(x: ArrayLike | Tensor, begin: ArrayLike, end: ArrayLike, strides: ArrayLike, axes: ArrayLike, slice_mode: str | Enum = 'end', name: str = 'T_strided_slice_with_axes', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Slices the given axes, as Python does."""

def subtract(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_subtract', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A - B."""

def sum(data: ArrayLike | Tensor, axis: ArrayLike | None = None, keepdims: bool = False, atleast1d: bool = False, *, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The sum along axes."""

@overload
def take(a: ArrayLike | Tensor, indices: ArrayLike | Tensor, batch_dims: SupportsIndex = 0, mode: str | Enum = 'fast', name: str = 'T_take', tag: str = 'injective', *, axis: SupportsIndex | None = None, output: ResultTypes = None, machine: MachineLike | None = None, constants: Sequence[str] = (), run_mode: ModeLike = None) -> Tensor:
    """The slices at these indices along an axis."""
@overload
def take(a: ArrayLike | Tensor, indices: ArrayLike | Tensor, batch_dims: SupportsIndex = 0, axis: SupportsIndex | None = None, mode: str | Enum = 'fast', name: str = 'T_take', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, constants: Sequence[str] = (), run_mode: ModeLike = None) -> Tensor:
    """The slices at these indices along an axis."""

def tan(x: ArrayLike | Tensor, name: str = 'T_tan', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The tangent."""

def tanh(x: ArrayLike | Tensor, name: str = 'T_tanh', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The hyperbolic tangent."""

def tensor_size(src: ArrayLike | Tensor, dtype: TypeLike, name: str = 'tensor_size', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The number of a tensor's elements."""

@overload
def tensordot(A: ArrayLike | Tensor, B: ArrayLike | Tensor, A_axes: ArrayLike | None = None, B_axes: ArrayLike | None = None, name: str = 'T_tensordot', tag: str = 'matmul', *, axes: SupportsIndex = 2, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Sums products along pairs of axes."""
@overload
def tensordot(A: ArrayLike | Tensor, B: ArrayLike | Tensor, axes: SupportsIndex = 2, name: str = 'T_tensordot', tag: str = 'matmul', *, A_axes: ArrayLike | None = None, B_axes: ArrayLike | None = None, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Sums products along pairs of axes."""

def tile(x: ArrayLike | Tensor, reps: ArrayLike, name: str = 'T_tile', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Repeats the whole tensor, as NumPy does."""

def transpose(x: ArrayLike | Tensor, opt_axes: ArrayLike | None = None, name: str = 'T_transpose', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Permutes the axes."""

def trunc(x: ArrayLike | Tensor, name: str = 'T_trunc', tag: str = 'elemwise', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Rounds toward zero."""

def trunc_divide(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_trunc_divide', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A / B, rounded toward zero."""

def trunc_mod(A: ArrayLike | Tensor, B: ArrayLike | Tensor, name: str = 'T_trunc_mod', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A - trunc_divide(A, B) x B."""

def unravel_index(x: ArrayLike | Tensor, shape: ArrayLike | Tensor, name: str = 'T_unravel', tag: str = 'injective', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The coordinates of row-major positions, along a new axis 0."""

def where(condition: ArrayLike | Tensor, x: ArrayLike | Tensor, y: ArrayLike | Tensor, name: str = 'T_where', tag: str = 'broadcast', *, output: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """x where the condition is not 0, and y elsewhere."""
