"""Loading, compiling and running, against NumPy and against the command."""

import html
import json
import pickle
import re
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest

import harness
import mlasim
from locations import ROOT
from onnx_builder import Net
from small_graphs import graph, unwritten_output
from tiny_models import DENSE_SHAPE, dense, dense_results, dense_weights, random_int8

X = random_int8(DENSE_SHAPE)
CAMERA = ROOT / "examples/camera/model.graph"


@pytest.mark.parametrize("mode", ["check", "timed", "functional", "golden", "float", "JAX"])
def test_each_mode_with_values_gives_numpys(mode):
    result = mlasim.run(dense(), X, machine="small", mode=mode)
    hidden, logits = dense_results(X)
    assert result.outputs[0].dtype == np.int8
    np.testing.assert_array_equal(result.outputs, [logits])
    np.testing.assert_array_equal(result["hidden"], hidden)
    assert list(result.tensors) == ["features", "hidden", "logits"]
    assert result.bit_exact is (True if mode == "check" else None)
    assert (result.cycles is not None) == (mode in ("check", "timed"))


def test_timing_mode_has_no_values():
    result = mlasim.run(dense(), machine="small", mode="timing")
    assert result.cycles == mlasim.run(dense(), machine="small").cycles
    assert result.outputs == []
    with pytest.raises(KeyError, match="kept no tensors"):
        result["hidden"]


def test_the_reports_are_the_commands():
    options = ["--machine=small", "--set=mesh.rows=1", "--seed=3", "--frames=2", "--batch=2"]
    files = ["--json=a.json", "--csv=a.csv", "--report=a.html", "--timeline=a.line", "--out=out"]
    printed = harness.mlasim("run", dense(), *options, *files).out
    result = mlasim.run(
        "dense.tflite",
        machine="small",
        settings={"mesh.rows": 1},
        seed=3,
        frames=2,
        batch=2,
        timeline="b.line",
    )
    for form in ["json", "csv", "html"]:
        result.save(f"b.{form}")
    for form in ["json", "csv", "html", "line"]:
        assert Path(f"b.{form}").read_text() == Path(f"a.{form}").read_text()
    assert (str(result), result.report) == (printed, json.loads(Path("a.json").read_text()))
    np.testing.assert_array_equal(result.outputs[0], np.load("out/output_0.npy"))

    layers = pd.DataFrame(result.layers)
    assert layers["cycles"].sum() == result.cycles
    assert not any(isinstance(cell, dict | list) for cell in layers.iloc[0])


def test_the_page_is_inline_in_a_frame_of_its_own():
    result = mlasim.run(dense(names=('"></iframe><script>', "&amp;")), machine="small")
    frame = re.fullmatch(r'<iframe srcdoc="([^"<]*)" ([^<]*)></iframe>', result._repr_html_())
    assert html.unescape(frame[1]) == result.html
    assert 'sandbox="allow-scripts"' in frame[2]


def test_frames_and_batches():
    stack = random_int8((3, *DENSE_SHAPE))
    logits = dense_results(stack)[1]
    model = mlasim.load(dense())
    by_frames = mlasim.run(model, stack, frames=3, machine="small")
    np.testing.assert_array_equal(by_frames.outputs[0], logits)
    np.testing.assert_array_equal(by_frames.tensors["logits"], logits[-1])
    repeated = mlasim.run(model, stack[0], frames=2, machine="small")
    np.testing.assert_array_equal(repeated.outputs[0], logits[[0, 0]])
    batched = mlasim.run(model, stack[:, 0], batch=3, machine="small")
    np.testing.assert_array_equal(batched.outputs[0], logits[:, 0])


def test_open_dimensions_are_set_by_name_or_by_the_inputs():
    n = Net()
    onnx.save(n.model(n("Relu", n.given(n.floats(1, 2, 3), ["batch", "length", 3]))), "open.onnx")
    assert mlasim.load("open.onnx", dims={"length": 5}, batch=4).outputs[0].shape == (4, 5, 3)
    x = np.linspace(-1, 1, 42, dtype=np.float32).reshape(2, 7, 3)
    result = mlasim.run("open.onnx", x, machine="small")
    np.testing.assert_array_equal(result.outputs[0], np.maximum(x, 0))
    with pytest.raises(mlasim.InputError, match=r"'length' .* is not set"):
        mlasim.load("open.onnx")


def test_arrays_without_elements_go_in_and_come_out():
    n = Net()
    past, new = n.given(n.floats(0, 3), ["past", 3]), n.given(n.floats(2, 3))
    onnx.save(n.model(n("Relu", past), n("Concat", past, new, axis=0)), "cache.onnx")
    x = np.ones((2, 3), np.float32)
    for inputs in ([x[:0], x], {past: x[:0], new: x}):
        empty, joined = mlasim.run("cache.onnx", inputs, machine="small").outputs
        assert (empty.shape, joined.tolist()) == ((0, 3), x.tolist())


def test_a_camera_pipeline_overlaps_its_frames_as_the_command_does():
    frames = np.random.default_rng(0).integers(0, 256, (3, 24, 32, 3), np.uint8)
    np.save("frames.npy", frames)
    options = ["--camera=rgb:32x24", "--mean=128,128,120", "--std=128", "--frames=3"]
    expected = harness.report(CAMERA, *options, "--input=frames.npy", "--machine=small")
    camera = {"camera": "rgb:32x24", "mean": [128, 128, 120], "std": 128}
    assert mlasim.run(CAMERA, frames, frames=3, machine="small", **camera).report == expected


