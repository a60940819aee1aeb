"""Many uses of AFE operators in one graph, each with the real values that it should come near."""

import json
import math
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

from dice import Dice
from locations import MLASIM
from tflite_builder import Array, Shape

TYPES = ("float32", "bfloat16", "int8", "int16", "uint8")
MACHINES = ("small", "modalix")
# Half a unit in the last place, and what a few steps in float32 add to it.
RELATIVE_ERROR = {"float32": 1e-5, "bfloat16": 2.0**-8 + 1e-5}


@dataclass(frozen=True)
class Encoding:
    dtype: str
    scale: float | None = None
    zero: int = 0

    def declaration(self, shape: Shape) -> str:
        text = f"{self.dtype}[{','.join(map(str, shape))}]"
        return text if self.scale is None else f"{text} scale {self.scale!r} zero {self.zero}"

    def steps(self, reals: Array) -> Array:
        """Unrounded stored values."""
        limits = np.iinfo(self.dtype)
        return np.asarray(np.clip(reals / (self.scale or 1) + self.zero, limits.min, limits.max))

    def store(self, reals: Array) -> Array:
        if self.dtype == "bfloat16":
            return np.asarray(reals.astype(ml_dtypes.bfloat16).astype(np.float32))
        whole = reals if "float" in self.dtype else np.rint(self.steps(reals))
        return np.asarray(whole, self.dtype)


def spanning(dtype: str, low: float, high: float) -> Encoding:
    if "float" in dtype:
        return Encoding(dtype)
    limits = np.iinfo(dtype)
    low, high = min(low, 0), max(high, 1e-3)
    scale = float(np.float32((high - low) / (limits.max - limits.min)))
    return Encoding(dtype, scale, limits.min + round(-low / scale))


@dataclass(frozen=True)
class Operand:
    label: str
    stored: Array
    encoding: Encoding

    @property
    def reals(self) -> Array:
        centred = self.stored.astype(np.float64) - self.encoding.zero
        return np.asarray(centred * (self.encoding.scale or 1))


@dataclass(frozen=True)
class Expectation:
    line: str
    reals: Array
    encoding: Encoding
    error: float

    def verify(self, ours: Array) -> None:
        assert ours.shape == self.reals.shape, self.line
        if "float" not in self.encoding.dtype:
            worst = np.abs(ours - self.encoding.steps(self.reals)).max()
            assert worst <= self.error, f"{worst} steps from the real result: {self.line}"
            return
        relative = RELATIVE_ERROR[self.encoding.dtype] if self.error else 0
        absolute = RELATIVE_ERROR["float32"] * np.abs(self.reals).max() if self.error else 0
        np.testing.assert_allclose(ours, self.reals, relative, absolute, err_msg=self.line)


