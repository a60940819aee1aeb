"""What `mlasim run` computes, prints and writes."""

import json
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tiny_models
from harness import TIMEOUT_SECONDS, mlasim, report
from locations import MLASIM
from tiny_models import DENSE_SHAPE, dense, dense_results, random_int8


def dumped(folder: str) -> list[tuple[str, np.ndarray]]:
    index = json.loads(Path(folder, "tensors.json").read_text())["tensors"]
    return [(tensor["name"], np.load(Path(folder, tensor["file"]))) for tensor in index]


@pytest.mark.parametrize("mode", ["check", "timed", "functional", "golden"])
def test_outputs_and_dumped_tensors_are_numpys(mode):
    x = random_int8(DENSE_SHAPE)
    np.save("x.npy", x)
    mlasim("run", dense(), "--input=x.npy", "--mode", mode, "--out=a/b", "--dump-tensors=all")

    hidden, logits = dense_results(x)
    assert [path.name for path in Path("a/b").iterdir()] == ["output_0.npy"]
    np.testing.assert_array_equal(np.load("a/b/output_0.npy"), logits, strict=True)
    np.testing.assert_equal(
        dumped("all"), [("features", x), ("hidden", hidden), ("logits", logits)]
    )


def test_the_table_and_the_json_agree():
    lines = mlasim("run", dense(), "--set=clock_mhz=500", "--json=run.json").out.splitlines()
    run = json.loads(Path("run.json").read_text())

    assert run["schema_version"] == 1
    assert run["macs"] == 24 * 16 + 16 * 8
    assert run["latency_us"] == run["cycles"] / 500
    assert run["bit_exact"] is True
    assert run["machine"]["clock_mhz"] == 500
    assert sum(layer["cycles"] for layer in run["layers"]) == run["cycles"]
    assert lines[-1] == (
        f"{run['cycles']} cycles, {run['latency_us']:.1f} us at 500 MHz; "
        "2 tensors bit-exact against the golden model"
    )
    assert [layer["name"] for layer in run["layers"]] == ["hidden", "logits"]
    for index, layer in enumerate(run["layers"]):
        assert layer["start_cycle"] < layer["end_cycle"] <= run["cycles"]
        row = [str(index), layer["name"], "tflite.fully_connected", "mla", str(layer["cycles"])]
        assert row in [line.split()[:5] for line in lines]


@pytest.mark.parametrize("mode", ["timed", "functional", "timing", "golden"])
def test_a_run_that_compares_nothing_says_so(mode):
    assert mlasim("run", dense(), "--mode", mode).out.endswith("; not checked\n")
    run = report(dense(), "--mode", mode)
    assert (run["bit_exact"], run["tensors_checked"]) == (None, 0)
    assert (run["cycles"] is None) == (mode in ["functional", "golden"])


def test_timing_mode_writes_no_tensors_and_says_so():
    assert "no tensors are written" in mlasim("run", dense(), "--mode=timing", "--out=out").out
    assert not Path("out").exists()


def test_random_data_is_announced_and_follows_the_seed():
    def data(seed):
        outcome = mlasim("run", dense(), "--seed", seed, "--dump-tensors=all")
        assert f"random data, seed {seed}\n" in outcome.out
        return np.load("all/features.npy").tolist()

    assert data(5) == data(5) != data(6)


def test_a_batch_is_compiled_for_its_samples():
    x = random_int8((5, DENSE_SHAPE[1]))
    np.save("x.npy", x)
    assert report(dense(), "--batch=5", "--input=x.npy", "--out=.")["bit_exact"]
    np.testing.assert_array_equal(np.load("output_0.npy"), dense_results(x)[-1], strict=True)


def test_float_edges_run_on_the_ev():
    x = np.array([[-100, -0.3, 0.1, 0.6, 5]], np.float32)
    np.save("x.npy", x)
    run = report(tiny_models.float_edges(x.shape, scale=0.25), "--input=x.npy", "--out=.")
    assert [layer["unit"] for layer in run["layers"]] == ["ev", "ev"]
    assert np.load("output_0.npy").tolist() == [[-32, -0.25, 0, 0.5, 5]]


@pytest.mark.parametrize("host", ["--threads=1", "--threads=5", "--simd=portable"])
def test_the_host_changes_nothing(host):
    assert report(dense(), host) == report(dense())


@pytest.mark.parametrize("workload", ["resnet50", "mobilenet_v2", "transformer"])
def test_built_in_workloads_are_bit_exact(workload):
    run = report(workload)
    assert run["bit_exact"]
    assert run["tensors_checked"] + len(run["fused_tensors"]) == len(run["layers"]) > 50


def test_names_stay_text():
    names = ["../../up\x1b[2J\nerror: none", b'..\\../up\xff[2J"error: none']
    outcome = mlasim("run", dense(names=names), "--dump-tensors=a/b/all", "--json=run.json")

    exact = [names[0], '..\\../up\\xff[2J"error: none']
    assert not re.search(r"\x1b|^error", outcome.out, re.MULTILINE)
    assert [layer["name"] for layer in json.loads(Path("run.json").read_text())["layers"]] == exact
    # The two names come to the same file name, so one must be numbered.
    assert [(name, value.size) for name, value in dumped("a/b/all")[1:]] == [
        (exact[0], 16),
        (exact[1], 8),
    ]
    assert {path.parent for path in Path().rglob("*.npy")} == {Path("a/b/all")}


def test_progress_shows_on_a_terminal():
    screen, terminal = pty.openpty()
    command = [MLASIM, "run", "resnet50", "--mode=timing", "--frames=100000"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        try:
            assert select.select([screen], [], [], TIMEOUT_SECONDS)[0]
            assert re.search(rb"running: \d+%", os.read(screen, 100))
        finally:
            process.kill()
            os.close(screen)
