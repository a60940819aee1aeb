"""Runs a .tflite file on TFLite Micro, on LiteRT's reference kernels, or on mlasim."""

import multiprocessing
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_micro.python.tflite_micro import runtime

from locations import MLASIM
from tflite_builder import Array


def micro(model: Path, inputs: list[Array], outputs: int, frames: int) -> list[Array]:
    interpreter = runtime.Interpreter.from_file(str(model), arena_size=64 << 20)
    for _ in range(frames):
        for position, value in enumerate(inputs):
            interpreter.set_input(value, position)
        interpreter.invoke()
    return [interpreter.get_output(position) for position in range(outputs)]


def litert(model: Path, inputs: list[Array], outputs: int, frames: int) -> list[Array]:
    interpreter = Interpreter(str(model), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    for _ in range(frames):
        for details, value in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(details["index"], value)
        interpreter.invoke()
    details = interpreter.get_output_details()
    return [interpreter.get_tensor(details[position]["index"]) for position in range(outputs)]


def run_oracle(
    model: Path, inputs: list[Array], outputs: int, on_micro: bool, frames: int = 1
) -> list[Array]:
    """The last frame's outputs. In a child process, since the runtimes abort on some models."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(micro if on_micro else litert, model, inputs, outputs, frames).result()


def run_mlasim(model: Path, inputs: list[Array], outputs: int, *options: str) -> list[Array]:
    """Leaves the inputs and outputs beside the model."""
    folder = model.parent
    command = [str(MLASIM), "run", str(model), "--out", str(folder), *options]
    for position, value in enumerate(inputs):
        path = folder / f"input_{position}.npy"
        np.save(path, value)
        command += ["--input", str(path)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{model}: {done.stderr}"
    return [np.load(folder / f"output_{position}.npy") for position in range(outputs)]
