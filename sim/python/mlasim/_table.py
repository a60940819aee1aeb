"""The rows of the operator table."""

import functools
from typing import Any, NamedTuple

from mlasim import _core, _values
from mlasim.tensor_types import as_type

_CONVERSIONS = {
    "flag": _values.flag,
    "integer": _values.integer,
    "number": _values.number,
    "integers": _values.integers,
    "numbers": _values.numbers,
}
_VENDOR_ROUNDINGS = {
    "UPWARD": "single",
    "TOEVEN": "ties-to-even",
    "TONEAREST": "ties-away",
    "TRUNC": "toward-zero",
}


class Slot(NamedTuple):
    """A place for an operand, or for a list of them."""

    name: str
    is_list: bool
    is_optional: bool
    is_fixed: bool
    """Whether its values fix a shape or a table, so that it must be constant."""


class Attribute(NamedTuple):
    name: str
    kind: str
    default: Any
    is_required: bool
    help: str
    choices: tuple[str, ...]

    @property
    def names_a_type(self) -> bool:
        return "float32" in self.choices or self.name == "output_type"

    def converted(self, value: Any) -> Any:
        """`value`, in the one form that the core takes. A graph is left for the builder."""
        if convert := _CONVERSIONS.get(self.kind):
            return convert(self.name, value)
        if self.kind == "graph":
            return value
        if self.names_a_type:
            return as_type(value).type or ""
        if type(value) is int and str(value) in self.choices:
            return str(value)
        name = _values.text(self.name, value)
        return _VENDOR_ROUNDINGS.get(name.upper(), name) if self.name == "rounding" else name


class Row(NamedTuple):
    name: str
    summary: str
    types: str
    slots: tuple[Slot, ...]
    attributes: dict[str, Attribute]

    @property
    def stem(self) -> str:
        """Its name without its set's."""
        return self.name.partition(".")[2]


@functools.cache
def rows_of(operator_set: str) -> dict[str, Row]:
    """By their stems."""
    rows = (
        Row(
            name,
            summary,
            types,
            tuple(Slot(*slot) for slot in slots),
            {attribute[0]: Attribute(*attribute) for attribute in attributes},
        )
        for name, summary, types, slots, attributes in _core.operator_rows(operator_set + ".")
    )
    return {row.stem: row for row in rows}
