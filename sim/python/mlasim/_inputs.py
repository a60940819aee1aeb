"""From the forms in which users give inputs to a value for each, in the network's order."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlasim._options import FilePath, is_path
from mlasim.errors import InputError
from mlasim.tensors import Array, TensorInfo

Value: TypeAlias = ArrayLike | FilePath
Inputs: TypeAlias = Value | Sequence[Value] | Mapping[str, Value]


def _as_array(value: object) -> Array:
    try:
        return np.asarray(value)
    except ValueError as error:
        raise InputError(f"an input is no array: {error}") from None


def files_in(inputs: Inputs | None) -> Inputs | None:
    """`inputs` if they are files, and None if they are arrays."""
    if isinstance(inputs, Mapping):
        values: list[object] = list(inputs.values())
    else:
        values = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
    if not any(map(is_path, values)):
        return None
    if not all(map(is_path, values)):
        raise InputError("inputs must be all arrays or all files")
    return inputs


def _in_order(inputs: object, count: int) -> list[Array]:
    if not isinstance(inputs, list | tuple):
        return [_as_array(inputs)]
    # For a network of one input, a list of plain numbers or lists is that input itself.
    if count == 1 and inputs and not any(getattr(each, "ndim", 0) for each in inputs):
        return [_as_array(inputs)]
    return [_as_array(each) for each in inputs]


def match(inputs: object, wanted: Sequence[TensorInfo]) -> list[Array | None]:
    """An array for each of `wanted` that has one."""
    if isinstance(inputs, Mapping):
        return [_as_array(inputs[each.name]) if each.name in inputs else None for each in wanted]
    arrays: list[Array | None] = [*_in_order(inputs, len(wanted))]
    return (arrays + [None] * len(wanted))[: len(wanted)]


def arrange(inputs: object, wanted: Sequence[TensorInfo]) -> list[Array]:
    """An array for each of `wanted`, and none left over.

    An array without elements has told a model its shapes, and is no input of the network.
    """
    takes = "the network takes " + (", ".join(map(str, wanted)) or "no inputs")
    if isinstance(inputs, Mapping):
        names = [each.name for each in wanted]
        for name in inputs:
            if name not in names and _as_array(inputs[name]).size > 0:
                raise InputError(f'unknown input "{name}"; {takes}')
        for name in names:
            if name not in inputs:
                raise InputError(f'input "{name}" is missing; {takes}')
        return [_as_array(inputs[name]) for name in names]
    arrays = _in_order(inputs, len(wanted))
    if len(arrays) > len(wanted):
        arrays = [array for array in arrays if array.size > 0]
    if len(arrays) != len(wanted):
        few = "few" if len(arrays) < len(wanted) else "many"
        raise InputError(f"too {few} inputs: {len(arrays)} given, but {takes}")
    return arrays
