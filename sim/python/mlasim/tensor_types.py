"""Types that a dtype cannot state: a shape, a quantization, int48 and mxint8."""

import enum
import functools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from mlasim import _core
from mlasim._values import integer, integers, numbers
from mlasim.errors import InputError
from mlasim.tensors import Array, TensorInfo

_MLIR_TENSOR = re.compile(r"tensor<((?:(?:\d+|\?|\*)x)*)(\w+)>")


class TensorType(NamedTuple):
    """What is said of a tensor. An operator works out the rest. `tensor_type` makes one."""

    type: str | None = None
    shape: tuple[int, ...] | None = None
    scales: tuple[float, ...] = ()
    zero_points: tuple[int, ...] = ()
    axis: int = 0


TypeLike: TypeAlias = TensorType | TensorInfo | DTypeLike | enum.Enum | None
ResultTypes: TypeAlias = TypeLike | Sequence[TypeLike]


def tensor_type(
    type: TypeLike = None,
    shape: Sequence[int] | None = None,
    *,
    scale: ArrayLike | None = None,
    zero_point: ArrayLike = 0,
    axis: int | None = None,
) -> TensorType:
    """A type, with a shape and a quantization if they are given: real = scale x (stored - zero).

    `type` is a dtype, or text such as "bf16", "int8[1,4]:0.5:-3" or "tensor<1x4xi8>". Several
    scales lie along `axis`, which may be left out if only one axis has that many elements.
    """
    said = as_type(type)
    if shape is not None:
        said = said._replace(shape=integers("shape", shape))
    if scale is None:
        if np.any(zero_point):
            raise InputError("a zero point needs a scale")
        return said
    return _quantized(said, numbers("scale", scale), integers("zero_point", zero_point), axis)


def _quantized(
    said: TensorType, scales: tuple[float, ...], zero_points: tuple[int, ...], axis: int | None
) -> TensorType:
    shape = said.shape or ()
    if len(scales) <= 1:
        axis = 0
    elif axis is None:
        if shape.count(len(scales)) != 1:
            raise InputError(f"{len(scales)} scales need an axis to lie along")
        axis = shape.index(len(scales))
    axis = integer("axis", axis)
    return said._replace(
        scales=scales, zero_points=zero_points, axis=axis + len(shape) * (axis < 0)
    )


def as_type(value: Any) -> TensorType:
    """Of whatever may stand for a type."""
    if isinstance(value, TensorType):
        return value
    if value is None:
        return TensorType()
    if isinstance(value, str | np.dtype | type):
        return _named_type(value)
    if isinstance(value, enum.Enum):
        return _named_type(value.name)
    if isinstance(value, TensorInfo):
        return TensorType(value.type, value.shape, value.scales, value.zero_points, value.axis)
    if hasattr(value, "scalar") and hasattr(value, "shape"):  # As AFE's TensorType has them.
        return tensor_type(value.scalar, value.shape)
    return _named_type(str(value))  # MLIR's and TVM's types print as their names.


@functools.lru_cache(maxsize=1024)
def _named_type(name: Any) -> TensorType:
    if not isinstance(name, str):
        return TensorType(_core.element_type(name))
    if match := _MLIR_TENSOR.fullmatch(name):
        extents = match[1].split("x")[:-1]
        is_static = all(extent.isdigit() for extent in extents)
        return tensor_type(match[2], [int(extent) for extent in extents] if is_static else None)
    element, shape, scales, zero_points, axis = _core.parse_type(name)
    said = TensorType(element, None if shape is None else tuple(shape))
    return _quantized(said, tuple(scales), tuple(zero_points), axis)


class TypedArray(np.ndarray[Any, Any]):
    """An array that knows its quantization, or a type that NumPy lacks. `typed` makes one.

    A slice or a reshape keeps one scale, and only a copy several. Arithmetic gives plain arrays.
    """

    encoding = TensorType()
    """Its type and quantization, without a shape."""

    @property
    def scale(self) -> float | tuple[float, ...] | None:
        """One, one for each channel, or None if it is not quantized."""
        scales = self.encoding.scales
        return scales[0] if len(scales) == 1 else scales or None

    @property
    def zero_point(self) -> int | tuple[int, ...]:
        """One, or one for each channel."""
        zero_points = self.encoding.zero_points
        return zero_points[0] if len(zero_points) == 1 else zero_points or 0

    def dequantized(self) -> Array:
        """Its real values, in float32."""
        _, _, scales, zero_points, axis = self.encoding
        return TensorInfo("", "", self.dtype, self.shape, scales, zero_points, axis).dequantize(
            self
        )

    def __array_finalize__(self, source: Any) -> None:
        if not isinstance(source, TypedArray) or source.dtype != self.dtype:
            return
        # Nothing here tells whether channels moved: a transpose's axes are permuted only later, and
        # a shuffle has its source's shape and strides.
        if len(source.encoding.scales) <= 1:
            self.encoding = source.encoding

    def copy(self, order: Any = "C") -> Self:
        """With all its scales."""
        return self.of(np.asarray(self).copy(order), self.encoding)

    def __copy__(self) -> Self:
        return self.copy("K")

    def __deepcopy__(self, memo: Any, /) -> Self:
        return self.copy("K")

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain[()] if return_scalar else plain

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return self.of, (np.asarray(self), self.encoding)

    @classmethod
    def of(cls, array: Array, encoding: TensorType) -> Self:
        """A view of `array`, which must have the dtype of `encoding`."""
        view = array.view(cls)
        view.encoding = encoding
        return view


def typed(
    array: ArrayLike,
    type: TypeLike = None,
    *,
    scale: ArrayLike | None = None,
    zero_point: ArrayLike = 0,
    axis: int | None = None,
) -> TypedArray:
    """Stored values, with their type and quantization as `tensor_type` takes them.

    Values of another type are converted: integers must fit, and floats are rounded to a float.
    """
    values = np.asarray(array)
    said = as_type(type)
    if said.shape not in (None, values.shape):
        raise InputError(f"the array's shape is {values.shape}, not {said.shape}")
    element = said.type or type_of(array).type
    said = tensor_type(said, values.shape, scale=scale, zero_point=zero_point, axis=axis)
    count = len(said.scales)
    if count > 1 and (said.axis < 0 or values.shape[said.axis : said.axis + 1] != (count,)):
        raise InputError(f"{count} scales do not lie along axis {said.axis} of {values.shape}")
    if len(said.zero_points) > max(count, 1) or 1 < len(said.zero_points) < count:
        raise InputError(f"{count} scales cannot have {len(said.zero_points)} zero points")
    encoding = said._replace(type=element, shape=None)
    return TypedArray.of(_core.as_element_type(values, element), encoding)


def type_of(array: ArrayLike) -> TensorType:
    """The type, shape and quantization of an array."""
    values = np.asarray(array)
    encoding = array.encoding if isinstance(array, TypedArray) else TensorType()
    return encoding._replace(
        type=encoding.type or _named_type(values.dtype).type, shape=values.shape
    )


def encoding_of(info: TensorInfo) -> TensorType | None:
    """What an array of this tensor cannot tell by its dtype, if anything."""
    is_plain = not info.scales and _named_type(info.dtype).type == info.type
    return None if is_plain else as_type(info)._replace(shape=None)