class Layers(Dice):
    def __init__(self, seed: str, dtype: str) -> None:
        super().__init__(seed)
        self.dtype = dtype
        self.is_float = "float" in dtype
        self._lines = ["mlasim-graph 1"]
        self._inputs: list[Operand] = []
        self._results: dict[str, Expectation] = {}

    def reals(self, shape: Shape, low: float = -4, high: float = 4) -> Array:
        return np.asarray(np.random.default_rng(self.getrandbits(64)).uniform(low, high, shape))

    def given(self, stored: Array, encoding: Encoding | None = None) -> Operand:
        operand = Operand(f"x{len(self._lines)}", stored, encoding or Encoding(stored.dtype.name))
        self._lines.append(f"input {operand.label}: {operand.encoding.declaration(stored.shape)}")
        self._inputs.append(operand)
        return operand

    def holding(self, reals: Array, encoding: Encoding | None = None) -> Operand:
        low, high = (end * self.uniform(1, 1.3) for end in (reals.min(), reals.max()))
        encoding = encoding or spanning(self.dtype, low, high)
        return self.given(encoding.store(reals), encoding)

    def tensor(self, shape: Shape, low: float = -4, high: float = 4) -> Operand:
        return self.holding(self.reals(shape, low, high))

    def constant(self, stored: Array, dtype: str, quantization: str = "") -> Operand:
        operand = Operand(f"c{len(self._lines)}", stored, Encoding(dtype))
        declaration = f"{operand.encoding.declaration(stored.shape)} {quantization}"
        self._lines.append(f"const {operand.label}: {declaration} = {json.dumps(stored.tolist())}")
        return operand

    def style(self) -> dict[str, Any]:
        return {"requant_mode": self.pick("sima", "tflite")}

    def expect_all(
        self,
        op: str,
        operands: Sequence[Operand],
        results: Sequence[tuple[Array, Encoding]],
        error: float,
        attributes: dict[str, Any],
    ) -> list[Operand]:
        """Integers may be `error` steps off. Floats are exact if that is 0."""
        made = [
            Operand(f"y{len(self._lines)}_{i}", encoding.store(reals), encoding)
            for i, (reals, encoding) in enumerate(results)
        ]
        left = [f"{y.label}: {y.encoding.declaration(y.stored.shape)}" for y in made]
        right = [operand.label for operand in operands]
        right += [f"{name}={json.dumps(value)}" for name, value in attributes.items()]
        line = f"{', '.join(left)} = afe.{op}({', '.join(right)})"
        self._lines.append(line)
        for y, (reals, encoding) in zip(made, results, strict=True):
            self._results[y.label] = Expectation(line, reals, encoding, error)
        return made

    def expect(
        self,
        op: str,
        operands: Sequence[Operand],
        reals: Array,
        error: float,
        encoding: Encoding | None = None,
        /,
        **attributes: Any,
    ) -> Operand:
        """Without an encoding, the result gets one that saturates a little."""
        reals = np.asarray(reals, np.float64)
        encoding = encoding or spanning(self.dtype, 0.95 * reals.min(), 0.95 * reals.max())
        return self.expect_all(op, operands, [(reals, encoding)], error, attributes)[0]

    def moves(self, op: str, operands: Sequence[Operand], reals: Array, **attributes: Any) -> None:
        """The result holds stored values of the first operand."""
        error = 0 if self.is_float else 1e-6
        self.expect(op, operands, reals, error, operands[0].encoding, **attributes)

    def exactly(
        self, op: str, operands: Sequence[Operand], stored: Array, **attributes: Any
    ) -> Operand:
        return self.expect(op, operands, stored, 0, Encoding(stored.dtype.name), **attributes)

    def verify(self, folder: Path, *options: str) -> None:
        """Runs the graph, with every layer checked against the golden model."""
        graph = folder / "layers.graph"
        graph.write_text("\n".join([*self._lines, f"output {', '.join(self._results)}", ""]))
        command = [str(MLASIM), "run", str(graph), "--out", str(folder), "--json", "-", *options]
        for operand in self._inputs:
            np.save(folder / operand.label, operand.stored)
            command += ["--input", str(folder / f"{operand.label}.npy")]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        assert json.loads(done.stdout)["bit_exact"] is (True if "check" in options else None)
        for position, expectation in enumerate(self._results.values()):
            expectation.verify(np.load(folder / f"output_{position}.npy"))


def verify_family(
    family: Callable[[Layers], None], dtype: str, machine: str, folder: Path, config: pytest.Config
) -> None:
    """A family's graph holds many operators, so there is one graph for every eight seeds."""
    for turn in range(math.ceil(config.getoption("seeds") / 8)):
        layers = Layers(f"{family.__name__} {dtype} {machine} {turn}", dtype)
        family(layers)
        layers.verify(folder, "--machine", machine, "--mode", config.getoption("mode"))


def onnx_op(op: str, *inputs: Array | None, **attributes: Any) -> Array:
    """What ONNX Runtime makes of one operator, in float32."""
    feeds = {
        f"x{i}": x if x.dtype == np.int64 else x.astype(np.float32)
        for i, x in enumerate(inputs)
        if x is not None
    }
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, ["y"], **attributes)],
        op,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 19)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return np.asarray(session.run(None, feeds)[0], np.float64)


def channels_last(op: str, image: Array, *others: Array | None, **attributes: Any) -> Array:
    """The same, on an image whose channels come last."""
    return np.moveaxis(onnx_op(op, np.moveaxis(image, -1, 1), *others, **attributes), 1, -1)
