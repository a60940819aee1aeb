"""Graphs that are built by calling the operators' functions on symbols."""

import importlib
import inspect
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlasim import _core
from mlasim._table import Row
from mlasim.errors import InputError
from mlasim.model import Model
from mlasim.tensor_types import TensorType, TypeLike, as_type, tensor_type, type_of
from mlasim.tensors import Array, TensorInfo


def _topi(name: str, reflected: bool = False) -> Callable[..., "Symbol"]:
    """A method that applies the TOPI operator of that name, as TVM's tensors have."""

    def method(*operands: Any) -> "Symbol":
        function = getattr(importlib.import_module("mlasim.topi"), name)
        result: Symbol = function(*(operands[::-1] if reflected else operands))
        return result

    return method


class Symbol:
    """A tensor of a graph that is being built. It has no values. Python's operators are TOPI's."""

    __array_ufunc__ = None  # So that `array + symbol` is left to the symbol.

    def __init__(self, builder: "GraphBuilder", id: int) -> None:
        self.builder = builder
        self.id = id

    @property
    def info(self) -> TensorInfo:
        """Its name, type, shape and quantization."""
        return self.builder.draft.info(self.id)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.info.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.info.dtype

    def __repr__(self) -> str:
        return f"<Symbol {self.info.name!r}: {self.info.type}{list(self.shape)}>"

    def __bool__(self) -> NoReturn:
        raise TypeError("a symbol has no value to branch on; use topi.where or tosa.cond_if")

    __add__, __radd__ = _topi("add"), _topi("add", True)
    __sub__, __rsub__ = _topi("subtract"), _topi("subtract", True)
    __mul__, __rmul__ = _topi("multiply"), _topi("multiply", True)
    __truediv__, __rtruediv__ = _topi("divide"), _topi("divide", True)
    __floordiv__, __rfloordiv__ = _topi("floor_divide"), _topi("floor_divide", True)
    __mod__, __rmod__ = _topi("floor_mod"), _topi("floor_mod", True)
    __pow__, __rpow__ = _topi("power"), _topi("power", True)
    __matmul__, __rmatmul__ = _topi("matmul"), _topi("matmul", True)
    __and__, __rand__ = _topi("bitwise_and"), _topi("bitwise_and", True)
    __or__, __ror__ = _topi("bitwise_or"), _topi("bitwise_or", True)
    __xor__, __rxor__ = _topi("bitwise_xor"), _topi("bitwise_xor", True)
    __lshift__, __rlshift__ = _topi("left_shift"), _topi("left_shift", True)
    __rshift__, __rrshift__ = _topi("right_shift"), _topi("right_shift", True)
    __lt__, __le__ = _topi("less"), _topi("less_equal")
    __gt__, __ge__ = _topi("greater"), _topi("greater_equal")
    __eq__, __ne__ = _topi("equal"), _topi("not_equal")  # type: ignore[assignment]
    __neg__, __abs__, __invert__ = _topi("negative"), _topi("abs"), _topi("bitwise_not")
    __hash__ = object.__hash__


GraphLike: TypeAlias = Model | Callable[..., Any]


class Operand(NamedTuple):
    slot: int
    name: str
    value: Array | Symbol | str
    """Text holds Python's own numbers, whose type is for the operator to say."""
    is_constant: bool


class Use(NamedTuple):
    """One call of an operator, with its arguments sorted out."""

    row: Row
    operands: list[Operand]
    attributes: dict[str, Any]
    results: tuple[TensorType, ...]
    name: str | None


