"""TOPI's helpers for reductions. Users' functions are called on symbols, and become operators."""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mlasim import _core
from mlasim._topi_api import operators
from mlasim._topi_helpers import ArrayOrInt
from mlasim._values import flag, integer, integers
from mlasim.builder import GraphBuilder, Symbol
from mlasim.errors import InputError
from mlasim.execution import ModeLike, compute_recipe
from mlasim.machine import MachineLike

__all__ = [
    "CommReduce",
    "CommReduceIdx",
    "CommReducer",
    "DoCommReduce",
    "GetRealAxis",
    "MakeArgmaxReducer",
    "MakeArgminReducer",
    "MakeCommReducer",
    "MakeReduceAxes",
    "MakeReduceTargetShape",
    "MakeTupleSumReducer",
    "MaxOp",
    "MinOp",
    "ProdOp",
    "ReduceAxis",
    "SumOp",
]


class ReduceAxis(NamedTuple):
    """What stands for TVM's IterVar."""

    axis: int
    extent: int


Axes: TypeAlias = int | Sequence[int] | Sequence[ReduceAxis]


def _positions(axis: Axes) -> tuple[int, ...]:
    listed = axis if isinstance(axis, Sequence) and not isinstance(axis, ReduceAxis) else [axis]
    return integers("axis", [one.axis if isinstance(one, ReduceAxis) else one for one in listed])


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]


def _shape_of(data: Any) -> tuple[int, ...]:
    return data.shape if isinstance(data, Symbol) else np.shape(data)


def GetRealAxis(ndim: int, axis: int | Sequence[int] | None) -> list[int]:
    """The axes counted from the front, ascending, and each once. None is all of them."""
    return _core.get_real_axis(integer("ndim", ndim), ArrayOrInt(axis))


def MakeReduceAxes(real_axis: Sequence[int], data: Any) -> list[ReduceAxis]:
    """Each of those axes of `data`, with its extent."""
    shape = _shape_of(data)
    return [ReduceAxis(axis, shape[axis]) for axis in GetRealAxis(len(shape), real_axis)]


def MakeReduceTargetShape(
    real_axis: Sequence[int], data: Any, keepdims: bool = False, atleast1d: bool = False
) -> list[int]:
    """The shape that is left when those axes of `data` are reduced."""
    shape = _shape_of(data)
    flags = flag("keepdims", keepdims), flag("atleast1d", atleast1d)
    return _core.make_reduce_target_shape(GetRealAxis(len(shape), real_axis), shape, *flags)


def _folded(fold: str, pair: str, source: Any, axis: Axes, init: Any) -> Any:
    result = operators[fold](source, _positions(axis), keepdims=True)
    for start in _listed(init):
        result = operators[pair](result, start)
    return result


def SumOp(source: Any, axis: Axes, init: Any = (), span: object = None) -> Any:
    """The sum of `init` and `source` along the axes, which stay with an extent of 1."""
    return _folded("sum", "add", source, axis, init)


def ProdOp(source: Any, axis: Axes, init: Any = (), span: object = None) -> Any:
    """The product of `init` and `source` along the axes, which stay with an extent of 1."""
    return _folded("prod", "multiply", source, axis, init)


def MinOp(source: Any, axis: Axes, init: Any = (), span: object = None) -> Any:
    """The least of `init` and `source` along the axes, which stay with an extent of 1."""
    return _folded("min", "minimum", source, axis, init)


def MaxOp(source: Any, axis: Axes, init: Any = (), span: object = None) -> Any:
    """The greatest of `init` and `source` along the axes, which stay with an extent of 1."""
    return _folded("max", "maximum", source, axis, init)


class CommReducer:
    """Reduces tuples, whose members come from tensors of one shape."""

    def __init__(self, reducer_in: Callable[[GraphBuilder], _core.Reducer]) -> None:
        self._reducer_in = reducer_in

    def __call__(self, exprs: Any, axis: Axes, condition: Any = None) -> list[Any]:
        """The axes stay, with an extent of 1. Only elements whose `condition` holds take part."""
        sources = _listed(exprs)
        if not sources:
            raise InputError("there is nothing to reduce")

        def recipe(*symbols: Symbol) -> list[Symbol]:
            builder = symbols[0].builder
            ids = [symbol.id for symbol in symbols]
            mask = None if condition is None else ids.pop()
            results = self._reducer_in(builder).reduce(builder.draft, ids, _positions(axis), mask)
            return [Symbol(builder, id) for id in results]

        return compute_recipe(recipe, sources if condition is None else [*sources, condition])


