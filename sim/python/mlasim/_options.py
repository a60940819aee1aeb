"""Keywords, as the options of the command that checks and applies them."""

import enum
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias, TypeGuard

import numpy as np

from mlasim.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]
Numbers: TypeAlias = float | Sequence[float]

_REPEATED = {"custom", "input", "expect", "explain", "mask", "ignore", "bus", "set", "require"}


def is_path(value: object) -> TypeGuard[FilePath]:
    return isinstance(value, str | os.PathLike)


def mode_name(mode: str | enum.Enum) -> str:
    return (mode.name if isinstance(mode, enum.Enum) else str(mode)).lower()


def spell(value: object) -> str:
    """One value as the command reads it. A list goes between commas."""
    if is_path(value):
        return os.fspath(value)
    if isinstance(value, bytes):
        return os.fsdecode(value)
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, np.ndarray):
        return spell(value.tolist())
    if isinstance(value, Iterable):
        return ",".join(map(spell, value))
    return str(value)


def _words(name: str, value: object) -> Iterator[str]:
    option = "--" + name.replace("_", "-")
    if isinstance(value, bool | np.bool_):
        yield from [option] if value else []
    elif isinstance(value, Mapping):
        yield from (f"{option}={key}={spell(each)}" for key, each in value.items())
    elif name in _REPEATED and isinstance(value, Iterable) and not is_path(value):
        yield from (f"{option}={spell(each)}" for each in value)
    elif value is not None:
        yield f"{option}={spell(value)}"


def words(*operands: FilePath, **options: object) -> list[bytes]:
    """A command line. An option that is None or False is left out, and a mapping repeats it."""
    texts = [word for name, value in options.items() for word in _words(name, value)]
    texts += ["--", *map(spell, operands)]
    for text in texts:
        if "\0" in text:
            raise InputError(f"{text!r} has a null character")
    return [os.fsencode(text) for text in texts]
