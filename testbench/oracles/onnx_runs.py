"""Runs an ONNX model in mlasim and in ONNX Runtime."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from locations import MLASIM

Array = NDArray[Any]
TIMEOUT_SECONDS = 1200


class RefusedError(Exception):
    """mlasim ended with status 2."""


@dataclass(frozen=True)
class Run:
    outputs: list[Array]
    report: dict[str, Any]

    @property
    def ops(self) -> list[str]:
        return [layer["op"].removeprefix("onnx.") for layer in self.report["layers"]]


def as_saved(array: Array) -> Array:
    """In the type that mlasim's files have for it."""
    if array.dtype.type.__module__ != "ml_dtypes":
        return array
    return array.astype({"int4": np.int8, "uint4": np.uint8}.get(array.dtype.name, np.float32))


def run_mlasim(
    model: onnx.ModelProto | Path,
    inputs: Mapping[str, Array],
    folder: Path,
    options: Sequence[str] = ("--machine", "small"),
) -> Run:
    if not isinstance(model, Path):
        onnx.save(model, folder / "model.onnx")
        model = folder / "model.onnx"
    command = [
        str(MLASIM),
        "run",
        str(model),
        *options,
        "--out",
        str(folder / "out"),
        "--json",
        "-",
    ]
    for index, (name, array) in enumerate(inputs.items()):
        np.save(folder / f"input_{index}.npy", as_saved(array))
        command += ["--input", f"{name}={folder}/input_{index}.npy"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    if done.returncode == 2:
        raise RefusedError(done.stderr.strip())
    assert done.returncode == 0, f"status {done.returncode}: {done.stderr}"
    report = json.loads(done.stdout)
    count = len(list((folder / "out").glob("output_*.npy")))
    outputs = [np.load(folder / "out" / f"output_{i}.npy") for i in range(count)]
    # With no elements there is nothing to check.
    assert report["bit_exact"] or "--mode" in options or not any(x.size for x in outputs)
    return Run(outputs, report)


def run_onnx_runtime(model: onnx.ModelProto | Path, inputs: Mapping[str, Array]) -> list[Array]:
    """Without graph optimizations, which move the ties of quantized models."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    source = str(model) if isinstance(model, Path) else model.SerializeToString()
    return list(onnxruntime.InferenceSession(source, options).run(None, dict(inputs)))


def assert_close(got: Sequence[Array], want: Sequence[Array], rtol: float, atol: float) -> None:
    """Floats may differ by the tolerances, and integers not at all."""
    assert len(got) == len(want), f"{len(got)} outputs, not {len(want)}"
    for ours, theirs in zip(got, map(as_saved, want), strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), (
            f"{ours.dtype}{ours.shape}, not {theirs.dtype}{theirs.shape}"
        )
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=atol)
        else:
            np.testing.assert_array_equal(ours, theirs)
