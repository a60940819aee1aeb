"""A network as instructions for one machine."""

import os
from functools import cached_property
from typing import Any

from mlasim import _core
from mlasim._options import FilePath
from mlasim._pickling import pack, unpack
from mlasim.machine import Machine, MachineLike, Settings, wrap
from mlasim.model import Model, ModelLike, as_model
from mlasim.tensors import TensorInfo

_PACKED_NAME = "program.mla"


class Program:
    """What compile() and load_program() give. It never changes, so threads may share one."""

    def __init__(self, native: _core.Program, name: str, model: Model | None = None) -> None:
        self._native = native
        self.name = name
        """What reports call it."""
        self.model = model
        """What it was compiled from, and is checked against. A file does not keep this."""

    @property
    def machine(self) -> Machine:
        """The one that it was compiled for."""
        return wrap(self._native.machine())

    @cached_property
    def inputs(self) -> tuple[TensorInfo, ...]:
        return tuple(info for info, _ in self._native.inputs())

    @cached_property
    def outputs(self) -> tuple[TensorInfo, ...]:
        return tuple(info for info, _ in self._native.outputs())

    @property
    def input_addresses(self) -> list[int]:
        """Where in DRAM the host puts each input, dense and row-major."""
        return [address for _, address in self._native.inputs()]

    @property
    def output_addresses(self) -> list[int]:
        """Where it finds each output."""
        return [address for _, address in self._native.outputs()]

    def words(self) -> dict[str, list[bytes]]:
        """Each core's encoded instructions, by a name such as "tile(0,0)"."""
        return self._native.words()

    def constants(self) -> dict[int, bytes]:
        """What DRAM must hold before it starts, by address."""
        return self._native.constants()

    def disassemble(self) -> str:
        """Text that assembles to the same program."""
        return self._native.assembly()

    def save(self, path: FilePath) -> None:
        """Writes the binary if the name ends in .mla, and otherwise assembly."""
        self._native.save(path)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": pack(self.save, _PACKED_NAME)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=unpack(_core.load_program, _PACKED_NAME, state["_native"]))

    def __repr__(self) -> str:
        return f"<Program {self.name} for {self.machine!r}>"


def compile(
    model: ModelLike,
    machine: MachineLike | None = None,
    *,
    settings: Settings | None = None,
    **options: Any,
) -> Program:
    """Compiles a model once, for any number of runs.

    Args:
        model: A Model, or what load() takes.
        machine: A Machine, a preset's name or a file. By default modalix.
        settings: Changes to that machine.
        options: Those of load().
    """
    target = Machine(machine, settings)
    source = as_model(model, **options)
    return Program(_core.compile(source.graph, target._native), source.name, source)


def load_program(path: FilePath) -> Program:
    """Reads an .mla file, or assembles any other, and verifies the program."""
    return Program(_core.load_program(path), os.fspath(path))