def MakeCommReducer(
    fcombine: Callable[[list[Symbol], list[Symbol]], Any],
    fidentity: Callable[[list[np.dtype[Any]]], Any],
    name: str = "reduce",
) -> CommReducer:
    """A reducer from a function that combines two tuples, and one that gives the neutral tuple.

    `fcombine` must be elementwise, commutative and associative. `fidentity` takes the members'
    dtypes and returns a number for each. `name` labels variables in TVM, and changes nothing here.
    """

    def identity(dtypes: list[np.dtype[Any]]) -> list[float]:
        values = [np.asarray(value).item() for value in _listed(fidentity(dtypes))]
        if not all(isinstance(value, int | float) for value in values):
            raise InputError(f"a reducer's identity must be numbers, not {values!r:.60}")
        return values

    def reducer_in(builder: GraphBuilder) -> _core.Reducer:
        def combine(*sides: list[int]) -> list[int]:
            lhs, rhs = ([Symbol(builder, id) for id in side] for side in sides)
            return [builder.id_of(result) for result in _listed(fcombine(lhs, rhs))]

        return _core.make_comm_reducer(combine, identity)

    return CommReducer(reducer_in)


def MakeArgminReducer(select_last_index: bool = False) -> CommReducer:
    """Finds the (int32 index, value) with the least value."""
    last = flag("select_last_index", select_last_index)
    return CommReducer(lambda _: _core.make_argmin_reducer(last))


def MakeArgmaxReducer(select_last_index: bool = False) -> CommReducer:
    """Finds the (int32 index, value) with the greatest value."""
    last = flag("select_last_index", select_last_index)
    return CommReducer(lambda _: _core.make_argmax_reducer(last))


def MakeTupleSumReducer() -> CommReducer:
    """Sums each member."""
    return CommReducer(lambda _: _core.make_tuple_sum_reducer())


def _call(func: Callable[..., Any], *arguments: Any) -> Any:
    """Users' functions may leave out the last parameters that TVM passes."""
    parameters = inspect.signature(func).parameters.values()
    needed = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
    return func(*arguments[: max(needed, 2)])


def DoCommReduce(
    data: Any,
    func: Callable[..., Any],
    target_shape: Sequence[int],
    reduce_axes: Sequence[int],
    squeeze_axes: Sequence[int] = (),
    span: object = None,
    *,
    machine: MachineLike | None = None,
    mode: ModeLike = None,
) -> Any:
    """`func(data, axes)` in the target shape, which also tells which axes are squeezed.

    `func` is like MinOp, or is a CommReducer. That may take a list as `data`, and then gives one.
    """
    is_tuple = isinstance(func, CommReducer) and isinstance(data, list | tuple)

    def recipe(*sources: Symbol) -> list[Symbol]:
        axes = MakeReduceAxes(reduce_axes, sources[0])
        if not set(GetRealAxis(len(sources[0].shape), squeeze_axes)) <= set(_positions(axes)):
            raise InputError("only axes that are reduced can be squeezed")
        results = _call(func, list(sources) if is_tuple else sources[0], axes, (), span)
        return [operators["reshape"](result, target_shape) for result in _listed(results)]

    results = compute_recipe(recipe, data if is_tuple else [data], machine, mode)
    return results if is_tuple else results[0]


def CommReduce(
    data: Any,
    axis: int | Sequence[int] | None,
    func: Callable[..., Any],
    keepdims: bool = False,
    atleast1d: bool = False,
    *,
    machine: MachineLike | None = None,
    mode: ModeLike = None,
) -> Any:
    """Reduces the axes with `func`, which is as DoCommReduce takes it."""
    is_tuple = isinstance(func, CommReducer) and isinstance(data, list | tuple) and data
    first = data[0] if is_tuple else data
    real = GetRealAxis(len(_shape_of(first)), axis)
    target = MakeReduceTargetShape(real, first, keepdims, atleast1d)
    return DoCommReduce(data, func, target, real, machine=machine, mode=mode)


def CommReduceIdx(
    data: Any,
    axis: int | Sequence[int] | None,
    func: Callable[..., Any],
    keepdims: bool = False,
    atleast1d: bool = False,
    *,
    machine: MachineLike | None = None,
    mode: ModeLike = None,
) -> Any:
    """Reduces (row-major int32 position among the axes, value) with `func`; gives the positions."""

    def reduce(source: Symbol, axes: list[ReduceAxis]) -> Any:
        spanned = [dict(axes).get(position, 1) for position in range(len(source.shape))]
        counts = np.arange(math.prod(spanned), dtype=np.int32).reshape(spanned)
        positions = operators["broadcast_to"](source.builder.constant(counts), source.shape)
        return _call(func, [positions, source], axes, None)[0]

    return CommReduce(data, axis, reduce, keepdims, atleast1d, machine=machine, mode=mode)
