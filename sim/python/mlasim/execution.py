"""Where an operator that is called on arrays runs: in the golden model, or on the hardware."""

import contextlib
import enum
import inspect
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mlasim import _core
from mlasim._options import mode_name
from mlasim.builder import GraphBuilder, Symbol, Use
from mlasim.errors import InputError
from mlasim.machine import MachineLike
from mlasim.model import Model
from mlasim.result import Result
from mlasim.running import run
from mlasim.tensor_types import TensorType, TypedArray, encoding_of, type_of
from mlasim.tensors import Array

_SMALL = 1 << 14  # Elements. The graph of a call with no larger tensor is kept for the next.
_MOST_PLANS = 256


class RunMode(enum.Enum):
    """How AFE's operators compute."""

    MLA_MODE = 1
    """The golden model, which matches the hardware bit for bit."""
    FAST_MODE = 2
    """In floats, without rounding between steps, so it may not match."""
    JAX = 3
    """The compiled program without time, which matches too."""

    def is_fast_mode(self) -> bool:
        return self is RunMode.FAST_MODE

    def is_jax(self) -> bool:
        return self is RunMode.JAX


ModeLike: TypeAlias = str | enum.Enum | None


class UnpredictableWarning(UserWarning):
    """An operator's definition leaves a result open, as TOSA's does that of an overflow."""


@dataclass
class Hardware:
    """The runs that operators made within `on_hardware`."""

    machine: MachineLike | None
    mode: str | enum.Enum
    results: list[Result] = field(default_factory=list)

    @property
    def cycles(self) -> int:
        """Of all of them."""
        return sum(result.cycles or 0 for result in self.results)


_hardware: ContextVar[Hardware | None] = ContextVar("hardware", default=None)


@contextlib.contextmanager
def on_hardware(
    machine: MachineLike | None = None, mode: str | enum.Enum = "check"
) -> Iterator[Hardware]:
    """Runs each operator that this thread calls on arrays on the machine, and keeps the results."""
    hardware = Hardware(machine, mode)
    token = _hardware.set(hardware)
    try:
        yield hardware
    finally:
        _hardware.reset(token)


class _Plan(NamedTuple):
    graph: _core.Graph
    name: str
    encodings: list[TensorType | None]
    is_small: bool


_plans: dict[Any, _Plan] = {}


def _plan(builder: GraphBuilder, outputs: Sequence[Symbol], name: str, is_small: bool) -> _Plan:
    infos = [output.info for output in outputs]
    return _Plan(
        builder.draft.finish([builder.id_of(output) for output in outputs]),
        name,
        [encoding_of(info) for info in infos],
        is_small and all(math.prod(info.shape) <= _SMALL for info in infos),
    )


def _key(use: Use) -> Any:
    """All that the graph of a use depends on. None if that is too much to keep."""
    parts: list[Any] = [use.row.name, use.name, use.results, repr(use.attributes)]
    for _, name, value, is_constant in use.operands:
        if isinstance(value, str) and len(value) <= _SMALL:
            parts += name, value
        elif isinstance(value, np.ndarray) and value.size <= _SMALL:
            encoding = value.encoding if isinstance(value, TypedArray) else None
            parts += name, value.dtype, value.shape, encoding, is_constant and value.tobytes()
        else:
            return None
    has_graph = any(use.row.attributes[name].kind == "graph" for name in use.attributes)
    return None if has_graph else tuple(parts)


def compute(use: Use, machine: MachineLike | None, mode: ModeLike) -> list[Array]:
    """The results of one operator."""
    key = _key(use)
    plan = _plans.get(key)
    if plan is None:
        builder = GraphBuilder()
        operands = [
            operand._replace(value=builder.input(operand.name, type_of(operand.value)))
            if isinstance(operand.value, np.ndarray) and not operand.is_constant
            else operand
            for operand in use.operands
        ]
        try:
            results = builder.apply(use._replace(operands=operands))
        except InputError as error:
            # In ONNX and TFLite, whether an operand must be constant can depend on the others.
            inputs = [i for i, operand in enumerate(use.operands) if not operand.is_constant]
            if "constant" not in str(error) or not inputs:
                raise
            operands = [*use.operands]
            operands[inputs[-1]] = operands[inputs[-1]]._replace(is_constant=True)
            return compute(use._replace(operands=operands), machine, mode)
        plan = _plan(builder, results, use.row.name, key is not None)
        if plan.is_small:
            if len(_plans) >= _MOST_PLANS:
                _plans.clear()
            _plans[key] = plan
    arrays = [operand.value for operand in use.operands if not operand.is_constant]
    return _execute(plan, arrays, machine, mode)


def compute_recipe(
    recipe: Callable[..., Sequence[Symbol]],
    values: Sequence[Any],
    machine: MachineLike | None = None,
    mode: ModeLike = None,
) -> list[Any]:
    """What `recipe` makes of the values as symbols: symbols if any value is one, or else arrays."""
    for value in values:
        if isinstance(value, Symbol):
            return list(recipe(*(Symbol(value.builder, value.builder.id_of(v)) for v in values)))
    builder = GraphBuilder()
    results = recipe(*(builder.input(f"input_{i}", type_of(v)) for i, v in enumerate(values)))
    return _execute(_plan(builder, results, "graph", False), list(values), machine, mode)


def _execute(
    plan: _Plan, inputs: list[Any], machine: MachineLike | None, mode: ModeLike
) -> list[Array]:
    hardware = _hardware.get()
    # The default of AFE's functions asks only that the result match the hardware.
    if mode is None or mode_name(mode) == "mla_mode":
        mode = hardware.mode if hardware else "golden" if machine is None else "check"
    mode = mode_name(mode)
    if mode in ("golden", "mla_mode"):
        outputs, unpredictable = _core.evaluate(plan.graph, inputs, plan.is_small)
    elif mode == "timing":
        raise InputError("an operator returns values, which timing mode lacks; use 'timed'")
    else:
        if machine is None and hardware:
            machine = hardware.machine
        model = Model(plan.graph, plan.name)
        named = {info.name: value for info, value in zip(model.inputs, inputs, strict=True)}
        result = run(model, named, machine=machine, mode=mode, brief=hardware is None)
        if hardware:
            hardware.results.append(result)
        outputs, unpredictable = result.outputs, result.report["unpredictable"] or []
    for message in unpredictable:
        _warn(message)
    return [
        output if encoding is None else TypedArray.of(output, encoding)
        for output, encoding in zip(outputs, plan.encodings, strict=True)
    ]


def _warn(message: str) -> None:
    """At the line outside this package that led here."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UnpredictableWarning, stacklevel=level)
