"""Graphs and programs travel between processes as the files that they save."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def pack(save: Callable[[Path], None], name: str) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder, name))
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def unpack(load: Callable[[Path], T], name: str, files: dict[str, bytes]) -> T:
    with tempfile.TemporaryDirectory() as folder:
        for each, content in files.items():
            Path(folder, each).write_bytes(content)
        return load(Path(folder, name))
