"""Every other operator and type agrees with the runtime that --arithmetic names.

Integers are equal. Floats may differ as the runtimes' libm and order of summation make them.
"""

from pathlib import Path

import numpy as np
import pytest

import random_arithmetic
import random_functions
import random_movements
import random_states
import random_windows
from runtimes import run_mlasim, run_oracle
from typed_layers import LAYERS, Layer, TypedLayers

FAMILIES = (random_arithmetic, random_functions, random_movements, random_states, random_windows)


def judged_layers(family: str, dtype: str, arithmetic: str) -> list[Layer]:
    return [
        layer
        for layer in LAYERS[family]
        if dtype in (layer.litert if arithmetic == "litert" else layer.micro)
    ]


CASES = [
    (family, dtype, arithmetic)
    for family in (module.__name__.removeprefix("random_") for module in FAMILIES)
    for dtype in ("int8", "uint8", "int16", "int32", "int64", "float32", "bool")
    for arithmetic in ("tflite-micro", "litert")
    if judged_layers(family, dtype, arithmetic)
]


def compare(
    model: TypedLayers, layers: list[Layer], frames: int, folder: Path, options: list[str]
) -> None:
    outputs, labels = [], []
    for layer in layers:
        made = layer.build(model, layer.name)
        for tensor in made if isinstance(made, list) else [made]:
            outputs.append(tensor)
            labels.append(f"{layer.build.__name__} {layer.name}, t{tensor.index}")
    path = folder / "model.tflite"
    path.write_bytes(model.finish(outputs))

    expected = run_oracle(path, model.inputs, len(outputs), model.for_micro, frames)
    actual = run_mlasim(path, model.inputs, len(outputs), "--frames", str(frames), *options)
    for label, every_frame, theirs in zip(labels, actual, expected, strict=True):
        ours, where = every_frame[-1] if frames > 1 else every_frame, f"{label} of {path}"
        if theirs.dtype == np.float32:
            np.testing.assert_allclose(ours, theirs, 2e-5, 2e-5, err_msg=where, strict=True)
        elif theirs.dtype == np.int16 and "GELU" in label:
            # LiteRT's table has its host's rounding of erfc and tanh in it.
            np.testing.assert_allclose(ours, theirs, 0, 1, err_msg=where, strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, where, strict=True)


@pytest.mark.parametrize(("family", "dtype", "arithmetic"), CASES)
def test_agrees(
    family: str,
    dtype: str,
    arithmetic: str,
    large_seed: int,
    tmp_path: Path,
    pytestconfig: pytest.Config,
) -> None:
    model = TypedLayers(
        f"{family} {dtype} {arithmetic} {large_seed}", dtype, arithmetic != "litert"
    )
    options = ["--arithmetic", arithmetic]
    options += ["--mode", pytestconfig.getoption("mode")]
    options += ["--machine", pytestconfig.getoption("machine")]
    frames = 3 if family == "states" else 1
    compare(model, judged_layers(family, dtype, arithmetic), frames, tmp_path, options)
