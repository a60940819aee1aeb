"""TOPI's helpers for shapes, indices and tags."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mlasim import _core
from mlasim._values import flag, integer, integers, text
from mlasim.builder import Symbol
from mlasim.execution import compute_recipe

__all__ = [
    "ArrayOrInt",
    "CanonicalizeIndex",
    "DynamicCanonicalizeIndex",
    "GetLength",
    "InferEinsumShape",
    "StaticCanonicalizeIndex",
    "StridedSliceOutputShape",
    "is_broadcast",
    "is_injective",
    "parse_auto_scheduler_layout",
]


def InferEinsumShape(subscripts: str, operands: Sequence[Sequence[int]]) -> list[int]:
    """The shape that `einsum` gives for operands of these shapes."""
    shapes = [integers("operands", shape) for shape in operands]
    return _core.infer_einsum_shape(text("subscripts", subscripts), shapes)


def ArrayOrInt(arg: int | Sequence[int] | None) -> list[int] | None:
    """A list as it is, an integer as a list of one, and None as None."""
    return None if arg is None else list(integers("arg", arg))


def is_broadcast(tag: str) -> bool:
    """Whether the tag starts as an elementwise or a broadcast one does."""
    return _core.is_broadcast(text("tag", tag))


def is_injective(tag: str) -> bool:
    """Whether the tag starts as an elementwise, a broadcast or an injective one does."""
    return _core.is_injective(text("tag", tag))


def StaticCanonicalizeIndex(index: int, extent: int, stride: int) -> int:
    """A slice's bound as Python takes it: from 0 to extent, or backwards from extent - 1 to -1."""
    return _core.static_canonicalize_index(
        integer("index", index), integer("extent", extent), integer("stride", stride)
    )


def _of_tensors(add: Callable[[_core.Draft, list[int]], int], values: Sequence[Any]) -> Any:
    """What `add` makes of the values, of which numbers take the type of the first tensor."""
    dtype = next((value.dtype for value in values if _is_tensor(value)), np.int64)
    tensors = [
        value if _is_tensor(value) else _core.as_element_type(value, dtype) for value in values
    ]

    def recipe(*symbols: Symbol) -> list[Symbol]:
        builder = symbols[0].builder
        return [Symbol(builder, add(builder.draft, [symbol.id for symbol in symbols]))]

    return compute_recipe(recipe, tensors)[0]


def _is_tensor(value: object) -> bool:
    return isinstance(value, np.ndarray | Symbol)


def _are_numbers(*values: object) -> bool:
    return not any(_is_tensor(value) or isinstance(value, list | tuple) for value in values)


def DynamicCanonicalizeIndex(index: Any, extent: Any, stride: Any) -> Any:
    """StaticCanonicalizeIndex of each element, as a tensor. Any of the three may be a symbol."""
    return _of_tensors(_core.dynamic_canonicalize_index, (index, extent, stride))


def CanonicalizeIndex(index: Any, extent: Any, stride: Any) -> Any:
    """The static form of three numbers, and otherwise the dynamic one."""
    is_static = _are_numbers(index, extent, stride)
    return (StaticCanonicalizeIndex if is_static else DynamicCanonicalizeIndex)(
        index, extent, stride
    )


def GetLength(begin: Any, end: Any, stride: Any, extent: Any, assume_inbound: bool = True) -> Any:
    """How many elements a slice has, of numbers or tensors. Bounds not assumed in are Python's."""
    inbound = flag("assume_inbound", assume_inbound)
    values = begin, end, stride, extent
    if _are_numbers(*values):
        first, last, step, size = integers("bounds", values)
        return _core.static_length(first, last, step, size, inbound)
    return _of_tensors(lambda draft, ids: _core.dynamic_length(draft, ids, inbound), values)


def StridedSliceOutputShape(
    ishape: Sequence[int],
    begin: Sequence[int],
    end: Sequence[int],
    strides: Sequence[int],
    axes: Sequence[int],
    slice_mode: str = "end",
) -> list[int]:
    """The shape that `strided_slice_with_axes` gives. An extent is 0 where the slice is empty."""
    return _core.strided_slice_output_shape(
        integers("ishape", ishape),
        integers("begin", begin),
        integers("end", end),
        integers("strides", strides),
        integers("axes", axes),
        text("slice_mode", slice_mode),
    )


def parse_auto_scheduler_layout(
    layout: str, shape: list[int] | None = None, axes: list[str] | None = None
) -> tuple[list[int], list[str]]:
    """The extents and names of a layout such as "4j3i2j". They are also added to the two lists."""
    extents, names = _core.parse_auto_scheduler_layout(text("layout", layout))
    if shape is not None:
        shape += extents
    if axes is not None:
        axes += names
    return extents, names
