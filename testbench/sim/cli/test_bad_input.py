"""Damaged models, input past a limit, and files that a model may not name."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from damaged_models import ACCEPTABLE, trial
from harness import mlasim, refusal, refusal_in_a_gibibyte
from locations import ROOT
from onnx_builder import Net
from tiny_models import dense

SAMPLES = ROOT / "testbench/formats/v1"
VARIABLE = "$var wire 1 ! x $end\n"


def onnx_model() -> onnx.ModelProto:
    n = Net()
    return n.model(n("Relu", n.conv(n.input(1, 2, 6, 6), 2, 3)))


def test_damaged_models_run_or_are_refused():
    onnx.save(onnx_model(), "net.onnx")

    models = [dense(), Path("net.onnx")]
    trials = [trial(models, seed=0, number=number, cpu_seconds=60) for number in range(40)]
    assert {each.outcome for each in trials} == ACCEPTABLE, trials


def test_too_little_memory_is_a_message():
    Path("net.graph").write_text("input x: float32[1000,1000,1000]\ny = tosa.abs(x)\noutput y")
    assert "too little memory" in refusal_in_a_gibibyte("run", "net.graph", "--mode=golden")


def test_too_long_a_program_is_refused_before_it_is_made():
    inputs = "".join(f"input {name}: int8[1,40000,40000] scale 1\n" for name in "ab")
    Path("net.graph").write_text(f"{inputs}y: int8 scale 1 = tflite.batch_matmul(a, b)\noutput y")
    options = ["--machine=tile", "--mode=timing", "--threads=1"]
    assert "limit of 16777216 instructions" in refusal_in_a_gibibyte("run", "net.graph", *options)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a." * 100_000 + "a = 1", "m.toml:1: has over 500 dots"),
        ("a." * 40 + "a = 1", "nest over 32 deep"),
        ("a = " + "[" * 100_000, "not valid TOML"),
        ("#" * (17 << 20), "past the limit of 16 MiB"),
    ],
    ids=["dots", "tables", "lists", "bytes"],
)
def test_toml_past_a_limit(text, complaint):
    Path("m.toml").write_text(text)
    assert complaint in refusal("machines", "m.toml")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("$scope module m $end\n" * 300 + VARIABLE, "nest over 256 deep"),
        (f"$scope module {'m' * 5000} $end\n" + VARIABLE, "over 4096 bytes"),
    ],
    ids=["scopes", "name"],
)
def test_a_waveform_past_a_limit(text, complaint):
    Path("w.vcd").write_text(text)
    assert complaint in refusal("trace", "signals", "w.vcd")


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_toml_has_any_line_ending(ending):
    text = (SAMPLES / "machine.toml").read_text()
    Path("m.toml").write_bytes(("\ufeff" + text.replace("\n", ending)).encode())
    assert mlasim("machines", "m.toml") == mlasim("machines", SAMPLES / "machine.toml")


@pytest.mark.parametrize("line", ['.buffer w "{}.npy"', '.machine "{}.toml"'])
@pytest.mark.parametrize("name", ["../outside", "link", "{}/outside", "up/outside"])
def test_assembly_names_no_file_outside_its_folder(line, name):
    np.save("outside.npy", np.int8([1]))
    Path("outside.toml").write_text('base = "tile"')
    Path("in").mkdir()
    Path("in/up").symlink_to("..")
    for suffix in (".npy", ".toml"):
        Path(f"in/link{suffix}").symlink_to(f"../outside{suffix}")
    text = line.format(name.format(Path.cwd()))
    Path("in/p.s").write_text(text)
    assert "outside the model's folder" in refusal("asm", "in/p.s", "-o", "p.mla")
    Path("p.s").write_text(line.format("outside"))
    mlasim("asm", "p.s", "-o", "p.mla")


def test_a_hugging_face_snapshot_loads():
    """Its files are links to a repository's blobs, which may be links to the cache's."""
    onnx.save(onnx_model(), "net.onnx", save_as_external_data=True, location="w", size_threshold=0)
    repository = Path("hub/models--a--b").absolute()
    snapshot = repository / "snapshots/0123/onnx"
    for folder in (snapshot, repository / "blobs", Path("hub/blobs/ab")):
        folder.mkdir(parents=True)
    Path("net.onnx").rename(repository / "blobs/1")
    Path("w").rename("hub/blobs/ab/ab2")
    (repository / "blobs/2").symlink_to("../../blobs/ab/ab2")
    (snapshot / "net.onnx").symlink_to("../../../blobs/1")
    (snapshot / "w").symlink_to("../../../blobs/2")
    mlasim("run", snapshot / "net.onnx")

    Path("hub/blobs/ab/ab2").rename("hub/private")
    Path("hub/blobs/ab/ab2").symlink_to("../../private")
    assert "outside the model's folder" in refusal("run", snapshot / "net.onnx")
