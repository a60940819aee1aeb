"""Reads what `mlasim export` wrote, as a testbench would."""

import json
from pathlib import Path

import numpy as np

from harness import required
from locations import MLASIM


def manifest(folder: str | Path) -> dict:
    return json.loads(Path(folder, "manifest.json").read_text())


def vector(folder: str | Path, role: str) -> np.ndarray:
    return np.load(Path(folder, f"{role}.npy"))


def hex_bytes(path: str | Path, order: str = "little") -> dict[int, int]:
    """Each byte that $readmemh would set, by its address."""
    memory, word = {}, 0
    for line in Path(path).read_text().split():
        if line.startswith("@"):
            word = int(line[1:], 16)
            continue
        data = bytes.fromhex(line)
        for lane, byte in enumerate(data[::-1] if order == "little" else data):
            memory[word * len(data) + lane] = byte
        word += 1
    return memory


def span(memory: dict[int, int], address: int, size: int) -> bytes:
    return bytes(memory[address + i] for i in range(size))


def library() -> Path:
    return required(MLASIM.parent / "libmlasim.so")
