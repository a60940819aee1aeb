"""A Python function for each row of the operator table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlasim import _values
from mlasim._api import REQUIRED, Api, Arguments, python_name
from mlasim._table import Row, Slot, rows_of
from mlasim.builder import GraphBuilder, Operand, Symbol, Use
from mlasim.errors import InputError
from mlasim.execution import compute
from mlasim.tensor_types import TensorType, as_type

_LITERALS = (int, float, list, tuple, range)


def define(operator_set: str, api_of: Callable[[Row], Api]) -> dict[str, Callable[..., Any]]:
    """The functions of a set, by name."""
    return {
        python_name(stem): _function(api_of(row)) for stem, row in rows_of(operator_set).items()
    }


def plain_api(row: Row) -> Api:
    """For a set that has no Python API of its own to follow."""
    return Api(row, returns="Any")


def _function(api: Api) -> Callable[..., Any]:
    caller = _Caller(api)

    def function(*args: Any, **keywords: Any) -> Any:
        given = caller.bind(args, keywords)
        try:
            return api.adapt(given, caller.call) if api.adapt else caller.call(given)
        except InputError as error:
            raise InputError(f"{api.row.name}: {error}") from None

    operator_set, _, stem = api.row.name.partition(".")
    function.__module__ = f"mlasim.{operator_set}"
    function.__name__ = function.__qualname__ = python_name(stem)
    function.__doc__ = api.docstring()
    function.__annotations__ = {}
    function.__dict__["__signature__"] = api.signature(api.positional)
    return function


class _Caller:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.row = row = api.row
        parameters = api.parameters()
        # TOPI calls the operands A and B, but a and b where they are scalars.
        self.names = {"run_mode": "mode", "mode": "run_mode"} | {"a": "A", "b": "B"}
        self.names = {alias: name for alias, name in self.names.items() if name in parameters}
        self.names |= {alias: name for name in parameters for alias in (name, python_name(name))}
        self.required = [name for name, found in parameters.items() if found.default is REQUIRED]
        own = {slot.name for slot in row.slots} | row.attributes.keys() - api.extras.keys()
        self.mode = "run_mode" if "mode" in own or "mode" not in parameters else "mode"
        self.name = None if "name" in own else "name"

    def bind(self, args: tuple[Any, ...], keywords: Arguments) -> Arguments:
        overload = self.api.overload
        is_overload = overload and args and overload.matches(args, keywords)
        positional = overload.positional if overload and is_overload else self.api.positional
        if len(args) > len(positional):
            raise self._misuse(f"takes {len(positional)} positional arguments, not {len(args)}")
        given = dict(zip(positional, args, strict=False))
        for keyword, value in keywords.items():
            name = self.names.get(keyword)
            if name is None:
                raise self._misuse(f"got an unexpected keyword argument '{keyword}'")
            if name in given:
                raise self._misuse(f"got multiple values for argument '{keyword}'")
            given[name] = value
        return {name: value for name, value in given.items() if value is not None}

    def call(self, given: Arguments) -> Any:
        for name in self.required:
            if name not in given:
                raise self._misuse(f"is missing the argument '{python_name(name)}'")
        machine, mode = given.pop("machine", None), given.pop(self.mode, None)
        layer = given.pop(self.name, None) if self.name else None
        builder: GraphBuilder | None = given.pop("ip", None)
        results = self._results(given)
        operands = self._operands(given)
        attributes = self.row.attributes
        use = Use(
            self.row,
            operands,
            {name: attributes[name].converted(value) for name, value in given.items()},
            results,
            layer and _values.text("name", layer),
        )
        for operand in operands:
            if builder is None and isinstance(operand.value, Symbol):
                builder = operand.value.builder
        if builder is None:
            return self._packed(compute(use, machine, mode))
        if machine is not None:
            raise InputError("a symbol has no values to run on a machine; run the built model")
        return self._packed(builder.apply(use))

    def _misuse(self, problem: str) -> TypeError:
        return TypeError(f"{self.row.name}() {problem}")

    def _results(self, given: Arguments) -> tuple[TensorType, ...]:
        types = [given.pop(name, None) for name in self.api.result_names]
        if len(types) == 1 and type(types[0]) in (list, tuple):
            types = list(types[0] or [None])
        return tuple(map(as_type, types))

    def _operands(self, given: Arguments) -> list[Operand]:
        """Takes them out of `given`, but for those that an attribute of the same name takes."""
        constants = given.pop("constants", ())
        constants = [constants] if isinstance(constants, str) else constants
        for name in constants:
            if name not in (slot.name for slot in self.row.slots):
                raise InputError(f"'constants' names {name!r}, which is not an operand")
        operands: list[Operand] = []
        absent = None
        for position, slot in enumerate(self.row.slots):
            if self._is_attribute(slot, given.get(slot.name)):
                continue
            value = given.pop(slot.name, None)
            if value is None or (slot.is_optional and type(value) in (list, tuple) and not value):
                absent = absent or slot.name
                continue
            if absent:
                raise InputError(f"'{slot.name}' needs the operand '{absent}' before it")
            is_constant = slot.is_fixed or slot.name in constants or slot.name in self.api.constants
            if not slot.is_list:
                operands.append(_operand(position, slot.name, value, is_constant))
                continue
            for i, member in enumerate(value if isinstance(value, list | tuple) else [value]):
                operands.append(_operand(position, f"{slot.name}_{i}", member, is_constant))
        return operands

    def _is_attribute(self, slot: Slot, value: Any) -> bool:
        twin = self.row.attributes.get(slot.name)
        if twin is None:
            return False
        if twin.kind == "integers":
            return type(value) in _LITERALS
        return type(value) in (bool, int, float) and _values.is_exact(value)

    def _packed(self, results: list[Any]) -> Any:
        if self.api.returns.startswith("list"):
            return results
        is_lone = len(results) == 1 and not self.api.returns.endswith("...]")
        return results[0] if is_lone else tuple(results)


def _operand(slot: int, name: str, value: Any, is_constant: bool) -> Operand:
    if isinstance(value, np.ndarray | Symbol):
        return Operand(slot, name, value, is_constant)
    if type(value) in (int, float):
        return Operand(slot, name, repr(value), True)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"'{name}' is not a tensor: {error}") from None
    if array.dtype.kind in "OSU":
        raise InputError(f"'{name}' must be a tensor, not {value!r:.60}")
    if type(value) is bool or type(value) in _LITERALS:
        return Operand(slot, name, repr(array.tolist()).lower(), True)
    return Operand(slot, name, array, is_constant)
