"""Arguments as the plain values that attributes hold. Each function refuses what is not one."""

import enum
import operator
from typing import Any

import numpy as np

from mlasim.errors import InputError


def _refusal(name: str, wanted: str, value: object) -> InputError:
    return InputError(f"'{name}' must be {wanted}, not {value!r:.60}")


def _single(value: Any) -> Any:
    """Python's own number, for one of NumPy's or an array of one."""
    return value.item() if isinstance(value, np.ndarray | np.generic) and value.size == 1 else value


def _flattened(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return list(value.ravel().tolist())
    if isinstance(value, list | tuple | range):
        return [item for part in value for item in _flattened(part)]
    return [value]


def flag(name: str, value: Any) -> bool:
    value = _single(value)
    if not isinstance(value, int) or value not in (0, 1):
        raise _refusal(name, "True or False", value)
    return bool(value)


def integer(name: str, value: Any) -> int:
    value = _single(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not hasattr(value, "__index__") or isinstance(value, np.ndarray):
        raise _refusal(name, "an integer", value)
    whole = operator.index(value)
    if not -(2**63) <= whole < 2**63:
        raise _refusal(name, "an integer of 64 bits", value)
    return whole


def is_exact(value: float) -> bool:
    """Whether float64 holds the number."""
    return not isinstance(value, int) or (abs(value) < 2**1023 and float(value) == value)


def number(name: str, value: Any) -> float:
    value = _single(value)
    if not isinstance(value, float | int) or not is_exact(value):
        raise _refusal(name, "a number that float64 holds", value)
    return float(value)


def integers(name: str, value: Any) -> tuple[int, ...]:
    """One is a list of one, and nested lists are flattened."""
    if isinstance(value, list | tuple) and all(type(x) is int and abs(x) < 2**63 for x in value):
        return tuple(value)
    return tuple(integer(name, item) for item in _flattened(value))


def numbers(name: str, value: Any) -> tuple[float, ...]:
    return tuple(number(name, item) for item in _flattened(value))


def text(name: str, value: Any) -> str:
    """A member of any enumeration stands for its value if that is text, and else for its name."""
    if isinstance(value, enum.Enum):
        return value.value if isinstance(value.value, str) else value.name
    if not isinstance(value, str):
        raise _refusal(name, "a string", value)
    return value
