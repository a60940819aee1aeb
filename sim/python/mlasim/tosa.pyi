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

# A symbol if any operand is one.
Tensor = TypeVar("Tensor", Array, Symbol, default=Array)

@overload
def abs(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The magnitude of each element."""
@overload
def abs(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The magnitude of each element."""

@overload
def add(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input1 + input2."""
@overload
def add(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input1 + input2."""

@overload
def apply_scale(value: ArrayLike | Tensor, multiplier: ArrayLike | Tensor, shift: ArrayLike | Tensor, rounding_mode: str | Enum, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """value x multiplier / 2^shift for each element, as an int32."""
@overload
def apply_scale(output: ResultTypes, value: ArrayLike | Tensor, multiplier: ArrayLike | Tensor, shift: ArrayLike | Tensor, rounding_mode: str | Enum, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """value x multiplier / 2^shift for each element, as an int32."""

@overload
def argmax(input: ArrayLike | Tensor, axis: SupportsIndex, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Where the greatest first lies along an axis, which goes."""
@overload
def argmax(output: ResultTypes, input: ArrayLike | Tensor, axis: SupportsIndex, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Where the greatest first lies along an axis, which goes."""

@overload
def arithmetic_right_shift(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, round: bool, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Shifts input1 right by input2 bits, keeping its sign."""
@overload
def arithmetic_right_shift(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, round: bool, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Shifts input1 right by input2 bits, keeping its sign."""

@overload
def avg_pool2d(input: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, output_zp: ArrayLike | Tensor, kernel: ArrayLike, stride: ArrayLike, pad: ArrayLike, acc_type: TypeLike, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The mean of each window of [N,H,W,C], leaving out padding."""
@overload
def avg_pool2d(output: ResultTypes, input: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, output_zp: ArrayLike | Tensor, kernel: ArrayLike, stride: ArrayLike, pad: ArrayLike, acc_type: TypeLike, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The mean of each window of [N,H,W,C], leaving out padding."""

@overload
def bitwise_and(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The bits that both have."""
@overload
def bitwise_and(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The bits that both have."""

@overload
def bitwise_not(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Flips every bit."""
@overload
def bitwise_not(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Flips every bit."""

@overload
def bitwise_or(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The bits that either has."""
@overload
def bitwise_or(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The bits that either has."""

@overload
def bitwise_xor(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The bits that just one has."""
@overload
def bitwise_xor(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The bits that just one has."""

@overload
def cast(input: ArrayLike | Tensor, *, input_unsigned: bool = False, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Each value in the result's type, which must be given."""
@overload
def cast(output: ResultTypes, input: ArrayLike | Tensor, *, input_unsigned: bool = False, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Each value in the result's type, which must be given."""

@overload
def cast_from_block_scaled(input_data: ArrayLike | Tensor, input_scale: ArrayLike | Tensor, block_size: str | Enum = 'BLOCK_SIZE_32', *, loc: object = None, ip: GraphBuilder | None = None, output_data: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Each element times its block's scale, as float32 or bfloat16."""
@overload
def cast_from_block_scaled(output_data: ResultTypes, input_data: ArrayLike | Tensor, input_scale: ArrayLike | Tensor, block_size: str | Enum = 'BLOCK_SIZE_32', *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Each element times its block's scale, as float32 or bfloat16."""

@overload
def cast_to_block_scaled(input_data: ArrayLike | Tensor, block_size: str | Enum = 'BLOCK_SIZE_32', *, loc: object = None, ip: GraphBuilder | None = None, output_data: ResultTypes = None, output_scale: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> tuple[Tensor, Tensor]:
    """Elements of the first result's type, which must be given, and a scale for each block."""
@overload
def cast_to_block_scaled(output_data: ResultTypes, output_scale: ResultTypes, input_data: ArrayLike | Tensor, block_size: str | Enum = 'BLOCK_SIZE_32', *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> tuple[Tensor, Tensor]:
    """Elements of the first result's type, which must be given, and a scale for each block."""

@overload
def ceil(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Rounds up to a whole number."""
@overload
def ceil(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Rounds up to a whole number."""

@overload
def clamp(input: ArrayLike | Tensor, min_val: SupportsFloat, max_val: SupportsFloat, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Holds each element between two bounds."""
@overload
def clamp(output: ResultTypes, input: ArrayLike | Tensor, min_val: SupportsFloat, max_val: SupportsFloat, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Holds each element between two bounds."""

@overload
def clz(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Counts the zeros above the highest set bit."""
@overload
def clz(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Counts the zeros above the highest set bit."""

def concat(input1: Sequence[ArrayLike | Tensor], axis: SupportsIndex, *, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Joins arrays along an axis."""

@overload
def cond_if(condition: ArrayLike | Tensor, input_list: Sequence[ArrayLike | Tensor] | None, then_graph: GraphLike, else_graph: GraphLike, *, loc: object = None, ip: GraphBuilder | None = None, output_list: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Any:
    """Runs one of two graphs on the operands, as a single bool says."""
@overload
def cond_if(output_list: ResultTypes, condition: ArrayLike | Tensor, input_list: Sequence[ArrayLike | Tensor] | None, then_graph: GraphLike, else_graph: GraphLike, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Any:
    """Runs one of two graphs on the operands, as a single bool says."""

def const(values: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A constant."""

@overload
def const_shape(values: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A constant list of extents, as int64."""
@overload
def const_shape(output: ResultTypes, values: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A constant list of extents, as int64."""

@overload
def conv2d(input: ArrayLike | Tensor, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, weight_zp: ArrayLike | Tensor, pad: ArrayLike, stride: ArrayLike, dilation: ArrayLike, acc_type: TypeLike, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves [N,H,W,C] with [outputs,rows,columns,C]."""
@overload
def conv2d(output: ResultTypes, input: ArrayLike | Tensor, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, weight_zp: ArrayLike | Tensor, pad: ArrayLike, stride: ArrayLike, dilation: ArrayLike, acc_type: TypeLike, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves [N,H,W,C] with [outputs,rows,columns,C]."""

@overload
def conv3d(input: ArrayLike | Tensor, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, weight_zp: ArrayLike | Tensor, pad: ArrayLike, stride: ArrayLike, dilation: ArrayLike, acc_type: TypeLike, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves [N,D,H,W,C] with [outputs,depths,rows,columns,C]."""
@overload
def conv3d(output: ResultTypes, input: ArrayLike | Tensor, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, weight_zp: ArrayLike | Tensor, pad: ArrayLike, stride: ArrayLike, dilation: ArrayLike, acc_type: TypeLike, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves [N,D,H,W,C] with [outputs,depths,rows,columns,C]."""

@overload
def cos(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The cosine, in radians."""
@overload
def cos(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The cosine, in radians."""

@overload
def custom(operator_name: str | Enum, domain_name: str | Enum = '', implementation_attrs: str | Enum = '', input_list: Sequence[ArrayLike | Tensor] | None = None, *, cycles: SupportsIndex | None = None, output_shape: ArrayLike | None = None, output_type: TypeLike = None, loc: object = None, ip: GraphBuilder | None = None, output_list: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Any:
    """Has the host run an operator that --custom has loaded."""
@overload
def custom(output_list: ResultTypes, operator_name: str | Enum, domain_name: str | Enum = '', implementation_attrs: str | Enum = '', input_list: Sequence[ArrayLike | Tensor] | None = None, *, cycles: SupportsIndex | None = None, output_shape: ArrayLike | None = None, output_type: TypeLike = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Any:
    """Has the host run an operator that --custom has loaded."""

@overload
def depthwise_conv2d(input: ArrayLike | Tensor, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, weight_zp: ArrayLike | Tensor, pad: ArrayLike, stride: ArrayLike, dilation: ArrayLike, acc_type: TypeLike, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves each channel of [N,H,W,C] with its M filters of [rows,columns,C,M]."""
@overload
def depthwise_conv2d(output: ResultTypes, input: ArrayLike | Tensor, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, weight_zp: ArrayLike | Tensor, pad: ArrayLike, stride: ArrayLike, dilation: ArrayLike, acc_type: TypeLike, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Convolves each channel of [N,H,W,C] with its M filters of [rows,columns,C,M]."""

def equal(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether input1 = input2."""

@overload
def erf(input: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The error function."""
@overload
def erf(output: ResultTypes, input: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The error function."""

@overload
def exp(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """e^x."""
@overload
def exp(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """e^x."""

@overload
def fft2d(input_real: ArrayLike | Tensor, input_imag: ArrayLike | Tensor, inverse: bool, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, output_real: ResultTypes = None, output_imag: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> tuple[Tensor, Tensor]:
    """The Fourier transform of complex [N,H,W], with no normalization."""
@overload
def fft2d(output_real: ResultTypes, output_imag: ResultTypes, input_real: ArrayLike | Tensor, input_imag: ArrayLike | Tensor, inverse: bool, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> tuple[Tensor, Tensor]:
    """The Fourier transform of complex [N,H,W], with no normalization."""

@overload
def floor(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Rounds down to a whole number."""
@overload
def floor(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Rounds down to a whole number."""

@overload
def gather(values: ArrayLike | Tensor, indices: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The rows of [N,K,C] that [N,W] indices name."""
@overload
def gather(output: ResultTypes, values: ArrayLike | Tensor, indices: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The rows of [N,K,C] that [N,W] indices name."""

@overload
def greater(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether input1 > input2."""
@overload
def greater(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether input1 > input2."""

@overload
def greater_equal(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether input1 >= input2."""
@overload
def greater_equal(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether input1 >= input2."""

@overload
def identity(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Its input."""
@overload
def identity(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Its input."""

@overload
def intdiv(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input1 / input2, rounded toward zero."""
@overload
def intdiv(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input1 / input2, rounded toward zero."""

@overload
def log(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The natural logarithm."""
@overload
def log(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The natural logarithm."""

@overload
def logical_and(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether both hold."""
@overload
def logical_and(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether both hold."""

@overload
def logical_left_shift(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Shifts input1 left by input2 bits."""
@overload
def logical_left_shift(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Shifts input1 left by input2 bits."""

@overload
def logical_not(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Negates each bool."""
@overload
def logical_not(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Negates each bool."""

@overload
def logical_or(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether either holds."""
@overload
def logical_or(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether either holds."""

@overload
def logical_right_shift(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Shifts input1 right by input2 bits, bringing in zeros."""
@overload
def logical_right_shift(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Shifts input1 right by input2 bits, bringing in zeros."""

@overload
def logical_xor(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether just one holds."""
@overload
def logical_xor(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether just one holds."""

@overload
def matmul(a: ArrayLike | Tensor, b: ArrayLike | Tensor, a_zp: ArrayLike | Tensor, b_zp: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Multiplies [N,H,C] by [N,C,W]. Either N may be 1."""
@overload
def matmul(output: ResultTypes, a: ArrayLike | Tensor, b: ArrayLike | Tensor, a_zp: ArrayLike | Tensor, b_zp: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Multiplies [N,H,C] by [N,C,W]. Either N may be 1."""

@overload
def matmul_t_block_scaled(a_data: ArrayLike | Tensor, a_scale: ArrayLike | Tensor, b_data: ArrayLike | Tensor, b_scale: ArrayLike | Tensor, block_size: str | Enum = 'BLOCK_SIZE_32', *, loc: object = None, ip: GraphBuilder | None = None, output_data: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Multiplies block-scaled [N,H,C] by [N,W,C], transposed."""
@overload
def matmul_t_block_scaled(output_data: ResultTypes, a_data: ArrayLike | Tensor, a_scale: ArrayLike | Tensor, b_data: ArrayLike | Tensor, b_scale: ArrayLike | Tensor, block_size: str | Enum = 'BLOCK_SIZE_32', *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Multiplies block-scaled [N,H,C] by [N,W,C], transposed."""

@overload
def max_pool2d(input: ArrayLike | Tensor, kernel: ArrayLike, stride: ArrayLike, pad: ArrayLike, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The greatest in each window of [N,H,W,C]."""
@overload
def max_pool2d(output: ResultTypes, input: ArrayLike | Tensor, kernel: ArrayLike, stride: ArrayLike, pad: ArrayLike, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The greatest in each window of [N,H,W,C]."""

@overload
def maximum(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The greater of each pair."""
@overload
def maximum(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The greater of each pair."""

@overload
def minimum(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The lesser of each pair."""
@overload
def minimum(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The lesser of each pair."""

@overload
def mul(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, shift: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input1 x input2. For int32, that over 2^shift, rounded."""
@overload
def mul(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, shift: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input1 x input2. For int32, that over 2^shift, rounded."""

@overload
def negate(input1: ArrayLike | Tensor, input1_zp: ArrayLike | Tensor, output_zp: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Changes each element's sign, about the zero points."""
@overload
def negate(output: ResultTypes, input1: ArrayLike | Tensor, input1_zp: ArrayLike | Tensor, output_zp: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Changes each element's sign, about the zero points."""

@overload
def pad(input1: ArrayLike | Tensor, padding: ArrayLike | Tensor, pad_const: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Puts so many of pad_const before and after each axis."""
@overload
def pad(output: ResultTypes, input1: ArrayLike | Tensor, padding: ArrayLike | Tensor, pad_const: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Puts so many of pad_const before and after each axis."""

@overload
def pow(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input1 to the power input2."""
@overload
def pow(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input1 to the power input2."""

@overload
def reciprocal(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / x."""
@overload
def reciprocal(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / x."""

def reduce_all(input: ArrayLike | Tensor, axis: SupportsIndex, *, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether all hold along an axis."""

def reduce_any(input: ArrayLike | Tensor, axis: SupportsIndex, *, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Whether any holds along an axis."""

def reduce_max(input: ArrayLike | Tensor, axis: SupportsIndex, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The greatest along an axis."""

def reduce_min(input: ArrayLike | Tensor, axis: SupportsIndex, *, nan_mode: str | Enum | None = None, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The least along an axis."""

def reduce_product(input: ArrayLike | Tensor, axis: SupportsIndex, *, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The product along an axis."""

def reduce_sum(input: ArrayLike | Tensor, axis: SupportsIndex, *, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The sum along an axis."""

@overload
def rescale(input: ArrayLike | Tensor, multiplier: ArrayLike | Tensor, shift: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, output_zp: ArrayLike | Tensor, scale32: bool, rounding_mode: str | Enum, per_channel: bool, input_unsigned: bool, output_unsigned: bool, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """(input - input_zp) x multiplier / 2^shift + output_zp, saturated."""
@overload
def rescale(output: ResultTypes, input: ArrayLike | Tensor, multiplier: ArrayLike | Tensor, shift: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, output_zp: ArrayLike | Tensor, scale32: bool, rounding_mode: str | Enum, per_channel: bool, input_unsigned: bool, output_unsigned: bool, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """(input - input_zp) x multiplier / 2^shift + output_zp, saturated."""

def reshape(input1: ArrayLike | Tensor, shape: ArrayLike | Tensor | None = None, *, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The same elements in another shape; with none, as a scalar."""

@overload
def resize(input: ArrayLike | Tensor, scale: ArrayLike | Tensor, offset: ArrayLike | Tensor, border: ArrayLike | Tensor, mode: str | Enum, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = (), run_mode: ModeLike = None) -> Tensor:
    """Resamples the rows and columns of [N,H,W,C]. Bilinear integers come out times the scales' numerators."""
@overload
def resize(output: ResultTypes, input: ArrayLike | Tensor, scale: ArrayLike | Tensor, offset: ArrayLike | Tensor, border: ArrayLike | Tensor, mode: str | Enum, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, constants: Sequence[str] = (), run_mode: ModeLike = None) -> Tensor:
    """Resamples the rows and columns of [N,H,W,C]. Bilinear integers come out times the scales' numerators."""

@overload
def reverse(input1: ArrayLike | Tensor, axis: SupportsIndex, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Reverses an axis."""
@overload
def reverse(output: ResultTypes, input1: ArrayLike | Tensor, axis: SupportsIndex, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Reverses an axis."""

@overload
def rfft2d(input_real: ArrayLike | Tensor, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, output_real: ResultTypes = None, output_imag: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> tuple[Tensor, Tensor]:
    """The first W / 2 + 1 columns of the Fourier transform of real [N,H,W]."""
@overload
def rfft2d(output_real: ResultTypes, output_imag: ResultTypes, input_real: ArrayLike | Tensor, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> tuple[Tensor, Tensor]:
    """The first W / 2 + 1 columns of the Fourier transform of real [N,H,W]."""

@overload
def rsqrt(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / sqrt(x)."""
@overload
def rsqrt(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / sqrt(x)."""

@overload
def scatter(values_in: ArrayLike | Tensor, indices: ArrayLike | Tensor, input: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, values_out: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """[N,K,C], with the rows that [N,W] indices name replaced by [N,W,C]."""
@overload
def scatter(values_out: ResultTypes, values_in: ArrayLike | Tensor, indices: ArrayLike | Tensor, input: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """[N,K,C], with the rows that [N,W] indices name replaced by [N,W,C]."""

@overload
def select(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, input3: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input2 where the bool input1 holds, and input3 elsewhere."""
@overload
def select(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, input3: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input2 where the bool input1 holds, and input3 elsewhere."""

@overload
def sigmoid(input: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / (1 + e^-x)."""
@overload
def sigmoid(output: ResultTypes, input: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """1 / (1 + e^-x)."""

@overload
def sin(input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The sine, in radians."""
@overload
def sin(output: ResultTypes, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The sine, in radians."""

@overload
def slice(input1: ArrayLike | Tensor, start: ArrayLike | Tensor, size: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A box of the input."""
@overload
def slice(output: ResultTypes, input1: ArrayLike | Tensor, start: ArrayLike | Tensor, size: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """A box of the input."""

@overload
def sub(input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input1 - input2."""
@overload
def sub(output: ResultTypes, input1: ArrayLike | Tensor, input2: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """input1 - input2."""

@overload
def table(input1: ArrayLike | Tensor, table: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Looks an int8 up among 256 entries, or interpolates an int16 among 513."""
@overload
def table(output: ResultTypes, input1: ArrayLike | Tensor, table: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Looks an int8 up among 256 entries, or interpolates an int16 among 513."""

@overload
def tanh(input: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The hyperbolic tangent."""
@overload
def tanh(output: ResultTypes, input: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The hyperbolic tangent."""

@overload
def tile(input1: ArrayLike | Tensor, multiples: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The whole input, so many times along each axis."""
@overload
def tile(output: ResultTypes, input1: ArrayLike | Tensor, multiples: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The whole input, so many times along each axis."""

@overload
def transpose(input1: ArrayLike | Tensor, perms: ArrayLike, *, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Reorders the axes."""
@overload
def transpose(output: ResultTypes, input1: ArrayLike | Tensor, perms: ArrayLike, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Reorders the axes."""

@overload
def transpose_conv2d(input: ArrayLike | Tensor, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, weight_zp: ArrayLike | Tensor, out_pad: ArrayLike, stride: ArrayLike, acc_type: TypeLike, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, output: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Spreads each pixel of [N,H,W,C] through [outputs,rows,columns,C]."""
@overload
def transpose_conv2d(output: ResultTypes, input: ArrayLike | Tensor, weight: ArrayLike | Tensor, bias: ArrayLike | Tensor, input_zp: ArrayLike | Tensor, weight_zp: ArrayLike | Tensor, out_pad: ArrayLike, stride: ArrayLike, acc_type: TypeLike, *, local_bound: bool | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Spreads each pixel of [N,H,W,C] through [outputs,rows,columns,C]."""

def variable(sym_name: str | Enum = '', var_shape: ArrayLike | None = None, type_: ResultTypes = None, *, initial_value: ArrayLike | Tensor | None = None, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """The value that a variable starts with: by default, zeros."""

@overload
def variable_read(name: str | Enum = '', *, state: ArrayLike | Tensor | None = None, loc: object = None, ip: GraphBuilder | None = None, output1: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """What a variable holds, which is a state of the graph."""
@overload
def variable_read(output1: ResultTypes = None, name: str | Enum = '', *, state: ArrayLike | Tensor | None = None, loc: object = None, ip: GraphBuilder | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """What a variable holds, which is a state of the graph."""

def variable_write(name: str | Enum, input1: ArrayLike | Tensor, *, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Tensor:
    """Its input, as a variable's next value."""

@overload
def while_loop(input_list: Sequence[ArrayLike | Tensor] | None, cond_graph: GraphLike, body_graph: GraphLike, *, loc: object = None, ip: GraphBuilder | None = None, output_list: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Any:
    """Replaces the operands by what a graph makes of them, while another says so."""
@overload
def while_loop(output_list: ResultTypes, input_list: Sequence[ArrayLike | Tensor] | None, cond_graph: GraphLike, body_graph: GraphLike, *, loc: object = None, ip: GraphBuilder | None = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Any:
    """Replaces the operands by what a graph makes of them, while another says so."""

def yield_(inputs: Sequence[ArrayLike | Tensor], *, loc: object = None, ip: GraphBuilder | None = None, results: ResultTypes = None, name: str | None = None, machine: MachineLike | None = None, mode: ModeLike = None, constants: Sequence[str] = ()) -> Any:
    """Its inputs, which are the results of a branch or a loop's body."""
