"""Operators whose code is the user's, for the whole process."""

import inspect
from collections.abc import Callable
from contextvars import Context, ContextVar
from os import PathLike
from typing import Any

from mlasim import _core, _values
from mlasim.errors import InputError
from mlasim.tensors import Array

_functions: dict[str, tuple[Callable[..., Any], bool]] = {}
_is_within = ContextVar("is_within", default=False)
_UNTIMED_MODES = {"golden", "functional", "float", "mla_mode", "jax", "fast_mode"}


def register_custom_operator(
    name: str, function: Callable[..., Any], cycles: int | None = None
) -> None:
    """Makes `function` the operator of that name, at a cost of `cycles` for each call.

    It takes an array for each operand, and returns an array or a sequence of them. If it has a
    parameter `attributes`, that gets the node's text. Equal inputs must give equal results, and
    it must not use a custom operator or start a timed run itself.
    """
    if not callable(function):
        raise InputError(f"a custom operator must be a function, not {function!r:.60}")
    takes_text = inspect.isfunction(function) or inspect.ismethod(function)
    takes_text = takes_text and "attributes" in inspect.signature(function).parameters
    _functions[name] = function, takes_text
    _core.register_python_operator(name, cycles and _values.integer("cycles", cycles))


def load_custom_operators(file: str | PathLike[str], force_compile: bool = False) -> list[str]:
    """Registers the operators of a shared library or a C file, and returns their names."""
    return _core.init_custom_op(file, force_compile)


def require_free_kernel(mode: str) -> None:
    """A timed run would wait for ever for the kernel, if the run that called its caller has it."""
    if _is_within.get() and mode not in _UNTIMED_MODES:
        raise InputError("a custom operator cannot start a timed run")


def _run(name: str, inputs: list[Array], attributes: str) -> list[Any]:
    """The core calls this. The context is new, so that on_hardware does not reach the function."""
    return Context().run(_call, name, inputs, attributes)


def _call(name: str, inputs: list[Array], attributes: str) -> list[Any]:
    _is_within.set(True)
    function, takes_text = _functions[name]
    results = function(*inputs, attributes=attributes) if takes_text else function(*inputs)
    return list(results) if isinstance(results, list | tuple) else [results]
