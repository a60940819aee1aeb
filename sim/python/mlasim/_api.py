"""How an operator set's own API spells a row of the table, and the signature that results."""

import inspect
import keyword
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mlasim._table import Attribute, Row, Slot
from mlasim.builder import Symbol

Arguments: TypeAlias = dict[str, Any]
"""Those of a call, by name. One that is None is left out."""
Call: TypeAlias = Callable[[Arguments], Any]

REQUIRED: Any = inspect.Parameter.empty


class Parameter(NamedTuple):
    annotation: str
    default: Any
    help: str


class Overload(NamedTuple):
    """Another order of the positional parameters, and whether a call's arguments are in it."""

    positional: Sequence[str]
    matches: Callable[[tuple[Any, ...], Arguments], bool]


@dataclass
class Api:
    """By default the operands are positional, and the attributes keywords."""

    row: Row
    positional: Sequence[str] = ()
    extras: dict[str, Parameter] = field(default_factory=dict)
    """Parameters that the table lacks, or has otherwise."""
    overload: Overload | None = None
    result_names: Sequence[str] = ("output",)
    """The parameters that declare the results. A lone one may take a list."""
    returns: str = "Tensor"
    """If this is a list, or a tuple of any length, a lone result is in one too."""
    constants: Sequence[str] = ()
    """Operands that are compiled into the program, beside those that have to be."""
    adapt: Callable[[Arguments, Call], Any] | None = None
    """Turns the API's arguments into the table's, and makes the call."""

    def __post_init__(self) -> None:
        self.positional = self.positional or [slot.name for slot in self.row.slots]

    def parameters(self) -> dict[str, Parameter]:
        """All of them. Those that are not positional are in the order that they are shown."""
        row = self.row
        found = {name: _of_attribute(attribute) for name, attribute in row.attributes.items()}
        found |= {slot.name: _of_slot(slot, row.attributes.get(slot.name)) for slot in row.slots}
        found |= self.extras
        common = dict.fromkeys(self.result_names, _RESULT) | _COMMON
        if "mode" in found or "run_mode" in found:
            del common["mode"]
        if "mode" in found and "mode" not in self.extras:
            common["run_mode"] = _COMMON["mode"]
        return found | {name: common[name] for name in common if name not in found}

    def signature(self, positional: Sequence[str]) -> inspect.Signature:
        """With these parameters first. Any that they replace is left out."""
        described = self.parameters()
        parameters: list[inspect.Parameter] = []
        may_default = True
        for name in reversed(positional):
            may_default &= described[name].default is not REQUIRED
            parameters.insert(0, _parameter(name, described[name], True, may_default))
        parameters += [
            _parameter(name, described[name], False, True)
            for name in described
            if name not in positional
        ]
        return inspect.Signature(parameters, return_annotation=self.returns)

    def docstring(self) -> str:
        described = self.parameters()
        names = dict.fromkeys([*self.positional, *described])
        lines = [f"    {python_name(name)}: {described[name].help}" for name in names]
        return "\n".join([self.row.summary, "", f"Types: {self.row.types}.", "", "Args:", *lines])


def python_name(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name


def is_operand(value: Any) -> bool:
    """Whether it is a tensor, a number or a list of those, and not a type or a record."""
    if isinstance(value, np.ndarray | Symbol | int | float):
        return True
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return len(value) > 0 and is_operand(value[0])
    return hasattr(type(value), "__array__")


def starts_with_operand(args: tuple[Any, ...], _keywords: Arguments) -> bool:
    return is_operand(args[0])


_RESULT = Parameter("ResultTypes", None, "the type, shape or quantization of what it gives")
_COMMON = {
    "name": Parameter("str | None", None, "the result's name in a graph"),
    "machine": Parameter("MachineLike | None", None, "run on this machine, and check the result"),
    "mode": Parameter("ModeLike", None, "how to run: golden, or with a machine check"),
    "constants": Parameter("Sequence[str]", (), "operands to compile into the program"),
}
_ANNOTATIONS = {
    "flag": "bool",
    "integer": "SupportsIndex",
    "number": "SupportsFloat",
    "text": "str | Enum",
    "integers": "ArrayLike",
    "numbers": "ArrayLike",
    "graph": "GraphLike",
}


def _of_attribute(attribute: Attribute) -> Parameter:
    annotation = "TypeLike" if attribute.names_a_type else _ANNOTATIONS[attribute.kind]
    default = REQUIRED if attribute.is_required else attribute.default
    if default is None and not attribute.names_a_type:
        annotation += " | None"
    help = attribute.help
    if attribute.choices and not attribute.names_a_type:
        help += f" ({', '.join(attribute.choices)})"
    return Parameter(annotation, tuple(default) if isinstance(default, list) else default, help)


def _of_slot(slot: Slot, twin: Attribute | None) -> Parameter:
    """`twin` is the attribute that may stand in for the operand, so one of the two is needed."""
    annotation, help = "ArrayLike | Tensor", "a tensor"
    if slot.is_list:
        annotation, help = f"Sequence[{annotation}]", "a list of tensors"
    if slot.is_fixed:
        help += ", which must be constant"
    if twin:
        return Parameter(annotation, REQUIRED, f"{help}; or {twin.help}")
    if slot.is_optional:
        return Parameter(annotation + " | None", None, help)
    return Parameter(annotation, REQUIRED, help)


def _parameter(
    name: str, described: Parameter, is_positional: bool, may_default: bool
) -> inspect.Parameter:
    return inspect.Parameter(
        python_name(name),
        inspect.Parameter.POSITIONAL_OR_KEYWORD
        if is_positional
        else inspect.Parameter.KEYWORD_ONLY,
        default=described.default if may_default else REQUIRED,
        annotation=described.annotation,
    )