def test_a_program_runs_on_its_own_machine_and_against_its_model():
    program = mlasim.compile(dense(), "small", settings={"mesh.rows": 1})
    result = mlasim.run(program, X)
    assert result.bit_exact
    assert result.machine == program.machine == mlasim.Machine("small", {"mesh.rows": 1})
    slower = mlasim.run(program, X, settings={"dram.latency_ns": 900})
    assert slower.cycles > result.cycles

    program.save("a.mla")
    program.save("a.s")
    harness.mlasim("compile", "dense.tflite", "--machine=small", "--set=mesh.rows=1", "-ob.mla")
    assert Path("a.mla").read_bytes() == Path("b.mla").read_bytes()
    assert Path("a.s").read_text() == program.disassemble()
    for saved in ("a.mla", mlasim.load_program("a.s")):
        assert mlasim.run(saved, X).bit_exact is None
        assert mlasim.run(saved, X, against="dense.tflite").bit_exact


def test_a_programs_words_and_constants_are_those_that_are_exported():
    program = mlasim.compile(dense(), "tile")
    harness.mlasim("export", "dense.tflite", "--machine=tile", "--out=files")
    assert b"".join(program.words()["tile(0,0)"]) == Path("files/tile_0_0.bin").read_bytes()
    dram = Path("files/dram.bin").read_bytes()
    assert program.constants()
    assert all(dram[at : at + len(data)] == data for at, data in program.constants().items())
    parameters = json.loads(Path("files/manifest.json").read_text())["parameters"]
    assert program.input_addresses == [parameters["input_0_base"]]
    assert program.output_addresses == [parameters["output_0_base"]]


def test_models_programs_and_results_are_saved_and_pickled():
    model = mlasim.load(dense())
    model.save("saved.graph")
    copies = pickle.loads(pickle.dumps([model, mlasim.compile(model, "small")]))
    for network in ["saved.graph", *copies]:
        result = mlasim.run(network, X, machine="small")
        copy = pickle.loads(pickle.dumps(result))
        assert (copy.bit_exact, copy.html) == (True, result.html)
        np.testing.assert_array_equal(copy["hidden"], dense_results(X)[0])


def test_a_mismatch_raises_with_its_result():
    program = mlasim.compile(dense(), "small")
    other = dense("other.tflite", [-dense_weights()[0], dense_weights()[1]])
    with pytest.raises(mlasim.MismatchError, match=r"mismatch: layer 0 \(hidden\)") as caught:
        mlasim.run(program, X, against=other)
    assert pickle.loads(pickle.dumps(caught.value)).result.bit_exact is False
    quiet = mlasim.run(program, X, against=other, raises=False)
    assert (quiet.failure, quiet.report["mismatch"]["tensor"]) == (str(caught.value), "hidden")
    np.testing.assert_array_equal(quiet.outputs[0], dense_results(X)[1])


def test_a_fault_raises_with_its_result():
    with pytest.raises(mlasim.FaultError, match=r"fault\.s:3: the host reads output 0") as caught:
        mlasim.run(unwritten_output())
    assert caught.value.result.outputs == []
    with pytest.raises(mlasim.FaultError, match="cycle limit"):
        mlasim.run(dense(), machine="small", cycle_limit=10)


def test_a_tensor_that_is_not_there_says_why():
    result = mlasim.run(dense(names=("twin", "twin")), X, machine="small")
    np.testing.assert_array_equal(result.tensors["twin~2"], dense_results(X)[1])
    with pytest.raises(KeyError, match="did you mean features"):
        result["feature"]
    model = graph(
        """input x: int8[1,4,4,2] scale 1; const w: int8[2,3,3,2] scale 1 = 1
        y = tflite.pad(x, before=[0,1,1,0], after=[0,1,1,0]); z = tflite.conv_2d(y, w); output z"""
    )
    with pytest.raises(KeyError, match="fused"):
        mlasim.run(model, machine="small")["y"]


def test_names_need_not_be_utf8():
    path = dense("caf\udce9.tflite", names=(b"\xff", "logits"))
    result = mlasim.run(path, X, machine="small")
    assert "\\xff" in result.tensors
    assert result.layers[0]["name"] == "\\xff"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"mode": "fast"}, "check, timed"),
        ({"frames": 0}, "frames takes a whole number"),
        ({"frames": 1.5}, "frames takes a whole number"),
        ({"seed": -1}, "seed"),
        ({"batch": 0}, "batch"),
        ({"machine": "huge"}, "huge"),
        ({"settings": {"mesh.row": 2}}, "did you mean mesh.rows"),
        ({"dims": {"n": 1}}, "already loaded"),
        ({"against": "dense.tflite"}, "for a program"),
        ({"mode": "golden", "trace": "x.trace"}, "runs no instructions"),
        ({"trace": "a\0b"}, "null"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(mlasim.InputError, match=words):
        mlasim.run(mlasim.load(dense()), **options)


def test_bad_files_and_keywords_are_refused():
    Path("cut.tflite").write_bytes(dense().read_bytes()[:200])
    for name in ["missing.onnx", "cut.tflite", unwritten_output()]:
        with pytest.raises(mlasim.InputError, match=str(name)):
            mlasim.load(name)
    for network in ["dense.tflite", mlasim.load("dense.tflite")]:
        with pytest.raises(TypeError, match="machin"):
            mlasim.run(network, machin="small")


@pytest.mark.parametrize("option", ["trace", "timeline"])
def test_a_file_to_write_is_no_flag(option):
    with pytest.raises(mlasim.InputError, match="takes a file's name"):
        mlasim.run(dense(), **{option: True})


def test_what_is_no_model_is_refused():
    with pytest.raises(mlasim.InputError, match="a model is a file or a workload's name, not None"):
        mlasim.run(None)


def test_true_is_no_value_for_an_option():
    with pytest.raises(mlasim.InputError, match="--frames takes a value, not True"):
        mlasim.run("resnet50", frames=True)