class GraphBuilder:
    """Collects the operators that are called on its symbols.

    builder = mlasim.GraphBuilder()
    x = builder.input("x", "float32", (1, 8))
    model = builder.build(mlasim.topi.relu(x @ weights, name="y"))
    """

    def __init__(self) -> None:
        self.draft = _core.Draft()
        self.variables: dict[str, tuple[Symbol, Symbol]] = {}
        """TOSA's, by name: each one's state, and what was last written to it."""
        self._uses_of_name: Counter[str] = Counter()

    def input(self, name: str, type: TypeLike, shape: Sequence[int] | None = None) -> Symbol:
        """The graph's next input. `type` may hold the shape and a quantization too."""
        if self._uses_of_name[name]:
            raise InputError(f"there is already a tensor called {name!r}")
        return Symbol(self, self.draft.add_input(self._unique(name), tensor_type(type, shape)))

    def constant(self, value: ArrayLike, name: str = "constant") -> Symbol:
        """An array as a symbol. One that is passed to an operator beside a symbol needs no call."""
        return Symbol(self, self.draft.add_constant(self._unique(name), value, type_of(value)))

    def state(self, name: str, initial: ArrayLike) -> Symbol:
        """What a tensor that lasts from frame to frame holds as a frame starts."""
        return Symbol(self, self.draft.add_state(self._unique(name), initial, type_of(initial)))

    def set_next(self, state: Symbol, value: Symbol | ArrayLike) -> None:
        """Says what a frame leaves in a state."""
        self.draft.set_next(self.id_of(state), self.id_of(value))

    def build(self, *outputs: Symbol | ArrayLike, name: str = "graph") -> Model:
        """A model of all that was added so far, with these outputs. The builder may go on."""
        if not outputs:
            raise InputError("a graph needs an output")
        return Model(self.draft.finish([self.id_of(output) for output in outputs]), name)

    def id_of(self, value: Symbol | ArrayLike) -> int:
        """The tensor's position in the graph. An array is added as a constant."""
        if not isinstance(value, Symbol):
            return self.constant(value).id
        if value.builder is not self:
            raise InputError(
                f"{value!r} belongs to another graph; a branch or a loop sees only its operands"
            )
        return value.id

    def apply(self, use: Use) -> list[Symbol]:
        """Adds a node, and returns its results."""
        graphs = [name for name in use.attributes if use.row.attributes[name].kind == "graph"]
        attributes = {name: value for name, value in use.attributes.items() if name not in graphs}
        ids = self._operand_ids(use, attributes)
        listed = [
            self.draft.info(id)
            for id, operand in zip(ids, use.operands, strict=True)
            if use.row.slots[operand.slot].is_list
        ]
        for name in graphs:
            attributes[name] = _subgraph(name, use.attributes[name], listed)
        name = self._unique(use.name or use.row.stem)
        results = self.draft.add_node(use.row.name, ids, attributes, name, use.results)
        return [Symbol(self, id) for id in results]

    def _operand_ids(self, use: Use, attributes: dict[str, Any]) -> list[int]:
        operands = use.operands
        # A number takes its type from the first operand, so one that is first follows the second.
        is_swapped = (
            [operand.name for operand in operands[:2]] in (["lhs", "rhs"], ["input1", "input2"])
            and isinstance(operands[0].value, str)
            and use.row.name != "tosa.select"
        )
        if is_swapped:
            operands = [operands[1], operands[0]._replace(slot=1), *operands[2:]]
        ids: list[int] = []
        for slot, name, value, _ in operands:
            if isinstance(value, str):
                ids.append(
                    self.draft.add_literal(
                        name, value, use.row.name, slot, ids, attributes, use.results[0]
                    )
                )
            else:
                ids.append(
                    self.id_of(value)
                    if isinstance(value, Symbol)
                    else self.constant(value, name).id
                )
        return [ids[1], ids[0], *ids[2:]] if is_swapped else ids

    def _unique(self, name: str) -> str:
        unique = name
        while self._uses_of_name[unique]:
            unique = f"{name}_{self._uses_of_name[name]}"
            self._uses_of_name[name] += 1
        self._uses_of_name[unique] += 1
        return unique


def _subgraph(name: str, value: Any, inputs: Sequence[TensorInfo]) -> _core.Graph:
    if isinstance(value, Model):
        return value.graph
    if not callable(value):
        raise InputError(f"'{name}' must be a function or a model, not {value!r:.60}")
    return trace(value, *inputs).graph


def trace(function: Callable[..., Any], *inputs: TypeLike | Array) -> Model:
    """The model of what `function` does to its arguments, which are like these arrays or types.

    The function is called once, on symbols, and returns a symbol or a sequence of them. Its
    parameters name the inputs.
    """
    names = [
        parameter.name
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
    ]
    names += [f"input_{position}" for position in range(len(names), len(inputs))]
    builder = GraphBuilder()
    symbols = [
        builder.input(
            name, type_of(like) if isinstance(like, np.ndarray | np.generic) else as_type(like)
        )
        for name, like in zip(names, inputs, strict=False)
    ]
    results = function(*symbols)
    if results is None:
        raise InputError("the function must return the graph's outputs")
    outputs = results if isinstance(results, list | tuple) else [results]
    return builder.build(*outputs, name=getattr(function, "__name__", "graph").strip("<>"))
