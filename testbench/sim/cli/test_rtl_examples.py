"""The examples of other people's RTL and simulators, run by their own scripts."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tiny_models
from exported import library, manifest, vector
from harness import TIMEOUT_SECONDS, mlasim, shared
from locations import MLASIM, ROOT
from rtl import needs_icarus, needs_verilator
from tflite_builder import Encoding, table

ARRAY = ROOT / "examples/int8_array"


def example(name: str, *arguments: object, passes: bool = True) -> str:
    command = [ROOT / "examples" / name / "run", *map(str, arguments)]
    environment = os.environ | {"MLASIM": str(MLASIM)}
    done = subprocess.run(
        command, capture_output=True, text=True, env=environment, timeout=TIMEOUT_SECONDS
    )
    assert (done.returncode == 0) == passes, done.stdout + done.stderr
    return done.stdout + done.stderr


def small_convolution() -> Path:
    model = tiny_models.Model()
    operands = [
        model.named_input("x", (1, 6, 7, 5), Encoding("int8", (0.1,), -100)),
        model.constant(
            tiny_models.random_int8((11, 3, 3, 5), limit=127), Encoding("int8", (0.01,))
        ),
        model.constant(np.arange(11) * 500, Encoding("int32", (0.001,))),
    ]
    same = table("Conv2DOptions", strideH=1, strideW=2)
    y = model.apply("CONV_2D", operands, (1, 6, 4, 11), Encoding("int8", (1.3,), 4), same)
    return model.save("conv.tflite", y)


def dumped_output() -> np.ndarray:
    """From NCHW8c, at word 0x20."""
    _, rows, columns, channels = vector("vec", "output").shape
    lines = [line for line in Path("dump.hex").read_text().splitlines() if "//" not in line]
    data = b"".join(bytes.fromhex(line)[::-1] for line in lines[0x20:])
    blocks = np.frombuffer(data, np.int8).reshape(-1, rows, columns, 8)
    return blocks.transpose(1, 2, 0, 3).reshape(1, rows, columns, -1)[..., :channels]


@needs_icarus
@pytest.mark.parametrize(
    ("network", "layer"), [(None, 0), ("corpus/mlperf_tiny/pretrainedResnet_quant.tflite", 10)]
)
def test_the_int8_array(network, layer):
    model = shared(network) if network else small_convolution()
    example("int8_array", model, layer)
    good = dumped_output()
    np.testing.assert_array_equal(good, vector("vec", "output"))
    mlasim("compare", "vec", "writes.trace")

    # Against TFLite's arithmetic in this one layer it fails, and compare finds out why.
    name = manifest("vec")["layers"][0]["name"]
    usual = f'[layer."{name}"]\nmultiplier_bits = 32\nrounding = "double"'
    Path("usual.toml").write_text((ARRAY / "arithmetic.toml").read_text() + usual)
    Path("wide.toml").write_text((ARRAY / "layout.toml").read_text().replace("element_bits", "#"))
    options = ["--layer", layer, "--layout", "wide.toml", "--arithmetic", "usual.toml"]
    mlasim("export", model, "--vectors", *options, "--out", "usual")
    found = 'multiplier_bits = 8, multiplier_rounding = "floor" and rounding = "toward-zero"'
    assert found in mlasim("compare", "usual", "dump.hex", status=1).err

    message = example("int8_array", model, layer, "+bug", passes=False)
    first = np.argwhere(dumped_output() != good)[0]
    assert f"[{','.join(map(str, first))}] of output" in message
    assert first[1] == good.shape[1] - 1
    assert first[3] % 8 == 5


@needs_verilator
def test_the_scoreboard():
    library()
    assert "3 instructions agree" in example("scoreboard")
    # 10 x 13 - 100 + 100 is the first sum past 127.
    place = "instruction 1, layer 0 (brighten): wrote 0x82 to tile(0,0):0x2d"
    assert place in example("scoreboard", "+bug", passes=False)


def test_the_virtual_platform():
    library()
    printed = example("virtual_platform", small_convolution(), "--machine", "small")
    cycles = manifest("stim")["parameters"]["cycles"]
    assert f"{cycles} cycles, interrupt after {4 * cycles} ns" in printed
    assert "the output agrees" in printed
