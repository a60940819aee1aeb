"""The chip that a network runs on."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from mlasim import _core
from mlasim._options import FilePath, spell
from mlasim._views import flattened
from mlasim.errors import InputError

Settings: TypeAlias = Mapping[str, Any]
"""Values by a parameter's key, as in {"mesh.rows": 4, "l1": {"bytes": "256KiB"}}."""


def flat_settings(settings: Settings | None) -> dict[str, Any]:
    try:
        return flattened(dict(settings or {}))
    except (TypeError, ValueError):
        raise InputError(f"settings are a dict of values by key, not {settings!r:.60}") from None


def setting_texts(settings: Settings | None) -> list[str]:
    return [f"{key}={spell(value)}" for key, value in flat_settings(settings).items()]


class Machine:
    """A valid set of parameters, which never changes. Printing one explains each.

    >>> machine = Machine("small", {"mesh.rows": 4, "l1.bytes": "64KiB"})
    >>> machine["l1.bytes"]
    65536
    """

    def __init__(self, base: "MachineLike | None" = None, settings: Settings | None = None) -> None:
        """Starts from a preset's name, a TOML file or another machine; by default from modalix.

        Raises InputError for an unknown key, and for a value or combination that cannot be.
        """
        if isinstance(base, Machine):
            native = base._native
        else:
            native = _core.load_machine(_core.DEFAULT_MACHINE if base is None else base)
        self._native: _core.Machine = native.with_settings(setting_texts(settings))

    @staticmethod
    def presets() -> list[str]:
        """The names of the machines that need no file."""
        return _core.presets()

    @staticmethod
    def from_toml(text: str) -> "Machine":
        """From the text of a machine file."""
        return wrap(_core.parse_machine(text, "the machine"))

    @property
    def name(self) -> str:
        return self._native.name()

    @property
    def parameters(self) -> dict[str, int | bool | str]:
        """A copy of every value, by key. Sizes are in bytes."""
        return self._native.parameters()

    def replace(self, settings: Settings) -> "Machine":
        """A machine with some other values. The key "name" renames it."""
        return Machine(self, settings)

    def to_toml(self) -> str:
        """The text of a machine file."""
        return self._native.toml()

    def save(self, path: FilePath) -> None:
        """Writes a file that Machine() and the command's --machine read."""
        _core.write_text(path, self.to_toml())

    def __getitem__(self, key: str) -> int | bool | str:
        return self.parameters[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parameters)

    def __contains__(self, key: str) -> bool:
        return key in self.parameters

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Machine) and self.to_toml() == other.to_toml()

    def __hash__(self) -> int:
        return hash(self.to_toml())

    def __reduce__(self) -> tuple[Callable[[str], "Machine"], tuple[str]]:
        return Machine.from_toml, (self.to_toml(),)

    def __str__(self) -> str:
        return self._native.text()

    def __repr__(self) -> str:
        base = Machine(self._native.base())
        usual = {"name": base.name} | base.parameters
        own = {"name": self.name} | self.parameters
        changes = {key: value for key, value in own.items() if value != usual[key]}
        return f"Machine({base.name!r}, {changes})" if changes else f"Machine({base.name!r})"


MachineLike: TypeAlias = Machine | FilePath


def wrap(native: _core.Machine) -> Machine:
    machine = object.__new__(Machine)
    machine._native = native
    return machine
