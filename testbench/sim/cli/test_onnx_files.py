"""ONNX files as users bring them: open shapes, external data, damage, and published models."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest

from harness import check_cases, mlasim, refusal, report, shared
from onnx_builder import MICROSOFT, Net
from onnx_runs import assert_close, run_mlasim, run_onnx_runtime

QUICK = ("--machine", "small")


def saved(net: Net, *outputs: str) -> str:
    onnx.save(net.model(*outputs), "model.onnx")
    return "model.onnx"


def test_a_padded_list_that_later_layers_read_gets_a_note():
    n = Net()
    x = n.input(6)
    found = n("NonZero", n("Greater", x, 0.0))
    warning = "take for entries"
    assert warning not in mlasim("run", saved(n, found), *QUICK).out
    path = saved(n, n("ReduceSum", n("Gather", x, found)))
    np.save("x.npy", np.arange(-3, 3, dtype=np.float32))
    assert warning not in mlasim("run", path, *QUICK, "--input=x.npy").out
    for command in [
        ("run", path, *QUICK),
        ("compile", path, *QUICK, "-o", "model.mla"),
        ("convert", path, "-o", "model.graph"),
        ("quantize", path, *QUICK, "--calibrate=x.npy", "-o", "q.graph"),
        ("run", "q.graph", *QUICK, "--input=x.npy"),
    ]:
        assert warning in mlasim(*command).out


def open_model() -> str:
    n = Net()
    return saved(n, n("Relu", n.given(n.floats(1, 2, 3), ["batch", "length", 3])))


def output_shape(*arguments: object) -> tuple[int, ...]:
    mlasim("run", *arguments, *QUICK, "--out", "out")
    return np.load("out/output_0.npy").shape


def test_a_symbolic_dimension_is_set_by_an_option_or_an_input():
    model = open_model()
    np.save("x.npy", np.zeros((2, 7, 3), np.float32))
    assert output_shape(model, "--dim", "length=5") == (1, 5, 3)
    assert output_shape(model, "--dim", "length=5", "--batch", 4) == (4, 5, 3)
    assert output_shape(model, "--input", "x.npy") == (2, 7, 3)
    mlasim("compile", model, "--dim", "length=5", "-o", "model.mla", *QUICK)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "dimension 'length' of input \"t1\" is not set"),
        (["--dim", "size=4"], "no symbolic dimension 'size'; it has batch, length"),
        (["--dim", "length"], "NAME=N"),
        (["--dim", "length=-1"], "NAME=N"),
        (["--dim", "length=2", "--dim", "length=3"], "twice"),
        (["--dim", "length=2000000000"], 'input "t1"'),
    ],
)
def test_a_dimension_that_will_not_do_is_named(options, words):
    assert words in refusal("run", open_model(), *options)


def test_an_input_without_elements_is_left_out():
    n = Net()
    past = n.given(n.floats(0, 3), ["past", 3])
    model = saved(n, n("Concat", past, n.input(2, 3), axis=0))
    assert output_shape(model, "--dim", "past=0") == (2, 3)


def test_arrays_without_elements_are_read_and_written(tmp_path):
    n = Net()
    past = n.given(n.floats(0, 3), ["past", 3])
    model = n.model(n("Relu", past), n("Concat", past, n.input(2, 3), axis=0))
    run = run_mlasim(model, n.inputs, tmp_path)
    assert_close(run.outputs, run_onnx_runtime(model, n.inputs), 0, 0)


def test_an_old_quantized_softmax_refuses_rows_without_elements():
    n = Net()
    x = n.given(np.zeros((2, 0), np.uint8), [2, "length"])
    encoding = 1 / 256, np.uint8(0)
    y = n("QLinearSoftmax", x, *encoding, *encoding, domain=MICROSOFT, opset=11)
    assert "without elements" in refusal("run", saved(n, y), "--dim", "length=0")


def test_an_input_that_fixes_a_shape_must_be_given():
    n = Net()
    model = saved(n, n("Reshape", n.input(6), n.given(np.array([2, 3]))))
    assert 'needs the values of "t2"' in refusal("run", model)
    np.save("x.npy", np.zeros(6, np.float32))
    np.save("shape.npy", np.array([3, -1]))
    assert output_shape(model, "--input", "t2=shape.npy", "--input", "x.npy") == (3, 2)


def test_external_data(tmp_path):
    n = Net()
    model = n.model(n("MatMul", n.input(2, 5), n.floats(5, 3)))
    expected = run_onnx_runtime(model, n.inputs)
    path = tmp_path / "inner" / "model.onnx"
    path.parent.mkdir()
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=0)
    assert_close(run_mlasim(path, n.inputs, tmp_path).outputs, expected, 1e-5, 1e-6)

    weights = path.with_name("weights")
    Path("outside").write_bytes(weights.read_bytes())
    weights.write_bytes(b"short")
    assert "pass the end of 'weights'" in refusal("run", path)
    weights.unlink()
    weights.symlink_to(tmp_path / "outside")
    assert "outside the model's folder" in refusal("run", path)
    for location in ("../outside", str(tmp_path / "outside")):
        model.graph.initializer[0].external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        assert "outside the model's folder" in refusal("run", path)


def test_what_cannot_run_is_named():
    n = Net()
    assert 'node 0 (Det "t2"): this operator' in refusal("run", saved(n, n("Det", n.input(2, 2))))
    n = Net()
    x = n("Conv", n.input(1, 3, 4, 4), n.floats(2, 5, 1, 1))
    assert "3 input channels, but the weights have 5" in refusal("run", saved(n, x))
    n = Net()
    assert "in a circle" in refusal("run", saved(n, n("Relu", n("Add", n.input(2), "t3"))))
    n = Net(opset=99)
    assert "opset 99" in refusal("run", saved(n, n("Relu", n.input(2))))
    Path("model.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "no ONNX model" in refusal("run", "model.onnx")


def test_a_zero_byte_in_a_name_does_not_cut_a_message_short():
    n = Net()
    model = n.model(n("Conv", n.input(1, 3, 4, 4), n.floats(2, 5, 1, 1)))
    model.graph.node[0].name = "a\0b"
    onnx.save(model, "model.onnx")
    assert '"a\\x00b"): 3 input channels' in refusal("run", "model.onnx")


def test_published_cases_give_their_recorded_outputs():
    check_cases("onnx")


def test_the_keyword_network_takes_as_long_in_each_format():
    def cycles(name: str) -> int:
        layers = report(shared(f"corpus/onnx/micro_kws/{name}"), "--mode", "timing")["layers"]
        return sum(layer["cycles"] for layer in layers if layer["unit"] != "ev")

    twin = cycles("micro_kws_m_quantized.tflite")
    for form in ("qdq", "qoperator"):
        assert cycles(f"micro_kws_m_static_{form}.onnx") == pytest.approx(twin, rel=0.15)


@pytest.mark.skipif("MLASIM_DOWNLOAD" not in os.environ, reason="MLASIM_DOWNLOAD is not set")
@pytest.mark.parametrize(("name", "tolerance"), [("model", 2e-5), ("model_quantized", 2e-5)])
def test_minilm_as_published(name, tolerance, tmp_path):
    from huggingface_hub import hf_hub_download

    path = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}.onnx"))
    tokens = np.array([[101, 2023, 2003, 2019, 2742, 6251, 102, 0]])
    inputs = {"input_ids": tokens, "attention_mask": np.sign(tokens), "token_type_ids": 0 * tokens}
    run = run_mlasim(path, inputs, tmp_path, options=[])
    assert_close(run.outputs, run_onnx_runtime(path, inputs), 0, tolerance)
