"""Graphs and programs as text, for the tests of the package."""

from pathlib import Path

import numpy as np

import mlasim


def graph(text: str, name: str = "net.graph") -> mlasim.Model:
    Path(name).write_text(text)
    return mlasim.load(name)


def identity(type_name: str, size: int = 4) -> mlasim.Model:
    return graph(f"input x: {type_name}[{size}]; y = core.reshape(x, shape=[{size}]); output y")


def float_network() -> mlasim.Model:
    rng = np.random.default_rng(0)
    np.save("w1.npy", rng.normal(size=(16, 8)).astype(np.float32))
    np.save("w2.npy", rng.normal(size=(4, 16)).astype(np.float32))
    return graph(
        """input x: float32[1,8]; const w1 = "w1.npy"; const w2 = "w2.npy"
        hidden = tflite.fully_connected(x, w1, activation=relu)
        y = tflite.fully_connected(hidden, w2)
        output y""",
        "float.graph",
    )


def float_network_by_hand(x: np.ndarray) -> np.ndarray:
    return np.maximum(x @ np.load("w1.npy").T, 0) @ np.load("w2.npy").T


def unwritten_output() -> Path:
    Path("fault.s").write_text(
        ".machine small\n.buffer y int8 [4] dram\n.output y\n.core tile(0,0)\nsync\n"
    )
    return Path("fault.s")
